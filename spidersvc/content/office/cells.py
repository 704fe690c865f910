"""Excel's cells as they are shown. office-oxide has 555-1234 as `5551234-`, and 01234 as `1234`."""

import re
from collections.abc import Iterator
from io import StringIO
from typing import Any

import xlrd

from spidersvc.protocol.cells import shown

# Formats that office-oxide gets right, and much faster, unless it has to round a final 5.
_PLAIN = re.compile(r"(#,##)?0(\.0+)?%?")
_SYSTEM_DATE = 14  # the number of the format that follows the user's system


def apply_formats(table: dict[str, Any], date1904: bool) -> None:
    """Mend an .xlsx table of office-oxide's tree, which has each cell's number and its format."""
    for cell in (cell for row in table["rows"] for cell in row["cells"]):
        code, number = cell.get("number_format"), cell.get("raw_number")
        if not code or (_PLAIN.fullmatch(code) and not f"{number or 0:.15g}".endswith("5")):
            continue
        if cell.get("data_type") in ("number", "date", "text"):
            runs = [run for line in cell["content"] for run in line["content"]]
            if len(runs) == 1 and "text" in runs[0]:
                value = runs[0]["text"] if number is None else number
                runs[0]["text"] = shown(value, code, date1904)


def xls_cells(stream: bytes) -> Iterator[tuple[str, str]]:
    """Each cell's sheet and text. For .xls files, the tree has neither numbers nor formats."""
    book = xlrd.open_workbook(
        file_contents=stream, logfile=StringIO(), formatting_info=True, ragged_rows=True
    )
    for sheet in book:
        for row in sheet:
            yield from ((sheet.name, _xls_text(book, cell)) for cell in row)


def _xls_text(book: Any, cell: Any) -> str:
    if cell.ctype == xlrd.XL_CELL_BOOLEAN:
        return "TRUE" if cell.value else "FALSE"
    if cell.ctype == xlrd.XL_CELL_ERROR:
        return xlrd.error_text_from_code.get(cell.value, "")
    if cell.value == "":
        return ""
    key = book.xf_list[cell.xf_index].format_key
    code = book.format_map[key].format_str
    if cell.ctype == xlrd.XL_CELL_DATE and (key == _SYSTEM_DATE or not code):
        code = "m/d/yyyy"
    if code in (None, "General") and not isinstance(cell.value, str):
        return f"{cell.value:.15g}"  # As many digits as Excel keeps.
    return shown(cell.value, code or "@", bool(book.datemode))
