"""Asking again when a server or a proxy has shown what else it takes to get through."""

import asyncio
import re

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response

from spidersvc.connections.errors import ProxyWantsLogin, UnknownIssuer
from spidersvc.connections.meta import FOR_ISSUER, OUTDATED, ROUTE
from spidersvc.connections.routes import Route
from spidersvc.job.job import Job, JobComponent
from spidersvc.protocol.urls import origin_of

_OTHER_SCHEME = re.compile(rb"(?:^|,)\s*(digest|ntlm)\b", re.IGNORECASE)


class HandshakeMiddleware(JobComponent):
    """For Digest and NTLM, renewed sessions, and servers that leave out a certificate."""

    def __init__(self, crawler: Crawler, job: Job) -> None:
        self._crawler, self._router, self._hosts = crawler, job.router, job.limiter.hosts
        self._searches: dict[str, asyncio.Task[bytes | None]] = {}  # by origin

    def process_response(self, request: Request, response: Response) -> Request | Response:
        route: Route | None = request.meta.get(ROUTE)
        if request.meta.pop(OUTDATED, False):
            # The site may accept each cookie only once, so from now on its requests take turns.
            self._hosts[origin_of(request.url).host].concurrency = 1
            return request.replace(dont_filter=True)
        if response.status != 401 or not route or not route.login or route.challenge:
            return response
        offered = _OTHER_SCHEME.search(b",".join(response.headers.getlist("WWW-Authenticate")))
        if not offered:
            return response
        self._router.challenges[origin_of(request.url).text] = offered[1].decode().lower()
        return request.replace(dont_filter=True)

    async def process_exception(self, request: Request, exception: Exception) -> Request | None:
        if not isinstance(exception, ProxyWantsLogin | UnknownIssuer):
            return None
        route: Route = request.meta[ROUTE]
        if isinstance(exception, UnknownIssuer):
            # A certificate's own download gets no search, which could wait for itself.
            if route.issuers or FOR_ISSUER in request.meta or not await self._find_issuers(request):
                return None
        elif route.proxy and route.proxy.login and not route.proxy_challenge:
            self._router.challenges[route.proxy] = "digest"
        else:
            return None
        return request.replace(dont_filter=True)

    async def _find_issuers(self, request: Request) -> bool:
        from spidersvc.connections.issuers import missing_issuers  # It loads `cryptography`.

        origin = origin_of(request.url).text
        if origin not in self._searches:
            search = missing_issuers(origin, self._crawler.engine.download_async)
            self._searches[origin] = asyncio.create_task(search)
        if found := await self._searches[origin]:
            self._router.issuers[origin] = found
        return bool(found)
