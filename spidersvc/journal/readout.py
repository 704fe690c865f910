"""Reading a journal out, for the result files."""

from collections.abc import Iterator

from spidersvc.journal.database import Journal
from spidersvc.journal.entries import State
from spidersvc.journal.evidence import findings_in, unpack
from spidersvc.protocol.record import StoredRow

_LISTED = f"NOT sitemap_of AND state != {State.FORGOTTEN}"
# An entry that is in no site but was found on a page is another site's, or an asset.
_PENDING = f"""FROM urls WHERE {_LISTED} AND (site OR found_on IS NULL)
AND state NOT IN ({State.EXCLUDED}, {State.OFFSITE}, {State.BAD})
AND id NOT IN (SELECT id FROM rows)"""


class Readout:
    def __init__(self, journal: Journal) -> None:
        self._db, job = journal.db, journal.facts.job
        self._has_pictures = bool(job and job["arguments"].get("read_images"))

    def rows(self) -> Iterator[StoredRow]:
        """By depth and URL. A plain list's are in its order, and its pages' files come last."""
        # Only the ids are sorted: rows would not fit in memory, and make the sort slow on disk.
        for number, site in self._db.execute(
            f"SELECT id, site FROM rows CROSS JOIN urls USING (id) WHERE {_LISTED} "
            "ORDER BY depth, iif(depth IS NULL AND found_on IS NULL, id, url)"
        ):
            query = "SELECT row, packed FROM whole_rows LEFT JOIN evidence USING (id) WHERE id = ?"
            line, evidence = self._db.execute(query, [number]).fetchone()
            stored = StoredRow(line, site, *findings_in(evidence) if evidence else ())
            page = unpack(evidence).page if evidence and self._has_pictures else None
            yield stored._replace(pictures=page.pictures) if page else stored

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
        query = "SELECT packed FROM urls JOIN evidence USING (id) WHERE site = ? AND depth = 0"
        for stored in self._db.column(f"{query} AND (found_on IS NULL OR hops)", site):
            yield from unpack(stored).sitemaps
