"""For `read_images`: a page's pictures, both those that it loads and those written into it."""

import re
from collections.abc import Iterator
from xml.etree.ElementTree import Element, tostring

from selectolax.lexbor import LexborNode

from spidersvc.content.css import style_of
from spidersvc.content.html.document import Document
from spidersvc.content.html.links import Resolve
from spidersvc.content.html.unexamined import SHOWN
from spidersvc.content.pictures.in_files import picture_of, written_in
from spidersvc.content.pictures.outlines import SVG, has_shapes, is_small
from spidersvc.content.urls import name_of
from spidersvc.evidence.pictures import Picture
from spidersvc.judging.verdict import MEDIA_URL

ADEQUATE = 1000  # pixels of width, at which all that a visitor can read is legible
_CANDIDATE = re.compile(r"[\s,]*+(\S*[^\s,])(?:,+(?!\S)|\s*(?:(\d+\.?\d*)([wx]))?[^,]*)")
# Where a script loads the picture late, `src` is only a placeholder.
_LATE = ("data-lazy-", "data-", "")
_BACKGROUNDS = ("background", "data-bg", "data-background", "data-background-image")
_SHOWERS = (
    f":is(img, input[type=image i], image, video[poster], svg, use, a[href], [style*='url(' i], "
    f"{', '.join(f'[{name}]' for name in _BACKGROUNDS)}){SHOWN}"
)
_PREVIEWS = ("og:image", "og:image:url", "twitter:image", "twitter:image:src")
_NOT_DRAWN = ("text", "foreignObject", "title", "desc", "script", "metadata")
_XML_NAME = re.compile(r"[A-Za-z][\w-]*", re.ASCII)
_MOST_BORROWED = 200  # elements elsewhere on the page that one drawing refers to
_REFERENCE = re.compile(r"""(?:href="|url\(['"]?)#([^"')]+)""")


def adequate_source(node: LexborNode) -> str:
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


class PagePictures:
    """Make this before the document is rendered, which takes drawings apart."""

    def __init__(self, document: Document, resolve: Resolve) -> None:
        self._root, self._resolve = document.root, resolve
        self._by_id: dict[str, LexborNode] | None = None
        self._of_node = {
            node.mem_id: shown
            for node in self._root.css(_SHOWERS)
            if (shown := list(self._shown_by(node)))
        }
        # These belong to no part of the page.
        self._of_page: list[str | Picture] = [
            meta.attrs.sget("content")
            for meta in self._root.css("meta[content]")
            if (meta.attrs.sget("property") or meta.attrs.sget("name")).lower() in _PREVIEWS
        ]
        for style in self._root.css("style"):
            self._of_page += _in_style(style.text())

    def within(self, parts: list[LexborNode]) -> tuple[list[tuple[str, str]], list[Picture]]:
        """As for `unexamined` and `to_read` in PageContent."""
        nodes = (node for part in parts for node in part.css(_SHOWERS))
        found = [each for node in nodes for each in self._of_node.get(node.mem_id, ())]
        files: dict[tuple[str, str], None] = {}
        pictures = {}
        for each in found + self._of_page:
            if picture := written_in(each) if isinstance(each, str) else each:
                pictures[picture.key] = picture
            elif isinstance(each, str) and each[:1] not in ("", "#") and each[:5] != "data:":
                files["picture", name_of(each, self._resolve)] = None
        return list(files), list(pictures.values())

    def _shown_by(self, node: LexborNode) -> Iterator[str | Picture]:
        tag, get = node.tag, node.attrs.sget
        yield from _in_style(get("style"))
        # Themes put colours and other words in these as well.
        yield from filter(_names_picture, map(get, _BACKGROUNDS))
        if tag in ("img", "input"):
            yield from _sources_of(node)
        elif tag == "video":
            yield get("poster")
        elif tag in ("image", "use"):
            yield get("href") or get("xlink:href")
        elif tag == "a" and _names_picture(self._resolve(get("href")) or ""):
            yield get("href")
        elif tag == "svg" and (drawing := self._drawing(node)):
            yield picture_of(drawing)

    def _drawing(self, svg: LexborNode) -> bytes | None:
        """An inline SVG as a file of its own, with what it borrows from the page's others."""
        is_store = svg.css_first("symbol") and not svg.css_first("use")
        if is_small(svg.attributes) or is_store or _is_nested(svg):
            return None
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
        drawing = tostring(root)
        return drawing if has_shapes(drawing) and not is_small(root.attrib) else None

    def _with_id(self, name: str) -> LexborNode | None:
        if self._by_id is None:
            self._by_id = {node.attrs.sget("id"): node for node in self._root.css("svg [id]")}
        return self._by_id.get(name)


def _sources_of(image: LexborNode) -> Iterator[str]:
    """One for each `media`: the picture for phones or for dark mode may well be another one."""
    by_media = {"": adequate_source(image)}
    if image.parent and image.parent.tag == "picture":
        for source in image.parent.css("source"):
            media = source.attrs.sget("media")
            if by_media.get(media, "")[:5] in ("", "data:"):
                by_media[media] = adequate_source(source)
    yield from by_media.values()


def _in_style(css: str) -> list[str]:
    loads = style_of(css).loads if "url(" in css.lower() else ()
    return [url for kind, url in loads if kind == "picture"]


def _names_picture(url: str) -> bool:
    found = url and MEDIA_URL.match(url if "//" in url else f"///{url}")
    return bool(found and found.lastgroup == "picture")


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
