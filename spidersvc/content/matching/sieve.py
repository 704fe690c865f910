"""A quick look at raw source, which rules out nearly all of it before any is parsed."""

import re
import unicodedata
from collections.abc import Callable, Iterable
from functools import lru_cache

from ahocorasick_rs import BytesAhoCorasick

from spidersvc.content.matching.escapes import with_plain_letters
from spidersvc.content.text import beyond_ascii


class Sieve:
    """It looks for each keyword's longest word, as markup or an escape may stand between words."""

    def __init__(
        self, needles: Iterable[str], fold: Callable[[str], str], lower_ascii: bool
    ) -> None:
        stems = {max(re.findall(r"[^\W_]+", needle) or [needle], key=len) for needle in needles}
        self._automaton = BytesAhoCorasick([stem.encode() for stem in stems if stem])
        self._fold, self._lower_ascii = fold, lower_ascii
        letters = frozenset(unicodedata.normalize("NFD", "".join(stems)))

        # Only the letters that a keyword could have are worth decoding and folding.
        @lru_cache(maxsize=1 << 14)
        def matters(letter: str) -> bool:
            return letters.issuperset(unicodedata.normalize("NFD", fold(letter))[:1])

        self._matters = matters

    def lets_through(self, source: bytes) -> bool:
        if not source:
            return False
        if self._has_stem(source):
            return True
        data = with_plain_letters(source, self._matters)
        letters = beyond_ascii(data)
        for letter in filter(self._matters, letters):
            if (folded := self._fold(letter)) != letter:
                data = data.replace(letter.encode(), folded.encode())
        if any(map(_joins_the_last, letters)):
            data = data.lower() if self._lower_ascii else data
            data = unicodedata.normalize("NFC", data.decode()).encode()
        return data != source and self._has_stem(data)

    def _has_stem(self, data: bytes) -> bool:
        searched = data.lower() if self._lower_ascii else data
        return bool(self._automaton.find_matches_as_indexes(searched))


def _joins_the_last(letter: str) -> bool:
    """An accent, or a part of a Korean syllable."""
    return unicodedata.category(letter)[0] == "M" or "\u1160" <= letter <= "\u11ff"
