"""Folds letter case and accents for matching, and maps matches back to the page's spelling."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Mapping

from spidersvc.content.text import Text, substitute

# The start and end of a stretch of text, and the length of what took its place.
Edit = tuple[int, int, int]
# How often a keyword occurs in a folded text, where its matches start, and their length: one for
# all of them, or for each start its own.
Hits = tuple[int, list[int], int | dict[int, int]]
LONGEST_MATCH = 1_000  # No more than this is shown of what a pattern matched.
_MOST_ACCENTS = 30


class Folded:
    def __init__(self, source: Text, fold: Callable[[str], str], lower_ascii: bool) -> None:
        self.shown = text = source.shown
        if lower_ascii:
            text = text.encode().lower().decode() if source.letters else text.lower()
        changes = {old: new for old in source.letters if (new := fold(old)) != old}
        self._resized = {old: len(new) for old, new in changes.items() if len(new) != 1}
        self.text = self._uncomposed = text = substitute(text, changes)
        self.letters = source.letters.union(*changes.values())
        if source.letters and not unicodedata.is_normalized("NFC", text):
            self.text = unicodedata.normalize("NFC", text)
            self.letters = frozenset(self.text)
        self._aligned = not self._resized and self.text is text

    def spans(self, hits: Mapping[str, Hits]) -> dict[str, list[tuple[int, int]]]:
        """The start and end of each needle's matches in the shown text."""
        spans = {
            needle: [(at, at + size) for at in starts]
            if isinstance(size, int)
            else [(at, at + min(size[at], LONGEST_MATCH)) for at in starts]
            for needle, (_, starts, size) in hits.items()
        }
        if self._aligned:
            return spans
        origin = self._origins(p for found in spans.values() for a, b in found for p in (a, b - 1))
        return {
            needle: [(origin[a][0], self._past_accents(origin[b - 1][1])) for a, b in found]
            for needle, found in spans.items()
        }

    def _past_accents(self, end: int) -> int:
        """An accent that was ignored still belongs to its letter."""
        limit = min(len(self.shown), end + _MOST_ACCENTS)
        while end < limit and unicodedata.combining(self.shown[end]):
            end += 1
        return end

    def _origins(self, positions: Iterable[int]) -> dict[int, tuple[int, int]]:
        """For characters of the folded text, the stretch of the shown text that each came from."""
        if self.text is self._uncomposed:
            return _trace(positions, self._resizings())
        middle = _trace(positions, self._compositions())
        first = _trace((p for a, b in middle.values() for p in (a, b - 1)), self._resizings())
        return {p: (first[a][0], first[b - 1][1]) for p, (a, b) in middle.items()}

    def _resizings(self) -> Iterator[Edit]:
        if self._resized:
            for found in re.finditer(f"[{''.join(sorted(self._resized))}]", self.shown):
                yield found.start(), found.end(), self._resized[found[0]]

    def _compositions(self) -> Iterator[Edit]:
        marks = "".join(c for c in set(self._uncomposed) if unicodedata.category(c)[0] == "M")
        # Korean vowels and final consonants compose as marks do.
        for found in re.finditer(f".?[{marks}\u1160-\u11ff]+", self._uncomposed):
            yield found.start(), found.end(), len(unicodedata.normalize("NFC", found[0]))


def _trace(positions: Iterable[int], edits: Iterator[Edit]) -> dict[int, tuple[int, int]]:
    """Follow positions back through edits, in one pass that ends with the last position."""
    origins = {}
    shift = 0
    edit = next(edits, None)
    for position in sorted(set(positions)):
        while edit and edit[0] + edit[2] <= position + shift:
            shift += edit[1] - edit[0] - edit[2]
            edit = next(edits, None)
        origin = position + shift
        origins[position] = edit[:2] if edit and edit[0] <= origin else (origin, origin + 1)
    return origins
