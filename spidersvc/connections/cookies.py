"""Cookies, which libcurl parses. Only a login's outlast one chain of redirects.

So every page is read as a first-time visitor sees it. With one jar for the job, a link such as
`?lang=fr` would change whichever pages happened to be fetched after it.
"""

import asyncio
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from time import time
from typing import Any

from scrapy import Request

from spidersvc.connections.meta import COOKIES
from spidersvc.protocol.urls import origin_of, target_of

# Each is a line of a Netscape cookies.txt, decoded as Latin-1.
Cookies = list[str]

MOST_COOKIES = 100
# A script reads such a cookie, and repeats it in a header.
ANTI_FORGERY = re.compile("[cx]srf", re.IGNORECASE)
_WAIT_FOR_RENEWAL = 5.0
_HTTP_ONLY = "#HttpOnly_"


def cookie_line(
    domain: str,
    name: str,
    value: str,
    path: str = "/",
    secure: bool = False,
    http_only: bool = False,
) -> str:
    """A session cookie. A domain that starts with a dot covers its subdomains too."""
    below = str(domain.startswith(".")).upper()
    return "\t".join(
        (_HTTP_ONLY * http_only + domain, below, path, str(secure).upper(), "0", name, value)
    )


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

    def renew(self, sent: Cookies, after: Cookies, headers: Iterable[bytes]) -> Cookies:
        """Update the session from an answer's cookies and Set-Cookie `headers`.

        Returns the cookies that are not its own. A new cookie is the session's if it is HttpOnly.
        One like `lang=fr` is not.
        """
        names = {_name(line) for line in sent}
        ours = [line for line in after if _name(line) in names or line.startswith(_HTTP_ONLY)]
        # An answer to cookies that have been replaced since must not undo that.
        if sent is self.lines and not _values(ours) <= _values(sent):
            # The site may name another domain or path than we guessed for a Cookie header.
            fresh = [line for line in ours if not _values([line]) <= _values(sent)]
            renewed = {_name(line) for line in fresh}
            self.lines = [line for line in sent if _name(line) not in renewed] + fresh
        return [line for line in after if line not in ours]


class Jar(Session):
    """For a few requests in a row. Like a browser, it keeps and drops whatever it is told to."""

    def renew(self, sent: Cookies, after: Cookies, headers: Iterable[bytes]) -> Cookies:
        named = {header.partition(b"=")[0].strip().decode("latin-1") for header in headers}
        self.lines = [line for line in self.lines if _name(line) not in named] + after
        return []


def with_session(header: bytes, session: Cookies, url: str) -> bytes:
    """A request's Cookie header, with the session's cookies for its URL.

    libcurl could add them, but it drops those past 8 kB, which one sign-on token can fill.
    """
    path = target_of(url).partition("?")[0]
    ours = [
        (name, value)
        for _, _, folder, _, _, name, value in _of_host(session, url)
        if path == folder or path.startswith(folder.rstrip("/") + "/")
    ]
    theirs = _pairs(header)
    # A page's script has to send the same one as it has put into its header.
    ours = [pair for pair in ours if not (ANTI_FORGERY.search(pair[0]) and pair[0] in dict(theirs))]
    return _header([*ours, *(pair for pair in theirs if pair[0] not in dict(ours))])


def without_session(header: bytes, session: Cookies) -> bytes:
    names = set(map(_name, session))
    return _header(pair for pair in _pairs(header) if pair[0] not in names)


def for_scripts(session: Cookies, url: str) -> list[dict[str, Any]]:
    """Those that a page may read, as Chromium takes them: for this one host."""
    origin = origin_of(url)
    return [
        {"url": origin.text, "path": path, "secure": origin.scheme == "https"}
        | {"name": name, "value": value.encode("latin-1").decode(errors="replace")}
        for domain, _, path, _, _, name, value in _of_host(session, url)
        if not domain.startswith(_HTTP_ONLY)
    ]


def _of_host(lines: Cookies, url: str) -> Iterator[list[str]]:
    """The fields of the cookies that are good for the URL's host, the longest path first."""
    origin = origin_of(url)
    is_safe = origin.scheme == "https" or origin.host in ("localhost", "127.0.0.1", "::1")
    for fields in sorted((line.split("\t", 6) for line in lines), key=lambda each: -len(each[2])):
        domain, below, _, secure, expires = fields[:5]
        domain = domain.removeprefix(_HTTP_ONLY).lstrip(".")
        is_here = origin.host == domain or (below == "TRUE" and origin.host.endswith(f".{domain}"))
        if is_here and (is_safe or secure != "TRUE") and not 0 < int(expires) < time():
            yield fields


def _pairs(header: bytes) -> list[tuple[str, str]]:
    parts = (part.strip().partition("=") for part in header.decode("latin-1").split(";"))
    return [(name, value) for name, _, value in parts if name]


def _header(pairs: Iterable[tuple[str, str]]) -> bytes:
    return "; ".join(map("=".join, pairs)).encode("latin-1")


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
