"""Keeping a finished job as a run of its series."""

import time
from dataclasses import dataclass

from spidersvc.execution.forker import Forker
from spidersvc.protocol.jobs import JobOutcome, RunStatus
from spidersvc.server.jobs import Jobs, ServiceJob
from spidersvc.server.series import KeptRun, SeriesStore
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
        earlier, folder = series.run_before(job.created), self.series.new_folder()
        try:
            kept = await self.forker.call(
                None,
                f"{RUNS}:keep_run",
                KEEP_SECONDS,
                out=self.jobs.assignment(job).out,
                into=folder,
                earlier=earlier and self.series.folder(earlier),
            )
            async with self.series.lock:
                if not self.series.get(job.series):  # It was deleted meanwhile.
                    await self.store.remove(folder)
                    return
                if not (old := series.run_of(job.key)):
                    await self.series.save(series, last_run=series.last_run + 1)
                status: RunStatus = kept["totals"] | {
                    "run": old.status["run"] if old else series.last_run,
                    "job": job.name,
                    "outcome": outcome,
                    "changes": None,
                }
                if earlier and kept["changes"]:
                    status["changes"] = kept["changes"] | {"since": earlier.status["run"]}
                times = job.created, time.time()
                run = KeptRun(job.key, series.key, folder.name, *times, kept["size"], status)
                await self.series.add_run(series, run)
        except Exception:
            await self.store.remove(folder)
            raise
        job.run, job.changes = status["run"], status["changes"]
