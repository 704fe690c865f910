"""A journal's contents, as the result files need them."""

from collections.abc import Iterator

import orjson

from spidersvc.frontier.chains import chain
from spidersvc.frontier.discovery import USUAL_SITEMAP
from spidersvc.frontier.entries import Reading, shown
from spidersvc.frontier.urls import target_of
from spidersvc.journal.database import Journal, State
from spidersvc.protocol.record import SitemapNote
from spidersvc.protocol.rows import BROKEN, BrokenLink, Row
from spidersvc.protocol.text import without_credentials

_PAGES = f"NOT sitemap_of AND state != {State.FORGOTTEN}"
_PENDING = f"FROM urls WHERE {_PAGES} AND id NOT IN (SELECT id FROM rows)"


class JournalRows:
    def __init__(self, journal: Journal) -> None:
        self._journal = journal

    def lines(self) -> Iterator[bytes]:
        order = "id" if self._journal.fact("job")["spider"] == "search" else "depth, url"
        # Only the ids are sorted: rows would not fit in memory, and make the sort slow on disk.
        for (number,) in self._journal.execute(
            f"SELECT id FROM rows CROSS JOIN urls USING (id) WHERE {_PAGES} ORDER BY {order}"
        ):
            yield self._journal.value("SELECT row FROM rows WHERE id = ?", number)

    def final(self) -> Iterator[Row]:
        """The rows that have been through the pipelines."""
        for (row,) in self._journal.execute("SELECT row FROM rows WHERE final"):
            yield orjson.loads(row)

    def pending(self) -> int:
        return int(self._journal.value(f"SELECT count(*) {_PENDING}"))

    def pending_urls(self) -> Iterator[str]:
        return (url for (url,) in self._journal.execute(f"SELECT url {_PENDING} ORDER BY id"))

    def ran_over_budget(self) -> bool:
        return bool(self._journal.value(f"SELECT 1 FROM urls WHERE state = {State.WAITING}"))

    def sitemaps(self) -> list[SitemapNote]:
        stored = self._journal.execute(
            "SELECT site, note FROM urls WHERE sitemap_of AND note IS NOT NULL ORDER BY url"
        )
        notes = [(site, orjson.loads(note)) for site, note in stored]
        mapped = {site for site, note in notes if note["urls"]}
        # The usual place is only a guess, so it is no problem if the site has its map elsewhere.
        return [
            note
            for site, note in notes
            if note["urls"] or site not in mapped or target_of(note["url"]) != USUAL_SITEMAP
        ]

    def broken_links(self) -> Iterator[BrokenLink]:
        broken = self._broken()
        if not broken:
            return
        execute = self._journal.execute
        execute("CREATE TEMP TABLE IF NOT EXISTS broken (url, page, text, UNIQUE (url, page))")
        self._journal.executemany(
            "INSERT OR IGNORE INTO broken VALUES (?, ?, ?)", self._links_to(broken)
        )
        for url, page, text in execute("SELECT url, page, text FROM broken ORDER BY url, page"):
            outcome, status, detail = broken[url]
            yield BrokenLink(url, outcome, status, detail, page, text)

    def _broken(self) -> dict[str, tuple]:
        """Each broken URL's outcome, status and detail."""
        broken: dict[str, tuple] = {}
        for url, stored in self._journal.execute(
            "SELECT url, row FROM urls JOIN rows USING (id) "
            f"WHERE depth IS NOT NULL AND outcome IN {tuple(BROKEN)}"
        ):
            row: Row = orjson.loads(stored)
            broken[url] = row["outcome"], row["status"], row["detail"]
        redirects = "SELECT url FROM urls JOIN rows USING (id) WHERE outcome = 'redirect'"
        for (url,) in self._journal.execute(redirects) if broken else ():
            if (end := chain(self._journal, url)[-1]) in broken:
                outcome, status, detail = broken[end]
                broken[url] = outcome, status, f"It redirects to {end}. {detail}"
        return broken

    def _links_to(self, broken: dict[str, tuple]) -> Iterator[tuple[str, str, str]]:
        for page, packed in self._journal.execute(
            f"SELECT url, links FROM urls JOIN readings USING (id) WHERE state = {State.FETCHED}"
        ):
            reading = Reading.unpack(packed, None)
            for url, text in reading.links:
                if url in broken or ("@" in url and (url := without_credentials(url)) in broken):
                    yield url, page, text
            yield from (
                (shown(href), page, text)
                for href, text in reading.bad_links
                if shown(href) in broken
            )
        for url, sitemap in self._journal.execute(
            "SELECT url, found_on FROM urls WHERE depth = 0 AND hops = 0 AND found_on IS NOT NULL"
        ):
            if url in broken:
                yield url, sitemap, ""
