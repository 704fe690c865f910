"""Taking turns between hosts.

Each host with work has a queue. A free place goes first to a queue with nothing in flight, then to
a host that has no queue yet, and only then to a second request on some host. So slow hosts, which
hold their places longest, cannot crowd out a quick one.
"""

import asyncio
from collections import OrderedDict, deque
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from time import monotonic

from scrapy import Request

from spidersvc.connections.limiter import Limiter
from spidersvc.journal.entries import Entry

# When hosts are waiting for a place, a queue gives up its own after this many seconds.
TURN = 2.0
# A queue that waits out a Crawl-delay or a backoff needs no connection, only memory.
MOST_QUEUES = 3000


@dataclass(slots=True, eq=False)
class HostQueue:
    host: str
    since: float  # when its turn began
    requests: deque[Request] = field(default_factory=deque)  # these go before the entries
    entries: deque[Entry] = field(default_factory=deque)
    later: list[tuple[float, int, Request]] = field(default_factory=list)  # a heap of retries
    more: bool = True  # the journal may have more entries
    alarm: asyncio.TimerHandle | None = None


class HostQueues:
    def __init__(self, limiter: Limiter, wake: Callable[[], None]) -> None:
        self._limiter = limiter
        self._wake = wake
        self._queues: dict[str, HostQueue] = {}
        self._waiting: OrderedDict[str, None] = OrderedDict()  # hosts without a queue
        # Queues that may have something to send: those with nothing in flight, and the others.
        self._idle: OrderedDict[HostQueue, None] = OrderedDict()
        self._busy: OrderedDict[HostQueue, None] = OrderedDict()

    def __bool__(self) -> bool:
        return bool(self._queues or self._waiting)

    def announce(self, hosts: Iterable[str], first: bool) -> None:
        """The journal has entries for these hosts. `first` puts them ahead of those waiting."""
        for host in hosts:
            if queue := self._queues.get(host):
                queue.more = True
                self.offer(queue)
            else:
                self._waiting[host] = None
                self._waiting.move_to_end(host, last=not first)

    def queue(self, host: str) -> HostQueue:
        if host not in self._queues:
            self._waiting.pop(host, None)
            self._queues[host] = HostQueue(host, monotonic())
        return self._queues[host]

    def offer(self, queue: HostQueue) -> None:
        """Have `next` return the queue, when its turn comes."""
        (self._busy if self._limiter.hosts[queue.host].active else self._idle)[queue] = None

    def offer_at(self, queue: HostQueue, moment: float) -> None:
        def ring() -> None:
            queue.alarm = None
            queue.since = monotonic()
            if self._queues.get(queue.host) is queue:
                self.offer(queue)
                self._wake()

        if queue.alarm:
            queue.alarm.cancel()
        queue.alarm = asyncio.get_running_loop().call_later(moment - monotonic() + 0.002, ring)

    def next(self) -> HostQueue | None:
        """The queue whose turn it is. It is not offered again until something about it changes."""
        while self._limiter.changed:
            self._offer_again(self._limiter.changed.pop())
        if self._limiter.takes_another_host:
            if self._idle:
                return self._idle.popitem(last=False)[0]
            if self._waiting and len(self._queues) < MOST_QUEUES:
                return self.queue(next(iter(self._waiting)))
        return self._busy.popitem(last=False)[0] if self._busy else None

    def turn_is_over(self, queue: HostQueue, active: int) -> bool:
        crowded = self._waiting and (not self._limiter.takes_another_host or not active)
        return bool(crowded) and monotonic() - queue.since > TURN

    def sent_from(self, queue: HostQueue) -> None:
        self._idle.pop(queue, None)
        self._busy[queue] = None

    def close(self, queue: HostQueue) -> None:
        del self._queues[queue.host]
        self._idle.pop(queue, None)
        self._busy.pop(queue, None)
        if queue.more:
            self._waiting[queue.host] = None

    def _offer_again(self, host: str) -> None:
        if not (queue := self._queues.get(host)):
            return
        self._busy.pop(queue, None)
        self.offer(queue)
        if queue in self._idle and monotonic() - queue.since <= TURN:
            self._idle.move_to_end(queue, last=False)  # Its connection is open.
