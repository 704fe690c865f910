"""Deployed versions of the project: scrapyd's egg storage.

An egg's file is named by its content and stays while a job needs it, so no job changes its code
midway, whatever is deployed or deleted.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path

from packaging.version import InvalidVersion, Version

from spidersvc.execution.runner import is_compatible
from spidersvc.protocol.jobs import PROJECT
from spidersvc.server.store import Store


@dataclass(frozen=True)
class Egg:
    version: str
    digest: str
    spiders: list[str]

    def outdated_message(self) -> str:
        return (
            f"version {self.version} was built from another release of spidersvc; the operator "
            "must deploy it again from this release, or delete it"
        )


def in_order(versions: Iterable[str]) -> list[str]:
    """Oldest first. Names such as r9-main are compared number by number."""
    names = list(versions)
    try:
        return sorted(names, key=Version)
    except InvalidVersion:
        return sorted(names, key=lambda name: re.sub(r"\d+", lambda n: n[0].zfill(100), name))


class EggStorage:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._eggs = {record["version"]: Egg(**record) for record in store.load("egg")}
        self._held: Counter[str | None] = Counter()
        self._compatible: dict[str, bool] = {}

    def list_projects(self) -> list[str]:
        return [PROJECT]

    def versions(self) -> list[str]:
        return in_order(self._eggs)

    def get(self, version: str | None = None) -> Egg | None:
        """Without a version, the latest; None then stands for the installed project."""
        if version is None and self._eggs:
            version = self.versions()[-1]
        return self._eggs.get(version or "")

    def file(self, digest: str) -> Path:
        return self._store.folder / "eggs" / f"{digest}.egg"

    def path(self, egg: Egg | None) -> Path | None:
        return self.file(egg.digest) if egg else None

    def is_outdated(self, digest: str | None) -> bool:
        """Whether the service was upgraded since this egg was deployed, and cannot run it."""
        if digest and digest not in self._compatible:
            self._compatible[digest] = is_compatible(str(self.file(digest)))
        return not self._compatible.get(digest or "", True)

    async def publish(self, egg: Egg) -> None:
        self._compatible[egg.digest] = True
        await self._store.put("egg", egg.version, asdict(egg))
        self._eggs[egg.version] = egg

    async def delete(self, version: str) -> None:
        await self._store.delete("egg", version)
        self._eggs.pop(version, None)

    @contextmanager
    def holding(self, digest: str | None) -> Iterator[None]:
        """Keep a file that neither a version nor a job refers to yet."""
        self._held[digest] += 1
        try:
            yield
        finally:
            self._held -= Counter([digest])

    def unused(self, needed: set[str | None]) -> list[Path]:
        kept = needed | self._held.keys() | {egg.digest for egg in self._eggs.values()}
        return [path for path in (self._store.folder / "eggs").iterdir() if path.stem not in kept]
