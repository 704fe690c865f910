"""Finds the URLs in a list, whatever stands above and beside them."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice

from spidersvc.judging import software
from spidersvc.lists import tables
from spidersvc.lists.tables import GARBLED, Found, Line, Unusable, trimmed
from spidersvc.migrations.results import UNREAD_DOCUMENT
from spidersvc.protocol.rows import BROKEN

_WITH_SCHEME = re.compile(r"https?://[^\s/]", re.IGNORECASE)
_BARE = re.compile(
    r"(?:(?:[\w-]+\.)+[^\W\d_][\w-]+\.?|localhost|\d+(?:\.\d+){3}|\[[\da-f:]+\])(?::\d+)?"
    r"(?:[/?#].*)?",
    re.IGNORECASE,
)
_HEADINGS = (
    re.compile(r"((page|full|web|site|start)[ _-]?)?(urls?|uri)|address|loc", re.IGNORECASE),
    re.compile(r"(web ?)?(link|site|page|domain|homepage|host)s?|.*\burls?\b.*", re.IGNORECASE),
)
_NEXT_URL = re.compile(
    r"[,;]\s+|\s+(?=https?://|www\.|[\w.-]+\.[a-z]{2,}(?::\d+)?/)|[,;](?=https?://)", re.IGNORECASE
)
_HOST_ALONE = re.compile(r"(https?://)?[^/\s]+/?\s", re.IGNORECASE)
# A line that may be one URL, separators and all: it has no space or quote, and a path.
_ONE_URL = re.compile(r'\s*[^\s",;|]*[^\s",;|:/]/[^\s"]*\s*$')
_SUSPECT = re.compile(r"""[\s,;"<]""")
# An address without a dot, like intranet/news or wiki:8080, or a URL within other text.
_MAY_BE_URL = re.compile(r"[^\s/]*/\S*$|[\w-]+:\d+$|.*://")
# The outcomes of those rows of our own results that are no pages of the site.
_NO_PAGE = BROKEN | {"offsite", "excluded", "redirect", "duplicate", "view", "action"}
_DOCUMENT_RULES = ("no_keywords", "format", "left_unread")  # of `not_text` rows that are pages
_BULLET = re.compile(r"(?:[-*•]|\d+[.)])\s+")


def urls_in(data: bytes, name: str, encoding: str | None) -> Found:
    if tables.is_workbook(data):
        from spidersvc.lists.workbooks import sheets_of

        sheets = sheets_of(data, "Pages", link_targets=True)
        return chain.from_iterable(_from_rows(rows) for _, rows in sheets)
    texts = tables.lines_of(data, encoding)
    if separator := _separator(tables.sample_of(texts), tables.named_as_table(name)):
        return _from_rows(tables.rows_of(texts, separator))
    return _from_lines(tables.whole_lines(texts))


def _from_lines(lines: Iterator[Line]) -> Found:
    """Lines above the first one that could be a URL are a title."""
    begun = False
    for line in lines:
        entries = _entries(line.cells)
        begun = begun or any(
            _is_meant_as_url(entry) or (_MAY_BE_URL.match(entry) and not _heading_rank(entry))
            for entry in entries
        )
        yield line, entries if begun else []


def _is_url(cell: str) -> bool:
    # A garbled letter is still a letter. Its entry is refused later, and must not be lost here.
    return bool(_WITH_SCHEME.match(cell) or _BARE.fullmatch(cell.replace(GARBLED, "x")))


def _is_meant_as_url(cell: str) -> bool:
    """A mistyped first URL is no heading."""
    return _is_url(cell) or bool(re.match(r"\w*:/|www\.", cell))


def _entries(cells: Iterable[str]) -> list[str]:
    entries = []
    for cell in filter(None, cells):
        if _SUSPECT.search(cell):
            entries += _untangled(cell)
        else:
            entries.append(cell)
    return entries


def _untangled(cell: str) -> list[str]:
    """The URLs of an entry that is quoted, has a bullet, or holds several."""
    inner = cell.rstrip(",; \t")
    if bullet := _BULLET.match(inner):
        inner = inner[bullet.end() :]
    if inner[:1] + inner[-1:] in ('""', "<>"):
        inner = trimmed(inner[1:-1].replace('""', '"'))
    parts = _NEXT_URL.split(inner)
    if all(map(_is_url, parts)) and not any(map(_HOST_ALONE.match, parts)):
        return parts
    # Bare host names, side by side.
    parts = re.split(r"[\s,;]+", inner)
    if all(map(_is_url, parts)):
        return parts
    return [cell] if inner else []


