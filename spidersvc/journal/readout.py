"""Reading a journal out, for the result files."""

from collections.abc import Iterator

from spidersvc.journal.database import Journal
from spidersvc.journal.entries import Reading, State
from spidersvc.protocol.record import StoredRow

_LISTED = f"NOT sitemap_of AND state != {State.FORGOTTEN}"
# An entry that is in no site but was found on a page is another site's, or an asset.
_PENDING = f"""FROM urls WHERE {_LISTED} AND (site OR found_on IS NULL)
AND state NOT IN ({State.EXCLUDED}, {State.OFFSITE}, {State.BAD})
AND id NOT IN (SELECT id FROM rows)"""


class Readout:
    def __init__(self, journal: Journal) -> None:
        self._db = journal.db

    def rows(self) -> Iterator[StoredRow]:
        """By depth and URL. Rows without a depth are in the order of their list."""
        # Only the ids are sorted: rows would not fit in memory, and make the sort slow on disk.
        for number, site in self._db.execute(
            f"SELECT id, site FROM rows CROSS JOIN urls USING (id) WHERE {_LISTED} "
            "ORDER BY depth, iif(depth IS NULL, id, url)"
        ):
            query = "SELECT row, outcome FROM whole_rows WHERE id = ?"
            line, outcome = self._db.execute(query, [number]).fetchone()
            # Unpacking a reading costs more than the rest of a row, so it is not done in vain.
            may_match = outcome == "view" or (outcome == "ok" and b',"count":0,' not in line)
            yield StoredRow(line, site, self._reading(number).passages if may_match else b"")

    def _reading(self, number: int) -> Reading:
        stored = self._db.value("SELECT links FROM readings WHERE id = ?", number)
        return Reading.unpack(stored, None) if stored else Reading()

    def pending(self) -> Iterator[tuple[str, int]]:
        """Each URL in the job's scope that has no row yet, and its site."""
        return self._db.execute(f"SELECT url, site {_PENDING} ORDER BY id")

    def count_pending(self) -> int:
        return int(self._db.value(f"SELECT count(*) {_PENDING}"))

    def starts(self) -> list[tuple[str, int]]:
        """Each start URL and its site, in the list's order."""
        return self._db.execute(
            "SELECT url, site FROM urls LEFT JOIN starts USING (url) "
            f"WHERE {_LISTED} AND found_on IS NULL ORDER BY place, id"
        ).fetchall()

    def named_sitemaps(self, site: int) -> Iterator[str]:
        """Those in the robots.txt of the site's start pages."""
        query = "SELECT id FROM urls WHERE site = ? AND depth = 0 AND (found_on IS NULL OR hops)"
        for number in self._db.column(query, site):
            yield from self._reading(number).sitemaps
