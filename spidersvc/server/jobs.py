"""The service's jobs, from acceptance until they are forgotten: scrapyd's job storage."""

import asyncio
import contextlib
import logging
import shutil
import time
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Literal

from spidersvc.execution.argument_files import delete_secrets
from spidersvc.execution.executor import KEPT_PAGES, RETRY_MARK, Assignment
from spidersvc.journal.database import FILE_NAME
from spidersvc.protocol.events import Progress
from spidersvc.protocol.jobs import (
    ChangeCounts,
    JobOutcome,
    ResultFile,
    Results,
    State,
    WebhookStatus,
)
from spidersvc.server.details import DETAILS_FILE, Details
from spidersvc.server.eggs import EggStorage
from spidersvc.server.options import Options
from spidersvc.server.series import Series, SeriesStore
from spidersvc.server.store import Store

log = logging.getLogger(__name__)

Change = Literal["state", "progress", "done"]


@dataclass(eq=False)
class ServiceJob:
    key: str  # chosen by the service, so it is safe in a path
    client: str
    name: str  # the client's `jobid`
    spider: str
    url_count: int
    keyword_count: int
    priority: float = 0
    created: float = field(default_factory=time.time)
    started: float | None = None
    ended: float | None = None
    expires: float | None = None  # set when the job ends; a later --keep does not change it
    # The egg is fixed when the job first starts, unless a version was asked for.
    version: str | None = None
    egg: str | None = None
    seconds: float = 0  # of run time, for the quota
    fetched_before: int = 0  # pages, before its latest retry; the quota counts from there
    restarts: int = 0
    stopped_as: JobOutcome | None = None  # the outcome that it is to get, once told to stop
    outcome: JobOutcome | None = None
    exit_code: int | None = None
    results: Results | None = None
    files: list[ResultFile] = field(default_factory=list)
    size: int = 0
    progress: Progress | None = None
    webhook: WebhookStatus | None = None
    secrets: list[str] = field(default_factory=list)  # the names of its secret arguments
    retries: int = 0
    recount_of: str | None = None  # the name of the job whose pages it counts
    verdict: str | None = None
    gaps: dict[str, int] = field(default_factory=dict)
    not_examined: dict[str, int] = field(default_factory=dict)
    matches: int | None = None
    series: str | None = None  # its key
    series_name: str | None = None
    run: int | None = None
    changes: ChangeCounts | None = None

    def __post_init__(self) -> None:
        # These are not in the store.
        self.details = Details()
        self.running = False
        self.pid: int | None = None
        self.waiting: str | None = None
        self.lock = asyncio.Lock()  # held while files are added or deleted
        self.saving = asyncio.Lock()

    @property
    def state(self) -> State:
        return "finished" if self.outcome else "running" if self.running else "pending"

    @property
    def gone(self) -> bool:
        return self.results in ("received", "expired")

    def reopen(self) -> None:
        """Make a finished job unfinished again, for a retry."""
        self.outcome = self.stopped_as = self.exit_code = self.details.error = None
        self.ended = self.expires = self.results = None
        self.verdict = self.matches = self.changes = self.webhook = None
        self.files, self.gaps, self.not_examined, self.running = [], {}, {}, False
        self.seconds, self.restarts, self.retries = 0, 0, self.retries + 1
        self.fetched_before = self.progress["fetched"] if self.progress else 0

    def record(self) -> dict[str, Any]:
        return {**asdict(self), "progress": self.progress and {**self.progress, "downloads": []}}


