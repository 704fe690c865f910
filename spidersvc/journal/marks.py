"""What a site's pages have shown so far, by which later ones are judged."""

from hashlib import blake2b
from typing import NamedTuple

import orjson

from spidersvc.evidence.page import WORD_BITS
from spidersvc.journal.sql import Database

_VALUE = "SELECT value FROM marks WHERE site = ? AND mark = ?"


class Yield(NamedTuple):
    """What the fetched URLs of one family have brought."""

    barren: int = 0  # the last so many brought nothing new
    fruitful: int = 0  # so many did
    has_page: bool = False  # in a family of suspected views: one was none


def _mark(name: str) -> int:
    digest = blake2b(name.encode(errors="replace"), digest_size=8).digest()
    return int.from_bytes(digest, "big", signed=True)


class MarkTable:
    def __init__(self, db: Database) -> None:
        self._db = db

    def first_with(self, site: int, content: str) -> str | None:
        """The URL of the page that has this description of its address and text."""
        url: str | None = self._db.value(_VALUE, site, _mark(content))
        return url

    def add_page(self, site: int, content: str, url: str) -> bool:
        """Returns whether it is the first with this description."""
        statement = "INSERT OR IGNORE INTO marks VALUES (?, ?, ?)"
        return bool(self._db.execute(statement, (site, _mark(content), url)).rowcount)

    def yield_of(self, site: int, family: str) -> Yield:
        return Yield(*orjson.loads(self._db.value(_VALUE, site, _mark(family)) or "[]"))

    def set_yield(self, site: int, family: str, brought: Yield) -> None:
        values = site, _mark(family), orjson.dumps(tuple(brought))
        self._db.execute("REPLACE INTO marks VALUES (?, ?, ?)", values)

    def add_words(self, site: int, family: str, words: list[int]) -> int:
        """Returns how many are new to the family."""
        first = _mark(f"words {family}") >> WORD_BITS << WORD_BITS
        statement = "INSERT OR IGNORE INTO marks SELECT ?, ? + value, NULL FROM json_each(?)"
        return self._db.execute(statement, (site, first, str(words))).rowcount
