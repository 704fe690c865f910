"""Decodes the escapes of JavaScript, JSON, CSS, HTML and URLs."""

import re
from functools import lru_cache
from html import unescape
from urllib.parse import unquote

_SURROGATES = r"u[dD][89abAB]\w\w\\+u[dD][c-fC-F][0-9a-fA-F]{2}"
_CODE = rf"{_SURROGATES}|u[0-9a-fA-F]{{4}}|u\{{[0-9a-fA-F]{{1,6}}\}}|x[0-9a-fA-F]{{2}}"
_CSS = r"\d[0-9a-fA-F]{1,5} ?|[0-9a-fA-F]{2} "
_IN_A_STRING = re.compile(rf"\\({_CODE}|.)", re.DOTALL)
_CONTROLS = {"n": "\n", "r": " ", "t": " ", "b": "", "f": " ", "v": " ", "0": "", "\n": ""}
# Data within data is escaped several times. Each pattern starts with a fixed character, and leaves
# out the escapes that are common and never a letter: both make it quick.
_BACKSLASHED = re.compile(rf"\\\\*+(?!u00(?:2[267f]|3[ceCE]))({_CODE}|{_CSS})")
_REFERENCE = re.compile(r"&(?:amp;)*+(?!quot;|[lg]t;)(\w{1,32};|#\w{1,8};?)")
_JOINTS = ("' + '", '" + "', "'+'", '"+"')  # between two halves of a string
_PERCENT = re.compile(r"%(?:[4-7][0-9A-Fa-f]|[C-Fc-f][0-9A-Fa-f](?:%[89ABab][0-9A-Fa-f])+)")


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


def with_plain_letters(source: str) -> str:
    """With each escaped letter as itself, whatever the language. Other escapes may stay."""
    for joint in _JOINTS:
        source = source.replace(joint, "")
    source = _BACKSLASHED.sub(lambda found: _character(found[1]), source)
    source = _REFERENCE.sub(lambda found: unescape(f"&{found[1]}"), source.replace("\\u0026", "&"))
    return _PERCENT.sub(lambda found: unquote(found[0]), source)
