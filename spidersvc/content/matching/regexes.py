"""Finds keywords that are regular expressions."""

import re
import time
from collections.abc import Iterable
from typing import Any

from spidersvc.content.errors import Unreadable
from spidersvc.content.matching.folding import Folded, Hits
from spidersvc.content.matching.literals import in_word
from spidersvc.protocol.passages import MOST_MATCHES
from spidersvc.protocol.patterns import compile_keyword_regex
from spidersvc.protocol.regexes import WORD_EDGE

# One search takes linear time, but `a.*b|a` reads to the end of the block again for every `a`.
# So a pattern has a limit on processor time, set far above what ordinary patterns need.
_SECONDS = 1.0
_SECONDS_PER_MATCH = 30e-6
_SECONDS_PER_BYTE = 1e-6

_EDGE = WORD_EDGE.encode()
_NO_CHARACTER = _EDGE + bytes(range(0x80, 0xC0))


class RegexFinder:
    def __init__(self, keywords: Iterable[str], fold_case: bool, fold_accents: bool) -> None:
        self._regexes = {k: compile_keyword_regex(k, fold_case, fold_accents) for k in keywords}
        self._any_marked = any(marked for _, marked in self._regexes.values())

    def find(self, folded: Folded) -> dict[str, Hits]:
        plain = folded.text.encode()
        with_edges = _mark_edges(folded) if self._any_marked else b""
        hits = {}
        for keyword, (regex, marked) in self._regexes.items():
            found = _find(keyword, regex, with_edges if marked else plain)
            if found[0]:
                hits[keyword] = found
        return hits


def _mark_edges(folded: Folded) -> bytes:
    letters = "".join(sorted(c for c in folded.letters if not c.isascii() and in_word(c)))
    # A letter of a script without spaces is a word by itself.
    pieces = re.split(f"([0-9A-Za-z_{letters}]+|\\w)", folded.text)
    return WORD_EDGE.join(pieces).encode().replace(_EDGE * 2, _EDGE)


def _characters(data: bytes) -> int:
    return len(data.translate(None, _NO_CHARACTER))


def _find(keyword: str, regex: Any, data: bytes) -> Hits:
    deadline = time.thread_time() + _SECONDS + _SECONDS_PER_BYTE * len(data)
    count = tries = byte = character = 0
    starts: list[int] = []
    sizes: dict[int, int] = {}
    position: int | None = 0
    while position is not None:
        matches, position = regex.finditer(data, position), None
        for match in matches:
            tries += 1
            if not tries % 16 and time.thread_time() > deadline + _SECONDS_PER_MATCH * tries:
                raise Unreadable(f"The pattern {keyword!r} takes too long on this page.")
            start, end = match.span()
            if end - start <= 1 and data[start:end] in (b"", _EDGE):
                continue
            count += 1
            if count <= MOST_MATCHES:
                character += _characters(data[byte:start])
                byte = start
                starts.append(character)
                sizes[character] = max(1, _characters(data[start:end]))
            if data[end - 1] == _EDGE[0]:
                position = end - 1  # the edge that ends this match may begin the next
                break
    return count, starts, sizes
