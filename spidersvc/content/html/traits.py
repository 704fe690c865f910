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

from spidersvc.content.criteria import Criteria
from spidersvc.content.html.document import Document
from spidersvc.content.html.links import Resolve
from spidersvc.content.html.markup import with_bounded_depth
from spidersvc.content.html.scripts import blanks_of, marked_places, stands_in_text
from spidersvc.content.matching.escapes import string_value
from spidersvc.protocol.urls import origin_of

_MOST_PLACES = 100  # A page with more is always rendered.
_LOOKUP = re.compile(
    r"""(getElementById|getElementsByClassName|querySelector(?:All)?|jQuery|\$)"""
    r"""\(\s*(["'`])(.{1,200}?)\2\s*[,)]"""
)
_PREFIXES = {"getElementById": "#", "getElementsByClassName": "."}
_ID = re.compile(r"#[-\w]+")
_WORD = re.compile(r"\w+")
_POINTS = "[href], [src]:not(script), [data], meta[content]"
_WITHIN_THE_PAGE = re.compile(r"#(?![/!])")

IsIgnored = Callable[[str], bool]


def traits_of(
    document: Document, source: str, url: str, resolve: Resolve, criteria: Criteria
) -> list[str]:
    """As digests, or none if it has too many. Call this before `Document.render`."""
    nodes = [n for n in document.nodes["script"] if "ld+json" not in n.attrs.sget("type")]
    codes = [node.text() for node in nodes] + [document.on_load]
    scripts = repr(([_script_tag(node, resolve) for node in nodes], codes))
    places = {"", *_places(document, source, "\n".join(codes), _ignored(url, criteria))}
    if "?" in url:  # Scripts often act on a query, such as by showing what it searches for.
        places.add("?")
    if len(places) > _MOST_PLACES:
        return []
    key = blake2b(scripts.encode(errors="replace")).digest()
    digests = (blake2b(each.encode(errors="replace"), key=key, digest_size=8) for each in places)
    return sorted(digest.hexdigest() for digest in digests)


def _ignored(url: str, criteria: Criteria) -> IsIgnored:
    """Whether a value is an address on another site, which the job would do nothing with."""

    def is_ignored(value: str) -> bool:
        with suppress(ValueError):
            if value.startswith(("http://", "https://")) and not criteria.minds_other_sites:
                return origin_of(value).site != origin_of(url).site
        return False

    return is_ignored


def _script_tag(node: LexborNode, resolve: Resolve) -> object:
    attributes = {**node.attributes, "nonce": None}
    if address := attributes.get("src"):
        attributes["src"] = resolve(address) or address
    return attributes, stands_in_text(node)


def _places(document: Document, source: str, code: str, is_ignored: IsIgnored) -> Iterator[str]:
    yield from marked_places(document, source)
    yield from (name for name in document.by_attribute if name.startswith("data-"))
    yield from (node.html or "" for node in document.nodes["template"])
    for node in blanks_of(document):
        if (attributes := node.attributes) or node.tag != "p":
            attributes.pop("style", None)  # Spacers differ in it, and scripts do not go by it.
            yield f"{node.tag} {attributes}"
    # What the code looks up is a place even if it is not empty.
    lookups = _LOOKUP.findall(code)
    selectors = {_PREFIXES.get(how, "") + string_value(what) for how, _, what in lookups}
    if len(selectors) > _MOST_PLACES:
        yield from selectors
        return
    for selector in selectors:
        with suppress(SelectolaxError):
            for node in _selected(document, selector):
                data = [
                    (name, is_ignored(value or "") or value)
                    for name, value in node.attributes.items()
                    if name.startswith("data-")
                ]
                yield f"{selector} {data}"


def _selected(document: Document, selector: str) -> list[LexborNode]:
    if _ID.fullmatch(selector):
        return document.values_of("id").get(selector[1:], [])
    return document.root.css(selector)


def show_the_same(
    criteria: Criteria, served: bytes, content_type: str, url: str, rendered: bytes
) -> bool:
    """Whether both have the same words and addresses, in whatever order."""
    source, is_ignored = html_to_unicode(content_type, served, url=url)[1], _ignored(url, criteria)
    return _shown(source, is_ignored) == _shown(rendered.decode(), is_ignored)


def _shown(source: str, is_ignored: IsIgnored) -> tuple[str | None, Counter[str], set[str]]:
    document = Document(with_bounded_depth(source))
    document.render()
    document.root.strip_tags(["noscript"], recursive=True)  # A rendered page has none.
    values = {
        node.attrs.sget(name)
        for node in document.root.css(_POINTS)
        for name in ("href", "src", "data", "content")
        if not (node.tag == "a" and is_ignored(node.attrs.sget(name)))
    }
    addresses = {value for value in values if value and not _WITHIN_THE_PAGE.match(value)}
    return document.title, Counter(_WORD.findall(document.root.text())), addresses
