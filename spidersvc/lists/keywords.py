"""Finds the keywords in a list. Any text can be one, so only a heading can tell a column."""

import re
from collections.abc import Iterable
from itertools import islice

from spidersvc.lists import tables
from spidersvc.lists.tables import Row, Unusable, trimmed
from spidersvc.protocol import limits

# The first pattern is always a heading. The second could be a keyword, except in a table.
_HEADING = re.compile(
    r"(key[ _-]?(words?|phrases?)|search[ _-]?(terms?|words?|phrases?)|suchbegriffe?"
    r"|mots?[ -]clés?|palabras? claves?)( list)?:?",
    re.IGNORECASE,
)
_TABLE_HEADING = re.compile(r"(term|word|phrase|pattern|regex)s?|query|queries", re.IGNORECASE)
_NUMBER = re.compile(r"[-+$€£]?[\d.,:/ -]+%?")
_TOTAL = re.compile(r"(grand )?totals?:?|sum", re.IGNORECASE)
_TITLE_ROWS = 5
_MAX_ROWS = 100 * limits.MAX_KEYWORDS


def keywords_in(data: bytes, name: str) -> list[str]:
    if tables.is_workbook(data):
        return _from_workbook(data)
    lines = tables.lines_of(data)
    table = tables.named_as_table(name)
    if separator := _separator(tables.sample_of(lines), table):
        return _from_rows(_filled(tables.rows_of(lines, separator)), table=True)
    if table:
        # One column: quotes are CSV's, and a comma is part of its keyword.
        return _from_rows(_filled(tables.rows_of(lines, "\0")), table=True)
    return _from_rows(_filled([line] for line in lines), table=False)


def _from_workbook(data: bytes) -> list[str]:
    from spidersvc.lists.workbooks import sheets_of

    sheets = {name: rows for name, cells in sheets_of(data, "Keywords") if (rows := _filled(cells))}
    headed = {name: rows for name, rows in sheets.items() if _header(rows, table=True)}
    named = {name: rows for name, rows in sheets.items() if _HEADING.fullmatch(name)}
    chosen = headed or named or sheets
    if len(chosen) > 1 and not headed:
        names = " and ".join(map(repr, islice(chosen, 4)))
        raise Unusable(f"sheets {names} hold text; give the column to read the heading 'keyword'")
    return [keyword for rows in chosen.values() for keyword in _from_rows(rows, table=True)]


def _filled(rows: Iterable[Row]) -> list[Row]:
    cleaned = (list(map(trimmed, row)) for row in rows)
    filled = list(islice(filter(any, cleaned), _MAX_ROWS + 1))
    if len(filled) > _MAX_ROWS:
        raise Unusable(f"it has far more rows than the limit of {limits.MAX_KEYWORDS:,} keywords")
    return filled


def _separator(lines: list[str], named_as_table: bool) -> str | None:
    best, most = None, len(lines) / 2
    for separator in tables.SEPARATORS:
        rows = [row for _, row in tables.trial_rows(lines, separator)]
        header = _header(rows, named_as_table)
        if header and len(rows[header[0]]) > 1:
            return separator
        if separator == "\t":
            split = sum(sum(map(bool, row)) > 1 for row in rows)
        else:
            split = sum(len(row) > 1 for row in rows) if named_as_table and separator != "|" else 0
        if split > most and not (header and separator != "\t"):
            best, most = separator, split
    # Under a heading that stands alone there is one column, whatever its entries hold.
    alone = _header([[trimmed(line)] for line in lines], named_as_table)
    return None if alone and best != "\t" else best


def _header(rows: list[Row], table: bool) -> tuple[int, int] | None:
    """The row and column of the keywords' heading."""
    for heading in (_HEADING, _TABLE_HEADING) if table else (_HEADING,):
        for number, row in enumerate(rows[: _TITLE_ROWS + 1]):
            for column, cell in enumerate(row):
                certain = heading is _HEADING
                if not heading.fullmatch(cell) or not _can_be_header(rows, number, certain):
                    continue
                if certain or not _holds_counts(rows[number:], column):
                    return number, column
    return None


def _holds_counts(rows: list[Row], column: int) -> bool:
    """Whether a column like "Words" has only numbers, and stands beside others."""
    cells = [row[column] for row in rows[1:] if column < len(row) and row[column]]
    return sum(map(bool, rows[0])) > 1 and bool(cells) and all(map(str.isdecimal, cells))


def _can_be_header(rows: list[Row], number: int, certain: bool) -> bool:
    """Whether the rows above this one are a title, and not keywords like it."""
    widths = [sum(map(bool, row)) for row in rows[: number + 1]]
    if widths[-1] > 1:
        return all(width < widths[-1] for width in widths[:-1]) or certain
    return not number or (certain and all(" " in "".join(row) for row in rows[:number]))


def _is_total(row: Row) -> bool:
    label, *sums = filter(None, row)
    return bool(sums and _TOTAL.fullmatch(label)) and all(map(_NUMBER.fullmatch, sums))


def _from_rows(rows: list[Row], table: bool) -> list[str]:
    if rows and _is_total(rows[-1]):
        rows = rows[:-1]
    if header := _header(rows, table):
        start, column = header[0] + 1, header[1]
        # A title may be worded like a heading.
        if sum(map(bool, rows[header[0]])) == 1:
            below = _header(rows[start : start + 1], table)
            start, column = (start + 1, below[1]) if below else (start, column)
    elif len(rows) == 1:
        return [_one_line(cell) for cell in rows[0] if cell]
    elif rows:
        start, column = _without_header(rows)
    else:
        return []
    return [_one_line(row[column]) for row in rows[start:] if column < len(row) and row[column]]


def _without_header(rows: list[Row]) -> tuple[int, int]:
    """The first row and the column of the keywords, if only one column can hold them."""
    filled = sorted({n for row in rows for n, cell in enumerate(row) if cell})
    if len(filled) == 1:
        return 0, filled[0]
    worded = {n for row in rows[1:] for n, c in enumerate(row) if c and not _NUMBER.fullmatch(c)}
    if len(worded) != 1:
        names = " and ".join(tables.column_name(n, rows[0]) for n in (sorted(worded) or filled)[:4])
        raise Unusable(f"columns {names} could be the keywords; give one the heading 'keyword'")
    column = worded.pop()
    # Words above a column of numbers are headings.
    headed = any(c and n != column and not _NUMBER.fullmatch(c) for n, c in enumerate(rows[0]))
    return int(headed), column


def _one_line(cell: str) -> str:
    return " ".join(cell.splitlines())
