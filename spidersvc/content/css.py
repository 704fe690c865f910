"""Stylesheets: the text that they put on a page, and the files that they load."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

import tinycss2
from tinycss2.bytes import decode_stylesheet_bytes

from spidersvc.content.backstop.phrases import Phrase
from spidersvc.content.body import Body
from spidersvc.content.extract import Extract
from spidersvc.content.matching.matcher import Matcher
from spidersvc.content.pictures.in_files import written_in
from spidersvc.content.svg import texts_written_in
from spidersvc.content.urls import Resolver, file_name, name_of
from spidersvc.evidence.page import PageContent
from spidersvc.evidence.pictures import Picture

_SHOW_STRINGS = ("content", "quotes", "list-style", "list-style-type")
_SHOW_NO_PICTURE = ("src", "cursor", "behavior", "filter", "clip-path", "fill", "stroke")
_ICON_BYTES = 1024  # A smaller picture that is written into the CSS is an arrow or a tick.
# A declaration, an at-rule or a selector, and the sign that ends it.
_STATEMENT = re.compile(
    r"""((?:[^;{}"'/(\\]++|"(?:[^"\\\n]++|\\.)*+"?|'(?:[^'\\\n]++|\\.)*+'?|/\*.*?(?:\*/|\Z)"""
    r"""|(?<=url)\([^"'()]*+|\\.?|[/(])++)([;{}]?)""",
    re.DOTALL | re.IGNORECASE,
)
_WORTH_PARSING = re.compile(r"""["']|url\(|content\s*+:.{0,40}var\(""", re.IGNORECASE)
# A site repeats its styles on every page.
_parse, _SHORT = tinycss2.parse_blocks_contents, 500
_parse_again = lru_cache(maxsize=2000)(_parse)


@dataclass
class Style:
    texts: list[str] = field(default_factory=list)
    spare_texts: list[str] = field(default_factory=list)  # of variables that other styles may show
    loads: list[tuple[str, str]] = field(default_factory=list)  # a kind, and a URL as written

    def take_written(self) -> list[Picture]:
        """The pictures that are written into it. They are no longer among its `loads`."""
        written = (url for _, url in dict.fromkeys(self.loads) if len(url) > _ICON_BYTES)
        pictures = list(filter(None, map(written_in, written)))
        self.loads = [load for load in self.loads if not load[1].startswith("data:")]
        return pictures

    def things(self, resolve: Callable[[str], str | None]) -> list[tuple[str, str]]:
        """As in `PageContent.unexamined`."""
        loads = dict.fromkeys(self.loads)
        return [(kind, name_of(url, resolve)) for kind, url in loads if _may_show_text(url)]


def style_of(source: str) -> Style:
    """Of a stylesheet, or of the declarations in a `style` attribute."""
    style, variables = Style(), []
    shown_variables: set[str] = set()
    for node in _statements(source):
        if node.type == "at-rule" and node.lower_at_keyword == "import":
            imports = [*_urls(node.prelude), *_strings(node.prelude)][:1]
            style.loads += [("stylesheet", url) for url in imports]
        elif node.type == "declaration" and node.lower_name not in _SHOW_NO_PICTURE:
            style.loads += [("picture", url) for url in _urls(node.value)]
            if node.lower_name in _SHOW_STRINGS:
                style.texts.append("".join(_strings(node.value)))
                shown_variables.update(_variables(node.value))
            elif node.name.startswith("--"):
                variables.append((node.name, "".join(_strings(node.value))))
    style.texts += [text for name, text in variables if name in shown_variables]
    style.spare_texts = [
        text for name, text in variables if name not in shown_variables and "font" not in name
    ]
    return style


def read_stylesheet(body: Body, matcher: Matcher, resolver: Resolver) -> PageContent:
    charset = body.content_type.lower().partition("charset=")[2].strip("\"' ;") or None
    style = style_of(decode_stylesheet_bytes(body.data, charset)[0])
    extract = Extract()
    for text in style.texts:
        extract.label("CSS content", text)
    extract.held += [("CSS content", Phrase(text)) for text in style.spare_texts]
    if matcher.criteria.look_in == "all":
        for name in dict.fromkeys(file_name(url) for kind, url in style.loads if kind == "picture"):
            extract.label("image file name", name)
        for text in texts_written_in(url for _, url in style.loads):
            extract.label("SVG image", text)
    pictures = style.take_written() if matcher.criteria.read_images else []
    things = style.things(resolver.against(body.url, "utf-8"))
    return PageContent(None, *extract.tally(matcher), unexamined=things, to_read=pictures)


def _statements(source: str) -> Iterator[Any]:
    """Parsing is slow, so only those with a string or a URL are parsed, and no selector."""
    for found in _STATEMENT.finditer(source):
        if found[2] != "{" and _WORTH_PARSING.search(found[1]):
            yield from (_parse_again if len(found[1]) < _SHORT else _parse)(found[1])


def _may_show_text(url: str) -> bool:
    if url.startswith("data:"):
        from w3lib.url import parse_data_uri  # It would add a fifth to a worker's start.

        with suppress(ValueError):
            data = parse_data_uri(url).data
            return len(data) > _ICON_BYTES or b"<text" in data
    return url[:1] not in ("", "#")


def _strings(tokens: list[Any]) -> list[str]:
    return [token.value for token in tokens if token.type == "string"]


def _variables(tokens: list[Any]) -> Iterator[str]:
    for token in tokens:
        if token.type == "function" and token.lower_name == "var":
            yield from (each.value for each in token.arguments if each.type == "ident")


def _urls(tokens: list[Any]) -> Iterator[str]:
    for token in tokens:
        if token.type == "url":
            yield token.value
        elif token.type == "function":
            if token.lower_name.endswith(("url", "image-set")):
                yield from _strings(token.arguments)
            yield from _urls(token.arguments)
