"""Reading a job's rows while it runs."""

import sqlite3
from contextlib import closing
from pathlib import Path

from spidersvc.journal.database import connect


def rows_after(out: Path, position: int, limit: int) -> tuple[list[bytes], int]:
    """The rows stored after `position` as JSON, and the position to go on from."""
    try:
        db, version = connect(out, "ro")
        with closing(db):
            return db.rows_after(position, limit, "whole_rows" if version > 1 else "rows")
    except sqlite3.OperationalError:  # The job has not made its journal yet.
        return [], position
