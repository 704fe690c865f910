"""Telling a host's outage from one URL's failure, and waiting the outage out.

A failure is its URL's own if a later request to the same origin succeeds. Where the crawl gives no
such evidence, a page that was read before is asked for again. If that probe fails too, the origin
is held, and probed gently until it is back or given up.

If several URLs give the same page, it may be an outage's notice (a "wall"). It is one if the
probe gets it too. URLs that were answered during an outage not yet noticed are fetched again.
"""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from enum import Enum, auto
from itertools import cycle
from time import monotonic, time
from typing import Protocol

from spidersvc.connections.admission import Admission
from spidersvc.connections.errors import GivenUp, Stopped
from spidersvc.connections.limiter import Limiter
from spidersvc.engine.recent import Answer, Look, RecentAnswers
from spidersvc.protocol.urls import origin_of

KEPT_PAGES = 3
# This many failures in a row start a probe. Answers that are usually deliberate (404, a redirect)
# weigh less. After a probe that succeeds, it takes four times as many.
_STREAK = 4.0
_LIGHT = 0.4
_WAIT_FOR_EVIDENCE = 1.0
_LONGEST_GAP = 10
_MOST_ORIGINS = 1000  # in memory; the journal tells of the others


class Fetcher(Protocol):
    async def probe(self, url: str, before: Look | None, wall: Look | None) -> GivenUp | None:
        """None if the URL still gives a page, and not the `wall`. Raises Stopped."""

    def fetch_again(self, urls: list[str]) -> None: ...


class Finding(Enum):
    OWN_FAULT = auto()
    CAME_BACK = auto()  # there was an outage, so the request is worth making again
    GIVEN_UP = auto()


@dataclass(slots=True)
class _Health:
    # URLs to probe: the last read for each Look. Under None, one whose Look may not repeat.
    pages: dict[Look | None, str]
    recent: RecentAnswers = field(default_factory=RecentAnswers)
    is_direct: bool = False  # a page has come without a redirect's cookie
    good_at: float = 0.0  # when the latest request that succeeded was sent
    back_at: float = 0.0  # the end of the last outage
    streak: float = 0.0
    tolerance: float = _STREAK
    waiting: int = 0  # failures that wait for evidence
    probing: asyncio.Task[None] | None = None

    def to_probe(self, wall: Look | None) -> list[tuple[str, Look | None]]:
        """The URLs to probe, latest first. To test a `wall`, only those that looked different."""
        pages = reversed(self.pages.items())
        return [(url, look) for look, url in pages if not wall or look not in (None, wall)]


