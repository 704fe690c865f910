"""The gate that every request passes, whoever made it.

Scrapy's downloader counts a request only after it has emptied the host's queue, and keeps a
redirect in its first host's slot; both break the per-host limit. So this replaces its private
`_enqueue_request`. The scheduler hands out only what can start, so few requests wait here.
"""

import asyncio
from collections.abc import Callable
from time import monotonic, time
from typing import Any, Protocol

from scrapy import Request, signals
from scrapy.core.downloader import Downloader as StockDownloader
from scrapy.crawler import Crawler
from scrapy.exceptions import IgnoreRequest, NotSupported
from scrapy.http import Headers, Response
from twisted.internet.defer import Deferred

from spidersvc.connections.admission import ROBOTS_FOR, Admission
from spidersvc.connections.credentials import Credentials
from spidersvc.connections.errors import FetchError, Stopped
from spidersvc.connections.handler import HttpHandler
from spidersvc.connections.hosts import Host, Hosts
from spidersvc.connections.retries import pause_asked_for
from spidersvc.frontier.urls import origin_of


class Broker(Protocol):
    """SlotAllocator each host's limit with other jobs."""

    async def acquire(self, host: str, delay: float) -> None: ...

    def release(self, host: str, pause: float) -> None: ...

    def abort(self) -> None:
        """Make each waiting `acquire` raise Stopped."""


class Downloader(StockDownloader):
    def __init__(self, crawler: Crawler) -> None:
        self.hosts = Hosts(crawler.settings)
        super().__init__(crawler)
        self.slots = self.hosts  # type: ignore[assignment]
        self.http = HttpHandler.from_crawler(crawler)
        own_handlers = self.settings.getdict("DOWNLOAD_HANDLERS")
        # Picking a handler parses the URL again, and is needless unless the user has added one.
        self._transfer = (
            self.handlers.download_request_async if own_handlers else self.http.download_request
        )
        self.admission = Admission(crawler)
        self._credentials: Credentials = crawler.spider.credentials  # type: ignore[union-attr]
        self.broker: Broker | None = None
        self.pauses: dict[str, float] = {}  # host to the end of its Retry-After, by the wall clock
        self.on_fetched: Callable[[Request], None] = lambda request: None
        defaults = {"User-Agent": self.settings["USER_AGENT"]}
        defaults.update(self.settings.getdict("DEFAULT_REQUEST_HEADERS"))
        self._default_headers = list(Headers(defaults).items())
        self._max_hosts = self.settings.getint("MAX_OPEN_HOSTS")
        self._longest_pause = self.settings.getfloat("RETRY_AFTER_MAX")
        self._busy_hosts = 0
        self._in_flight = 0
        self._change: asyncio.Future[None] | None = None
        self._stopped = False

    @property
    def _delay(self) -> float:
        return self.hosts.delay

    @_delay.setter
    def _delay(self, seconds: float) -> None:
        """AutoThrottle sets the delay that new hosts start with."""
        self.hosts.delay = seconds

    def get_slot_key(self, request: Request) -> str:
        try:
            return origin_of(request.url).host
        except ValueError as error:
            raise NotSupported(str(error)) from None

    def fetch(self, request: Request) -> Deferred[Response | Request]:  # type: ignore[override]
        self.active.add(request)
        fetched = Deferred.fromFuture(asyncio.ensure_future(self.fetch_async(request)))
        return fetched.addBoth(self.hand_over, request)

    async def fetch_async(self, request: Request) -> Response | Request:
        headers = request.headers
        for name, values in self._default_headers:
            dict.setdefault(headers, name, values.copy())
        if header := self._credentials.header_for(request.url):
            headers.setdefault("Authorization", header)
        self.admission.check(request)
        result = await self.middleware.download_async(self._enqueue_request, request)
        if ROBOTS_FOR in request.meta and isinstance(result, Response):
            self.admission.answered(request, result)
            raise IgnoreRequest
        return result

    def hand_over(self, result: Any, request: Request) -> Any:
        """In the same step in which the engine takes the result, or the job would seem idle."""
        self.active.discard(request)
        self.on_fetched(request)
        return result

    def needs_backout(self) -> bool:
        return self._stopped

    def abort(self) -> None:
        """End every download now, and refuse new ones."""
        self._stopped = True
        self.http.abort()
        if self.broker:
            self.broker.abort()
        self._announce_change()

    def close(self) -> None:
        self.abort()

    async def _enqueue_request(self, request: Request) -> Response:
        name = request.meta[self.DOWNLOAD_SLOT] = self.get_slot_key(request)
        spider = self.crawler.spider
        send = self.signals.send_catch_log
        send(signals.request_reached_downloader, request=request, spider=spider)
        host = await self._enter(name, request)
        pause = 0.0
        self.crawler.stats.inc_value("downloader/request_count")
        try:
            response = await self._transfer(request)
            self.admission.heard_from(request)
            self.crawler.stats.inc_value(f"downloader/response_status_count/{response.status}")
            pause = min(pause_asked_for(response), self._longest_pause)
            if pause:
                self.pauses[name] = time() + pause
            if response.status == 429:
                host.concurrency = 1
            send(signals.response_downloaded, response=response, request=request, spider=spider)
            return response
        except FetchError as error:
            self.admission.failed(request, error)
            raise
        finally:
            self._leave(name, host, request, max(pause, host.crawl_delay))
            send(signals.request_left_downloader, request=request, spider=spider)

    async def _enter(self, name: str, request: Request) -> Host:
        while True:
            while not self._has_room(host := self.hosts[name]):
                await self._wait(host.ready_at - monotonic())
            if not self.broker:
                break
            await self.broker.acquire(name, host.crawl_delay)
            if self._has_room(host := self.hosts[name]):
                break
            self.broker.release(name, 0.0)
        self._busy_hosts += not host.transferring
        self._in_flight += 1
        host.transferring.add(request)
        if gap := self.hosts.gap(host):
            host.pause(gap)
        return host

    def _has_room(self, host: Host) -> bool:
        if self._stopped:
            raise Stopped
        return (
            len(host.transferring) < host.limit
            and self._in_flight < self.total_concurrency
            and (bool(host.transferring) or self._busy_hosts < self._max_hosts)
            and host.ready_at <= monotonic()
        )

    def _leave(self, name: str, host: Host, request: Request, pause: float) -> None:
        if pause:
            host.pause(pause)
        host.transferring.discard(request)
        self._busy_hosts -= not host.transferring
        self._in_flight -= 1
        if self.broker:
            self.broker.release(name, pause)
        self._announce_change()

    async def _wait(self, rest: float) -> None:
        """Wait for a request to end, or for a pause to end (it may just have ended)."""
        self._change = self._change or asyncio.get_running_loop().create_future()
        await asyncio.wait([self._change], timeout=max(rest, 0.01) if rest > -0.1 else None)

    def _announce_change(self) -> None:
        if self._change:
            self._change.set_result(None)
            self._change = None


def downloader_of(crawler: Crawler) -> Downloader:
    downloader = crawler.engine.downloader
    assert isinstance(downloader, Downloader)
    return downloader
