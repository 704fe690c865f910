"""A result folder of format 1, in today's terms."""

from collections import Counter
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import cast

import orjson

from spidersvc.protocol.gaps import gap_cause
from spidersvc.protocol.passages import PagePassage, pack
from spidersvc.protocol.record import JobRecord, StoredRow
from spidersvc.protocol.rows import BrokenLink, Outcome
from spidersvc.protocol.summary import Summary
from spidersvc.results.csvfiles import read_csv
from spidersvc.results.files import write_results
from spidersvc.results.lines import read_pending, read_rows


class _FolderRows:
    def __init__(self, folder: Path, summary: Summary) -> None:
        self._folder, self._summary = folder, summary

    def rows(self) -> Iterator[StoredRow]:
        """That format has no passages but the first three of each page."""
        for row in read_rows(self._folder, self._summary):
            passages = (
                PagePassage(keyword, text, [span], "text", 1, 0)
                for keyword, texts in (row["snippets"] or {}).items()
                for text, span in zip(texts, (row["highlights"] or {})[keyword], strict=True)
            )
            yield StoredRow(orjson.dumps(row), passages=pack(passages))

    def pending(self) -> Iterator[tuple[str, int]]:
        return ((row["url"], 0) for row in read_pending(self._folder))

    def broken_links(self) -> Iterator[BrokenLink]:
        for url, outcome, status, *rest in read_csv(self._folder / "broken-links.csv"):
            yield BrokenLink(url, cast(Outcome, outcome), int(status) if status else None, *rest)


def gaps_of(folder: Path, summary: Summary) -> dict[str, int]:
    """Its summary has none, but its rows show most of them."""
    rows = chain(read_rows(folder, summary, brief=True), read_pending(folder))
    return dict(Counter(filter(None, map(gap_cause, rows))))


def rewrite(folder: Path, summary: Summary, out: Path) -> Summary:
    record = JobRecord(
        spider=summary["spider"],
        arguments={**summary["arguments"], "xlsx": False},
        url_count=summary["url_count"],
        started=summary["started"],
        finished=summary["finished"],
        elapsed_seconds=summary["elapsed_seconds"],
        ending=summary["ending"],
        pending=summary["pending"],
        error=summary["error"],
        sitemaps=summary["sitemaps"],
    )
    return write_results(out, record, _FolderRows(folder, summary))
