"""Checks a new job against the quotas, stores it and queues it, for a client or a series."""

import asyncio
import re
import uuid
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path

from scrapyd.scheduler import SpiderScheduler

from spidersvc.execution import disk
from spidersvc.protocol.errors import BadInput
from spidersvc.protocol.jobs import PROJECT
from spidersvc.server.amendments import Amendments
from spidersvc.server.api.replies import Refusal
from spidersvc.server.jobs import Jobs, ServiceJob
from spidersvc.server.launcher import Launcher
from spidersvc.server.options import Options
from spidersvc.server.plans import Plans
from spidersvc.server.store import Store
from spidersvc.server.webhooks import Webhooks

_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9._-]{0,99}")
# What a job takes from its series. One that names the series keeps to its own `accept`.
_APPROVALS = ("approve", "approvals")
_KEPT_FOR_SITE = (*_APPROVALS, "accept")


def checked_name(name: str, parameter: str) -> str:
    """The name of a job. Raises BadInput."""
    if not _NAME.fullmatch(name):
        raise BadInput(
            f"{parameter}: use up to 100 letters, digits, '.', '_' and '-', "
            "starting with a letter or digit",
            parameter,
        )
    return name


def series_name(name: str, parameter: str) -> str:
    """People choose it, in any script. It is a part of URLs, but of no path on the disk."""
    is_tidy = name.isprintable() and name == name.strip() and not set(name) & set("/\\")
    if not (is_tidy and name[:1].isalnum() and len(name) <= 100):
        cause = "use up to 100 characters without a slash, starting with a letter or digit"
        raise BadInput(f"{parameter}: {cause}", parameter)
    return name


@dataclass
class Submissions:
    options: Options
    store: Store
    jobs: Jobs
    plans: Plans
    amendments: Amendments
    webhooks: Webhooks
    scheduler: SpiderScheduler
    launcher: Launcher

    def __post_init__(self) -> None:
        self._storing: dict[tuple[str, str], asyncio.Event] = {}

    def check_quotas(self, client: str) -> None:
        options = self.options
        unfinished = sum(not job.outcome for job in self.jobs.of(client).values())
        unfinished += sum(owner == client for owner, _ in self._storing)
        if unfinished >= options.max_queued_jobs:
            raise Refusal(429, f"you have your quota of {unfinished:,} unfinished jobs")
        if self.jobs.disk(client) >= options.max_disk:
            quota = f"{options.max_disk / 1e6:,g} MB"
            raise Refusal(
                429, f"your jobs and series fill your disk quota of {quota}; collect or remove some"
            )

    @asynccontextmanager
    async def new_folder(self, client: str) -> AsyncIterator[tuple[str, Path]]:
        """A new job's key and folder. The folder is deleted if the block raises."""
        self.check_quotas(client)
        key = uuid.uuid4().hex
        (folder := self.store.folder / "jobs" / key).mkdir()
        try:
            yield key, folder
        except Exception:
            self.webhooks.drop(key)
            await self.store.remove(folder)
            raise

    async def add(
        self,
        job: ServiceJob,
        series: str | None = None,
        every: str | None = None,
        keep: bool = False,
    ) -> None:
        """Store the job, whose arguments are in its folder, and queue it.

        With `keep` and no `series`, it joins the series of its site.
        """
        job.size = disk.size_of(self.jobs.folder(job))
        await self.webhooks.add(job)
        # Lock before reserving the job's name, as SeriesTimer does, or the two could deadlock.
        async with self.plans.series.lock if series or keep else nullcontext():
            series = series or (self.plans.name_for(job) if keep else None)
            if series and (known := self.plans.series.of(job.client).get(series)):
                await self.amendments.carry_over(known, job, _KEPT_FOR_SITE if keep else _APPROVALS)
            await self._store(job, series, every)
        self.queue(job)

    async def _store(self, job: ServiceJob, series: str | None, every: str | None) -> None:
        claim = job.client, job.name
        while other := self._storing.get(claim):
            await other.wait()
        if (old := self.jobs.of(job.client).get(job.name)) and not old.gone:
            raise Refusal(409, f"jobid: you already have a job named {job.name}", "jobid")
        # Again, since this client's other requests may have come first.
        self.check_quotas(job.client)
        self._storing[claim] = asyncio.Event()
        try:
            if series:
                await self.plans.join(series, job, every, self.plans.draft_of_job(job))
            await self.jobs.add(job)
        finally:
            self._storing.pop(claim).set()

    def queue(self, job: ServiceJob) -> None:
        self.jobs.announce(job, "state")
        self.scheduler.schedule(PROJECT, job.spider, job.priority, _job=job.key)
        self.launcher.dispatch()
