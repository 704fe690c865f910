"""A job's rows, and their running tally."""

from collections.abc import Collection, Iterator

import orjson

from spidersvc.journal.entries import Entry, State, packed_row
from spidersvc.journal.facts import Counters
from spidersvc.journal.schema import ENTRY_COLUMNS, NEEDS_PLACING
from spidersvc.journal.sql import Database, json_field
from spidersvc.protocol.rows import FAILED, Outcome, Row

_FAILED = frozenset(FAILED)
_BATCH = 500
_PAGES = f"NOT sitemap_of AND state != {State.FORGOTTEN}"
_PENDING = f"FROM urls WHERE {_PAGES} AND id NOT IN (SELECT id FROM rows)"


class RowTable:
    def __init__(self, db: Database, tally: Counters) -> None:
        self._db, self._tally = db, tally

    def write(self, entry_id: int, row: Row, final: int) -> None:
        """`final` says whether the row has been through the pipelines."""
        self._write(entry_id, row["outcome"], final, packed_row(row))

    def write_unread(self, entry: Entry, row: Row) -> None:
        """The final row of a URL that was not fetched. Most differ only in what their entry has."""
        if row["url"] == entry.url and row["found_on"] == entry.found_on and entry.found_on:
            blank = packed_row({**row, "url": "", "found_on": None}).decode()
            self._write(entry.id, row["outcome"], True, self._db.keep_text(blank))
        else:
            self.write(entry.id, row, True)

    def _write(self, entry_id: int, outcome: Outcome, final: int, stored: bytes) -> None:
        self._db.execute(
            "INSERT INTO rows (id, outcome, final, row) VALUES (?, ?, ?, ?) ON CONFLICT (id) "
            "DO UPDATE SET outcome = excluded.outcome, final = excluded.final, row = excluded.row",
            (entry_id, outcome, final, stored),
        )

    def of(self, entry: Entry) -> Row | None:
        stored = self._db.value("SELECT row FROM whole_rows WHERE id = ?", entry.id)
        row: Row | None = stored and orjson.loads(stored)
        return row

    def has(self, entry: Entry) -> bool:
        return bool(self._db.value("SELECT 1 FROM rows WHERE id = ?", entry.id))

    def replace(self, entry: Entry, before: Row, row: Row) -> None:
        """Change a row and the tally, without sending it anywhere again."""
        statement = "UPDATE rows SET outcome = ?, row = ? WHERE id = ?"
        self._db.execute(statement, (row["outcome"], packed_row(row), entry.id))
        self.add_to_tally(entry.url, before, -1)
        self.add_to_tally(entry.url, row)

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

    def outcome_of(self, url: str, site: int | None = None) -> Outcome | None:
        """Also of a row that is held. With `site`, only if the URL is that site's."""
        verdict, held = json_field("note", "outcome"), json_field("readings.row", "outcome")
        outcome: Outcome | None = self._db.value(
            f"SELECT coalesce({verdict}, {held}, outcome) "
            "FROM urls LEFT JOIN rows USING (id) LEFT JOIN readings USING (id) "
            "WHERE url = ? AND sitemap_of = 0 AND site = coalesce(?, site)",
            url,
            site,
        )
        return outcome

    def unfinished(self, site: int) -> Iterator[tuple[Entry, Row | None, bool]]:
        """The site's entries that lack a final row and are not queued.

        Each comes with its row so far, and whether that has been through the pipelines.
        """
        last = 0
        while batch := self._db.execute(
            f"SELECT {ENTRY_COLUMNS}, final, row FROM urls LEFT JOIN rows USING (id) "
            f"WHERE site = ? AND id > ? AND state NOT IN ({State.QUEUED}, {State.TAKEN}) "
            "AND NOT sitemap_of AND final IS NOT 1 ORDER BY id LIMIT ?",
            (site, last, _BATCH),
        ).fetchall():
            for *columns, final, row in batch:
                yield Entry._make(columns), row and orjson.loads(row), final == NEEDS_PLACING
            last = batch[-1][0]

    def lines(self) -> Iterator[bytes]:
        """As JSON, by depth and URL. Rows without a depth are in the order of their list."""
        # Only the ids are sorted: rows would not fit in memory, and make the sort slow on disk.
        for number in self._db.column(
            f"SELECT id FROM rows CROSS JOIN urls USING (id) WHERE {_PAGES} "
            "ORDER BY depth, iif(depth IS NULL, id, url)"
        ):
            yield self._db.value("SELECT row FROM whole_rows WHERE id = ?", number)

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

    def count_pending(self) -> int:
        return int(self._db.value(f"SELECT count(*) {_PENDING}"))

    def pending_urls(self) -> Iterator[str]:
        """Those that have no row yet."""
        return self._db.column(f"SELECT url {_PENDING} ORDER BY id")
