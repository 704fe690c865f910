"""Entering the URLs that pages, redirects and sitemaps lead to.

Each URL keeps the least (depth, hops, found_on) that it was ever found with. That is the same
whatever the order in which the pages of a level arrive.
"""

from collections.abc import Iterable

from spidersvc.evidence.fetch import Redirect
from spidersvc.evidence.page import PageContent
from spidersvc.frontier.actions import MARKED
from spidersvc.frontier.scope import Scope
from spidersvc.journal.entries import Entry, Found, Rank, Site, Stage, State, noted, packed
from spidersvc.journal.urls import UrlTable
from spidersvc.judging.addresses import plain, without_tracking
from spidersvc.judging.rules import Judgement, by
from spidersvc.protocol.limits import MAX_URL_LENGTH
from spidersvc.protocol.record import SitemapNote
from spidersvc.protocol.urls import checked, identity, origin_of, shown

_FAR: Rank = (2**62, 0, "")

USUAL_SITEMAP = "/sitemap.xml"
MAX_SITEMAPS = 50_000  # per site; the protocol's limit for one index
MAX_SITEMAP_NESTING = 4
# Most links on a page are on the last page too. Remembering them saves most writes.
_REMEMBERED = 20_000


class Discovery:
    def __init__(self, urls: UrlTable, scope: Scope, depth_limit: int) -> None:
        self._urls = urls
        self._scope = scope
        self._depth_limit = depth_limit
        self._seen: dict[int, dict[str, Rank]] = {}
        self._remembered = 0

    def forget(self, site: Site) -> None:
        self._seen.pop(site.id, None)

    def add_links(self, site: Site, page: Entry, content: PageContent) -> None:
        assert page.depth is not None
        rank = (page.depth + 1, 0, page.url)
        if self._remembered > _REMEMBERED:
            self._seen.clear()
            self._remembered = 0
        seen = self._seen.setdefault(site.id, {})
        best = seen.get
        fresh = []
        for url, text in content.links:
            if best(url, _FAR) <= rank or url == page.url:
                continue
            if why := self._held_back(site, url, text, content):
                self._refuse(site, shown(url), rank, by("action", why))
            else:
                fresh.append(url)
        if fresh:
            seen.update(dict.fromkeys(fresh, rank))
            self._remembered += len(fresh)
            state = State.WAITING if rank[0] <= self._depth_limit else State.TOO_DEEP
            inside = self._sort_out(site, fresh, rank, state)
            self._urls.add_linked(inside)
            if site.stage == Stage.MAPPED:
                self._urls.mark_linked(inside)
        for url in content.tracked:
            self._add_tracked(site, url, rank)
        for href, _ in content.bad_links:
            self._refuse(site, shown(href), rank, by("bad_url", "This is not a valid URL."))
        for url, _ in content.dropped_links:
            self._refuse(site, shown(url), rank, by("dropped", "A spider middleware dropped it."))

    def add_redirect(self, site: Site, source: Entry, redirect: Redirect, is_start: bool) -> None:
        """The target is as deep as its source. Patterns do not apply to a start URL's target."""
        assert source.depth is not None
        rank = (source.depth, source.hops + 1, source.url)
        cookies = packed({"cookies": list(redirect.cookies)}) if redirect.cookies else None
        inside = self._sort_out(site, [redirect.url], rank, State.WAITING, cookies, is_start)
        self._urls.add_linked(inside, sitemap_only=site.stage == Stage.MAPPED)

    def add_mapped(self, site: Site, sitemap: Entry, listed: Iterable[str], clean: bool) -> None:
        """With `clean`, sessions and tracking are taken out of the URLs."""
        rank = (0, 0, sitemap.url)
        urls = []
        for text in listed:
            try:
                url = identity(text, sitemap.url)
                urls.append(plain(url, site.learned.sessions) if clean else url)
            except ValueError as error:
                self._refuse(site, shown(text), rank, by("bad_url", error))
        self._urls.add_mapped(self._sort_out(site, urls, rank, State.WAITING))

    def note_on(
        self,
        site: Site,
        sitemap: Entry,
        pages: list[str],
        others: list[str],
        failure: Judgement | None,
    ) -> SitemapNote:
        """A staging site's sitemap often has the live site's URLs, and so tells nothing of it."""

        def is_here(text: str) -> bool:
            try:
                url = identity(text, sitemap.url)
            except ValueError:
                return True  # It gets a row that says so.
            return origin_of(url).site in site.roots or bool(self._scope.owner(url, site))

        count = len(pages) + len(others)
        if pages and not others and not any(map(is_here, pages)):
            count, failure = 0, by("sitemap", "It lists only other hosts' URLs.")
        room = MAX_SITEMAPS - self._urls.count_sitemaps(site.id) if others else 0
        if others and (sitemap.hops >= MAX_SITEMAP_NESTING or len(others) > room):
            failure = by("sitemap", "Its sitemaps are too many, or are nested too deeply.")
        rule, problem = failure[:2] if failure else (None, None)
        return SitemapNote(url=sitemap.url, urls=count, problem=problem, rule=rule)

    def add_sitemaps(self, site: Site, named: list[str], source: Entry, nesting: int) -> None:
        if not named or nesting > MAX_SITEMAP_NESTING:
            return
        room = MAX_SITEMAPS - self._urls.count_sitemaps(site.id)
        for text in named[: max(room, 0)]:
            try:
                url = identity(text, source.url)
            except ValueError:
                continue
            if not self._scope.action_in(url):
                self._urls.add_sitemap(url, site.id, origin_of(url).host, nesting)

    def _held_back(self, site: Site, url: str, text: str, page: PageContent) -> str | None:
        """By what this link shows. Another link to the same URL may still be followed."""
        scope, said = self._scope, page.identity
        if url in said.get("actions", ()):
            return None if scope.releases(url) else MARKED
        if (scope.is_cautious or "?" in url) and scope.owner(url, site):
            return scope.action_in(url, text, said.get("looks", {}).get(url, ""))
        return None

    def _sort_out(
        self,
        site: Site,
        urls: list[str],
        rank: Rank,
        state: State,
        cookies: bytes | None = None,
        exempt: bool = False,
    ) -> list[Found]:
        """Enter those that are outside the scope, and return the others."""
        inside, outside = [], []
        for found in urls:
            try:
                url = checked(found)
            except ValueError as error:
                self._refuse(site, shown(found), rank, by("bad_url", error))
                continue
            owner = self._scope.owner(url, site)
            if owner and (why := self._scope.action_in(url, in_sitemap=rank[:2] == (0, 0))):
                self._refuse(site, url, rank, by("action", why))
            elif owner:
                fate = state if exempt or self._scope.admits(url) else State.EXCLUDED
                inside.append(Found(url, owner.id, origin_of(url).host, int(fate), *rank, cookies))
            else:
                outside.append(Found(url, site.id, None, int(State.OFFSITE), *rank))
        if outside:
            self._urls.add_outside(outside)
        return inside

    def _add_tracked(self, site: Site, url: str, rank: Rank) -> None:
        """The row of a link as it was written. The link itself leads to the plain URL."""
        page = without_tracking(url)
        if (
            len(url) <= MAX_URL_LENGTH
            and self._scope.owner(page, site)
            and not self._scope.action_in(page)
        ):
            self._refuse(site, shown(url), rank, by("tracking", same_as=page))

    def _refuse(self, site: Site, url: str, rank: Rank, why: Judgement) -> None:
        """It gets this row only if the site has no entry for it, as it has for a listed URL."""
        state = State.BAD if why.rule == "bad_url" else State.EXCLUDED
        self._urls.add_outside([Found(url, site.id, None, state, *rank, packed(noted(why)))])
