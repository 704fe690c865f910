"""From a file's bytes to lines, or to rows of cells."""

import csv
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice
from typing import NamedTuple

from w3lib.encoding import read_bom

from spidersvc.protocol import limits

SEPARATORS = "\t;,|"
# The shape of a table is judged by this many rows.
SAMPLE = 1_000
# Leaves room for blank rows and repeats beside the longest list.
MAX_ROWS = 4 * limits.MAX_URLS

_PADDING = " \t\r\n\x0b\x0c\x1a\xa0\u2007\u202f\u3000\u200b\u200e\u200f\u2060\ufeff"
_LAST_LINE = "\ud800"  # no decoded text has it
GARBLED = "\ufffd"  # stands for bytes that mean nothing in the file's encoding
SAVE_AS = "save it as plain text, CSV or xlsx"
_OTHER_FORMATS = {
    b"\xd0\xcf\x11\xe0": "an old or password-protected Office file",
    b"%PDF-": "a PDF",
    b"{\\rtf": "rich text",
    b"\x1f\x8b": "compressed",
}


class Unusable(Exception):
    """The file cannot be read as a list. The message says why, and what to do."""

    def __init__(self, message: str, argument: str | None = None) -> None:
        super().__init__(message)
        self.argument = argument  # the one to change, if it is not the file


class Line(NamedTuple):
    """A line of a text file or a row of a sheet that is not blank, with its cells trimmed."""

    number: int
    cells: list[str]
    sheet: str = ""

    @property
    def place(self) -> str:
        return f"row {self.number} of sheet {self.sheet}" if self.sheet else f"line {self.number}"

    @property
    def width(self) -> int:
        return sum(map(bool, self.cells))

    def cell(self, column: int) -> str:
        return self.cells[column] if column < len(self.cells) else ""


# Every line of a list, with the entries that it gave.
Found = Iterator[tuple[Line, list[str]]]


def skipped(lines: Iterable[Line]) -> Found:
    return ((line, []) for line in lines)


def filled(rows: Iterable[tuple[int, list[str]]], sheet: str = "") -> Iterator[Line]:
    for number, row in rows:
        if any(cells := [cell.strip(_PADDING) for cell in row]):
            yield Line(number, cells, sheet)


def whole_lines(texts: Iterable[str]) -> Iterator[Line]:
    return (Line(n, [cell]) for n, text in enumerate(texts, 1) if (cell := text.strip(_PADDING)))


def trimmed(cell: str) -> str:
    return cell.strip(_PADDING)


def is_workbook(data: bytes) -> bool:
    if len(data) > limits.MAX_LIST_BYTES:
        raise Unusable(f"it is larger than the limit of {limits.MAX_LIST_BYTES >> 20} MiB")
    return data.startswith(b"PK\x03\x04")


def named_as_table(name: str) -> bool:
    return name.lower().endswith((".csv", ".tsv"))


def _decoded(data: bytes, encoding: str | None) -> str:
    marked, mark = read_bom(data)
    try:
        return data.removeprefix(mark or b"").decode(marked or encoding or "utf-8", "replace")
    except (LookupError, ValueError):
        cause = f"{encoding!r:.40} is no known encoding; write a name like windows-1252"
        raise Unusable(cause, "list_encoding") from None


def lines_of(data: bytes, encoding: str | None) -> list[str]:
    for start, kind in _OTHER_FORMATS.items():
        if data.startswith(start):
            raise Unusable(f"it is {kind}; {SAVE_AS}")
    text = _decoded(data, encoding)
    if "\0" in text:
        cause = "it is not text, or is UTF-16 without a byte-order mark; save it as UTF-8"
        raise Unusable(f"{cause}, or name its encoding, like utf-16-le", "list_encoding")
    if re.match(r"\s*<(!doctype|html|\?xml)", text, re.IGNORECASE):
        raise Unusable(f"it is HTML or XML; {SAVE_AS}")
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    if text.count("\n") > MAX_ROWS:
        raise Unusable(f"it has more than the limit of {MAX_ROWS:,} lines")
    lines = text.split("\n")
    if "```" in text:  # pasted from a chat or a README
        lines = ["" if re.fullmatch(r"```\w*\s*", line) else line for line in lines]
    if re.fullmatch(r'"?sep=."?', lines[0]):  # Excel's hint for the separator
        lines[0] = ""
    return lines


def sample_of(lines: Iterable[str]) -> list[str]:
    return list(islice(filter(trimmed, lines), SAMPLE))


def trial_rows(lines: list[str], separator: str) -> list[tuple[str, list[str]]]:
    """Each row's last line and its cells, to judge a separator by."""
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    rows = []
    with suppress(csv.Error):
        for row in reader:
            rows.append((lines[reader.line_num - 1], list(map(trimmed, row))))
    return rows


def rows_of(lines: Iterable[str], separator: str) -> Iterator[Line]:
    return filled(_numbered_rows(lines, separator))


def _numbered_rows(lines: Iterable[str], separator: str) -> Iterator[tuple[int, list[str]]]:
    # A quote that is never closed swallows all later lines, and so this last one too.
    ended = (line + "\n" for line in chain(lines, [_LAST_LINE]))
    reader = csv.reader(ended, delimiter=separator, skipinitialspace=True)
    start = 1
    try:
        for row in reader:
            if row == [_LAST_LINE]:
                return
            if reader.line_num > start and _LAST_LINE in row[-1]:
                raise csv.Error("a quote is never closed")
            yield start, row
            start = reader.line_num + 1
    except csv.Error as error:
        raise Unusable(f"line {start:,} is not valid CSV: {error}") from None


def column_name(index: int, header: list[str]) -> str:
    return repr(header[index]) if index < len(header) and header[index] else str(index + 1)
