"""Reading passages.jsonl back."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import orjson

from spidersvc.migrations.results import current_passage
from spidersvc.protocol.summary import Summary
from spidersvc.results.lines import SKIP, read_lines
from spidersvc.results.passages import LISTS, ListName, Passage, list_of

# What the lines of each list have. The short lists need not parse the long one's.
_SIGNS: dict[ListName, bytes] = {
    "passages": b"",
    "possible_passages": b'"possible":true',
    "approved_passages": b'"approved_by":[{',
    "view_passages": b'"only_in_views":true',
}


def first_passages(folder: Path, summary: Summary, name: ListName, most: int) -> Iterator[Passage]:
    """Of one list."""
    listed = (p for p in read_passages(folder, summary, _SIGNS[name]) if list_of(p) == name)
    return islice(listed, min(most, summary[name]))


def read_passages(folder: Path, summary: Summary, having: bytes = b"") -> Iterator[Passage]:
    """Those of a result folder whose lines have the bytes `having`. Raises BadInput."""

    def parse(line: bytes) -> object:
        if having not in line:
            return SKIP
        stored = orjson.loads(line)
        passage = current_passage(stored) if isinstance(stored, dict) else {}
        return None if Passage.__required_keys__ - passage.keys() else passage

    if expected := sum(summary[name] for name in LISTS):
        yield from read_lines(folder / "passages.jsonl", expected, "passage", parse)
