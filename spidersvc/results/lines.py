"""Reading a result folder's files of JSON lines, and its rows."""

import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import orjson

from spidersvc.judging.rows import pending_row
from spidersvc.migrations.results import current_row
from spidersvc.protocol.errors import BadInput
from spidersvc.protocol.rows import COLUMNS, Row
from spidersvc.protocol.summary import Summary

# Quotes inside JSON strings are escaped, so these can only match the row's own structure.
_STRING = rb'"[^"\\]*+(?:\\.[^"\\]*+)*+"'
_SNIPPETS = re.compile(rb',"snippets":\{%b:\[%b(?:,%b)*+\]' % (_STRING, _STRING, _STRING))
_HIGHLIGHTS = re.compile(rb'\},"highlights":\{%b:\[[][,\d]*\]' % _STRING)
_WORTH_CUTTING = 2_000
SKIP = object()


def brief_row(line: bytes) -> Row:
    """The row, but if it is long, with the passages of its first keyword only.

    With hundreds of keywords, passages are nearly all of a row and of the time to parse it.
    """
    if len(line) > _WORTH_CUTTING and (snippets := _SNIPPETS.search(line)):
        highlights = _HIGHLIGHTS.match(line, line.find(b'},"highlights":{', snippets.end()))
        if highlights and (rest := line.find(b'},"depth":', highlights.end())) > 0:
            line = line[: snippets.end()] + highlights[0] + line[rest:]
    row: Row = orjson.loads(line)
    return row


def read_lines(
    path: Path, expected: int, noun: str, parse: Callable[[bytes], Any]
) -> Iterator[Any]:
    """What `parse` makes of each line, unless that is SKIP. It gives None for a wrong one.

    A damaged file, or one without the `expected` number of lines, is BadInput.
    """
    number = 0
    try:
        with path.open("rb") as file:
            for number, line in enumerate(file, 1):
                if (parsed := parse(line)) is None:
                    raise BadInput(f"{path} is damaged: line {number} is not a {noun}")
                if parsed is not SKIP:
                    yield parsed
    except OSError as error:
        raise BadInput(f"cannot read {path}: {error.strerror}") from None
    except orjson.JSONDecodeError:
        raise BadInput(f"{path} is damaged: line {number} is not JSON") from None
    if number != expected:
        raise BadInput(f"{path} has {number:,} {noun}s, but its summary says {expected:,}")


def read_rows(folder: Path, summary: Summary, *, brief: bool = False) -> Iterator[Row]:
    """The rows of a result folder. Raises BadInput."""
    required = {name for name, shown in COLUMNS.items() if shown.since <= summary["format_version"]}
    has_keywords = bool(summary["keywords"])

    def parse(line: bytes) -> Row | None:
        row = brief_row(line) if brief else orjson.loads(line)
        is_whole = isinstance(row, dict) and row.keys() >= required
        return current_row(row, has_keywords) if is_whole else None

    return read_lines(folder / "results.jsonl", summary["rows"], "row", parse)


def read_pending(folder: Path) -> Iterator[Row]:
    if (path := folder / "pending.txt").exists():
        with path.open(encoding="utf-8", errors="replace") as file:
            yield from (pending_row(line.rstrip("\n")) for line in file)
