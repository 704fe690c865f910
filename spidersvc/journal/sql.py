"""The SQLite connection that this package's modules share."""

import sqlite3
from collections.abc import Iterator
from hashlib import blake2b
from pathlib import Path
from typing import Any

from spidersvc.journal.schema import KEY_BYTES


def uri(path: Path, mode: str) -> str:
    return f"{path.absolute().as_uri()}?mode={mode}"


def json_field(column: str, name: str) -> str:
    """SQL for a field of the JSON in a column."""
    return f"json_extract(CAST({column} AS TEXT), '$.{name}')"


class Database(sqlite3.Connection):
    def value(self, query: str, *parameters: Any) -> Any:
        """The first column of the first row, or None."""
        found = self.execute(query, parameters).fetchone()
        return found and found[0]

    def column(self, query: str, *parameters: Any) -> Iterator[Any]:
        return (value for (value,) in self.execute(query, parameters))

    def run_script(self, script: str) -> None:
        """Unlike `executescript`, this stays inside the open transaction."""
        statement = ""
        for line in script.splitlines(keepends=True):
            statement += line
            if sqlite3.complete_statement(statement):
                self.execute(statement)
                statement = ""

    def keep_text(self, text: str) -> bytes:
        """Its key in a journal's table `texts`, which is the same in every journal."""
        key = blake2b(text.encode(), digest_size=KEY_BYTES).digest()
        self.execute("INSERT OR IGNORE INTO texts VALUES (?, ?)", (key, text))
        return key

    def rows_after(self, position: int, limit: int, table: str = "rows") -> tuple[list[bytes], int]:
        """For a journal and a row log, of any format so far: both have these columns."""
        query = f"SELECT position, row FROM {table} WHERE position > ? ORDER BY position LIMIT ?"
        found = self.execute(query, (position, limit)).fetchall()
        return [row for _, row in found], found[-1][0] if found else position
