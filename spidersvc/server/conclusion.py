"""Turns what a job left behind into its outcome and its list of files."""

import asyncio
import json
import logging
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from spidersvc.execution import disk
from spidersvc.execution.executor import Died, Executor
from spidersvc.protocol.errors import BadInput, ExitCode
from spidersvc.protocol.jobs import JobOutcome, ResultFile
from spidersvc.protocol.summary import RESULT_FILES
from spidersvc.server.history import History
from spidersvc.server.jobs import Jobs, ServiceJob

log = logging.getLogger(__name__)
_TALLIES = ("gaps", "not_examined")


def _inspect(out: Path) -> tuple[dict[str, Any] | None, list[ResultFile]]:
    try:
        written = json.loads((out / "summary.json").read_bytes())
        # Only these, since a deployed egg may write a later format.
        summary = {name: written[name] for name in ("ending", "exit_code", "error", "matches")}
        summary |= {"verdict": written.get("verdict"), **{n: written.get(n, {}) for n in _TALLIES}}
        if written.get("pages") == 0:  # Nothing was counted, which is not 0.
            summary["matches"] = None
        return summary, [disk.describe(out / n) for n in RESULT_FILES if (out / n).exists()]
    except (OSError, ValueError, KeyError):
        return None, []


def _totals(summary: dict[str, Any] | None) -> dict[str, Any]:
    return {name: summary[name] for name in ("verdict", "matches", *_TALLIES)} if summary else {}


def _outcome(
    job: ServiceJob, summary: dict[str, Any] | None, failure: str | None
) -> tuple[JobOutcome, int, str | None]:
    if summary and summary["ending"] in ("finished", "over_budget", "incomplete"):
        code = summary["exit_code"]
        if code == ExitCode.FAILED:
            return "failed", code, "No page could be read. The rows say why."
        if summary["ending"] == "over_budget":
            return "incomplete", code, "A site has more pages than the limit allows."
        if summary["ending"] == "incomplete":
            return "incomplete", code, summary["error"]
        return "succeeded", code, failure  # A retry may have failed to begin.
    if job.stopped_as and not failure:
        return job.stopped_as, ExitCode.INCOMPLETE, job.details.error
    cause = failure or (summary or {}).get("error") or "The job ended without results."
    return "failed", ExitCode.FAILED, cause


@dataclass
class Conclusion:
    jobs: Jobs
    executor: Executor
    history: History
    keep: float
    on_done: Sequence[Callable[[ServiceJob], None]]

    async def revise(self, job: ServiceJob) -> None:
        """A finished job's files have been written anew. The caller holds its lock."""
        assignment = self.jobs.assignment(job)
        summary, files = await asyncio.to_thread(_inspect, assignment.out)
        if not (summary and job.outcome):
            return
        if job.outcome in ("succeeded", "incomplete"):
            job.exit_code = summary["exit_code"]
        size = await asyncio.to_thread(disk.size_of, assignment.folder)
        await self.jobs.save(job, files=files, size=size, **_totals(summary))
        try:
            await self.history.keep(job, job.outcome)
            await self.jobs.save(job)
        finally:
            self.jobs.announce(job, "state")

    async def conclude(self, job: ServiceJob, failure: str | None) -> None:
        assignment = self.jobs.assignment(job)
        if job.started:
            try:
                await self.executor.finalize(assignment, failure)
            except Exception as error:
                failure = failure or f"The job's results could not be written: {error}."
        summary, files = await asyncio.to_thread(_inspect, assignment.out)
        outcome, exit_code, job.details.error = _outcome(job, summary, failure)
        job.stopped_as = outcome  # From here on, `Launcher.stop` leaves it alone.
        if job.progress:
            job.progress["downloads"] = []
        async with job.lock:
            try:
                if summary:
                    await self.history.keep(job, outcome)
            except (BadInput, Died, OSError) as cause:
                log.error("Job %s could not be kept in its series: %s", job.key, cause)
                job.details.error = job.details.error or "It could not be kept in its series."
            await self.jobs.save(
                job,
                outcome=outcome,
                exit_code=exit_code,
                ended=time.time(),
                expires=time.time() + self.keep,
                results="available",
                files=files,
                size=await asyncio.to_thread(disk.size_of, assignment.folder),
                **_totals(summary),
            )
            await self.jobs.clear_up(job)
        log.info("Job %s of client %s has ended: %s", job.name, job.client, outcome)
        self.jobs.announce(job, "done")
        for listener in self.on_done:
            listener(job)
