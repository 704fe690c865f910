"""Brings a data folder of an earlier format up to date. A step may be cut short and run again."""

import json
import sqlite3
from contextlib import suppress
from pathlib import Path

from spidersvc.execution.argument_files import (
    ARGUMENTS_FILE,
    SECRETS_FILE,
    load_arguments,
    store_arguments,
)
from spidersvc.execution.executor import OUT
from spidersvc.protocol.arguments import USAGES
from spidersvc.protocol.errors import BadInput
from spidersvc.protocol.summary import read_summary
from spidersvc.protocol.usage import Usage
from spidersvc.results.format1 import gaps_of


def from_version_1(database: sqlite3.Connection, folder: Path) -> None:
    """Version 1 had the credentials of URLs in arguments.json, and no totals in a job's record."""
    for key, data in database.execute(
        "SELECT key, data FROM records WHERE kind = 'job'"
    ).fetchall():
        record, job = json.loads(data), folder / "jobs" / key
        for place in (job, job / "cluster"):
            if (place / ARGUMENTS_FILE).exists():
                values = load_arguments(place)
                # An egg may have declared arguments of its own.
                store_arguments(place, values, dict.fromkeys(values, Usage()) | USAGES)
        record["secrets"] = ["urls"] if (job / SECRETS_FILE).exists() else []
        if record["outcome"]:
            with suppress(BadInput):  # It has no results, or no longer.
                summary = read_summary(job / OUT)
                record |= {name: summary[name] for name in ("verdict", "matches")}
                record["gaps"] = gaps_of(job / OUT, summary)
        database.execute(
            "UPDATE records SET data = ? WHERE kind = 'job' AND key = ?", (json.dumps(record), key)
        )
