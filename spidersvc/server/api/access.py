"""Who is calling, and from where."""

import hashlib
import ipaddress
import socket
import time
from collections import Counter
from typing import Any

from spidersvc.protocol.jobs import ADMIN
from spidersvc.server.api.replies import Refusal
from spidersvc.server.clients import ClientRecord, Clients, same
from spidersvc.server.options import Options

COOKIE_SECONDS = 400 * 86_400
GUESSES_PER_MINUTE = 30
CHALLENGE = 'Basic realm="spidersvc", charset="UTF-8"'


def header(request: Any, name: str) -> str:
    return (request.getHeader(name.encode()) or b"").decode("latin-1")


def _address(text: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(text.strip("[] "))
    except ValueError:
        return None


def is_loopback(host: str) -> bool:
    address = _address(host)
    return address.is_loopback if address else host == "localhost"


class Allowance:
    """Counts how often each address does something, up to `most` times in a period."""

    def __init__(self, most: int, seconds: float) -> None:
        self._most, self._seconds = most, seconds
        self._used: Counter[str] = Counter()
        self._since = time.monotonic()

    def is_spent(self, address: str) -> bool:
        if time.monotonic() - self._since > self._seconds:
            self._used, self._since = Counter(), time.monotonic()
        return self._used[address] >= self._most

    def spend(self, address: str) -> None:
        self._used[address] += 1


class Access:
    def __init__(self, options: Options, clients: Clients) -> None:
        self._clients = clients
        self._names = {"localhost", *options.host_name}
        if public := not is_loopback(options.bind):
            self._names |= {options.bind.lower(), socket.gethostname().lower()}
        # With --host-name there is a proxy in front, so callers may come from anywhere.
        self.invite_always = public or bool(options.host_name) or self._clients.invite_was_set
        self._guesses = Allowance(GUESSES_PER_MINUTE, 60)
        # Cookies ignore ports, so two services on one machine need two names.
        instance = hashlib.sha256(self._clients.admin.webhook_secret.encode()).hexdigest()[:8]
        self._cookie = f"spidersvc-{instance}"

    def check_host(self, request: Any) -> None:
        """Against DNS rebinding, where another web site points its own name at our address."""
        name = request.getRequestHostname().decode("latin-1").lower().rstrip(".")
        if not _address(name) and name not in self._names:
            raise Refusal(403, "unknown host name; the operator can add it with --host-name")

    def check_origin(self, request: Any) -> None:
        origin = header(request, "Origin").lower()
        foreign = origin and origin.partition("://")[2] != header(request, "Host").lower()
        if foreign or header(request, "Sec-Fetch-Site") in ("cross-site", "same-site"):
            raise Refusal(403, "other web sites may not call this service")

    def address(self, request: Any) -> str:
        peer = request.getClientAddress().host
        # Only a proxy on this machine is believed, and only the entry that it added itself.
        forwarded = header(request, "X-Forwarded-For").rpartition(",")[2]
        address = (is_loopback(peer) and _address(forwarded)) or _address(peer)
        if isinstance(address, ipaddress.IPv6Address):
            return str(ipaddress.ip_network((int(address), 64), strict=False))
        return str(address)

    def invite_required(self, request: Any) -> bool:
        proxied = ("Forwarded", "X-Forwarded-For", "X-Forwarded-Proto", "X-Real-IP", "Via")
        return self.invite_always or any(header(request, name) for name in proxied)

    def check_invite(self, request: Any, invite: str | None) -> None:
        if not self.invite_required(request):
            return
        if not invite:
            raise Refusal(403, "this service needs an invite code from its operator", "invite")
        if not self._guess(request, same(invite.strip(), self._clients.invite)):
            raise Refusal(403, "the invite code is wrong", "invite")

    def _guess(self, request: Any, right: bool) -> bool:
        """Returns `right`, but limits wrong attempts: the operator's secret may be short."""
        address = self.address(request)
        if self._guesses.is_spent(address):
            raise Refusal(429, "too many wrong passwords or codes; try again in a minute")
        if not right:
            self._guesses.spend(address)
        return right

    def caller(self, request: Any) -> ClientRecord | None:
        if not header(request, "Authorization"):
            return self._clients.with_session(*self.session(request))
        name, secret = self.credentials(request)
        client = self._clients.with_secret(name, secret)
        if name == ADMIN:
            self._guess(request, client is not None)
        return client

    def credentials(self, request: Any) -> tuple[str, str]:
        name, secret = request.getUser(), request.getPassword()
        return name.decode(errors="replace"), secret.decode(errors="replace")

    def session(self, request: Any) -> tuple[str, str]:
        cookie = (request.getCookie(self._cookie.encode()) or b"").decode("latin-1")
        client_id, _, token = cookie.partition(".")
        return client_id, token

    def proof(self, request: Any) -> str:
        """The secret or session token with which the caller came."""
        given = self.credentials if header(request, "Authorization") else self.session
        return given(request)[1]

    def set_cookie(self, request: Any, value: str) -> None:
        """An empty value ends the cookie. With no path, it stays within a proxy's prefix."""
        request.addCookie(
            self._cookie,
            value,
            max_age=str(COOKIE_SECONDS if value else 0),
            secure=header(request, "X-Forwarded-Proto") == "https",
            httpOnly=True,
            sameSite="strict",
        )

    def wants_challenge(self, request: Any) -> bool:
        """A browser would answer the challenge with a password dialog over our page."""
        return not (
            header(request, "X-Requested-With")
            or header(request, "Sec-Fetch-Site") == "same-origin"
            or "text/event-stream" in header(request, "Accept")
            or self.session(request)[0]
        )
