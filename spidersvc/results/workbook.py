"""results.xlsx, made from the other files in a result folder."""

from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from itertools import chain
from pathlib import Path
from typing import Any

from xlsxwriter import Workbook
from xlsxwriter.exceptions import FileCreateError

from spidersvc.judging.approvals import Approvals
from spidersvc.protocol.approvals import approvals_in
from spidersvc.protocol.rows import COLUMNS, FAILED, Row
from spidersvc.protocol.summary import Summary, follows_links
from spidersvc.results.atomic import replacing, scratch_folder
from spidersvc.results.csvfiles import read_csv
from spidersvc.results.lines import read_pending, read_rows
from spidersvc.results.opening import with_all_files
from spidersvc.results.pages import SeenPages
from spidersvc.results.passages import list_of, matched
from spidersvc.results.pictures import read_thumbnails
from spidersvc.results.sheets import Column, Link, Marked, Sheet, Thumbnail, Value
from spidersvc.results.stored_passages import read_passages
from spidersvc.results.wording import gap_lines

# Past this many cells, zeros are left blank: they would take minutes to write and to open.
MAX_ZEROS = 500_000
URL = Column("URL", 60, link=True)
_PAGE_COLUMNS = {
    name: Column(title, width, link=name == "url")
    for (_, title, width), name in sorted((s.sheet, name) for name, s in COLUMNS.items() if s.sheet)
}
_HOW_TO_APPROVE = (
    "If a passage or a gap can stay, type the reason into its line under Approved, in the sheet "
    "Passages or Gaps. Then give this file back as --approvals-file, or in the web page."
)
_REMARKS = {name: shown.remark for name, shown in COLUMNS.items() if shown.remark}


def write_workbook(out: Path, summary: Summary | None = None) -> Path:
    path = out / "results.xlsx"
    with replacing(path) as file, scratch_folder(out) as scratch:
        folder, summary = (out, summary) if summary else with_all_files(out, Path(scratch))
        book = Workbook(file, {"constant_memory": True, "tmpdir": scratch, "use_zip64": True})
        _Sheets(book, summary).fill(folder)
        try:
            book.close()
        except FileCreateError as error:
            raise error.args[0] from None  # the OSError
    return path


