"""Excel's .xlsx: what office-oxide reads, with its faults mended."""

import re
from datetime import datetime
from functools import partial

from openpyxl.utils.datetime import MAC_EPOCH, WINDOWS_EPOCH, from_ISO8601, to_excel

from spidersvc.content.extract import Extract
from spidersvc.content.office.drawings import add_drawing
from spidersvc.content.office.oxide import extract_with_oxide
from spidersvc.content.office.package import Package, Rewrite, tag
from spidersvc.content.text import BLOCK_END

_SHEETS = r"xl/worksheets/[^/]+\.xml"
_DATE_1904 = re.compile(rb'date1904="(?:1|true)"')
# The strict variant of the format writes dates out. office-oxide drops such cells.
_WRITTEN_DATE = rb' t="d"([^>]*>\s*(?:<f[^>]*/>|<f[^>]*>[^<]*</f>)?\s*<v>)([^<]+)'
_REWRITES: list[Rewrite] = [
    # Cells and rows that have only a style would make a short sheet a long one.
    (rb'<c r="[^>]*/>', b""),
    (rb'<row r="[^>]*(?:/>|>\s*</row>)', b""),
    # office-oxide takes a sheet with mostly one cell in a row for prose: it joins its cells, and
    # gives no formats. Two more cells in each row prevent that. `_ESCAPE` makes them blank.
    (rb"</row>", b'<c t="inlineStr"><is><t>_x0000_</t></is></c>' * 2 + b"</row>"),
]
# A formula that has or joins texts, with no result or 0.
_UNCALCULATED_TEXT = re.compile(
    rb'<f(?: [^>/]*)?>(?=[^<]*?(?:"|&quot;|&amp;|CONCAT|TEXTJOIN))[^<]*+</f>'
    rb"(?:<v ?/>|<v>0?</v>|</c>)"
)
# How a cell's text has a control character, such as a carriage return, or an underscore.
_ESCAPE = re.compile(r"_x00(?:[01][0-9A-F]|(5F))_", re.IGNORECASE)


def extract_excel(package: Package, main: str) -> Extract:
    package.check_syntax(rf"{_SHEETS}|xl/sharedStrings\.xml")
    workbook = package.read(main)
    date1904 = bool(_DATE_1904.search(workbook))
    as_number = partial(_as_number, MAC_EPOCH if date1904 else WINDOWS_EPOCH)
    data = package.rewritten(_SHEETS, [(_WRITTEN_DATE, as_number), *_REWRITES])
    extract = extract_with_oxide(data, "xlsx", date1904)
    _mend_comments(extract, package)
    for blocks in extract.blocks.values():
        blocks[:] = [_ESCAPE.sub(lambda found: "_" if found[1] else " ", text) for text in blocks]
    for name in package.named(r"xl/charts/chart[^/]*\.xml"):
        add_drawing(extract, package.xml(name), "chart")
    if _has_uncalculated_text(package, workbook):
        extract.unread = "Formulas with text have no stored result, and are not counted."
    return extract


def _as_number(epoch: datetime, cell: re.Match[bytes]) -> bytes:
    return cell[1] + str(to_excel(from_ISO8601(cell[2].decode()), epoch)).encode()


def _has_uncalculated_text(package: Package, workbook: bytes) -> bool:
    """Libraries write a formula, and leave it to Excel to work out what its cell shows."""
    if b'fullCalcOnLoad="1"' not in workbook:
        return False
    return any(_UNCALCULATED_TEXT.search(package.read(name)) for name in package.named(_SHEETS))


def _mend_comments(extract: Extract, package: Package) -> None:
    """office-oxide appends to a cell's comment the digits that say where its box is."""
    mended = {}
    for name in package.named(r"xl/comments\d*\.xml"):
        for comment in package.xml(name).iterfind("*/{*}comment"):
            texts = {tag(part): "".join(part.itertext()) for part in comment}
            mended["".join(texts.values()) + BLOCK_END] = texts.get("text", "")
    for where, blocks in extract.blocks.items():
        if where.endswith(", comment"):
            blocks[:] = [mended.get(block, block) for block in blocks]
