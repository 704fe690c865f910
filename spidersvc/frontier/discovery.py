"""Entering the URLs that pages, redirects and sitemaps lead to.

Each URL keeps the least (depth, hops, found_on) that it was ever found with. That is the same
whatever the order in which the pages of a level arrive.
"""

from collections.abc import Iterable
from typing import Any

from spidersvc.frontier.entries import Entry, Reading, note, shown
from spidersvc.frontier.scope import Scope, Site, Stage
from spidersvc.frontier.urls import checked, identity, origin_of
from spidersvc.journal.database import Journal, State

Rank = tuple[int, int, str]
_FAR: Rank = (2**62, 0, "")

USUAL_SITEMAP = "/sitemap.xml"
MAX_SITEMAPS = 50_000  # per site; the protocol's limit for one index
MAX_SITEMAP_NESTING = 4
# Most links on a page are on the last page too. Remembering them saves most writes.
_REMEMBERED = 20_000

_NEARER = "(excluded.depth, excluded.hops, excluded.found_on) < (depth, hops, found_on)"
_TAKE_OVER = (
    "state = excluded.state, depth = excluded.depth, hops = excluded.hops, "
    "found_on = excluded.found_on"
)
_INSERT = (
    "INSERT INTO urls (url, site, host, state, depth, hops, found_on, note, sitemap_only) "
    "VALUES (?, ?, ?, ?, ?, ?, ?, ?, {}) ON CONFLICT (url, sitemap_of) DO UPDATE SET "
)
_FOUND = (
    _INSERT
    + f"{_TAKE_OVER}, site = excluded.site, note = coalesce(excluded.note, note), "
    + f"sitemap_only = iif(state = {State.FORGOTTEN}, excluded.sitemap_only, sitemap_only) "
    + f"WHERE state < {State.QUEUED} AND {_NEARER}"
)
# A URL that a link leads to keeps its click distance, and is now read even if it is too deep.
_MAPPED = (
    _INSERT.format(1)
    + f"{_TAKE_OVER}, site = excluded.site, sitemap_only = 1 "
    + f"WHERE state < {State.QUEUED} AND (sitemap_only OR state = {State.FORGOTTEN}) AND {_NEARER}"
)
_OUTSIDE = (
    "INSERT INTO outside VALUES (?, ?, ?, ?, ?, ?, ?) ON CONFLICT (site, url) "
    f"DO UPDATE SET {_TAKE_OVER}, note = excluded.note WHERE {_NEARER}"
)


class Discovery:
    def __init__(self, journal: Journal, scope: Scope, depth_limit: int) -> None:
        self._journal = journal
        self._scope = scope
        self._depth_limit = depth_limit
        self._seen: dict[int, dict[str, Rank]] = {}
        self._remembered = 0

    def forget(self, site: Site) -> None:
        self._seen.pop(site.id, None)

    def add_links(self, site: Site, page: Entry, reading: Reading) -> None:
        assert page.depth is not None
        rank = (page.depth + 1, 0, page.url)
        if self._remembered > _REMEMBERED:
            self._seen.clear()
            self._remembered = 0
        seen = self._seen.setdefault(site.id, {})
        best = seen.get
        fresh = [
            url for url, _ in reading.links if not (best(url, _FAR) <= rank or url == page.url)
        ]
        if fresh:
            seen.update(dict.fromkeys(fresh, rank))
            self._remembered += len(fresh)
            state = State.WAITING if rank[0] <= self._depth_limit else State.TOO_DEEP
            inside = self._sort_out(site, fresh, rank, state)
            self._journal.executemany(_FOUND.format(0), inside)
            if site.stage == Stage.MAPPED:
                self._journal.executemany(
                    "UPDATE urls SET sitemap_only = 0 WHERE url = ? AND sitemap_only",
                    [found[:1] for found in inside],
                )
        for href, _ in reading.bad_links:
            self._refuse(site, shown(href), State.BAD, rank, "This is not a valid URL.")
        for url, _ in reading.dropped_links:
            self._refuse(site, shown(url), State.EXCLUDED, rank, "A spider middleware dropped it.")

    def add_redirect(self, site: Site, source: Entry, reading: Reading, is_start: bool) -> None:
        """The target is as deep as its source. Patterns do not apply to a start URL's target."""
        assert source.depth is not None and reading.redirect
        rank = (source.depth, source.hops + 1, source.url)
        cookies = note(cookies=reading.cookies) if reading.cookies else None
        inside = self._sort_out(site, [reading.redirect], rank, State.WAITING, cookies, is_start)
        self._journal.executemany(_FOUND.format(int(site.stage == Stage.MAPPED)), inside)

    def unmark_linked_targets(self, site: Site) -> None:
        """A link to a redirect is a link to its target too."""
        while self._journal.execute(
            "UPDATE urls SET sitemap_only = 0 WHERE sitemap_only AND (site = ?1 OR ?2) AND url IN "
            "(SELECT redirect FROM urls JOIN readings USING (id) "
            "WHERE site = ?1 AND NOT sitemap_only)",
            (site.id, self._scope.shared),
        ).rowcount:
            pass

    def add_mapped(self, site: Site, sitemap: Entry, listed: Iterable[str]) -> None:
        rank = (0, 0, sitemap.url)
        urls = []
        for text in listed:
            try:
                urls.append(identity(text, sitemap.url))
            except ValueError as error:
                self._refuse(site, shown(text), State.BAD, rank, str(error))
        inside = self._sort_out(site, urls, rank, State.WAITING)
        self._journal.executemany(_MAPPED, inside)
        self._journal.executemany(
            f"UPDATE urls SET state = {State.WAITING} WHERE url = ? AND state = {State.TOO_DEEP}",
            [found[:1] for found in inside],
        )

    def add_sitemaps(self, site: Site, named: list[str], source: Entry, nesting: int) -> None:
        if not named or nesting > MAX_SITEMAP_NESTING:
            return
        room = MAX_SITEMAPS - self._journal.value(
            "SELECT count(*) FROM urls WHERE sitemap_of AND site = ?", site.id
        )
        for text in named[: max(room, 0)]:
            try:
                url = identity(text, source.url)
            except ValueError:
                continue
            # Without a depth, no level takes it along; it waits for the sitemaps' turn.
            self._journal.execute(
                "INSERT OR IGNORE INTO urls (url, sitemap_of, site, host, state, hops) "
                f"VALUES (?1, ?2, ?2, ?3, {State.WAITING}, ?4)",
                (url, site.id, origin_of(url).host, nesting),
            )

    def _sort_out(
        self,
        site: Site,
        urls: list[str],
        rank: Rank,
        state: State,
        cookies: bytes | None = None,
        exempt: bool = False,
    ) -> list[tuple[Any, ...]]:
        """Enter those that are outside the scope, and return the values for the others."""
        inside, outside = [], []
        for found in urls:
            try:
                url = checked(found)
            except ValueError as error:
                self._refuse(site, shown(found), State.BAD, rank, str(error))
                continue
            if owner := self._scope.owner(url, site):
                fate = state if exempt or self._scope.admits(url) else State.EXCLUDED
                inside.append((url, owner.id, origin_of(url).host, int(fate), *rank, cookies))
            else:
                outside.append((site.id, url, int(State.OFFSITE), *rank, None))
        if outside:
            self._journal.executemany(_OUTSIDE, outside)
        return inside

    def _refuse(self, site: Site, url: str, state: State, rank: Rank, detail: str) -> None:
        self._journal.execute(_OUTSIDE, (site.id, url, state, *rank, note(detail=detail)))
