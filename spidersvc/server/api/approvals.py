"""approvals.json: what a job or a series lets stay. A change shows in the results at once."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from spidersvc.execution.executor import Died
from spidersvc.execution.forker import Forker
from spidersvc.server.amendments import Amendments
from spidersvc.server.api.endpoint import Call, Intake, Reply, check_ended, check_not_gone
from spidersvc.server.api.jobs import JobApi
from spidersvc.server.api.replies import Refusal, encode, with_json
from spidersvc.server.api.results import send_file
from spidersvc.server.client_limiter import ClientLimiter
from spidersvc.server.conclusion import Conclusion
from spidersvc.server.history import History, asked_run
from spidersvc.server.jobs import Jobs, ServiceJob
from spidersvc.server.series import KeptRun, Series
from spidersvc.server.tasks import APPROVALS

TASK_SECONDS = 3600


@dataclass
class ApprovalsApi:
    jobs: Jobs
    api: JobApi
    intake: Intake
    forker: Forker
    amendments: Amendments
    history: History
    conclusion: Conclusion

    def __post_init__(self) -> None:
        self._limiter = ClientLimiter(in_all=4, per_client=1)

    async def get(self, call: Call) -> Reply:
        if (name := call.form.optional("file")) not in (None, "approvals.csv"):
            raise Refusal(404, "there is no such file; there is approvals.csv", "file")
        async with self._scratch(call) as scratch:
            if series_name := call.form.optional("series"):
                async with self.jobs.series.lock:
                    plan = self.api.find_series(call, series_name, "series").plan
                    folder = self.jobs.series.folder(plan)
                    await self._run("list_approvals", folder=folder, into=scratch)
            else:
                async with (job := self.api.find_with_data(call)).lock:
                    check_not_gone(job)
                    await self._run("list_approvals", folder=self.jobs.folder(job), into=scratch)
            if name:
                return send_file(call, scratch / name, None)
            listed = await asyncio.to_thread((scratch / "approvals.json").read_bytes)
            return with_json(encode({}), "approvals", listed)

    async def post(self, call: Call) -> Reply:
        """Only for the caller's own jobs and series, also for the admin."""
        async with self._scratch(call) as scratch:
            change, own = scratch / "change.json", self.jobs.of(call.client.id)
            task = f"{APPROVALS}:read_change"
            form = await self.intake.run(call, None, task, **call.large_form(), into=change)
            job, run = None, None
            if form["series"]:
                if not (series := self.jobs.series.of(call.client.id).get(form["series"])):
                    raise Refusal(404, "there is no such series", "series")
                if series.runs or form["run"]:
                    run = asked_run(series, form["run"])
                    job = self.jobs.live.get(run.job)
            elif job := own.get(form["job"]):
                series = self.jobs.series.get(job.series)
            else:
                raise Refusal(404, "there is no such job; name a job or a series", "job")
            verdict = None
            if job:
                await self._judge_job(job, change)
                verdict = job.verdict
            elif series and run:
                verdict = await self._judge_run(series, run, change, scratch / "out")
            if series:
                plan, changes = self.jobs.series.folder(series.plan), scratch / "plan.json"
                await self._run("changes_to_plan", plan=plan, change=change, into=changes)
                await self.amendments.amend(series, changes, None)
            return {"verdict": verdict, "read": form["read"]}

    async def _judge_job(self, job: ServiceJob, change: Path) -> None:
        async with job.lock:
            check_ended(job)
            if not (job.files and (journal := self.jobs.journal(job))):
                raise Refusal(409, "the service has no journal of this job; run it again instead")
            assignment = self.jobs.assignment(job)
            own = {"job": assignment.folder, "journal": journal, "out": assignment.out}
            try:
                shown = await self._run("judge_job", assignment.egg, **own, change=change)
                check_not_gone(job)
                others = {
                    n: v for n, v in job.details.args.items() if n not in ("approve", "approvals")
                }
                job.details.args = others | shown
                await self.jobs.write_details(job)
            finally:  # After a failure too, some files may be new.
                if not job.gone:
                    await self.conclusion.revise(job)

    async def _judge_run(self, series: Series, run: KeptRun, change: Path, out: Path) -> str | None:
        if not (journal := self.history.journal(run)):
            return None
        out.mkdir()
        await self._run("judge_run", run=journal.parent, change=change, into=out)
        revised = await self.history.revise(series, run, out)
        return revised.status["verdict"] if revised else None

    @asynccontextmanager
    async def _scratch(self, call: Call) -> AsyncIterator[Path]:
        async with self._limiter.take(call.client.id), self.jobs.store.scratch_folder() as folder:
            yield folder

    async def _run(self, task: str, egg: Path | None = None, /, **arguments: Any) -> Any:
        try:
            return await self.forker.call(egg, f"{APPROVALS}:{task}", TASK_SECONDS, **arguments)
        except Died as cause:
            raise Refusal(503, f"the approvals could not be applied: {cause}") from None
