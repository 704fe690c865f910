"""A job's sites: made from the start URLs, joined where these meet, kept in the journal."""

from collections.abc import Iterator

import orjson

from spidersvc.frontier.scope import Scope, Site, Stage
from spidersvc.journal.database import Journal


class Sites:
    def __init__(self, journal: Journal, scope: Scope) -> None:
        self._journal = journal
        self._scope = scope
        self._sites: dict[int, Site] = {}
        self._joined: dict[int, int] = {}
        self._unsaved: set[Site] = set()
        self._starting: set[Site] = set()
        self._next_id = 1
        for number, data in journal.execute("SELECT id, data FROM sites"):
            site = self._sites[number] = Site(number, *orjson.loads(data))
            scope.register(site)
            self.set_stage(site, Stage(site.stage))

    def __iter__(self) -> Iterator[Site]:
        return iter(list(self._sites.values()))

    def __getitem__(self, number: int) -> Site:
        while number in self._joined:
            number = self._joined[number]
        return self._sites[number]

    def crew(self, site: Site) -> list[Site]:
        """The sites that go level by level together with this one."""
        return list(self._sites.values()) if self._scope.shared else [site]

    @property
    def may_join(self) -> bool:
        """Whether a start URL could still redirect into a site that is under way."""
        return bool(self._starting)

    def set_stage(self, site: Site, stage: Stage) -> None:
        site.stage = stage
        (self._starting.add if stage <= Stage.START else self._starting.discard)(site)
        self._unsaved.add(site)

    def spend(self, site: Site) -> None:
        site.spent += 1
        self._unsaved.add(site)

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
        self._unsaved.add(site)
        return site, self._scope.widen(site, url) or bool(touched)

    def save(self) -> None:
        self._journal.executemany(
            "REPLACE INTO sites VALUES (?, ?)",
            [
                (site.id, orjson.dumps((site.roots, site.stage, site.spent)))
                for site in self._unsaved
            ],
        )
        self._unsaved.clear()

    def _join(self, site: Site, other: Site) -> None:
        self._scope.absorb(site, other)
        site.open += other.open
        self._joined[other.id] = site.id
        del self._sites[other.id]
        self._unsaved.discard(other)
        self._starting.discard(other)
        self._journal.execute("UPDATE urls SET site = ? WHERE site = ?", (site.id, other.id))
        self._journal.execute("DELETE FROM outside WHERE site = ?", (other.id,))
        self._journal.execute("DELETE FROM sites WHERE id = ?", (other.id,))
