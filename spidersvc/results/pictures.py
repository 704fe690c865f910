"""pictures.jsonl: the contact sheet, and the pictures that passages are in."""

import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import BinaryIO, TypedDict

import orjson

from spidersvc.protocol.record import RowSource

MOST_BYTES = 4_000_000  # for the contact sheet, and as much again for the passages' other pictures
_LONGEST_TEXT = 300

_SCHEMA = """
PRAGMA journal_mode = OFF;
CREATE TABLE shown (key, url, place, page, site);
"""
# SQLite takes the other columns from the row that has the minimum: a file's, if there is one.
_DISTINCT = """SELECT key, url, place, page, count(DISTINCT page) AS pages,
min(rowid + 1e12 * (url = page)) AS first FROM shown GROUP BY key ORDER BY pages DESC, first"""


class ListedPicture(TypedDict):
    id: str  # as in a passage's `picture`
    url: str  # of its file, or of the page or document that it is written into
    where: str
    page: str  # the nearest that shows it
    pages: int
    text: str  # the start of what was read in it
    thumbnail: str  # a JPEG in Base64


class PictureList:
    def __init__(self) -> None:
        self._db = sqlite3.connect("")  # A nameless database spills to disk as it grows.
        self._db.executescript(_SCHEMA)
        self._with_passages: set[str] = set()

    def close(self) -> None:
        self._db.close()

    def __len__(self) -> int:
        return int(self._db.execute("SELECT count(DISTINCT key) FROM shown").fetchone()[0])

    def add(
        self, url: str, pictures: Sequence[tuple[str, str]], pages: Iterable[tuple[str, int]]
    ) -> None:
        """The pictures that were read at a URL, and each page that shows them with its site."""
        shown = ((key, url, where, *page) for page in pages for key, where in pictures)
        self._db.executemany("INSERT INTO shown VALUES (?, ?, ?, ?, ?)", shown)

    def has_passage(self, key: str) -> None:
        self._with_passages.add(key)

    def as_things(self) -> Iterator[tuple[str, str, int, str]]:
        """For the list of what was not examined."""
        query = "SELECT key, place, url, site, page, min(rowid) FROM shown GROUP BY key, site"
        for key, where, url, site, page, _ in self._db.execute(query):
            yield "picture", f"{where} in {url} ({key[:8]})", site, page

    def write(self, file: BinaryIO, source: RowSource) -> Iterator[bytes]:
        """Those on most pages first. Gives each line as it is written."""
        size = 0
        for key, url, where, page, pages, _ in self._db.execute(_DISTINCT):
            room = MOST_BYTES * (2 if key in self._with_passages else 1)
            if size < room and (sight := source.sight(key)):
                listed = ListedPicture(
                    id=key,
                    url=url,
                    where=where,
                    page=page,
                    pages=pages,
                    text=sight[1][:_LONGEST_TEXT],
                    thumbnail=sight[0],
                )
                size += file.write((line := orjson.dumps(listed)) + b"\n")
                yield line


def read_thumbnails(folder: Path) -> dict[str, str]:
    """By the pictures' ids."""
    path = folder / "pictures.jsonl"
    lines = map(orjson.loads, path.read_bytes().splitlines() if path.exists() else ())
    return {each["id"]: each["thumbnail"] for each in lines}
