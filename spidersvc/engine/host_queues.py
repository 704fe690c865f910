"""Taking turns between hosts.

Each host with work has a lane. A free place goes first to a lane with nothing in flight, then to a
host that has no lane yet, and only then to a second request on some host. So slow hosts, which
hold their places longest, cannot crowd out a quick one.
"""

import asyncio
from collections import OrderedDict, deque
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from time import monotonic

from scrapy import Request

from spidersvc.journal.entries import Entry

# When hosts are waiting for a place, a lane gives up its own after this many seconds.
TURN = 2.0
# Lanes that rest (a Crawl-delay, a backoff) take no place, only memory.
MOST_LANES = 3000


@dataclass(slots=True, eq=False)
class Lane:
    host: str
    requests: deque[Request] = field(default_factory=deque)  # these go before the entries
    entries: deque[Entry] = field(default_factory=deque)
    more: bool = True  # the journal may have more entries
    out: int = 0  # requests in flight
    since: float = 0.0
    alarm: asyncio.TimerHandle | None = None


class Lanes:
    def __init__(self, max_hosts: int, wake: Callable[[], None]) -> None:
        self._max_hosts = max_hosts
        self._wake = wake
        self._lanes: dict[str, Lane] = {}
        self._waiting: OrderedDict[str, None] = OrderedDict()
        # Lanes that may have something to send: those with nothing in flight, and the others.
        self._idle: OrderedDict[Lane, None] = OrderedDict()
        self._active: OrderedDict[Lane, None] = OrderedDict()
        self._busy_hosts = 0
        self.out = 0

    def __bool__(self) -> bool:
        return bool(self._lanes or self._waiting)

    def announce(self, hosts: Iterable[str], first: bool) -> None:
        """The journal has entries for these hosts. `first` puts them ahead of those waiting."""
        for host in hosts:
            if lane := self._lanes.get(host):
                lane.more = True
                self.offer(lane)
            else:
                self._waiting[host] = None
                self._waiting.move_to_end(host, last=not first)

    def lane(self, host: str) -> Lane:
        if host not in self._lanes:
            self._waiting.pop(host, None)
            self._lanes[host] = Lane(host, since=monotonic())
        return self._lanes[host]

    def offer(self, lane: Lane) -> None:
        (self._active if lane.out else self._idle)[lane] = None

    def offer_at(self, lane: Lane, moment: float) -> None:
        def ring() -> None:
            lane.alarm = None
            lane.since = monotonic()
            if self._lanes.get(lane.host) is lane:
                self.offer(lane)
                self._wake()

        if lane.alarm:
            lane.alarm.cancel()
        lane.alarm = asyncio.get_running_loop().call_later(moment - monotonic() + 0.002, ring)

    def next(self) -> Lane | None:
        """The lane whose turn it is. It is not offered again until something about it changes."""
        if self._busy_hosts < self._max_hosts:
            if self._idle:
                return self._idle.popitem(last=False)[0]
            if self._waiting and len(self._lanes) < MOST_LANES:
                return self.lane(next(iter(self._waiting)))
        return self._active.popitem(last=False)[0] if self._active else None

    def turn_is_over(self, lane: Lane) -> bool:
        crowded = self._waiting and (self._busy_hosts >= self._max_hosts or not lane.out)
        return bool(crowded) and monotonic() - lane.since > TURN

    def sent(self, lane: Lane) -> None:
        self._busy_hosts += not lane.out
        lane.out += 1
        self.out += 1
        self._idle.pop(lane, None)
        self.offer(lane)

    def returned(self, lane: Lane) -> None:
        lane.out -= 1
        self.out -= 1
        self._busy_hosts -= not lane.out
        self._active.pop(lane, None)
        self.offer(lane)
        if not lane.out and monotonic() - lane.since <= TURN:
            self._idle.move_to_end(lane, last=False)  # Its connection is open.

    def close(self, lane: Lane, come_back: bool) -> None:
        del self._lanes[lane.host]
        if come_back:
            self._waiting[lane.host] = None
