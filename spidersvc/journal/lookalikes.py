"""The pages that may be stand-ins, until their site or host has ended."""

from collections.abc import Iterator
from typing import NamedTuple

from spidersvc.journal.entries import State
from spidersvc.journal.sql import Database, json_field

Owner = int | str  # a site, or for an entry without one its host
_SELECT = "SELECT url, shown_at, likeness, bare, not_found FROM lookalikes"


class Lookalike(NamedTuple):
    url: str
    shown_at: str  # after any redirects
    # As in protocol.identity.PageIdentity:
    likeness: int | None
    bare: bool
    not_found: int | None


class LookalikeTable:
    def __init__(self, db: Database) -> None:
        self._db = db

    def add(self, owner: Owner, page: Lookalike) -> None:
        self._db.execute("REPLACE INTO lookalikes VALUES (?, ?, ?, ?, ?, ?)", (*page, owner))

    def of(self, url: str) -> Lookalike | None:
        return next(self._select("url = ?", url), None)

    def has_other(self, owner: Owner, page: Lookalike) -> bool:
        query = "SELECT 1 FROM lookalikes WHERE owner = ? AND likeness = ? AND url != ?"
        return bool(self._db.value(query, owner, page.likeness, page.url))

    def not_found(self, owner: Owner) -> Iterator[Lookalike]:
        return self._select("owner = ? AND not_found NOT NULL", owner)

    def groups(self, owner: Owner, least: int) -> Iterator[list[Lookalike]]:
        """Each set of at least that many pages that are alike."""
        query = "SELECT likeness FROM lookalikes WHERE owner = ? AND likeness NOT NULL GROUP BY 1"
        for likeness in list(self._db.column(f"{query} HAVING count(*) >= ?", owner, least)):
            yield self.alike(owner, likeness)

    def alike(self, owner: Owner, likeness: int) -> list[Lookalike]:
        return list(self._select("owner = ? AND likeness = ?", owner, likeness))

    def redirects(self, site: int) -> dict[str, list[str]]:
        """For each URL that a site's URLs redirect to, those URLs."""
        query = (
            "SELECT redirect, url FROM urls CROSS JOIN readings USING (id) "
            f"WHERE site = ? AND state = {State.FETCHED} AND redirect NOT NULL"
        )
        sources: dict[str, list[str]] = {}
        for target, url in self._db.execute(query, (site,)):
            sources.setdefault(target, []).append(url)
        return sources

    def pages_read(self, owner: Owner, authority: str) -> Iterator[str]:
        """The URLs of all the owner's pages. A host's are looked for under that `authority`."""
        outcome = json_field("coalesce(readings.row, rows.row)", "outcome")
        query = (
            "SELECT url FROM urls LEFT JOIN rows USING (id) LEFT JOIN readings USING (id) "
            f"WHERE state = {State.FETCHED} AND {outcome} = 'ok' AND "
        )
        if isinstance(owner, int):
            yield from self._db.column(query + "site = ?", owner)
            return
        for origin in (f"https://{authority}", f"http://{authority}"):  # `0` comes after `/`.
            yield from self._db.column(query + "url >= ? AND url < ?", origin + "/", origin + "0")

    def first(self, owner: Owner) -> Lookalike | None:
        return next(self._select("owner = ? LIMIT 1", owner), None)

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
