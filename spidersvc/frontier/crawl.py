"""The frontier of `links`: each site one level at a time.

A wave is the URLs of a site's nearest unread level, in URL order, as far as its budget goes. The
next wave starts when the last has ended, so depths, budgets and `found_on` never depend on timing.
Sites do not wait for each other, unless their scopes overlap: then they are one site group, whose
waves start together.
"""

from collections.abc import Callable, Iterable, Iterator

from spidersvc.frontier import chains
from spidersvc.frontier.actions import action_in
from spidersvc.frontier.assets import assets_to_check
from spidersvc.frontier.base import Frontier
from spidersvc.frontier.discovery import USUAL_SITEMAP, Discovery
from spidersvc.frontier.scope import Scope
from spidersvc.frontier.sites import Sites
from spidersvc.frontier.urls import origin_of
from spidersvc.journal.database import Journal
from spidersvc.journal.entries import Entry, Found, Reading, Site, Stage, State, packed
from spidersvc.journal.gaps import forget_gaps, join_outside, set_checks_aside
from spidersvc.protocol.arguments import LinksArguments
from spidersvc.protocol.record import SitemapNote
from spidersvc.protocol.rows import UNLINKED_ON_ITS_SITE, Outcome, Row

# These fetch no page, and so leave their place in the budget to another URL.
_FREE = ("redirect", "robots")


