"""The outline of a short page: what it says and asks for, apart from its menus and margins.

judging/walls.py tells from it whether the page is a wall.
"""

import re

import re2
from selectolax.lexbor import LexborNode

from spidersvc.content.html.document import A_TAG, Document
from spidersvc.content.text import BLOCK_END, Text, tidy
from spidersvc.evidence.page import FEW_LINKS, NOTICE_WORDS, SHORT_WORDS, Field, Mark, Outline
from spidersvc.judging import software

_WITH_MENUS = 600  # words; a longer page is looked at only if it asks for a password
_MOST_TARGETS = 10
_MARGINS = frozenset(("nav", "aside", "header", "footer", "dialog"))
# A form in an element of such a name is not what the page is about.
_SIDE_NAMES = re.compile(r"sidebar|widget|modal|dropdown|popup|menu|header|footer", re.IGNORECASE)
_MARKS: dict[str | None, Mark] = {
    "form": "form",
    "article": "article",
    **dict.fromkeys(("pre", "code"), "code"),
    **dict.fromkeys(("img", "video", "table"), "matter"),
}
_TYPED = frozenset(("", "text", "email", "tel", "search", "url"))
_USER_NAMES = frozenset(("username", "identifier", "login", "loginfmt", "j_username"))
_BUTTONS = "button, [role=button], input:is([type=submit i], [type=button i])"
_FIREWALLS = re2.compile(software.FIREWALLS)  # `re` is slow with so many alternatives.
_CAPTCHAS = re.compile(software.CAPTCHAS)
_SITE_NAME = re.compile(r" [-|–—·] ")


def outline_of(document: Document, text: Text, source: str) -> Outline | None:
    """For a rendered document, whose whole text is `text`."""
    root, inputs = document.root, document.nodes["inputs"]
    passwords = (node for node in inputs if node.attrs.sget("type").lower() == "password")
    content = next(filter(None, map(_content_around, passwords)), None)
    is_refusal = "Badtitle" in source and root.css_first(software.REFUSALS)
    if not (content or is_refusal or text.spaced_words < _WITH_MENUS):
        return None
    is_short = text.words() <= SHORT_WORDS
    has_menu = not is_short or len(document.nodes["links"]) > FEW_LINKS + 1
    is_firewall = (
        is_short and _FIREWALLS.search(source[:200_000]) and not _FIREWALLS.search(text.shown)
    )
    most = SHORT_WORDS if content or is_refusal or is_firewall or not has_menu else NOTICE_WORDS
    content = content or document.content or root
    texts, elements = _own_nodes(content, most)
    own = tidy(" ".join(texts))
    if (words := own.words()) > most:
        return None
    part = _OwnPart(content, elements)
    marks = part.marks
    if is_refusal:
        marks.add("refusal")
    if is_firewall:
        marks.add("firewall")
    if not has_menu and root.css_first(_BUTTONS):
        marks.add("button")
    # The heading is the page's own. The title counts without one, and may add the site's name.
    heading = root.css_first("h1")
    said = heading.text() if heading else _SITE_NAME.split(document.title or "")[0]
    said = tidy(said[:200]).shown.strip(" \n.!。")
    shown = own.shown if has_menu else text.shown  # A gate is often a dialog over an empty page.
    asks = part.targets, part.cited, part.fields, sorted(marks)
    return Outline(said, shown[:2000], words, has_menu, *asks)


def cut_off_by_error(source: str) -> str | None:
    """A sentence for the row, if the page ends with PHP's report of what stopped it."""
    if source[-100:].rstrip().endswith("</b><br />") and "<b>Fatal error</b>:" in source[-20_000:]:
        return "The site's software failed before the page was whole."
    return None


def _content_around(field: LexborNode) -> LexborNode | None:
    """The part of the page that a password field may stand in for. None if it is in a margin."""
    node = field
    while node.parent is not None and (node := node.parent).tag != "body":
        if node.tag == "article" and node.parent and len(node.parent.css("article")) > 1:
            return None  # A list of posts, of which one is locked.
        if node.tag in ("article", "main") or node.attrs.get("role") == "main":
            return node
        names = f"{node.attrs.get('class')} {node.attrs.get('id')}"
        if node.tag != "form" and (_is_margin(node, node.attributes) or _SIDE_NAMES.search(names)):
            return None
    return node


def _is_margin(node: LexborNode, attributes: dict[str, str | None]) -> bool:
    is_marked = "hidden" in attributes or attributes.get("role") in ("dialog", "navigation")
    return is_marked or node.tag in _MARGINS


def _own_nodes(content: LexborNode, most: int) -> tuple[list[str], list[LexborNode]]:
    """The texts and elements in it, without margins and links' texts. Stops past `most` words."""
    texts, elements = [], []
    words, waiting = 0, [content]
    while waiting and words <= most:
        for node in waiting.pop().iter(include_text=True):
            if node.is_text_node:
                texts.append(shown := (node.text_content or "").replace(BLOCK_END, " "))
                words += len(shown.split())
            elif node.tag_id == A_TAG:
                elements.append(node)
            elif node.is_element_node and not _is_margin(node, node.attributes):
                elements.append(node)
                waiting.append(node)
    return texts, elements


class _OwnPart:
    """What the elements of a page's own part ask for and offer."""

    def __init__(self, content: LexborNode, elements: list[LexborNode]) -> None:
        self.targets: list[str] = []
        self.cited: list[str] = []
        self.fields: list[Field] = []
        self.marks: set[Mark] = {"article"} if content.tag == "article" else set()
        for node in elements:
            (self._add_link if node.tag_id == A_TAG else self._add)(node)

    def _add_link(self, link: LexborNode) -> None:
        if len(self.targets) < _MOST_TARGETS and (href := link.attrs.sget("href")[:200]):
            self.targets.append(href)
            # A link in a list has no words beside it.
            parent = link.parent if len(self.targets) <= FEW_LINKS else None
            if parent and tidy(parent.text(deep=False)).words() >= 3:
                self.cited.append(href)

    def _add(self, node: LexborNode) -> None:
        tag, attributes = node.tag, node.attributes
        if tag in _MARKS:
            self.marks.add(_MARKS[tag])
        if "comment" in (attributes.get("id") or ""):
            self.marks.add("matter")
        if _CAPTCHAS.search(f"{tag} {attributes.get('class')}"):
            self.marks.add("captcha")
        if tag == "form" and len(self.targets) < _MOST_TARGETS:
            self.targets.append((attributes.get("action") or "")[:200])
        elif tag == "textarea":
            self.fields.append("text")
        elif tag == "input":
            self._add_input(node)

    def _add_input(self, node: LexborNode) -> None:
        kind, name, filled = (node.attrs.sget(a).lower() for a in ("type", "name", "autocomplete"))
        if name == "samlrequest":
            self.marks.add("hands_over")
        elif kind == "password" and _content_around(node):
            self.fields.append("password")
        elif kind in _TYPED:
            self.fields.append("user" if name in _USER_NAMES else "text")
            if "username" in filled:
                self.marks.add("asks_who")
