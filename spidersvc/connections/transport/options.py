"""Settings, a request and its route, as libcurl's options."""

import re
import socket
from typing import Any

import pycurl
from scrapy import Request
from scrapy.settings import BaseSettings

from spidersvc.connections.cookies import with_session
from spidersvc.connections.guard import AddressGuard
from spidersvc.connections.meta import CERTIFICATES_ONLY
from spidersvc.connections.routes import Route
from spidersvc.connections.transport.inflating import ACCEPTED
from spidersvc.connections.transport.tls import tls_options
from spidersvc.protocol.urls import origin_of, target_of

_LINE_BREAK = re.compile(rb"[\r\n\0]")


def common_options(settings: BaseSettings) -> dict[int, Any]:
    bind = settings["DOWNLOAD_BIND_ADDRESS"]
    return {
        **tls_options(settings),
        pycurl.PROTOCOLS: pycurl.PROTO_HTTP | pycurl.PROTO_HTTPS,
        pycurl.NOSIGNAL: True,
        pycurl.HTTP_CONTENT_DECODING: False,
        pycurl.BUFFERSIZE: 128 * 1024,
        # The route names the proxy. Left alone, libcurl would read the environment too.
        pycurl.PROXY: "",
        pycurl.NOPROXY: "",
        pycurl.CONNECTTIMEOUT: 1_000_000,  # CurlHandler enforces the timeout.
        pycurl.MAXAGE_CONN: max(1, round(settings.getfloat("HOST_IDLE_TIMEOUT"))),
        pycurl.DNS_CACHE_TIMEOUT: 60 * settings.getbool("DNSCACHE_ENABLED"),
        pycurl.INTERFACE: bind[0] if isinstance(bind, tuple | list) else bind,
    }


def request_options(
    request: Request, route: Route, compressed: bool, token: bytes
) -> dict[int, Any]:
    """A `token` is sent as the Authorization header, in the place of the route's login."""
    origin, proxy = origin_of(request.url), route.proxy
    relayed = proxy and proxy.scheme.startswith("http") and origin.scheme == "http"
    target = target_of(route.url)
    fields = {b"Accept-Encoding": [ACCEPTED]} if compressed else {}
    fields.update(dict.items(request.headers))
    fields.update(route.headers)
    if token:
        fields[b"Authorization"] = [token]
    options: dict[int, Any] = {pycurl.URL: (origin.text + target).encode()}
    # From the URL alone, libcurl sends `%c3%a9` as `%C3%A9`, which may be another page. But that
    # is also the form that it signs for Digest.
    if route.challenge != "digest":
        options[pycurl.REQUEST_TARGET] = (origin.text + target if relayed else target).encode()
    cookies = b"; ".join(fields.pop(b"Cookie", ()))
    if cookies := with_session(cookies, route.cookies, request.url) if route.cookies else cookies:
        options[pycurl.COOKIE] = _LINE_BREAK.sub(b" ", cookies)
    if for_proxy := fields.pop(b"Proxy-Authorization", None):
        options[pycurl.PROXYHEADER] = _lines({b"Proxy-Authorization": for_proxy})
    options[pycurl.HTTPHEADER] = _lines(fields)
    if request.method != "GET" or request.body:
        options[pycurl.CUSTOMREQUEST] = request.method
        if request.method == "HEAD":
            options[pycurl.NOBODY] = True
        else:
            options[pycurl.POSTFIELDS] = request.body
    if proxy:
        options[pycurl.PROXY] = f"{proxy.scheme}://{proxy.address}"
        if proxy.login:
            user, _, password = proxy.login.partition(b":")
            options |= {pycurl.PROXYUSERNAME: user, pycurl.PROXYPASSWORD: password}
        if route.proxy_challenge:
            options[pycurl.PROXYAUTH] = pycurl.HTTPAUTH_BASIC | pycurl.HTTPAUTH_DIGEST
    if route.login and not token:
        options[pycurl.USERPWD] = route.login
        options[pycurl.HTTPAUTH] = (
            pycurl.HTTPAUTH_DIGEST if route.challenge else pycurl.HTTPAUTH_BASIC
        )
    if route.issuers:
        options[pycurl.CAINFO_BLOB] = route.issuers
    if CERTIFICATES_ONLY in request.meta:
        options |= {pycurl.CONNECT_ONLY: True, pycurl.OPT_CERTINFO: True}
        options |= {pycurl.SSL_VERIFYPEER: False, pycurl.SSL_VERIFYHOST: 0}
    return options


def _lines(fields: dict[bytes, list[bytes]]) -> list[bytes]:
    return [
        _LINE_BREAK.sub(b" ", name + b": " + value)
        for name, values in fields.items()
        for value in values
    ]


class GuardedSockets:
    """libcurl asks this for each socket that it wants to connect, and names the address."""

    def __init__(self, guard: AddressGuard) -> None:
        self._guard = guard
        self._opened = self._refused = False

    @property
    def all_refused(self) -> bool:
        return self._refused and not self._opened

    def __call__(self, purpose: int, place: Any) -> socket.socket | int:
        if not self._guard.admits(place.addr[0]):
            self._refused = True
            return pycurl.SOCKET_BAD
        self._opened = True
        try:
            return socket.socket(place.family, place.socktype, place.protocol)
        except OSError:
            return pycurl.SOCKET_BAD
