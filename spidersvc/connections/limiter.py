"""The one place where requests are counted, for each host and in all.

A request is `active` from when the downloader takes it until the engine has its result. The
scheduler hands out no more than the limits allow of those, so few requests wait here. It is
`sending` while it is on the wire, and the limits hold for that whoever made the request.
"""

import asyncio
from collections.abc import Awaitable
from time import monotonic, time
from typing import Protocol, TypeVar

from scrapy import Request
from scrapy.http import Response
from scrapy.settings import BaseSettings

from spidersvc.connections.errors import Stopped
from spidersvc.connections.hosts import Host, Hosts
from spidersvc.connections.meta import ASKED_BY, REFUSED
from spidersvc.connections.pace import Reception
from spidersvc.connections.retries import pause_asked_for
from spidersvc.connections.sockets import limits_that_fit

T = TypeVar("T")


class SharedLimit(Protocol):
    """Shares each host's limit and pace with a service's other jobs."""

    async def acquire(self, host: str, delay: float) -> float | None:
        """Wait for a turn. Returns the gap that the host is slowed to, if it is."""

    def release(self, host: str, pause: float, reception: Reception | None) -> None: ...

    def abort(self) -> None:
        """Make each waiting `acquire` raise Stopped."""


class Limiter:
    def __init__(
        self, settings: BaseSettings, shared: SharedLimit | None, pauses: dict[str, float]
    ) -> None:
        self.hosts = Hosts(settings)
        self.pauses = pauses  # host to the end of its pause, by the wall clock
        self._slowed: dict[str, Host] = {}
        self.changed: list[str] = []  # hosts that may have room now; the scheduler empties it
        self.stopped = False
        self._shared = shared
        self._most_requests, self.most_hosts = limits_that_fit(settings)
        self._longest_pause = settings.getfloat("RETRY_AFTER_MAX")
        self._active = self._active_hosts = self._sending = self._sending_hosts = 0
        self._change: asyncio.Future[None] | None = None
        for name, until in pauses.items():
            self.hosts[name].pause(until - time())

    @property
    def is_full(self) -> bool:
        return self._active >= self._most_requests

    @property
    def takes_another_host(self) -> bool:
        return self._active_hosts < self.most_hosts

    def activate(self, name: str) -> None:
        host = self.hosts[name]
        self._active_hosts += not host.active
        self._active += 1
        host.active += 1

    def deactivate(self, name: str) -> None:
        host = self.hosts[name]
        host.active -= 1
        self._active -= 1
        self._active_hosts -= not host.active
        self.changed.append(name)

    async def start_sending(self, name: str) -> None:
        """Wait until an active request may go on the wire. Raises Stopped."""
        host = self.hosts[name]
        while True:
            while not self._has_room(host):
                await self._next_change(host.ready_at - monotonic())
            if not self._shared:
                break
            host.slowed_to = await self._shared.acquire(name, host.crawl_delay)
            if self._has_room(host):
                break
            self._shared.release(name, 0.0, None)
        self._sending_hosts += not host.sending
        self._sending += 1
        host.sending += 1
        host.started_at = monotonic()
        if gap := host.gap():
            host.pause(gap)

    def end_sending(self, name: str, request: Request, response: Response | None) -> None:
        host = self.hosts[name]
        asked, reception = 0.0, None
        if response:
            asked = min(pause_asked_for(response), self._longest_pause)
            # Pages load one address again and again, with a query that differs each time.
            url = request.url.partition("?")[0] if ASKED_BY in request.meta else request.url
            reception = host.refusals.reception(url, response.status)
        host.is_refusing = response is not None and response.status in host.refusals.statuses
        request.meta[REFUSED] = host.is_refusing
        if not self._shared:
            asked = host.keep_pace(reception, asked)
        if asked:
            self.pauses[name] = max(self.pauses.get(name, 0.0), time() + asked)
        if host.slowed_to:
            self._slowed[name] = host
        if pause := max(asked, host.crawl_delay):
            host.pause(pause)
        host.sending -= 1
        self._sending -= 1
        self._sending_hosts -= not host.sending
        if self._shared:
            self._shared.release(name, pause, reception)
        self._announce_change()

    def current_pauses(self) -> dict[str, float]:
        self.pauses = {name: until for name, until in self.pauses.items() if until > time()}
        return self.pauses

    def current_gaps(self) -> dict[str, float]:
        """The slowed hosts that the job is asking now, and the seconds between their requests."""
        now, gaps = monotonic(), {}
        for name, host in list(self._slowed.items()):
            if host.slowed_to and (host.active or host.ready_at > now):
                gaps[name] = host.slowed_to
            else:
                del self._slowed[name]
        return gaps

    async def unless_stopped(self, work: Awaitable[T]) -> T:
        """The result of `work`, which is cancelled if the job stops first."""
        task = asyncio.ensure_future(work)
        task.add_done_callback(lambda _: self._announce_change())
        while not task.done():
            if self.stopped:
                task.cancel()
                raise Stopped
            await self._next_change(-1)
        return task.result()

    def stop(self) -> None:
        self.stopped = True
        if self._shared:
            self._shared.abort()
        self._announce_change()

    def _has_room(self, host: Host) -> bool:
        if self.stopped:
            raise Stopped
        return (
            host.sending < host.limit
            and self._sending < self._most_requests
            and (bool(host.sending) or self._sending_hosts < self.most_hosts)
            and host.ready_at <= monotonic()
        )

    async def _next_change(self, rest: float) -> None:
        """Wait for a request to end, or `rest` seconds. A `rest` well below 0 sets no limit."""
        self._change = self._change or asyncio.get_running_loop().create_future()
        await asyncio.wait([self._change], timeout=max(rest, 0.01) if rest > -0.1 else None)

    def _announce_change(self) -> None:
        if self._change:
            self._change.set_result(None)
            self._change = None
