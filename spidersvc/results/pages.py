"""Telling when two rows are one page."""

import sqlite3

from spidersvc.journal.grouping import as_os_error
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
            self._db.execute("CREATE TABLE seen (url TEXT PRIMARY KEY, listed TEXT) WITHOUT ROWID")

    def mark(self, row: Row) -> bool:
        """Whether the row is a page that is met for the first time. If not, it now says so."""
        if row["outcome"] != "ok" or row["kind"]:
            return False
        if self._db is None:
            return True
        page = page_url(row)
        with as_os_error():
            query = "INSERT OR IGNORE INTO seen VALUES (?, ?)"
            if self._db.execute(query, (page, row["url"])).rowcount:
                return True
            (first,) = self._db.execute("SELECT listed FROM seen WHERE url = ?", [page]).fetchone()
        row["same_as"] = first
        same = f"It is the same page as {first}, and is counted once in the totals."
        row["detail"] = f"{same} {row['detail'] or ''}".rstrip()
        return False

    def close(self) -> None:
        if self._db is not None:
            self._db.close()
