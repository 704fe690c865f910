"""CSV files that open right in Excel, and in which no text can act as a formula."""

import codecs
import csv
import re
from collections.abc import Iterable, Iterator
from itertools import chain
from operator import itemgetter
from pathlib import Path
from typing import Any, BinaryIO

from spidersvc.protocol.rows import COLUMNS, Row
from spidersvc.protocol.text import FORMULA, printable, unguarded

LONGEST_CELL = 32_000  # Excel holds 32,767 UTF-16 units in a cell, and spills the rest

# Where Excel's list separator is a semicolon, a cell also starts after each semicolon.
_UNGUARDED_START = re.compile(rf"\s*{FORMULA}")
_UNGUARDED_LATER = re.compile(f";{FORMULA}")


def shortened(text: str) -> str:
    """As much of the text as a spreadsheet's cell holds."""
    if len(text) > LONGEST_CELL // 2 and len(units := text.encode("utf-16-le")) > 2 * LONGEST_CELL:
        return units[: 2 * LONGEST_CELL].decode("utf-16-le", "ignore") + "…"
    return text


def text_cell(text: str | None) -> str:
    if not text:
        return ""
    if not text.isprintable():
        text = printable(text)
    if ";" in text:
        text = _UNGUARDED_LATER.sub(";'", text)
    if not text[0].isalnum() and (start := _UNGUARDED_START.match(text)):
        text = f"{start[0]}'{text[start.end() :]}"
    if len(text) > LONGEST_CELL // 2:
        text = shortened(text)
    if "," in text or '"' in text or ";" in text:
        return '"' + text.replace('"', '""') + '"'
    return text


def read_csv(path: Path) -> Iterator[list[str]]:
    """The lines of one of our CSV files, without its header."""
    with path.open(encoding="utf-8-sig", newline="") as file:
        lines = csv.reader(file)
        next(lines)
        for line in lines:
            yield list(map(unguarded, line))


def cell(value: Any) -> str:
    kind = type(value)
    if value is None:
        return ""
    if kind is bool:
        return "true" if value else "false"
    if kind is int or kind is float:
        return str(value)
    return text_cell(str(value))


def _labelled(snippets: dict[str, list[str]]) -> str:
    """Every keyword's snippets. If a cell cannot hold them, as much of each one's first as fits."""
    text = " | ".join([f"[{word}] {' | '.join(each)}" for word, each in snippets.items()])
    if len(text) > LONGEST_CELL:
        share = LONGEST_CELL // len(snippets) - 3
        text = " | ".join([f"[{word}] {''.join(s[:1])}"[:share] for word, s in snippets.items()])
    return text


class CsvFile:
    def __init__(self, file: BinaryIO, header: Iterable[str]) -> None:
        self._file = file
        file.write(codecs.BOM_UTF8)  # without it, Excel reads a legacy code page
        self.write(header)

    def write(self, values: Iterable[str | float | None]) -> None:
        self.write_cells(map(cell, values))

    def write_cells(self, cells: Iterable[str]) -> None:
        self._file.write((",".join(cells) + "\r\n").encode())


class ResultsCsv:
    """results.csv: the row's plain fields, then one column for each keyword."""

    def __init__(self, file: BinaryIO, keywords: list[str]) -> None:
        placed = sorted((shown.csv, name) for name, shown in COLUMNS.items() if shown.csv)
        names = [name for _, name in placed]
        self._values, self._snippets = itemgetter(*names), names.index("snippets")
        self._csv = CsvFile(file, [*names, *(f"count: {keyword}" for keyword in keywords)])
        self._places = {keyword: place for place, keyword in enumerate(keywords)}
        self._zeros = ["0"] * len(keywords)
        self._no_matches = [",".join(self._zeros)] if keywords else []
        self._unread = ["," * (len(keywords) - 1)] if keywords else []

    def add(self, row: Row) -> None:
        values = list(self._values(row))
        snippets = row["snippets"] or {}
        values[self._snippets] = (
            _labelled(snippets) if len(self._places) > 1 else " | ".join(chain(*snippets.values()))
        )
        cells = ["" if value is None else cell(value) for value in values]  # Most are None.
        self._csv.write_cells(cells + self._keyword_cells(row["counts"]))

    def _keyword_cells(self, counts: dict[str, int] | None) -> list[str]:
        if not counts:
            return self._unread if counts is None else self._no_matches
        cells = self._zeros.copy()
        for keyword, count in counts.items():
            cells[self._places[keyword]] = str(count)
        return cells
