"""Which pages load which files, so that a file's passages are listed once, with all its pages."""

import sqlite3
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import orjson

from spidersvc.judging.verdict import LOADED
from spidersvc.protocol.record import StoredRow
from spidersvc.protocol.rows import Row
from spidersvc.results.pages import page_url

_SCHEMA = """
PRAGMA journal_mode = OFF;
CREATE TABLE loaders (id INTEGER PRIMARY KEY, url, shown_at, is_file, is_page, site);
CREATE TABLE loads (file, loader);
CREATE TABLE files (url, shown_at, row, passages, gap, site, pictures);
"""
# Up from a file, through the files that load it.
_PAGES = """
WITH RECURSIVE above (id) AS (
    SELECT loader FROM loads WHERE file IN (SELECT url FROM files WHERE shown_at = ?)
    UNION SELECT loader FROM above JOIN loaders USING (id) JOIN loads ON file = url AND is_file
) SELECT shown_at, is_page, site FROM loaders WHERE id IN above AND NOT is_file ORDER BY id
"""


class LoadedFile(NamedTuple):
    row: Row
    passages: bytes
    gap: str | None  # its cause, unless the user accepts that
    pictures: list[tuple[str, str]]  # as in PageContent
    pages: dict[str, int]  # nearest first, each with the number of its site's tally


class LoadedFiles:
    def __init__(self) -> None:
        self._db = sqlite3.connect("")  # A nameless database spills to disk as it grows.
        self._db.executescript(_SCHEMA)

    def close(self) -> None:
        self._db.close()

    def add_loader(
        self, row: Row, is_page: bool, site: int, things: Iterable[tuple[str, str]]
    ) -> None:
        """A page, or a file, with what it offers."""
        if names := [name for kind, name in things if kind in LOADED]:
            values = row["url"], page_url(row), bool(row["kind"]), is_page, site
            added = self._db.execute("INSERT INTO loaders VALUES (NULL, ?, ?, ?, ?, ?)", values)
            loads = [(name, added.lastrowid) for name in names]
            self._db.executemany("INSERT INTO loads VALUES (?, ?)", loads)

    def add_file(self, row: Row, stored: StoredRow, gap: str | None, site: int) -> None:
        shown_at = row["url"] if gap else page_url(row)
        pictures = orjson.dumps(stored.pictures) if stored.pictures else None
        values = row["url"], shown_at, orjson.dumps(row), stored.passages, gap, site, pictures
        self._db.execute("INSERT INTO files VALUES (?, ?, ?, ?, ?, ?, ?)", values)

    def __iter__(self) -> Iterator[LoadedFile]:
        """After all rows. Several URLs that redirect to one file are that file, once."""
        if not self._db.execute("SELECT 1 FROM files").fetchone():
            return
        self._db.execute("CREATE INDEX by_address ON files (shown_at)")
        self._db.execute("CREATE INDEX by_file ON loads (file)")
        query = "SELECT min(rowid), * FROM files GROUP BY shown_at ORDER BY 1"
        for _, url, shown_at, stored, passages, gap, site, pictures in self._db.execute(query):
            row: Row = orjson.loads(stored)
            is_listed = passages or gap or pictures
            loaders = self._db.execute(_PAGES, [shown_at]).fetchall() if is_listed else []
            # Duplicates and walls are named only if no page loads it.
            named = [each for each in loaders if each[1]] or loaders
            pages = {page: site for page, _, site in named} or {url: site}  # A document is its own.
            yield LoadedFile(row, passages, gap, orjson.loads(pictures or "[]"), pages)
