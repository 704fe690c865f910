"""Where a workbook's cells link to. openpyxl does not say while it streams a sheet."""

import io
import re
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Any
from xml.etree.ElementTree import iterparse

from openpyxl import load_workbook
from openpyxl.formula.tokenizer import Token, Tokenizer
from openpyxl.packaging.relationship import get_dependents, get_rels_path
from openpyxl.reader.excel import ExcelReader
from openpyxl.utils import coordinate_to_tuple, range_boundaries
from openpyxl.xml.constants import REL_NS

from spidersvc.lists.tables import Unusable

Grid = list[list[str]]
Link = tuple[int, int, str]  # row and column, counted from 0, and the target

_WEB = re.compile(r"https?://|www\.", re.IGNORECASE)
_CELL = re.compile(r"\$?[A-Z]{1,3}\$?\d+")
_CONCATENATION = re.compile(r"(_xlfn\.)?CONCAT(ENATE)?\(", re.IGNORECASE)


class Hyperlinks:
    def __init__(self, data: bytes, reader: ExcelReader) -> None:
        self._data, self._archive = data, reader.archive
        self._paths = {sheet.name: part.target for sheet, part in reader.parser.find_sheets()}

    def with_targets(self, sheet: str, rows: Iterable[list[str]]) -> Iterable[list[str]]:
        """The rows, with its URL in the place of each cell that links to a web page."""
        xml = self._archive.read(self._paths[sheet])
        inserted, computed = b"hyperlinks>" in xml, re.search(rb"(?i)hyperlink\(", xml)
        if not inserted and not computed:
            return rows
        grid = list(rows)
        links = [*self._inserted(sheet, xml, grid)] if inserted else []
        links += self._computed(sheet, grid) if computed else []
        for row, column, target in links:
            if _WEB.match(target):
                grid[row][column] = target
        return grid

    def _inserted(self, sheet: str, xml: bytes, grid: Grid) -> Iterator[Link]:
        """Those made with Insert > Link, or by pasting. An emptied cell may still have one."""
        path = get_rels_path(self._paths[sheet])
        parts = get_dependents(self._archive, path) if path in self._archive.namelist() else []
        targets = {part.Id: part.Target for part in parts}
        for _, element in iterparse(io.BytesIO(xml)):
            if element.tag.endswith("}hyperlink"):
                target = targets.get(element.get(f"{{{REL_NS}}}id"), "")
                if fragment := element.get("location"):
                    target += f"#{fragment}"
                left, top, right, bottom = range_boundaries(element.get("ref"))
                for row, cells in enumerate(grid[top - 1 : bottom], top - 1):
                    for column, cell in enumerate(cells[left - 1 : right], left - 1):
                        if cell:
                            yield row, column, target
            element.clear()

    @cached_property
    def _formulas(self) -> Any:
        return load_workbook(io.BytesIO(self._data), read_only=True)

    def _computed(self, sheet: str, grid: Grid) -> Iterator[Link]:
        """Those of the formula HYPERLINK, of which the file holds only the label's value."""
        formulas = self._formulas[sheet]
        formulas.reset_dimensions()
        for cell in (cell for row in formulas.iter_rows() for cell in row):
            if cell.data_type == "f" and "HYPERLINK(" in str(cell.value).upper():
                row, column = cell.row - 1, cell.column - 1
                if (target := _first_argument(cell.value, grid)) is not None:
                    yield row, column, target
                elif grid[row][column] and not any(map(_WEB.match, grid[row])):
                    raise Unusable(
                        f"the link in cell {cell.coordinate} of sheet {sheet!r} is computed in a "
                        "way that only a spreadsheet can follow; put the URLs in a column"
                    )


def _first_argument(formula: str, grid: Grid) -> str | None:
    """The target of =HYPERLINK(...), if it only joins texts and cells of the same sheet."""
    first, *tokens = (token for token in Tokenizer(formula).items if token.type != Token.WSPACE)
    if first.value.upper() != "HYPERLINK(":
        return None
    target, depth = "", 0
    for token in tokens:
        if token.subtype == Token.TEXT:
            target += token.value[1:-1].replace('""', '"')
        elif _CELL.fullmatch(token.value):
            row, column = coordinate_to_tuple(token.value.replace("$", ""))
            target += "".join(grid[row - 1][column - 1 : column]) if row <= len(grid) else ""
        elif _CONCATENATION.fullmatch(token.value):
            depth += 1
        elif token.subtype in (Token.ARG, Token.CLOSE):
            if not depth:
                return target
            depth -= token.subtype == Token.CLOSE
        elif token.value != "&":
            break
    return None
