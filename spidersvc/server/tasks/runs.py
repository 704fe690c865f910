"""Tasks that read whole runs: keeping one for its series, comparing two, and the trend."""

import json
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from spidersvc.execution import disk
from spidersvc.protocol.errors import BadInput
from spidersvc.protocol.summary import COMPARED_FILES, Summary, stored_summary
from spidersvc.results.compare.changes import Comparison
from spidersvc.results.compare.comparable import baseline, differs_in
from spidersvc.results.compare.output import write_comparison
from spidersvc.results.naming import file_stem, subject
from spidersvc.results.opening import current_file, read_summary
from spidersvc.results.trend import run_totals, write_trend
from spidersvc.server.tasks import CHANGES_FILE, KEPT_FILES, KEYWORDS_FILE, kept_files

SHOWN_PASSAGES = 500  # of each kind of change

Earlier = list[tuple[int, str]]  # each run's number and folder, the latest first


def keep_run(out: str, journal: str | None, into: str, earlier: Earlier) -> dict[str, Any]:
    """Put what a series keeps of the results in `out` into its folder."""
    folder = Path(into)
    for name in KEPT_FILES:
        if Path(out, name).exists():
            disk.share(Path(out, name), folder)
    if (summary := read_summary(folder))["verdict"] and journal:
        disk.share(Path(journal), folder)
    status = run_totals(folder, summary) | {"files": kept_files(folder)}
    disk.write_durably(folder / KEYWORDS_FILE, json.dumps(status.pop("keywords")).encode())
    return {"status": status | since(into, earlier), "size": disk.size_of(folder)}


def since(run: str, earlier: Earlier) -> dict[str, Any]:
    """A run's `changes` and `differs_in`, against the earlier run that suits best."""
    # Any of these runs may just have expired, which must not cost us this one.
    with suppress(BadInput, FileNotFoundError):
        if found := baseline(read_summary(Path(run)), _with_summaries(earlier)):
            comparison = Comparison(Path(found[1]), Path(run))
            return {
                "changes": comparison.tally() | {"since": found[0]},
                "differs_in": differs_in(comparison.old.summary, comparison.new.summary),
            }
    return {"changes": None, "differs_in": []}


def _with_summaries(runs: Earlier) -> Iterator[tuple[tuple[int, str], Summary]]:
    for number, folder in runs:
        with suppress(BadInput):
            yield (number, folder), read_summary(Path(folder))


def run_file(run: str, name: str, into: str) -> str:
    """Put one of a run's files into `into`. Like the tasks below, returns a stem for its name."""
    source = current_file(Path(run), name, Path(into)) if name == "summary.json" else None
    if source != Path(into, name):
        disk.share(Path(run, name), Path(into))
    return file_stem(summary := stored_summary(Path(run)), summary)


def compare(old: tuple[str, str], new: tuple[str, str], into: str, files: bool) -> str:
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
    stem = file_stem(comparison.old.summary, comparison.new.summary)
    if files:
        write_comparison(comparison, Path())
        return stem
    data = comparison.as_data(most=SHOWN_PASSAGES)
    data["counts"], data["passages"] = data["passages"], data.pop("changes")
    for shown, total in zip(data["keywords"], comparison.keywords, strict=True):
        shown["note"] = total.note()
    Path(CHANGES_FILE).write_text(json.dumps(data))
    return stem


def trend(runs: str, name: str, ends: list[str], into: str) -> str:
    """`ends` are the folders of the first run and the last, if there are any."""
    summaries = [stored_summary(Path(folder)) for folder in ends]
    title = ": ".join(dict.fromkeys([name, *map(subject, summaries[1:])]))
    write_trend(json.loads(Path(runs).read_bytes()), title, Path(into))
    return file_stem(*summaries) if summaries else "series"
