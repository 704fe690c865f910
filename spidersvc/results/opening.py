"""Opens a result folder of any format, in today's terms. The folder itself is never changed."""

from collections.abc import Iterable, Iterator
from contextlib import closing
from itertools import chain
from pathlib import Path
from typing import cast

import orjson

from spidersvc.migrations import results as migrations
from spidersvc.protocol.errors import BadInput
from spidersvc.protocol.record import JobRecord, StoredRow
from spidersvc.protocol.rows import BrokenLink, Outcome, Row
from spidersvc.protocol.summary import Summary, stored_summary
from spidersvc.results.atomic import replacing
from spidersvc.results.csvfiles import read_csv
from spidersvc.results.lines import read_pending, read_rows
from spidersvc.results.unexamined import UnexaminedList
from spidersvc.results.wording import not_examined_line
from spidersvc.results.writer import write_files

CURRENT_FILES = ("summary.json", "results.jsonl", "pending.jsonl")


def read_summary(folder: Path) -> Summary:
    """The summary of a result folder, or BadInput."""
    summary = stored_summary(folder)
    try:
        if not migrations.is_current(summary):
            summary = _upgraded(folder, summary)
        missing = min(Summary.__required_keys__ - summary.keys(), default=None)
    except KeyError as error:
        missing = error.args[0]
    if missing:
        raise BadInput(f"{folder / 'summary.json'} is damaged: it lacks {missing}")
    return summary


def _upgraded(folder: Path, stored: Summary) -> Summary:
    def rows() -> Iterator[Row]:
        return chain(read_rows(folder, stored, brief=True), read_pending(folder))

    summary = migrations.upgraded_summary(stored, rows())
    if summary["keywords"]:
        with closing(UnexaminedList()) as unexamined:
            for row in rows():
                unexamined.add(row)
            summary["not_examined"], summary["not_examined_notes"] = unexamined.totals()
    if summary["conclusion"] and (line := not_examined_line(summary["not_examined"])):
        summary["conclusion"] += f" {line}"
    return summary


def current_file(folder: Path, name: str, spare: Path) -> Path:
    """One of CURRENT_FILES in today's format: the folder's own, or one that is made in `spare`."""
    stored = stored_summary(folder)
    values: Iterable[object]
    if name == "pending.jsonl":
        values = read_pending(folder)
    elif migrations.is_current(stored):
        return folder / name
    else:
        values = [read_summary(folder)] if name == "summary.json" else read_rows(folder, stored)
    spare.mkdir(exist_ok=True)
    with replacing(spare / name) as file:
        file.writelines(orjson.dumps(value) + b"\n" for value in values)
    return spare / name


class _FolderRows:
    def __init__(self, folder: Path, summary: Summary) -> None:
        self._folder, self._summary = folder, summary

    def rows(self) -> Iterator[StoredRow]:
        return map(migrations.with_snippets_as_passages, read_rows(self._folder, self._summary))

    def pending(self) -> Iterator[tuple[str, int]]:
        return ((row["url"], 0) for row in read_pending(self._folder))

    def sight(self, key: str) -> None:
        return None

    def broken_links(self) -> Iterator[BrokenLink]:
        for url, outcome, status, *rest in read_csv(self._folder / "broken-links.csv"):
            yield BrokenLink(url, cast(Outcome, outcome), int(status) if status else None, *rest)


def with_all_files(folder: Path, spare: Path) -> tuple[Path, Summary]:
    """The folder, or if it lacks today's lists, a copy in `spare` that is made from its rows."""
    if migrations.has_passages(summary := read_summary(folder)):
        return folder, summary
    record = JobRecord(
        spider=summary["spider"],
        arguments=summary["arguments"],
        url_count=summary["url_count"],
        started=summary["started"],
        finished=summary["finished"],
        elapsed_seconds=summary["elapsed_seconds"],
        ending=summary["ending"],
        pending=summary["pending"],
        error=summary["error"],
        sitemaps=summary["sitemaps"],
    )
    return spare, write_files(spare, record, _FolderRows(folder, summary))