class _Sheets:
    def __init__(self, book: Any, summary: Summary) -> None:
        self._summary = summary
        self._crawl = follows_links(summary["arguments"])
        self._accepted = summary["arguments"].get("accept", ())
        self._approvals = Approvals(approvals_in(summary["arguments"]))
        self._places = {keyword: place for place, keyword in enumerate(summary["keywords"])}
        self._zeros = summary["outcomes"].get("ok", 0) * len(self._places) <= MAX_ZEROS
        self._sheets: list[Sheet] = []

        def sheet(name: str, *columns: Column) -> Sheet:
            self._sheets.append(Sheet(book, name, columns))
            return self._sheets[-1]

        keywords = [Column(keyword, min(max(len(keyword) + 4, 8), 30)) for keyword in self._places]
        keyword, total, pages = Column("Keyword", 20), Column("Matches"), Column("Pages")
        outcome, status, cause = Column("Outcome", 14), Column("Status"), Column("Cause", 50)
        found_on, kind = Column("Found on", 60, link=True), Column("Kind")
        passage = Column("Passage", 80, wrap=True)
        approved = Column("Approved", 30), Column("Approved on", 30)
        self._about = Sheet(book, "Summary", [Column("Summary", 24), Column("", 120, wrap=True)])
        picture = [Column("Picture", 29)] if summary["pictures"] else []
        self._passages = sheet(
            "Passages",
            *(keyword, Column("Match", 16), passage, *picture, URL),
            *(Column("Where", 14), pages, Column("Occurrences", 15), Column("Only in views", 16)),
            *(Column("Possible"), Column("File", 20, link=True), *approved),
        )
        self._to_edit = sheet(
            "Places",
            *(keyword, passage, Column("Where", 14), Column("Page", 60, link=True)),
            Column("Section", 20),
        )
        self._gaps = sheet(
            "Gaps", URL, Column("Gap", 16), status, cause, found_on, *approved, passage
        )
        self._unexamined = sheet("Not examined", kind, Column("Thing", 60, link=True), found_on)
        self._sites = sheet(
            "Sites",
            *(Column("Site", 36), Column("Verdict"), Column("Pages read", 14), Column("Gaps")),
            *(Column("Note", 30), total, *keywords),
        )
        self._keywords = sheet("Keywords", keyword, total, pages, Column("Sites"))
        self._page_columns = _PAGE_COLUMNS | (
            {"kind": kind, "rule": Column("Rule", 14)} if self._crawl else {}
        )
        self._pages = sheet("Pages", *self._page_columns.values(), *keywords)
        self._failures = sheet("Failures", URL, outcome, status, cause, found_on)
        if self._crawl:
            page, text = Column("Linked from", 60, link=True), Column("Link text", 36)
            self._broken = sheet("Broken links", URL, outcome, status, cause, page, text, kind)

    def fill(self, folder: Path) -> None:
        for pair in self._facts():
            self._about.add(pair)
        self._add_passages(folder)
        # The approved gaps of sitemaps and of whole sites, which no row has.
        rowless = {
            (note["url"], note["gap"]): note["approved_by"]
            for note in self._summary["approved_gap_notes"]
            if note["gap"] in ("sitemap", "login")
        }
        with closing(SeenPages(self._crawl)) as seen:
            for row in chain(read_rows(folder, self._summary, brief=True), read_pending(folder)):
                seen.mark(row)
                self._add_row(row)
                rowless.pop((row["url"], row["gap"] or ""), None)
        for gap in self._summary["sitemap_gaps"]:
            self._gaps.add([gap["url"], gap["gap"], None, gap["detail"]])
        for (url, cause), approvals in rowless.items():
            self._gaps.add([url, cause, *[None] * 3, approvals[0]["reason"]])
        if (path := folder / "places.csv").exists():
            for *cells, page, section, link in read_csv(path):
                self._to_edit.add([*cells, Link(page, link), section])
        for thing in self._things(folder / "not-examined.csv"):
            self._unexamined.add(thing)
        self._add_totals(folder)
        if self._crawl:
            for url, outcome, status, *rest in read_csv(folder / "broken-links.csv"):
                self._broken.add([url, outcome, int(status) if status else None, *rest])
        for sheet in self._sheets:
            sheet.finish()

    def _things(self, path: Path) -> Iterator[list[str]]:
        notes = self._summary["not_examined_notes"]
        first = ([note["kind"], *thing] for note in notes for thing in note["things"])
        return read_csv(path) if path.exists() else first

    def _facts(self) -> Iterator[tuple[str, Value]]:
        summary = self._summary
        if summary["verdict"]:
            yield "Verdict", summary["conclusion"]
        yield "Complete", "yes" if summary["complete"] else "NO"
        yield from (("Gap", line) for line in gap_lines(summary, "file"))
        yield from (("Note", notice) for notice in (*summary["notices"], *summary["asides"]))
        if not self._zeros:
            yield "Note", "In the keyword columns, a blank is 0 wherever Matches has a number."
        if summary["verdict"]:
            yield "To approve", _HOW_TO_APPROVE
        figures = {
            "Passages": summary["passages"],
            "Possible passages": summary["possible_passages"],
            "Approved passages": summary["approved_passages"],
            "Approved gaps": summary["approved_gaps"],
            "Matches": summary["matches"],
            "Pages with matches": summary["pages_with_matches"],
            "Pages read": summary["pages"],
            "Gaps": sum(summary["gaps"].values()),
            "URLs": summary["rows"],
            "Duplicates and views": summary["folded"],
            "Matches in views": summary["view_matches"],
            "Failed": summary["failed"],
            "Elapsed seconds": summary["elapsed_seconds"],
            "Sum of page seconds": summary["page_seconds"],
        }
        yield from figures.items()
        yield "Started (UTC)", summary["started"]
        yield "Spider", summary["spider"]
        for name, value in summary["arguments"].items():
            if value not in (None, []) and name not in ("keyword", "out", "approvals", "recheck"):
                yield name, " ".join(value) if isinstance(value, list) else str(value)

    def _add_passages(self, folder: Path) -> None:
        thumbnails = read_thumbnails(folder)
        for each in read_passages(folder, self._summary):
            text, page = Marked(each["passage"], each["spans"]), Link(each["page"], each["link"])
            figures = each["pages"], each["occurrences"], "yes" if each["only_in_views"] else None
            source = "yes" if each["possible"] else None, each["file"] or None
            jpeg = thumbnails.get(each["picture"])
            picture = [Thumbnail(jpeg) if jpeg else None] if self._summary["pictures"] else []
            found = each["keyword"], matched(each), text, *picture, page, each["where"]
            self._passages.add([*found, *figures, *source, each["approved"], each["approved_on"]])
            if list_of(each) == "possible_passages" and "possible" not in self._accepted:
                url = each["file"] or each["page"]
                self._gaps.add([url, "possible", None, None, each["page"], None, None, text])

    def _counts(self, first: int, counts: dict[str, int] | None) -> Iterator[tuple[int, int]]:
        if counts is not None:
            for keyword in self._places if self._zeros else counts:
                yield first + self._places[keyword], counts.get(keyword, 0)

    def _add_row(self, row: Row) -> None:
        cells: dict[str, Any] = {**row, "detail": _note(row)}
        if not self._places:
            cells["count"] = None
        values = [cells[name] for name in self._page_columns]
        self._pages.add(values, self._counts(len(values), row["counts"]))
        why = row["status"], row["detail"], row["found_on"]
        for each in (covering := self._approvals.of_gap(row)):
            self._gaps.add([row["url"], each.gap, *why, each.reason, each.url])
        if (cause := row["gap"]) and not covering and cause not in self._accepted:
            self._gaps.add([row["url"], cause, *why])
        if row["outcome"] in FAILED:
            self._failures.add([row["url"], row["outcome"], *why])

    def _add_totals(self, folder: Path) -> None:
        sites_by_keyword: Counter[str] = Counter()
        for name, verdict, pages, gaps, note, *cells in read_csv(folder / "sites.csv"):
            values: list[Value] = [name, verdict, int(pages), int(gaps), note, None]
            counts = None
            if any(cells):
                counts = {k: int(n) for k, n in zip(self._places, cells, strict=True) if n != "0"}
                sites_by_keyword.update(iter(counts))
                values[-1] = sum(counts.values())
            self._sites.add(values, self._counts(len(values), counts))
        for keyword, total in self._summary["keywords"].items():
            figures = [total["count"], total["pages"], sites_by_keyword[keyword]]
            self._keywords.add([keyword, *(figures if self._summary["pages"] else [])])


def _note(row: Row) -> str:
    notes = [row["detail"]]
    if row["same_as"] and row["same_as"] not in (row["detail"] or ""):
        notes.append(f"Same as {row['same_as']}")
    for name, remark in _REMARKS.items():
        if value := row.get(name):
            notes.append(f"{remark}." if value is True else f"{remark} {value}")
    return " ".join(note for note in notes if note)
