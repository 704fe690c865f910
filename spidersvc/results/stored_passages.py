"""Reading passages.jsonl back."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import cast

import orjson

from spidersvc.migrations.results import current_passage
from spidersvc.protocol.errors import BadInput
from spidersvc.protocol.summary import Summary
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
    """Those of a result folder. A damaged file, or one cut short, is BadInput.

    Lines without `having` are passed over.
    """
    path, number = folder / "passages.jsonl", 0
    expected = sum(summary[name] for name in LISTS)
    if not expected:
        return
    try:
        with path.open("rb") as file:
            for number, line in enumerate(file, 1):
                if having not in line:
                    continue
                stored = orjson.loads(line)
                passage = current_passage(stored) if isinstance(stored, dict) else {}
                if Passage.__required_keys__ - passage.keys():
                    raise BadInput(f"{path} is damaged: line {number} is not a passage")
                yield cast(Passage, passage)
    except OSError as error:
        raise BadInput(f"cannot read {path}: {error.strerror}") from None
    except orjson.JSONDecodeError:
        raise BadInput(f"{path} is damaged: line {number} is not JSON") from None
    if number != expected:
        raise BadInput(f"{path} has {number:,} passages, but its summary says {expected:,}")
