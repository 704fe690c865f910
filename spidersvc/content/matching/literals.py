"""Finds any number of literal keywords in one pass over a text."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import lru_cache
from unicodedata import category

from ahocorasick_rs import AhoCorasick, Implementation

from spidersvc.content.matching.folding import Folded, Hits
from spidersvc.content.text import is_unspaced, substitute
from spidersvc.protocol.passages import MOST_MATCHES

# A long text is searched piece by piece, so that its matches are never all in memory.
PIECE = 1 << 17
# A DFA is the fastest automaton, and the largest: up to 1 kB for each character of the keywords.
_DFA_CHARACTERS = 20_000


@lru_cache(maxsize=1 << 16)
def in_word(letter: str) -> bool:
    """Whether a character continues a word. Scripts without spaces show no edges of words."""
    return letter == "_" or (category(letter)[0] in "LMN" and not is_unspaced(letter))


_BLANK_ASCII = bytes(b if b > 127 or in_word(chr(b)) else 32 for b in range(256))


def _outline(text: str, letters: Iterable[str]) -> str:
    """The text between two spaces, with a space for each character that is not part of a word."""
    blanks = {letter: " " for letter in letters if not in_word(letter)}
    return f" {substitute(text, blanks)} ".encode().translate(_BLANK_ASCII).decode()


def _overlaps_itself(needle: str) -> bool:
    at = needle.find(needle[0], 1)
    while at > 0 and not needle.startswith(needle[at:]):
        at = needle.find(needle[0], at + 1)
    return at > 0


class _Automaton:
    def __init__(self, needles: list[str], patterns: list[str]) -> None:
        self.needles = needles
        self._reach = max(map(len, patterns))
        small = sum(map(len, patterns)) < _DFA_CHARACTERS
        self._find = AhoCorasick(
            patterns, implementation=Implementation.DFA if small else None
        ).find_matches_as_indexes

    def starts(self, text: str) -> Iterator[tuple[str, list[int]]]:
        """Each needle that occurs in a piece, with its positions there in order."""
        for offset in range(0, len(text), PIECE):
            found = defaultdict(list)
            for index, start, _ in self._find(text[offset : offset + PIECE + self._reach], True):
                found[index].append(start)
            for index, starts in found.items():
                if len(text) > PIECE:
                    starts = [offset + start for start in starts if start < PIECE]
                yield self.needles[index], starts


class LiteralFinder:
    def __init__(self, needles: Iterable[str], whole_words: bool) -> None:
        needles = list(dict.fromkeys(filter(None, needles)))
        # " tea " in the outline of a text is the word tea, so the automaton itself passes over
        # "team" and "steam". Only the odd keyword, like C++, has its edges checked one by one.
        words = [n for n in needles if whole_words and in_word(n[0]) and in_word(n[-1])]
        others = sorted(set(needles).difference(words))
        self._words = _Automaton(words, [_outline(n, n) for n in words]) if words else None
        self._others = _Automaton(others, others) if others else None
        self._phrases = {n for n in words if not all(map(in_word, n))}
        self._edged = set(others) if whole_words else set()
        self._overlapping = {
            n for n in self._phrases.union(others) if _overlaps_itself(n) and len(n) > 1
        }
        self._checked = self._phrases | self._edged | self._overlapping

    def find(self, folded: Folded) -> dict[str, Hits]:
        text = folded.text
        hits: dict[str, Hits] = {}
        ends: dict[str, int] = {}
        for needle, starts in self._candidates(folded):
            if needle in self._checked:
                starts = self._real(needle, starts, text, ends)
            if needle in hits:
                count, earlier, _ = hits[needle]
                earlier += starts[: MOST_MATCHES - len(earlier)]
                hits[needle] = count + len(starts), earlier, len(needle)
            elif starts:
                hits[needle] = len(starts), starts, len(needle)
        return hits

    def _candidates(self, folded: Folded) -> Iterator[tuple[str, list[int]]]:
        if self._words:
            yield from self._words.starts(_outline(folded.text, folded.letters))
        if self._others:
            yield from self._others.starts(folded.text)

    def _real(self, needle: str, starts: list[int], text: str, ends: dict[str, int]) -> list[int]:
        size = len(needle)
        if needle in self._phrases:
            starts = [at for at in starts if text.startswith(needle, at)]
        elif needle in self._edged:
            if in_word(needle[0]):
                starts = [at for at in starts if not at or not in_word(text[at - 1])]
            if in_word(needle[-1]):
                last = len(text) - size
                starts = [at for at in starts if at == last or not in_word(text[at + size])]
        if needle not in self._overlapping:
            return starts
        apart, end = [], ends.get(needle, 0)
        for at in starts:
            if at >= end:
                apart.append(at)
                end = at + size
        ends[needle] = end
        return apart
