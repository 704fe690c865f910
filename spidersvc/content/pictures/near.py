"""Near misses: where a picture may well have a keyword, though other letters were read."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from functools import lru_cache

from spidersvc.content.text import is_unspaced

LONG = 7  # letters. In a name as long as this, one may be wrong, missing or added.
_UNMISTAKABLE = 10  # letters. A shorter name has to begin and end where words do.
_ALIKE = str.maketrans("01i5ıłøđ", "ollsllod")

Span = tuple[int, int]


@lru_cache(maxsize=1 << 14)
def _plain(character: str) -> str:
    letters = unicodedata.normalize("NFKD", character.casefold())
    return "".join(filter(str.isalnum, letters)).casefold().translate(_ALIKE)


class NearMisses:
    """Compares letters and digits alone, without case or accents, and with 0 for O and the like."""

    def __init__(self, keywords: Iterable[str]) -> None:
        self._needles = {k: plain for k in keywords if len(plain := "".join(map(_plain, k))) > 1}

    def within(self, text: str) -> Iterator[tuple[str, Span]]:
        """Exact matches are among them. One keyword's do not overlap."""
        origins = [place for place, character in enumerate(text) for _ in _plain(character)]
        letters = "".join(map(_plain, text))
        for keyword, needle in self._needles.items():
            taken: set[int] = set()
            for first, last in _candidates(needle, letters):
                start, end = origins[first], origins[last - 1] + 1
                fits = len(needle) >= _UNMISTAKABLE or (
                    _is_edge(text, start) and _is_edge(text, end)
                )
                if fits and taken.isdisjoint(range(first, last)):
                    taken.update(range(first, last))
                    yield keyword, (start, end)


def _candidates(needle: str, letters: str) -> Iterator[Span]:
    """The closest first."""
    size, half = len(needle), len(needle) // 2
    yield from ((start, start + size) for start in _places(needle, letters))
    # One half of the name is intact.
    for length in (size, size + 1, size - 1) if size >= LONG else ():
        starts = _places(needle[:half], letters)
        starts += [at + size - half - length for at in _places(needle[half:], letters)]
        for start in starts:
            end = start + length
            if start >= 0 and end <= len(letters) and _one_apart(needle, letters[start:end]):
                yield start, end


def _places(part: str, letters: str) -> list[int]:
    return (
        [found.start() for found in re.finditer(f"(?={part})", letters)] if part in letters else []
    )


def _one_apart(one: str, other: str) -> bool:
    short, long = sorted((one, other), key=len)
    same = next((n for n, letter in enumerate(short) if letter != long[n]), len(short))
    return short[same + (len(short) == len(long)) :] == long[same + 1 :]


def _is_edge(text: str, place: int) -> bool:
    """Of a word. A capital begins one, as in "NorthfieldTrust"."""
    before, after = text[place - 1 : place] if place else "", text[place : place + 1]
    if not (before.isalpha() and after.isalpha()):
        return not (before.isdigit() and after.isdigit())
    return (before.islower() and after.isupper()) or is_unspaced(before) or is_unspaced(after)
