"""Passages that are the same but for what changes without an edit, like "3 days ago"."""

import re
from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache
from itertools import islice

from spidersvc.protocol.letters import fold_keyword
from spidersvc.results.passages import Passage

_NUMBER = re.compile(r"\d+(?:[.,:' ]\d+)*")
_WORD = re.compile(r"\w+")
_MOST_TRIED = 50  # on one page, so that the work grows no faster than the passages


@lru_cache(4096)
def _shape(text: str) -> tuple[str, ...]:
    """Its words, without case, accents or signs, and with 0 for each number."""
    return tuple(_WORD.findall(_NUMBER.sub(" 0 ", fold_keyword(text, True, True))))


def _moved_on(one: tuple[str, ...], other: tuple[str, ...]) -> bool:
    """A number takes a few words with it: "yesterday" becomes "2 days ago"."""
    first, second = set(one) - {"0"}, set(other) - {"0"}
    return "0" in one + other and len(first ^ second) <= min(len(first & second), 4)


class ByPage:
    """Passages, each on some of its pages."""

    def __init__(self, placed: Iterable[tuple[Passage, str]]) -> None:
        self._placed: dict[tuple[str, str], dict[tuple[str, ...], Passage]] = defaultdict(dict)
        for passage, url in placed:
            self._placed[passage["keyword"], url][_shape(passage["passage"])] = passage

    def like(self, passage: Passage, url: str) -> Passage | None:
        if not (here := self._placed.get((passage["keyword"], url))):
            return None
        shape = _shape(passage["passage"])
        near = (here[other] for other in islice(here, _MOST_TRIED) if _moved_on(shape, other))
        return here.get(shape) or next(near, None)
