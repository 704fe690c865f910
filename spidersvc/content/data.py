"""The text in JSON and XML, with its escapes decoded."""

import json
import re
from collections.abc import Container
from html import unescape

from spidersvc.content.text import BLOCK_END

_STRING = r'"(?:[^"\\]++|\\.)*+"'
_JSON_STRING = re.compile(f"({_STRING}?)(\\s*+:)?", re.DOTALL)
_JSON_PIECE = re.compile(f"({_STRING}?)|,", re.DOTALL)
_CDATA = re.compile(r"<!\[CDATA\[(.*?)(?:\]\]>|\Z)", re.DOTALL)
_ENTITY = re.compile(r"&#?\w+;")
_TAG = re.compile(r"<[/?!]?[^\W\d][^<>]*+>")
_FEED = re.compile(r"<(?:rss|feed|rdf:RDF)[\s>]")
_INLINE = re.compile(r"</?(?:a|abbr|b|br|code|em|i|mark|small|span|strong|su[bp]|u)[\s/>]")


def _decoded(string: str) -> str:
    if "\\" not in string:
        return string[1:].removesuffix('"')
    try:
        return str(json.loads(string, strict=False))
    except ValueError:
        return string.strip('"')


def decoded_json(source: str) -> str:
    """The source as it is, but for its escapes, with a block for each item. It may be invalid."""

    def shown(found: re.Match[str]) -> str:
        return f'"{_decoded(found[1]).replace(BLOCK_END, "")}"' if found[1] else f",{BLOCK_END}"

    return _JSON_PIECE.sub(shown, source)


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
    """The source with its character references decoded, and each tag as a block of its own.

    Declared entities stay as they are.
    """
    pieces = _CDATA.split(source)
    pieces[::2] = [_unescaped(_TAG.sub(_set_apart, text)) for text in pieces[::2]]
    text = "".join(pieces)
    return _as_html(text) if _FEED.search(source, 0, 2000) else text


def _as_html(feed: str) -> str:
    """A feed's texts are HTML. Their inline tags go to the end, so as not to split a sentence."""
    moved = []

    def placed(tag: re.Match[str]) -> str:
        if not _INLINE.match(tag[0]):
            return _set_apart(tag)
        moved.append(tag[0])
        return " " if tag[0].startswith("<br") else ""

    return _unescaped(BLOCK_END.join([_TAG.sub(placed, feed), *moved]))


def _set_apart(tag: re.Match[str]) -> str:
    return f"{BLOCK_END}{tag[0]}{BLOCK_END}"


def _unescaped(text: str) -> str:
    return _ENTITY.sub(lambda found: unescape(found[0]), text)
