"""A page's matches, grouped by the sentence or attribute that they are in."""

import re
import sys
from collections.abc import Iterable
from itertools import starmap
from typing import NamedTuple

import orjson

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

# For one keyword on one page. Past either, its occurrences add up to less than its count.
MOST_PASSAGES = 20_000
MOST_MATCHES = 200_000
CUT = "…"  # starts or ends a passage that is only a part of its sentence
# The `where` of passages that are not in a URL's page, but in the URL or its answer's headers.
ADDRESS, REDIRECT, DOWNLOAD = "address", "redirect", "download name"
ON_THE_WAY = "page that redirects"
OF_THE_URL = ADDRESS, DOWNLOAD
OF_A_REDIRECT = REDIRECT, ON_THE_WAY  # They belong to the URL that redirects, and are in no count.
FEED = "feed"  # the `where` of what a feed says of itself, and of the possible ones in its items
# The `prominence` of a page's own text, and of its title. What it quotes has less than its text.
AS_TEXT, AS_HEADLINE = 40, 60
# These regions repeat on every page, so a match in them ranks the same on all pages.
SURROUNDINGS = ("header", "footer", "menu", "sidebar")


class PagePassage(NamedTuple):
    """A page has one of these for each keyword, text and `where`."""

    keyword: str
    text: str
    spans: list[tuple[int, int]]  # each match's start and end in `text`, in code points
    where: str  # text, footer, title, link, alt, slide 3 and so on
    occurrences: int  # on this page; a keyword's add up to its count
    prominence: int  # higher if the page is likelier to be its source than a list that quotes it
    possible: bool = False  # it was not seen shown, so it is in no count
    file: str = ""  # the URL of the file that it is in, if the page only loads that
    picture: str = ""  # the key of the picture that it was read in


# The first fields, in a plain tuple: a page can have thousands, and these are quicker to make.
Fields = tuple[str, str, list[tuple[int, int]], str, int, int]


_COMPRESSOR = zstd.ZstdCompressor(level=1)  # Making one takes longer than a page's data does.


def compressed(data: bytes) -> bytes:
    return _COMPRESSOR.compress(data, _COMPRESSOR.FLUSH_FRAME)


def pack(passages: Iterable[Fields | PagePassage]) -> bytes:
    """As a worker sends them and the journal stores them. Empty if there are none."""
    listed = list(map(tuple, passages))
    return compressed(orjson.dumps(listed)) if listed else b""


def unpack(packed: bytes) -> list[PagePassage]:
    return list(starmap(PagePassage, orjson.loads(zstd.decompress(packed)))) if packed else []


def beginning(text: str) -> str | None:
    """Of a passage that is cut short, as in an archive's excerpt, the text before the ellipsis."""
    found = re.search(r" ?[\[(]?(?:…|\.\.\.)[\])]?$", text[-8:])
    return text[: -len(found[0])] if found else None
