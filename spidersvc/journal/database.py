"""The job's journal: its queue and its rows in one SQLite file.

A page's row and the URLs that it leads to are written in one transaction, so a killed job loses
only the pages since the last commit, and fetches them again.
"""

import sqlite3
from dataclasses import fields
from pathlib import Path

import orjson

from spidersvc.journal.evidence import EvidenceTable
from spidersvc.journal.facts import Counters, Facts
from spidersvc.journal.lookalikes import LookalikeTable
from spidersvc.journal.marks import MarkTable
from spidersvc.journal.migrations import migrate
from spidersvc.journal.rows import RowTable
from spidersvc.journal.samples import SampleTable
from spidersvc.journal.schema import FORMAT_VERSION, SCHEMA
from spidersvc.journal.sights import SightTable
from spidersvc.journal.sites import SiteTable
from spidersvc.journal.sql import Database, uri
from spidersvc.journal.urls import UrlTable
from spidersvc.protocol.errors import BadInput

FILE_NAME = "journal.sqlite"
_FACTS = [fact.name for fact in fields(Facts)]


def connect(folder: Path, mode: str) -> tuple[Database, int]:
    """A connection to the journal in `folder`, and its format, which is 0 if it is empty."""
    path = folder / FILE_NAME
    db = Database(uri(path, mode), uri=True, isolation_level=None)
    try:
        version = db.value("PRAGMA user_version")
    except sqlite3.OperationalError:
        raise
    except sqlite3.DatabaseError:
        raise BadInput(f"out: {path} is damaged or is not a journal", "out") from None
    if not 0 <= version <= FORMAT_VERSION:
        raise BadInput(f"out: {path} has format {version}, which needs a newer spidersvc", "out")
    return db, version


class Journal:
    """Always inside a transaction, which `commit` ends and renews.

    Opening it for writing makes or migrates its tables. Like every change, also one to `facts`,
    that lasts only if it is committed.
    """

    def __init__(self, folder: Path, read_only: bool = False) -> None:
        self.folder = folder
        db, version = connect(folder, "ro" if read_only else "rwc")
        self.db = db  # for this package alone
        self.is_new = not version
        if not read_only:
            if self.is_new:
                # A file without data has nothing to lose, and each sync costs milliseconds.
                db.execute("PRAGMA synchronous = OFF")
                db.execute("PRAGMA auto_vacuum = FULL")
            db.execute("PRAGMA journal_mode = WAL")
            db.execute("PRAGMA synchronous = NORMAL")
            db.execute("PRAGMA cache_size = -6000")
            db.execute("PRAGMA wal_autocheckpoint = 8000")
        db.execute("BEGIN")
        if not read_only and version < FORMAT_VERSION:
            if self.is_new:
                db.run_script(SCHEMA)
            else:
                migrate(db, version)
            db.execute(f"PRAGMA user_version = {FORMAT_VERSION}")

        self._stored: dict[str, bytes] = dict(db.execute("SELECT name, value FROM facts"))
        known = {name: orjson.loads(self._stored[name]) for name in _FACTS if name in self._stored}
        self.facts = Facts(**{**known, "tally": Counters(**known.get("tally", {}))})
        self.urls = UrlTable(db)
        self.sites = SiteTable(db)
        self.evidence = EvidenceTable(db)
        self.samples = SampleTable(db)
        self.sights = SightTable(db)
        self.marks = MarkTable(db)
        self.lookalikes = LookalikeTable(db)
        self.rows = RowTable(db, self.facts.tally)

    def commit(self) -> None:
        self.sites.flush()
        for name in _FACTS:
            if (value := orjson.dumps(getattr(self.facts, name))) != self._stored.get(name):
                self.db.execute("REPLACE INTO facts VALUES (?, ?)", (name, value))
                self._stored[name] = value
        self.db.execute("COMMIT")
        self.db.execute("BEGIN")

    def close(self) -> None:
        """Whatever was not committed is dropped."""
        self.db.close()
