"""The download handler for http and https.

Scrapy's own cannot limit open hosts, judge the address it connects to, or bound a compressed
body while it arrives.
"""

import asyncio
import re
from time import monotonic
from typing import Any, Self

from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.exceptions import StopDownload
from scrapy.http import Headers, HtmlResponse, Response

from spidersvc.connections import inflating
from spidersvc.connections.dialer import Dialer, proxy_refusal
from spidersvc.connections.errors import ConnectionFailed, Stopped, TimedOut
from spidersvc.connections.exchange import Exchange
from spidersvc.connections.guard import AddressGuard
from spidersvc.connections.pool import Connection, Pool
from spidersvc.connections.proxies import Proxies, Proxy, parse_proxy
from spidersvc.engine.fast_path import has_receivers
from spidersvc.frontier.urls import Origin, origin_of, target_of

# Keys of Request.meta.
WANTED = "body_wanted"  # an exchange.Wanted; without it, every body is
KEEP_FIRST = "keep_first_bytes"  # cut a body at download_maxsize instead of failing
SECONDS = "download_seconds"  # summed over redirects and retries

_LINE_BREAK = re.compile(rb"[\r\n\0]")


class HttpHandler:
    lazy = False

    def __init__(self, crawler: Crawler) -> None:
        settings = crawler.settings
        self._crawler = crawler
        self._timeout = settings.getfloat("DOWNLOAD_TIMEOUT")
        self._max_bytes = settings.getint("DOWNLOAD_MAXSIZE")
        self._per_host = settings.getint("CONCURRENT_REQUESTS_PER_DOMAIN")
        guarded = settings.getbool("ADDRESS_GUARD")
        bind = settings["DOWNLOAD_BIND_ADDRESS"]
        self._dialer = Dialer(
            AddressGuard(settings.getlist("ALLOWED_NETWORKS")) if guarded else None,
            settings.getbool("DOWNLOAD_VERIFY_CERTIFICATES"),
            bind[0] if isinstance(bind, tuple | list) else bind,
        )
        self._pool = Pool(settings.getint("MAX_OPEN_HOSTS"), settings.getfloat("HOST_IDLE_TIMEOUT"))
        self._proxies: Proxies = crawler.spider.proxies  # type: ignore[union-attr]
        self.exchanges: dict[Request, Exchange] = {}  # in flight, the oldest first

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        """One handler serves both schemes, as the limits are per host."""
        if not hasattr(crawler, "http_handler"):
            crawler.http_handler = cls(crawler)  # type: ignore[attr-defined]
        return crawler.http_handler  # type: ignore[attr-defined]

    async def download_request(self, request: Request) -> Response:
        meta = request.meta
        timeout = meta.get("download_timeout") or self._timeout
        exchange = self.exchanges[request] = Exchange(
            request.url,
            meta.get("download_maxsize") or self._max_bytes,
            meta.get(WANTED),
            bodyless=request.method == "HEAD",
        )
        exchange.keep_first = KEEP_FIRST in meta
        stops = self._observe(request, exchange)
        timer = asyncio.get_running_loop().call_later(timeout, self._expire, exchange, timeout)
        try:
            await self._transfer(request, exchange)
        finally:
            timer.cancel()
            del self.exchanges[request]
            meta[SECONDS] = meta.get(SECONDS, 0.0) + monotonic() - exchange.started
        meta["download_latency"] = exchange.latency
        response = _response(request, exchange)
        if stops and stops[0].fail:
            stops[0].response = response
            raise stops[0]
        return response

    def abort(self) -> None:
        for exchange in self.exchanges.values():
            exchange.fail(Stopped())

    async def close(self) -> None:
        self._pool.close()

    @staticmethod
    def _expire(exchange: Exchange, timeout: float) -> None:
        what = "The page had not fully arrived" if exchange.head else "The server had not answered"
        exchange.fail(TimedOut(f"{what} after {timeout:g} s."))

    async def _transfer(self, request: Request, exchange: Exchange) -> None:
        origin = origin_of(request.url)
        proxy = self._proxy_for(request, origin)
        message = _message(request, origin, proxy if origin.scheme == "http" else None)
        connection = self._pool.take(origin.host, (origin, proxy))
        try:
            if connection:
                connection.send(message, exchange)
                try:
                    await exchange.done
                except ConnectionFailed:
                    if exchange.heard:
                        raise
                    # The server closed the idle connection just as we reused it.
                    connection = None
                    exchange.done = asyncio.get_running_loop().create_future()
            if not connection:
                connection = await self._connect(origin, proxy, exchange)
                connection.send(message, exchange)
                await exchange.done
        finally:
            self._pool.give_back(origin.host, connection, exchange.reusable)
        if proxy and exchange.head and exchange.head.status == 407:
            raise proxy_refusal(407)

    async def _connect(self, origin: Origin, proxy: Proxy | None, exchange: Exchange) -> Connection:
        await self._pool.make_way(origin.host, self._per_host)
        dialing = asyncio.ensure_future(self._dialer.dial(origin, proxy))
        either: list[asyncio.Future[Any]] = [dialing, exchange.done]
        await asyncio.wait(either, return_when=asyncio.FIRST_COMPLETED)
        if exchange.done.done():  # timed out, or stopped
            if not dialing.cancel() and not dialing.exception():
                dialing.result().close()
            await exchange.done
        connection = dialing.result()
        connection.route = (origin, proxy)
        return connection

    def _proxy_for(self, request: Request, origin: Origin) -> Proxy | None:
        if "proxy" not in request.meta:
            return self._proxies.route(origin)
        if not request.meta["proxy"]:
            return None
        proxy = parse_proxy(request.meta["proxy"])
        return Proxy(
            proxy.origin, proxy.authorization or request.headers.get("Proxy-Authorization")
        )

    def _observe(self, request: Request, exchange: Exchange) -> list[StopDownload]:
        """Send Scrapy's download signals, if anyone listens. Returns the stops they will raise."""
        stops: list[StopDownload] = []

        def send(signal: object, **details: Any) -> bool:
            spider = self._crawler.spider
            heard = self._crawler.signals.send_catch_log(
                signal, request=request, spider=spider, **details
            )
            raised = (getattr(result, "value", None) for _, result in heard)
            stops.extend(error for error in raised if isinstance(error, StopDownload))
            return bool(stops)

        def send_head() -> bool:
            assert exchange.head
            headers = Headers(exchange.head.headers)
            return send(signals.headers_received, headers=headers, body_length=exchange.length)

        if has_receivers(self._crawler, signals.headers_received):
            exchange.on_head = send_head
        if has_receivers(self._crawler, signals.bytes_received):
            exchange.on_bytes = lambda data: send(signals.bytes_received, data=data)
        return stops


