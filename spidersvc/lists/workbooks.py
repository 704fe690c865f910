"""The cells of an xlsx file, as Excel shows them."""

import io
import warnings
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import Any

from openpyxl.reader.excel import ExcelReader
from openpyxl.utils.datetime import CALENDAR_MAC_1904, to_excel

from spidersvc.lists.hyperlinks import Hyperlinks
from spidersvc.lists.tables import MAX_ROWS, SAVE_AS, Line, Unusable, filled
from spidersvc.protocol import limits
from spidersvc.protocol.cells import shown

_RESULT_SHEETS = frozenset({"Summary", "Pages", "Sites"})


@contextmanager
def _parsing() -> Iterator[None]:
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except Unusable:
        raise
    except Exception:  # openpyxl passes on whatever its parsers raise
        raise Unusable(f"it is damaged, or not an xlsx workbook; {SAVE_AS}") from None


def sheets_of(
    data: bytes, in_results: str, link_targets: bool = False
) -> Iterator[tuple[str, Iterator[Line]]]:
    """The name and filled rows of each visible sheet.

    Of our own results.xlsx, only the sheet `in_results` is read.
    With `link_targets`, a cell that links to a web page is that page's URL.
    """
    with _parsing():
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            if sum(member.file_size for member in archive.infolist()) > limits.MAX_LIST_BYTES:
                raise Unusable(f"it unpacks to more than {limits.MAX_LIST_BYTES >> 20} MiB")
        reader = ExcelReader(io.BytesIO(data), read_only=True, data_only=True)
        reader.read()
    ours = {*_RESULT_SHEETS, in_results}.issubset(reader.wb.sheetnames)
    links = Hyperlinks(data, reader) if link_targets and not ours else None
    for sheet in reader.wb.worksheets:
        if sheet.sheet_state == "visible" and (not ours or sheet.title.startswith(in_results)):
            yield sheet.title, _lines(sheet, links)


def _lines(sheet: Any, links: Hyperlinks | None) -> Iterator[Line]:
    with _parsing():
        rows: Iterable[list[str]] = _rows(sheet)
        if links:
            rows = links.with_targets(sheet.title, rows)
        yield from filled(enumerate(rows, 1), sheet.title)


def _rows(sheet: Any) -> Iterator[list[str]]:
    sheet.reset_dimensions()  # some programs state a wrong size
    date1904 = sheet.parent.epoch == CALENDAR_MAC_1904
    for number, row in enumerate(sheet.iter_rows()):
        if number > MAX_ROWS:
            raise ValueError("more rows than a workbook can have")
        yield [_shown(cell, date1904) for cell in row]


def _shown(cell: Any, date1904: bool) -> str:
    value = cell.value
    if value is None:
        return ""
    if isinstance(value, timedelta):
        value = to_excel(value)
    return shown(value, cell.number_format, date1904)
