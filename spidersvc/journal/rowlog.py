"""The rows of a cluster's job in the order they reached the service: the last of each URL.

Clients read their rows from here. It also holds each page's evidence, so that a lost part
can go on without fetching the page again.
"""

import sqlite3
import threading
from collections.abc import Iterable, Iterator
from contextlib import closing
from pathlib import Path

from spidersvc.journal.entries import Fetched
from spidersvc.journal.sql import Database, uri
from spidersvc.protocol.errors import BadInput

FORMAT_VERSION = 1

_SCHEMA = f"""
BEGIN;
CREATE TABLE rows (
    position INTEGER PRIMARY KEY, part INTEGER,
    url TEXT NOT NULL UNIQUE, site INTEGER, hops INTEGER,
    final INTEGER, row BLOB NOT NULL, links BLOB
);
CREATE INDEX rows_of_part ON rows (part);
CREATE TABLE clock AS SELECT 0.0 AS elapsed;
PRAGMA user_version = {FORMAT_VERSION};
COMMIT;
"""
_BEFORE_RETRY = -1  # in place of a part's number
# A row that has changed gets a new position, so that clients get it again. Where two parts have
# read one URL, the first stands until the job's own rows come, which have no part.
_ADD = f"""
INSERT INTO rows VALUES (NULL, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT (url) DO UPDATE SET
    position = iif(row = excluded.row, position, (SELECT max(position) + 1 FROM rows)),
    (part, site, hops, final, row, links) =
        (excluded.part, excluded.site, excluded.hops, excluded.final, excluded.row, excluded.links)
WHERE part IN ({_BEFORE_RETRY}, excluded.part) OR excluded.part IS NULL
"""


def _has_tables(db: Database) -> bool:
    version = db.value("PRAGMA user_version")
    if version not in (0, FORMAT_VERSION):
        raise BadInput(f"its rows have format {version}, which needs a newer spidersvc")
    return bool(version)


class RowLog:
    """Threads may share one."""

    def __init__(self, path: Path) -> None:
        self._db = Database(path, timeout=60, check_same_thread=False)
        self._lock = threading.Lock()
        if not _has_tables(self._db):
            # A file without data has nothing to lose, and each sync costs milliseconds.
            self._db.executescript(f"PRAGMA synchronous = OFF; PRAGMA journal_mode = WAL;{_SCHEMA}")
        self._db.execute("PRAGMA synchronous = NORMAL")
        self.elapsed: float = self._db.value("SELECT elapsed FROM clock")

    def add(self, part: int | None, rows: Iterable[Fetched]) -> None:
        """Also saves `elapsed`."""
        with self._lock, self._db:
            self._db.executemany(_ADD, ((part, *row) for row in rows))
            self._db.execute("UPDATE clock SET elapsed = ?", (self.elapsed,))

    def begin_retry(self) -> None:
        """From now on each URL may come once more. Clients get it again if its row differs."""
        with self._lock, self._db:
            self._db.execute(f"UPDATE rows SET part = {_BEFORE_RETRY}, links = NULL")

    def has(self, part: int) -> bool:
        with self._lock:
            return bool(self._db.value("SELECT 1 FROM rows WHERE part = ?", part))

    def of(self, part: int) -> Iterator[Fetched]:
        query = "SELECT url, site, hops, final, row, links FROM rows WHERE part = ?"
        return map(Fetched._make, self._db.execute(query, (part,)))

    def close(self) -> None:
        with self._lock:
            self._db.close()


def rows_after(path: Path, position: int, limit: int) -> tuple[list[bytes], int]:
    try:
        with closing(Database(uri(path, "ro"), uri=True)) as db:
            _has_tables(db)
            return db.rows_after(position, limit)
    except sqlite3.OperationalError:  # The job has not made it yet.
        return [], position
