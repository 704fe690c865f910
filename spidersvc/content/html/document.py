"""A parsed HTML page, and the changes that make its tree's text the text that a browser shows."""

from collections import defaultdict, deque
from functools import cached_property
from itertools import chain, repeat
from typing import Any

from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser, LexborNode, SelectolaxError

from spidersvc.content.errors import Unreadable
from spidersvc.content.html import tags
from spidersvc.content.html.markup import with_bounded_depth
from spidersvc.content.text import BLOCK_END
from spidersvc.judging import software

_KEPT_BY_NAME = (
    "base",
    "link",
    "meta",
    "title",
    "template",
    "script",
    "noscript",
    "br",
    "rt",
    "svg",
    "desc",
    "math",
    "main",
)
_GROUPS = {
    "blocks": tags.BLOCKS,
    "starts": tags.CELLS | tags.BOXES - {"input", "embed"},
    "inputs": {"input"},
    "replaced": tags.REPLACED - {"iframe"} | {"embed"},
    "unseen": tags.UNSEEN.difference(_KEPT_BY_NAME),
    "links": tags.LINKS,
    "regions": tags.REGIONS,
    "things": tags.THINGS,
    "unknown": set(),  # to the parser, as custom elements are
    "controls": {"button", "select"},
    **{name: {name} for name in _KEPT_BY_NAME},
}
_BLANK = LexborHTMLParser("")


def tag_id(name: str) -> int:
    """The parser's number for an element, which is quicker to ask a node for than its name."""
    return _BLANK.create_node(name).tag_id


_GROUPS_OF = {
    tag_id(name): [group for group, names in _GROUPS.items() if name in names]
    for name in set[str]().union(*_GROUPS.values())
}
_FIRST_UNKNOWN_TAG = tag_id("xmp") + 1  # The known ones are numbered by name.
A_TAG = tag_id("a")
_IFRAME_TAG = tag_id("iframe")
_COMMONEST = frozenset(("class", "href"))  # Most elements have no other attribute.
_END = BLOCK_END.encode()
_HOLD_LINES = tags.BLOCKS | tags.CELLS | {"body"}
_DEEPEST_SRCDOC = 10
# These methods take str or bytes. Choosing the bytes form once saves a slow dispatch on each call.
_node: Any = LexborNode
_insert_before, _insert_after = _node.insert_before["bytes"], _node.insert_after["bytes"]


def empty(node: LexborNode) -> None:
    """Remove all that is inside an element, and take it apart: none of it has text afterwards."""
    while (child := node.first_child) is not None:
        child.decompose()


def is_inside(node: LexborNode, tag: str) -> bool:
    parent = node.parent
    while parent is not None and parent.tag != tag:
        parent = parent.parent
    return parent is not None


def is_button(node: LexborNode) -> bool:
    """Of an `input`: whether it shows its value as a label."""
    return node.attrs.sget("type").lower() in ("submit", "button", "reset")


def embedded_document(node: LexborNode) -> str | None:
    """The address of the page or document that an `embed` or `object` shows, as a frame would."""
    if node.tag not in ("embed", "object"):
        return None
    source = node.attrs.sget("src" if node.tag == "embed" else "data").strip()
    is_labelled = node.attrs.sget("type").lower() in ("application/pdf", "text/html")
    is_named = source.partition("#")[0].partition("?")[0].lower().endswith(software.DOCUMENTS)
    return source if source and (is_labelled or is_named) else None


def target_of(node: LexborNode) -> str | None:
    """Where a link, a frame or an embedded document leads, as written."""
    if node.tag in ("embed", "object"):
        return embedded_document(node)
    attributes = node.attributes
    if node.tag in ("frame", "iframe"):
        # A script that loads frames late keeps their address in an attribute of its own.
        source = next(filter(None, map(attributes.get, ("data-src", "data-lazy-src", "src"))), "")
        return None if "srcdoc" in attributes else source.strip() or None
    for name in ("href", "xlink:href"):
        if name in attributes:
            return attributes[name] or ""
    return None


