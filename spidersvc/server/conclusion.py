"""ClientLimiter what a job left behind into its outcome and its list of files."""

import asyncio
import json
import logging
import time
from pathlib import Path
from typing import Any

from spidersvc.execution import disk
from spidersvc.protocol.errors import ExitCode
from spidersvc.protocol.jobs import JobOutcome, ResultFile
from spidersvc.protocol.summary import RESULT_FILES
from spidersvc.server.config import Config
from spidersvc.server.jobs import Job

log = logging.getLogger(__name__)


def _inspect(out: Path) -> tuple[dict[str, Any] | None, list[ResultFile]]:
    try:
        written = json.loads((out / "summary.json").read_bytes())
        # Only these, since a deployed egg may write a later format.
        summary = {name: written[name] for name in ("ending", "exit_code", "error")}
        return summary, [disk.describe(out / n) for n in RESULT_FILES if (out / n).exists()]
    except (OSError, ValueError, KeyError):
        return None, []


def _judge(
    job: Job, summary: dict[str, Any] | None, failure: str | None
) -> tuple[JobOutcome, int, str | None]:
    if summary and summary["ending"] in ("finished", "over_budget"):
        code = summary["exit_code"]
        if code == ExitCode.FAILED:
            return "failed", code, "No page could be read. The rows say why."
        if summary["ending"] == "over_budget":
            return "incomplete", code, "A site has more pages than max_pages allows."
        return "succeeded", code, None
    if job.stopped_as and not failure:
        return job.stopped_as, ExitCode.INCOMPLETE, job.details.error
    cause = failure or (summary or {}).get("error") or "The job ended without results."
    return "failed", ExitCode.FAILED, cause


async def conclude(config: Config, job: Job, failure: str | None) -> None:
    task = config.task(job)
    if job.started:
        try:
            await config.executor.finalize(task, failure)
        except Exception as error:
            failure = failure or f"The job's results could not be written: {error}."
    summary, files = await asyncio.to_thread(_inspect, task.out)
    outcome, exit_code, job.details.error = _judge(job, summary, failure)
    job.stopped_as = outcome  # it is too late to stop it for another reason
    if job.progress:
        job.progress["downloads"] = []
    await config.jobs.save(
        job,
        outcome=outcome,
        exit_code=exit_code,
        ended=time.time(),
        expires=time.time() + config.options.keep,
        results="available",
        files=files,
        size=await asyncio.to_thread(disk.size_of, task.folder),
    )
    log.info("Job %s of client %s has ended: %s", job.name, job.client, outcome)
    config.jobs.announce(job, "done")
