"""Cookies, which libcurl parses and matches. Only a login's outlast one chain of redirects.

So every page is read as a first-time visitor sees it. With one jar for the job, a link such as
`?lang=fr` would change whichever pages happened to be fetched after it.
"""

import asyncio
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from scrapy import Request

from spidersvc.connections.meta import COOKIES
from spidersvc.protocol.urls import origin_of

# Each is a line of a Netscape cookies.txt, decoded as Latin-1.
Cookies = list[str]

MOST_COOKIES = 100
_WAIT_FOR_RENEWAL = 5.0


def cookie_line(domain: str, name: str, value: str, path: str = "/", secure: bool = False) -> str:
    """A session cookie. A domain that starts with a dot covers its subdomains too."""
    below = str(domain.startswith(".")).upper()
    return "\t".join((domain, below, path, str(secure).upper(), "0", name, value))


class Session:
    """The cookies of a login to one site, kept up as the site renews them."""

    def __init__(self, lines: Cookies) -> None:
        self.lines = lines
        self._on_the_wire: set[asyncio.Future[None]] = set()

    @contextmanager
    def sending(self) -> Iterator[None]:
        self._on_the_wire.add(ended := asyncio.get_running_loop().create_future())
        try:
            yield
        finally:
            self._on_the_wire.remove(ended)
            ended.set_result(None)

    async def is_being_renewed(self, sent: Cookies) -> bool:
        """Whether an answer that is still on its way replaces the cookies that were `sent`."""
        if sent is not self.lines or not self._on_the_wire:
            return False
        await asyncio.wait(self._on_the_wire, timeout=_WAIT_FOR_RENEWAL)
        return sent is not self.lines

    def renew(self, sent: Cookies, after: Cookies) -> Cookies:
        """Update the session from the cookies `after` a request. Returns those not its own.

        A new cookie is the session's if it is HttpOnly. One like `lang=fr` is not.
        """
        names = {_name(line) for line in sent}
        ours = [line for line in after if _name(line) in names or line.startswith("#HttpOnly_")]
        # An answer to cookies that have been replaced since must not undo that.
        if sent is self.lines and not _values(ours) <= _values(sent):
            # The site may name another domain or path than we guessed for a Cookie header.
            fresh = [line for line in ours if not _values([line]) <= _values(sent)]
            renewed = {_name(line) for line in fresh}
            self.lines = [line for line in sent if _name(line) not in renewed] + fresh
        return [line for line in after if line not in ours]


def _name(line: str) -> str:
    return line.split("\t")[5]


def _values(lines: Cookies) -> set[tuple[str, ...]]:
    return {tuple(line.split("\t")[5:]) for line in lines}


def cookies_of(request: Request) -> Cookies:
    """Those from earlier redirects, and those that a middleware put in `request.cookies`."""
    lines: Cookies = request.meta.get(COOKIES, [])
    if not (given := request.cookies):
        return lines
    host = origin_of(request.url).host
    if isinstance(given, Mapping):
        given = [{"name": name, "value": value} for name, value in given.items()]
    return lines + [
        cookie_line(
            latin1(cookie.get("domain") or host),
            latin1(cookie["name"]),
            latin1(cookie["value"]),
            latin1(cookie.get("path") or "/"),
            bool(cookie.get("secure")),
        )
        for cookie in given
    ]


def latin1(value: object) -> str:
    return (value if isinstance(value, bytes) else str(value).encode()).decode("latin-1")
