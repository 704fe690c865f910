"""The download handler for http and https. It follows the route that the downloader has set."""

import asyncio
import re
from collections.abc import Iterable
from contextlib import closing, suppress
from dataclasses import dataclass
from functools import partial
from time import monotonic
from typing import Any, Self

import pycurl
from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Headers, HtmlResponse, Response

from spidersvc.connections import errors
from spidersvc.connections.cookies import MOST_COOKIES, Cookies, cookie_line, cookies_of
from spidersvc.connections.memory import MemoryBudget
from spidersvc.connections.meta import (
    CERTIFICATES_ONLY,
    COOKIES,
    HELD_UP,
    KEEP_FIRST,
    OUTDATED,
    ROUTE,
    SECONDS,
    WANTED,
)
from spidersvc.connections.routes import Route
from spidersvc.connections.transport.failures import HTTP2_ERRORS, failure_of, proxy_refusal
from spidersvc.connections.transport.observer import SignalObserver
from spidersvc.connections.transport.options import GuardedSockets, common_options, request_options
from spidersvc.connections.transport.pools import Pool, Pools
from spidersvc.connections.transport.tls import configure_openssl
from spidersvc.connections.transport.transfer import Head, Transfer
from spidersvc.protocol.events import Download
from spidersvc.protocol.urls import Origin, origin_of

_TICK = 0.05
# A longer tick means that the process was suspended. That time counts towards no timeout.
_LONGEST_TICK = 2.0
# Browsers ignore a Max-Age such as `3600.0`, but libcurl drops the cookie.
_ODD_AGE = re.compile(r"([^=;\s]+)\s*=\s*([^;\t]*);(?:.*;)?\s*max-age\s*=\s*\d+[^\d;\s]", re.I)


@dataclass(slots=True)
class _Running:
    transfer: Transfer
    timeout: float
    age: float = 0.0


