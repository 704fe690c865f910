"""Where each fetched URL of a site leads."""

from collections.abc import Iterable, Iterator

import orjson

from spidersvc.journal.entries import Entry, Reading, State, packed
from spidersvc.journal.sql import Database
from spidersvc.protocol.rows import Row

_FETCHED = f"FROM urls JOIN readings USING (id) WHERE state = {State.FETCHED}"


class ReadingTable:
    def __init__(self, db: Database) -> None:
        self._db = db

    def write(self, entry: Entry, reading: Reading, row: Row) -> None:
        """The row is kept only for a redirect, until the end of its chain is known."""
        held = orjson.dumps(row) if reading.redirect else None
        values = (entry.id, reading.pack(), reading.redirect, held)
        self._db.execute("REPLACE INTO readings VALUES (?, ?, ?, ?)", values)

    def of(self, entry_id: int) -> Reading:
        query = "SELECT links, redirect FROM readings WHERE id = ?"
        return Reading.unpack(*self._db.execute(query, (entry_id,)).fetchone())

    def held_row(self, entry: Entry) -> Row:
        row: Row = orjson.loads(self._db.value("SELECT row FROM readings WHERE id = ?", entry.id))
        return row

    def redirect_of(self, url: str, site: int | None) -> str | None:
        """Where the URL redirects, if that is known. With `site`, only if it is that site's."""
        condition = "url = ? AND sitemap_of = 0 AND site = coalesce(?, site)"
        target: str | None = self._db.value(
            f"SELECT redirect {_FETCHED} AND {condition}", url, site
        )
        return target

    def reopen_loop(self, members: list[str]) -> None:
        """Have these URLs fetched again, each with a note that names them all."""
        note, member = packed({"loop": sorted(members)}), "WHERE url = ? AND sitemap_of = 0"
        for url in members:
            self._db.execute(
                f"DELETE FROM readings WHERE id = (SELECT id FROM urls {member})", [url]
            )
            self._db.execute(
                f"UPDATE urls SET state = {State.WAITING}, note = ? {member}", [note, url]
            )

    def by_page(self) -> Iterator[tuple[str, Reading]]:
        for page, links, redirect in self._db.execute(f"SELECT url, links, redirect {_FETCHED}"):
            yield page, Reading.unpack(links, redirect)

    def sorted_links(self, links: Iterable[tuple[str, str, str]]) -> Iterator[tuple[str, str, str]]:
        """Sort (URL, page, text) on disk, and keep the first text of each URL and page."""
        self._db.execute(
            "CREATE TEMP TABLE IF NOT EXISTS links (url, page, text, UNIQUE (url, page))"
        )
        self._db.executemany("INSERT OR IGNORE INTO links VALUES (?, ?, ?)", links)
        return self._db.execute("SELECT url, page, text FROM links ORDER BY url, page")
