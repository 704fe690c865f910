"""Tasks that read whole runs: keeping one for its series, comparing two, and the trend."""

import json
import os
from contextlib import suppress
from pathlib import Path
from typing import Any

from spidersvc.execution import disk
from spidersvc.protocol.errors import BadInput
from spidersvc.protocol.summary import COMPARED_FILES
from spidersvc.results.compare.changes import Comparison
from spidersvc.results.compare.output import write_comparison
from spidersvc.results.opening import read_summary
from spidersvc.results.trend import run_totals, write_trend
from spidersvc.server.tasks import CHANGES_FILE, KEYWORDS_FILE

SHOWN_PASSAGES = 500  # of each kind of change


def keep_run(out: str, into: str, earlier: str | None) -> dict[str, Any]:
    """Put what a series keeps of the results in `out` into its folder."""
    folder = Path(into)
    for name in COMPARED_FILES:
        if Path(out, name).exists():
            disk.share(Path(out, name), folder)
    totals = run_totals(folder, read_summary(folder))
    disk.write_durably(folder / KEYWORDS_FILE, json.dumps(totals.pop("keywords")).encode())
    changes = None
    if earlier:
        # That run may just have expired, which must not cost us this one.
        with suppress(BadInput, FileNotFoundError):
            changes = Comparison(Path(earlier), folder).as_data(most=0)["passages"]
    return {"totals": totals, "changes": changes, "size": disk.size_of(folder)}


def compare(old: tuple[str, str], new: tuple[str, str], into: str, files: bool) -> None:
    """Each run is a folder and its job's name. Writes `compare`'s files, or else CHANGES_FILE."""
    # A comparison calls a run by its folder's name, and no path of ours may reach a client.
    os.chdir(into)
    named = []
    for side, (folder, name) in {"old": old, "new": new}.items():
        named.append(Path(side, name))
        named[-1].mkdir(parents=True)
        for file in COMPARED_FILES:
            if Path(folder, file).exists():
                disk.share(Path(folder, file), named[-1])
    comparison = Comparison(*named)
    if files:
        write_comparison(comparison, Path())
        return
    data = comparison.as_data(most=SHOWN_PASSAGES)
    data["counts"], data["passages"] = data["passages"], data.pop("changes")
    for shown, total in zip(data["keywords"], comparison.keywords, strict=True):
        shown["note"] = total.note()
    Path(CHANGES_FILE).write_text(json.dumps(data))


def trend(runs: str, name: str, into: str) -> None:
    write_trend(json.loads(Path(runs).read_bytes()), name, Path(into))
