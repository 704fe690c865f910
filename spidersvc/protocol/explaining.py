"""Whether text that was seen explains a possible passage: a page may show it and carry it as data."""

import re
from collections.abc import Sequence

from ahocorasick_rs import AhoCorasick

_REACH = 60  # characters on each side of the match. A long sentence is not always cut alike.
_NO_LETTER = re.compile(r"[\W_]+")

Marked = tuple[str, Sequence[tuple[int, int]]]  # a passage's text, and the spans of its matches


def _letters(text: str) -> str:
    """Markup, Markdown and typography change spaces and signs, but leave these."""
    return _NO_LETTER.sub("", text).casefold()


def _core(passage: Marked) -> str:
    text, spans = passage
    core = text[max(0, spans[0][0] - _REACH) : spans[-1][1] + _REACH]
    return _letters(core) or core


def explained(passages: Sequence[Marked], seen: str) -> list[bool]:
    """For each passage, whether `seen` has it."""
    if not passages:
        return []
    cores = list(map(_core, passages))
    automaton = AhoCorasick(list(set(cores)), store_patterns=True)
    there = set(automaton.find_matches_as_strings(_letters(seen), overlapping=True))
    return [core in there for core in cores]
