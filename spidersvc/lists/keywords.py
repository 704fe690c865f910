"""Finds the keywords in a list. Any text can be one, so only a heading can tell a column."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice

from spidersvc.lists import tables
from spidersvc.lists.tables import Found, Line, Unusable
from spidersvc.protocol import limits

_HEADING = re.compile(
    r"(key[ _-]?(words?|phrases?)|search[ _-]?(terms?|words?|phrases?)|suchbegriffe?"
    r"|mots?[ -]clés?|palabras? claves?)( list)?:?",
    re.IGNORECASE,
)
# These words could be keywords, so they are headings only in a row of other headings.
_TABLE_HEADING = re.compile(r"(term|word|phrase|pattern|regex)s?|query|queries", re.IGNORECASE)
_NUMBER = re.compile(r"[-+$€£]?[\d.,:/ -]+%?")
_TOTAL = re.compile(r"(grand )?totals?:?|sum", re.IGNORECASE)
_REMARK = re.compile(r"# ")  # as above an export: "# Exported: 2024-10-26"
_TITLE_ROWS = 5
_MAX_ROWS = 100 * limits.MAX_KEYWORDS


def keywords_in(data: bytes, name: str, encoding: str | None) -> Found:
    if tables.is_workbook(data):
        return _from_workbook(data)
    texts = tables.lines_of(data, encoding)
    table = tables.named_as_table(name)
    if separator := _separator(tables.sample_of(texts), table):
        return _from_rows(_all(tables.rows_of(texts, separator)), table=True)
    # A CSV file of one column has CSV's quotes, but a comma is part of its keyword.
    lines = tables.rows_of(texts, "\0") if table else tables.whole_lines(texts)
    return _from_rows(_all(lines), table)


def _from_workbook(data: bytes) -> Found:
    from spidersvc.lists.workbooks import sheets_of

    sheets = {name: rows for name, lines in sheets_of(data, "Keywords") if (rows := _all(lines))}
    headed = [name for name, rows in sheets.items() if _header(rows, table=True)]
    chosen = headed or [name for name in sheets if _HEADING.fullmatch(name)] or list(sheets)
    if len(chosen) > 1 and not headed:
        names = " and ".join(map(repr, chosen[:4]))
        raise Unusable(f"sheets {names} hold text; give the column to read the heading 'keyword'")
    for name, rows in sheets.items():
        yield from _from_rows(rows, table=True) if name in chosen else tables.skipped(rows)


def _all(lines: Iterable[Line]) -> list[Line]:
    rows = list(islice(lines, _MAX_ROWS + 1))
    if len(rows) > _MAX_ROWS:
        raise Unusable(f"it has far more rows than the limit of {limits.MAX_KEYWORDS:,} keywords")
    return rows


def _separator(texts: list[str], named_as_table: bool) -> str | None:
    best, most = None, len(texts) / 2
    for separator in tables.SEPARATORS:
        rows = [Line(n, cells) for n, (_, cells) in enumerate(tables.trial_rows(texts, separator))]
        header = _header(rows, named_as_table)
        # In a text file, "tea, keywords" is one line like any other.
        is_table = (
            named_as_table or separator == "\t" or _all_split(rows[header[0] if header else 0 :])
        )
        if header and len(rows[header[0]].cells) > 1 and is_table:
            return separator
        if separator == "\t":  # No keyword has one, so even one such line makes a table.
            split = len(rows) * any(row.width > 1 for row in rows)
        elif named_as_table and separator != "|":
            split = sum(len(row.cells) > 1 for row in rows)
        else:
            split = 0
        if split > most and not (header and separator != "\t"):
            best, most = separator, split
    # Under a heading that stands alone there is one column, whatever its entries hold.
    alone = bool(texts and _HEADING.fullmatch(tables.trimmed(texts[0])))
    return None if alone and best != "\t" else best


def _all_split(rows: list[Line]) -> bool:
    return len(rows) > 1 and 2 * sum(len(row.cells) > 1 for row in rows) > len(rows)


def _header(rows: list[Line], table: bool) -> tuple[int, int] | None:
    """The place in `rows` and the column of the keywords' heading."""
    top = rows[: _TITLE_ROWS + 1]
    # The headings of a table come first, since its title may be worded like one.
    for heading in (_HEADING, _TABLE_HEADING) if table else (_HEADING,):
        for place, row in enumerate(top):
            for column, cell in enumerate(row.cells):
                if heading.fullmatch(cell) and _heads_a_table(rows, place, column):
                    return place, column
    for place, row in enumerate(top):
        text = "".join(row.cells)
        if row.width == 1 and _HEADING.fullmatch(text) and _heads_a_list(rows, place):
            return place, row.cells.index(text)
    return None