class CurlHandler:
    lazy = False

    def __init__(self, crawler: Crawler, most_hosts: int, memory: MemoryBudget) -> None:
        settings = crawler.settings
        self._crawler = crawler
        self._timeout = settings.getfloat("DOWNLOAD_TIMEOUT")
        self._max_bytes = settings.getint("DOWNLOAD_MAXSIZE")
        self._compressed = settings.getbool("COMPRESSION_ENABLED")
        self._keeps_cookies = settings.getbool("COOKIES_ENABLED")
        self._memory = memory
        self._pools = Pools(most_hosts, settings.getfloat("HOST_IDLE_TIMEOUT"))
        self._model = pycurl.Curl()
        configure_openssl()
        _set(self._model, {k: v for k, v in common_options(settings).items() if v is not None})
        self._multi = pycurl.AsyncCurlMulti()
        slots = [slot.get("concurrency", 0) for slot in settings.getdict("DOWNLOAD_SLOTS").values()]
        per_host = max([settings.getint("CONCURRENT_REQUESTS_PER_DOMAIN"), *slots])
        self._multi.setopt(pycurl.M_MAXCONNECTS, per_host)  # The limit applies to each pool.
        self._running: dict[pycurl.Curl, _Running] = {}  # the oldest first
        self._clock: asyncio.TimerHandle | None = None

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        job = crawler.spider.job  # type: ignore[union-attr]
        return cls(crawler, job.limiter.most_hosts, job.memory)

    def downloads(self) -> list[Download]:
        return [running.transfer.progress() for running in self._running.values()]

    async def download_request(self, request: Request) -> Response:
        host, route, started = origin_of(request.url).host, request.meta[ROUTE], monotonic()
        pool = self._pools.take(host)
        try:
            if route.login and route.challenge == "ntlm":
                return await self._download_with_ntlm(request, route.login)
            return await self._download(request, pool)
        finally:
            self._pools.give_back(host)
            request.meta[SECONDS] = request.meta.get(SECONDS, 0.0) + monotonic() - started

    def abort(self) -> None:
        """End every download now."""
        for curl in list(self._running):
            self._end(curl, errors.Stopped())

    async def close(self) -> None:
        self._pools.close()

    async def _download_with_ntlm(self, request: Request, login: bytes) -> Response:
        from spidersvc.connections.transport.ntlm import with_ntlm

        pool = Pool(http2=False)  # NTLM logs one connection in, so no other request may take it.
        with closing(pool.share):
            return await with_ntlm(login, partial(self._download, request, pool))

    async def _download(self, request: Request, pool: Pool, token: bytes = b"") -> Response:
        meta = request.meta
        observer = SignalObserver.if_heard(self._crawler, request)
        limit = meta.get("download_maxsize") or self._max_bytes
        wanted, keep_first = meta.get(WANTED), KEEP_FIRST in meta
        transfer = Transfer(request.url, limit, wanted, keep_first, observer, self._memory)
        options = request_options(request, meta[ROUTE], self._compressed, token)
        with closing(self._model.duphandle()) as curl, closing(transfer):
            _set(curl, options)
            response = await self._exchange(request, curl, pool, transfer)
        if observer and observer.stop and observer.stop.fail:
            observer.stop.response = response
            raise observer.stop
        return response

    async def _exchange(
        self, request: Request, curl: pycurl.Curl, pool: Pool, transfer: Transfer
    ) -> Response:
        meta, origin = request.meta, origin_of(request.url)
        route: Route = meta[ROUTE]
        curl.setopt(pycurl.SHARE, pool.share)
        curl.setopt(pycurl.HEADERFUNCTION, transfer.lines.append)
        curl.setopt(pycurl.WRITEFUNCTION, transfer.write)
        if sockets := route.guard and GuardedSockets(route.guard):
            curl.setopt(pycurl.OPENSOCKETFUNCTION, sockets)
        if route.proxy:
            transfer.tunnelling = True
            curl.setopt(pycurl.PREREQFUNCTION, transfer.tunnel_opened)
        if not pool.http2:
            curl.setopt(pycurl.HTTP_VERSION, pycurl.CURL_HTTP_VERSION_1_1)
        if keeps_cookies := self._keeps_cookies or route.session:
            curl.setopt(pycurl.COOKIEFILE, "")  # This turns libcurl's cookies on.
            for line in cookies_of(request):
                curl.setopt(pycurl.COOKIELIST, line.encode("latin-1"))

        failure = await self._perform(curl, transfer, meta.get("download_timeout") or self._timeout)
        meta[HELD_UP] = transfer.was_paused
        if failure and failure.args[0] in HTTP2_ERRORS:
            pool.http2 = False  # The retry may fare better.
        if CERTIFICATES_ONLY in meta and not failure and not transfer.error:
            return Response(request.url, body=_certificates(curl))
        if isinstance(transfer.error, errors.Stopped) or not (head := transfer.read_head()):
            if sockets and sockets.all_refused:
                raise errors.ForbiddenAddress.of(origin.host)
            failure = failure or pycurl.error(pycurl.E_GOT_NOTHING, "")
            raise transfer.error or failure_of(failure, curl, origin, route.proxy)
        if route.proxy and head.status == 407:
            raise proxy_refusal(407)
        _check_body(transfer, head, failure, asked_for_part=b"Range" in request.headers)
        meta["download_latency"] = curl.getinfo(pycurl.STARTTRANSFER_TIME)
        meta[OUTDATED] = bool(route.session and route.cookies is not route.session.lines)
        if keeps_cookies and (b"Set-Cookie" in head.headers or request.cookies):
            headers = head.headers.get(b"Set-Cookie", ())
            meta[COOKIES] = _cookies(curl, origin, headers)
            if route.session:
                meta[COOKIES] = route.session.renew(route.cookies, meta[COOKIES], headers)
            del meta[COOKIES][:-MOST_COOKIES]
        return _response(request, head, transfer)

    async def _perform(
        self, curl: pycurl.Curl, transfer: Transfer, timeout: float
    ) -> pycurl.error | None:
        self._running[curl] = _Running(transfer, timeout)
        if not self._clock:
            self._wind_clock()
        try:
            await self._multi.add_handle(curl)
        except pycurl.error as error:
            return error
        except asyncio.CancelledError:
            if not transfer.error:
                raise
        finally:
            self._running.pop(curl, None)
        return None

    def _wind_clock(self) -> None:
        self._clock = asyncio.get_running_loop().call_later(_TICK, self._tick, monotonic())

    def _tick(self, since: float) -> None:
        """Resume paused downloads and end overdue ones. Paused time does not count."""
        self._clock, now = None, monotonic()
        begun = (running.transfer for running in self._running.values() if running.transfer.head)
        if first := next(begun, None):
            first.is_first = True
        for curl, running in list(self._running.items()):
            transfer = running.transfer
            if transfer.is_paused:
                if self._memory.may_download(transfer.is_first):
                    transfer.is_paused = False
                    with suppress(pycurl.error):  # The download itself reports it.
                        curl.unpause()
            elif now - since < _LONGEST_TICK:
                running.age += now - max(since, transfer.started)
            if running.age >= running.timeout:
                head = transfer.read_head()
                what = "The page had not fully arrived" if head else "The server had not answered"
                self._end(curl, errors.TimedOut(f"{what} after {running.timeout:g} s."))
        if self._running:
            self._wind_clock()

    def _end(self, curl: pycurl.Curl, error: Exception) -> None:
        if curl.multi():  # Otherwise it has just ended by itself.
            self._running.pop(curl).transfer.error = error
            self._multi.remove_handle(curl)


