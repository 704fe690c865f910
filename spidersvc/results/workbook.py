"""results.xlsx, made from the other files in a result folder."""

import csv
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import ada_url
from xlsxwriter import Workbook
from xlsxwriter.exceptions import FileCreateError

from spidersvc.protocol.rows import COLUMNS, FAILED, Row
from spidersvc.protocol.summary import Summary, follows_links, read_summary
from spidersvc.results.atomic import replacing, scratch_folder
from spidersvc.results.csvfiles import unguarded
from spidersvc.results.lines import read_rows
from spidersvc.results.pages import SeenPages, page_url
from spidersvc.results.sheets import Column, Sheet, Value

# Past this many cells, zeros are left blank: they would take minutes to write and to open.
MAX_ZEROS = 500_000
URL = Column("URL", 60, link=True)
_PAGE_COLUMNS = {
    name: Column(title, width, link=name == "url")
    for (_, title, width), name in sorted((s.sheet, name) for name, s in COLUMNS.items() if s.sheet)
}
_REMARKS = {name: shown.remark for name, shown in COLUMNS.items() if shown.remark}


def write_workbook(out: Path, summary: Summary | None = None) -> Path:
    summary = summary or read_summary(out)
    path = out / "results.xlsx"
    with replacing(path) as file, scratch_folder(out) as scratch:
        book = Workbook(file, {"constant_memory": True, "tmpdir": scratch, "use_zip64": True})
        _Sheets(book, summary).fill(out)
        try:
            book.close()
        except FileCreateError as error:
            raise error.args[0] from None  # the OSError
    return path


@dataclass(slots=True)
class _Site:
    rows: int = 0
    pages: int = 0
    failed: int = 0
    pages_with_matches: int = 0
    counts: Counter[str] = field(default_factory=Counter)


