"""Holds the per-host limit, Crawl-delay, Retry-After and pace across all jobs.

A job needs a grant for each request, and gives it back when the request has ended.
"""

import asyncio
from collections import Counter, OrderedDict
from collections.abc import Callable
from dataclasses import dataclass, field

from spidersvc.connections.pace import Pace, Reception

# Called with the host, and with the gap that it is slowed to, if it is.
Grant = Callable[[str, float | None], None]

# A host's pace outlasts its jobs, but is forgotten after this long without a request.
_KEEP_PACE = 600.0
_MOST_IDLE_PACES = 10_000


@dataclass
class _SharedHost:
    pace: Pace = field(default_factory=Pace)
    active: int = 0
    # How many grants each job waits for. One that gets a grant moves to the end of the line.
    waiting: dict["Holder", int] = field(default_factory=dict)
    delays: dict["Holder", float] = field(default_factory=dict)
    last_grant: float = float("-inf")
    paused_until: float = float("-inf")
    timer: asyncio.TimerHandle | None = None

    @property
    def next_grant_at(self) -> float:
        return max(self.paused_until, self.last_grant + max([self.pace.gap, *self.delays.values()]))


class Holder:
    """One job's account with the broker. Each `acquire` is answered by one call of `grant`."""

    def __init__(self, broker: "Broker", grant: Grant) -> None:
        self._broker = broker
        self.grant = grant
        self.held: Counter[str] = Counter()
        self.wanted: set[str] = set()

    def acquire(self, host: str, delay: float = 0) -> None:
        state = self._broker.state_of(host)
        state.waiting[self] = state.waiting.get(self, 0) + 1
        if delay > 0:
            state.delays[self] = delay
        self.wanted.add(host)
        self._broker.serve(host)

    def release(self, host: str, pause: float = 0, reception: Reception | None = None) -> None:
        state, now = self._broker.state_of(host), self._broker.loop.time()
        if self.held[host]:
            self.held[host] -= 1
            if not self.held[host]:
                del self.held[host]
            state.active -= 1
        if pause := state.pace.heard(reception, pause, now):
            state.paused_until = max(state.paused_until, now + pause)
        self._broker.serve(host)

    def close(self) -> None:
        """Give back all grants and stop waiting. A pause that a host asked for still holds."""
        for host in self.wanted | self.held.keys():
            state = self._broker.hosts[host]
            state.waiting.pop(self, None)
            state.active -= self.held.pop(host, 0)
            if delay := state.delays.pop(self, 0):
                state.paused_until = max(state.paused_until, state.last_grant + delay)
            self._broker.serve(host)
        self.wanted.clear()


class Broker:
    def __init__(self, per_host: int, loop: asyncio.AbstractEventLoop | None = None) -> None:
        self.per_host = per_host
        self.loop = loop or asyncio.get_running_loop()
        self.hosts: dict[str, _SharedHost] = {}
        self._idle: OrderedDict[str, tuple[Pace, float]] = OrderedDict()  # and since when

    def join(self, grant: Grant) -> Holder:
        """`grant` must not call back into the broker."""
        return Holder(self, grant)

    def state_of(self, host: str) -> _SharedHost:
        if host not in self.hosts:
            pace, since = self._idle.pop(host, (None, 0.0))
            is_recent = self.loop.time() - since < _KEEP_PACE
            self.hosts[host] = _SharedHost(pace if pace and is_recent else Pace())
        return self.hosts[host]

    def serve(self, host: str) -> None:
        if (state := self.hosts.get(host)) is None:
            return
        if state.timer:
            state.timer.cancel()
            state.timer = None
        now = self.loop.time()
        limit, gap = (1, state.pace.gap) if state.pace.is_slowed else (self.per_host, None)
        while state.waiting and state.active < limit and state.next_grant_at <= now:
            holder = next(iter(state.waiting))
            if left := state.waiting.pop(holder) - 1:
                state.waiting[holder] = left
            else:
                holder.wanted.discard(host)
            state.active += 1
            state.last_grant = now
            holder.held[host] += 1
            holder.grant(host, gap)
        if state.next_grant_at > now:
            state.timer = self.loop.call_at(state.next_grant_at, self.serve, host)
        elif not state.active and not state.waiting:
            self._idle[host] = self.hosts.pop(host).pace, now
            if len(self._idle) > _MOST_IDLE_PACES:
                self._idle.popitem(last=False)
