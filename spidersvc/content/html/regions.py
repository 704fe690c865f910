"""Which part of a web page each block of its text is in, and how likely it is to be written there.

The page's text is taken with a marker where each region opens and closes. A marker is a
block of its own, so the other blocks are the same as without it.
"""

import os
from collections.abc import Callable, Iterable, Mapping
from functools import cached_property, lru_cache
from typing import NamedTuple

from selectolax.lexbor import LexborNode

from spidersvc.content.html import opened, tags
from spidersvc.content.html.document import A_TAG, Document, is_button, tag_id
from spidersvc.content.matching.passages import Layout, Place
from spidersvc.content.text import BLOCK_END, Text, tidy
from spidersvc.protocol.passages import AS_HEADLINE, AS_TEXT, SURROUNDINGS

_MARK = os.urandom(8).hex()  # No page has this in its text.
_CLOSE = "end"
_PRESSED = "+"  # and then what a visitor presses to see the part
_BY_TAG = {
    **{name: name for name in ("header", "footer", "main", "article", "button", "h1")},
    **dict.fromkeys(("h2", "h3", "h4", "h5", "h6"), "heading"),
    "nav": "menu",
    "aside": "sidebar",
}
_BY_TAG_ID = {tag_id(name): kind for name, kind in _BY_TAG.items()}
# By an element's role, id or class.
_BY_NAME = {
    **dict.fromkeys(("banner", "header", "site-header", "masthead"), "header"),
    **dict.fromkeys(("contentinfo", "footer", "site-footer", "colophon"), "footer"),
    **dict.fromkeys(("navigation", "nav", "navbar", "menu", "breadcrumb", "breadcrumbs"), "menu"),
    **dict.fromkeys(("complementary", "sidebar"), "sidebar"),
    "comments": "comment",
    "main": "main",
}
_PROMINENCE = {"h1": 70, "title": AS_HEADLINE, "text": AS_TEXT, "surroundings": 10}
_ON_ARTICLE_PAGE = 5
_UNDER_H1 = 5
_QUOTED = -25


class _Region(NamedTuple):
    where: str = "text"
    in_content: bool = False
    h1: bool = False


class Regions:
    """Of the rendered `parts` of a document.

    `leaves` tells whether a link's target is another page. A page `is_opened` if the browser has
    pressed its controls.
    """

    def __init__(
        self,
        document: Document,
        parts: list[LexborNode],
        leaves: Callable[[str], bool],
        is_opened: bool,
    ) -> None:
        self._document, self._parts = document, parts
        self._leaves, self._is_opened = leaves, is_opened

    def text(self) -> Text:
        """That of the parts. If `layout` is wanted too, this saves taking it twice."""
        marked, pieces = self._marked
        in_markers = sum(kind.count(" ") + 1 for kind, _ in pieces[1:])
        shown = "".join([text for _, text in pieces])[:-1]
        return Text(shown, marked.letters, marked.spaced_words - in_markers)

    def layout(self, labels: Mapping[str, list[str]]) -> Layout:
        """For that text, followed by the `labels`."""
        (_, first), *pieces = self._marked[1]
        marked = (each for where in labels for each in (_marker(f"={where}"), *labels[where]))
        pieces += _pieces(tidy(BLOCK_END.join(marked)))[1:] if labels else ()
        walk = _Walk(_is_article(self._document))
        headlines: set[str] = set()
        layout = Layout([0], [walk.place()], _LinkTexts(self._document), headlines)
        position = len(first)
        for kind, text in pieces:
            walk.step(kind)
            if kind == "teaser":
                headlines.add(text.strip())
            if text:
                layout.starts.append(position)
                layout.places.append(walk.place())
                position += len(text)
        return layout

    @cached_property
    def _marked(self) -> tuple[Text, list[tuple[str, str]]]:
        regions = _regions_of(self._document, self._leaves, self._is_opened)
        kinds: dict[int, list[str]] = {}
        markers: list[LexborNode | None] = []
        for node, kind in regions:
            kinds.setdefault(node.mem_id, []).append(kind)
            node.insert_before(_marker(kind))
            node.insert_after(_marker(_CLOSE))
            markers += node.prev, node.next
        text = tidy(BLOCK_END.join([_with_ancestors(part, kinds) for part in self._parts]))
        for marker in filter(None, markers):
            marker.decompose()
        return text, _pieces(text)


class _LinkTexts:
    """The blocks of text that a page's links have. Most pages are never asked for them."""

    def __init__(self, document: Document) -> None:
        self._links = document.nodes["links"]

    def __contains__(self, text: object) -> bool:
        return text in self._blocks

    @cached_property
    def _blocks(self) -> set[str]:
        return set(tidy(BLOCK_END.join([node.text() for node in self._links])).shown.split("\n"))


def _pieces(marked: Text) -> list[tuple[str, str]]:
    """The text before the first marker, and each marker's kind with the blocks that follow it."""
    first, *others = (marked.shown + "\n" if marked.shown else "").split(_MARK)
    return [("", first), *(piece.partition("\n")[::2] for piece in others)]


