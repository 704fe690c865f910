"""The frontier of `links`: each site one level at a time.

A wave is the URLs of a site's nearest unread level, in URL order, as far as its budget goes. The
next wave starts when the last has ended, so depths, budgets and `found_on` never depend on timing.
Sites do not wait for each other.
"""

from collections.abc import Iterable, Iterator
from typing import Any

import orjson

from spidersvc.frontier import chains
from spidersvc.frontier.base import Frontier
from spidersvc.frontier.discovery import USUAL_SITEMAP, Discovery
from spidersvc.frontier.entries import COLUMNS, Entry, Reading, note, shown
from spidersvc.frontier.scope import Scope, Site, Stage
from spidersvc.frontier.sites import Sites
from spidersvc.frontier.urls import listed_identity, origin_of
from spidersvc.journal.database import Journal, State
from spidersvc.protocol.arguments import LinksArguments
from spidersvc.protocol.record import SitemapNote
from spidersvc.protocol.rows import UNLINKED_ON_ITS_SITE, Outcome, Row

_WAITING = f"FROM urls WHERE state = {State.WAITING} AND site = ?"
# These fetch no page, and so leave their place in the budget to another URL.
_FREE = ("redirect", "robots")


class CrawlFrontier(Frontier):
    def __init__(self, journal: Journal, arguments: LinksArguments) -> None:
        super().__init__(journal)
        self._arguments = arguments
        self._scope = Scope(arguments)
        self._sites = Sites(journal, self._scope)
        self._discovery = Discovery(journal, self._scope, arguments.depth)
        self._ended: list[Site] = []
        self._several = False
        self._outside_joined = journal.fact("outside_joined", False)
        # Set if other sites of the job are in other journals: the roots that this one surely owns.
        self._own_roots = set(journal.fact("own_roots", ()))
        self.depth = journal.fact("depth", 0)
        self._reasons: dict[int, tuple[Outcome, str]] = {
            State.WAITING: (
                "over_budget",
                f"The site's max_pages ({arguments.max_pages:,}) ran out.",
            ),
            State.TOO_DEEP: ("too_deep", f"It is deeper than the limit of {arguments.depth}."),
            State.EXCLUDED: ("excluded", "The include and exclude patterns leave it out."),
            State.OFFSITE: ("offsite", "It is outside the scope."),
            State.BAD: ("bad_url", ""),
        }

    def seed(self, listed: Iterable[str]) -> None:
        for typed in listed:
            try:
                url = listed_identity(typed)
            except ValueError as error:
                values = (shown(typed), 0, None, State.BAD, note(detail=str(error)))
            else:
                site, _ = self._sites.add_start(url)
                values = (url, site.id, origin_of(url).host, State.WAITING, None)  # type: ignore[assignment]
            self.journal.execute(
                "INSERT OR IGNORE INTO urls (url, site, host, state, note, depth) "
                "VALUES (?, ?, ?, ?, ?, 0)",
                values,
            )

    def start(self) -> None:
        self._reopen()
        for number, count in self.journal.execute(
            f"SELECT site, count(*) FROM urls WHERE state = {State.QUEUED} AND site GROUP BY site"
        ):
            self._sites[number].open = count
        sites = list(self._sites)
        self._several = len(sites) > 1
        self._ended = [site for site in sites if site.stage == Stage.FINISHED]
        for site in sites[:1] if self._scope.shared else sites:
            if site.stage != Stage.FINISHED and self._sites[site.id] is site:
                self._advance(site)
        self._conclude()

    def must_wait(self, entry: Entry) -> bool:
        if not entry.site or entry.found_on is None:
            return False
        stage = self._sites[entry.site].stage
        # A page that links to one from the sitemap may yet be read.
        if stage == Stage.RETRACE or (stage == Stage.MAPPED and entry.sitemap_only):
            return True
        return self._several and self._sites.may_join

    def settle(self, entry: Entry, row: Row, reading: Reading, final: bool = True) -> None:
        super().settle(entry, row, reading, final)
        if entry.site:
            redirect_row = orjson.dumps(row) if reading.redirect else None
            self.journal.execute(
                "REPLACE INTO readings VALUES (?, ?, ?, ?)",
                (entry.id, reading.pack(), reading.redirect, redirect_row),
            )
            self._apply(entry, row["outcome"], reading)
            self._leave(entry)

    def settle_sitemap(
        self, entry: Entry, pages: list[str], sitemaps: list[str], problem: str | None
    ) -> None:
        site = self._sites[entry.site]
        self._discovery.add_mapped(site, entry, pages)
        self._discovery.add_sitemaps(site, sitemaps, entry, entry.hops + 1)
        found = SitemapNote(url=entry.url, urls=len(pages) + len(sitemaps), problem=problem)
        self.journal.execute(
            f"UPDATE urls SET state = {State.FETCHED}, note = ? WHERE id = ?",
            (note(**found), entry.id),
        )
        self.open -= 1
        self._leave(entry)

    def counts(self) -> tuple[int, int]:
        found, still_open = super().counts()
        if self._outside_joined:
            return self.journal.value("SELECT count(*) FROM urls WHERE NOT sitemap_of"), still_open
        waiting = self.journal.value(f"SELECT count(*) FROM urls WHERE state = {State.WAITING}")
        return found, still_open + waiting

    def save(self) -> None:
        super().save()
        self._sites.save()
        self.journal.set_fact("depth", self.depth)

    def _leave(self, entry: Entry) -> None:
        site = self._sites[entry.site]
        site.open -= 1
        if not site.open and not (self._scope.shared and self.open):
            self._advance(site)
            self._conclude()

    def _apply(self, entry: Entry, outcome: str, reading: Reading) -> None:
        site = self._sites[entry.site]
        if outcome not in _FREE:
            self._sites.spend(site)
        is_start = entry.depth == 0 and site.stage <= Stage.START and not entry.sitemap_only
        if not reading.redirect:
            self._discovery.add_links(site, entry, reading)
            if is_start and self._arguments.sitemaps:
                self._discovery.add_sitemaps(site, [*reading.sitemaps, USUAL_SITEMAP], entry, 0)
            return
        if is_start:
            site, grown = self._sites.add_start(reading.redirect, site)
            if grown:
                self._sites.set_stage(site, Stage.RETRACE)
        self._discovery.add_redirect(site, entry, reading, is_start)
        chains.reopen_loop(self.journal, entry, self._chain_site(site.id))

    def _advance(self, site: Site) -> None:
        """Release the next wave of a site's crew, if the last one has ended."""
        while True:
            crew = self._sites.crew(self._sites[site.id])
            if any(member.open for member in crew):
                return
            stage = min(member.stage for member in crew)
            if stage == Stage.CLICKS and self._own_roots and crew[0].roots.keys() - self._own_roots:
                return  # Its start has led to a root that another journal may have.
            if stage == Stage.RETRACE:
                for member in crew:
                    self._retrace(member)
            elif not self._release_wave(crew, stage):
                last = stage == Stage.MAPPED or (
                    stage == Stage.CLICKS and not self._arguments.sitemaps
                )
                for member in crew:
                    self._discovery.forget(member)
                    self._sites.set_stage(member, Stage.FINISHED if last else Stage(stage + 1))
                if last:
                    self._ended += crew
                    return

    def _release_wave(self, crew: list[Site], stage: int) -> bool:
        depth = None
        if stage != Stage.SITEMAPS:
            crew = [site for site in crew if site.spent < self._arguments.max_pages]
            depths = [self.journal.value(f"SELECT min(depth) {_WAITING}", site.id) for site in crew]
            depth = min((depth for depth in depths if depth is not None), default=None)
            if depth is None or (depth and stage == Stage.START):
                return False
            self.depth = max(self.depth or 0, depth)
        wave = f"{_WAITING} AND depth IS ? ORDER BY url LIMIT ?"
        fetched_before: list[Any] = []
        released = False
        for site in crew:
            room = -1 if depth is None else self._arguments.max_pages - site.spent
            chosen = (site.id, depth, room)
            fetched_before += self.journal.execute(
                f"SELECT {COLUMNS}, links, redirect FROM urls JOIN readings USING (id) "
                f"WHERE id IN (SELECT id {wave})",
                chosen,
            )
            hosts = self.journal.execute(
                f"SELECT host, count(*) FROM (SELECT host {wave}) GROUP BY host", chosen
            ).fetchall()
            self.journal.execute(
                f"UPDATE urls SET state = {State.QUEUED} WHERE id IN (SELECT id {wave})", chosen
            )
            site.open = sum(count for _, count in hosts)
            self.open += site.open
            released |= bool(hosts)
            self.on_queued(host for host, _ in hosts)
        for *columns, links, redirect in fetched_before:
            self._reapply(Entry._make(columns), Reading.unpack(links, redirect))
        return released

    def _retrace(self, site: Site) -> None:
        """Start over from the start URLs. What was fetched is taken from the journal."""
        chains.forget_loops(self.journal, site.id)
        self.journal.execute("DELETE FROM outside WHERE site = ?", (site.id,))
        self.journal.execute("DELETE FROM urls WHERE site = ? AND sitemap_of", (site.id,))
        self.journal.execute(
            f"UPDATE urls SET state = {State.FORGOTTEN}, depth = 1 << 60, sitemap_only = 0 "
            "WHERE site = ? AND found_on IS NOT NULL",
            (site.id,),
        )
        self.journal.execute(
            f"UPDATE urls SET state = {State.WAITING} WHERE site = ? AND found_on IS NULL",
            (site.id,),
        )
        site.spent = 0
        self._discovery.forget(site)
        self._sites.set_stage(site, Stage.START)

    def _reapply(self, entry: Entry, reading: Reading) -> None:
        self._set_state(State.FETCHED, (entry,))
        self.open -= 1
        self._sites[entry.site].open -= 1
        outcome = self.journal.value("SELECT outcome FROM rows WHERE id = ?", entry.id)
        self._apply(entry, "redirect" if reading.redirect else outcome, reading)

    def _conclude(self) -> None:
        """List the unread URLs of the sites that have ended, and at last those of no site."""
        if self._sites.may_join:
            return
        for site in dict.fromkeys(self._sites[site.id] for site in self._ended):
            if site.stage == Stage.FINISHED:
                forgotten = f"FROM urls WHERE site = ? AND state = {State.FORGOTTEN}"
                for table in ("rows", "readings", "urls"):
                    self.journal.execute(
                        f"DELETE FROM {table} WHERE id IN (SELECT id {forgotten})", (site.id,)
                    )
                if self._arguments.sitemaps:
                    self._discovery.unmark_linked_targets(site)
                self._due.append(self._unfinished(site.id))
        self._ended.clear()
        if not self._own_roots and (self._outside_joined or not self.open):
            if not self._outside_joined:
                self._join_outside()
            self._due.append(self._unfinished(0))

    def _join_outside(self) -> None:
        def entries() -> Iterator[tuple[object, ...]]:
            for url, state, *rest in self.journal.execute(
                "SELECT url, state, depth, hops, found_on, note FROM outside "
                "ORDER BY depth, hops, found_on, url"
            ):
                check = state == State.OFFSITE and self._arguments.check_external
                if check and not self._scope.excludes(url):
                    yield url, origin_of(url).host, State.QUEUED, *rest
                else:
                    yield url, None, state, *rest

        self.journal.executemany(
            "INSERT OR IGNORE INTO urls (url, host, state, depth, hops, found_on, note) "
            "VALUES (?, ?, ?, ?, ?, ?, ?)",
            entries(),
        )
        self._outside_joined = True
        self.journal.set_fact("outside_joined", True)
        self._announce_queue()

    def _late_row(self, entry: Entry, held: bytes | None) -> Row:
        if entry.state != State.FETCHED:
            outcome, detail = self._reasons[entry.state]
            if outcome == "offsite" and self._scope.is_covered(entry.url):
                detail = UNLINKED_ON_ITS_SITE
            return entry.row(outcome, entry.note.get("detail", detail))
        if held:
            return entry.place(orjson.loads(held))
        return chains.redirect_row(self.journal, entry, self._chain_site(entry.site))

    def _chain_site(self, site: int) -> int | None:
        """A chain ends where it leaves the crew: how far another has got is a matter of timing."""
        return None if self._scope.shared else site
