"""The frontier of `links`: each site one level at a time.

A wave is the URLs of a site's nearest unread level, in URL order, as far as its budget goes. The
next wave starts when the last has ended, so depths, budgets and `found_on` never depend on timing.
Sites do not wait for each other, unless their scopes overlap: then they are one site group, whose
waves start together.

Unless `all_urls` is on, screening.py chooses each wave, and waves.py judges it when it has ended.
"""

import itertools
from collections.abc import Callable, Iterable, Iterator

from spidersvc.evidence.fetch import Evidence, Redirect
from spidersvc.frontier import sessions
from spidersvc.frontier.base import Frontier
from spidersvc.frontier.census import Census
from spidersvc.frontier.discovery import USUAL_SITEMAP, Discovery
from spidersvc.frontier.families import FamilyCounts
from spidersvc.frontier.files import Files
from spidersvc.frontier.outside import outside_entries
from spidersvc.frontier.scope import Scope
from spidersvc.frontier.screening import Screening
from spidersvc.frontier.sites import Sites
from spidersvc.frontier.unfetched import Unfetched
from spidersvc.frontier.waves import Waves
from spidersvc.journal import not_found, stand_ins
from spidersvc.journal.database import Journal
from spidersvc.journal.entries import Entry, Found, Learned, Site, Stage, State, Visit
from spidersvc.journal.gaps import forget_fetch, forget_gaps, join_outside
from spidersvc.journal.judgements import chain, fetched_row
from spidersvc.journal.rows import Sent
from spidersvc.judging.rules import Judgement
from spidersvc.protocol.arguments import LinksArguments
from spidersvc.protocol.rows import Row

# These fetch no page, and so leave their place in the budget to another URL.
_FREE = ("redirect", "robots")


def _is_start(site: Site, entry: Entry) -> bool:
    return entry.depth == 0 and site.stage <= Stage.START and not entry.sitemap_only


