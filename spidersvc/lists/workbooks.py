"""The cells of an xlsx file."""

import io
import warnings
import zipfile
from collections.abc import Iterator
from typing import Any

from openpyxl import load_workbook

from spidersvc.lists.tables import MAX_ROWS, SAVE_AS, Row, Unusable
from spidersvc.protocol import limits

_DAMAGED = f"it is damaged, or not an xlsx workbook; {SAVE_AS}"
_RESULT_SHEETS = frozenset({"Summary", "Pages", "Keywords", "Sites", "Passages"})
_RELATIONS = "xl/worksheets/_rels/"


def sheets_of(
    data: bytes, in_results: str, link_targets: bool = False
) -> Iterator[tuple[str, Iterator[Row]]]:
    """The name and rows of each visible sheet; of a results.xlsx, only the sheet `in_results`.

    With `link_targets`, a linked cell is its URL.
    """
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            members = archive.infolist()
        if sum(member.file_size for member in members) > limits.MAX_LIST_BYTES:
            raise Unusable(f"it unpacks to more than {limits.MAX_LIST_BYTES >> 20} MiB")
        if link_targets and not any(m.filename.startswith(_RELATIONS) for m in members):
            return
        with warnings.catch_warnings(action="ignore"):
            book = load_workbook(io.BytesIO(data), read_only=not link_targets, data_only=True)
    except Unusable:
        raise
    except Exception:  # openpyxl passes on whatever its parsers raise
        raise Unusable(_DAMAGED) from None
    prefix = in_results if _RESULT_SHEETS.issubset(book.sheetnames) else ""
    for sheet in book.worksheets:
        if sheet.sheet_state == "visible" and sheet.title.startswith(prefix):
            yield sheet.title, _linked_rows(sheet) if link_targets else _rows(sheet)


def _rows(sheet: Any) -> Iterator[Row]:
    sheet.reset_dimensions()  # some programs state a wrong size
    try:
        for number, row in enumerate(sheet.iter_rows(values_only=True)):
            if number > MAX_ROWS:
                raise ValueError("more rows than a workbook can have")
            yield list(map(_text, row))
    except Exception:
        raise Unusable(_DAMAGED) from None


def _linked_rows(sheet: Any) -> Iterator[Row]:
    if sheet.max_row * sheet.max_column > MAX_ROWS:
        raise Unusable("it has too many cells to look for links in; put the URLs in a column")
    for row in sheet.iter_rows():
        yield [(cell.hyperlink and cell.hyperlink.target) or _text(cell.value) for cell in row]


def _text(value: object) -> str:
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return "" if value is None else str(value)
