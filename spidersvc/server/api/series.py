"""A client's series."""

import asyncio
import json
from dataclasses import dataclass
from pathlib import Path

from spidersvc.execution.executor import Died
from spidersvc.protocol.jobs import SeriesStatus
from spidersvc.server.amendments import Amendments
from spidersvc.server.api.endpoint import Call, Intake, Reply, check_not_gone
from spidersvc.server.api.jobs import JobApi
from spidersvc.server.api.replies import Refusal, encode, with_json
from spidersvc.server.client_limiter import ClientLimiter
from spidersvc.server.history import History
from spidersvc.server.jobs import Jobs, ServiceJob
from spidersvc.server.launcher import Launcher
from spidersvc.server.options import Options
from spidersvc.server.plans import NEVER, Plans
from spidersvc.server.series import Series, SeriesStore
from spidersvc.server.status import iso
from spidersvc.server.store import Store
from spidersvc.server.submissions import Submissions, series_name
from spidersvc.server.tasks import KEYWORDS_FILE


@dataclass
class SeriesApi:
    options: Options
    store: Store
    series: SeriesStore
    jobs: Jobs
    plans: Plans
    amendments: Amendments
    history: History
    launcher: Launcher
    submissions: Submissions
    intake: Intake
    api: JobApi

    def __post_init__(self) -> None:
        self._limiter = ClientLimiter(in_all=4, per_client=1)

    def _status(self, series: Series) -> SeriesStatus:
        due = series.due(self.options.min_interval)
        return {
            "name": series.name,
            "created": iso(series.created),
            "spider": series.plan.spider,
            "args": series.details.args,
            "url_count": series.plan.url_count,
            "keyword_count": series.plan.keyword_count,
            "secrets": series.plan.secrets,
            "every": series.every,
            "paused": series.paused,
            "next": iso(due) if due else None,
            "waiting": series.waiting if due else None,
            "unfinished": [job.name for job in self.jobs.unfinished_in(series)],
            "run_count": len(series.runs),
            "latest": series.runs[-1].status if series.runs else None,
            "disk": series.size,
        }

    def runs_json(self, series: Series) -> bytes:
        """Reads a file for each run, so call it in a thread."""
        runs = []
        for run in list(series.runs):
            try:
                keywords = (self.series.folder(run) / KEYWORDS_FILE).read_bytes()
            except FileNotFoundError:  # It is just being deleted.
                continue
            runs.append(with_json(json.dumps(run.status).encode() + b"\n", "keywords", keywords))
        return b"[%b]" % b",".join(runs)

    async def _with_runs(self, series: Series) -> Reply:
        reply = encode(dict(self._status(series)))
        return with_json(reply, "runs", await asyncio.to_thread(self.runs_json, series))

    async def get(self, call: Call) -> Reply:
        if name := call.form.optional("name"):
            return await self._with_runs(self.api.find_series(call, name, "name"))
        return {
            "series": list(map(self._status, self.series.of(self.api.owner(call)).values())),
            "min_interval": self.options.min_interval,
            "keep": self.options.keep_series,
        }

    async def post(self, call: Call) -> Reply:
        file = self.store.scratch()
        try:
            # It may hold a long list of URLs, or a large cookies file.
            form = await self.intake.run(
                call, None, "accept_series", **call.large_form(), into=file
            )
            name, every = series_name(form["name"], "name"), form["every"]
            if every not in (None, NEVER):
                self.plans.check_interval(every)
            changes = file if file.exists() else None
            async with self._limiter.take(call.client.id):
                if form["job"]:
                    await self._add_job(call, name, form["job"], every, changes)
                elif every or changes:
                    await self.amendments.amend(self._own(call, name), changes, every)
        finally:
            file.unlink(missing_ok=True)
        async with self.series.lock:
            series = self._own(call, name)
            if form["paused"] is not None:
                await self.series.save(series, paused=form["paused"])
        return await self._with_runs(series)

    async def run(self, call: Call) -> Reply:
        """Start a run now, as the series itself would: with the login that it holds."""
        async with self.series.lock:
            series = self._own(call, call.form.required("name"))
            if not series.every:
                raise Refusal(409, "name: it does not repeat; schedule a job in it", "name")
            async with self.submissions.new_folder(series.client) as (key, folder):
                await self.submissions.add(job := self.plans.next_job(series, key, folder))
        return {"jobid": job.name}

    def _own(self, call: Call, name: str) -> Series:
        if not (series := self.series.of(call.client.id).get(name)):
            raise Refusal(404, "there is no such series", "name")
        return series

    def _check_free(self, job: ServiceJob, name: str) -> None:
        check_not_gone(job)
        if (other := self.series.get(job.series)) and other.name != name:
            raise Refusal(409, f"job: it is already in the series {other.name}", "job")
        if job.outcome and not job.files:
            raise Refusal(409, "job: it ended without results", "job")

    async def _add_job(
        self, call: Call, name: str, job_name: str, every: str | None, changes: Path | None
    ) -> None:
        if not (job := self.jobs.of(call.client.id).get(job_name)):
            raise Refusal(404, "there is no such job", "job")
        # With its lock, the job neither ends nor loses its files meanwhile.
        async with job.lock:
            self._check_free(job, name)
            known = self.series.of(job.client).get(name)
            plan = known and known.plan
            amended = self.amendments.amended(self.plans.draft_of_job(job), changes)
            async with amended as draft, self.series.lock:
                series = await self.plans.join(name, job, every, draft)
            try:
                if job.outcome and not series.run_of(job.key):
                    await self.history.keep(job, job.outcome)
            except Died as cause:
                raise Refusal(503, f"the run could not be kept: {cause}") from None
            finally:
                await self.jobs.save(job)
        self.jobs.announce(job, "state")
        if changes and series.plan is plan:  # The series goes on with the plan that it had.
            await self.amendments.amend(series, changes, None)

    async def delete(self, call: Call) -> Reply:
        async with self.series.lock:
            series = self.api.find_series(call, call.form.required("name"), "name")
            await self.series.delete(series)
        members = [job for job in self.jobs.of(series.client).values() if job.series == series.key]
        for job in members:
            job.series = job.series_name = job.run = job.changes = None
        await asyncio.gather(*[self.launcher.stop(job, "cancelled") for job in members])
        return {}
