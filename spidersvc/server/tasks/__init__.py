"""Work that is too slow or too risky for the service's own process, and so runs in a fork.

execution/tasks.py says how tasks are called. A job is accepted by the egg that will run it, so
that its arguments are checked by the code that will use them.
"""

from pathlib import Path

from spidersvc.protocol.summary import COMPARED_FILES

APPROVALS = f"{__name__}.approvals"
INTAKE = f"{__name__}.intake"
NOTICE = f"{__name__}.notice"
RUNS = f"{__name__}.runs"

# Written by the tasks in RUNS.
KEYWORDS_FILE = "keywords.json"
CHANGES_FILE = "changes.json"
# What a series keeps of a run's results.
KEPT_FILES = (*COMPARED_FILES, "passages.csv", "places.csv", "pictures.jsonl", "report.html")


def kept_files(run: Path) -> list[str]:
    return [name for name in KEPT_FILES if (run / name).exists()]