class _Sheets:
    def __init__(self, book: Any, summary: Summary) -> None:
        self._summary = summary
        self._crawl = follows_links(summary["arguments"])
        self._places = {keyword: place for place, keyword in enumerate(summary["keywords"])}
        self._zeros = summary["outcomes"].get("ok", 0) * len(self._places) <= MAX_ZEROS
        self._by_site: dict[str, _Site] = defaultdict(_Site)
        self._sheets: list[Sheet] = []

        def sheet(name: str, *columns: Column) -> Sheet:
            self._sheets.append(Sheet(book, name, columns))
            return self._sheets[-1]

        keywords = [Column(keyword, min(max(len(keyword) + 4, 8), 30)) for keyword in self._places]
        title, keyword, total = Column("Title", 40), Column("Keyword", 28), Column("Matches")
        outcome, status, cause = Column("Outcome", 14), Column("Status"), Column("Cause", 50)
        self._about = Sheet(book, "Summary", [Column("Summary", 30), Column("", 110)])
        self._pages = sheet("Pages", *_PAGE_COLUMNS.values(), *keywords)
        self._keywords = sheet("Keywords", keyword, total, Column("Pages"), Column("Sites"))
        self._sites = sheet(
            "Sites",
            *(Column("Site", 36), Column("URLs"), Column("Pages read", 14), Column("Failed")),
            *(Column("Pages with matches", 22), total, *keywords),
        )
        self._passages = sheet(
            "Passages", keyword, Column("Match", 20), Column("Passage", 110), URL, title
        )
        self._failures = sheet(
            "Failures", URL, outcome, status, cause, Column("Found on", 60, link=True)
        )
        if self._crawl:
            page, text = Column("Linked from", 60, link=True), Column("Link text", 36)
            self._broken = sheet("Broken links", URL, outcome, status, cause, page, text)

    def fill(self, out: Path) -> None:
        for pair in self._facts():
            self._about.add(pair)
        with closing(SeenPages(self._crawl)) as seen:
            for row in read_rows(out, self._summary):
                self._add_row(row, repeated=row["outcome"] == "ok" and not seen.is_new(row))
        self._add_totals()
        if self._crawl:
            self._add_broken_links(out / "broken-links.csv")
        for sheet in self._sheets:
            sheet.finish()

    def _facts(self) -> Iterator[tuple[str, Value]]:
        summary = self._summary
        yield "Complete", "yes" if summary["complete"] else "NO"
        yield from (("Note", notice) for notice in summary["notices"])
        if not self._zeros:
            yield "Note", "In the keyword columns, a blank is 0 wherever Matches has a number."
        figures = {
            "URLs": summary["rows"],
            "Pages read": summary["pages"],
            "Pages with matches": summary["pages_with_matches"],
            "Matches": summary["matches"],
            "Failed": summary["failed"],
            "Elapsed seconds": summary["elapsed_seconds"],
            "Sum of page seconds": summary["page_seconds"],
        }
        yield from figures.items()
        yield "Started (UTC)", summary["started"]
        yield "Spider", summary["spider"]
        for name, value in summary["arguments"].items():
            if value not in (None, []) and name not in ("keyword", "out"):
                yield name, " ".join(value) if isinstance(value, list) else str(value)

    def _counts(self, first: int, counts: dict[str, int] | None) -> Iterator[tuple[int, int]]:
        if counts is not None:
            for keyword in self._places if self._zeros else counts:
                yield first + self._places[keyword], counts.get(keyword, 0)

    def _add_row(self, row: Row, repeated: bool) -> None:
        url, outcome = row["url"], row["outcome"]
        cells: dict[str, Any] = {**row, "detail": _note(row, repeated)}
        if not self._places:
            cells["count"] = None
        values = [cells[name] for name in _PAGE_COLUMNS]
        self._pages.add(values, self._counts(len(values), row["counts"]))
        if outcome == "offsite":
            return
        site = self._by_site[_site_of(row)]
        site.rows += 1
        if outcome in FAILED:
            site.failed += 1
            self._failures.add([url, outcome, row["status"], row["detail"], row["found_on"]])
        elif outcome == "ok" and not repeated:
            site.pages += 1
            site.pages_with_matches += bool(row["count"])
            site.counts.update(row["counts"])
            for keyword, passages in (row["snippets"] or {}).items():
                spans = (row["highlights"] or {})[keyword]
                for passage, (start, end) in zip(passages, spans, strict=True):
                    self._passages.add([keyword, passage[start:end], passage, url, row["title"]])

    def _add_totals(self) -> None:
        sites_by_keyword: Counter[str] = Counter()
        for name, site in sorted(self._by_site.items()):
            sites_by_keyword.update(iter(site.counts))
            counted = site.pages and self._places
            values: list[Value] = [name, site.rows, site.pages, site.failed]
            values += [site.pages_with_matches, site.counts.total()] if counted else [None, None]
            self._sites.add(values, self._counts(len(values), site.counts if counted else None))
        for keyword, total in self._summary["keywords"].items():
            figures = [total["count"], total["pages"], sites_by_keyword[keyword]]
            self._keywords.add([keyword, *(figures if self._summary["pages"] else [])])

    def _add_broken_links(self, path: Path) -> None:
        with path.open(encoding="utf-8-sig", newline="") as file:
            lines = csv.reader(file)
            next(lines)
            for line in lines:
                url, outcome, status, *rest = map(unguarded, line)
                self._broken.add([url, outcome, int(status) if status else None, *rest])


def _note(row: Row, repeated: bool) -> str:
    notes = [
        repeated and f"Same page as an earlier row, and counted once in totals: {page_url(row)}",
        row["detail"],
    ]
    for name, remark in _REMARKS.items():
        if value := row.get(name):
            notes.append(f"{remark}." if value is True else f"{remark} {value}")
    return " ".join(note for note in notes if note)


def _site_of(row: Row) -> str:
    url = page_url(row) if row["outcome"] == "ok" else row["url"]
    try:
        host = ada_url.URL(url if "://" in url else f"https://{url}").host
    except ValueError:
        host = ""
    return host.removeprefix("www.") if host and row["outcome"] != "bad_url" else "(bad URLs)"
