"""The gate that every request passes, whoever made it: robots.txt, the limits, then the route.

Scrapy's downloader counts a request only after it has emptied the host's queue, and keeps a
redirect in its first host's slot; both break the per-host limit.
"""

import asyncio
from contextlib import nullcontext, suppress
from functools import partial
from time import monotonic
from typing import Any

from scrapy import Request, signals
from scrapy.core.downloader.middleware import DownloaderMiddlewareManager
from scrapy.crawler import Crawler
from scrapy.exceptions import IgnoreRequest, NotSupported
from scrapy.http import Response
from twisted.internet.defer import Deferred

from spidersvc.connections.errors import FetchError, UnknownHost
from spidersvc.connections.headers import default_headers
from spidersvc.connections.lookup import look_up, no_address
from spidersvc.connections.meta import (
    ASKED_BY,
    ENTRY,
    FAILED_AT,
    HEARD_AT,
    INCIDENTAL,
    NOT_BEFORE,
    OUTAGES,
    OUTDATED,
    OUTLAST,
    ROBOTS_FOR,
    ROBOTS_RULES,
    ROUTE,
    SENT_AT,
    TRIES,
)
from spidersvc.connections.routes import is_from_own_site
from spidersvc.engine.outages import KEPT_PAGES, Finding, OutageWatch, is_mostly_meant
from spidersvc.engine.probes import Prober
from spidersvc.engine.recent import Answer
from spidersvc.job.checks import handler_class
from spidersvc.job.job import Job
from spidersvc.journal.gaps import pages_read
from spidersvc.protocol.urls import Origin, origin_of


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
        self._credentials = job.credentials
        self._is_live = not job.arguments.is_offline
        self._public_headers, self._private_headers = default_headers(
            settings, job.arguments.language
        )
        self.outages = OutageWatch(
            settings.getfloat("OUTAGE_WAIT"),
            job.limiter,
            job.admission,
            Prober(crawler, job),
            partial(pages_read, job.journal, most=KEPT_PAGES),
            is_resumed=not job.journal.is_new,
        )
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
        """Fetch a request. Call `take` before this, and `hand_over` after it."""
        meta, origin = request.meta, origin_of(request.url)
        self._add_headers(request, origin)
        if moment := meta.pop(NOT_BEFORE, None):  # It bypassed the scheduler, so wait here.
            await self._limiter.unless_stopped(asyncio.sleep(moment - monotonic()))
        if ROBOTS_FOR in meta:
            return await self._download_robots(request)
        if not meta.get("dont_obey_robotstxt"):
            while not (rules := self._admission.rules(origin.text)):
                await self._limiter.unless_stopped(self._learn_rules(origin.text))
            if refusal := rules.refusal(request.url):
                raise refusal
            meta[ROBOTS_RULES] = rules
        if OUTLAST in meta:
            return await self._outlast(request)
        return await self.middleware.download_async(self._send, request)

    def hand_over(self, result: Any, request: Request) -> Any:
        """Free its place. Call this just as the engine gets the result, or the job seems idle."""
        self.active.discard(request)
        self._limiter.deactivate(origin_of(request.url).host)
        return result

    def needs_backout(self) -> bool:
        return self._limiter.stopped

    def close(self) -> None:
        """End every download now, and refuse new ones."""
        self._limiter.stop()
        self.handler.abort()

    def _add_headers(self, request: Request, origin: Origin) -> None:
        headers = request.headers
        for name, values in self._public_headers.items():
            dict.setdefault(headers, name, values.copy())
        for name, values in self._private_headers.items():
            if self._credentials.is_listed(origin) and is_from_own_site(request):
                dict.setdefault(headers, name, values.copy())
            elif dict.get(headers, name) == values:  # It has come along through a redirect.
                del headers[name]

    async def _outlast(self, request: Request) -> Response | Request:
        """Fetch robots.txt or a sitemap, and ask for it again if an outage made it fail."""
        failure, result = None, None
        try:
            result = await self.middleware.download_async(self._send, request)
        except FetchError as error:
            failure = error
        meta, status = request.meta, result.status if isinstance(result, Response) else None
        if FAILED_AT in meta and (failure or (status and status >= 300)):
            origin, insist = origin_of(request.url).text, not is_mostly_meant(status)
            failed_at = meta.pop(FAILED_AT)
            answer = Answer(request.url, meta.get(SENT_AT, failed_at), failed_at)
            finding = await self.outages.explain(origin, answer, insist)
            if finding is Finding.CAME_BACK and OUTAGES not in meta:
                meta.pop(TRIES, None)
                return request.replace(meta={**meta, OUTAGES: 1})
        if failure:
            raise failure
        assert result
        return result

    async def _learn_rules(self, origin: str) -> None:
        """Fetch the origin's robots.txt, for a request that bypassed the scheduler."""
        if request := self._admission.ask(origin):
            with suppress(Exception):  # `_download_robots` has recorded the failure.
                await self._crawler.engine.download_async(request)
        await self._admission.answer_for(origin)

    async def _download_robots(self, request: Request) -> Request:
        self._stats.inc_value("robotstxt/request_count")
        try:
            result = await self._outlast(request)
        except Exception as error:
            self._admission.unanswered(request, error)
            raise IgnoreRequest from error
        if isinstance(result, Request):
            return result
        self._admission.answered(request, result)
        raise IgnoreRequest

    async def _send(self, request: Request) -> Response:
        origin, spider = origin_of(request.url), self._crawler.spider
        send = self._crawler.signals.send_catch_log
        send(signals.request_reached_downloader, request=request, spider=spider)
        try:
            response = await self._transfer(origin.host, request)
        except FetchError as error:
            if self._is_live:
                self._admission.failed(request, error, self.outages.was_answering(origin.text))
                self._note(request, origin, error.status)
            raise
        else:
            if self._is_live:
                self._admission.heard(request, response)
                self._note(request, origin, response.status)
            self._stats.inc_value(f"downloader/response_status_count/{response.status}")
            send(signals.response_downloaded, response=response, request=request, spider=spider)
            route = request.meta[ROUTE]
            # A refusal of an old session cookie may arrive before the answer with the new one.
            if response.status >= 300 and route.session and not request.meta.get(OUTDATED):
                request.meta[OUTDATED] = await route.session.is_being_renewed(route.cookies)
            return response
        finally:
            send(signals.request_left_downloader, request=request, spider=spider)

    def _note(self, request: Request, origin: Origin, status: int | None) -> None:
        meta = request.meta
        meta[HEARD_AT] = monotonic()
        if not status or status >= 300:
            meta.setdefault(FAILED_AT, meta[HEARD_AT])
        is_later_hop = "redirect_urls" in meta or (ENTRY in meta and meta[ENTRY].hops)
        if status and 300 <= status < 400 and is_later_hop:
            return  # A chain of redirects counts once towards an outage, not once per hop.
        if not meta.get(INCIDENTAL) and ROBOTS_FOR not in meta:
            self.outages.answered(origin.text, status)

    async def _transfer(self, name: str, request: Request) -> Response:
        limiter, response = self._limiter, None
        if self._router.needs_lookup(request):
            await limiter.unless_stopped(self._router.check_host(name))
        await limiter.start_sending(name)
        self._stats.inc_value("downloader/request_count")
        try:
            # Only now, as a session may have been renewed while the request was waiting.
            route = self._router.route(request)
            request.meta[ROUTE], request.meta[SENT_AT] = route, monotonic()
            with route.session.sending() if route.session else nullcontext():
                response = await self.handler.download_request(request)
        except UnknownHost:
            # libcurl does not tell an unknown name from a name server that gave no answer.
            await limiter.unless_stopped(look_up(name))
            raise no_address(name, passing=True) from None
        finally:
            limiter.end_sending(name, request, response)
        if self._credentials.has_login:
            self._blot_headers(request, response)
        return response

    def _blot_headers(self, request: Request, response: Response) -> None:
        """A redirect may repeat a token of the login. A script's answer is left as it is."""
        if b"Set-Cookie" in response.headers:
            self._credentials.note_renewal(origin_of(request.url))
        for name, values in dict.items(response.headers):
            if name != b"Set-Cookie" and ASKED_BY not in request.meta:
                values[:] = map(self._credentials.tokens.blotted, values)
