"""Brings a data folder of an earlier format up to date. A step may be cut short and run again."""

import json
import sqlite3
from contextlib import suppress
from pathlib import Path
from typing import Any

from spidersvc.execution.argument_files import (
    ARGUMENTS_FILE,
    SECRETS_FILE,
    load_arguments,
    store_arguments,
)
from spidersvc.execution.executor import OUT
from spidersvc.protocol.arguments import USAGES
from spidersvc.protocol.errors import BadInput
from spidersvc.protocol.usage import Usage
from spidersvc.results.opening import read_summary
from spidersvc.results.trend import run_totals
from spidersvc.server.tasks import kept_files


def upgrade(database: sqlite3.Connection, folder: Path, version: int) -> None:
    for kind, key, data in database.execute("SELECT kind, key, data FROM records").fetchall():
        record = json.loads(data)
        if kind == "job":
            _upgrade_job(record, folder / "jobs" / key, version)
        elif kind == "run":
            _upgrade_run(record["status"], folder / "series" / record["folder"])
        database.execute(
            "UPDATE records SET data = ? WHERE kind = ? AND key = ?",
            (json.dumps(record), kind, key),
        )


def _upgrade_run(status: dict[str, Any], run: Path) -> None:
    """Version 2 had fewer totals of a run, and kept only the files that a comparison reads."""
    status |= {"not_examined": {}, "flaw": None, "approved": 0, "finished": status["started"]}
    status |= {"differs_in": [], "files": kept_files(run)}
    with suppress(BadInput):
        status |= run_totals(run, read_summary(run))
        del status["keywords"]


def _upgrade_job(record: dict[str, Any], job: Path, version: int) -> None:
    """Version 1 had the credentials of URLs in arguments.json, and no totals in a job's record.

    Version 2 did not say what was not examined.
    """
    if version == 1:
        for place in (job, job / "cluster"):
            if (place / ARGUMENTS_FILE).exists():
                values = load_arguments(place)
                # An egg may have declared arguments of its own.
                store_arguments(place, values, dict.fromkeys(values, Usage()) | USAGES)
        record["secrets"] = ["urls"] if (job / SECRETS_FILE).exists() else []
    if record["outcome"]:
        with suppress(BadInput):  # It has no results, or no longer.
            summary = read_summary(job / OUT)
            record |= {n: summary[n] for n in ("verdict", "matches", "gaps", "not_examined")}
