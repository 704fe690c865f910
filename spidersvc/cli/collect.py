"""Submitting jobs to a service, following them, and bringing their results home."""

import argparse
import itertools
import math
import shlex
import sys
from pathlib import Path
from typing import Any

from spidersvc.cli.display import print_fields, progress_view, show_results
from spidersvc.cli.job_views import changes_in_words, gaps_in_words
from spidersvc.cli.messages import login_password, reporting, say, say_outage
from spidersvc.cli.series_views import say_rhythm
from spidersvc.client import Client, ServiceError, downloads
from spidersvc.lists import with_files_read
from spidersvc.protocol.arguments import LOCAL_ONLY, Arguments
from spidersvc.protocol.errors import BadInput, ExitCode
from spidersvc.protocol.jobs import JobStatus, is_live
from spidersvc.results.wording import not_examined_line

RESULTS = Path("results")


@reporting
def submit(spider: str, arguments: Arguments, options: argparse.Namespace) -> int:
    arguments = with_files_read(arguments, say)
    for name in sorted(LOCAL_ONLY - {"out"}):
        if getattr(arguments, name, None):
            raise BadInput(f"{name}: only a local run takes it; drop it, or --server")
    if arguments.out:
        # A folder that cannot take the results is refused before the job runs.
        downloads.prepare(Path(arguments.out).expanduser(), [])
    client = Client.connect(options.server, on_outage=say_outage)
    values = arguments.model_dump(exclude=set(LOCAL_ONLY), exclude_defaults=True)
    controls = {name: getattr(options, name) for name in ("webhook", "series", "every")}
    job = client.schedule(spider, {**values, **controls, "jobid": options.name})
    if controls["every"]:
        say_rhythm(client.series(options.series))
    return _follow(client, job, arguments.out, options)


@reporting
def go_on(command: str, job: str, values: dict[str, Any], options: argparse.Namespace) -> int:
    """`retry`, `recheck` or `recount` of a job on a service, with the arguments in `values`."""
    if out := values.pop("out", None):
        downloads.prepare(Path(out).expanduser(), [])
    client = Client.saved(options.server, on_outage=say_outage)
    if command != "recount" and not values.get("cookies_file"):
        user = client.status(job)["args"].get("login_user")
        if password := login_password(user, values.get("login_password")):
            values["login_password"] = password
    if command == "retry":
        client.retry(job, **values)
    elif command == "recheck":
        job = client.recheck(job, **values)
    else:
        job = client.recount(job, **values)
    return _follow(client, job, out, options)


def _follow(client: Client, job: str, out: str | None, options: argparse.Namespace) -> int:
    if options.detach:
        print(job)
        say(f"Collect it with: {_watch_command(client, job, out)}")
        return ExitCode.DONE
    say(f"Job {job} is on {client.server}")
    return _watch(client, job, out) or _fetch(client, job, out, keep=options.keep)


def collect(client: Client, options: argparse.Namespace, wait: bool) -> int:
    if not options.job:
        return _collect_all(client, options, wait)
    if wait and (code := _watch(client, options.job, options.out)):
        return code
    return _fetch(client, options.job, options.out, options.xlsx, options.keep)


def _watch_command(client: Client, job: str, out: str | None) -> str:
    words = ["spidersvc", "watch", job, "--server", client.server]
    return shlex.join([*words, "--out", out] if out else words)


def _watch(client: Client, job: str, out: str | None) -> int:
    """0 once the job has ended."""
    client.connection.patience = math.inf
    reasons: set[str | None] = {None}

    def explain(status: JobStatus) -> None:
        if status["waiting"] not in reasons:
            reasons.add(status["waiting"])
            say(f"Job {job}: {status['waiting']}")

    try:
        with progress_view() as view:
            client.wait(job, view.update, explain)
    except KeyboardInterrupt:
        say(f"The job goes on. Collect it with: {_watch_command(client, job, out)}")
        say(f"Or stop it with: spidersvc cancel {job}")
        return ExitCode.INCOMPLETE
    return ExitCode.DONE


def _free_folder(parent: Path, status: JobStatus) -> Path:
    """JOB, or JOB-2 and so on if an earlier job of that name has its results there."""
    if not downloads.SAFE_NAME.fullmatch(name := status["id"]):
        raise ServiceError("the service names a job with what is not a plain name")
    names = itertools.chain([name], (f"{name}-{number}" for number in itertools.count(2)))
    folders = (parent / each for each in names)
    return next(each for each in folders if not downloads.foreign_file(each, status["files"]))


def _report(status: JobStatus) -> int:
    if status["outcome"] != "succeeded":
        say(f"Job {status['id']}: {status['outcome']}. {status['error'] or ''}".rstrip())
    return status["exit_code"] or ExitCode.DONE


def _fetch(
    client: Client, job: str, out: str | None, xlsx: bool = False, keep: bool = False
) -> int:
    status = client.status(job)
    if not status["outcome"]:
        raise BadInput(f"job {job} has not ended yet; `spidersvc watch {job}` waits for it")
    folder = Path(out).expanduser() if out else _free_folder(RESULTS, status)
    status = client.fetch(job, folder, xlsx, keep)
    if status["files"]:
        show_results(folder, [job, "--server", client.server])
    if changes := changes_in_words(status["changes"]):
        say(f"Passages: {changes}. See: spidersvc changes --series {status['series']}")
    if status["gaps"] and not (keep or status["recount_of"] or "recheck" in status["args"]):
        say("The service has deleted this job. To be able to retry one, run it with --keep.")
    return _report(status)


def _collect_all(client: Client, options: argparse.Namespace, wait: bool) -> int:
    """Each job gets a folder under `--out`. The exit code is the first that is not 0."""
    parent = Path(options.out or RESULTS).expanduser()
    codes: dict[str, int] = {}

    def take(status: JobStatus) -> None:
        folder = _free_folder(parent, status)
        try:
            client.fetch(status["id"], folder, options.xlsx, options.keep)
        except ServiceError as error:
            if error.code != 410:  # Another command of ours was quicker.
                raise
            return
        if status["verdict"]:
            gaps = gaps_in_words(status["gaps"]) or "none"
            rest = not_examined_line(status["not_examined"])
            say(f"Job {status['id']}: {status['verdict']}. Gaps: {gaps}. {rest}".rstrip())
        print_fields(status["id"], status["outcome"], str(folder) if status["files"] else None)
        sys.stdout.flush()
        codes[status["id"]] = _report(status)

    if wait:
        client.connection.patience = math.inf
        unfinished: set[str] = set()
        opened = False
        for name, data in client.events():
            if name == "done":
                take(data)
                unfinished.discard(data["id"])
            elif name == "state" and not data["outcome"]:
                unfinished.add(data["id"])
            elif name == "ping":
                # A job may have come and gone during an outage.
                unfinished &= {job["id"] for job in client.jobs() if is_live(job)}
                opened = True
            if opened and not unfinished:
                break
    else:
        for status in client.jobs():
            if status["results"] == "available":
                take(status)
    if not codes:
        say("There is nothing to collect.")
    return next(filter(None, codes.values()), ExitCode.DONE)
