"""Moving parts back into the job's journal, and joining the sites that turn out to be one."""

import shutil
from collections import Counter
from contextlib import closing

import orjson

from spidersvc.cluster.parts import moving
from spidersvc.cluster.parts.layout import Layout
from spidersvc.cluster.parts.replay import restore
from spidersvc.cluster.parts.rowlog import RowLog
from spidersvc.frontier.scope import Scope, Site, Stage
from spidersvc.frontier.sites import Sites
from spidersvc.journal.database import NEEDS_PLACING, Journal, State
from spidersvc.protocol.arguments import Arguments, LinksArguments

_OF_SITE = "id IN (SELECT id FROM urls WHERE site = ?)"
# Depths are worked out again from what was read. Until then, only a start page's row is certain.
_BEFORE_RETRACING = (
    f"DELETE FROM rows WHERE {_OF_SITE} AND NOT EXISTS "
    "(SELECT 1 FROM readings WHERE readings.id = rows.id AND redirect IS NULL)",
    f"UPDATE rows SET final = {NEEDS_PLACING} "
    f"WHERE final AND {_OF_SITE} AND {moving.found_on('row')} IS NOT NULL",
    f"UPDATE urls SET state = {State.WAITING} "
    f"WHERE site = ? AND state IN ({State.QUEUED}, {State.TAKEN}) AND found_on IS NOT NULL",
)


def _url_of(root: str) -> str:
    """A URL whose `Origin.site` is `root`."""
    scheme = "https" if root.endswith(":80") else "http"
    return f"{scheme}://{'www.' if root.startswith('www.') else ''}{root}/"


class Merger:
    def __init__(self, layout: Layout, journal: Journal, arguments: Arguments) -> None:
        self._layout, self._journal = layout, journal
        self._scope = Scope(arguments) if isinstance(arguments, LinksArguments) else None
        if self._scope:
            Sites(journal, self._scope)  # The scope learns the sites that are here.

    def merge(self, log: RowLog) -> None:
        """Take back every part, finished or not. Each is one transaction."""
        parts = self._journal.fact("parts", [])
        while parts:
            number, _ = parts.pop(0)
            self._journal.set_fact("parts", parts)
            self._take_back(number, log)
            shutil.rmtree(self._layout.part(number))

    def _take_back(self, number: int, log: RowLog) -> None:
        journal, folder = self._journal, self._layout.part(number)
        with closing(Journal(folder)) as part:
            if not (finished := part.fact("finished")):
                restore(part, log.of(number))
                part.commit()
            stored = () if part.fact("sites_on_loan") else part.execute("SELECT * FROM sites")
            sites = [Site(site, *orjson.loads(data)) for site, data in stored]
            entries = [entry for (entry,) in part.execute("SELECT id FROM urls WHERE site = 0")]
            tally = Counter(journal.fact("tally"))
            tally.update(part.fact("tally"))
            journal.set_fact("tally", tally)
            if depth := part.fact("depth"):
                journal.set_fact("depth", max(depth, journal.fact("depth")))
        with moving.reading_from(journal, folder):
            moving.copy(journal, [site.id for site in sites], entries)
            for site in sites:
                if not finished:
                    # A site that has ended may still owe the rows of its unread URLs.
                    site.stage = min(site.stage, Stage.MAPPED)
                self._admit(site)

    def _admit(self, site: Site) -> None:
        assert self._scope
        touched = {
            other for root in site.roots for other in self._scope.sites_touched(_url_of(root))
        }
        for other in touched:
            self._join(site, other)
        self._scope.register(site)
        data = orjson.dumps((site.roots, site.stage, site.spent))
        self._journal.execute("REPLACE INTO sites VALUES (?, ?)", (site.id, data))
        if touched:
            for statement in _BEFORE_RETRACING:
                self._journal.execute(statement, (site.id,))

    def _join(self, site: Site, other: Site) -> None:
        for root, folders in other.roots.items():
            site.roots[root] = sorted({*site.roots.get(root, ()), *folders})
        site.stage = Stage.RETRACE
        self._journal.execute("UPDATE urls SET site = ? WHERE site = ?", (site.id, other.id))
        moving.remove(self._journal, other.id)
