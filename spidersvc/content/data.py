"""The text in JSON and XML, with its escapes decoded."""

import json
import re
from collections.abc import Container
from html import unescape

_STRING = r'"(?:[^"\\]++|\\.)*+"'
_JSON_STRING = re.compile(f"({_STRING}?)(\\s*+:)?", re.DOTALL)
_CDATA = re.compile(r"<!\[CDATA\[(.*?)(?:\]\]>|\Z)", re.DOTALL)
_ENTITY = re.compile(r"&#?\w+;")


def _decoded(string: str) -> str:
    if "\\" not in string:
        return string[1:].removesuffix('"')
    try:
        return str(json.loads(string, strict=False))
    except ValueError:
        return string.strip('"')


def decoded_json(source: str) -> str:
    """The source as it is, but for its escapes. It need not be valid."""
    return _JSON_STRING.sub(lambda found: f'"{_decoded(found[1])}"{found[2] or ""}', source)


def json_values(source: str, without: Container[str]) -> list[str]:
    """The strings that are not keys, and not under the keys in `without`. It need not be valid."""
    values, key = [], ""
    for string, colon in _JSON_STRING.findall(source):
        if colon:
            key = _decoded(string)
        elif key not in without:
            values.append(_decoded(string))
    return values


def decoded_xml(source: str) -> str:
    """The source as it is, but for its character references. Declared entities stay as they are."""
    pieces = _CDATA.split(source)
    pieces[::2] = [_ENTITY.sub(lambda found: unescape(found[0]), text) for text in pieces[::2]]
    return "".join(pieces)
