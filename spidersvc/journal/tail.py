"""Reading a job's rows while it runs."""

import sqlite3
from contextlib import closing
from pathlib import Path

from spidersvc.journal.database import Journal


def rows_after(out: Path, position: int, limit: int) -> tuple[list[bytes], int]:
    """The rows stored after `position` as JSON, each once, and the position to go on from."""
    try:
        with closing(Journal(out, read_only=True)) as journal:
            found = journal.execute(
                "SELECT position, row FROM rows WHERE position > ? ORDER BY position LIMIT ?",
                (position, limit),
            ).fetchall()
    except sqlite3.OperationalError:  # The job has not made its journal yet.
        return [], position
    return [row for _, row in found], found[-1][0] if found else position
