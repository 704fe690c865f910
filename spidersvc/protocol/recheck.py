"""The argument `recheck`: an earlier job's open passages, which this job looks for again."""

from collections.abc import Iterable
from typing import NamedTuple

import orjson


class Expected(NamedTuple):
    keyword: str
    passage: str
    spans: list[tuple[int, int]]
    where: str
    file: str
    urls: list[str]  # those of its pages that decide whether it has gone


def packed(passages: Iterable[Expected]) -> str:
    return orjson.dumps(list(map(tuple, passages))).decode()


def unpacked(text: str) -> list[Expected]:
    """Raises ValueError."""
    from pydantic import TypeAdapter, ValidationError

    try:
        passages = TypeAdapter(list[Expected]).validate_json(text)
        if all(each.urls for each in passages):
            return passages
    except ValidationError:
        pass
    raise ValueError("it is made by `spidersvc recheck`, and this value was not")
