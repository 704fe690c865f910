"""Plain text, and formats that a browser shows as such: JSON, XML, scripts."""

import re
from dataclasses import replace
from urllib.parse import urlsplit

from w3lib.encoding import html_to_unicode

from spidersvc.content.body import Body
from spidersvc.content.data import decoded_json, decoded_xml
from spidersvc.content.matching.matcher import Matcher
from spidersvc.content.media import media_type
from spidersvc.content.text import BLOCK_END, tidy
from spidersvc.content.urls import Resolver
from spidersvc.evidence.page import PageContent

_TABLES = ("csv", "tsv", "tab-separated-values", "excel")
_CARDS = ("calendar", "vcard", "ics", "vcf")
_CONTINUED = re.compile(
    r"\r?\n[ \t]"
)  # Cards and calendars break a long line anywhere, even in a word.
_ESCAPE = re.compile(r"\\([,;nN])")
_WORD_XML = re.compile(r'<\?mso-application progid="(?:Word|PowerPoint)')
_AS_XML = "It is an Office document in XML. Its markup was counted too, and may split words."


def read_plain(body: Body, matcher: Matcher, resolver: Resolver) -> PageContent:
    source = html_to_unicode(body.content_type, body.data, url=body.url)[1].replace(BLOCK_END, "")
    kind = _kind(body) if matcher.criteria.look_in != "html" else ""
    if kind.endswith("json"):
        source = decoded_json(source)
    elif kind.endswith(("xml", "rss")):
        source = decoded_xml(source)
    elif kind.endswith(_TABLES):
        source = _by_records(source)
    elif kind.endswith(_CARDS):
        source = _CONTINUED.sub("", source).replace("\n", BLOCK_END)
        source = _ESCAPE.sub(lambda found: " " if found[1] in "nN" else found[1], source)
    text = tidy(source)
    content = PageContent(None, *matcher.tally(text, text.words()))
    if _WORD_XML.search(source, 0, 200):
        return replace(content, unread=_AS_XML)
    return content


def _kind(body: Body) -> str:
    """The media type or, where that only says "download", the ending of the file's name."""
    media = media_type(body.content_type)
    if media.endswith(("octet-stream", "download")):
        return urlsplit(body.url).path.rpartition(".")[2].lower()
    return media


def _by_records(table: str) -> str:
    """A line end within quotes is part of a cell."""
    pieces = table.split('"')
    pieces[::2] = [piece.replace("\n", BLOCK_END) for piece in pieces[::2]]
    return '"'.join(pieces)
