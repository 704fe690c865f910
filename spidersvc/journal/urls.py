"""The URLs that a job knows, and its queue."""

from collections.abc import Iterable, Iterator

import orjson

from spidersvc.evidence.fetch import Evidence
from spidersvc.journal.entries import Entry, Found, Note, State, packed
from spidersvc.journal.evidence import unpack
from spidersvc.journal.schema import ENTRY_COLUMNS, FOUND_ON, QUEUE_ORDER
from spidersvc.journal.sql import Database, json_field
from spidersvc.protocol.record import SitemapNote

_QUEUED = f"FROM urls WHERE state = {State.QUEUED}"
_WAITING = f"FROM urls WHERE state IN ({State.WAITING}, {State.OVER_BUDGET})"
_INTO = "INTO urls (url, site, host, state, depth, hops, found_on, note, sitemap_only) VALUES "
_VALUES = "(?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, {:d})"
_NEARER = f"(?5, ?6, ?7) < (depth, hops, {FOUND_ON})"
_TAKE_OVER = (
    "DO UPDATE SET state = excluded.state, depth = excluded.depth, hops = excluded.hops, "
    "found_on = excluded.found_on"
)
_UPSERT = (
    f"INSERT {_INTO}{_VALUES} ON CONFLICT (url, sitemap_of) {_TAKE_OVER}, site = ?2, host = ?3"
)
_LINKED = (  # ?9 is the key of ?7
    f"{_UPSERT.replace('?7', '?9')}, note = coalesce(excluded.note, note), "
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
        keys = {url: self._db.keep_text(url) for url in {each.found_on for each in found} if url}
        values = [(*each, keys.get(each.found_on or "")) for each in found]
        self._db.executemany(_LINKED.format(sitemap_only), values)

    def add_mapped(self, found: list[Found]) -> None:
        """From a sitemap. A linked URL keeps its depth, but is read if too deep or in a trap."""
        in_trap = f"{json_field('note', 'rule')} = 'trap'"
        self._db.executemany(_MAPPED, found)
        self._db.executemany(
            f"UPDATE urls SET state = {State.WAITING}, note = ? WHERE url = ? AND "
            f"(state = {State.TOO_DEEP} OR {in_trap})",
            [(packed({"mapped": True}), each.url) for each in found],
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
        query = "SELECT site, note FROM urls WHERE sitemap_of > 0 AND note NOT NULL ORDER BY url"
        return [(site, orjson.loads(note)) for site, note in self._db.execute(query)]

    def get(self, url: str) -> Entry | None:
        query = f"SELECT {ENTRY_COLUMNS} FROM urls WHERE url = ? AND sitemap_of = 0"
        found = self._db.execute(query, (url,)).fetchone()
        return found and Entry._make(found)

    def unknown(self, urls: list[str]) -> list[str]:
        """Those that no page has led to so far."""
        known = f"url = value AND sitemap_of = 0 AND state != {State.FORGOTTEN}"
        query = "SELECT value FROM json_each(?) WHERE NOT EXISTS (SELECT 1 FROM urls WHERE {})"
        return list(self._db.column(query.format(known), orjson.dumps(urls).decode()))

    def fetched(self) -> Iterator[str]:
        """The fetched URLs of all sites."""
        query = f"SELECT url FROM urls WHERE state IN ({State.FETCHED}, {State.UNJUDGED})"
        return self._db.column(f"{query} AND site AND NOT sitemap_of")

    def fetched_entries(self, site: int, authority: str | None) -> Iterator[Entry]:
        """Those of a site; or those of no site that are at one `host:port`."""
        query = f"SELECT {ENTRY_COLUMNS} FROM urls WHERE state = {State.FETCHED} AND NOT sitemap_of"
        if site:
            yield from map(Entry._make, self._db.execute(f"{query} AND site = ?", (site,)))
        for origin in () if site else (f"https://{authority}", f"http://{authority}"):
            bounds = f"{origin}/", f"{origin}0"  # `0` is the character after `/`.
            yield from map(
                Entry._make, self._db.execute(f"{query} AND url >= ? AND url < ?", bounds)
            )

    def set_note(self, entry: Entry, note: Note) -> None:
        self._db.execute("UPDATE urls SET note = ? WHERE id = ?", (packed(note), entry.id))

    def mark_linked(self, found: list[Found]) -> None:
        query = "UPDATE urls SET sitemap_only = 0 WHERE url = ? AND sitemap_only"
        self._db.executemany(query, [each[:1] for each in found])

    def list_start(self, url: str) -> None:
        self._db.execute("INSERT OR IGNORE INTO starts (url) VALUES (?)", (url,))

    def is_start(self, url: str) -> bool:
        query = "SELECT 1 FROM urls WHERE url = ? AND sitemap_of = 0 AND found_on IS NULL"
        return bool(self._db.value(query, url))

    def make_start(self, url: str, host: str | None) -> None:
        query = "UPDATE urls SET depth = 0, hops = 0, found_on = NULL, sitemap_only = 0"
        self._db.execute(f"{query}, host = ? WHERE url = ? AND sitemap_of = 0", (host, url))

    def listed_in_sitemaps(self) -> Iterator[tuple[str, str]]:
        """Each URL that only a sitemap leads to, and that sitemap."""
        query = "SELECT url, found_on FROM urls WHERE depth = 0 AND hops = 0"
        return self._db.execute(f"{query} AND found_on IS NOT NULL")

    def offsite(self) -> Iterator[str]:
        return self._db.column(f"SELECT url FROM main.urls WHERE state = {State.OFFSITE}")

    def siteless_without_row(self) -> Iterator[tuple[int, str | None]]:
        """The ID and host of each."""
        query = "SELECT id, host FROM urls WHERE site = 0 AND NOT sitemap_of"
        return self._db.execute(f"{query} AND id NOT IN (SELECT id FROM rows)")

    # Probes. Like sitemaps they are no pages, so one may have the URL of a page.

    def add_probe(self, url: str, site: int, host: str) -> bool:
        """Queue it, unless it is there already."""
        statement = "INSERT OR IGNORE INTO urls (url, sitemap_of, site, host, state, note) VALUES"
        values = url, ~site, site, host, State.QUEUED.value, packed({"probe": True})
        return bool(self._db.execute(f"{statement} (?, ?, ?, ?, ?, ?)", values).rowcount)

    def take_probes(self, site: int, host: str | None = None) -> dict[str, Evidence]:
        """What the probes of a site, or without one those of a host, revealed.

        Removes them, but for those that not_found.py keeps.
        """
        chosen = "sitemap_of < 0 AND sitemap_of = ?" + (" AND host = ?" if host else "")
        values = (~site, host) if host else (~site,)
        query = f"SELECT id, url, packed, state FROM urls JOIN evidence USING (id) WHERE {chosen}"
        found = self._db.execute(query, values).fetchall()
        spent = [(number,) for number, *_, state in found if state != State.FETCHED]
        for table in ("evidence", "urls"):
            self._db.executemany(f"DELETE FROM {table} WHERE id = ?", spent)
        return {url: unpack(stored) for _, url, stored, _ in found}

    # The queue.

    def take(self, host: str, most: int) -> list[Entry]:
        query = f"SELECT {ENTRY_COLUMNS} {_QUEUED} AND host = ? ORDER BY {QUEUE_ORDER}, id LIMIT ?"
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
