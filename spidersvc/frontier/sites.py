"""A job's sites: made from the start URLs, joined where these meet, kept in the journal."""

from collections.abc import Iterator

from spidersvc.frontier.scope import Scope
from spidersvc.journal.database import Journal
from spidersvc.journal.entries import Site, Stage


class Sites:
    def __init__(self, journal: Journal, scope: Scope) -> None:
        self._table = journal.sites
        self._scope = scope
        self._sites: dict[int, Site] = {}
        self._joined: dict[int, int] = {}
        self._starting: set[Site] = set()
        for site in self._table.load():
            self._sites[site.id] = site
            scope.register(site)
            if site.stage <= Stage.START:
                self._starting.add(site)
        self._next_id = max(self._sites, default=0) + 1

    def __iter__(self) -> Iterator[Site]:
        return iter(list(self._sites.values()))

    def __getitem__(self, number: int) -> Site:
        while number in self._joined:
            number = self._joined[number]
        return self._sites[number]

    def group(self, site: Site) -> list[Site]:
        """The sites that go level by level together with this one."""
        return list(self._sites.values()) if self._scope.shared else [site]

    @property
    def may_join(self) -> bool:
        """Whether a start URL could still redirect into a site that is under way."""
        return bool(self._starting)

    def set_stage(self, site: Site, stage: Stage) -> None:
        site.stage = stage
        (self._starting.add if stage <= Stage.START else self._starting.discard)(site)
        self._table.save(site)

    def spend(self, site: Site) -> None:
        site.spent += 1
        self._table.save(site)

    def add_start(self, url: str, site: Site | None = None) -> tuple[Site, bool]:
        """The site of a start URL, or of where one redirects; and whether its scope has grown."""
        touched = [other for other in self._scope.sites_touched(url) if other is not site]
        if touched and (not site or touched[0].spent >= site.spent):
            # The one with more rows stays, as the other's rows are rewritten.
            site, touched = touched[0], touched[1:] + ([site] if site else [])
        if not site:
            site = self._sites[self._next_id] = Site(self._next_id)
            self._next_id += 1
            self.set_stage(site, Stage.START)
        for other in touched:
            self._join(site, other)
        self._table.save(site)
        return site, self._scope.widen(site, url) or bool(touched)

    def admit(self, site: Site) -> None:
        """Take in a site from another journal. If it overlaps others, they are traced again."""
        touched = {other for root in site.roots for other in self._scope.sites_meeting(root)}
        self._sites[site.id] = site
        for other in touched:
            self._join(site, other)
        self._scope.register(site)
        self._table.save(site)
        if touched:
            self.requeue(site)

    def requeue(self, site: Site) -> None:
        """Have a site that is not running traced again from its start URLs."""
        self.set_stage(site, Stage.RETRACE)
        self._table.requeue(site.id)

    def _join(self, site: Site, other: Site) -> None:
        self._scope.absorb(site, other)
        site.open += other.open
        self._joined[other.id] = site.id
        del self._sites[other.id]
        self._starting.discard(other)
        self._table.join(site.id, other.id)
