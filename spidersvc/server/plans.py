"""Putting a job into a series, and changing what the series repeats and how often."""

import asyncio
import re
import time
import uuid
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import asdict, dataclass, replace
from itertools import chain, count
from pathlib import Path

from spidersvc.execution import disk
from spidersvc.execution.argument_files import ARGUMENTS_FILE, SECRETS_FILE
from spidersvc.protocol.errors import BadInput
from spidersvc.protocol.quantities import duration
from spidersvc.server.api.replies import Refusal
from spidersvc.server.details import DETAILS_FILE, Details
from spidersvc.server.jobs import Jobs, ServiceJob
from spidersvc.server.options import Options
from spidersvc.server.series import Plan, Series, SeriesStore
from spidersvc.server.store import Store

NEVER = "never"


@dataclass(frozen=True)
class Draft:
    """A plan whose folder is still to be made from the arguments in `source`."""

    plan: Plan
    details: Details
    source: Path
    fresh: Path | None = None  # a folder whose files take the place of those in `source`

    def file(self, name: str) -> Path:
        if self.fresh and (self.fresh / name).exists():
            return self.fresh / name
        return self.source / name


@dataclass
class Plans:
    """The caller holds the lock of the SeriesStore."""

    options: Options
    store: Store
    series: SeriesStore
    jobs: Jobs

    def check_interval(self, every: str) -> None:
        try:
            seconds = duration(every)
        except ValueError as error:
            raise BadInput(f"every: {error}", "every") from None
        if seconds < (least := self.options.min_interval):
            raise BadInput(f"every: this service's shortest interval is {least:,.10g} s", "every")

    def draft_of_job(self, job: ServiceJob) -> Draft:
        # A job that has started has the version that it ran, which the next need not.
        version = None if job.started else job.version
        counts = job.url_count, job.keyword_count
        plan = Plan("", job.spider, *counts, job.priority, version, job.secrets)
        return Draft(plan, job.details, self.jobs.folder(job))

    def draft_of_series(self, series: Series) -> Draft:
        return Draft(series.plan, series.details, self.series.folder(series.plan))

    def name_for(self, job: ServiceJob) -> str:
        """The series that has the job's URLs and one of its keywords, or else a free name."""
        own, words = self.series.of(job.client), _keywords(job.details)
        sites = _sites(job.details)
        for series in reversed(own.values()):
            known = _keywords(series.details)
            question = series.plan.spider, series.plan.url_count, _sites(series.details)
            if question == (job.spider, job.url_count, sites) and (words & known or words == known):
                return series.name
        site = re.sub(r"[^\w.:-]+", " ", sites[0])[:80].strip(" _.:-") or "site"
        names = chain([site], (f"{site} ({number})" for number in count(2)))
        return next(name for name in names if name not in own)

    async def join(self, name: str, job: ServiceJob, every: str | None, draft: Draft) -> Series:
        """Add the job to a series, new or not. Without `every`, a repeating one keeps its plan."""
        own = self.series.of(job.client)
        if not (series := own.get(name)):
            if len(own) >= self.options.max_series:
                cause = f"you have your quota of {len(own):,} series; delete one to keep another"
                raise Refusal(429, f"series: {cause}", "series")
            async with self._written(draft, every) as plan:
                series = Series(uuid.uuid4().hex, job.client, name, plan, last_job=job.created)
                series.details = Details.read(self.series.folder(plan))
                await self.series.save(series, every=None if every == NEVER else every)
        else:
            # A recheck asks about a few pages once, and is nothing to repeat.
            is_latest = job.created > series.last_job and "recheck" not in job.details.args
            if every or (not series.every and is_latest):
                await self.change(series, every or NEVER, draft)
            await self.series.save(series, last_job=max(series.last_job, job.created))
        job.series, job.series_name = series.key, name
        return series

    async def change(self, series: Series, every: str, draft: Draft) -> None:
        async with self._written(draft, every) as plan:
            await self.series.save(series, plan=plan, every=None if every == NEVER else every)

    @asynccontextmanager
    async def _written(self, draft: Draft, every: str | None) -> AsyncIterator[Plan]:
        """The plan with its folder. That has the secrets only if the series repeats."""
        folder, details = self.series.new_folder(), replace(draft.details, error=None)
        try:
            if every in (None, NEVER):
                details.webhook = None
            elif draft.plan.secrets:
                _take_secrets(draft, folder)
            await asyncio.to_thread(disk.share, draft.file(ARGUMENTS_FILE), folder)
            await self.store.write_file(folder / DETAILS_FILE, asdict(details))
            yield replace(draft.plan, folder=folder.name, size=disk.size_of(folder))
        except Exception:
            await self.store.remove(folder)
            raise

    def next_job(self, series: Series, key: str, folder: Path) -> ServiceJob:
        """A job like the planned one, with its arguments put into `folder`."""
        plan, source = series.plan, self.series.folder(series.plan)
        for file in (ARGUMENTS_FILE, *([SECRETS_FILE] if plan.secrets else [])):
            disk.share(source / file, folder)
        letters = "-".join(re.findall(r"[A-Za-z0-9][A-Za-z0-9._-]*", series.name))
        # Without the key, two names that differ only in other letters would give one job's name.
        stem = letters[:80] if letters == series.name else f"{letters[:70]}-{series.key[:6]}"
        name = f"{stem.lstrip('-')}-{time.strftime('%Y%m%d-%H%M%S', time.gmtime())}"
        job = ServiceJob(key, series.client, name, plan.spider, plan.url_count, plan.keyword_count)
        job.priority, job.version, job.secrets = plan.priority, plan.version, plan.secrets
        job.series, job.series_name = series.key, series.name
        job.details = replace(series.details)
        return job


def _sites(details: Details) -> list[str]:
    """The first of a job's URLs, however they were typed."""
    urls = details.args.get("urls", "").lower().split("\n")
    return sorted(re.sub(r"^(https?://)?(www\.)?|/$", "", url) for url in urls)


def _keywords(details: Details) -> set[str]:
    return set(details.args.get("keyword", "").casefold().split("\n"))


def _take_secrets(draft: Draft, folder: Path) -> None:
    try:
        disk.share(draft.file(SECRETS_FILE), folder)
    except FileNotFoundError:
        name = draft.plan.secrets[0]
        cause = "the job had a login, which the service no longer holds; give it again"
        raise BadInput(f"{name}: {cause}", name) from None
