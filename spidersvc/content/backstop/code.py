"""The strings in JavaScript or JSON that could be shown. The source need not be valid or whole."""

import re
from collections.abc import Callable, Iterator

from spidersvc.content.matching.escapes import string_value

_TOKEN = re.compile(
    r"""(?=["'`/{}])(?<!\\)(?:(?P<string>"(?:[^"\\\n]++|\\.)*+"|'(?:[^'\\\n]++|\\.)*+')"""
    # A long line is rather minified code, in which something was taken for a comment's start.
    r"|(?<!:)//[^\n]{0,500}+(?![^\n])|/\*.*?(?:\*/|\Z)"
    r"|(?:(?<=[(,=:\[!&|?{;])|(?<=[(,=:&|?] )|(?<=return)|(?<=return ))"
    r"/(?:[^/\\\n\[]|\\.|\[(?:[^\]\\\n]|\\.){0,200}+\]){1,500}+/"  # a regular expression
    r"|(?P<backtick>`)|(?P<open>\{)|(?P<close>\}))",
    re.DOTALL,
)
_TEMPLATE_PART = re.compile(r"((?:[^`\\$]++|\\.|\$(?!\{))*+)(`|\$\{)?", re.DOTALL)
_PLUS = re.compile(r"\s*\+\s*")
# What stands before a string that is only compared, looked up or logged, or that names classes.
_NEVER_SHOWN = re.compile(
    r"(?:[=!]==?|\bcase|\bfrom|\bimport|[\w)\]]\[|\bclass(?:Name|es)?[\"']?\s*[:=]"
    r"|\b(?:console\.\w+|require|querySelector(?:All)?|getElement\w+|\w+Class|classList\.\w+"
    r"|indexOf|includes|\w+sWith|RegExp)\()\s*$"
)
_COMPARED = re.compile(r"\s*[=!]==?")
_KEY = re.compile(r"[\"'][^\s\"']*[\"']\s*:")
# In code, three words in a row have a reserved one among them. So these are text, as in JSX.
_RESERVED = (
    "as|async|await|break|case|catch|class|const|continue|default|delete|do|else|export|extends|"
    "for|from|function|get|if|import|in|instanceof|let|new|of|return|set|static|throw|typeof|var|"
    "void|yield"
)
_THREE_WORDS = re.compile(rf"(?<![\w$.])(?:(?!(?:{_RESERVED})\b)[^\W\d_]++(?: |\b)){{3}}")
_TWO_WORDS = re.compile(r" (?<=[^\W\d_] )[^\W\d_]")
_BETWEEN_TAGS = re.compile(r">([^<>{};=]++)</")
_STATEMENT_END = re.compile(r"[<>{};=\n]")
_STRETCH = 4000  # characters

Token = tuple[int, int, str | None]  # its start, its end and its kind


def strings_in(source: str, may_match: Callable[[str], bool]) -> Iterator[str]:
    """With their escapes decoded, and joined where a `+` joins them.

    Stretches of the source for which `may_match` is false are passed over.
    """
    for first, tokens in _stretches(source):
        if not may_match(source[first : tokens[-1][1]]):
            continue
        joined, last_end = "", 0
        for start, end, value in _literals(source, first, tokens):
            if joined and _PLUS.fullmatch(source, last_end, start):
                joined += value
            else:
                yield joined
                joined = value
            last_end = end
        yield joined


def _stretches(source: str) -> Iterator[tuple[int, list[Token]]]:
    """The start and the tokens of each. None ends between strings that are joined."""
    first = at = 0
    tokens: list[Token] = []
    open_braces: list[bool] = []  # for each, whether it interrupts a template string
    while token := _TOKEN.search(source, at):
        if at - first > _STRETCH and not _PLUS.match(source, at):
            yield first, tokens
            first, tokens = at, []
        (start, at), kind = token.span(), token.lastgroup
        if kind == "open":
            open_braces.append(False)
        elif kind == "backtick" or (kind == "close" and open_braces and open_braces.pop()):
            part = _TEMPLATE_PART.match(source, at)
            assert part
            at, kind = part.end(), "template"
            open_braces += [True] * (part[2] == "${")
        tokens.append((start, at, kind))
    yield first, [*tokens, (len(source), len(source), None)]


def _literals(source: str, at: int, tokens: list[Token]) -> Iterator[tuple[int, int, str]]:
    for start, end, kind in tokens:
        between, at = source[at:start], end
        if "</" in between or _TWO_WORDS.search(between):
            yield from ((0, 0, text) for text in _unquoted_text(between))
        if kind == "string" and _may_be_shown(source, start, end):
            yield start, end, string_value(source[start + 1 : end - 1])
        elif kind == "template" and (part := _TEMPLATE_PART.match(source, start + 1)):
            yield start, end, string_value(part[1])


def _may_be_shown(source: str, start: int, end: int) -> bool:
    before = source[max(0, start - 24) : start]
    if before.rstrip()[-1:] in ("{", ",", ""):
        return not (_KEY.match(source, start) or _COMPARED.match(source, end))
    return not (_NEVER_SHOWN.search(before) or _COMPARED.match(source, end))


def _unquoted_text(code: str) -> list[str]:
    found: list[str] = _BETWEEN_TAGS.findall(code)
    if _THREE_WORDS.search(code):
        pieces = _STATEMENT_END.split(code)
        found += [piece for piece in pieces if piece not in found and _THREE_WORDS.search(piece)]
    return found
