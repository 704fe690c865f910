"""Open connections: reused while they last, closed when idle or in another host's way."""

import asyncio
from collections.abc import Hashable
from time import monotonic
from typing import cast

from spidersvc.connections.exchange import Exchange


class Connection(asyncio.Protocol):
    def __init__(self) -> None:
        self.transport: asyncio.Transport
        self.exchange: Exchange | None = None
        self.closed: asyncio.Future[None] = asyncio.get_running_loop().create_future()
        self.route: Hashable = None
        self.idle_since = 0.0

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self.transport = cast(asyncio.Transport, transport)

    def send(self, message: bytes, exchange: Exchange) -> None:
        self.exchange = exchange
        if self.usable:
            self.transport.write(message)
        else:
            exchange.closed(None)

    def data_received(self, data: bytes) -> None:
        if self.exchange and not self.exchange.done.done():
            self.exchange.feed(data)
        else:
            self.close()

    def connection_lost(self, exc: Exception | None) -> None:
        if not self.closed.done():
            self.closed.set_result(None)
        if self.exchange and not self.exchange.done.done():
            self.exchange.closed(exc)

    @property
    def usable(self) -> bool:
        return not self.closed.done() and not self.transport.is_closing()

    def close(self) -> None:
        self.transport.abort()


class Pool:
    """The downloader admits a request only if its host can be open, so nothing waits here."""

    def __init__(self, max_hosts: int, idle_timeout: float) -> None:
        self._max_hosts = max_hosts
        self._idle_timeout = idle_timeout
        # The hosts that count as open, least recently used first.
        self._idle: dict[str, list[Connection]] = {}
        self._busy: dict[str, int] = {}
        self._sweeper: asyncio.TimerHandle | None = None

    def take(self, host: str, route: Hashable) -> Connection | None:
        """Count a request to `host` until `give_back`, and lend it an idle connection if any."""
        self._busy[host] = self._busy.get(host, 0) + 1
        idle = self._idle[host] = self._idle.pop(host, [])
        for connection in reversed(idle):
            if connection.route == route and connection.usable:
                idle.remove(connection)
                return connection
        return None

    async def make_way(self, host: str, per_host: int) -> None:
        """Close idle connections until the limits leave room for a new one to `host`."""
        leaving = []
        idle = self._idle[host]
        while idle and len(idle) + self._busy[host] > per_host:
            leaving.append(idle.pop(0))
        while len(self._idle) > self._max_hosts:
            leaving += self._idle.pop(next(name for name in self._idle if name not in self._busy))
        for connection in leaving:
            connection.close()
        if leaving:
            await asyncio.wait([connection.closed for connection in leaving])

    def give_back(self, host: str, connection: Connection | None, reusable: bool) -> None:
        if connection:
            connection.exchange = None
            if reusable:
                connection.idle_since = monotonic()
                self._idle[host].append(connection)
                self._sweep_in(self._idle_timeout)
            else:
                connection.close()
        self._busy[host] -= 1
        if not self._busy[host]:
            del self._busy[host]
            if not self._idle[host]:
                del self._idle[host]

    def close(self) -> None:
        if self._sweeper:
            self._sweeper.cancel()
        for idle in self._idle.values():
            while idle:
                idle.pop().close()

    def _sweep_in(self, seconds: float) -> None:
        if not self._sweeper:
            self._sweeper = asyncio.get_running_loop().call_later(max(seconds, 0.01), self._sweep)

    def _sweep(self) -> None:
        self._sweeper = None
        stale = monotonic() - self._idle_timeout
        for host, idle in list(self._idle.items()):
            while idle and idle[0].idle_since <= stale:
                idle.pop(0).close()
            if not idle and host not in self._busy:
                del self._idle[host]
        if since := [idle[0].idle_since for idle in self._idle.values() if idle]:
            self._sweep_in(min(since) - stale)
