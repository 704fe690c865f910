"""The pages that may be stand-ins, until their site or host has ended."""

from collections.abc import Iterator

from spidersvc.journal.entries import Entry, Visit
from spidersvc.journal.sql import Database
from spidersvc.judging.stand_ins import ENOUGH_WITH_PROBE, Lookalike, is_empty, lookalike
from spidersvc.protocol.urls import origin_of

Owner = int | str  # a site, or for an entry without one its host
_SELECT = "SELECT url, shown_at, likeness, bare, not_found FROM lookalikes"


def _owner_of(entry: Entry) -> Owner:
    return entry.site or origin_of(entry.url).host


class LookalikeTable:
    def __init__(self, db: Database) -> None:
        self._db = db

    def add(self, visit: Visit) -> None:
        if page := lookalike(visit.evidence, visit.judgement):
            values = *page, _owner_of(visit.entry)
            self._db.execute("REPLACE INTO lookalikes VALUES (?, ?, ?, ?, ?, ?)", values)

    def is_suspect(self, visit: Visit) -> bool:
        """Whether its row should wait. The first of several alike goes out, and is corrected."""
        if not (page := lookalike(visit.evidence, visit.judgement)):
            return False
        if page.not_found or is_empty(visit.evidence):
            return True
        query = "SELECT 1 FROM lookalikes WHERE owner = ? AND likeness = ? AND url != ?"
        return bool(self._db.value(query, _owner_of(visit.entry), page.likeness, page.url))

    def of(self, url: str) -> Lookalike | None:
        return next(self._select("url = ?", url), None)

    def first(self, owner: Owner) -> Lookalike | None:
        return next(self._select("owner = ? LIMIT 1", owner), None)

    def not_found(self, owner: Owner) -> Iterator[Lookalike]:
        return self._select("owner = ? AND not_found NOT NULL", owner)

    def groups(self, owner: Owner) -> Iterator[list[Lookalike]]:
        """Each set of pages that are alike."""
        query = "SELECT likeness FROM lookalikes WHERE owner = ? AND likeness NOT NULL GROUP BY 1"
        query += f" HAVING count(*) >= {ENOUGH_WITH_PROBE}"
        for likeness in list(self._db.column(query, owner)):
            yield sorted(self._select("owner = ? AND likeness = ?", owner, likeness))

    def hosts(self) -> list[str]:
        query = "SELECT DISTINCT owner FROM lookalikes WHERE typeof(owner) = 'text'"
        return list(self._db.column(query))

    def take(self, owner: Owner) -> list[str]:
        """Remove the owner's pages, and return their URLs."""
        urls = list(self._db.column("SELECT url FROM lookalikes WHERE owner = ?", owner))
        self._db.execute("DELETE FROM lookalikes WHERE owner = ?", (owner,))
        return urls

    def _select(self, condition: str, *values: object) -> Iterator[Lookalike]:
        return map(Lookalike._make, self._db.execute(f"{_SELECT} WHERE {condition}", values))
