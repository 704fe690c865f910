"""The gate that every request passes, whoever made it: robots.txt, the limits, then the route.

Scrapy's downloader counts a request only after it has emptied the host's queue, and keeps a
redirect in its first host's slot; both break the per-host limit.
"""

import asyncio
from contextlib import suppress
from time import monotonic
from typing import Any

from scrapy import Request, signals
from scrapy.core.downloader.middleware import DownloaderMiddlewareManager
from scrapy.crawler import Crawler
from scrapy.exceptions import IgnoreRequest, NotSupported
from scrapy.http import Headers, Response
from twisted.internet.defer import Deferred

from spidersvc.connections.errors import FetchError, UnknownHost
from spidersvc.connections.lookup import look_up, no_address
from spidersvc.connections.meta import NOT_BEFORE, ROBOTS_FOR, ROBOTS_RULES, ROUTE
from spidersvc.frontier.urls import origin_of
from spidersvc.job.checks import handler_class
from spidersvc.job.job import Job


class Downloader:
    DOWNLOAD_SLOT = "download_slot"

    def __init__(self, crawler: Crawler) -> None:
        job: Job = crawler.spider.job  # type: ignore[union-attr]
        settings = crawler.settings
        self._crawler, self._stats = crawler, crawler.stats
        self._limiter, self._admission, self._router = job.limiter, job.admission, job.router
        self.handler = handler_class(settings).from_crawler(crawler)
        self.middleware = DownloaderMiddlewareManager.from_crawler(crawler)
        self.active: set[Request] = set()
        self.slots = job.limiter.hosts  # for AutoThrottle
        defaults = {"User-Agent": settings["USER_AGENT"]}
        defaults.update(settings.getdict("DEFAULT_REQUEST_HEADERS"))
        if job.arguments.language:
            defaults["Accept-Language"] = job.arguments.language
        self._default_headers = list(Headers(defaults).items())
        crawler.signals.connect(self.handler.close, signals.engine_stopped)

    @property
    def _delay(self) -> float:
        return self.slots.delay

    @_delay.setter
    def _delay(self, seconds: float) -> None:
        """AutoThrottle sets the delay that new hosts start with."""
        self.slots.delay = seconds

    def get_slot_key(self, request: Request) -> str:
        try:
            return origin_of(request.url).host
        except ValueError as error:
            raise NotSupported(str(error)) from None

    def fetch(self, request: Request) -> Deferred[Response | Request]:
        self.take(request)
        fetched = Deferred.fromFuture(asyncio.ensure_future(self.download(request)))
        return fetched.addBoth(self.hand_over, request)

    def take(self, request: Request) -> None:
        self._limiter.activate(name := self.get_slot_key(request))
        request.meta[self.DOWNLOAD_SLOT] = name
        self.active.add(request)

    async def download(self, request: Request) -> Response | Request:
        """For a request between `take` and `hand_over`."""
        meta = request.meta
        for name, values in self._default_headers:
            dict.setdefault(request.headers, name, values.copy())
        if moment := meta.pop(NOT_BEFORE, None):  # It has come past the scheduler.
            await self._limiter.unless_stopped(asyncio.sleep(moment - monotonic()))
        if ROBOTS_FOR in meta:
            return await self._download_robots(request)
        if not meta.get("dont_obey_robotstxt"):
            origin = origin_of(request.url).text
            while not (rules := self._admission.rules(origin)):
                await self._limiter.unless_stopped(self._learn_rules(origin))
            if refusal := rules.refusal(request.url):
                raise refusal
            meta[ROBOTS_RULES] = rules
        return await self.middleware.download_async(self._send, request)

    def hand_over(self, result: Any, request: Request) -> Any:
        """In the same step in which the engine takes the result, or the job would seem idle."""
        self.active.discard(request)
        self._limiter.deactivate(origin_of(request.url).host)
        return result

    def needs_backout(self) -> bool:
        return self._limiter.stopped

    def close(self) -> None:
        """End every download now, and refuse new ones."""
        self._limiter.stop()
        self.handler.abort()

    async def _learn_rules(self, origin: str) -> None:
        """The scheduler does this for its own requests, before it hands them out."""
        if request := self._admission.ask(origin):
            with suppress(Exception):  # The admission has taken note of it.
                await self._crawler.engine.download_async(request)
        await self._admission.answer_for(origin)

    async def _download_robots(self, request: Request) -> Request:
        self._stats.inc_value("robotstxt/request_count")
        try:
            result = await self.middleware.download_async(self._send, request)
        except Exception as error:
            self._admission.unanswered(request, error)
            raise IgnoreRequest from error
        if isinstance(result, Request):
            return result
        self._admission.answered(request, result)
        raise IgnoreRequest

    async def _send(self, request: Request) -> Response:
        name, spider = origin_of(request.url).host, self._crawler.spider
        send = self._crawler.signals.send_catch_log
        send(signals.request_reached_downloader, request=request, spider=spider)
        try:
            response = await self._transfer(name, request)
        except FetchError as error:
            self._admission.failed(request, error)
            raise
        else:
            self._admission.heard_from(request)
            self._stats.inc_value(f"downloader/response_status_count/{response.status}")
            send(signals.response_downloaded, response=response, request=request, spider=spider)
            return response
        finally:
            send(signals.request_left_downloader, request=request, spider=spider)

    async def _transfer(self, name: str, request: Request) -> Response:
        limiter, response = self._limiter, None
        route = request.meta[ROUTE] = self._router.route(request)
        if self._router.needs_lookup(route, name):
            await limiter.unless_stopped(self._router.judge(name))
        await limiter.start_sending(name)
        self._stats.inc_value("downloader/request_count")
        try:
            response = await self.handler.download_request(request)
        except UnknownHost:
            # libcurl does not tell an unknown name from a name server that gave no answer.
            await limiter.unless_stopped(look_up(name))
            raise no_address(name, passing=True) from None
        finally:
            limiter.end_sending(name, response)
        return response
