"""The job's journal: its queue and its rows in one SQLite file.

A page's row and the URLs that it leads to are written in one transaction, so a killed job loses
only the pages since the last commit, and fetches them again.
"""

import sqlite3
from enum import IntEnum
from pathlib import Path
from typing import Any

import orjson

from spidersvc.protocol.errors import BadInput

FILE_NAME = "journal.sqlite"
FORMAT_VERSION = 1
# In rows.final: through the pipelines, but its site has joined another, so its depth may change.
NEEDS_PLACING = 2


class State(IntEnum):
    FORGOTTEN = 0  # its site is being traced again, and has not reached it yet
    WAITING = 1  # in scope; its level has not been released, or the budget is spent
    TOO_DEEP = 2
    EXCLUDED = 3
    OFFSITE = 4
    BAD = 5
    # From here on, depth and found_on no longer change.
    QUEUED = 6
    TAKEN = 7  # by the scheduler
    FETCHED = 8


_SCHEMA = f"""
CREATE TABLE facts (name TEXT PRIMARY KEY, value BLOB NOT NULL) WITHOUT ROWID;

CREATE TABLE sites (id INTEGER PRIMARY KEY, data BLOB NOT NULL);

CREATE TABLE urls (
    id INTEGER PRIMARY KEY,                 -- in `search`, the order of the list
    url TEXT NOT NULL,
    sitemap_of INTEGER NOT NULL DEFAULT 0,  -- for a sitemap, the site that named it
    site INTEGER NOT NULL DEFAULT 0,        -- 0 if the URL is in no site's scope
    host TEXT,
    state INTEGER NOT NULL,
    depth INTEGER,
    hops INTEGER NOT NULL DEFAULT 0,        -- redirects since the last click
    found_on TEXT,
    sitemap_only INTEGER NOT NULL DEFAULT 0,
    note BLOB,                              -- JSON: entries.Note
    UNIQUE (url, sitemap_of)
);
CREATE INDEX urls_of_site ON urls (site);
CREATE INDEX waiting ON urls (site, depth, url) WHERE state = {State.WAITING};
CREATE INDEX queued ON urls (host) WHERE state = {State.QUEUED};

-- URLs that a site links to but does not follow. They join `urls` when no site can claim them.
CREATE TABLE outside (
    site INTEGER, url TEXT, state INTEGER, depth INTEGER, hops INTEGER, found_on TEXT, note BLOB,
    PRIMARY KEY (site, url)
) WITHOUT ROWID;

-- What fetching a site's URL revealed. A redirect's row waits here for the end of its chain.
CREATE TABLE readings (id INTEGER PRIMARY KEY, links BLOB, redirect TEXT, row BLOB);

CREATE TABLE rows (
    position INTEGER PRIMARY KEY AUTOINCREMENT,
    id INTEGER NOT NULL UNIQUE,
    outcome TEXT NOT NULL,
    final INTEGER NOT NULL,                 -- 0 until it has been through the pipelines
    row BLOB NOT NULL
);

PRAGMA user_version = {FORMAT_VERSION};
"""


class Journal:
    """Always inside a transaction, which `commit` ends and renews."""

    def __init__(self, folder: Path, read_only: bool = False) -> None:
        self.path = folder / FILE_NAME
        uri = f"{self.path.absolute().as_uri()}?mode={'ro' if read_only else 'rwc'}"
        self._db = sqlite3.connect(uri, uri=True, isolation_level=None)
        self.execute, self.executemany = self._db.execute, self._db.executemany
        try:
            self.version = self.value("PRAGMA user_version")
        except sqlite3.OperationalError:
            raise
        except sqlite3.DatabaseError:
            raise BadInput(f"out: {self.path} is damaged or is not a journal", "out") from None
        if self.version not in (0, FORMAT_VERSION):
            raise BadInput(
                f"out: {self.path} has format {self.version}, which needs a newer spidersvc", "out"
            )
        if not read_only:
            if not self.version:
                # A file without data has nothing to lose, and each sync costs milliseconds.
                self.execute("PRAGMA synchronous = OFF")
            self.execute("PRAGMA journal_mode = WAL")
            self.execute("PRAGMA synchronous = NORMAL")
            self.execute("PRAGMA cache_size = -6000")
            self.execute("PRAGMA wal_autocheckpoint = 8000")
        self.execute("BEGIN")

    def create(self) -> None:
        """Make the tables. They exist from the first commit on, together with the start URLs."""
        statement = ""
        for line in _SCHEMA.splitlines(keepends=True):
            statement += line
            if sqlite3.complete_statement(statement):
                self.execute(statement)
                statement = ""
        self.version = FORMAT_VERSION

    def value(self, query: str, *parameters: Any) -> Any:
        """The first column of the first row, or None."""
        found = self.execute(query, parameters).fetchone()
        return found and found[0]

    def fact(self, name: str, default: Any = None) -> Any:
        stored = self.value("SELECT value FROM facts WHERE name = ?", name)
        return default if stored is None else orjson.loads(stored)

    def set_fact(self, name: str, value: Any) -> None:
        self.execute("REPLACE INTO facts VALUES (?, ?)", (name, orjson.dumps(value)))

    def commit(self) -> None:
        self.execute("COMMIT")
        self.execute("BEGIN")

    def close(self) -> None:
        """Whatever was not committed is dropped."""
        self._db.close()
