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
CREATE TABLE excerpts (keyword, text, beginning, PRIMARY KEY (keyword, text)) WITHOUT ROWID;
"""
# An excerpt takes the text of a whole passage that begins as it does, and is never its source.
_MERGE_EXCERPTS = """
CREATE INDEX by_text ON passages (keyword, text);
CREATE TABLE wholes AS SELECT keyword, text, (
    SELECT text FROM passages WHERE keyword = cut.keyword AND NOT in_view
    AND text >= beginning AND text < beginning || char(0x10FFFF)
    AND (keyword, text) NOT IN (SELECT keyword, text FROM excerpts) ORDER BY text LIMIT 1
) AS whole FROM excerpts AS cut;
UPDATE passages SET text = whole, rank = 0 FROM wholes
WHERE (passages.keyword, passages.text) = (wholes.keyword, wholes.text) AND whole IS NOT NULL;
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

    def add_excerpt(self, keyword: int, text: str, beginning: str) -> None:
        """Say that a passage is a sentence cut short, as in a list of posts."""
        query = "INSERT OR IGNORE INTO excerpts VALUES (?, ?, ?)"
        self._db.execute(query, (keyword, text, beginning))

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
        if self._db.execute("SELECT 1 FROM excerpts").fetchone():
            self._db.executescript(_MERGE_EXCERPTS)
        return self._db.execute(_PASSAGES)
