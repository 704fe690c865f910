"""The rows that a job has made from its evidence, in the order in which they went out."""

from collections.abc import Collection, Iterator
from enum import IntEnum

import orjson

from spidersvc.journal.entries import Entry, State, packed_row
from spidersvc.journal.facts import Counters
from spidersvc.journal.schema import ENTRY_COLUMNS
from spidersvc.journal.sql import Database
from spidersvc.protocol.rows import FAILED, Outcome, Row

_FAILED = frozenset(FAILED)
_BATCH = 500


class Sent(IntEnum):
    """Whether a row has been through the pipelines, and so has reached the feeds."""

    NO = 0
    YES = 1
    STALE = 2  # yes, but its depth or its judgement may have changed since


class RowTable:
    def __init__(self, db: Database, tally: Counters) -> None:
        self._db, self._tally = db, tally

    def put(self, entry: Entry, row: Row, sent: int) -> None:
        """A row that differs from the entry's last one gets a new position, so clients get it."""
        before, stored = self._stored(entry), packed_row(row)
        if before == stored:
            self.mark(entry, sent)
            return
        if before:
            self.add_to_tally(entry.url, orjson.loads(before), -1)
        self.add_to_tally(entry.url, row)
        self.write(entry.id, row["outcome"], stored, sent)

    def put_unread(self, entry: Entry, row: Row) -> None:
        """The row of a URL that was not fetched. Most differ only in what their entry has."""
        self.add_to_tally(entry.url, row)
        if row["url"] == entry.url and row["found_on"] == entry.found_on and entry.found_on:
            stored = self._db.keep_text(packed_row({**row, "url": "", "found_on": None}).decode())
        else:
            stored = packed_row(row)
        self.write(entry.id, row["outcome"], stored, Sent.YES)

    def write(self, entry_id: int, outcome: Outcome, stored: bytes, sent: int) -> None:
        """Without a change to the tally."""
        statement = "REPLACE INTO rows (id, outcome, final, row) VALUES (?, ?, ?, ?)"
        self._db.execute(statement, (entry_id, outcome, int(sent), stored))

    def mark(self, entry: Entry, sent: int) -> None:
        self._db.execute("UPDATE rows SET final = ? WHERE id = ?", (int(sent), entry.id))

    def mark_stale(self, entry: Entry) -> None:
        if self.sent(entry):
            self.mark(entry, Sent.STALE)

    def sent(self, entry: Entry) -> int | None:
        """None if the entry has no row."""
        sent: int | None = self._db.value("SELECT final FROM rows WHERE id = ?", entry.id)
        return sent

    def of(self, entry: Entry) -> Row | None:
        row: Row | None = orjson.loads(self._stored(entry) or b"null")
        return row

    def _stored(self, entry: Entry) -> bytes | None:
        stored: bytes | None = self._db.value("SELECT row FROM whole_rows WHERE id = ?", entry.id)
        return stored

    def count_fetch(self, row: Row) -> None:
        self._tally.fetched += row["seconds"] is not None

    def add_to_tally(self, url: str, row: Row, times: int = 1) -> None:
        """Its failure or its matches."""
        self._tally.failed += times * (row["outcome"] in _FAILED)
        # A page that is listed itself is not counted again for a URL that redirects to it.
        if row["count"] and (
            row["final_url"] == url
            or not self._db.value("SELECT 1 FROM urls WHERE url = ?", row["final_url"])
        ):
            self._tally.matches += times * row["count"]

    def unfinished(self, site: int) -> Iterator[Entry]:
        """The site's entries that are not queued, and whose rows have yet to go out."""
        last = 0
        while batch := self._db.execute(
            f"SELECT {ENTRY_COLUMNS} FROM urls LEFT JOIN rows USING (id) "
            f"WHERE site = ? AND id > ? AND state NOT IN ({State.QUEUED}, {State.TAKEN}) "
            f"AND NOT sitemap_of AND final IS NOT {Sent.YES} ORDER BY id LIMIT ?",
            (site, last, _BATCH),
        ).fetchall():
            yield from map(Entry._make, batch)
            last = batch[-1][0]

    def final(self) -> Iterator[Row]:
        """The rows that have been through the pipelines."""
        return map(orjson.loads, self._db.column("SELECT row FROM whole_rows WHERE final"))

    def crawled_with(self, outcomes: Collection[Outcome]) -> Iterator[tuple[str, Row]]:
        """The URL and row of each entry that has a depth and one of these outcomes."""
        for url, row in self._db.execute(
            "SELECT url, row FROM urls JOIN whole_rows USING (id) "
            f"WHERE depth IS NOT NULL AND outcome IN ({', '.join('?' * len(outcomes))})",
            tuple(outcomes),
        ):
            yield url, orjson.loads(row)

    def count(self) -> int:
        return int(self._db.value("SELECT count(*) FROM rows"))