@dataclass
class Jobs:
    options: Options
    store: Store
    eggs: EggStorage
    series: SeriesStore
    announce: Callable[[ServiceJob, Change], None]  # tells a job's client that it has changed

    def __post_init__(self) -> None:
        self.by_client: dict[str, dict[str, ServiceJob]] = {}
        self.live: dict[str, ServiceJob] = {}  # by key: those that have a folder
        for record in sorted(self.store.load("job"), key=lambda record: record["created"]):
            self._load(ServiceJob(**record))
        for folder in (self.store.folder / "jobs").iterdir():
            if folder.name not in self.live:
                shutil.rmtree(folder, ignore_errors=True)

    def _load(self, job: ServiceJob) -> None:
        if job.results == "available" and not self.folder(job).exists():
            # The service died while it was deleting them.
            job.results, job.files, job.size = "expired", [], 0
        self._index(job)
        if not job.gone:
            job.details = Details.read(self.folder(job))

    async def clear_up(self, job: ServiceJob) -> None:
        """Delete what only an unfinished job needs."""
        delete_secrets(self.folder(job))
        for name in (RETRY_MARK, KEPT_PAGES):
            (self.folder(job) / name).unlink(missing_ok=True)
        if job.details.webhook:
            job.details.webhook = None
            with contextlib.suppress(OSError):
                await self.write_details(job)

    def _index(self, job: ServiceJob) -> None:
        self.by_client.setdefault(job.client, {})[job.name] = job
        if not job.gone:
            self.live[job.key] = job

    def folder(self, job: ServiceJob) -> Path:
        return self.store.folder / "jobs" / job.key

    def journal(self, job: ServiceJob) -> Path | None:
        """It is with the results, or for a job on a cluster in a folder beside them."""
        return next(self.folder(job).glob(f"*/{FILE_NAME}"), None)

    def assignment(self, job: ServiceJob) -> Assignment:
        settings: dict[str, Any] = {
            "CONCURRENT_REQUESTS_PER_DOMAIN": self.options.per_host,
            **dict(self.options.setting),
            **job.details.settings,
            "ADDRESS_GUARD": True,
            "ALLOWED_NETWORKS": self.options.allow_network,
        }
        # The launcher lets no job crawl while its egg is outdated. Files for the rows that it
        # already has can be written by the installed project.
        egg = self.eggs.file(job.egg) if job.egg and not self.eggs.is_outdated(job.egg) else None
        folder, proxy = self.folder(job), self.options.proxy
        return Assignment(job.key, job.spider, folder, settings, proxy, egg, bool(job.recount_of))

    def of(self, client: str) -> dict[str, ServiceJob]:
        return self.by_client.get(client, {})

    def __iter__(self) -> Iterator[ServiceJob]:
        return (job for jobs in self.by_client.values() for job in jobs.values())

    def disk(self, client: str) -> int:
        """What counts towards the client's quota."""
        return sum(job.size for job in self.of(client).values()) + self.series.disk(client)

    def unfinished_in(self, series: Series) -> list[ServiceJob]:
        jobs = self.of(series.client).values()
        return [job for job in jobs if job.series == series.key and not job.outcome]

    async def add(self, job: ServiceJob) -> None:
        """Its folder exists. It replaces a job of the same name, whose results must be gone."""
        if old := self.of(job.client).get(job.name):
            await self.forget(old)
        await self.write_details(job)
        await self.store.put("job", job.key, job.record())
        self._index(job)

    async def save(self, job: ServiceJob, **changes: Any) -> None:
        """Store the job with these changes, and only then show them.

        On a full disk the service goes on from memory, since deleting jobs is what makes room.
        """
        async with job.saving:
            try:
                if job.details.error:
                    await self.write_details(job)
                if self.of(job.client).get(job.name) is job:
                    await self.store.put("job", job.key, {**job.record(), **changes})
            except OSError as error:
                log.error("Job %s could not be stored: %s", job.key, error)
            vars(job).update(changes)

    async def write_details(self, job: ServiceJob) -> None:
        await self.store.write_file(self.folder(job) / DETAILS_FILE, asdict(job.details))

    async def discard(self, job: ServiceJob, why: Results) -> None:
        """Delete all data of a finished job. Its name, times and numbers stay."""
        if job.gone:
            return
        job.results, job.details, job.files = why, Details(), []
        async with job.lock:
            del self.live[job.key]
            await self.store.remove(self.folder(job))
        await self.save(job, size=0)
        self.announce(job, "state")

    async def forget(self, job: ServiceJob) -> None:
        jobs = self.of(job.client)
        if jobs.get(job.name) is job:
            del jobs[job.name]
            if not jobs:
                del self.by_client[job.client]
            await self.store.delete("job", job.key)
