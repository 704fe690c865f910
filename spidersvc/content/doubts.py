"""Whether a keyword may be in a document where it was not counted, which makes that a gap."""

import re
from collections.abc import Iterable
from dataclasses import replace
from functools import lru_cache

from spidersvc.content.criteria import Criteria
from spidersvc.content.matching.matcher import Matcher
from spidersvc.content.text import BLOCK_END, tidy

_WORD = re.compile(r"[^\W\d_]{2,}")
_BEFORE_A_NUMBER = re.compile(rf"({_WORD.pattern})\W+(?=\d|[ivxlc]+\b|\w\b)")
# Three or more letters that stand alone. A pair that is set closer may come between them.
_SPACED = re.compile(r"(?<!\S)(?:\S\S )?[^\W\d](?:(?: \S\S?)?? [^\W\d](?!\w)){2,}(?: \S\S?(?!\w))*")


@lru_cache(maxsize=2)
def _loose_matcher(criteria: Criteria) -> Matcher:
    """The texts that it is for do not show where a word ends."""
    return Matcher(replace(criteria, match="substring") if criteria.match == "word" else criteria)


def occurs_more(criteria: Criteria, text: str, than: str) -> bool:
    matcher = _loose_matcher(criteria)
    if not (counts := matcher.tally(tidy(text), 0).counts):
        return False
    known = matcher.tally(tidy(than), 0).counts
    return any(count > known.get(keyword, 0) for keyword, count in counts.items())


def may_be_in_numbering(matcher: Matcher, labels: Iterable[str]) -> bool:
    """A file has "Article %1", and the program that shows it makes "Article 5" of that."""
    if not (worded := BLOCK_END.join(filter(_WORD.search, labels))):
        return False
    numbered = _BEFORE_A_NUMBER.findall("\n".join(matcher.criteria.keywords).casefold())
    is_named = not set(numbered).isdisjoint(_WORD.findall(worded.casefold()))
    return is_named or bool(matcher.tally(tidy(worded), 0).counts)


def may_be_spaced_out(criteria: Criteria, text: str) -> bool:
    """In a PDF, widely spaced letters cannot be told from words: "N O RT H"."""
    joined, changes = _SPACED.subn(lambda letters: letters[0].replace(" ", ""), text)
    if changes and criteria.match != "regex":
        unspaced = [keyword.replace(" ", "") for keyword in criteria.keywords]
        criteria = replace(criteria, keywords=(*criteria.keywords, *unspaced))
    return bool(changes) and occurs_more(criteria, joined, text)
