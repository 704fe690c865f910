"""Deciding what goes into which part, and moving it there."""

import heapq
import math
import shutil
from collections import defaultdict
from contextlib import closing
from typing import Any

from spidersvc.cluster.parts import moving
from spidersvc.cluster.parts.layout import Layout
from spidersvc.frontier.crawl import CrawlFrontier
from spidersvc.frontier.scope import Scope, Stage
from spidersvc.frontier.sites import Sites
from spidersvc.job.folder import fingerprint
from spidersvc.journal.database import Journal, State
from spidersvc.protocol.arguments import Arguments, LinksArguments

# Enough to keep a process's 100 open hosts busy while its slowest sites end.
GROUPS_PER_PART = 500
# URLs that get a row without a request.
_UNFETCHED_PER_GROUP = 20_000


def deal(groups: list[list[int]], wanted: int) -> list[list[list[int]]]:
    """Whole groups in parts of about equal size: as many as `wanted`, or more for a large job."""
    count = min(len(groups), max(wanted, math.ceil(len(groups) / GROUPS_PER_PART)))
    parts: list[list[list[int]]] = [[] for _ in range(count)]
    sizes = [(0, index) for index in range(count)]
    for group in sorted(groups, key=len, reverse=True):
        size, index = sizes[0]
        parts[index].append(group)
        heapq.heapreplace(sizes, (size + len(group), index))
    return parts


def _loose_entries(journal: Journal) -> list[list[int]]:
    """The entries outside all sites that lack a row, by host."""
    by_host: defaultdict[str | None, list[int]] = defaultdict(list)
    for number, host in journal.execute(
        "SELECT id, host FROM urls WHERE site = 0 AND id NOT IN (SELECT id FROM rows)"
    ):
        by_host[host].append(number)
    rest, step = by_host.pop(None, []), _UNFETCHED_PER_GROUP
    return [*by_host.values(), *(rest[at : at + step] for at in range(0, len(rest), step))]


def _lend_sites(part: Journal, scope: Scope) -> None:
    """An off-site URL's row says so if it is on one of the job's sites."""
    urls = part.execute(f"SELECT url FROM main.urls WHERE state = {State.OFFSITE}")
    near = {site.id for (url,) in urls for site in scope.sites_touched(url)}
    part.executemany(
        "INSERT INTO main.sites SELECT * FROM source.sites WHERE id = ?", [(n,) for n in near]
    )


class Splitter:
    def __init__(self, layout: Layout, journal: Journal, arguments: Arguments) -> None:
        self._layout, self._journal, self._arguments = layout, journal, arguments
        self._fingerprint = fingerprint(journal.fact("job")["spider"], arguments)
        self._last = journal.fact("last_part", 0)
        self._made: list[tuple[int, bool]] = []
        self._scope = Scope(arguments) if isinstance(arguments, LinksArguments) else None

    def split(self, wanted: int) -> None:
        """Put all that is left to do into parts. Off-site URLs wait until all sites have ended."""
        arguments = self._arguments
        if not (isinstance(arguments, LinksArguments) and self._split_sites(arguments, wanted)):
            for groups in deal(_loose_entries(self._journal), wanted):
                entries = [number for group in groups for number in group]
                self._make([], entries, len(groups) > 1, outside_joined=True, sites_on_loan=True)
        self._journal.set_fact("last_part", self._last)
        self._journal.set_fact("parts", self._made)
        self._journal.commit()

    def _split_sites(self, arguments: LinksArguments, wanted: int) -> bool:
        journal, scope = self._journal, self._scope
        assert scope
        sites = Sites(journal, scope)
        numbers = [site.id for site in sites if site.stage != Stage.FINISHED]
        if not numbers:
            if not journal.fact("outside_joined"):
                CrawlFrontier(journal, arguments).start()
                journal.commit()
            return False
        parts = deal([numbers] if scope.shared else [[number] for number in numbers], wanted)
        if len(parts) == 1 and not self._last:
            bad_starts = [number for group in _loose_entries(journal) for number in group]
            self._make(numbers, bad_starts, len(parts[0]) > 1)
        else:
            for groups in parts:
                chosen = [number for group in groups for number in group]
                roots = [root for number in chosen for root in sites[number].roots]
                self._make(chosen, [], len(groups) > 1, own_roots=roots)
        for number in numbers:
            moving.remove(journal, number)
        return True

    def _make(self, sites: list[int], entries: list[int], divisible: bool, **facts: Any) -> None:
        self._last += 1
        folder = self._layout.part(self._last)
        shutil.rmtree(folder, ignore_errors=True)  # from a split that was cut short
        folder.mkdir()
        with closing(Journal(folder)) as part, moving.reading_from(part, self._layout.work):
            part.create()
            moving.copy(part, sites, entries)
            if self._scope and not sites:
                _lend_sites(part, self._scope)
            job = {"fingerprint": self._fingerprint}
            for name, value in {"job": job, **facts}.items():
                part.set_fact(name, value)
        self._made.append((self._last, divisible))
