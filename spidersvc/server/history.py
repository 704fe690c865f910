"""Keeping a finished job as a run of its series."""

import time
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, cast

from spidersvc.execution.forker import Forker
from spidersvc.journal.database import FILE_NAME
from spidersvc.protocol.jobs import JobOutcome, RunStatus
from spidersvc.server.api.replies import Refusal
from spidersvc.server.forms import whole_number
from spidersvc.server.jobs import Jobs, ServiceJob
from spidersvc.server.series import KeptRun, Series, SeriesStore
from spidersvc.server.store import Store
from spidersvc.server.tasks import RUNS

KEEP_SECONDS = 3600


def asked_run(series: Series, number: str | None) -> KeptRun:
    """By default the latest."""
    runs = [series.numbered(whole_number(number, "run"))] if number else series.runs[-1:]
    if not (run := next(iter(runs), None)):
        raise Refusal(404, "run: the series has no such run", "run")
    return run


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
        draft = KeptRun(job.key, series.key, "", job.created, time.time(), 0, cast(RunStatus, {}))
        own, out = {"job": job.name, "outcome": outcome}, self.jobs.assignment(job).out
        if run := await self._keep(series, draft, own, out, self.jobs.journal(job)):
            job.run, job.changes = run.status["run"], run.status["changes"]

    async def revise(self, series: Series, run: KeptRun, out: Path) -> KeptRun | None:
        """The results in `out` take the place of the run's."""
        own = {"job": run.status["job"], "outcome": run.status["outcome"]}
        return await self._keep(series, run, own, out, self.journal(run))

    def journal(self, run: KeptRun) -> Path | None:
        """From it, approvals can be applied to a run whose job has gone."""
        return next(self.series.folder(run).glob(FILE_NAME), None)

    async def _keep(
        self, series: Series, draft: KeptRun, own: dict[str, Any], out: Path, journal: Path | None
    ) -> KeptRun | None:
        folder = self.series.new_folder()
        try:
            files = {"out": out, "journal": journal, "into": folder}
            kept = await self._call("keep_run", series, draft.created, **files)
            async with self.series.lock:
                if not self.series.get(series.key):  # It was deleted meanwhile.
                    await self.store.remove(folder)
                    return None
                if not (old := series.run_of(draft.job)):
                    await self.series.save(series, last_run=series.last_run + 1)
                number = old.status["run"] if old else series.last_run
                status: RunStatus = kept["status"] | own | {"run": number}
                run = replace(draft, folder=folder.name, size=kept["size"], status=status)
                await self.series.add_run(series, run)
        except Exception:
            await self.store.remove(folder)
            raise
        await self._drop_old_journals(series)
        await self._compare_later_runs(series, run)
        return run

    async def _drop_old_journals(self, series: Series) -> None:
        """Only the latest run keeps one, and the latest of the whole site."""
        async with self.series.lock:
            whole = [run for run in series.runs if not run.status["flaw"]]
            for run in series.runs[:-1]:
                if run not in whole[-1:] and (journal := self.journal(run)):
                    size = run.size - journal.stat().st_size
                    journal.unlink()
                    await self.series.add_run(series, replace(run, size=size))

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
