"""Markup that the HTML parser would misread, or take too much time or memory for."""

import re
from collections import Counter
from html import escape

from spidersvc.content.html import tags

# Chromium, too, builds no tree deeper than this.
KEPT_DEPTH = 512
# The parser looks through all open elements at most tags, so its time grows with the square of the
# depth. Up to this limit, that time is negligible.
_HARMLESS_DEPTH = 4_000
_SAMPLE, _STRIDE = 512, 4_096

_ATTRIBUTES = r"""(?:=\s*+"[^"]*+"|=\s*+'[^']*+'|[^>])*+"""
_HTML_TOKEN = (
    r"(?is)<!--.*?(?:-->|\Z)"
    r"|<(script|style|textarea|title|xmp|iframe|noembed|noframes)(?=[\s/>]).*?(?:</\1|\Z)"
    rf"|<(/?)([a-z][^\s/>]*+){_ATTRIBUTES}>?"
)
_XML_TOKEN = (
    r"(?s)<!--.*?(?:-->|\Z)|<!\[CDATA\[(.*?)(?:\]\]>|\Z)"
    rf"|<([A-Za-z][^\s/>]*+){_ATTRIBUTES}>?"
)
_FORMATTING = re.compile(
    rb"<(?=[bcefinstuBCEFINSTU])(?i:b|big|code|em|font|i|nobr|s|small|strike|strong|tt|u)[\s/]"
    + _ATTRIBUTES.encode()
)
_FEW_FORMATS = 40
_CLOSED_BY_NEXT = {"p", "li", "dd", "dt", "option", "td", "th", "tr", "a"}
_CONTAINERS = {"ul", "ol", "dl", "table"}
# Emptying these would change which text shows, or a link's text.
_KEPT_WHOLE = {
    *tags.UNSEEN, *tags.REPLACED, *tags.CELLS, *tags.FOREIGN_TEXT, *tags.FOREIGN_UNSEEN,
    "a", "svg", "math", "table", "tbody", "thead", "tfoot", "tr", "select", "html", "head", "body",
}  # fmt: skip


def could_balloon(body: bytes) -> bool:
    """Whether even a small page might need gigabytes, and so belongs in a process of its own.

    The parser reopens each unclosed `<b id=1>`, `<b id=2>`, ... in every later paragraph.
    """
    # In UTF-16, in ISO-2022-JP and in a frame's `srcdoc`, bytes do not show the tags.
    if b"\0" in body or b"\x1b" in body or b"srcdoc" in body:
        return True
    return len(set(_FORMATTING.findall(body))) > _FEW_FORMATS


def from_xhtml(source: str) -> str:
    """In XML `<script/>` is a whole element, and CDATA is text."""

    def rewrite(token: re.Match[str]) -> str:
        if token[1] is not None:
            return escape(token[1], quote=False)
        if token[2] and token[2] not in tags.VOID and token[0].endswith("/>"):
            return f"{token[0][:-2]}></{token[2]}>"
        return token[0]

    return re.sub(_XML_TOKEN, rewrite, source)


def with_bounded_depth(source: str) -> str:
    """The source, or for an absurdly deep page one with the same text and links that is flat."""
    if len(source) < 3 * _HARMLESS_DEPTH or not _may_be_deep(source):
        return source
    flattener = _Flattener()
    flat = re.sub(_HTML_TOKEN, flattener.rewrite, source)
    return flat if flattener.deepest > _HARMLESS_DEPTH else source


def _may_be_deep(source: str) -> bool:
    """Whether samples of the source open many more elements than they close."""
    depth = divs = 0
    for at in range(0, len(source), _STRIDE):
        count = source[at : at + _SAMPLE].count
        depth = max(0, depth + count("<") - 2 * count("</") - count("/>"))
        # End tags that close nothing would hide the commonest case from the first sum.
        divs = max(0, divs + count("<div") - count("</div"))
        if max(depth, divs) * (_STRIDE // _SAMPLE) > _HARMLESS_DEPTH:
            return True
    return False


class _Flattener:
    """Puts an empty element in place of each start tag and end tag beyond KEPT_DEPTH."""

    def __init__(self) -> None:
        self.deepest = 0
        self._stack: list[str] = []
        self._open: Counter[str] = Counter()

    def rewrite(self, token: re.Match[str]) -> str:
        name = (token[3] or "").lower()
        if not name or name in tags.VOID:
            return token[0]
        if token[2]:
            if not self._open[name]:
                return token[0]
            self._close(name)
            return f"<{name}></{name}>" if self._flattens(name) else token[0]
        if token[0].endswith("/>") and (self._open["svg"] or self._open["math"] or name == "svg"):
            return token[0]
        if name in _CLOSED_BY_NEXT and self._follows_its_like(name):
            self._close(name)
        flat = self._flattens(name)
        self._stack.append(name)
        self._open[name] += 1
        self.deepest = max(self.deepest, len(self._stack))
        return f"{token[0]}</{name}>" if flat else token[0]

    def _flattens(self, name: str) -> bool:
        return len(self._stack) >= KEPT_DEPTH and name not in _KEPT_WHOLE

    def _follows_its_like(self, name: str) -> bool:
        for earlier in self._stack[:-12:-1]:
            if earlier == name or earlier in _CONTAINERS:
                return earlier == name
        return False

    def _close(self, name: str) -> None:
        closed = None
        while closed != name:
            closed = self._stack.pop()
            self._open[closed] -= 1
