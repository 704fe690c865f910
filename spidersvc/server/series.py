"""Series: what they repeat, and the runs that they keep.

Each plan and each run has a folder under series/. A folder is filled first and named in the store
afterwards, so a crash leaves the old state or the new one.
"""

import asyncio
import shutil
import time
import uuid
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from spidersvc.protocol.jobs import RunStatus
from spidersvc.protocol.quantities import duration
from spidersvc.server.details import Details
from spidersvc.server.store import Store


@dataclass
class Plan:
    """The job that a series repeats. Its folder has the job's arguments and details."""

    folder: str
    spider: str
    url_count: int
    keyword_count: int
    priority: float
    version: str | None
    secrets: list[str]
    size: int = 0


@dataclass
class KeptRun:
    job: str  # the job's key
    series: str  # the series' key
    folder: str
    created: float  # when its job was; this orders the runs
    ended: float
    size: int
    status: RunStatus


@dataclass(eq=False)
class Series:
    key: str
    client: str
    name: str
    plan: Plan
    created: float = field(default_factory=time.time)
    every: str | None = None  # as the client wrote it
    paused: bool = False
    last_job: float = 0  # when its latest job was created
    last_run: int = 0  # the highest number that a run was given

    def __post_init__(self) -> None:
        # These are not in its record.
        self.runs: list[KeptRun] = []
        self.details = Details()
        self.waiting: str | None = None

    def due(self, min_interval: float) -> float | None:
        """When the next run is due. Counted from the latest job, so missed runs do not pile up."""
        if not self.every or self.paused:
            return None
        return self.last_job + max(duration(self.every), min_interval)

    @property
    def size(self) -> int:
        return self.plan.size + sum(run.size for run in self.runs)

    def run_of(self, job_key: str) -> KeptRun | None:
        return next((run for run in self.runs if run.job == job_key), None)

    def numbered(self, number: int) -> KeptRun | None:
        return next((run for run in self.runs if run.status["run"] == number), None)

    def run_before(self, created: float) -> KeptRun | None:
        return next((run for run in reversed(self.runs) if run.created < created), None)


class SeriesStore:
    """Hold `lock` from looking a series up until it is changed."""

    def __init__(self, store: Store, announce: Callable[[Series], None]) -> None:
        self._store, self.announce = store, announce
        self.lock = asyncio.Lock()
        self._by_client: dict[str, dict[str, Series]] = {}
        self._by_key: dict[str, Series] = {}
        for record in sorted(store.load("series"), key=lambda record: record["created"]):
            series = Series(**{**record, "plan": Plan(**record["plan"])})
            series.details = Details.read(self.folder(series.plan))
            self._index(series)
        for record in sorted(store.load("run"), key=lambda record: record["created"]):
            self._by_key[record["series"]].runs.append(KeptRun(**record))
        known = {self.folder(series.plan) for series in self}
        known |= {self.folder(run) for series in self for run in series.runs}
        for folder in set((store.folder / "series").iterdir()) - known:
            shutil.rmtree(folder, ignore_errors=True)

    def _index(self, series: Series) -> None:
        self._by_client.setdefault(series.client, {})[series.name] = series
        self._by_key[series.key] = series

    def __iter__(self) -> Iterator[Series]:
        return iter(list(self._by_key.values()))

    def of(self, client: str) -> dict[str, Series]:
        return self._by_client.get(client, {})

    def get(self, key: str | None) -> Series | None:
        return self._by_key.get(key or "")

    def disk(self, client: str) -> int:
        return sum(series.size for series in self.of(client).values())

    def folder(self, part: Plan | KeptRun) -> Path:
        return self._store.folder / "series" / part.folder

    def new_folder(self) -> Path:
        (folder := self._store.folder / "series" / uuid.uuid4().hex).mkdir()
        return folder

    async def save(self, series: Series, **changes: Any) -> None:
        """Store it with these changes, and only then show them. A plan that it had is deleted."""
        old, record = series.plan, {**asdict(series), **changes}
        record["plan"] = asdict(changes.get("plan", old))
        await self._store.put("series", series.key, record)
        vars(series).update(changes)
        self._index(series)
        if series.plan is not old:
            series.details = Details.read(self.folder(series.plan))
            await self._store.remove(self.folder(old))
        self.announce(series)

    async def add_run(self, series: Series, run: KeptRun) -> None:
        """It takes the place of what the same job left before a retry."""
        old = series.run_of(run.job)
        await self._store.put("run", run.job, asdict(run))
        others = [each for each in series.runs if each is not old]
        series.runs = sorted([*others, run], key=lambda each: each.created)
        if old and old.folder != run.folder:
            await self._store.remove(self.folder(old))
        self.announce(series)

    async def delete_run(self, series: Series, run: KeptRun) -> None:
        # The files go first, since on a full disk the store cannot be written.
        await self._store.remove(self.folder(run))
        await self._store.delete("run", run.job)
        series.runs.remove(run)

    async def delete(self, series: Series) -> None:
        for run in list(series.runs):
            await self.delete_run(series, run)
        await self._store.delete("series", series.key)
        await self._store.remove(self.folder(series.plan))
        del self._by_key[series.key], self._by_client[series.client][series.name]
        self.announce(series)
