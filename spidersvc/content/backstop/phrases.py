"""Takes source apart into the texts that could be shown. Languages nest: a script has a string of
JSON, which has a string of HTML."""

import re
from collections.abc import Callable, Iterator
from functools import lru_cache
from html import unescape
from typing import TYPE_CHECKING, NamedTuple
from urllib.parse import unquote

from spidersvc.content.backstop.code import strings_in
from spidersvc.content.text import BLOCK_END

if TYPE_CHECKING:
    from spidersvc.content.css import Style

_DEEPEST = 6
_IS_CODE = re.compile(r"""["']\s?:\s?["'\[{\d]|\[\s*["']|\)\s?(?:=>|\{)|["'],["']|=>\s?[({]""")
_IS_STYLE = re.compile(r"\s*[^<>{}]{0,200}\{\s*[-a-z]+\s?:[^{}]*[;}]|\s*[-a-z]+:[^;]*;\s*[-a-z]+:")
_IS_MARKUP = re.compile(r"""</?[a-zA-Z][-\w:]*(?:/?>|\s+[-\w:@]+=| /)|["']\s*/?>""")
_MARKUP = re.compile(
    r"<!--.*?(?:-->|\Z)|<(?P<raw>script|style)\b[^<>]*>(?P<inside>.*?)(?:</(?P=raw)>|\Z)"
    r"""|</?(?P<name>[a-z][-\w:]*+)(?P<attributes>(?:[^<>"']++|"[^"]*+"?|'[^']*+'?)*+)>?"""
    r"""|\A[^<>]{0,300}["'=][^<>\s]{0,50}\s?>|<[?!][^<>\[]*+\[?(?:CDATA\[)?>?|\]\]>""",
    re.DOTALL | re.IGNORECASE,
)
_INLINE = re.compile(r"a|abbr|b|cite|code|em|font|i|mark|q|small|span|strong|su[bp]|time|u|wbr")
_ATTRIBUTE = re.compile(r"""(?<![-\w:@.])([-\w:@.]++)=(?:"([^"]*)|'([^']*))""")
# Their values are names and addresses, however they look.
_NAMING = re.compile(
    r"class|id|name|for|rel|role|type|slot|part|is|lang|property|item(?:prop|type|id)|face|d|"
    r"(?:data-|xlink:)?(?:href|src|srcset)|action|target|font-family|xmlns.*|data-test.*|"
    r"aria-(?:controls|owns|\w+by)"
)
_HOLDS_CODE = re.compile(r"on[a-z]+|[:@].*|x-.*|v-.*")
# A blank line, a list's next item, and a place that a program fills in.
_BREAK = re.compile(r"\n\s*[\n*#|>-]|\{\{[^{}]*\}\}|\{%[^{}]*%\}|\{\w*\}|%(?:\d\$|\(\w+\))?[sd]\b")
_QUOTED_IN_CSS = re.compile(
    r"""/\*.*?(?:\*/|\Z)|\\.|("(?:[^"\\\n]++|\\.)*+"?|'(?:[^'\\\n]++|\\.)*+'?|\([^()"']*+\))""",
    re.DOTALL,
)
_MARKDOWN = re.compile(r"\]\([^()\s]*\)|\*\*")


@lru_cache(maxsize=1024)
def is_naming(attribute: str) -> bool:
    return bool(_NAMING.fullmatch(attribute))


class Phrase(NamedTuple):
    text: str  # one or more blocks
    is_text: bool = False  # it stands between tags, so it is no name, however it looks


class Phrases:
    def __init__(self, may_match: Callable[[str], bool]) -> None:
        """Source for which `may_match` is false is not taken apart."""
        self._may_match = may_match

    def of_any(self, source: str, depth: int = 0) -> Iterator[Phrase]:
        """In whichever language it seems to be."""
        if "%20" in source and " " not in source and "/" not in source[:8]:
            source = unquote(source)
        markup, code = _IS_MARKUP.search(source), _IS_CODE.search(source)
        is_style = _IS_STYLE.match(source)
        if depth > _DEEPEST or not (markup or code or is_style):
            yield Phrase(_plain(source))
        elif markup and (not code or markup.start() <= code.start()):
            yield from self.of_markup(source, depth)
        elif is_style and not code:
            yield from self.of_style(source)
        else:
            yield from self.of_code(source, depth)

    def of_code(self, source: str, depth: int = 0) -> Iterator[Phrase]:
        if self._may_match(source):
            for string in dict.fromkeys(strings_in(source, self._may_match)):
                yield from self.of_any(string, depth + 1)

    def of_style(self, source: str) -> Iterator[Phrase]:
        if ('"' in source or "'" in source) and (
            style := style_with_match(source, self._may_match)
        ):
            yield from (Phrase(text, is_text=True) for text in style.texts)
            yield from map(Phrase, style.spare_texts)

    def of_attribute(self, name: str, value: str, depth: int = 0) -> Iterator[Phrase]:
        if name == "style":
            yield from self.of_style(value)
        elif _HOLDS_CODE.fullmatch(name):
            yield from self.of_code(value, depth)
        elif not is_naming(name):
            yield from self.of_any(value, depth + 1)

    def of_markup(self, source: str, depth: int = 0) -> Iterator[Phrase]:
        """No parser is used, as this may be XML, a table's row, or half of a tag."""
        if not self._may_match(source):
            return
        texts: list[str] = []
        at = 0
        for tag in _MARKUP.finditer(source):
            is_inline = _INLINE.fullmatch(tag["name"] or "")
            texts += source[at : tag.start()] or " ", "" if is_inline else BLOCK_END
            at = tag.end()
            if tag["raw"]:
                is_style = tag["raw"].lower() == "style"
                inside = tag["inside"]
                yield from self.of_style(inside) if is_style else self.of_code(inside, depth + 1)
            for name, *values in _ATTRIBUTE.findall(tag["attributes"] or ""):
                yield from self.of_attribute(name.lower(), unescape("".join(values)), depth)
        text = "".join([*texts, source[at:]])
        if "&lt;" in text and depth <= _DEEPEST and _IS_MARKUP.search(inner := unescape(text)):
            yield from self.of_markup(inner, depth + 1)  # HTML within XML
        else:
            yield Phrase(_plain(text), is_text=True)


def style_with_match(source: str, may_match: Callable[[str], bool]) -> "Style | None":
    """Parsing is slow, so it takes a keyword in a string or a URL, and not only in a class name."""
    quoted = "\n".join(filter(None, _QUOTED_IN_CSS.findall(source)))
    return _parsed(source) if quoted and may_match(quoted) else None


@lru_cache(maxsize=8)  # Many pages have the same styles.
def _parsed(source: str) -> "Style":
    from spidersvc.content.css import style_of

    return style_of(source)


def _plain(text: str) -> str:
    return _BREAK.sub(BLOCK_END, _MARKDOWN.sub(lambda m: "]" * (m[0] != "**"), unescape(text)))
