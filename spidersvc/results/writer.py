"""Writes the lists and the report, in one pass over a job's rows."""

from contextlib import ExitStack, closing
from pathlib import Path
from typing import BinaryIO

import orjson

from spidersvc.journal.grouping import Grouping, as_os_error
from spidersvc.judging.approvals import Approvals, PhraseFinder
from spidersvc.judging.rows import pending_row, row_of
from spidersvc.judging.rules import by
from spidersvc.migrations.results import current_row
from spidersvc.protocol.alphabets import beyond_ocr
from spidersvc.protocol.approvals import approvals_in
from spidersvc.protocol.record import JobRecord, RowSource, StoredRow
from spidersvc.protocol.rows import BrokenLink
from spidersvc.protocol.summary import Summary, follows_links
from spidersvc.protocol.text import printable
from spidersvc.results import places
from spidersvc.results.approved import write_approvals
from spidersvc.results.atomic import replacing
from spidersvc.results.csvfiles import CsvFile, ResultsCsv, text_cell
from spidersvc.results.loaded import LoadedFiles
from spidersvc.results.pagelist import PageList
from spidersvc.results.pages import SeenPages
from spidersvc.results.passages import CSV_COLUMNS, PassageList, list_of
from spidersvc.results.pictures import PictureList
from spidersvc.results.report import Report
from spidersvc.results.totals import Totals
from spidersvc.results.unexamined import UnexaminedList
from spidersvc.results.wording import plural


def write_files(
    out: Path, record: JobRecord, source: RowSource, find: PhraseFinder | None = None
) -> Summary:
    approvals = Approvals(approvals_in(record.arguments), find)
    with ExitStack() as stack, as_os_error():
        return _Files(out, record, approvals, stack).write(source)


class _Files:
    """They all take their places when `stack` is closed without an error."""

    def __init__(
        self, out: Path, record: JobRecord, approvals: Approvals, stack: ExitStack
    ) -> None:
        self._out, self._record, self._stack = out, record, stack
        keywords, self._crawl = record.arguments["keyword"], follows_links(record.arguments)
        self._lists: list[tuple[BinaryIO, tuple[str, ...], str, str]] = []
        self._jsonl, self._urls = self._open("results.jsonl"), self._open("urls.txt")
        self._table = ResultsCsv(self._open("results.csv"), keywords)
        self._report = Report(self._open("report.html"), record)
        self._seen = stack.enter_context(closing(SeenPages(self._crawl)))
        self._grouping = stack.enter_context(closing(Grouping()))
        self._pages = PageList(self._grouping)
        self._passages = PassageList(self._grouping, keywords, approvals)
        self._unexamined = stack.enter_context(closing(UnexaminedList()))
        self._loaded = stack.enter_context(closing(LoadedFiles()))
        self._pictures = stack.enter_context(closing(PictureList()))
        self._totals = Totals(record, self._unexamined, self._loaded, approvals, self._pictures)
        self._recheck = None
        if expected := record.arguments.get("recheck"):
            from spidersvc.results.recheck import Recheck

            self._recheck = Recheck(expected, record.unexamined())
        if approvals.all:
            write_approvals(self._open("approvals.csv"), approvals.all)
        else:  # A retry may have taken them away.
            (out / "approvals.csv").unlink(missing_ok=True)

    def _open(self, name: str) -> BinaryIO:
        return self._stack.enter_context(replacing(self._out / name))

    def write(self, source: RowSource) -> Summary:
        for stored in source.rows():
            self._add_row(stored)
        for file in self._loaded:
            self._totals.add_file(file, self._passages.add_file(file))
        for page in self._record.not_found_pages:
            row = row_of(page.url, by("not_there", ""))
            self._totals.add_not_found(page, self._passages.add(row, page.passages, is_page=False))
        for thing in self._record.unexamined():
            self._totals.add_unexamined(thing)
        if self._record.pending:
            self._add_pending(source)
        if self._crawl:
            self._add_broken_links(source)
        self._pages.write(self._open("pages.csv"))
        if self._record.arguments["keyword"]:
            files = [self._open(name) for name in ("passages.csv", "passages.jsonl", "places.csv")]
            for line, passage in self._passages.write(*files):
                self._report.add_passage(line, passage)
                self._pictures.has_passage(passage["picture"])
                if list_of(passage) == "possible_passages":
                    self._totals.add_possible(passage)
                if self._recheck:
                    self._recheck.add_passage(passage)
            self._say_if_unfinished(files[0], CSV_COLUMNS, "passage", "where")
            self._say_if_unfinished(files[2], places.COLUMNS, "passage", "where")
            self._add_pictures(source)
            self._unexamined.write(self._open("not-examined.csv"))
        summary = self._totals.summary(self._passages, self._open("sites.csv"))
        if self._recheck:
            self._recheck.conclude(summary, self._open("recheck.csv"))
        self._close_lists(summary)
        self._report.finish(summary)
        return summary

    def _add_row(self, stored: StoredRow) -> None:
        written = orjson.loads(stored.line)
        row = current_row(written, has_keywords=bool(self._record.arguments["keyword"]))
        line = stored.line if row is written else orjson.dumps(row)
        url = row["url"]
        self._jsonl.write(line + b"\n")
        self._urls.write(f"{url if url.isprintable() else printable(url)}\n".encode())
        is_page = self._seen.mark(row)
        self._table.add(row)
        held = self._passages.add(row, stored.passages, is_page)
        self._totals.add(row, stored, is_page, held)
        self._report.add(line, row)
        if self._recheck:
            self._recheck.add_row(row)
        self._pages.add(row, is_page)

    def _add_pictures(self, source: RowSource) -> None:
        if not len(self._pictures):
            return
        for line in self._pictures.write(self._open("pictures.jsonl"), source):
            self._report.add_picture(line)
        if beyond_ocr(self._record.arguments["keyword"]):
            self._unexamined.add_things(self._pictures.as_things())

    def _add_pending(self, source: RowSource) -> None:
        file = self._open("pending.txt")
        for url, site in source.pending():
            file.write(f"{printable(url)}\n".encode())
            row = pending_row(url)
            self._table.add(row)
            self._totals.add_pending(row, site)
            self._report.add(orjson.dumps(row), row)
            self._pages.add(row, is_page=False)

    def _add_broken_links(self, source: RowSource) -> None:
        file = self._open("broken-links.csv")
        table = CsvFile(file, BrokenLink._fields)
        for link in source.broken_links():
            table.write(link)
            self._totals.add_broken(link)
            self._report.add_broken(link)
        self._say_if_unfinished(file, BrokenLink._fields, "detail", "outcome")

    def _say_if_unfinished(
        self, file: BinaryIO, columns: tuple[str, ...], sentence: str, mark: str
    ) -> None:
        """A last line, as the list may be passed on without the files that say so."""
        self._lists.append((file, columns, sentence, mark))

    def _close_lists(self, summary: Summary) -> None:
        if summary["pending"]:
            words = f"Incomplete: the job ended with {plural(summary['pending'], 'URL')} to do."
        elif not summary["pages"]:
            words = "Incomplete: no page could be read."
        elif summary["ending"] not in ("finished", "over_budget"):
            words = "Incomplete: the job could not read everything."
        else:
            return
        for file, columns, sentence, mark in self._lists:
            cells = {mark: "pending", sentence: words}
            file.write(f"{','.join(text_cell(cells.get(name)) for name in columns)}\r\n".encode())
