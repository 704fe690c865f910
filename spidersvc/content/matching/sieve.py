"""A quick look at raw source, which rules out nearly all of it before any is parsed."""

import re
import unicodedata
from collections.abc import Callable, Iterable
from functools import lru_cache

from ahocorasick_rs import BytesAhoCorasick

from spidersvc.content.matching.escapes import with_plain_letters
from spidersvc.content.matching.folding import Folded
from spidersvc.content.text import Text, beyond_ascii


class Sieve:
    """It looks for each keyword's longest word, as markup or an escape may stand between words."""

    def __init__(
        self, needles: Iterable[str], fold: Callable[[str], str], lower_ascii: bool
    ) -> None:
        stems = {max(re.findall(r"[^\W_]+", needle) or [needle], key=len) for needle in needles}
        self._automaton = BytesAhoCorasick([stem.encode() for stem in stems if stem])
        self._fold, self._lower_ascii = fold, lower_ascii
        letters = frozenset(unicodedata.normalize("NFD", "".join(stems)))

        @lru_cache(maxsize=1 << 14)
        def matters(letter: str) -> bool:
            return letters.issuperset(unicodedata.normalize("NFD", fold(letter))[:1])

        self._matters = matters

    def lets_through(self, source: str) -> bool:
        source = with_plain_letters(source)
        letters = frozenset() if source.isascii() else beyond_ascii(source.encode(errors="replace"))
        # Only the letters that a keyword could have are worth folding.
        text = Text(source, frozenset(filter(self._matters, letters)), 0)
        folded = Folded(text, self._fold, self._lower_ascii).text
        return bool(self._automaton.find_matches_as_indexes(folded.encode(errors="replace")))