def _after_a_gap(rows: list[Line], place: int) -> bool:
    """Whether a blank line sets this row off from those above, but not from the one below."""
    numbers = [row.number for row in rows[place - 1 : place + 2]]
    return len(numbers) == 3 and numbers[0] + 1 < numbers[1] == numbers[2] - 1


def _heads_a_list(rows: list[Line], place: int) -> bool:
    """Whether a line like "Keywords" is a heading: it is the first, or follows a title."""
    if all(_REMARK.match("".join(row.cells)) for row in rows[:place]):
        return True
    return _after_a_gap(rows, place) and not _reads_as_entry(rows[place])


def _reads_as_entry(row: Line) -> bool:
    """Like "search terms". A heading would have a capital letter or a colon."""
    return bool(re.fullmatch(r"[a-z]+ [a-z]+", "".join(row.cells)))


def _last_of_the_headings(rows: list[Line], place: int) -> bool:
    """Whether a column has words in all rows down to this one, and figures in all below it."""

    def figures(part: list[Line], column: int) -> set[bool]:
        return {bool(_NUMBER.fullmatch(cell)) for row in part if (cell := row.cell(column))}

    return any(
        figures(rows[: place + 1], column) == {False}
        and figures(rows[place + 1 :], column) == {True}
        for column, cell in enumerate(rows[place].cells)
        if cell
    )


def _heads_a_table(rows: list[Line], place: int, column: int) -> bool:
    row = rows[place]
    under_a_title = all(above.width < row.width for above in rows[:place])
    set_off = under_a_title or _after_a_gap(rows, place) or _last_of_the_headings(rows, place)
    if row.width < 2 or not set_off:
        return False
    if re.fullmatch("keywords?", row.cells[column], re.IGNORECASE):
        return True
    # "Word, 12" is an entry with its figure, and "Words" above numbers heads a word count.
    is_entry = sum(bool(_NUMBER.fullmatch(cell)) for cell in row.cells) == row.width - 1
    below = [cell for row in rows[place + 1 :] if (cell := row.cell(column))]
    return not is_entry and not all(map(str.isdecimal, below))


def _is_total(row: Line) -> bool:
    label, *sums = filter(None, row.cells)
    return bool(sums and _TOTAL.fullmatch(label)) and all(map(_NUMBER.fullmatch, sums))


def _from_rows(rows: list[Line], table: bool) -> Found:
    header = _header(rows, table)
    if len(rows) < 2 and not header:
        yield from ((row, list(_keywords(row.cells))) for row in rows)
        return
    _refuse_doubtful_heading(rows, header, table)
    end = len(rows) - _is_total(rows[-1])
    start, column = (header[0] + 1, header[1]) if header else _without_header(rows[:end])
    for place, row in enumerate(rows):
        yield row, list(_keywords([row.cell(column)])) if start <= place < end else []


def _refuse_doubtful_heading(rows: list[Line], header: tuple[int, int] | None, table: bool) -> None:
    for place, row in enumerate(rows[:_TITLE_ROWS]):
        text = "".join(row.cells)
        if header:
            doubtful = header[0] == place == 0 and not table and _reads_as_entry(row)
        elif place:  # below what may be a title
            doubtful = text in ("Keyword", "Keywords") and " " in "".join(rows[0].cells)
        else:
            doubtful = table and bool(_TABLE_HEADING.fullmatch(text))
        if doubtful and row.width == 1:
            raise Unusable(
                f"{row.place} ({text!r}) could be a heading or a keyword; "
                "begin the list with the heading 'keyword', and put only keywords below it"
            )


def _without_header(rows: list[Line]) -> tuple[int, int]:
    """The first row and the column of the keywords, if only one column can hold them."""

    def worded(row: Line) -> set[int]:
        return {n for n, cell in enumerate(row.cells) if cell and not _NUMBER.fullmatch(cell)}

    filled = {n for row in rows for n, cell in enumerate(row.cells) if cell}
    if len(filled) == 1:
        return 0, filled.pop()
    columns = set().union(*map(worded, rows[1:] or rows))
    if len(columns) != 1:
        names = [tables.column_name(n, rows[0].cells) for n in sorted(columns or filled)[:4]]
        raise Unusable(
            f"columns {' and '.join(names)} could be the keywords; give one the heading 'keyword'"
        )
    # Words above a column of numbers are headings.
    numbered = {n for row in rows[1:] for n, cell in enumerate(row.cells) if cell} - columns
    if (beside := worded(rows[0]) - columns) and not beside & numbered:
        raise Unusable(
            f"{rows[0].place} could be headings or a keyword with a note; "
            "give the keywords the heading 'keyword'"
        )
    return int(bool(beside)), columns.pop()


def _keywords(cells: list[str]) -> Iterator[str]:
    return (" ".join(cell.splitlines()) for cell in cells if cell)
