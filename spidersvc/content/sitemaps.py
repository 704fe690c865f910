"""Sitemaps in all the forms that the protocol allows: XML, indexes, feeds and text."""

import gzip
import io
import re
import zlib
from dataclasses import dataclass, field
from xml.parsers import expat

from w3lib.encoding import html_to_unicode

# The protocol's own limits for one file.
MAX_BYTES = 50 * 1024 * 1024
MAX_ENTRIES = 50_000
_MAX_DEPTH = 100

_ROOTS = {"urlset", "sitemapindex", "rss", "feed", "RDF"}
# Where a URL stands, as the last two element names. Some generators leave out `loc`.
_PAGES = {("url", "loc"), ("urlset", "url"), ("item", "link")}
_SITEMAPS = {("sitemap", "loc"), ("sitemapindex", "sitemap")}
_OTHERS = ("alternate", "amphtml")
# Escaping every other "&" mends the commonest fault, and leaves no entity that could expand.
_BARE_AMPERSAND = re.compile(
    r"(<!\[CDATA\[.*?(?:\]\]>|\Z))|&(?!(?:amp|lt|gt|quot|apos|#\d+|#x[0-9a-fA-F]+);)", re.DOTALL
)
_XML_START = re.compile(r"<(?:\?xml|(?:\w+:|!DOCTYPE )?(?:urlset|sitemapindex))\b")
_LINE = re.compile(r"\S[^\r\n]*")
_URL = re.compile(r"https?://", re.IGNORECASE)


@dataclass
class Sitemap:
    pages: list[str] = field(default_factory=list)
    sitemaps: list[str] = field(default_factory=list)
    problem: str | None = None


class _Stop(Exception):
    """Reading ends here. The message is the sitemap's problem."""


def parse_sitemap(body: bytes, url: str) -> Sitemap:
    """All that can be read of a sitemap, and a sentence if that is not the whole."""
    sitemap = Sitemap()
    # A .gz file that the server compresses again arrives in two layers.
    for _ in range(2):
        if body.startswith(b"\x1f\x8b"):
            body = _inflate(body, sitemap)
    if len(body) > MAX_BYTES:
        body = body[:MAX_BYTES]
        sitemap.problem = "The sitemap is larger than the protocol's 50 MiB; the rest is not read."
    text = html_to_unicode(None, body, url=url)[1].lstrip("\ufeff \t\r\n")
    # A server's warnings may come before the XML.
    start = _XML_START.search(text, 0, 4096)
    xml = _XmlReader(sitemap)
    try:
        if start or text.startswith("<"):
            xml.read(text[start.start() if start else 0 :])
        else:
            _read_lines(text, sitemap)
    except _Stop as stop:
        sitemap.problem = sitemap.problem or str(stop)
    listed = {"", *sitemap.pages}
    sitemap.pages += [url for url in xml.alternates if url not in listed]
    return sitemap


def _inflate(body: bytes, sitemap: Sitemap) -> bytes:
    data = bytearray()
    try:
        with gzip.GzipFile(fileobj=io.BytesIO(body)) as stream:
            while len(data) <= MAX_BYTES and (piece := stream.read1(1 << 16)):
                data += piece
    except (OSError, EOFError, zlib.error):
        sitemap.problem = "The sitemap's gzip is damaged or cut short."
    return bytes(data)


def _add(sitemap: Sitemap, urls: list[str], url: str) -> None:
    if url := url.strip():
        if len(sitemap.pages) + len(sitemap.sitemaps) == MAX_ENTRIES:
            raise _Stop(
                f"The sitemap has more than the protocol's {MAX_ENTRIES:,} URLs; "
                "the rest are not read."
            )
        urls.append(url)


def _read_lines(text: str, sitemap: Sitemap) -> None:
    if sitemap.problem:
        text = text[: text.rfind("\n") + 1]  # the last line may be half a URL
    others = 0
    for line in _LINE.finditer(text):
        if _URL.match(line[0]):
            _add(sitemap, sitemap.pages, line[0])
        elif (others := others + 1) > MAX_ENTRIES:
            break
    if not sitemap.pages:
        raise _Stop("This is not a sitemap." if others else "The sitemap is empty.")
    if others:
        raise _Stop(f"Lines of the sitemap that are no URL were left out: {others:,}.")


class _XmlReader:
    def __init__(self, sitemap: Sitemap) -> None:
        self._sitemap = sitemap
        self._path: list[str] = []
        self._prefix = ""
        self._text: list[str] = []
        self.alternates: dict[str, None] = {}  # pages in other languages, which may not be listed

    def read(self, text: str) -> None:
        parser = expat.ParserCreate()
        parser.buffer_text = True
        parser.StartElementHandler = self._start
        parser.EndElementHandler = self._end
        parser.CharacterDataHandler = self._text.append
        parser.EntityDeclHandler = self._refuse_entity
        try:
            parser.Parse(_BARE_AMPERSAND.sub(lambda found: found[1] or "&amp;", text), True)
        except expat.ExpatError as error:
            if not self._path and not self._sitemap.pages and not self._sitemap.sitemaps:
                raise _Stop("This is not a sitemap.") from None
            cause = expat.ErrorString(error.code)
            raise _Stop(f"The sitemap's XML breaks off at line {error.lineno}: {cause}.") from None

    def _refuse_entity(self, *_: object) -> None:
        self._sitemap.problem = "The sitemap declares XML entities, which are not expanded."

    def _start(self, tag: str, attributes: dict[str, str]) -> None:
        prefix, _, name = tag.rpartition(":")
        if not self._path:
            if name not in _ROOTS:
                raise _Stop("This is not a sitemap.")
            self._prefix = prefix
        elif len(self._path) > _MAX_DEPTH:
            raise _Stop("The sitemap's XML is nested too deeply.")
        # An extension's element, like image:loc, keeps its prefix and so matches nothing.
        self._path.append(name if prefix in ("", self._prefix) else tag)
        self._text.clear()
        if self._path[-2:] == ["entry", "link"] and attributes.get("rel") in (None, "alternate"):
            _add(self._sitemap, self._sitemap.pages, attributes.get("href", ""))
        elif self._path[-2:-1] == ["url"] and name == "link" and attributes.get("rel") in _OTHERS:
            self.alternates[attributes.get("href", "").strip()] = None

    def _end(self, _: str) -> None:
        place = tuple(self._path[-2:])
        if place in _PAGES:
            _add(self._sitemap, self._sitemap.pages, "".join(self._text))
        elif place in _SITEMAPS:
            _add(self._sitemap, self._sitemap.sitemaps, "".join(self._text))
        self._text.clear()
        self._path.pop()
