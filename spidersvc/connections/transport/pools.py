"""Open connections. libcurl reuses them; each host has a pool of its own, to be closed at will."""

import asyncio
from dataclasses import dataclass, field
from time import monotonic

import pycurl


def _connections() -> pycurl.CurlShare:
    share = pycurl.CurlShare()
    share.setopt(pycurl.SH_SHARE, pycurl.LOCK_DATA_CONNECT)
    return share


@dataclass(slots=True)
class Pool:
    share: pycurl.CurlShare = field(default_factory=_connections)
    users: int = 0
    idle_since: float = 0.0
    http2: bool = True


class Pools:
    """The limiter lets a request through only if its host can be open, so nothing waits here."""

    def __init__(self, most_hosts: int, idle_timeout: float) -> None:
        self._most_hosts = most_hosts
        self._idle_timeout = idle_timeout
        self._pools: dict[str, Pool] = {}
        self._idle: dict[str, Pool] = {}  # the longest idle first
        self._sweeper: asyncio.TimerHandle | None = None

    def take(self, host: str) -> Pool:
        if not (pool := self._pools.get(host)):
            while len(self._pools) >= self._most_hosts and self._idle:
                self._close(next(iter(self._idle)))
            pool = self._pools[host] = Pool()
        self._idle.pop(host, None)
        pool.users += 1
        return pool

    def give_back(self, host: str) -> None:
        pool = self._pools[host]
        pool.users -= 1
        if not pool.users:
            pool.idle_since = monotonic()
            self._idle[host] = pool
            if not self._sweeper:
                self._sweep()

    def close(self) -> None:
        if self._sweeper:
            self._sweeper.cancel()
        for host in list(self._idle):
            self._close(host)

    def _close(self, host: str) -> None:
        del self._idle[host]
        self._pools.pop(host).share.close()

    def _sweep(self) -> None:
        self._sweeper = None
        for host, pool in list(self._idle.items()):
            if (left := pool.idle_since + self._idle_timeout - monotonic()) > 0:
                self._sweeper = asyncio.get_running_loop().call_later(left + 0.01, self._sweep)
                return
            self._close(host)
