"""A page's matches, grouped by the sentence or attribute that they are in."""

import zlib
from collections.abc import Iterable
from typing import NamedTuple

import orjson


class PagePassage(NamedTuple):
    keyword: str
    text: str
    spans: list[tuple[int, int]]  # each match's start and end in `text`, in code points
    where: str  # text, footer, title, link, alt, slide 3 and so on
    occurrences: int  # on this page; a keyword's add up to its count
    prominence: int  # higher if the page is likelier to be its source than a list that quotes it


def pack(passages: Iterable[PagePassage]) -> bytes:
    """As a worker sends them and the journal stores them. Empty if there are none."""
    listed = [tuple(passage) for passage in passages]
    return zlib.compress(orjson.dumps(listed), 1) if listed else b""


def unpack(packed: bytes) -> list[PagePassage]:
    return list(map(PagePassage._make, orjson.loads(zlib.decompress(packed)))) if packed else []
