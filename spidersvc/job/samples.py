"""Under `render=auto`, spares the browser the pages whose scripts have done nothing elsewhere.

The first pages of a site's host that have a trait (see content/html/traits.py) are its samples, and
are rendered. A later page is not, if the scripts were idle on the samples of all its traits. One of
a trait's samples may have been busy, if it has a place that the page lacks, as home pages do.

"First" means in the order of the queue, and not of the answers, so every run has the same samples.
A page that could be a sample therefore waits until those before it have been read.
"""

import asyncio
from collections import Counter
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass
from itertools import chain
from time import monotonic

from spidersvc.connections.errors import Stopped
from spidersvc.evidence.rendering import Sample
from spidersvc.job.control import Control
from spidersvc.job.readers import Readers
from spidersvc.journal.entries import Entry
from spidersvc.journal.samples import SampleTable
from spidersvc.protocol.urls import origin_of

SAMPLES = 3
_MOST_WAITING = 50  # pages of one host
# After this many seconds a page is passed over. If it still comes, it is rendered.
_PATIENCE = 120.0
_TICK = 0.01


@dataclass
class Plan:
    """If it is no sample and is not spared, the page is rendered as any other."""

    traits: Sequence[str] = ()
    sample_of: Sequence[str] = ()  # some of those
    spared_by: Sequence[Sample] = ()


class Samples:
    def __init__(
        self,
        table: SampleTable,
        requested: Mapping[int, Entry],
        readers: Readers,
        control: Control,
    ) -> None:
        """`requested` has the entries that were taken from the queue and still lack a row."""
        self._table, self._requested = table, requested
        self._readers, self._control = readers, control
        self._passed: set[int] = set()  # the ids of those among them that nobody need wait for
        self._under_way: dict[str, tuple[Sequence[str], asyncio.Event]] = {}  # samples, by URL
        self._waiting: Counter[str] = Counter()  # for their turn, by host

    def is_crowded(self, host: str) -> bool:
        """Whether to take no more of its entries for now. Retries and redirects must go on."""
        return self._waiting[host] >= _MOST_WAITING

    def let_pass(self, entry: Entry) -> None:
        """Call this before slow work on a page, so that later pages do not wait for it."""
        self._passed = {*self._passed & self._requested.keys(), entry.id}

    @asynccontextmanager
    async def plan(self, entry: Entry, traits: Sequence[str]) -> AsyncIterator[Plan]:
        """For a page that is to be rendered. Call `keep` for a sample. Raises Stopped."""
        if entry.kind or entry.sitemap_of or entry.id in self._passed or not entry.id:
            traits = ()  # It is no page of the queue, or it is out of turn.
        traits = [f"{entry.site} {origin_of(entry.url).host} {trait}" for trait in traits]
        if self._open_to(entry, traits):
            await self._await_turn(entry)
        self.let_pass(entry)
        if not (own := self._open_to(entry, traits)):
            yield Plan(spared_by=await self._idle_samples(traits))
            return
        self._under_way[entry.url] = own, (done := asyncio.Event())
        try:
            yield Plan(traits, sample_of=own)
        finally:
            self._under_way.pop(entry.url, None)
            done.set()

    def keep(self, entry: Entry, sample: Sample) -> None:
        self._control.safely(self._table.put, entry.url, sample)

    def _open_to(self, entry: Entry, traits: Sequence[str]) -> list[str]:
        """The traits that lack a sample, or of which it was one before the job was resumed."""
        return [each for each in traits if len(self._chosen(each) - {entry.url}) < SAMPLES]

    def _chosen(self, trait: str) -> set[str]:
        begun = [url for url, (traits, _) in self._under_way.items() if trait in traits]
        return {*self._table.of(trait), *begun}

    async def _await_turn(self, entry: Entry) -> None:
        host, deadline = origin_of(entry.url).host, monotonic() + _PATIENCE
        self._waiting[host] += 1
        try:
            for other in [each for each in self._requested.values() if _is_before(each, entry)]:
                while other.id in self._requested and other.id not in self._passed:
                    if self._control.stopping:
                        raise Stopped
                    if monotonic() > deadline:
                        self.let_pass(other)
                    await asyncio.sleep(_TICK)
        finally:
            self._waiting -= Counter([host])

    async def _idle_samples(self, traits: Sequence[str]) -> list[Sample]:
        """Those of these traits, or none unless they show that nothing is to be expected."""
        self._readers.backlog += 1  # The scheduler fetches only so many pages ahead.
        try:
            for sampled, done in list(self._under_way.values()):
                if not set(sampled).isdisjoint(traits):
                    await done.wait()
        finally:
            self._readers.backlog -= 1
        return _enough_idle(traits, [list(self._table.of(trait).values()) for trait in traits])


def _enough_idle(traits: Sequence[str], by_trait: list[list[Sample]]) -> list[Sample]:
    samples = list(chain(*by_trait))
    idle = [each for each in samples if each.is_idle]
    harmless = set(traits).union(*(each.all_traits for each in idle))
    is_explained = not any(harmless.issuperset(s.all_traits) for s in samples if not s.is_idle)
    is_enough = all(sum(each.is_idle for each in own) >= SAMPLES - 1 for own in by_trait)
    return idle if is_explained and is_enough and len(samples) >= SAMPLES * len(traits) else []


def _is_before(other: Entry, entry: Entry) -> bool:
    """In the order of `UrlTable.take`."""
    is_earlier = other.url < entry.url if entry.site else other.id < entry.id
    is_page = other.site == entry.site and not other.sitemap_of
    return is_earlier and is_page and origin_of(other.url).host == origin_of(entry.url).host
