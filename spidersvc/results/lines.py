"""Reading rows from their JSON."""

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


def read_rows(folder: Path, summary: Summary, *, brief: bool = False) -> Iterator[Row]:
    """The rows of a result folder. A damaged file, or one cut short, is BadInput."""
    path = folder / "results.jsonl"
    parse: Callable[[bytes], Any] = brief_row if brief else orjson.loads
    required = {name for name, shown in COLUMNS.items() if shown.since <= summary["format_version"]}
    has_keywords = bool(summary["keywords"])
    number = 0
    try:
        with path.open("rb") as file:
            for line in file:
                number += 1
                row = parse(line)
                if not isinstance(row, dict) or not row.keys() >= required:
                    raise BadInput(f"{path} is damaged: line {number} is not a row")
                yield current_row(row, has_keywords)
    except OSError as error:
        raise BadInput(f"cannot read {path}: {error.strerror}") from None
    except orjson.JSONDecodeError:
        raise BadInput(f"{path} is damaged: line {number} is not JSON") from None
    if number != summary["rows"]:
        raise BadInput(f"{path} has {number:,} rows, but its summary says {summary['rows']:,}")


def read_pending(folder: Path) -> Iterator[Row]:
    if (path := folder / "pending.txt").exists():
        with path.open(encoding="utf-8", errors="replace") as file:
            yield from (pending_row(line.rstrip("\n")) for line in file)
