"""URL identity: the WHATWG serialisation, without credentials or a fragment that is no route."""

import re
from functools import lru_cache
from typing import NamedTuple

from ada_url import join_url, normalize_url

from spidersvc.protocol.limits import MAX_URL_LENGTH
from spidersvc.protocol.text import printable, without_credentials

_ORIGIN = re.compile(r"[^/]*//[^/?#]*")
# `localhost:8080/a` and `me:secret@example.com` have no scheme, but `javascript:go()` has.
_SCHEME = re.compile(
    r"https?:|mailto:|[a-z0-9.+-]+://|[a-z][a-z0-9+-]*:(?!\d+(?:[/?#]|$)|[^/?#]*@)", re.IGNORECASE
)
# Endings of pages and documents. None is a top-level domain.
FILE_NAME = re.compile(
    r"\.([sx]?html?|php\d?|aspx?|jsp|cfm|cgi|pdf|txt|xml|docx?|xlsx?|jpe?g|png)$", re.IGNORECASE
)
# With a port; or with a dot and a top-level domain; or a whole IP address.
_PLAIN_HOST = re.compile(r"localhost|.+:\d+|.+\.[^.\d][^.]+\.?|\d+(\.\d+){3}|\[.+\]")
INDEX_FILE = re.compile(
    r"/(?:index|default)\.(?:[sx]?html?|php\d?|aspx?|jsp|cfm|cgi)$", re.IGNORECASE
)
_ROUTE = re.compile(r"#(?:!/?|/)[^/?#].*")  # `#/`, `#!` and `#!/` alone are the page itself
_HEADING = re.compile(r"\?id=[^&]*$")  # as in docsify's `#/guide?id=heading`
_DEFAULT_PORTS = {"http": 80, "https": 443}


class Origin(NamedTuple):
    text: str  # https://example.com:8443
    scheme: str
    authority: str  # as in the Host header
    host: str  # without brackets or a final dot
    port: int
    site: str  # the same for http and https, and with or without `www.`


@lru_cache(maxsize=256)  # Each step of a URL's way asks again.
def origin_of(url: str) -> Origin:
    found = _ORIGIN.match(url)
    return _parse_origin(found[0] if found else url)


@lru_cache(maxsize=2048)
def _parse_origin(text: str) -> Origin:
    scheme, _, authority = identity(text).removesuffix("/").partition("://")
    name, port = authority, ""
    if ":" in authority and not authority.endswith("]"):
        name, _, port = authority.rpartition(":")
    name = name.removesuffix(".")
    site = name.removeprefix("www.")
    return Origin(
        f"{scheme}://{authority}",
        scheme,
        authority,
        name.strip("[]"),
        int(port or _DEFAULT_PORTS[scheme]),
        f"{site}:{port}" if port else site,
    )


@lru_cache(maxsize=256)
def target_of(url: str) -> str:
    """The path and query, as they go into the request line."""
    found = _ORIGIN.match(url)
    target = url[found.end() if found else 0 :].partition("#")[0]
    return target if target.startswith("/") else f"/{target}"


def name_of(url: str) -> str:
    """The last part of the path but for an index file, in lower case. The home page has none."""
    path = INDEX_FILE.sub("", target_of(url).partition("?")[0])
    return path.rstrip("/").rpartition("/")[2].lower()


def parameters_of(url: str) -> list[tuple[str, str]]:
    """The names and values in the query, as written. Older software separates them with `;`."""
    query = url.partition("#")[0].partition("?")[2]
    parts = (part.partition("=") for part in query.replace(";", "&").split("&") if part)
    return [(name, value) for name, _, value in parts]


def route_of(url: str) -> str:
    """The fragment with its `#`, if scripts show another page for it, and otherwise nothing."""
    found = _ROUTE.fullmatch("".join(url.partition("#")[1:]))
    return _HEADING.sub("", found[0]) if found else ""


def with_scheme(typed: str) -> str:
    return typed if _SCHEME.match(typed) else f"https://{typed.removeprefix('//')}"


def listed_identity(typed: str) -> str:
    """Like `identity`, for a line of a list, where `Total` or `about.html` is no host to call."""
    whole = with_scheme(typed)
    if whole != typed:
        authority = re.split(r"[/?#]", whole.removeprefix("https://"), maxsplit=1)[0]
        user, at, host = authority.rpartition("@")
        if not _PLAIN_HOST.fullmatch(host) or FILE_NAME.search(host) or (at and ":" not in user):
            raise ValueError("This is not a URL. If it is meant as one, start it with https://.")
    return identity(whole)


def _serialise(url: str, base: str | None = None) -> str:
    try:
        whole = join_url(base, url) if base else normalize_url(url)
    except ValueError:
        raise ValueError("This is not a valid URL.") from None
    if not whole.startswith(("http://", "https://")):
        raise ValueError("Only http and https URLs are fetched.")
    return str(whole)


def identity(url: str, base: str | None = None) -> str:
    """Raises ValueError, with a sentence, for a URL that cannot be fetched."""
    whole = _serialise(url, base)
    return checked(whole.partition("#")[0] + route_of(whole) if "#" in whole else whole)


def checked(serialised: str) -> str:
    """The identity of an http(s) URL that is already serialised and has no fragment but a route."""
    if len(serialised) > MAX_URL_LENGTH:
        raise ValueError(f"The URL is longer than {MAX_URL_LENGTH:,} characters.")
    if "@" not in serialised:
        return serialised
    scheme, _, authority, rest = serialised.split("/", 3)
    return f"{scheme}//{authority.rpartition('@')[2]}/{rest}"


def shown(bad_url: str) -> str:
    """A URL that cannot be fetched, as its row has it."""
    text = printable(without_credentials(bad_url))
    return text if len(text) <= MAX_URL_LENGTH else f"{text[:MAX_URL_LENGTH]}…"
