"""Deciding what goes into which part, and moving it there."""

import heapq
import math
import shutil
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TypeVar

from spidersvc.cluster.parts.folders import PartFolders
from spidersvc.frontier.base import Frontier
from spidersvc.journal.database import Journal
from spidersvc.journal.entries import Site
from spidersvc.journal.transfer import export_part

# A group is sites or URLs that must stay in one part. This many keep 100 open hosts busy.
GROUPS_PER_PART = 500
# URLs that get a row without a request.
_UNFETCHED_PER_GROUP = 20_000

T = TypeVar("T")


def deal(groups: list[list[T]], wanted: int) -> list[list[list[T]]]:
    """Whole groups in parts of about equal size: as many as `wanted`, or more for a large job."""
    count = min(len(groups), max(wanted, math.ceil(len(groups) / GROUPS_PER_PART)))
    parts: list[list[list[T]]] = [[] for _ in range(count)]
    sizes = [(0, index) for index in range(count)]
    for group in sorted(groups, key=len, reverse=True):
        size, index = sizes[0]
        parts[index].append(group)
        heapq.heapreplace(sizes, (size + len(group), index))
    return parts


def _loose_entries(journal: Journal) -> list[list[int]]:
    """The entries outside all sites that lack a row, by host."""
    by_host: defaultdict[str | None, list[int]] = defaultdict(list)
    for number, host in journal.urls.siteless_without_row():
        by_host[host].append(number)
    rest, step = by_host.pop(None, []), _UNFETCHED_PER_GROUP
    return [*by_host.values(), *(rest[at : at + step] for at in range(0, len(rest), step))]


def _flat(groups: list[list[T]]) -> list[T]:
    return [each for group in groups for each in group]


class Splitter:
    def __init__(self, layout: PartFolders, frontier: Frontier) -> None:
        self._layout, self._frontier, self._journal = layout, frontier, frontier.journal

    def split(self, wanted: int) -> None:
        """Put all that is left to do into parts. Off-site URLs wait until all sites have ended."""
        if groups := self._frontier.unfinished_groups():
            self._split_sites(deal(groups, wanted))
        else:
            self._split_entries(wanted)
        self._journal.commit()

    def _split_sites(self, parts: list[list[list[Site]]]) -> None:
        whole_job = len(parts) == 1 and not self._journal.facts.last_part
        for groups in parts:
            bad_starts = _flat(_loose_entries(self._journal)) if whole_job else []
            with self._part(sites := _flat(groups), bad_starts, len(groups) > 1) as part:
                if not whole_job:
                    part.facts.own_roots = [root for site in sites for root in site.roots]
        for site in _flat(_flat(parts)):
            self._journal.sites.remove(site.id)

    def _split_entries(self, wanted: int) -> None:
        self._frontier.start()  # With all pages read, this enters off-site URLs and files.
        self._journal.commit()
        for groups in deal(_loose_entries(self._journal), wanted):
            with self._part([], _flat(groups), len(groups) > 1) as part:
                part.facts.outside_joined = part.facts.sites_on_loan = True
                # An off-site URL's row says so if it is on one of the job's sites.
                for url in part.urls.offsite():
                    for site in self._frontier.sites_near(url):
                        part.sites.save(site)

    @contextmanager
    def _part(self, sites: list[Site], entries: list[int], divisible: bool) -> Iterator[Journal]:
        facts = self._journal.facts
        facts.last_part += 1
        facts.parts.append((facts.last_part, divisible))
        folder = self._layout.part(facts.last_part)
        shutil.rmtree(folder, ignore_errors=True)  # from a split that was cut short
        folder.mkdir()
        with export_part(self._journal, folder, sites, entries) as part:
            yield part