class CrawlFrontier(Frontier):
    def __init__(self, journal: Journal, arguments: LinksArguments) -> None:
        super().__init__(journal)
        self._arguments = arguments
        self._scope = Scope(arguments)
        self._sites = Sites(journal, self._scope)
        self._discovery = Discovery(journal.urls, self._scope, arguments.depth)
        self._ended: list[Site] = []
        self._several = False
        self._facts = journal.facts
        self._facts.depth = self._facts.depth or 0
        self._own_roots = set(self._facts.own_roots)
        self._has_run = journal.urls.any_released()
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

    def _add_starts(self, starts: Iterable[Found]) -> None:
        urls = self.journal.urls
        changed: list[Site] = []
        for start in starts:
            if self._has_run and urls.is_start(start.url):
                continue
            if self._has_run and self._facts.outside_joined:
                self.journal.sites.drop_outside_entries()
                self._facts.outside_joined = False
            if start.state == State.BAD:
                urls.add([start._replace(depth=0)])
                continue
            site, _ = self._sites.add_start(start.url)
            urls.add([Found(start.url, site.id, start.host, State.WAITING, depth=0)])
            if self._has_run:
                urls.make_start(start.url)
                changed.append(site)
        # A new start URL may be a shorter way to pages that an earlier run has found.
        if changed and self._scope.shared:
            changed = list(self._sites)
        for site in {self._sites[site.id] for site in changed}:
            self._sites.requeue(site)

    def reopen_gaps(self, is_gap: Callable[[Row], bool]) -> None:
        """What a gap leads to may be a shorter way to other pages, so its site is traced again."""
        numbers = forget_gaps(self.journal, is_gap)
        notes = self.journal.urls.sitemap_notes()
        numbers.update(number for number, note in notes if note["problem"])
        for site in self._sites:
            if numbers and (site.id in numbers or self._scope.shared):
                self._sites.requeue(site)
        set_checks_aside(self.journal)
        self._facts.outside_joined = False

    def start(self) -> None:
        self._reopen()
        for number, count in self.journal.urls.queued_by_site().items():
            self._sites[number].open = count
        sites = list(self._sites)
        self._several = len(sites) > 1
        self._ended = [site for site in sites if site.stage == Stage.FINISHED]
        for site in sites[:1] if self._scope.shared else sites:
            if site.stage != Stage.FINISHED and self._sites[site.id] is site:
                self._advance(site)
        self._conclude()

    def must_wait(
        self, entry: Entry, row: Row | None = None, reading: Reading | None = None
    ) -> bool:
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
            self._apply(entry, row["outcome"], reading)
            self._leave(entry)

    def settle_sitemap(
        self, entry: Entry, pages: list[str], sitemaps: list[str], problem: str | None
    ) -> None:
        site = self._sites[entry.site]
        self._discovery.add_mapped(site, entry, pages)
        self._discovery.add_sitemaps(site, sitemaps, entry, entry.hops + 1)
        found = SitemapNote(url=entry.url, urls=len(pages) + len(sitemaps), problem=problem)
        self.journal.urls.settle_sitemap(entry, found)
        self.open -= 1
        self._leave(entry)

    def counts(self) -> tuple[int, int]:
        found, still_open = super().counts()
        if self._facts.outside_joined:
            return self.journal.urls.count_pages(), still_open
        return found, still_open + self.journal.urls.count_waiting()

    def unfinished_groups(self) -> list[list[Site]]:
        sites = [site for site in self._sites if site.stage != Stage.FINISHED]
        return [sites] if sites and self._scope.shared else [[site] for site in sites]

    def sites_near(self, url: str) -> list[Site]:
        return self._scope.sites_touched(url)

    def admit(self, sites: list[Site]) -> None:
        for site in sites:
            self._sites.admit(site)

    def _leave(self, entry: Entry) -> None:
        site = self._sites[entry.site]
        site.open -= 1
        if not site.open and not (self._scope.shared and self.open):
            self._advance(site)
            self._conclude()

    def _apply(self, entry: Entry, outcome: Outcome | None, reading: Reading) -> None:
        site = self._sites[entry.site]
        if outcome not in _FREE:
            self._sites.spend(site)
        is_start = entry.depth == 0 and site.stage <= Stage.START and not entry.sitemap_only
        if not reading.redirect:
            self._discovery.add_links(site, entry, reading)
            if is_start and self._arguments.sitemaps:
                self._discovery.add_sitemaps(site, [*reading.sitemaps, USUAL_SITEMAP], entry, 0)
            return
        if is_start and not action_in(reading.redirect):
            site, grown = self._sites.add_start(reading.redirect, site)
            if grown:
                self._sites.set_stage(site, Stage.RETRACE)
        self._discovery.add_redirect(site, entry, reading, is_start)
        chains.reopen_loop(self.journal, entry, self._chain_site(site.id))

    def _advance(self, site: Site) -> None:
        """Release the next wave of the site's group, if the last one has ended."""
        while True:
            group = self._sites.group(self._sites[site.id])
            if any(member.open for member in group):
                return
            stage = min(member.stage for member in group)
            if (
                stage == Stage.CLICKS
                and self._own_roots
                and group[0].roots.keys() - self._own_roots
            ):
                return  # A start URL has redirected to a host that another part may have.
            if stage == Stage.RETRACE:
                for member in group:
                    self._retrace(member)
            elif not self._release_wave(group, stage):
                last = stage == Stage.MAPPED or (
                    stage == Stage.CLICKS and not self._arguments.sitemaps
                )
                for member in group:
                    self._discovery.forget(member)
                    self._sites.set_stage(member, Stage.FINISHED if last else Stage(stage + 1))
                if last:
                    self._ended += group
                    return

    def _release_wave(self, group: list[Site], stage: int) -> bool:
        depth = None
        if stage != Stage.SITEMAPS:
            group = [site for site in group if site.spent < self._arguments.max_pages]
            depths = [self.journal.sites.nearest_waiting(site.id) for site in group]
            depth = min((depth for depth in depths if depth is not None), default=None)
            if depth is None or (depth and stage == Stage.START):
                return False
            self._facts.depth = max(self._facts.depth or 0, depth)
        fetched_before: list[tuple[Entry, Reading]] = []
        released = False
        for site in group:
            room = None if depth is None else self._arguments.max_pages - site.spent
            hosts, fetched = self.journal.sites.release(site.id, depth, room)
            fetched_before += fetched
            site.open = sum(hosts.values())
            self.open += site.open
            released |= bool(hosts)
            self._newly_queued += hosts
        for entry, reading in fetched_before:
            self._reapply(entry, reading)
        return released

    def _retrace(self, site: Site) -> None:
        """Start over from the start URLs. What was fetched is taken from the journal."""
        self.journal.sites.rewind(site.id)
        site.spent = 0
        self._discovery.forget(site)
        self._sites.set_stage(site, Stage.START)

    def _reapply(self, entry: Entry, reading: Reading) -> None:
        self.journal.urls.set_state(State.FETCHED, (entry,))
        self.open -= 1
        self._sites[entry.site].open -= 1
        outcome = "redirect" if reading.redirect else self.journal.rows.outcome_of(entry.url)
        self._apply(entry, outcome, reading)

    def _conclude(self) -> None:
        """List the unread URLs of the sites that have ended, and at last those of no site."""
        if self._sites.may_join:
            return
        for site in dict.fromkeys(self._sites[site.id] for site in self._ended):
            if site.stage == Stage.FINISHED:
                self.journal.sites.drop_forgotten(site.id)
                if self._arguments.sitemaps:
                    self.journal.sites.mark_redirect_targets_linked(site.id, self._scope.shared)
                self._due.append(self._unfinished(site.id))
        self._ended.clear()
        if not self._own_roots and (self._facts.outside_joined or not self.open):
            if not self._facts.outside_joined:
                join_outside(self.journal, self._outside())
                self._facts.outside_joined = True
                self._reopen()
            self._due.append(self._unfinished(0))

    def _outside(self) -> Iterator[Found]:
        """The URLs that are in no site: other sites' pages, and then assets."""
        yield from map(self._queued_if_checked, self.journal.urls.outside())
        if self._arguments.check_assets:
            external = self._arguments.check_external
            yield from assets_to_check(self.journal, self._scope, self._sites, external)

    def _queued_if_checked(self, found: Found) -> Found:
        check = found.state == State.OFFSITE and self._arguments.check_external
        if check and not self._scope.excludes(found.url):
            if why := action_in(found.url):
                return found._replace(stored_note=packed({"outcome": "action", "detail": why}))
            return found._replace(host=origin_of(found.url).host, state=State.QUEUED)
        return found

    def _late_row(self, entry: Entry, held: Row | None) -> Row:
        if entry.state != State.FETCHED:
            outcome, detail = self._reasons[entry.state]
            if outcome == "offsite" and self._scope.is_covered(entry.url):
                detail = UNLINKED_ON_ITS_SITE
            return entry.row(entry.note.get("outcome", outcome), entry.note.get("detail", detail))
        if held:
            return entry.place(held)
        return chains.redirect_row(self.journal, entry, self._chain_site(entry.site))

    def _chain_site(self, site: int) -> int | None:
        """The site within which a chain of redirects is followed, or None for all sites.

        How far a site of another group has got depends on timing, and rows must not.
        """
        return None if self._scope.shared else site
