"""What a page loads, its links to anchors, and the anchors that it has: for `check_assets`."""

import re
from collections.abc import Iterator

from selectolax.lexbor import LexborNode

from spidersvc.content.html.document import Document
from spidersvc.content.html.links import LINK_TEXT, Resolve
from spidersvc.content.text import tidy_plain
from spidersvc.protocol.rows import Kind

_USERS = (
    ":is(img, source, video, audio, track, embed, object, input, image, link, script, a, area, "
    "[style*='url(' i])"
)
# A URL in a `srcset` may have commas in it, but not at its end.
_CANDIDATE = re.compile(r"[\s,]*+(\S*[^\s,])(?:,+(?!\S)|[^,]*)")
_BACKGROUND = re.compile(
    r"""background(?:-image)?\s*:[^;{}]{0,200}?url\(\s*["']?([^"')]*+)""", re.IGNORECASE
)
_RUNS = re.compile(r"|module|.*(java|ecma)script.*")
# What scripts or viewers read, and no element answers to: #/page, #!page, #page=2.
_ROUTE = re.compile(r"^[/!?]|=")


def image_sources(node: LexborNode, lazy: bool = False) -> list[str]:
    """The images that an element shows, as written. `lazy` adds those that a script would set."""
    tag, get = node.tag, node.attributes.get
    single, sets = [], []
    if tag == "img" or (tag == "input" and (get("type") or "").lower() == "image"):
        single, sets = [get("src")], [get("srcset")]
        if lazy:
            single.append(get("data-src"))
            sets.append(get("data-srcset"))
    elif tag == "source":
        sets = [get("srcset")]
    elif tag == "video":
        single = [get("poster")]
    elif tag == "image":
        single = [get("href") or get("xlink:href")]
    elif tag == "link" and {"icon", "apple-touch-icon"} & relations(node):
        single = [get("href")]
    return [*filter(None, single), *(url for listed in sets if listed for url in sizes_in(listed))]


def sizes_in(srcset: str) -> list[str]:
    return _CANDIDATE.findall(srcset.strip(", "))


def relations(link: LexborNode) -> set[str]:
    return set(link.attrs.sget("rel").lower().split())


def assets_of(document: Document, resolve: Resolve) -> list[tuple[str, Kind, str]]:
    """The URL, kind and text of each, once. For a document that is not yet rendered."""
    found: dict[str, tuple[str, Kind, str]] = {}
    for node in document.root.css(_USERS):
        for kind, source in _sources(node):
            if not source.strip() or not (url := resolve(source)):
                continue
            if kind == "anchor":
                url += f"#{_fragment(source)}"
            if url not in found:
                text = node.text() if kind == "anchor" else node.attrs.sget("alt")
                found[url] = url, kind, tidy_plain(text[: 10 * LINK_TEXT]).shown[:LINK_TEXT]
    return list(found.values())


def _sources(node: LexborNode) -> Iterator[tuple[Kind, str]]:
    tag, get = node.tag, node.attrs.sget
    for source in _BACKGROUND.findall(get("style")):
        yield "image", source
    if tag in ("a", "area"):
        fragment = _fragment(get("href"))
        if fragment.lower() not in ("", "top") and not _ROUTE.search(fragment):
            yield "anchor", get("href")
        return
    for source in image_sources(node, lazy=True):
        yield "image", source
    if tag == "script" and _RUNS.fullmatch(get("type").strip().lower()):
        yield "script", get("src")
    elif tag == "link" and "stylesheet" in relations(node):
        yield "stylesheet", get("href")
    elif tag in ("video", "audio", "source", "track", "embed", "object"):
        yield "media", get("data" if tag == "object" else "src")


def _fragment(href: str) -> str:
    """Without a text fragment, which a browser takes off before it looks for the anchor."""
    return href.strip().partition("#")[2].partition(":~:")[0]


def anchors_of(document: Document) -> list[str]:
    """A link's fragment must be one of these, either as it is or percent-decoded."""
    names = list(document.values_of("id"))
    names += [node.attrs.sget("name") for node in document.having("name") if node.tag == "a"]
    return list(dict.fromkeys(filter(None, names)))
