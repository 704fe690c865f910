"""A journal's contents, as the result files need them."""

from collections.abc import Container, Iterator

from spidersvc.frontier.chains import chain
from spidersvc.frontier.discovery import USUAL_SITEMAP
from spidersvc.frontier.urls import shown, target_of
from spidersvc.journal.database import Journal
from spidersvc.protocol.record import SitemapNote
from spidersvc.protocol.rows import BROKEN, BrokenLink, Outcome
from spidersvc.protocol.text import without_credentials


class JournalRows:
    def __init__(self, journal: Journal) -> None:
        self._journal = journal

    def lines(self) -> Iterator[bytes]:
        return self._journal.rows.lines()

    def pending_urls(self) -> Iterator[str]:
        return self._journal.rows.pending_urls()

    def sitemaps(self) -> list[SitemapNote]:
        notes = self._journal.urls.sitemap_notes()
        mapped = {site for site, note in notes if note["urls"]}
        # The usual place is only a guess, so it is no problem if the site has its map elsewhere.
        return [
            note
            for site, note in notes
            if note["urls"] or site not in mapped or target_of(note["url"]) != USUAL_SITEMAP
        ]

    def broken_links(self) -> Iterator[BrokenLink]:
        if broken := self._broken():
            for url, page, text in self._journal.readings.sorted_links(self._links_to(broken)):
                yield BrokenLink(url, *broken[url], page, text)

    def _broken(self) -> dict[str, tuple[Outcome, int | None, str | None]]:
        """Each broken URL's outcome, status and detail."""
        with_outcome = self._journal.rows.crawled_with
        broken = {
            url: (row["outcome"], row["status"], row["detail"]) for url, row in with_outcome(BROKEN)
        }
        for url, _ in with_outcome(["redirect"]) if broken else ():
            if (end := chain(self._journal, url)[-1]) in broken:
                outcome, status, detail = broken[end]
                broken[url] = outcome, status, f"It redirects to {end}. {detail}"
        return broken

    def _links_to(self, broken: Container[str]) -> Iterator[tuple[str, str, str]]:
        for page, reading in self._journal.readings.by_page():
            for url, text in reading.links:
                if url in broken or ("@" in url and (url := without_credentials(url)) in broken):
                    yield url, page, text
            for href, text in reading.bad_links:
                if shown(href) in broken:
                    yield shown(href), page, text
        for url, sitemap in self._journal.urls.listed_in_sitemaps():
            if url in broken:
                yield url, sitemap, ""
