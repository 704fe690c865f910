"""A page may show a text and also carry it as data. Then that is no possible passage."""

import re
from collections.abc import Iterable, Sequence
from typing import Protocol, TypeVar

from ahocorasick_rs import AhoCorasick

_REACH = 60  # characters on each side of the match. A long sentence is not always cut alike.
_SURROUNDINGS = 400
_ASCII_SIGNS = bytes(code for code in range(128) if not chr(code).isalnum())
_OTHER_SIGNS = re.compile(r"[^\x00-\x7f](?<!\w)")


class _Marked(Protocol):
    @property
    def text(self) -> str: ...
    @property
    def spans(self) -> list[tuple[int, int]]: ...


Marked = TypeVar("Marked", bound=_Marked)


def _letters(text: str) -> str:
    """Markup, Markdown and typography change spaces and signs, but leave these."""
    text = text.encode(errors="replace").translate(None, _ASCII_SIGNS).decode()
    return _OTHER_SIGNS.sub("", text).casefold()


def _core(passage: _Marked) -> str:
    start, end = passage.spans[0][0], passage.spans[-1][1]
    return _letters(passage.text[max(0, start - _REACH) : end + _REACH]) or passage.text


def around(text: str, spans: Iterable[tuple[int, int]]) -> str:
    """The parts of a text that could explain a passage: those near a match."""
    parts, end = [], 0
    for first, last in sorted(spans):
        start = max(end, first - _SURROUNDINGS)
        end = max(end, last + _SURROUNDINGS)
        parts.append(text[start:end])
    return "".join(parts)


def unexplained(passages: Sequence[Marked], seen: str) -> list[Marked]:
    """Those that `seen` does not have."""
    if not passages:
        return []
    cores = list(map(_core, passages))
    automaton = AhoCorasick(list(set(cores)), store_patterns=True)
    there = set(automaton.find_matches_as_strings(_letters(seen), overlapping=True))
    return [passage for core, passage in zip(cores, passages, strict=True) if core not in there]
