"""Where each fetched URL of a site leads."""

from collections.abc import Iterable, Iterator

import orjson

from spidersvc.journal.entries import Entry, Reading, State, packed, packed_row
from spidersvc.journal.sql import Database, json_field
from spidersvc.protocol.rows import Row

_FETCHED = f"FROM urls JOIN readings USING (id) WHERE state = {State.FETCHED}"


class ReadingTable:
    def __init__(self, db: Database) -> None:
        self._db = db

    def write(self, entry: Entry, reading: Reading, held: Row | None) -> None:
        values = (entry.id, reading.pack(), reading.redirect, held and packed_row(held))
        self._db.execute("REPLACE INTO readings VALUES (?, ?, ?, ?)", values)

    def rewrite(self, entry: Entry, reading: Reading) -> None:
        self._db.execute("UPDATE readings SET links = ? WHERE id = ?", (reading.pack(), entry.id))

    def of(self, entry_id: int) -> Reading:
        query = "SELECT links, redirect FROM readings WHERE id = ?"
        found = self._db.execute(query, (entry_id,)).fetchone()
        return Reading.unpack(*found) if found else Reading()

    def hold(self, entry: Entry, row: Row) -> None:
        """Keep the row as it was read."""
        self._db.execute("UPDATE readings SET row = ? WHERE id = ?", (packed_row(row), entry.id))

    def release(self, entry: Entry) -> None:
        """Drop the held row of a page."""
        statement = "UPDATE readings SET row = NULL WHERE id = ? AND redirect IS NULL"
        self._db.execute(statement, (entry.id,))

    def held_row(self, entry: Entry) -> Row | None:
        stored = self._db.value("SELECT row FROM readings WHERE id = ?", entry.id)
        row: Row | None = stored and orjson.loads(stored)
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
        """Without duplicates, whose links are their page's."""
        query = f"SELECT url, links, redirect {_FETCHED} AND {json_field('note', 'outcome')}"
        for page, links, redirect in self._db.execute(f"{query} IS NOT 'duplicate'"):
            yield page, Reading.unpack(links, redirect)

    def sorted_links(self, links: Iterable[tuple[str, str, str]]) -> Iterator[tuple[str, str, str]]:
        """Sort (URL, page, text) on disk, and keep the first text of each URL and page."""
        self._db.execute(
            "CREATE TEMP TABLE IF NOT EXISTS links (url, page, text, UNIQUE (url, page))"
        )
        self._db.executemany("INSERT OR IGNORE INTO links VALUES (?, ?, ?)", links)
        return self._db.execute("SELECT url, page, text FROM links ORDER BY url, page")
