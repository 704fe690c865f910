"""What `look_in=all` adds to a page's text: all else that a visitor or a search engine meets."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from html import unescape
from urllib.parse import unquote

from selectolax.lexbor import LexborNode

from spidersvc.content.backstop.phrases import style_with_match
from spidersvc.content.css import style_of
from spidersvc.content.data import json_values
from spidersvc.content.html import links, tags
from spidersvc.content.html.assets import image_sources, relations, sizes_in
from spidersvc.content.html.document import Document, is_button, target_of
from spidersvc.content.html.unexamined import BACKGROUNDS
from spidersvc.content.matching.matcher import Matcher
from spidersvc.content.svg import WRITTEN_SVG, texts_written_in
from spidersvc.content.urls import IMAGE, file_name, site_of
from spidersvc.protocol.passages import DOWNLOAD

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
# Scripts that load pictures late keep their addresses here.
_LATE_SOURCES = (*BACKGROUNDS, "data-lazy-src", "data-original")
_LABELLED = ":is({}, {})".format(
    ", ".join(
        f"[{name}]"
        for name in (*_ATTRIBUTES, *BACKGROUNDS, "cite", "formaction", "style*='url(' i")
    ),
    "a, area, frame, iframe, meta, form, input, img, image, source, link, script, "
    "video, audio, embed, object",
)
# The names of metadata that people write. Any other is searched for possible passages.
_DESCRIBES = re.compile(
    r"(?:.*[-_.:])?(?:author|creator|publisher|owner|copyright|rights|keywords|tags|subject"
    r"|title|headline|name|description|abstract|summary|tooltip)|(?:dc|dcterms|citation)[._].*"
)
_OWNERS = ("me", "author", "publisher", "license")  # relations of a `link`
_SOCIAL = ("og:", "twitter:", "article:")
_SETTINGS = re.compile(r".*:(type|card|locale|width|height|\w+_time)")
_SHOWS_NO_VALUE = ("hidden", "password", "checkbox", "radio", "image", "file", "range", "color")
_RELATIVE = re.compile(r"[^/#?:][^:]*$")
_URL = re.compile(r"(?:https?:)?//\S+")
# The size in the name of a scaled copy: logo-300x200.png, logo@2x.png.
_SIZE = re.compile(r"(?:[-_]\d+x\d+|[-_]\d+w|@\dx)?\.\w+$")

Label = tuple[str, str]  # where it is, and its text


class Labels:
    """Make this before the document is rendered, which empties its scripts."""

    def __init__(
        self, document: Document, url: str, matcher: Matcher, resolve: links.Resolve
    ) -> None:
        self._title, self._matcher, self._resolve = document.title, matcher, resolve
        self._host = site_of(url)
        own = rf"(?:(?:https?:)?//|(?<==))(?:www\.)?{re.escape(self._host)}(?![-\w.:])"
        # Whoever looks for the host itself wants the links that spell it out.
        is_wanted = any("." in k and k.lower() in self._host for k in matcher.criteria.keywords)
        self._own_origin = None if is_wanted else re.compile(own, re.IGNORECASE)
        self._media = {
            node.mem_id: [each.attrs.sget("src") for each in node.css("source, track")]
            for node in document.nodes["replaced"]
        }
        # A style may add to any part of the page.
        styles = (node.text() for node in document.nodes["unseen"] if node.tag == "style")
        self._of_styles = [label for source in styles for label in self._of_style(source)]
        self._json_ld = {
            node.mem_id: node.text()
            for node in document.nodes["script"]
            if node.attrs.sget("type").strip().lower().startswith("application/ld+json")
        }

    def within(self, parts: list[LexborNode]) -> dict[str, list[str]]:
        """The labels inside these elements, by kind: "alt", "tooltip" and so on."""
        found = defaultdict(list)
        for where, text in self._of_styles:
            found[where].append(text)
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
        pictures = image_sources(node, lazy=True)
        for name, value in attributes.items():
            if not value:
                continue
            if name in _ATTRIBUTES:
                yield "feed title" if tag == "link" else _ATTRIBUTES[name], value
            elif name in ("action", "formaction"):
                yield "form action", self._spelling(value)
            elif name in ("cite", "longdesc"):
                yield "link target", self._spelling(value)
            elif name.endswith("srcset"):
                pictures += sizes_in(value)
            elif name in _LATE_SOURCES and "/" in value:
                pictures.append(value)
            elif name == "download":
                yield DOWNLOAD, value
            elif name == "style" and "url(" in value.lower():
                yield from self._of_style(value)
        if pictures:
            yield from (("SVG image", text) for text in texts_written_in(dict.fromkeys(pictures)))
            yield from _file_names(pictures)
        if tag in ("video", "audio", "embed", "object"):
            sources = [attributes.get("src") or attributes.get("data") or ""]
            sources += self._media.get(node.mem_id, [])
            yield from _file_names(sources, "file name")
        if tag == "link" and (kinds := relations(node) & {"canonical", "alternate", *_OWNERS}):
            where = "canonical link" if "canonical" in kinds else "link target"
            # Feeds and the like are a program's own addresses, which repeat that of the page.
            if kinds != {"alternate"} or "hreflang" in attributes:
                yield where, self._spelling(attributes.get("href") or "")
        elif tag in tags.LINKS:
            yield "link target", self._spelling(target_of(node) or "")
        elif tag == "meta":
            yield from self._of_meta(attributes)
        elif tag == "script":
            for value in _json_ld_values(self._json_ld.get(node.mem_id, "")):
                yield self._of_value("JSON-LD", value)
        elif tag == "input" and not is_button(node):
            is_shown = (attributes.get("type") or "").lower() not in _SHOWS_NO_VALUE
            yield "form field", (is_shown and attributes.get("value")) or ""

    def _spelling(self, href: str) -> str:
        """A link's target without the site's own host, or its name would be found on every page.

        A keyword that is an address is looked for in the full URL.
        Escapes are decoded, as an address bar shows them, unless a keyword has one.
        """
        addresses = self._matcher.addresses
        if addresses and not href.startswith("#") and (url := self._resolve(href)):
            full, written = url.lower(), href.lower()
            if any(address in full and address not in written for address in addresses):
                href = url + "".join(href.partition("#")[1:])
        elif (
            _RELATIVE.match(href) and self._matcher.may_match(href) and (url := self._resolve(href))
        ):
            # All links to a page then have one passage, which is also that of its own address.
            href = url.partition("#")[0] + "".join(href.partition("#")[1:])
        if "%" in href and not any(
            "%" in k and k.lower() in href.lower() for k in self._matcher.criteria.keywords
        ):
            href = unquote(href)
        is_in_full = any(address in href.lower() for address in addresses)
        if self._own_origin and self._host in href.lower() and not is_in_full:
            return self._own_origin.sub("", href)
        return href

    def _of_style(self, source: str) -> Iterator[Label]:
        if WRITTEN_SVG in source:
            addresses = (url for _, url in style_of(source).loads)
            yield from (("SVG image", text) for text in texts_written_in(addresses))
        may_match = self._matcher.may_match
        if may_match(source) and (style := style_with_match(source, may_match)):
            yield from (("CSS content", text) for text in style.texts)
            pictures = (url for kind, url in style.loads if kind == "picture")
            yield from _file_names(pictures)

    def _of_meta(self, attributes: dict[str, str | None]) -> Iterator[Label]:
        name = (attributes.get("property") or attributes.get("name") or "").lower()
        name = name or (attributes.get("itemprop") or "").lower()
        content = attributes.get("content") or ""
        if (attributes.get("name") or "").lower() == "description":
            yield "description", content
        elif name.startswith(_SOCIAL) and not _SETTINGS.fullmatch(name):
            yield self._of_value("social preview", content)
        elif _DESCRIBES.fullmatch(name):
            yield self._of_value("metadata", content)

    def _of_value(self, where: str, value: str) -> Label:
        if not _URL.fullmatch(value):
            return where, value
        if IMAGE.search(value):
            return "image file name", file_name(value)
        return where, self._spelling(value)


def _file_names(sources: Iterable[str], where: str = "image file name") -> list[Label]:
    """Without their folders, which are a program's own, like /themes/name/."""
    names: dict[str, str] = {}
    for name in map(file_name, sources):
        names.setdefault(_SIZE.sub("", name), name)
    return [(where, name) for name in names.values()]


def _json_ld_values(source: str) -> list[str]:
    # Publishing tools escape it for HTML, though scripts need none of that.
    return [unescape(value) for value in json_values(source, without=("@context", "@type"))]
