"""For `read_images`: which size of a picture to read, and inline SVG as a picture."""

import re
from xml.etree.ElementTree import Element, tostring

from selectolax.lexbor import LexborNode

from spidersvc.content.data import json_values
from spidersvc.content.html.document import Document
from spidersvc.content.pictures.in_files import picture_of
from spidersvc.content.pictures.outlines import SVG, has_shapes, is_small
from spidersvc.content.urls import IMAGE
from spidersvc.evidence.pictures import Picture

ADEQUATE = 1000  # pixels of width, at which all that a visitor can read is legible
MOST_BYTES = 5_000_000  # of one page's drawings. Further ones are not examined.
_CANDIDATE = re.compile(r"[\s,]*+(\S*[^\s,])(?:,+(?!\S)|\s*(?:(\d+\.?\d*)([wx]))?[^,]*)")
# Where a script loads the picture late, `src` is only a placeholder.
_LATE = ("data-lazy-", "data-", "")
_PREVIEWS = ("og:image", "og:image:url", "twitter:image", "twitter:image:src")
_ADDRESS = re.compile(r"(?:https?:/)?/\S+")
# A symbol is borrowed where it is used.
_NOT_DRAWN = ("symbol", "text", "foreignObject", "title", "desc", "script", "metadata")
_XML_NAME = re.compile(r"[A-Za-z][\w-]*", re.ASCII)
_MOST_BORROWED = 200  # elements elsewhere on the page that one drawing refers to
_REFERENCE = re.compile(r"""(?:href="|url\(['"]?)#([^"')]+)""")


def _adequate_source(node: LexborNode) -> str:
    """Of all the sizes that an `img` or `source` offers: the least that will do, or the largest."""
    get = node.attrs.sget
    for late in _LATE:
        single = get(f"{late}src") or (get("data-original") if late == "data-" else "")
        # A density of 2 counts as adequate.
        sizes = [
            (float(size or 1) * (1 if unit == "w" else ADEQUATE / 2), url)
            for url, size, unit in _CANDIDATE.findall(get(f"{late}srcset").strip(", "))
        ]
        if sizes:
            return min((size for size in sizes if size[0] >= ADEQUATE), default=max(sizes))[1]
        if single.strip():
            return single.strip()
    return ""


def source_of(node: LexborNode) -> str:
    """In a `picture`, one for each `media`: that for phones or for dark mode may well differ."""
    own, parent = _adequate_source(node), node.parent
    if not parent or parent.tag != "picture":
        return own
    # Of those that differ only in format, the last is the plainest.
    media, others = node.attrs.sget("media"), parent.css(":is(source, img)")
    alike = [_adequate_source(each) for each in others if each.attrs.sget("media") == media]
    return next((each for each in reversed(alike) if each[:5] not in ("", "data:")), own)


def previews_of(document: Document) -> list[str]:
    """The pictures that its metadata names, for social previews and search results."""
    previews: list[str] = []
    values: list[str] = []
    for meta in document.root.css("meta[content]"):
        name = (meta.attrs.sget("property") or meta.attrs.sget("name")).lower()
        (previews if name in _PREVIEWS else values).append(meta.attrs.sget("content").strip())
    for script in document.nodes["script"]:
        if "ld+json" in script.attrs.sget("type").lower():
            values += json_values(script.text(), without=("@id",))
    return previews + [each for each in values if _ADDRESS.fullmatch(each) and IMAGE.search(each)]


class Drawings:
    """A page's inline SVG. Make this before the document is rendered, which takes it apart."""

    def __init__(self, document: Document) -> None:
        self._root = document.root
        self._by_id: dict[str, LexborNode] | None = None
        self.by_node: dict[int, Picture | None] = {}  # by `mem_id`; None if it shows no shapes
        by_source: dict[str | None, Picture | None] = {}
        size = 0
        for svg in self._root.css("svg"):
            if (source := svg.html) not in by_source:
                if size > MOST_BYTES:
                    break
                size += len(drawing := self._drawing(svg))
                by_source[source] = picture_of(drawing) if has_shapes(drawing) else None
            self.by_node[svg.mem_id] = by_source[source]

    def _drawing(self, svg: LexborNode) -> bytes:
        """An inline SVG as a file of its own, with what it borrows from the page's others."""
        if is_small(svg.attributes) or _is_nested(svg):
            return b""
        root, borrowed = _element(svg), Element("defs")
        root.set("xmlns", SVG)
        known = {each.get("id") for each in root.iter()}
        wanted = _REFERENCE.findall(tostring(root, "unicode"))
        while wanted and len(borrowed) < _MOST_BORROWED:
            if (name := wanted.pop()) not in known and (node := self._with_id(name)):
                borrowed.append(element := _element(node))
                known.update(each.get("id") for each in element.iter())
                wanted += _REFERENCE.findall(tostring(element, "unicode"))
        sized = root.get("viewBox") or root.get("width")
        if not sized and len(borrowed):
            root.set("viewBox", borrowed[0].get("viewBox", "0 0 300 150"))
        root.append(borrowed)
        return tostring(root)

    def _with_id(self, name: str) -> LexborNode | None:
        if self._by_id is None:
            self._by_id = {node.attrs.sget("id"): node for node in self._root.css("svg [id]")[::-1]}
        return self._by_id.get(name)


def _is_nested(svg: LexborNode) -> bool:
    return bool(svg.parent and svg.parent.tag in ("svg", "g", "symbol", "defs"))


def _element(node: LexborNode) -> Element:
    """HTML allows names and entities that XML does not, so the node's source will not do."""
    given = {name.removeprefix("xlink:"): value for name, value in node.attributes.items()}
    element = Element(
        node.tag or "", {n: v or "" for n, v in given.items() if _XML_NAME.fullmatch(n)}
    )
    element.text = node.text() if node.tag == "style" else None
    for child in node.iter():
        if _XML_NAME.fullmatch(child.tag or "") and child.tag not in _NOT_DRAWN:
            element.append(_element(child))
    return element