class CrawlFrontier(Frontier):
    def __init__(self, journal: Journal, arguments: LinksArguments) -> None:
        self._scope = Scope(arguments)
        super().__init__(journal, Files(journal, arguments, self._scope))
        self._arguments = arguments
        self._sites = Sites(journal, self._scope)
        self._discovery = Discovery(journal.urls, self._scope, arguments.depth)
        self._compares = not arguments.all_urls
        self._screening = Screening(journal)
        self._waves = Waves(journal, self._scope, self._screening)
        self._unfetched = Unfetched(arguments, self._scope, self._sites, self._screening)
        self._census = Census(journal)
        self._shares = FamilyCounts()
        self._ended: list[Site] = []
        self._several = False
        self._facts = journal.facts
        self._facts.depth = self._facts.depth or 0
        self._own_roots = set(self._facts.own_roots)
        self._has_run = journal.urls.any_released()

    def _add_starts(self, starts: Iterable[Found]) -> None:
        urls = self.journal.urls
        changed: list[Site] = []
        for start in starts:
            urls.list_start(start.url)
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
                urls.make_start(start.url, start.host)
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
        self._set_files_aside()

    def start(self) -> None:
        self._reopen()
        self._shares = FamilyCounts(self.journal.urls.fetched())
        for number, count in self.journal.urls.queued_by_site().items():
            self._sites[number].open = count
        sites = list(self._sites)
        self._several = len(sites) > 1
        self._ended = [site for site in sites if site.stage == Stage.FINISHED]
        for site in sites[:1] if self._scope.shared else sites:
            if site.stage != Stage.FINISHED and self._sites[site.id] is site:
                self._advance(site)
        self._conclude()

    def is_among_last(self, entry: Entry) -> bool:
        if not entry.site or entry.is_probe or self._sites[entry.site].open > 2:
            return False
        return self.journal.sites.nearest_waiting(self._sites[entry.site].id) is None

    def _fetch_again(self, entry: Entry) -> None:
        """Its real links may be a shorter way to other pages, so its site is traced again."""
        if not entry.site:
            super()._fetch_again(entry)
        elif (site := self._sites[entry.site]).stage != Stage.FINISHED:
            is_reached = entry.state != State.FORGOTTEN
            forget_fetch(self.journal, entry, State.WAITING if is_reached else State.FORGOTTEN)
            self._sites.set_stage(site, Stage.RETRACE)

    def _may_move(self, entry: Entry) -> bool:
        if not entry.site or entry.found_on is None:
            return False
        stage = self._sites[entry.site].stage
        # A page that links to one from the sitemap may yet be read.
        if stage == Stage.RETRACE or (stage == Stage.MAPPED and entry.sitemap_only):
            return True
        return self._several and self._sites.may_join

    def _is_in_doubt(self, visit: Visit) -> bool:
        if not visit.entry.site:
            return False
        return super()._is_in_doubt(visit) or (self._compares and self._waves.doubts(visit))

    def settle(self, visit: Visit, row: Row, sent: bool) -> None:
        super().settle(self._tidied(visit), row, sent)

    def _tidied(self, visit: Visit) -> Visit:
        is_page = self._compares and visit.entry.site and not visit.entry.is_probe
        return self._waves.tidied(self._sites[visit.entry.site], visit) if is_page else visit

    def settle_sitemap(
        self, entry: Entry, pages: list[str], sitemaps: list[str], failure: Judgement | None
    ) -> None:
        site = self._sites[entry.site]
        self._discovery.add_mapped(site, entry, pages, self._compares)
        found = self._discovery.note_on(site, entry, pages, sitemaps, failure)
        self._discovery.add_sitemaps(site, sitemaps, entry, entry.hops + 1)
        self.journal.urls.settle_sitemap(entry, found)
        self.open -= 1
        self._leave(entry)

    def counts(self) -> tuple[int, int]:
        return self._census.counts(self.open)

    def dominant(self) -> tuple[str, int] | None:
        return self._shares.dominant()

    def unfinished_groups(self) -> list[list[Site]]:
        sites = [site for site in self._sites if site.stage != Stage.FINISHED]
        return [sites] if sites and self._scope.shared else [[site] for site in sites]

    def sites_near(self, url: str) -> list[Site]:
        return self._scope.sites_touched(url)

    def admit(self, sites: list[Site]) -> None:
        for site in sites:
            self._sites.admit(site)

    def _leave(self, entry: Entry) -> None:
        self._census.count_fetch()
        if not entry.site:
            self._add_files()
            return
        site = self._sites[entry.site]
        site.open -= 1
        if not site.open and not (self._scope.shared and self.open):
            self._advance(site)
            self._conclude()

    def _take_in(self, visit: Visit) -> None:
        entry, evidence, judgement = visit
        if not entry.site:
            return
        site = self._sites[entry.site]
        if judgement.outcome not in _FREE:
            self._sites.spend(site)
        if evidence.redirect:
            self._add_redirect(site, entry, evidence.redirect)
            return
        super()._take_in(visit)
        self._shares.add(family := self._screening.family(entry.url, entry.depth))
        if self._compares and self._waves.defers(site, visit, family):
            self.journal.urls.set_state(State.UNJUDGED, (entry,))
        else:
            self._add_links(site, entry, evidence)

    def _add_links(self, site: Site, entry: Entry, evidence: Evidence) -> None:
        if evidence.page:
            self._discovery.add_links(site, entry, evidence.page)
        if _is_start(site, entry) and self._arguments.sitemaps:
            self._discovery.add_sitemaps(site, [*evidence.sitemaps, USUAL_SITEMAP], entry, 0)

    def _add_redirect(self, site: Site, entry: Entry, redirect: Redirect) -> None:
        is_start = _is_start(site, entry)
        if is_start and not self._scope.action_in(redirect.url):
            site, grown = self._sites.add_start(redirect.url, site)
            if grown:
                self._sites.set_stage(site, Stage.RETRACE)
        self._discovery.add_redirect(site, entry, redirect, is_start)
        # A loop is fetched again in one go, as a cookie may be its way out.
        *members, last = chain(self.journal, entry.url, self._chain_site(site.id))
        if last == entry.url and "loop" not in entry.note:
            self.journal.evidence.reopen_loop(members)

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
            elif self._judge_wave(group) and not self._release_wave(group, stage):
                last = stage == Stage.MAPPED or (
                    stage == Stage.CLICKS and not self._arguments.sitemaps
                )
                if last and not self._judge_stand_ins(group):
                    return
                for member in group:
                    self._discovery.forget(member)
                    self._sites.set_stage(member, Stage.FINISHED if last else Stage(stage + 1))
                if last:
                    self._ended += group
                    return

    def _judge_wave(self, group: list[Site]) -> bool:
        """Returns False if it has to wait for probes."""
        waves = [(site, self.journal.sites.unjudged(site.id)) for site in group if self._compares]
        waves = [(site, entries) for site, entries in waves if entries]
        tests = {site: sessions.to_test(self.journal, site, entries) for site, entries in waves}
        for site, pages in tests.items():
            site.open += self._probe((entry.url for entry in pages.values()), site.id)
        if any(site.open for site in tests):
            return False
        for site, entries in waves:
            sessions.learn(self.journal, site, tests[site])
            for visit in self._waves.judge(site, entries):
                self._add_links(site, visit.entry, visit.evidence)
            self.journal.urls.set_state(State.FETCHED, entries)
            self._due.append(self._real_pages([entry.url for entry in entries]))
        return True

    def _real_pages(self, urls: list[str]) -> Iterator[tuple[Entry, Row]]:
        """The rows of those that their wave has shown to be pages.

        The others wait for their site's end, as a duplicate may yet turn out to be a wall.
        """
        journal = self.journal
        for entry in filter(None, map(journal.urls.get, urls)):
            if entry.state != State.FETCHED or entry.judgement or journal.rows.of(entry):
                continue
            visit = journal.evidence.visit(entry)
            if not journal.lookalikes.is_suspect(visit):
                row = entry.row(visit.judgement, visit.evidence)
                if self._may_move(entry):
                    journal.rows.put(entry, row, Sent.NO)
                else:
                    yield entry, row

    def _judge_stand_ins(self, group: list[Site]) -> bool:
        """Returns False if it has to wait for probes."""
        for site in group:
            made_up = stand_ins.addresses_to_probe(self.journal, site.id)
            site.open += self._probe([*made_up, *self._not_found_page(site)], site.id)
        if any(site.open for site in group):
            return False
        for site in group:
            not_found.keep(self.journal, site.id, self._not_found_page(site))
            asked = stand_ins.addresses_to_probe(self.journal, site.id)
            probes = self.journal.urls.take_probes(site.id)
            stand_ins.compare(self.journal, site.id, [probes[u] for u in asked if u in probes])
        return True

    def _not_found_page(self, site: Site) -> list[str]:
        def may_read(url: str) -> bool:
            scope = self._scope
            return bool(scope.owner(url, site)) and not (
                scope.excludes(url) or scope.action_in(url)
            )

        is_wanted = self._arguments.read_extras and self._arguments.keyword
        return not_found.addresses(self.journal, site.id, may_read) if is_wanted else []

    def _release_wave(self, group: list[Site], stage: int) -> bool:
        depth = None
        if stage != Stage.SITEMAPS:
            group = [site for site in group if site.spent < self._arguments.max_pages]
            depths = [self.journal.sites.nearest_waiting(site.id) for site in group]
            depth = min((depth for depth in depths if depth is not None), default=None)
            if depth is None or (depth and stage == Stage.START):
                return False
        fetched_before: list[Entry] = []
        released = False
        for site in group:
            room = None if depth is None else self._arguments.max_pages - site.spent
            if self._compares and depth is not None and room:
                room = self._screening.choose(site, depth, room)
            hosts, fetched = self.journal.sites.release(site.id, depth, room)
            fetched_before += fetched
            site.open = sum(hosts.values())
            self.open += site.open
            released |= bool(hosts)
            self._newly_queued += hosts
        if released and depth:
            self._facts.depth = max(self._facts.depth or 0, depth)
        for entry in fetched_before:
            self._take_in_again(entry)
        return released or depth is not None

    def _retrace(self, site: Site) -> None:
        """Start over from the start URLs. What was fetched is taken from the journal."""
        self.journal.sites.requeue(site.id)
        self.journal.sites.rewind(site.id)
        site.spent, site.learned = 0, Learned()
        self._discovery.forget(site)
        self._sites.set_stage(site, Stage.START)

    def _take_in_again(self, entry: Entry) -> None:
        self.journal.urls.set_state(State.FETCHED, (entry,))
        self.open -= 1
        self._sites[entry.site].open -= 1
        self._census.count_fetch()
        self._take_in(self._tidied(self.journal.evidence.visit(entry)))

    def _conclude(self) -> None:
        """List the unread URLs of the sites that have ended, and at last those of no site."""
        if self._sites.may_join:
            return
        for site in dict.fromkeys(self._sites[site.id] for site in self._ended):
            if site.stage == Stage.FINISHED:
                self.journal.sites.drop_forgotten(site.id)
                self.journal.sites.end_waiting(site.id)
                if self._arguments.sitemaps:
                    self.journal.sites.mark_redirect_targets_linked(site.id, self._scope.shared)
                self._due.append(self._unfinished(site.id))
        self._ended.clear()
        if not self._own_roots and (self._facts.outside_joined or not self.open):
            if not self._facts.outside_joined:
                found = outside_entries(self.journal, self._arguments, self._scope, self._sites)
                join_outside(self.journal, itertools.chain(self._files.of_pages(), found))
                self._facts.outside_joined = True
                self._reopen()
            self._add_files()
            self._due.append(self._unfinished(0))

    def _row(self, entry: Entry) -> Row:
        if entry.state != State.FETCHED:
            return entry.row(self._unfetched.why(entry))
        return fetched_row(self.journal, entry, self._chain_site(entry.site))

    def _chain_site(self, site: int) -> int | None:
        """The site within which a chain of redirects is followed, or None for all sites.

        How far a site of another group has got depends on timing, and rows must not.
        """
        return None if self._scope.shared else site
