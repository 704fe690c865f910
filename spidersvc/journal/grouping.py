"""Grouping a job's pages and passages on disk, so that memory stays flat."""

import errno
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

_SCHEMA = """
PRAGMA journal_mode = OFF;
CREATE TABLE pages (id INTEGER PRIMARY KEY, url, cells);
CREATE TABLE aliases (url PRIMARY KEY, target) WITHOUT ROWID;
CREATE TABLE passages (keyword, text, spans, place, occurrences, rank, page, in_view);
"""
# With max(), SQLite takes the other plain columns from the row that has the maximum.
_PASSAGES = """
SELECT keyword, text, spans, place, url, min(in_view) AS only_in_views, max(rank),
    sum(iif(in_view, 0, occurrences)), sum(occurrences),
    group_concat(iif(in_view, NULL, url), char(10)), group_concat(iif(in_view, url, NULL), char(10))
FROM passages JOIN pages ON pages.id = page GROUP BY keyword, text
ORDER BY only_in_views, keyword, sum(NOT in_view) DESC, page, passages.rowid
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

    def add_page(self, url: str, cells: str | None) -> int:
        """Returns its number. One without `cells` is left out of `pages`."""
        query = "INSERT INTO pages (url, cells) VALUES (?, ?)"
        return self._db.execute(query, (url, cells)).lastrowid or 0

    def add_alias(self, url: str, target: str) -> None:
        self._db.execute("INSERT OR IGNORE INTO aliases VALUES (?, ?)", (url, target))

    def add_passages(self, passages: Iterable[tuple[Any, ...]]) -> None:
        """Each has the table's columns. Of one keyword and text, the highest rank is the source."""
        self._db.executemany("INSERT INTO passages VALUES (?, ?, ?, ?, ?, ?, ?, ?)", passages)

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
            "FROM pages WHERE cells IS NOT NULL ORDER BY id"
        )

    def passages(self) -> Iterator[tuple[Any, ...]]:
        """One for each keyword and text: those on most pages first, and those of views last."""
        return self._db.execute(_PASSAGES)
