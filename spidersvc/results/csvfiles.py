"""CSV files that open right in Excel, and in which no text can act as a formula."""

import codecs
import re
from collections.abc import Iterable
from operator import itemgetter
from typing import Any, BinaryIO

from spidersvc.protocol.rows import COLUMNS, Row
from spidersvc.protocol.text import printable

LONGEST_CELL = 32_000  # Excel holds 32,767 UTF-16 units in a cell, and spills the rest

# Where Excel's list separator is a semicolon, a cell also starts after each semicolon.
_FORMULA = r"""(?=['"]*[-=+@])"""
_UNGUARDED = re.compile(rf"(^\s*|;){_FORMULA}")
_GUARDED = re.compile(rf"(^\s*|;)'{_FORMULA}")
_SUSPECT_STARTS = frozenset("-=+@'\" ")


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
    if text[0] in _SUSPECT_STARTS or ";" in text or text[0].isspace():
        text = _UNGUARDED.sub(r"\1'", text)
    text = shortened(text)
    if "," in text or '"' in text or ";" in text:
        return '"' + text.replace('"', '""') + '"'
    return text


def unguarded(cell: str) -> str:
    """The text of a cell, without the apostrophes that keep it from being a formula."""
    return _GUARDED.sub(r"\1", cell)


def _cell(value: Any) -> str:
    kind = type(value)
    if value is None:
        return ""
    if kind is bool:
        return "true" if value else "false"
    if kind is int or kind is float:
        return str(value)
    if kind is dict:  # snippets: those of the first keyword
        value = " | ".join(next(iter(value.values()), ()))
    return text_cell(str(value))


class CsvFile:
    def __init__(self, file: BinaryIO, header: Iterable[str]) -> None:
        self._file = file
        file.write(codecs.BOM_UTF8)  # without it, Excel reads a legacy code page
        self.write(header)

    def write(self, values: Iterable[str | float | None]) -> None:
        self.write_cells(map(_cell, values))

    def write_cells(self, cells: Iterable[str]) -> None:
        self._file.write((",".join(cells) + "\r\n").encode())


class ResultsCsv:
    """results.csv: the row's plain fields, then one column for each keyword."""

    def __init__(self, file: BinaryIO, keywords: list[str]) -> None:
        placed = sorted((shown.csv, name) for name, shown in COLUMNS.items() if shown.csv)
        names = [name for _, name in placed]
        self._values = itemgetter(*names)
        self._csv = CsvFile(file, [*names, *(f"count: {keyword}" for keyword in keywords)])
        self._places = {keyword: place for place, keyword in enumerate(keywords)}
        self._zeros = ["0"] * len(keywords)
        self._no_matches = [",".join(self._zeros)] if keywords else []
        self._unread = ["," * (len(keywords) - 1)] if keywords else []

    def add(self, row: Row) -> None:
        self._csv.write_cells([*map(_cell, self._values(row)), *self._keyword_cells(row["counts"])])

    def _keyword_cells(self, counts: dict[str, int] | None) -> list[str]:
        if not counts:
            return self._unread if counts is None else self._no_matches
        cells = self._zeros.copy()
        for keyword, count in counts.items():
            cells[self._places[keyword]] = str(count)
        return cells
