"""Sorting a job's pages and passages on disk, so that memory stays flat."""

import errno
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

# A keyword's number, the URL's tier in results/passages.py, the URL, and its passages.
KeywordOnPage = tuple[int, int, str, bytes]

_SCHEMA = """
PRAGMA journal_mode = OFF;
CREATE TABLE pages (id INTEGER PRIMARY KEY, url, cells);
CREATE TABLE aliases (url PRIMARY KEY, target) WITHOUT ROWID;
CREATE TABLE passages (keyword, tier, url, packed);
"""


@contextmanager
def as_os_error() -> Iterator[None]:
    try:
        yield
    except sqlite3.OperationalError as error:
        raise OSError(errno.EIO, f"cannot write a temporary file: {error}") from error


class Grouping:
    def __init__(self) -> None:
        self._db = sqlite3.connect("")  # A nameless database spills to disk as it grows.
        self._db.executescript(_SCHEMA)

    def close(self) -> None:
        self._db.close()

    def add_page(self, url: str, cells: str) -> None:
        self._db.execute("INSERT INTO pages (url, cells) VALUES (?, ?)", (url, cells))

    def add_alias(self, url: str, target: str) -> None:
        self._db.execute("INSERT OR IGNORE INTO aliases VALUES (?, ?)", (url, target))

    def add_passages(self, passages: Iterable[KeywordOnPage]) -> None:
        self._db.executemany("INSERT INTO passages VALUES (?, ?, ?, ?)", passages)

    def pages(self) -> Iterator[tuple[str, str | None]]:
        """Each page's cells, and the other URLs that lead to it, separated by spaces."""
        # A redirect may end at a duplicate.
        self._db.executescript(
            "UPDATE aliases SET target = coalesce("
            "(SELECT target FROM aliases AS next WHERE next.url = aliases.target), target);"
            "CREATE INDEX by_target ON aliases (target, url)"
        )
        return self._db.execute(
            "SELECT cells, (SELECT group_concat(url, ' ') FROM aliases WHERE target = pages.url) "
            "FROM pages ORDER BY id"
        )

    def passages(self) -> Iterator[KeywordOnPage]:
        """By keyword and tier, and then in the order in which they were added."""
        return self._db.execute("SELECT * FROM passages ORDER BY keyword, tier, rowid")
