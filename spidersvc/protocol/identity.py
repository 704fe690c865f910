"""What a page says about itself, by which the frontier tells pages from views and duplicates."""

import re
import zlib
from typing import TypedDict

WORD_BITS = 24
SHORT_WORDS = 250  # A page with no more has a `likeness`, whatever its links.
SENDS_TO_LOG_IN = 0  # the `likeness` of pages that only ask visitors to log in
_ROUTE = re.compile(r"#(?:!/?|/)[^/?#].*")  # `#/`, `#!` and `#!/` alone are the page itself
_HEADING = re.compile(r"\?id=[^&]*$")  # as in docsify's `#/guide?id=heading`


def route_of(url: str) -> str:
    """The fragment with its `#`, if scripts show another page for it, and otherwise nothing."""
    found = _ROUTE.fullmatch("".join(url.partition("#")[1:]))
    return _HEADING.sub("", found[0]) if found else ""


def word_number(word: str) -> int:
    return zlib.crc32(word.encode(errors="replace")) % (1 << WORD_BITS)


class PageIdentity(TypedDict, total=False):
    canonical: str
    noindex: bool
    actions: list[str]  # URLs to which it has only links that are marked as changing something
    software: str  # the first word of its `generator`
    view: str  # what its markup says it is, if no page
    digest: int  # of its title and text
    likeness: int  # if it may be a stand-in: a digest of its text and links, without tokens
    bare: bool  # it has a likeness, and hardly a link
    empty: bool  # it has no text and no link
    not_found: int  # if it says so: a digest of its text, without tokens and its own address
    words: list[int]  # if it may be in a trap: the `word_number` of each distinct word