def _marker(kind: str) -> str:
    return f"{BLOCK_END}{_MARK}{kind}{BLOCK_END}"


def _regions_of(
    document: Document, leaves: Callable[[str], bool], is_opened: bool
) -> list[tuple[LexborNode, str]]:
    found = [(node, _kind(node, leaves)) for node in document.nodes["regions"]]
    found += [(node, "button") for node in filter(is_button, document.nodes["inputs"])]
    if is_opened:
        found += [(node, f"{_PRESSED}{where}") for node, where in opened.parts_in(document.root)]
    return [(node, kind) for node, kind in found if kind and node.parent is not None]


def _kind(node: LexborNode, leaves: Callable[[str], bool]) -> str | None:
    if not (kind := _BY_TAG_ID.get(node.tag_id)):
        named = node.attributes.get
        return _kind_by_name(named("role"), named("id"), named("class"))
    if kind in ("h1", "heading") and _is_link(node, leaves):
        return "teaser"
    return "footer" if kind == "sidebar" and _is_above_footer(node) else kind


@lru_cache(maxsize=1 << 12)
def _kind_by_name(*names: str | None) -> str | None:
    words = " ".join(filter(None, names)).lower().split()
    return next(filter(None, map(_BY_NAME.get, words)), None)


def _is_link(heading: LexborNode, leaves: Callable[[str], bool]) -> bool:
    parent = heading.parent
    inside = (node for node in heading.traverse() if node.tag_id == A_TAG and "href" in node.attrs)
    link = parent if parent and parent.tag in tags.LINKS else next(inside, None)
    return link is not None and leaves(link.attrs.sget("href"))


def _is_above_footer(aside: LexborNode) -> bool:
    """Whether it is part of the footer: just before it, and after the box around <main>."""
    before, after = _neighbour(aside, "prev"), _neighbour(aside, "next")
    if not (before and after and after.tag == "footer"):
        return False
    return before.tag != "main" and before.css_first("main") is not None


def _neighbour(node: LexborNode, side: str) -> LexborNode | None:
    other: LexborNode | None = getattr(node, side)
    while other is not None and not other.is_element_node:
        other = getattr(other, side)
    return other


def _with_ancestors(part: LexborNode, kinds: Mapping[int, list[str]]) -> str:
    around = [kind for node in _lineage(part) for kind in kinds.get(node.mem_id, ())]
    return "".join([*map(_marker, reversed(around)), part.text(), _marker(_CLOSE) * len(around)])


def _lineage(node: LexborNode | None) -> Iterable[LexborNode]:
    while node is not None:
        yield node
        node = node.parent


def _is_article(document: Document) -> bool:
    return any(
        node.attrs.sget("property") == "og:type" and node.attrs.sget("content") == "article"
        for node in document.nodes["meta"]
    )


class _Walk:
    """Follows the markers. A heading that links to another page starts a quotation from it."""

    def __init__(self, is_article: bool) -> None:
        self._open = [_Region()]
        self._page = _ON_ARTICLE_PAGE if is_article else 0
        self._heading = 0  # what the last heading adds to the prominence of the text below it
        self._teasers = 0
        self._pressed = ""  # Those parts come last, so it holds until the next one.

    def step(self, kind: str) -> None:
        region = self._open[-1]
        if kind == _CLOSE:
            del self._open[max(1, len(self._open) - 1) :]
        elif kind.startswith(_PRESSED):
            self._open.append(region)
            self._pressed = kind[1:]
        elif kind.startswith("="):
            self._pressed = ""
            self._open = [_Region(kind[1:])]
            self._heading = _QUOTED if self._teasers > 1 else 0
        else:
            self._open.append(self._inside(region, kind))

    def _inside(self, region: _Region, kind: str) -> _Region:
        is_heading = kind in ("h1", "heading", "teaser")
        if kind == "main":
            self._heading = max(0, self._heading)
            return _Region(in_content=True)
        if kind == "article":
            self._heading = max(0, self._heading)
            return region._replace(in_content=True)
        if region.where == "footer" or (is_heading and region.where in SURROUNDINGS):
            return region
        if is_heading:
            self._teasers += kind == "teaser"
            if kind != "heading":
                self._heading = _QUOTED if kind == "teaser" else _UNDER_H1
            elif self._heading < 0:
                self._heading = 0
            return region._replace(where="heading", h1=kind == "h1")
        if kind in ("header", "footer") and region.in_content:
            return region  # It is an article's, not the page's.
        return region._replace(where=kind)

    def place(self) -> Place:
        region = self._open[-1]
        where = self._pressed or region.where
        if region.where in SURROUNDINGS:
            return Place(where, _PROMINENCE["surroundings"])
        rank = "h1" if region.h1 else "title" if region.where == "title" else "text"
        return Place(where, _PROMINENCE[rank] + self._page + self._heading)