def _separator(lines: list[str], named_as_table: bool) -> str | None:
    """The separator of a table, or None for a plain list, whose URLs may hold commas."""
    best, best_score = None, (0, False)
    for separator in tables.SEPARATORS:
        if not any(separator in line for line in lines):
            continue
        rows = tables.trial_rows(lines, separator)
        with_url = [n for n, (_, row) in enumerate(rows) if any(map(_is_url, row))]
        split = [rows[n] for n in with_url if len(rows[n][1]) > 1 and not _run_on(rows[n][1])]
        if not split:
            continue
        first = with_url[0]
        headed = first > 0 and sum(map(bool, rows[first - 1][1])) > 1
        certain = sum(not (_is_url(row[0]) and _ONE_URL.match(line)) for line, row in split)
        everywhere = len(split) == len(with_url) and not first
        # No URL has a tab, so even one such line makes a table.
        tabbed = separator == "\t" and any(sum(map(bool, row)) > 1 for _, row in split)
        table = tabbed or headed or 2 * certain > len(with_url) or (named_as_table and everywhere)
        if table and (len(split), headed) > best_score:
            best, best_score = separator, (len(split), headed)
    return best


def _run_on(row: list[str]) -> bool:
    """Whether URLs simply follow each other on this line, with spaces between them."""
    return _is_url(row[0]) and bool(re.search(r"\shttps?://", row[0]))


def _from_rows(rows: Iterator[Line]) -> Found:
    above: list[Line] = []
    for row in rows:
        if any(map(_is_meant_as_url, row.cells)):
            break
        above.append(row)
        if len(above) > tables.SAMPLE:
            yield above.pop(0), []
    else:
        yield from tables.skipped(above)
        return
    sample = [row, *islice(rows, tables.SAMPLE)]
    headed = [n for n, row in enumerate(above) if any(map(_heading_rank, row.cells))]
    # Rows between the header and the first URL are entries too, though bad ones.
    start = headed[-1] + 1 if headed else len(above)
    header = above[start - 1].cells if above else []
    columns = _columns([row.cells for row in sample], header)
    is_page = _page_filter([heading.lower() for heading in header])
    yield from tables.skipped(above[:start])
    for row in chain(above[start:], sample, rows):
        yield row, _entries(map(row.cell, columns)) if is_page(row) else []


def _page_filter(header: list[str]) -> Callable[[Line], bool]:
    """Our own results.csv and results.xlsx also have rows for other sites, images and so on."""
    if not {"url", "title", "outcome", "depth"}.issubset(header):
        return lambda row: True
    outcome, kind = header.index("outcome"), [*header, "kind"].index("kind")

    def is_page(row: Line) -> bool:
        if row.cell(outcome) == "not_text" and not row.cell(kind):
            is_named = row.cell(header.index("url")).lower().endswith(software.DOCUMENTS)
            if "rule" in header:
                return is_named or row.cell(header.index("rule")) in _DOCUMENT_RULES
            return is_named or any(map(UNREAD_DOCUMENT.search, row.cells))
        return row.cell(outcome) not in _NO_PAGE and not row.cell(kind)

    return is_page


def _heading_rank(cell: str) -> int:
    return next((2 - n for n, heading in enumerate(_HEADINGS) if heading.fullmatch(cell)), 0)


def _columns(rows: list[list[str]], header: list[str]) -> list[int]:
    urls = Counter(n for row in rows for n, cell in enumerate(row) if _is_meant_as_url(cell))
    if not header and urls.total() == sum(bool(cell) for row in rows for cell in row):
        return sorted(urls)
    full = Counter(n for row in rows for n, cell in enumerate(row) if _WITH_SCHEME.match(cell))

    def merit(n: int) -> tuple[bool, bool, bool, int]:
        rank = _heading_rank(header[n]) if n < len(header) else 0
        return rank == 2, 2 * urls[n] > max(urls.values()), 2 * full[n] > urls[n], rank

    best = [n for n in sorted(urls) if merit(n) == max(map(merit, urls))]
    # A linked title beside its URL gives the same column twice.
    if len({tuple("".join(row[n : n + 1]) for row in rows) for n in best}) > 1:
        names = " and ".join(tables.column_name(n, header) for n in best[:4])
        raise Unusable(f"columns {names} hold URLs; give the one to read the heading 'url'")
    return best[:1]