class OutageWatch:
    def __init__(
        self,
        patience: float,
        limiter: Limiter,
        admission: Admission,
        fetcher: Fetcher,
        read_earlier: Callable[[str], list[tuple[Look | None, str]]],
        is_resumed: bool,
    ) -> None:
        self._patience = patience
        self._limiter, self._admission = limiter, admission
        self._fetcher, self._read_earlier = fetcher, read_earlier
        self._knows_all = not is_resumed  # every origin that has answered is in memory
        self._news = asyncio.Event()  # set by a success that failures are waiting for
        self._origins: dict[str, _Health] = {}
        self.waits: dict[str, float] = {}  # each origin that is down, and when it is given up

    def was_answering(self, origin: str) -> bool:
        return bool(self._health(origin).pages)

    def came_back(self, origin: str, since: float) -> bool:
        return self._health(origin).back_at > since

    def can_probe(self, origin: str) -> bool:
        """Whether it has a page that a probe is sure to get again, if all is well."""
        health = self._health(origin)
        return health.is_direct or any(health.pages)

    def note(self, origin: str, answer: Answer) -> None:
        self._health(origin).recent.add(answer)

    def doubts(self, origin: str, page: Answer) -> bool:
        """Whether the page may be an outage's notice, and so has to go through `explain`."""
        health = self._health(origin)
        return health.recent.may_be_wall(page) and bool(health.to_probe(page.look))

    def succeeded(self, origin: str, sent_at: float) -> None:
        health = self._health(origin)
        health.good_at = max(health.good_at, sent_at)
        if health.waiting:
            self._news.set()

    def keep_page(self, origin: str, url: str, look: Look | None, is_direct: bool = False) -> None:
        """Remember a page that was read, so that a probe can ask for it again."""
        health = self._health(origin)
        health.is_direct |= is_direct
        pages = health.pages
        pages.pop(look, None)
        pages[look] = url
        if len(pages) > KEPT_PAGES:
            del pages[next(iter(pages))]

    def answered(self, origin: str, status: int | None) -> None:
        """Count each status (None: no answer) as it arrives, to pause a failing host early."""
        health = self._health(origin)
        if status and status < 300:
            health.streak, health.tolerance = 0, _STREAK
        elif health.pages:
            health.streak += _LIGHT if is_mostly_meant(status) else 1
            if health.streak >= health.tolerance:
                self._start_probing(origin, health)

    async def explain(self, origin: str, answer: Answer, insist: bool) -> Finding:
        """Whether a failure, or a page that may be a wall, came from an outage. Raises Stopped.

        Unless we `insist`, no probe is made for this failure alone.
        """
        health, failed_at = self._health(origin), answer.at
        if health.pages:
            health.waiting += 1
            try:
                await self._wait_for_evidence(origin, health, failed_at, insist)
            finally:
                health.waiting -= 1
            # Probe after a short streak too: these few URLs may be the only way to deeper pages.
            is_run = health.streak >= health.tolerance / 4
            if (insist or is_run) and health.good_at <= failed_at:
                self._start_probing(origin, health, answer.look)
        if health.probing:
            await asyncio.shield(health.probing)
        if self._limiter.stopped:
            raise Stopped
        if isinstance(self._admission.barrier(origin), GivenUp):
            return Finding.GIVEN_UP
        is_back = health.back_at > min(answer.asked_at, failed_at)  # A retry is asked later.
        return Finding.CAME_BACK if is_back else Finding.OWN_FAULT

    async def _wait_for_evidence(
        self, origin: str, health: _Health, failed_at: float, insist: bool
    ) -> None:
        name = origin_of(origin).host
        await asyncio.sleep(0)  # The scheduler may have another request for the host.
        while (
            health.good_at <= failed_at
            and monotonic() < failed_at + _WAIT_FOR_EVIDENCE
            and self._limiter.hosts[name].active
            and not health.probing
            and not (insist and health.waiting >= health.tolerance)
        ):
            self._news.clear()
            with suppress(TimeoutError):
                async with asyncio.timeout(0.02):
                    await self._news.wait()

    def _start_probing(self, origin: str, health: _Health, wall: Look | None = None) -> None:
        if not health.probing and not self._admission.barrier(origin):
            self._admission.hold(origin)
            health.probing = asyncio.create_task(self._keep_probing(origin, health, wall))

    async def _keep_probing(self, origin: str, health: _Health, wall: Look | None) -> None:
        try:
            with suppress(Stopped):
                if failure := await self._last_failure(origin, health, wall):
                    self._admission.give_up(origin, failure)
        finally:
            health.probing, health.streak = None, 0
            self.waits.pop(origin, None)
            self._admission.release(origin)

    async def _last_failure(
        self, origin: str, health: _Health, wall: Look | None
    ) -> GivenUp | None:
        failure = None
        waited = 0.0  # Summed from capped steps, as the process may have been suspended.
        for number, (url, look) in enumerate(cycle(health.to_probe(wall))):
            sent_at = monotonic()
            failure = await self._fetcher.probe(url, look, wall)
            if wall and not number:
                health.recent.is_wall[wall] = bool(failure)
            if not failure:
                health.good_at = sent_at
                if number:
                    health.back_at, health.tolerance = monotonic(), _STREAK
                else:
                    health.tolerance *= 4
                return None
            if not number:
                self._fetcher.fetch_again(health.recent.take_doubtful(health.good_at, wall))
            waited += min(monotonic() - sent_at, self._patience / 2)
            if number and (waited >= self._patience or failure.is_lasting):
                break
            if self._admission.barrier(origin):
                return None
            gap = min(2**number, _LONGEST_GAP, max(self._patience - waited, 1))
            self.waits[origin] = time() + self._patience - waited
            await self._limiter.unless_stopped(asyncio.sleep(gap))
            waited += gap
        return failure

    def _health(self, origin: str) -> _Health:
        if health := self._origins.pop(origin, None):
            self._origins[origin] = health  # The least recently used stay first.
            return health
        if len(self._origins) >= _MOST_ORIGINS:
            oldest = next(iter(self._origins))
            if (other := self._origins.pop(oldest)).probing or other.waiting:
                self._origins[oldest] = other
            self._knows_all = False
        pages = {} if self._knows_all else dict(self._read_earlier(origin))
        health = self._origins[origin] = _Health(pages)
        return health


def is_mostly_meant(status: int | None) -> bool:
    """A redirect or a 404 is a sign of an outage only if there are many in a row."""
    return status is not None and (300 <= status < 400 or status in (400, 404, 405, 410))
