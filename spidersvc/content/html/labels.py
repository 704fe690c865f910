"""What `look_in=all` adds to a page's text: all else that a visitor or a search engine meets."""

import re
from collections import defaultdict
from collections.abc import Iterator
from html import unescape
from urllib.parse import unquote

from selectolax.lexbor import LexborNode

from spidersvc.content.data import json_values
from spidersvc.content.html import links, tags
from spidersvc.content.html.assets import image_sources
from spidersvc.content.html.document import Document, is_button
from spidersvc.content.matching.matcher import Matcher

_ATTRIBUTES = {
    "alt": "alt",
    "title": "tooltip",
    # Bootstrap and Tippy keep tooltips here, and their scripts move `title` here too.
    **dict.fromkeys(("data-original-title", "data-bs-original-title", "data-bs-title"), "tooltip"),
    **dict.fromkeys(("data-bs-content", "data-tippy-content"), "tooltip"),
    "placeholder": "placeholder",
    "aria-placeholder": "placeholder",
    "aria-label": "aria-label",
    "aria-description": "aria-label",
    "label": "text",
}
_LABELLED = ":is({}, a, area, frame, iframe, meta, input, img, source, video, link, script)".format(
    ", ".join(f"[{name}]" for name in _ATTRIBUTES)
)
_SOCIAL = ("og:", "twitter:", "article:")
_SETTINGS = re.compile(r".*:(type|card|locale|width|height|\w+_time)")
_SHOWS_NO_VALUE = ("hidden", "password", "checkbox", "radio", "image", "file", "range", "color")
_URL = re.compile(r"(?:https?:)?//\S+")
_IMAGE = re.compile(r"\.(?:png|jpe?g|gif|webp|avif|svg|ico)(?:[?#]|$)", re.IGNORECASE)
# The size in the name of a scaled copy: logo-300x200.png, logo@2x.png.
_SIZE = re.compile(r"(?:[-_]\d+x\d+|[-_]\d+w|@\dx)?\.\w+$")

Label = tuple[str, str]  # where it is, and its text


class Labels:
    """Make this before the document is rendered, which empties its scripts."""

    def __init__(
        self, document: Document, url: str, matcher: Matcher, resolve: links.Resolve
    ) -> None:
        self._title, self._matcher, self._resolve = document.title, matcher, resolve
        self._origin = "/".join(url.split("/")[:3])
        self._json_ld = {
            node.mem_id: node.text()
            for node in document.nodes["script"]
            if node.attrs.sget("type").strip().lower().startswith("application/ld+json")
        }

    def within(self, parts: list[LexborNode]) -> dict[str, list[str]]:
        """The labels inside these elements, by kind: "alt", "tooltip" and so on."""
        found = defaultdict(list)
        for part in parts:
            if self._title and part.css_first("title:not(svg *)"):
                found["title"] = [self._title]
            for node in part.css(_LABELLED):
                for where, text in self._of(node):
                    if text:
                        found[where].append(text)
        return found

    def _of(self, node: LexborNode) -> Iterator[Label]:
        tag, attributes = node.tag, node.attributes
        if tag != "link":  # Its title names a feed or a stylesheet, and is shown nowhere.
            for name, value in attributes.items():
                if name in _ATTRIBUTES and value:
                    yield _ATTRIBUTES[name], value
        if tag in tags.LINKS:
            yield "link target", self._spelling(links.target_of(node) or "")
        elif tag == "meta":
            yield from self._of_meta(attributes)
        elif tag == "script":
            for value in _json_ld_values(self._json_ld.get(node.mem_id, "")):
                yield self._of_value("JSON-LD", value)
        else:
            names = map(_file_name, image_sources(node, lazy=True))
            for name in {_SIZE.sub("", name): name for name in reversed(list(names))}.values():
                yield "image file name", name
            kind = (attributes.get("type") or "").lower()
            if tag == "input" and kind not in _SHOWS_NO_VALUE and not is_button(node):
                yield "form field", attributes.get("value") or ""

    def _spelling(self, href: str) -> str:
        """A link's target as written, unless a keyword is an address that only its full URL has.

        Always taking the full URL would find a site's own name in each of its relative links.
        Escapes are decoded, as an address bar shows them, unless a keyword has one.
        """
        addresses = self._matcher.addresses
        if addresses and not href.startswith("#") and (url := self._resolve(href)):
            full, written = url.lower(), href.lower()
            if any(address in full and address not in written for address in addresses):
                href = url + "".join(href.partition("#")[1:])
        if "%" not in href or any(
            "%" in k and k.lower() in href.lower() for k in self._matcher.criteria.keywords
        ):
            return href
        return unquote(href)

    def _of_meta(self, attributes: dict[str, str | None]) -> Iterator[Label]:
        name = (attributes.get("property") or attributes.get("name") or "").lower()
        content = attributes.get("content") or ""
        if (attributes.get("name") or "").lower() == "description":
            yield "description", content
        elif name.startswith(_SOCIAL) and not _SETTINGS.fullmatch(name):
            yield self._of_value("social preview", content)

    def _of_value(self, where: str, value: str) -> Label:
        """Drops the site's own origin from a URL, or its name would be found on every page."""
        if not _URL.fullmatch(value):
            return where, value
        if _IMAGE.search(value):
            return "image file name", _file_name(value)
        is_own = f"{value}/".startswith(f"{self._origin}/")
        return where, self._spelling(value.removeprefix(self._origin) if is_own else value)


def _json_ld_values(source: str) -> list[str]:
    # Publishing tools escape it for HTML, though scripts need none of that.
    return [unescape(value) for value in json_values(source, without=("@context", "@type"))]


def _file_name(source: str) -> str:
    if source.startswith(("data:", "blob:")):
        return ""
    path, _, query = source.partition("#")[0].partition("?")
    # An image service has the file in its query: /image?url=%2Flogo.png&w=640
    named = [value for value in map(unquote, re.split("[&=]", query)) if _IMAGE.search(value)]
    return (named[0] if named else unquote(path)).rpartition("/")[2]
