"""Finds the URLs in a list, whatever stands above and beside them."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, islice

from spidersvc.lists import tables
from spidersvc.lists.tables import Row, Unusable, trimmed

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
_NEXT_URL = re.compile(r"[,;]\s+|\s+(?=https?://|www\.)|[,;](?=https?://)", re.IGNORECASE)
# A line that may be one URL, separators and all: it has no space or quote, and a path.
_ONE_URL = re.compile(r'\s*[^\s",;|]*[^\s",;|:/]/[^\s"]*\s*$')
_SUSPECT = re.compile(r"""[\s,;"<]""")
_BULLET = re.compile(r"(?:[-*•]|\d+[.)])\s+")


def urls_in(data: bytes, name: str) -> list[str]:
    if tables.is_workbook(data):
        from spidersvc.lists.workbooks import sheets_of

        for link_targets in (False, True):
            sheets = sheets_of(data, "Pages", link_targets)
            if urls := [url for _, rows in sheets for url in _from_rows(rows)]:
                break
        return urls
    lines = tables.lines_of(data)
    if separator := _separator(tables.sample_of(lines), tables.named_as_table(name)):
        return _from_rows(tables.rows_of(lines, separator))
    entries = _entries(lines)
    first = next((n for n, entry in enumerate(entries) if _is_meant_as_url(entry)), len(entries))
    return entries[first:]


def _is_url(cell: str) -> bool:
    return bool(_WITH_SCHEME.match(cell) or _BARE.fullmatch(cell))


def _is_meant_as_url(cell: str) -> bool:
    """A mistyped first URL is no heading."""
    return _is_url(cell) or bool(re.match(r"\w*:/|www\.", cell))


def _entries(cells: Iterable[str]) -> list[str]:
    entries = []
    for cell in filter(None, map(trimmed, cells)):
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
    if all(map(_is_url, parts)):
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
        table = headed or 2 * certain > len(with_url) or (named_as_table and everywhere)
        if table and (len(split), headed) > best_score:
            best, best_score = separator, (len(split), headed)
    return best


def _run_on(row: Row) -> bool:
    """Whether URLs simply follow each other on this line, with spaces between them."""
    return _is_url(row[0]) and bool(re.search(r"\shttps?://", row[0]))


def _from_rows(rows: Iterator[Row]) -> list[str]:
    above: list[Row] = []
    for row in rows:
        row = list(map(trimmed, row))
        if any(map(_is_meant_as_url, row)):
            break
        if any(row):
            above = [*above[-9:], row]
    else:
        return []
    sample = [row, *(list(map(trimmed, row)) for row in islice(rows, tables.SAMPLE))]
    header = next((row for row in above[::-1] if any(map(_heading_rank, row))), None)
    columns = _columns(sample, header or (above[-1] if above else []))
    # Rows between the header and the first URL are entries too, though bad ones.
    early = above[above.index(header) + 1 :] if header else []
    return _entries(row[n] for row in chain(early, sample, rows) for n in columns if n < len(row))


def _heading_rank(cell: str) -> int:
    return next((2 - n for n, heading in enumerate(_HEADINGS) if heading.fullmatch(cell)), 0)


def _columns(rows: list[Row], header: Row) -> list[int]:
    urls = Counter(n for row in rows for n, cell in enumerate(row) if _is_meant_as_url(cell))
    if not header and urls.total() == sum(bool(cell) for row in rows for cell in row):
        return sorted(urls)
    full = Counter(n for row in rows for n, cell in enumerate(row) if _WITH_SCHEME.match(cell))

    def merit(n: int) -> tuple[bool, bool, bool, int]:
        rank = _heading_rank(header[n]) if n < len(header) else 0
        return rank == 2, 2 * urls[n] > max(urls.values()), 2 * full[n] > urls[n], rank

    best = [n for n in sorted(urls) if merit(n) == max(map(merit, urls))]
    if len(best) > 1:
        names = " and ".join(tables.column_name(n, header) for n in best[:4])
        raise Unusable(f"columns {names} hold URLs; give the one to read the heading 'url'")
    return best
