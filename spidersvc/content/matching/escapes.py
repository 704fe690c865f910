"""Decodes the escapes of JavaScript, JSON, CSS, HTML and URLs."""

import re
from collections.abc import Callable
from functools import lru_cache
from html import unescape
from urllib.parse import unquote

_SURROGATES = r"u[dD][89abAB]\w\w\\+u[dD][c-fC-F][0-9a-fA-F]{2}"
_CODE = rf"{_SURROGATES}|u[0-9a-fA-F]{{4}}|u\{{[0-9a-fA-F]{{1,6}}\}}|x[0-9a-fA-F]{{2}}"
_CSS = r"\d[0-9a-fA-F]{1,5} ?|[0-9a-fA-F]{2} "
_IN_A_STRING = re.compile(rf"\\({_CODE}|.)", re.DOTALL)
_CONTROLS = {"n": "\n", "r": " ", "t": " ", "b": "", "f": " ", "v": " ", "0": "", "\n": ""}
_JOINT = re.compile(rb"""\+(?:(?<=["']\+)|(?<=["'] \+) )["']""")  # as in 'North' + 'field'


@lru_cache(maxsize=1 << 14)
def _character(escape: str) -> str:
    """From what follows a backslash."""
    if len(escape) == 1:
        return _CONTROLS.get(escape, escape)
    try:
        halves = "".join(chr(int(code, 16)) for code in re.findall("[0-9a-fA-F]+", escape))
    except ValueError:  # There is no such character.
        return " "
    return halves.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def string_value(literal: str) -> str:
    """Of a string in JavaScript or JSON, given without its quotes."""
    if "\\" not in literal:
        return literal
    return _IN_A_STRING.sub(lambda found: _character(found[1]), literal)


def _backslashed(escape: str) -> str:
    code = escape.lstrip("\\")
    return unescape(f"&{code.removeprefix('u0026')}") if code.endswith(";") else _character(code)


def _reference(escape: str) -> str:
    return unescape(escape.replace("amp;", ""))


# Data within data is escaped several times. Each pattern starts with a fixed byte, to be quick.
_ESCAPES: dict[re.Pattern[bytes], Callable[[str], str]] = {
    re.compile(rf"\\(?<!\\\\)\\*+(?:u0026#?\w{{1,32}};|{_CODE}|{_CSS})".encode()): _backslashed,
    re.compile(rb"&(?:amp;)*+(?:\w{1,32};|#\w{1,8};?)"): _reference,
    re.compile(rb"%(?:[4-7][0-9A-Fa-f]|[C-Fc-f][0-9A-Fa-f](?:%[89ABab][0-9A-Fa-f])+)"): unquote,
}


def with_plain_letters(source: bytes, matters: Callable[[str], bool]) -> bytes:
    """With the escaped letters that matter as themselves, whatever the source's language."""
    if _JOINT.search(source):
        for joint in (b"' + '", b'" + "', b"'+'", b'"+"'):
            source = source.replace(joint, b"")
    for pattern, decode in _ESCAPES.items():
        decoded = {escape: decode(escape.decode()) for escape in set(pattern.findall(source))}
        if plain := {old: new.encode() for old, new in decoded.items() if any(map(matters, new))}:
            source = _replaced(source, pattern, plain)
    return source


def _replaced(source: bytes, pattern: re.Pattern[bytes], plain: dict[bytes, bytes]) -> bytes:
    return pattern.sub(lambda found: plain.get(found[0], found[0]), source)
