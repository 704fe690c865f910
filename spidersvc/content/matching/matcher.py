"""Counts a job's keywords in a text."""

from collections.abc import Callable
from typing import NamedTuple, Protocol

from spidersvc.content.criteria import Criteria
from spidersvc.content.matching.folding import Folded, Hits
from spidersvc.content.matching.passages import ALL_TEXT, Layout, Span, passages_of
from spidersvc.content.matching.sieve import Sieve
from spidersvc.content.matching.snippets import cut
from spidersvc.content.text import Text
from spidersvc.protocol.letters import fold_keyword, fold_letter, fold_letter_for_regex, in_capitals
from spidersvc.protocol.passages import PagePassage, pack, unpack


class Findings(NamedTuple):
    """What counting a text gives, in the order of PageContent's fields."""

    words: int
    counts: dict[str, int]
    snippets: dict[str, list[str]]
    highlights: dict[str, list[tuple[int, int]]]
    passages: bytes = b""

    def with_possible(self, possible: list[PagePassage]) -> "Findings":
        return self._replace(passages=pack(unpack(self.passages) + possible)) if possible else self


class Matches(NamedTuple):
    """By keyword. Past a limit, matches are counted but get no span."""

    counts: dict[str, int]
    spans: dict[str, list[Span]]


class Finder(Protocol):
    def find(self, folded: Folded) -> dict[str, Hits]: ...


class Matcher:
    def __init__(self, criteria: Criteria) -> None:
        self.criteria = criteria
        how = (not criteria.case_sensitive, criteria.ignore_accents)
        regex = criteria.match == "regex"
        self._lower_ascii = not criteria.case_sensitive and not regex
        whole_words = criteria.match == "word"
        self._fold = lambda letter: (
            fold_letter_for_regex(letter, *how) if regex else fold_letter(letter, *how, whole_words)
        )
        # A needle is a keyword after folding. Several keywords may share one.
        self._needles = {
            k: k if regex else fold_keyword(k, *how, whole_words) for k in criteria.keywords
        }
        # The few keywords whose capitals fold to another needle.
        self._capitals = {
            keyword: capitals
            for keyword, needle in self._needles.items()
            if self._lower_ascii
            and not keyword.isascii()
            and (capitals := fold_keyword(in_capitals(keyword), *how, whole_words)) != needle
        }
        self.addresses = [keyword.lower() for keyword in criteria.keywords if "/" in keyword]
        self._finder: Finder | None = None
        self._sieve: Sieve | None = None
        if criteria.keywords and regex:
            from spidersvc.content.matching.regexes import RegexFinder

            self._finder = RegexFinder(criteria.keywords, *how)
        elif criteria.keywords:
            from spidersvc.content.matching.literals import LiteralFinder

            needles = [*self._needles.values(), *self._capitals.values()]
            self._finder = LiteralFinder(needles, whole_words)
            self._sieve = Sieve(needles, self._fold, self._lower_ascii)

    def may_match(self, source: str | bytes) -> bool:
        """False only if the source has no keyword, in whatever language and with any escapes.

        Bytes are in UTF-8.
        """
        if self._sieve:
            data = source if isinstance(source, bytes) else source.encode(errors="replace")
            return self._sieve.lets_through(data)
        return bool(self._finder)  # What a pattern matches depends on where blocks end.

    def find(self, text: Text) -> Matches:
        found = Matches({}, {})
        if not self._finder:
            return found
        folded = Folded(text, self._fold, self._lower_ascii)
        if hits := self._finder.find(folded):
            spans = folded.spans(hits)
            for keyword, needle in self._needles.items():
                if needle in hits:
                    found.counts[keyword], found.spans[keyword] = hits[needle][0], spans[needle]
            for keyword, needle in self._capitals.items():
                # In small letters, that spelling would be another word.
                if more := [(a, b) for a, b in spans.get(needle, ()) if text.shown[a:b].isupper()]:
                    found.counts[keyword] = found.counts.get(keyword, 0) + len(more)
                    found.spans[keyword] = sorted(found.spans.get(keyword, []) + more)
        return found

    def spans_in(self, text: Text) -> dict[str, list[Span]]:
        return self.find(text).spans

    def tally(
        self,
        text: Text,
        words: int,
        layout: Callable[[], Layout] = lambda: ALL_TEXT,
        labelled: bool = False,
        known: Matches | None = None,
    ) -> Findings:
        """Count in `text`. Its `layout` is asked for only if there is a match.

        If `labelled`, each snippet starts with its place, as in "[page 2] ". `known` is what
        `find` has already given for this text.
        """
        counts, matches = known or self.find(text)
        if not counts:
            return Findings(words, {}, {}, {})
        shown, places = text.shown + "\n", layout()
        tally = Findings(words, counts, {}, {}, pack(passages_of(text.shown, matches, places)))
        for keyword, found in matches.items():
            tally.snippets[keyword] = snippets = []
            tally.highlights[keyword] = highlights = []
            for first, start, end, last in cut(shown, found):
                snippet = shown[first:last]
                if labelled and (where := places.place_at(start).where) != "text":
                    label = f"[{where}] "
                    snippet, first = label + snippet, first - len(label)
                snippets.append(snippet)
                highlights.append((start - first, end - first))
        return tally