def _message(request: Request, origin: Origin, relay: Proxy | None) -> bytes:
    target = (origin.text if relay else "") + target_of(request.url)
    fields = {b"Host": [origin.authority.encode()], b"Accept-Encoding": [inflating.ACCEPTED]}
    fields.update(dict.items(request.headers))
    fields[b"Proxy-Authorization"] = [relay.authorization] if relay and relay.authorization else []
    if request.body or request.method in ("POST", "PUT", "PATCH"):
        fields[b"Content-Length"] = [b"%d" % len(request.body)]
    lines = [f"{request.method} {target} HTTP/1.1".encode()]
    lines += [name + b": " + value for name, values in fields.items() for value in values]
    if _LINE_BREAK.search(b"".join(lines)):
        lines = [_LINE_BREAK.sub(b" ", line) for line in lines]
    return b"\r\n".join(lines) + b"\r\n\r\n" + request.body


def _response(request: Request, exchange: Exchange) -> Response:
    head, body = exchange.head, exchange.body
    assert head
    response_class: type[Response] = HtmlResponse
    head.headers.pop(b"Content-Encoding", None)
    # The names and values are already in the form that Headers would give them.
    headers = Headers()
    dict.update(headers, head.headers)
    if not head.get(b"Content-Type").startswith(b"text/html"):
        from scrapy.responsetypes import responsetypes  # It reads the system's MIME types.

        response_class = responsetypes.from_args(headers=headers, url=request.url, body=body)
    response = response_class(
        request.url,
        status=head.status,
        body=body,
        flags=["download_stopped"] if exchange.cut else None,
        protocol=f"HTTP/{head.version}",
    )
    response.headers = headers
    return response
