"""Approvals from a table: one that a user wrote, or our own with reasons typed into it."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice

from spidersvc.lists import tables
from spidersvc.lists.tables import GARBLED, Line, Unusable
from spidersvc.protocol import limits
from spidersvc.protocol.approvals import Approval, checked
from spidersvc.protocol.text import unguarded

_HEADER_WITHIN = 50  # lines
# Each heading, without a plural's s, and the column that it is taken for.
_COLUMNS = {
    **{name: name for name in (*Approval._fields, "approved", "approved on", "file", "possible")},
    **dict.fromkeys(("page", "address"), "url"),
    **dict.fromkeys(("why", "note", "comment"), "reason"),
}
# Editors also use the `approved` column to say that a passage is to go, or has gone. How the cell
# begins decides. A reason that is taken for such a note only leaves its passage open.
_NO = re.compile(
    r"\W*(no?|nein|non|false|0|)\W*|no\s*[-–,.:;!].*|"
    r"\W*((needs?|must|should|will|please|already|now|to|be)\s+)*"
    r"(not (ok|approved|yet)|rejected|pending|tb[cd]|to[- ]?do|done|"
    r"(fix|edit|chang|remov|delet|replac|updat)(e|ed|ing)?)\b.*",
    re.IGNORECASE | re.DOTALL,
)
_URL = re.compile(r"(https?://|www\.|/)\S*", re.IGNORECASE)
_NO_HEADER = (
    "no header was found. Name the columns phrase, url, gap and reason, or type reasons into the "
    "column `approved` of results.xlsx or passages.csv"
)


def approvals_in_file(data: bytes, encoding: str | None) -> list[Approval]:
    """Raises Unusable. A table may have none."""
    found: list[Approval] = []
    has_table = False
    for lines in _tables(data, encoding):
        first = list(islice(lines, _HEADER_WITHIN))
        if header := next((line for line in first if _columns(line.cells)), None):
            has_table = True
            below = chain(first[first.index(header) + 1 :], lines)
            found += islice(_approvals(header, below), limits.MAX_APPROVALS + 1)
    if len(found) > limits.MAX_APPROVALS:
        raise Unusable(f"the approvals are more than the limit of {limits.MAX_APPROVALS:,}")
    if not has_table:
        raise Unusable(_NO_HEADER)
    return found


def _tables(data: bytes, encoding: str | None) -> Iterator[Iterator[Line]]:
    if tables.is_workbook(data):
        from spidersvc.lists.workbooks import sheets_of

        yield from (lines for _, lines in sheets_of(data, in_results=""))
        return
    lines = tables.lines_of(data, encoding)
    start = tables.sample_of(lines)[:_HEADER_WITHIN]

    def known(separator: str) -> int:
        rows = tables.trial_rows(start, separator)
        return max((len(_columns(cells)) for _, cells in rows), default=0)

    rows = tables.rows_of(lines, max(tables.SEPARATORS, key=known))
    yield (line._replace(cells=list(map(unguarded, line.cells))) for line in rows)


def _columns(cells: list[str]) -> dict[str, int]:
    """The place of each column, if these cells are the header of a table of approvals."""
    names = [" ".join(re.findall(r"[^\W_]+", cell.lower())) for cell in cells]
    columns: dict[str, int] = {}
    for exact in (True, False):
        for place, name in enumerate(names):
            column = _COLUMNS.get(name) or _COLUMNS.get(name.removesuffix("s"))
            if column and (column == name or not exact):
                columns.setdefault(column, place)
    # Other result files list passages and gaps too, and giving one must not approve them all.
    is_meant = {"approved", "reason"} & set(names) or len(columns) == sum(map(bool, names))
    has_subject = "passage" in columns or columns.keys() >= {"url", "gap"}
    return columns if "phrase" in columns or (has_subject and is_meant) else {}


def _approvals(header: Line, lines: Iterable[Line]) -> Iterator[Approval]:
    columns = _columns(header.cells)
    for line in lines:
        if line.cells == header.cells or (line.width == 1 and line.cells[0].startswith("# ")):
            continue
        cells = {name: line.cell(place) for name, place in columns.items()}
        try:
            if any(line.cells[len(header.cells) :]):
                raise ValueError("it has more cells than the header; put a text in quotes")
            if "approved" not in cells:
                _check_other_cells(line, [columns.get(name) for name in Approval._fields])
            elif _NO.fullmatch(cells["approved"]):
                continue
            else:
                cells = _as_typed_into_our_file(cells)
            approval = Approval(*(cells.get(name, "") for name in Approval._fields))
            if GARBLED in approval.phrase + approval.url + approval.reason and not line.sheet:
                cause = "is in another encoding; save the file as UTF-8, or name its encoding"
                raise Unusable(f"{line.place} {cause}, like windows-1252", "list_encoding")
            yield checked(approval)
        except ValueError as error:
            raise Unusable(f"{line.place}: {error}") from None


def _check_other_cells(line: Line, known: Iterable[int | None]) -> None:
    """If a URL under a heading of another name were ignored, its phrase would hold anywhere."""
    for place in set(range(len(line.cells))).difference(known):
        if _URL.fullmatch(line.cells[place]):
            raise ValueError(f"column {place + 1} has a URL, so name it url, or delete it")


def _as_typed_into_our_file(cells: dict[str, str]) -> dict[str, str]:
    """A passage's line stands for all of its pages, though it names only one."""
    url = cells.get("url", "")
    if cells.get("passage"):
        is_possible = cells.get("possible", "").lower() in ("true", "yes")
        url, cells = "" if is_possible else cells.get("file", ""), {**cells, "gap": ""}
    if "approved on" in cells:
        url = url.replace("*", "%2A")
    reason = cells.get("reason") or cells["approved"]
    return {**cells, "url": cells.get("approved on") or url, "reason": reason}
