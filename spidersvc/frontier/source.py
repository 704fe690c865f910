"""A journal's contents, as the result files need them."""

from collections.abc import Container, Iterator

from spidersvc.frontier.assets import NO_SUCH_ANCHOR, dead_anchors
from spidersvc.frontier.discovery import USUAL_SITEMAP
from spidersvc.journal.database import Journal
from spidersvc.journal.judgements import chain
from spidersvc.journal.readout import Readout
from spidersvc.judging.addresses import cleaned
from spidersvc.judging.verdict import is_outage
from spidersvc.protocol.record import SitemapNote, StoredRow
from spidersvc.protocol.rows import BROKEN, BrokenLink, Outcome, Row
from spidersvc.protocol.text import without_credentials
from spidersvc.protocol.urls import origin_of, shown, target_of

# By these rules, there is no sitemap at a place that we only guessed. Others leave it open.
_NO_SITEMAP = (
    *("not_there", "http_error", "blocked", "credentials", "sitemap", "robots", "robots_unread"),
    *("too_many_redirects", "bad_url", "action", "dropped", "not_archived", "not_in_folder"),
)


def _kind(row: Row) -> str:
    return row["kind"] if row["kind"] and row["kind"] != "external" else "link"


class JournalRows:
    def __init__(self, journal: Journal) -> None:
        self._journal = journal
        self._readout = Readout(journal)

    def rows(self) -> Iterator[StoredRow]:
        return self._readout.rows()

    def pending(self) -> Iterator[tuple[str, int]]:
        return self._readout.pending()

    def sight(self, key: str) -> tuple[str, str] | None:
        sight = self._journal.sights.get(key)
        return (sight.thumbnail, sight.text or "") if sight else None

    def unread_sitemaps(self) -> list[tuple[int, SitemapNote]]:
        """Those with a problem, unless we only guessed that there is one, and there is none."""

        def is_named(site: int, url: str) -> bool:
            return target_of(url) != USUAL_SITEMAP or any(
                target_of(named) == USUAL_SITEMAP for named in self._readout.named_sitemaps(site)
            )

        return [
            (site, note)
            for site, note in self._journal.urls.sitemap_notes()
            if note["problem"]
            and (note["urls"] or note["rule"] not in _NO_SITEMAP or is_named(site, note["url"]))
        ]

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
            for url, page, text in self._journal.evidence.sorted_links(self._links_to(broken)):
                outcome, status, detail, kind = broken[url]
                yield BrokenLink(url, outcome, status, detail, page, text, kind)

    def _broken(self) -> dict[str, tuple[Outcome, int | None, str | None, str]]:
        """Each broken URL's outcome, status, detail and kind."""
        with_outcome = self._journal.rows.crawled_with
        broken = {
            url: (row["outcome"], row["status"], row["detail"], _kind(row))
            for url, row in with_outcome(BROKEN)
            if not is_outage(row) and self._is_checked(row)
        }
        for url, row in with_outcome(["redirect"]) if broken else ():
            if (end := chain(self._journal, url)[-1]) in broken:
                outcome, status, detail, _ = broken[end]
                broken[url] = outcome, status, f"It redirects to {end}. {detail}", _kind(row)
        if (job := self._journal.facts.job) and job["arguments"].get("check_assets"):
            for url in dead_anchors(self._journal):
                broken[url] = "bad_url", None, NO_SUCH_ANCHOR, "anchor"
        return broken

    def _is_checked(self, row: Row) -> bool:
        """Another site's file may have been fetched only to be read."""
        job, page = self._journal.facts.job, row["found_on"]
        if not (job and page and row["kind"]) or origin_of(row["url"]).site == origin_of(page).site:
            return True
        given = job["arguments"]
        return bool(given["check_external"] or given["domains"] or given["scope"] == "subdomains")

    def _links_to(self, broken: Container[str]) -> Iterator[tuple[str, str, str]]:
        sessions = {site.id: site.learned.sessions for site in self._journal.sites.load()}
        for page, site, _, content in self._journal.evidence.pages(without=("duplicate",)):
            if learned := sessions.get(site):  # It may have been read before they were known.
                content = cleaned(content, None, learned)
            for url, text in content.links:
                if url in broken or ("@" in url and (url := without_credentials(url)) in broken):
                    yield url, page, text
            for url, _, text in content.assets:  # links to anchors too
                if url in broken:
                    yield url, page, text
            for href, text in content.bad_links:
                if shown(href) in broken:
                    yield shown(href), page, text
        for url, sitemap in self._journal.urls.listed_in_sitemaps():
            if url in broken:
                yield url, sitemap, ""
