"""Cookies, which last for one chain of redirects. libcurl parses and matches them.

So every page is read as a first-time visitor sees it. With one jar for the job, a link such as
`?lang=fr` would change whichever pages happened to be fetched after it.
"""

from collections.abc import Mapping

from scrapy import Request

from spidersvc.connections.meta import COOKIES
from spidersvc.frontier.urls import origin_of

# Each is a line of a Netscape cookies.txt, decoded as Latin-1.
Cookies = list[str]

MOST_COOKIES = 100


def cookie_line(domain: str, name: str, value: str, path: str = "/", secure: bool = False) -> str:
    """A session cookie. A domain that starts with a dot covers its subdomains too."""
    below = str(domain.startswith(".")).upper()
    return "\t".join((domain, below, path, str(secure).upper(), "0", name, value))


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
            _text(cookie.get("domain") or host),
            _text(cookie["name"]),
            _text(cookie["value"]),
            _text(cookie.get("path") or "/"),
            bool(cookie.get("secure")),
        )
        for cookie in given
    ]


def _text(value: object) -> str:
    return (value if isinstance(value, bytes) else str(value).encode()).decode("latin-1")
