"""The tasks that run a job or write its files. Each is called in a forked process of its own.

They come from the egg that the job runs. Arguments and results are JSON, and anything large is
passed as a file. A change to any task's name or signature needs a new INTERFACE in runner.py.
"""

import fcntl
import json
import os
import re
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from spidersvc.archive.recount import RECOUNT_ARGUMENTS, recount_arguments
from spidersvc.execution import run
from spidersvc.execution.argument_files import load_arguments
from spidersvc.execution.executor import KEPT_PAGES, LOG_FILE, OUT, RETRY_LIMITS, RETRY_MARK
from spidersvc.execution.retrying import reopen_gaps
from spidersvc.execution.run import open_job, project_settings, run_opened
from spidersvc.job.finalize import write_results_so_far
from spidersvc.job.job import JobFailed
from spidersvc.protocol.arguments import MODELS
from spidersvc.protocol.errors import BadInput

# Relative, so that no path of the server gets into a client's files.
_OUT = Path(OUT)
_SUMMARY = _OUT / "summary.json"


def preload() -> None:
    run.preload()


def answer(request: dict[str, Any], link: int) -> dict[str, Any]:
    """Call the task that the forker asks for."""
    name, arguments = request["task"], request["arguments"]
    task = resolve_name(name if ":" in name else f"{__name__}:{name}")
    if task is crawl:
        arguments["link"] = link
    try:
        return {"result": task(**arguments)}
    except BadInput as error:
        # Cut short, since both may quote the client's input.
        return {"refusal": [str(error)[:2000], error.argument and error.argument[:100]]}


def _enter(folder: str) -> None:
    """Lock the folder until we exit: a process left by a killed service may still be using it."""
    os.chdir(folder)
    log = os.open(LOG_FILE, os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600)
    fcntl.flock(log, fcntl.LOCK_EX)
    os.dup2(os.open(LOG_FILE, os.O_WRONLY | os.O_APPEND), 2)


def _ending() -> str | None:
    return json.loads(_SUMMARY.read_bytes())["ending"] if _SUMMARY.exists() else None


def _logged_error() -> str:
    """The log's last exception. If a component cannot be built, Scrapy only logs why."""
    errors = re.findall(
        r"^[\w.]+(?:Error|Exception)\b.*", Path(LOG_FILE).read_text(errors="replace"), re.M
    )
    return errors[-1][:300] if errors else "it wrote no results"


def _run(spider: str, arguments: dict[str, Any], overrides: dict[str, Any]) -> str | None:
    """Why the job failed, if it did. It may not have been able to write that down."""
    settings = project_settings({**overrides, "LOG_FILE": LOG_FILE, "LOG_FILE_APPEND": True})
    job = open_job(spider, {**arguments, "out": OUT}, settings)
    run_opened(job, settings)
    return job.control.error


def crawl(spider: str, folder: str, settings: dict[str, Any], proxy: str | None, link: int) -> bool:
    """Whether the job came to an end, as opposed to being interrupted."""
    _enter(folder)
    if Path(RETRY_MARK).exists():
        reopen_gaps(Path(), _OUT)
    if _ending() in ("finished", "over_budget", "incomplete"):
        return True
    # From here on, a summary means that the files are up to date.
    _SUMMARY.unlink(missing_ok=True)
    arguments = load_arguments(Path())
    if Path(KEPT_PAGES).exists():
        rules = {name: arguments.get(name) for name in RECOUNT_ARGUMENTS}
        # A retry may have raised these since the pages were first kept.
        limits = {name: arguments[name] for name in RETRY_LIMITS if name in arguments}
        spider, arguments = recount_arguments(Path(KEPT_PAGES), rules)
        arguments |= limits
    error = _run(spider, {**arguments, "proxy": proxy}, {**settings, "SUPERVISOR_FD": link})
    if not _ending():
        raise JobFailed(error or _logged_error())
    return _ending() != "interrupted"


def finalize(folder: str, error: str | None) -> None:
    _enter(folder)
    if not _ending():
        write_results_so_far(_OUT, error)


def workbook(folder: str) -> None:
    from spidersvc.results.workbook import write_workbook

    _enter(folder)
    write_workbook(_OUT)


def try_out(folder: str) -> list[str]:
    """Run a job that builds every component but makes no request, and return the spiders."""
    from scrapy.spiderloader import SpiderLoader

    _enter(folder)
    spiders = SpiderLoader.from_settings(project_settings()).list()
    if missing := MODELS.keys() - spiders:
        raise BadInput(f"it lacks the spider {min(missing)}")
    error = _run("search", {"urls": "ftp://invalid/", "keyword": "tea"}, {})
    if _ending() != "finished":
        raise BadInput(f"a trial job failed: {error or _logged_error()}")
    return sorted(MODELS)
