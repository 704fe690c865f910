"""How a request is to reach its server: through which proxy, as whom, and to which addresses."""

from collections.abc import Hashable
from contextlib import suppress
from time import monotonic
from typing import NamedTuple

from scrapy import Request

from spidersvc.connections.credentials import Credentials
from spidersvc.connections.errors import ForbiddenAddress, UnknownHost
from spidersvc.connections.guard import AddressGuard
from spidersvc.connections.lookup import look_up
from spidersvc.connections.proxies import Proxies, Proxy, parse_proxy
from spidersvc.frontier.urls import origin_of

# Behind a proxy, the guard looks a name up again after this many seconds.
_TRUST_LOOKUP = 60


class Route(NamedTuple):
    proxy: Proxy | None
    guard: AddressGuard | None  # judges the address that is connected to
    login: bytes | None  # user:password
    # A login is sent at once, as HTTP Basic. If that was turned down: `digest` or `ntlm`.
    challenge: str | None
    proxy_challenge: str | None
    issuers: bytes | None  # certificates that the server should have sent, as PEM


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
        origin = origin_of(request.url)
        if "proxy" in request.meta:
            proxy = parse_proxy(request.meta["proxy"]) if request.meta["proxy"] else None
        else:
            proxy = self._proxies.for_origin(origin)
        return Route(
            proxy,
            None if proxy else self._guard,
            self._credentials.login_for(request.url),
            self.challenges.get(origin.text),
            self.challenges.get(proxy),
            self.issuers.get(origin.text),
        )

    def needs_lookup(self, route: Route, host: str) -> bool:
        """A proxy connects in our place, so the guard has to judge the name beforehand."""
        if not (route.proxy and self._guard):
            return False
        if monotonic() > self._admitted_until:
            self._admitted, self._admitted_until = set(), monotonic() + _TRUST_LOOKUP
        return host not in self._admitted

    async def judge(self, host: str) -> None:
        """Raises ForbiddenAddress. A name that only the proxy can look up is its to judge."""
        assert self._guard
        with suppress(UnknownHost):
            if not all(map(self._guard.admits, await look_up(host))):
                raise ForbiddenAddress.of(host)
        self._admitted.add(host)
