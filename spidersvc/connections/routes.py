"""How a request is to reach its server: through which proxy, as whom, and to which addresses."""

from collections.abc import Hashable, Mapping
from contextlib import suppress
from time import monotonic
from typing import NamedTuple

from scrapy import Request

from spidersvc.connections.cookies import Cookies, Session
from spidersvc.connections.credentials import Credentials
from spidersvc.connections.errors import ForbiddenAddress, UnknownHost
from spidersvc.connections.guard import AddressGuard
from spidersvc.connections.lookup import look_up
from spidersvc.connections.meta import ANONYMOUS, ASKED_BY, JAR
from spidersvc.connections.proxies import Proxies, Proxy, parse_proxy
from spidersvc.protocol.urls import origin_of

# Behind a proxy, the guard looks a name up again after this many seconds.
_TRUST_LOOKUP = 60


class Route(NamedTuple):
    url: str  # the request's, with the login's tokens in the place of their blots
    proxy: Proxy | None
    guard: AddressGuard | None  # checks each address before a connection is made
    login: bytes | None  # user:password
    # A login is sent at once, as HTTP Basic. If that was turned down: `digest` or `ntlm`.
    challenge: str | None
    proxy_challenge: str | None
    headers: Mapping[bytes, list[bytes]]  # secret ones, which take the place of the request's own
    session: Session | None
    cookies: Cookies  # the session's, as they are sent
    issuers: bytes | None  # certificates that the server should have sent, as PEM


def is_from_own_site(request: Request) -> bool:
    """False if another site's page made the request: its scripts must not use our login."""
    asker = request.meta.get(ASKED_BY)
    return not asker or origin_of(asker).site == origin_of(request.url).site


class Router:
    def __init__(
        self, proxies: Proxies, credentials: Credentials, guard: AddressGuard | None
    ) -> None:
        self._proxies = proxies
        self._credentials = credentials
        self._guard = guard
        self._admitted: set[str] = set()
        self._admitted_until = 0.0
        self.challenges: dict[Hashable, str] = {}  # by origin or proxy
        self.issuers: dict[str, bytes] = {}  # by origin

    def route(self, request: Request) -> Route:
        origin, proxy = origin_of(request.url), self._proxy_for(request)
        is_own = is_from_own_site(request) and ANONYMOUS not in request.meta
        session = self._credentials.session_for(origin) if is_own else None
        headers = self._credentials.headers if session else {}
        session = request.meta.get(JAR, session)
        return Route(
            self._credentials.with_tokens(request.url, origin) if is_own else request.url,
            proxy,
            None if proxy else self._guard,
            self._credentials.login_for(request.url) if is_own else None,
            self.challenges.get(origin.text),
            self.challenges.get(proxy),
            headers,
            session,
            session.lines if session else [],
            self.issuers.get(origin.text),
        )

    def needs_lookup(self, request: Request) -> bool:
        """Behind a proxy we never see the address, so the guard must look the name up first."""
        if not (self._guard and self._proxy_for(request)):
            return False
        if monotonic() > self._admitted_until:
            self._admitted, self._admitted_until = set(), monotonic() + _TRUST_LOOKUP
        return origin_of(request.url).host not in self._admitted

    async def check_host(self, host: str) -> None:
        """Raises ForbiddenAddress. A name that we cannot look up is left to the proxy."""
        assert self._guard
        with suppress(UnknownHost):
            if not all(map(self._guard.admits, await look_up(host))):
                raise ForbiddenAddress.of(host)
        self._admitted.add(host)

    def _proxy_for(self, request: Request) -> Proxy | None:
        if "proxy" not in request.meta:
            return self._proxies.for_origin(origin_of(request.url))
        return parse_proxy(request.meta["proxy"]) if request.meta["proxy"] else None
