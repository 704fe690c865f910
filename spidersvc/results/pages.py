"""Telling when two rows are one page."""

import errno
import sqlite3

from spidersvc.protocol.rows import Row


def page_url(row: Row) -> str:
    return (row["final_url"] or row["url"]).partition("#")[0]


class SeenPages:
    """The pages met so far. Several listed URLs may lead to one; a crawl has each page once."""

    def __init__(self, crawl: bool) -> None:
        self._db = None
        if not crawl:
            # A nameless database spills to disk as it grows, so memory stays flat.
            self._db = sqlite3.connect("")
            self._db.execute("CREATE TABLE seen (url TEXT PRIMARY KEY) WITHOUT ROWID")

    def is_new(self, row: Row) -> bool:
        if self._db is None:
            return True
        try:
            added = self._db.execute("INSERT OR IGNORE INTO seen VALUES (?)", (page_url(row),))
        except sqlite3.OperationalError as error:
            raise OSError(errno.EIO, f"cannot write a temporary file: {error}") from error
        return added.rowcount == 1

    def close(self) -> None:
        if self._db is not None:
            self._db.close()
