"""Keeping a finished job as a run of its series."""

import time
from dataclasses import dataclass, replace
from typing import Any

from spidersvc.execution.forker import Forker
from spidersvc.protocol.jobs import JobOutcome, RunStatus
from spidersvc.server.jobs import Jobs, ServiceJob
from spidersvc.server.series import KeptRun, Series, SeriesStore
from spidersvc.server.store import Store
from spidersvc.server.tasks import RUNS

KEEP_SECONDS = 3600


@dataclass
class History:
    store: Store
    series: SeriesStore
    jobs: Jobs
    forker: Forker

    async def keep(self, job: ServiceJob, outcome: JobOutcome) -> None:
        """Sets the job's `run` and `changes`. Raises BadInput, Died or OSError."""
        if not (series := self.series.get(job.series)):
            return
        folder, out = self.series.new_folder(), self.jobs.assignment(job).out
        try:
            kept = await self._call("keep_run", series, job.created, out=out, into=folder)
            async with self.series.lock:
                if not self.series.get(job.series):  # It was deleted meanwhile.
                    await self.store.remove(folder)
                    return
                if not (old := series.run_of(job.key)):
                    await self.series.save(series, last_run=series.last_run + 1)
                status: RunStatus = kept["status"] | {
                    "run": old.status["run"] if old else series.last_run,
                    "job": job.name,
                    "outcome": outcome,
                }
                times = job.created, time.time()
                run = KeptRun(job.key, series.key, folder.name, *times, kept["size"], status)
                await self.series.add_run(series, run)
        except Exception:
            await self.store.remove(folder)
            raise
        job.run, job.changes = status["run"], status["changes"]
        await self._compare_later_runs(series, run)

    async def _compare_later_runs(self, series: Series, kept: KeptRun) -> None:
        """An older job was added or retried, and may now be the one that they follow."""
        for run in [run for run in series.runs if run.created > kept.created]:
            since = await self._call("since", series, run.created, run=self.series.folder(run))
            async with self.series.lock:
                if run in series.runs:
                    await self.series.add_run(series, replace(run, status=run.status | since))
            job = self.jobs.of(series.client).get(run.status["job"])
            if job and job.key == run.job and job.outcome:
                await self.jobs.save(job, changes=since["changes"])
                self.jobs.announce(job, "state")
            if not (run.status["flaw"] or since["differs_in"]):
                break  # The runs after it follow this one.

    async def _call(self, task: str, series: Series, created: float, **arguments: Any) -> Any:
        before = (run for run in reversed(series.runs) if run.created < created)
        earlier = [(run.status["run"], str(self.series.folder(run))) for run in before]
        return await self.forker.call(
            None, f"{RUNS}:{task}", KEEP_SECONDS, earlier=earlier, **arguments
        )
