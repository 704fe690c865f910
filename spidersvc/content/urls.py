"""Resolves hrefs as a browser does, and remembers the answers: a site repeats its links."""

import re
import zlib
from collections.abc import Callable
from functools import lru_cache
from urllib.parse import quote_from_bytes, unquote, urlsplit

from ada_url import join_url

OTHER_SCHEME = ""
_REMEMBERED_CHARACTERS = 2_000_000
_ENTRY_OVERHEAD = 100
_HTTP = ("http://", "https://")
_FROM_ORIGIN = ("/", *_HTTP)
_SCHEME = re.compile(r"[\x00-\x20]*(?!https?:)[a-z][a-z0-9+.-]*:", re.IGNORECASE | re.ASCII)
_NOT_ASCII = re.compile(r"[^\x00-\x7f]+")
IMAGE = re.compile(r"\.(?:png|jpe?g|gif|webp|avif|svg|ico)(?:[?#]|$)", re.IGNORECASE)


def resolve(href: str, base: str, charset: str = "utf-8") -> str | None:
    """The http(s) URL without its fragment; OTHER_SCHEME; or None if `href` does not parse."""
    if not href.isascii() and "?" in href and not charset.startswith("utf-"):
        path, mark, query = href.partition("?")
        href = path + mark + _NOT_ASCII.sub(lambda run: _escape(run[0], charset), query)
    try:
        url = join_url(base, href)
    except ValueError:
        return OTHER_SCHEME if _SCHEME.match(href) else None
    return url.partition("#")[0] if url.startswith(_HTTP) else OTHER_SCHEME


@lru_cache(maxsize=64)
def site_of(url: str) -> str:
    return urlsplit(url).netloc.rpartition("@")[2].removeprefix("www.")


def name_of(source: str, resolve: Callable[[str], str | None]) -> str:
    """Of something that a page loads: its URL or, if it has none, its start and a checksum."""
    if not source.startswith("data:") and (url := resolve(source)):
        return url
    return f"{source[:30]}… ({zlib.crc32(source.encode(errors='replace')):08x})"


def _escape(text: str, charset: str) -> str:
    """A query is sent in the page's charset, and what that lacks as `&#N;`."""
    escaped = []
    for letter in text:
        try:
            data = letter.encode(charset)
        except UnicodeError:
            escaped.append(f"%26%23{ord(letter)}%3B")
        else:
            escaped.append(quote_from_bytes(data, safe="!$%&()*+,/:;=?@[\\]^`{|}"))
    return "".join(escaped)


class Resolver:
    def __init__(self) -> None:
        self._known: dict[tuple[str, str], dict[str, str | None]] = {}
        self._size = 0

    def against(self, base: str, charset: str) -> Callable[[str], str | None]:
        """`resolve` for one page, whose base URL is in its standard form."""
        if not base.startswith(_HTTP):
            return lambda href: resolve(href, base, charset)
        if self._size > _REMEMBERED_CHARACTERS:
            self._known.clear()
            self._size = 0
        path = base.partition("#")[0].partition("?")[0]
        folder = path[: path.rfind("/") + 1]
        origin = folder[: folder.find("/", len("https://"))]
        in_folder = self._known.setdefault((folder, charset), {})
        in_origin = self._known.setdefault((origin, charset), {})
        self._size += len(folder) + _ENTRY_OVERHEAD

        def remembering(href: str) -> str | None:
            url = in_folder.get(href) or in_origin.get(href)
            if url is None:
                url = resolve(href, base, charset)
                if href.startswith(_FROM_ORIGIN):
                    in_origin[href] = url
                elif href and href[0] > " " and href[0] not in "?#" and ":" not in href:
                    in_folder[href] = url
                self._size += len(href) + len(url or "") + _ENTRY_OVERHEAD
            return url

        return remembering


def file_name(source: str) -> str:
    """The last part of a file's address, with its escapes decoded."""
    if source.startswith(("data:", "blob:")):
        return ""
    path, _, query = source.partition("#")[0].partition("?")
    # An image service has the file in its query: /image?url=%2Flogo.png&w=640
    named = [value for value in map(unquote, re.split("[&=]", query)) if IMAGE.search(value)]
    return (named[0] if named else unquote(path)).rpartition("/")[2]
