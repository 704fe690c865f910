"""Which proxy, if any, a request goes through."""

import urllib.request
from contextlib import suppress
from functools import lru_cache
from ipaddress import ip_address, ip_network
from typing import NamedTuple

from ada_url import URL

from spidersvc.connections.credentials import login_in
from spidersvc.protocol.errors import BadInput
from spidersvc.protocol.urls import Origin

_DEFAULT_PORTS = {"http": 80, "https": 443} | dict.fromkeys(
    ("socks4", "socks4a", "socks5", "socks5h"), 1080
)


class Proxy(NamedTuple):
    scheme: str
    address: str  # host:port
    login: bytes | None


@lru_cache(maxsize=256)
def parse_proxy(text: str, name: str = "proxy") -> Proxy:
    whole = text if "://" in text else f"http://{text}"
    with suppress(ValueError):
        url = URL(whole)
        scheme = url.protocol.removesuffix(":")
        if scheme in _DEFAULT_PORTS and url.hostname:
            port = url.port or _DEFAULT_PORTS[scheme]
            return Proxy(scheme, f"{url.hostname}:{port}", login_in(whole))
    # The value is not repeated, as it may hold a password.
    raise BadInput(
        f"{name}: give an http, https or SOCKS proxy, as in http://user:password@host:3128 or "
        "socks5h://host:1080 (percent-encode any / ? or # in the password)",
        "proxy",
    )


class Proxies:
    """The `proxy` argument for every URL, or else what the environment says."""

    def __init__(self, given: str | None) -> None:
        variables = {"all": given} if given else urllib.request.getproxies_environment()
        self._exempt = variables.get("no", "")
        self._by_scheme = {}
        for scheme in ("http", "https"):
            source = scheme if scheme in variables else "all"
            if source in variables:
                name = "proxy" if given else f"{source}_proxy"
                self._by_scheme[scheme] = parse_proxy(variables[source], name)

    def for_origin(self, origin: Origin) -> Proxy | None:
        proxy = self._by_scheme.get(origin.scheme)
        return None if proxy and self._exempt and self._is_exempt(origin) else proxy

    def _is_exempt(self, origin: Origin) -> bool:
        for entry in self._exempt.split(","):
            with suppress(ValueError):
                if ip_address(origin.host) in ip_network(entry.strip(), strict=False):
                    return True
        bypass = urllib.request.proxy_bypass_environment  # type: ignore[attr-defined]
        return bool(bypass(f"{origin.host}:{origin.port}", {"no": self._exempt}))
