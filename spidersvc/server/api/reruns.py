"""Going on from a finished job: retrying its gaps, counting its kept pages, or a recheck."""

import asyncio
import logging
from dataclasses import dataclass
from typing import Any

from spidersvc.execution import disk
from spidersvc.execution.executor import KEPT_PAGES, Executor
from spidersvc.protocol.errors import BadInput
from spidersvc.server.amendments import Amendments
from spidersvc.server.api.endpoint import Call, Intake, Reply, check_ended, check_not_gone
from spidersvc.server.api.replies import Refusal
from spidersvc.server.details import Details
from spidersvc.server.history import asked_run
from spidersvc.server.jobs import Jobs, ServiceJob
from spidersvc.server.submissions import Submissions, checked_name
from spidersvc.server.webhooks import Webhooks

log = logging.getLogger(__name__)


@dataclass
class Reruns:
    jobs: Jobs
    intake: Intake
    executor: Executor
    webhooks: Webhooks
    submissions: Submissions
    amendments: Amendments

    async def _job_and_webhook(self, call: Call) -> tuple[ServiceJob, str | None]:
        """The job has ended, and is the caller's own, also for the admin."""
        name, webhook = await self.intake.run(call, None, "read_rerun", **call.large_form())
        if not (job := self.jobs.of(call.client.id).get(name)):
            raise Refusal(404, "there is no such job", "job")
        check_ended(job)
        if webhook:
            self.webhooks.check(webhook)
        return job, webhook

    async def _read(self, call: Call, job: ServiceJob, task: str, **more: Any) -> dict[str, Any]:
        """The job's own egg checks the arguments."""
        assignment = self.jobs.assignment(job)
        own = {"spider": job.spider, "job": assignment.folder}
        return await self.intake.run(call, assignment.egg, task, **call.large_form(), **own, **more)

    async def retry(self, call: Call) -> Reply:
        job, webhook = await self._job_and_webhook(call)
        async with job.lock:
            check_ended(job)
            self.submissions.check_quotas(job.client)
            assignment = self.jobs.assignment(job)
            if assignment.is_recount:
                raise Refusal(409, "a recount makes no request; retry the job that kept the pages")
            if job.files and not self.executor.has_journal(assignment):
                raise Refusal(409, "the service has no journal of this job; run it again instead")
            try:
                form = await self._read(call, job, "accept_retry", had=job.secrets)
                check_not_gone(job)
            except Exception:
                await self.jobs.clear_up(job)
                raise
            job.reopen()
            job.secrets, job.details.args = form["secrets"], form["args"]
            job.details.webhook = webhook
            try:
                await self.webhooks.add(job)
                await self.jobs.write_details(job)
            finally:
                await self.jobs.save(job)
                self.submissions.queue(job)
        await self._tell_series(job, form.get("changed"))
        return {"jobid": job.name}

    async def _tell_series(self, job: ServiceJob, changed: dict[str, Any] | None) -> None:
        """The runs to come keep what the retry changed. It is under way even if that fails."""
        if changed and (series := self.jobs.series.get(job.series)):
            try:
                await self.amendments.follow_retry(series, changed)
            except (BadInput, Refusal, OSError) as cause:
                log.error("Series %s did not take over a retry's options: %s", series.key, cause)

    async def recheck(self, call: Call) -> Reply:
        """Of a job's open passages, or of those of a series' run."""
        client = call.client.id
        asked = await self.intake.run(call, None, "read_recheck", **call.large_form())
        if webhook := asked["webhook"]:
            self.webhooks.check(webhook)
        if series := self.jobs.series.of(client).get(asked["series"]):
            results = self.jobs.series.folder(asked_run(series, asked["run"]))
            settings = series.details.settings
        elif source := self.jobs.of(client).get(asked["job"]):
            check_ended(source)
            if not source.files:
                raise Refusal(409, "job: it ended without results", "job")
            results, settings = self.jobs.assignment(source).out, source.details.settings
        else:
            raise Refusal(404, "there is no such job or series", "job")
        async with self.submissions.new_folder(client) as (key, folder):
            own = {"results": results, "folder": folder}
            form = await self.intake.run(call, None, "accept_recheck", **call.large_form(), **own)
            name = checked_name(form["jobid"] or key, "jobid")
            job = ServiceJob(key, client, name, "search", form["url_count"], form["keyword_count"])
            job.secrets = form["secrets"]
            job.details = Details(form["args"], settings, webhook=webhook)
            await self.submissions.add(job)
        return {"jobid": job.name}

    async def recount(self, call: Call) -> Reply:
        source, webhook = await self._job_and_webhook(call)
        async with self.submissions.new_folder(source.client) as (key, folder), source.lock:
            check_ended(source)
            if not any(file["name"] == KEPT_PAGES for file in source.files):
                raise Refusal(409, "job: it did not keep its pages; run it with keep_pages", "job")
            form = await self._read(call, source, "accept_recount", folder=folder)
            pages = self.jobs.assignment(source).out / KEPT_PAGES
            await asyncio.to_thread(disk.share, pages, folder)
            name = checked_name(form["jobid"] or key, "jobid")
            counts = source.url_count, form["keyword_count"]
            job = ServiceJob(key, source.client, name, source.spider, *counts)
            job.version, job.egg, job.recount_of = source.version, source.egg, source.name
            job.secrets = source.secrets  # Only their names, which a new crawl would need.
            job.details = Details(form["args"], source.details.settings, webhook=webhook)
            await self.submissions.add(job)
        return {"jobid": job.name}
