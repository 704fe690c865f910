"""Counts a job's keywords in a text."""

from collections.abc import Callable
from typing import NamedTuple, Protocol

from spidersvc.content.folding import Folded
from spidersvc.content.rules import Rules
from spidersvc.content.snippets import Hits, cut
from spidersvc.content.text import Text
from spidersvc.protocol.letters import fold_keyword, fold_letter, fold_letter_for_regex


class Findings(NamedTuple):
    """What counting a text gives, in the order of PageContent's fields."""

    words: int
    counts: dict[str, int]
    snippets: dict[str, list[str]]
    highlights: dict[str, list[tuple[int, int]]]


class Finder(Protocol):
    def find(self, folded: Folded) -> dict[str, Hits]: ...


class Matcher:
    def __init__(self, rules: Rules) -> None:
        self.rules = rules
        how = (not rules.case_sensitive, rules.ignore_accents)
        regex = rules.match == "regex"
        self._lower_ascii = not rules.case_sensitive and not regex
        fold = fold_letter_for_regex if regex else fold_letter
        self._fold = lambda letter: fold(letter, *how)
        # Keywords that differ as typed may be one and the same needle.
        self._needles = {k: k if regex else fold_keyword(k, *how) for k in rules.keywords}
        self.addresses = [keyword.lower() for keyword in rules.keywords if "/" in keyword]
        self._finder: Finder | None = None
        if rules.keywords and regex:
            from spidersvc.content.regexes import RegexFinder

            self._finder = RegexFinder(rules.keywords, *how)
        elif rules.keywords:
            from spidersvc.content.literals import LiteralFinder

            self._finder = LiteralFinder(self._needles.values(), rules.match == "word")

    def tally(self, text: Text, words: int, label: Callable[[int], str] | None = None) -> Findings:
        """Count in `text`. `label` gives the prefix for a snippet whose match is at a position."""
        tally = Findings(words, {}, {}, {})
        if not self._finder:
            return tally
        folded = Folded(text, self._fold, self._lower_ascii)
        if not (hits := self._finder.find(folded)):
            return tally
        shown, cuts = text.shown, cut(folded, hits)
        _, counts, snippets, highlights = tally
        for keyword, needle in self._needles.items():
            if needle not in hits:
                continue
            counts[keyword] = hits[needle][0]
            snippets[keyword] = passages = []
            highlights[keyword] = spans = []
            for first, start, end, last in cuts[needle]:
                passage = shown[first:last]
                if label:
                    prefix = label(start)
                    passage, first = prefix + passage, first - len(prefix)
                passages.append(passage)
                spans.append((start - first, end - first))
        return tally
