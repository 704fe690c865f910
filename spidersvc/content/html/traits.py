"""What decides the work of a page's scripts, and whether that work has changed the page.

A page's traits are its scripts, and each place in its markup where they might put something.
job/samples.py expects the same of pages that have the same traits.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from hashlib import blake2b

from selectolax.lexbor import LexborNode, SelectolaxError
from w3lib.encoding import html_to_unicode

from spidersvc.content.html.document import Document
from spidersvc.content.html.markup import with_bounded_depth
from spidersvc.content.html.scripts import BLANK, marked_places, stands_in_text

_MOST_PLACES = 100  # A page with more is always rendered.
_LOOKUP = re.compile(
    r"""(getElementById|getElementsByClassName|querySelector(?:All)?|jQuery|\$)"""
    r"""\(\s*(["'`])(.{1,200}?)\2\s*[,)]"""
)
_PREFIXES = {"getElementById": "#", "getElementsByClassName": "."}
_WORD = re.compile(r"\w+")
_POINTS = "[href], [src]:not(script), [data], meta[content]"
_WITHIN_THE_PAGE = re.compile(r"#(?![/!])")


def traits_of(
    document: Document, source: str, url: str, resolve: Callable[[str], str | None]
) -> list[str]:
    """As digests, or none if it has too many. Call this before `Document.render`."""
    nodes = [n for n in document.nodes["script"] if "ld+json" not in n.attrs.sget("type")]
    codes = [node.text() for node in nodes] + [document.on_load]
    scripts = repr(([_script_tag(node, resolve) for node in nodes], codes))
    places = {"", *_places(document, source, "\n".join(codes))}
    if "?" in url:  # Scripts often act on a query, such as by showing what it searches for.
        places.add("?")
    if len(places) > _MOST_PLACES:
        return []
    key = blake2b(scripts.encode(errors="replace")).digest()
    digests = (blake2b(each.encode(errors="replace"), key=key, digest_size=8) for each in places)
    return sorted(digest.hexdigest() for digest in digests)


def _script_tag(node: LexborNode, resolve: Callable[[str], str | None]) -> object:
    attributes = {**node.attributes, "nonce": None}
    if address := attributes.get("src"):
        attributes["src"] = resolve(address) or address
    return attributes, stands_in_text(node)


def _places(document: Document, source: str, code: str) -> Iterator[str]:
    root = document.root
    yield from marked_places(source)
    yield from (node.html or "" for node in document.nodes["template"])
    for node in root.css(BLANK):
        if (attributes := node.attributes) or node.tag != "p":
            yield f"{node.tag} {attributes}"
    # What the code looks up is a place even if it is not empty.
    selectors = {_PREFIXES.get(how, "") + what for how, _, what in _LOOKUP.findall(code)}
    if len(selectors) > _MOST_PLACES:
        yield from selectors
        return
    for selector in selectors:
        with suppress(SelectolaxError):
            for node in root.css(selector):
                data = [each for each in node.attributes.items() if each[0].startswith("data-")]
                yield f"{selector} {data}"


def show_the_same(served: bytes, content_type: str, url: str, rendered: bytes) -> bool:
    """Whether both have the same words and addresses, in whatever order."""
    return _shown(html_to_unicode(content_type, served, url=url)[1]) == _shown(rendered.decode())


def _shown(source: str) -> tuple[str | None, Counter[str], set[str]]:
    document = Document(with_bounded_depth(source))
    document.render()
    document.root.strip_tags(["noscript"], recursive=True)  # A rendered page has none.
    values = {
        node.attrs.sget(name)
        for node in document.root.css(_POINTS)
        for name in ("href", "src", "data", "content")
    }
    addresses = {value for value in values if value and not _WITHIN_THE_PAGE.match(value)}
    return document.title, Counter(_WORD.findall(document.root.text())), addresses