class Document:
    """Each CSS query walks the whole tree. So it is walked once, and its elements are listed."""

    nodes: dict[str, list[LexborNode]]  # by group
    # By the name and the value of each attribute but the commonest.
    by_attribute: dict[str, dict[str, list[LexborNode]]]

    def __init__(self, source: str | bytes, nesting: int = 0) -> None:
        try:
            tree = LexborHTMLParser(source, options=LexborDocumentOptions.WO_EVENTS)
        except SelectolaxError:  # it accepts any markup, so it has run out of memory
            raise Unreadable("Parsing the page takes too much memory.") from None
        root, body = tree.root, tree.body
        assert root is not None
        self.root: LexborNode = root
        self.on_load = (body and body.attrs.sget("onload")) or ""
        self._sort_nodes()
        self.title = self._title()
        if self.nodes["template"]:
            from spidersvc.content.html.shadow import show_shadow_roots

            if show_shadow_roots(self.nodes["template"]):
                self._sort_nodes()
        self._frames = [node for node in self.nodes["links"] if node.tag_id == _IFRAME_TAG]
        for frame in self._frames:
            empty(frame)
        if inline := [frame for frame in self._frames if "srcdoc" in frame.attrs]:
            for frame in inline:
                _show_srcdoc(frame, nesting + 1)
            self._sort_nodes()

    def _sort_nodes(self) -> None:
        nodes: dict[str, list[LexborNode]] = {group: [] for group in _GROUPS}
        self.nodes, self.by_attribute = nodes, defaultdict(lambda: defaultdict(list))
        for node in self.root.traverse():
            if (number := node.tag_id) in _GROUPS_OF:
                for group in _GROUPS_OF[number]:
                    nodes[group].append(node)
            elif number >= _FIRST_UNKNOWN_TAG:
                nodes["unknown"].append(node)
            if not _COMMONEST.issuperset(attributes := node.attributes):
                for name, value in attributes.items():
                    if name not in _COMMONEST:
                        self.by_attribute[name][value or ""].append(node)
        nodes["links"] += filter(embedded_document, nodes["replaced"])

    def having(self, *attributes: str) -> list[LexborNode]:
        lists = (nodes for name in attributes for nodes in self.values_of(name).values())
        return list(chain.from_iterable(lists))

    def values_of(self, attribute: str) -> dict[str, list[LexborNode]]:
        return self.by_attribute.get(attribute, {})

    @cached_property
    def content(self) -> LexborNode | None:
        """The page's own part, without its menus, if it marks that."""
        named = self.values_of("role").get("main", []) + self.values_of("id").get("content", [])
        is_marked = named or self.nodes["main"]
        return self.root.css_first("main, [role=main], #content") if is_marked else None

    @cached_property
    def targets(self) -> dict[str, list[LexborNode]]:
        """The links and frames, by where they lead, as written."""
        targets = defaultdict(list)
        for node in self.nodes["links"]:
            href = node.attrs.get("href") if node.tag_id == A_TAG else None  # the usual case
            if (target := href or target_of(node)) is not None:
                targets[target].append(node)
        return targets

    def _title(self) -> str | None:
        for node in self.nodes["title"]:
            # The parser shows an element's namespace only in its markup; an SVG <title> has one.
            if next(node.iter(), None) is None and (
                (node.parent and node.parent.tag == "head")
                or (node.html_pretty(tag_with_ns=True) or "").startswith("<title")
            ):
                return b" ".join(node.text().encode().split()).decode() or None
        return None

    def render(self) -> None:
        """Mark the ends of blocks and take out unseen text. Elements and attributes stay."""
        nodes = self.nodes
        _move_readings(nodes["rt"])
        for node in filter(is_button, nodes["inputs"]):
            node.insert_child(node.attrs.sget("value") + BLOCK_END)
        boxes = [node for node in nodes["inputs"] if node.attrs.sget("type").lower() != "hidden"]
        boxes += nodes["replaced"] + self._frames
        deque(map(_insert_before, nodes["blocks"] + nodes["starts"] + boxes, repeat(_END)), 0)
        deque(map(_insert_after, nodes["blocks"], repeat(_END)), 0)
        deque(map(_insert_before, nodes["br"], repeat(b" ")), 0)
        seen: set[int] = set()
        for node in nodes["svg"] + nodes["math"]:
            _render_foreign(node, seen)
        for group in ("script", "title", "template", "unseen", "replaced"):
            for node in nodes[group]:
                empty(node)


def _show_srcdoc(frame: LexborNode, nesting: int) -> None:
    """Put the body of the page that is written in a frame's attribute inside the frame."""
    if nesting > _DEEPEST_SRCDOC:
        raise Unreadable(f"It has frames within frames, more than {_DEEPEST_SRCDOC} deep.")
    inner = Document(with_bounded_depth(frame.attrs.sget("srcdoc")), nesting)
    for node in inner.nodes["base"] + inner.nodes["meta"]:
        node.decompose()
    if body := inner.root.css_first("body"):
        frame.insert_child(body)
        frame.insert_child(_END)


def _move_readings(readings: list[LexborNode]) -> None:
    """Ruby readings stand above their line, so they go to the end of their block, word by word."""
    word = block = None
    for reading in readings:
        ruby = reading.parent
        if ruby is None or ruby.tag not in ("ruby", "rtc"):
            continue
        if block is None or ruby.mem_id != word:
            word, block = ruby.mem_id, ruby
            while block.tag not in _HOLD_LINES and block.parent is not None:
                block = block.parent
            block.insert_child(_END)
        block.insert_child(reading, move=True)


def _render_foreign(top: LexborNode, seen: set[int]) -> None:
    if top.mem_id in seen:
        return
    waiting = [top]
    while waiting:
        parent = waiting.pop()
        seen.add(parent.mem_id)
        for child in parent.iter(include_text=True):
            if child.is_text_node:
                child.decompose()
            elif (name := (child.tag or "").lower()) in tags.FOREIGN_TEXT:
                child.insert_before(_END)
                child.insert_child(_END)
            elif name in tags.FOREIGN_UNSEEN:
                empty(child)
            elif child.first_child is not None:
                waiting.append(child)
