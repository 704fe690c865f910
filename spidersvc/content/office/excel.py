"""Excel's workbooks. Both formats give each cell's value and number format to `_cell_text`.

An .xlsx sheet is read in one pass. openpyxl streams its cells too, but then gives no headers,
links or comments, and no text boxes at all.
"""

import re
from io import StringIO
from typing import Any
from xml.etree.ElementTree import Element

import xlrd
from openpyxl.styles.numbers import BUILTIN_FORMATS
from openpyxl.utils.datetime import from_ISO8601
from openpyxl.utils.escape import unescape

from spidersvc.content.extract import Extract, within
from spidersvc.content.office.markup import HYPERLINK, Markup
from spidersvc.content.office.package import Package, attributes, tag
from spidersvc.content.text import BLOCK_END
from spidersvc.protocol.cells import shown

# A workbook has these by number alone. The dates of East Asian systems are shown as American ones.
_FORMATS = dict.fromkeys(range(27, 59), BUILTIN_FORMATS[14]) | BUILTIN_FORMATS
_MAKES_TEXT = re.compile(r'["&]|CONCAT|TEXTJOIN')
# In a header, these start its left, centre and right part; the others set fonts and insert fields.
_MARGIN_CODE = re.compile(r'&(?:(&)|([LCR])|"[^"]*"|K.{6}|\d+|.)')


def _cell_text(value: str | float | bool, code: str, date1904: bool) -> str:
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, float) and code == "General":
        return f"{value:.15g}"  # As many digits as Excel keeps.
    return shown(value, code, date1904)


def extract_xls(stream: bytes) -> Extract:
    extract = Extract()
    book = xlrd.open_workbook(
        file_contents=stream, logfile=StringIO(), formatting_info=True, ragged_rows=True
    )
    formats = {key: entry.format_str for key, entry in book.format_map.items() if key != 14}
    codes = [formats.get(s.format_key) or _FORMATS.get(s.format_key) for s in book.xf_list]
    kinds: dict[int, Any] = {
        xlrd.XL_CELL_BOOLEAN: bool,
        xlrd.XL_CELL_ERROR: xlrd.error_text_from_code.get,
    }
    for sheet in book:
        extract.add(where := f"sheet {sheet.name}", sheet.name)
        for cell in (cell for row in sheet for cell in row if cell.value != ""):
            value = kinds[cell.ctype](cell.value) if cell.ctype in kinds else cell.value
            code = codes[cell.xf_index] or "General"
            extract.add(where, _cell_text(value, code, bool(book.datemode)))
        for note in sheet.cell_note_map.values():
            extract.add(within(where, "comment"), note.text)
        for link in sheet.hyperlink_list:
            extract.label("link target", link.url_or_path if link.type == "url" else None)
    return extract


def extract_xlsx(package: Package, main: str) -> Extract:
    return _Workbook(package, main).read()


class _Workbook:
    def __init__(self, package: Package, main: str) -> None:
        self._package, self._markup = package, Markup(package)
        self._extract = self._markup.extract
        self._root, self._related = package.xml(main), package.related(main)
        settings = {name: value for part in self._root for name, value in part.items()}
        self._date1904 = settings.get("date1904") in ("1", "true")
        # Libraries write a formula, and leave it to Excel to work out what its cell shows.
        self._uncalculated = settings.get("fullCalcOnLoad") in ("1", "true")
        self._strings: list[str] = []
        self._codes: dict[str | None, str] = {}  # number formats, by the number of their style

    def read(self) -> Extract:
        for kind, name in self._related.values():
            if kind == "sharedStrings" and name in self._package.names:
                self._strings = list(map(self._string, self._package.stream(name, {"si"})))
            elif kind == "styles":
                styles = self._package.xml(name)
                formats = {str(key): code for key, code in _FORMATS.items()}
                for entry in styles.iterfind("{*}numFmts/*"):
                    formats[entry.get("numFmtId", "")] = entry.get("formatCode", "")
                for number, style in enumerate(styles.iterfind("{*}cellXfs/*")):
                    self._codes[str(number)] = formats.get(style.get("numFmtId", "")) or "General"
        for sheet in map(attributes, self._root.iterfind("{*}sheets/*")):
            self._extract.add(where := f"sheet {sheet['name']}", sheet["name"])
            if sheet.get("id"):  # An old macro module is listed as a sheet, but has no part.
                self._add_sheet(self._related[sheet["id"]][1], where)
        return self._extract

    def _string(self, element: Element) -> str:
        return str(unescape(self._markup.text(element, "text")))

    def _add_sheet(self, name: str, where: str) -> None:
        for element in self._package.stream(name, {"row", "headerFooter", "dataValidation"}):
            if tag(element) == "row":
                self._extract.add(where, BLOCK_END.join(filter(None, map(self._cell, element))))
            elif tag(element) == "headerFooter":
                for margin in element:
                    text = _MARGIN_CODE.sub(
                        lambda code: code[1] or BLOCK_END * bool(code[2]), margin.text or ""
                    )
                    self._extract.add_once(within(where, tag(margin)[-6:].lower()), text)
            else:
                texts = [element.get(key, "") for key in ("promptTitle", "prompt")]
                texts += [element.get(key, "") for key in ("errorTitle", "error")]
                if (choices := element.findtext("{*}formula1", "")).startswith('"'):
                    texts += choices.strip('"').split(",")
                self._extract.add(within(where, "validation"), unescape(BLOCK_END.join(texts)))
        self._markup.add_related(name, where)

    def _cell(self, cell: Element) -> str:
        kind, stored, formula = cell.get("t", "n"), "", ""
        for part in cell:
            if (name := tag(part)) == "f":
                formula = part.text or ""
            elif name in ("v", "is"):
                stored = self._string(part) if name == "is" else part.text or ""
        if formula:
            for target in HYPERLINK.findall(formula):
                self._extract.label("link target", target)
            if self._uncalculated and stored in ("", "0") and _MAKES_TEXT.search(formula):
                self._extract.unread = (
                    "Formulas with text have no stored result, and are not counted."
                )
        if not stored:
            return ""
        value: Any = stored
        if kind == "n":
            value = float(stored)
        elif kind == "s":
            value = self._strings[int(stored)]
        elif kind == "b":
            value = stored in ("1", "true")
        elif kind == "d":
            value = from_ISO8601(stored)
        elif kind == "str":
            value = unescape(stored)
        return _cell_text(value, self._codes.get(cell.get("s", "0"), "General"), self._date1904)
