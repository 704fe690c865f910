"""The URLs that a job knows, and its queue."""

from collections.abc import Iterable, Iterator

import orjson

from spidersvc.journal.entries import Entry, Found, State
from spidersvc.journal.schema import ENTRY_COLUMNS
from spidersvc.journal.sql import Database
from spidersvc.protocol.record import SitemapNote

_QUEUED = f"FROM urls WHERE state = {State.QUEUED}"
_WAITING = f"FROM urls WHERE state = {State.WAITING}"
_INTO = "INTO urls (url, site, host, state, depth, hops, found_on, note, sitemap_only) VALUES "
_VALUES = "(?, ?, ?, ?, ?, ?, ?, ?, {:d})"
_NEARER = "(excluded.depth, excluded.hops, excluded.found_on) < (depth, hops, found_on)"
_TAKE_OVER = (
    "DO UPDATE SET state = excluded.state, depth = excluded.depth, hops = excluded.hops, "
    "found_on = excluded.found_on"
)
_UPSERT = (
    f"INSERT {_INTO}{_VALUES} ON CONFLICT (url, sitemap_of) {_TAKE_OVER}, site = excluded.site"
)
_LINKED = (
    f"{_UPSERT}, note = coalesce(excluded.note, note), "
    f"sitemap_only = iif(state = {State.FORGOTTEN}, excluded.sitemap_only, sitemap_only) "
    f"WHERE state < {State.QUEUED} AND {_NEARER}"
)
_MAPPED = (
    f"{_UPSERT.format(True)}, sitemap_only = 1 "
    f"WHERE state < {State.QUEUED} AND (sitemap_only OR state = {State.FORGOTTEN}) AND {_NEARER}"
)


class UrlTable:
    def __init__(self, db: Database) -> None:
        self._db = db

    # Entering URLs.

    def add(self, found: Iterable[Found]) -> int:
        """Returns how many were new. Those that are known stay as they are."""
        statement = f"INSERT OR IGNORE {_INTO}{_VALUES.format(False)}"
        return self._db.executemany(statement, found).rowcount

    def add_linked(self, found: list[Found], sitemap_only: bool = False) -> None:
        """Until it is queued, a known URL takes the nearer of its ranks."""
        self._db.executemany(_LINKED.format(sitemap_only), found)

    def add_mapped(self, found: list[Found]) -> None:
        """From a sitemap. A linked URL keeps its depth, but is now read even if it is too deep."""
        self._db.executemany(_MAPPED, found)
        self._db.executemany(
            f"UPDATE urls SET state = {State.WAITING} WHERE url = ? AND state = {State.TOO_DEEP}",
            [each[:1] for each in found],
        )

    def add_outside(self, found: list[Found]) -> None:
        """URLs that their `site` links to but does not follow."""
        self._db.executemany(
            "INSERT INTO outside VALUES (?2, ?1, ?4, ?5, ?6, ?7, ?8) ON CONFLICT (site, url) "
            f"{_TAKE_OVER}, note = excluded.note WHERE {_NEARER}",
            found,
        )

    def outside(self) -> Iterator[Found]:
        """Nearest first, and in no site."""
        query = "SELECT url, 0, NULL, state, depth, hops, found_on, note FROM outside"
        return map(Found._make, self._db.execute(f"{query} ORDER BY depth, hops, found_on, url"))

    def add_sitemap(self, url: str, site: int, host: str, nesting: int) -> None:
        """It has no depth, so it is in none of the site's levels."""
        self._db.execute(
            "INSERT OR IGNORE INTO urls (url, sitemap_of, site, host, state, hops) "
            f"VALUES (?1, ?2, ?2, ?3, {State.WAITING}, ?4)",
            (url, site, host, nesting),
        )

    def settle_sitemap(self, entry: Entry, note: SitemapNote) -> None:
        query = f"UPDATE urls SET state = {State.FETCHED}, note = ? WHERE id = ?"
        self._db.execute(query, (orjson.dumps(note), entry.id))

    def sitemap_notes(self) -> list[tuple[int, SitemapNote]]:
        """Each with its site."""
        query = "SELECT site, note FROM urls WHERE sitemap_of AND note IS NOT NULL ORDER BY url"
        return [(site, orjson.loads(note)) for site, note in self._db.execute(query)]

    def mark_linked(self, found: list[Found]) -> None:
        query = "UPDATE urls SET sitemap_only = 0 WHERE url = ? AND sitemap_only"
        self._db.executemany(query, [each[:1] for each in found])

    def is_start(self, url: str) -> bool:
        query = "SELECT 1 FROM urls WHERE url = ? AND sitemap_of = 0 AND found_on IS NULL"
        return bool(self._db.value(query, url))

    def make_start(self, url: str) -> None:
        query = "UPDATE urls SET depth = 0, hops = 0, found_on = NULL, sitemap_only = 0"
        self._db.execute(f"{query} WHERE url = ? AND sitemap_of = 0", (url,))

    def listed_in_sitemaps(self) -> Iterator[tuple[str, str]]:
        """Each URL that only a sitemap leads to, and that sitemap."""
        query = "SELECT url, found_on FROM urls WHERE depth = 0 AND hops = 0"
        return self._db.execute(f"{query} AND found_on IS NOT NULL")

    def offsite(self) -> Iterator[str]:
        return self._db.column(f"SELECT url FROM main.urls WHERE state = {State.OFFSITE}")

    def siteless_without_row(self) -> Iterator[tuple[int, str | None]]:
        """The ID and host of each."""
        query = "SELECT id, host FROM urls WHERE site = 0 AND id NOT IN (SELECT id FROM rows)"
        return self._db.execute(query)

    # The queue.

    def take(self, host: str, most: int) -> list[Entry]:
        query = f"SELECT {ENTRY_COLUMNS} {_QUEUED} AND host = ? ORDER BY id LIMIT ?"
        entries = list(map(Entry._make, self._db.execute(query, (host, most))))
        self.set_state(State.TAKEN, entries)
        return entries

    def set_state(self, state: State, entries: Iterable[Entry]) -> None:
        query = f"UPDATE urls SET state = {state} WHERE id = ?"
        self._db.executemany(query, [(entry.id,) for entry in entries])

    def requeue_taken(self) -> None:
        self._db.execute(f"UPDATE urls SET state = {State.QUEUED} WHERE state = {State.TAKEN}")

    def queued_by_host(self) -> dict[str, int]:
        query = f"SELECT host, count(*) {_QUEUED} GROUP BY host ORDER BY min(id)"
        return dict(self._db.execute(query))

    def queued_by_site(self) -> dict[int, int]:
        return dict(self._db.execute(f"SELECT site, count(*) {_QUEUED} AND site GROUP BY site"))

    def any_released(self) -> bool:
        return bool(self._db.value(f"SELECT 1 FROM urls WHERE state >= {State.QUEUED}"))

    # Counts.

    def last_id(self) -> int:
        """About as many as there are, without the cost of counting."""
        return int(self._db.value("SELECT max(id) FROM urls") or 0)

    def count_pages(self) -> int:
        return int(self._db.value("SELECT count(*) FROM urls WHERE NOT sitemap_of"))

    def count_waiting(self) -> int:
        return int(self._db.value(f"SELECT count(*) {_WAITING}"))

    def count_sitemaps(self, site: int) -> int:
        return int(self._db.value("SELECT count(*) FROM urls WHERE sitemap_of AND site = ?", site))