def _set(curl: pycurl.Curl, options: dict[int, Any]) -> None:
    for option, value in options.items():
        curl.setopt(option, value)


def _check_body(
    transfer: Transfer, head: Head, failure: pycurl.error | None, asked_for_part: bool
) -> None:
    """Raise a FetchError if a 2xx body is incomplete, unless we cut it on purpose."""
    if transfer.cut or not 200 <= head.status < 300:
        transfer.cut |= bool(failure or transfer.error)
        return
    try:
        if failure or transfer.error:
            raise transfer.error or transfer.cut_short()
        transfer.check_whole(asked_for_part)
    except errors.FetchError as error:
        error.status = head.status
        raise


def _certificates(curl: pycurl.Curl) -> bytes:
    return "\n".join(dict(each)["Cert"] for each in curl.getinfo(pycurl.INFO_CERTINFO)).encode()


def _cookies(curl: pycurl.Curl, origin: Origin, headers: Iterable[bytes]) -> Cookies:
    for header in headers:
        if odd := _ODD_AGE.match(header.decode("latin-1")):
            line = cookie_line(origin.host, odd[1], odd[2], secure=origin.scheme == "https")
            curl.setopt(pycurl.COOKIELIST, line.encode("latin-1"))
    return [line.decode("latin-1") for line in curl.getinfo_raw(pycurl.INFO_COOKIELIST)]


def _response(request: Request, head: Head, transfer: Transfer) -> Response:
    body = transfer.body()
    head.headers.pop(b"Content-Encoding", None)
    # The names and values are already in the form that Headers would give them.
    headers = Headers()
    dict.update(headers, head.headers)
    response_class: type[Response] = HtmlResponse
    if not head.get(b"Content-Type").startswith(b"text/html"):
        from scrapy.responsetypes import responsetypes  # It reads the system's MIME types.

        response_class = responsetypes.from_args(headers=headers, url=request.url, body=body)
    flags = ["download_stopped"] if transfer.cut else None
    response = response_class(
        request.url, status=head.status, body=body, flags=flags, protocol=head.protocol
    )
    response.headers = headers
    return response
