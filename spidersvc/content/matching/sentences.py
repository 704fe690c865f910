"""Where sentences end, in any script. Only nearby text decides, so any page splits alike."""

import re
from functools import lru_cache
from itertools import accumulate

_CLOSERS = "\"'’”»›)\\]」』）"
# The stops of Chinese, Japanese, Indic scripts, Arabic, Urdu, Armenian, Ethiopic, Burmese, Khmer,
# Tibetan and Mongolian. Unlike the dot, they mean nothing else.
_SURE_STOPS = "。｡！？।॥؟۔։።፧။។៕།᠃"
_SURE_END = re.compile(f"[{_SURE_STOPS}][{_SURE_STOPS}{_CLOSERS}]*+[ \n]?")
# One pattern for each stop, as a pattern that starts with a fixed character is many times faster.
_MAYBE_ENDS = {stop: re.compile(f"{re.escape(stop)}[{_CLOSERS}]*+ (?![a-z])") for stop in ".!?…"}
# Abbreviations that a capital or a number often follows. Before a small letter, no dot is an end.
_SHORT = (
    "Mr Mrs Ms Mx Dr Prof Rev Hon Gen Col Capt Lt Sgt Sen Rep Gov Pres Sr Jr St Mt Ft Ave Rd Blvd "
    "Inc Ltd Co Corp Bros Dept Univ Assn Pty Plc No Nos Vol Fig Sec Ch Art Tel Ext Ref Est "
    "Jan Feb Mar Apr Jun Jul Aug Sep Sept Oct Nov Dec vs cf pp ca approx incl fig vol tel "
    "Nr Hr Fr Str Abs bzw ggf inkl vgl Mme Mlle Sra Srta Dra Av Sig Dott ул им стр тел"
)
_ABBREVIATIONS = frozenset(_SHORT.split())
_INITIALS = re.compile(r"[^\W\d](?:\.[^\W\d])*|Ph\.D")  # J, e.g, U.S
_LONGEST_ABBREVIATION = 12


def sentence_starts(text: str) -> list[int]:
    """In a tidy text, unsorted. A sentence takes the space or line end that follows it."""
    starts = [0, *accumulate([len(line) + 1 for line in text.split("\n")[:-1]])]
    if any(map(text.__contains__, _SURE_STOPS)):
        starts += [found.end() for found in _SURE_END.finditer(text)]
    for stop, pattern in _MAYBE_ENDS.items():
        if stop in text:
            starts += [found.end() for found in pattern.finditer(text) if _is_an_end(text, found)]
    return starts


def _is_an_end(text: str, found: re.Match[str]) -> bool:
    stop, next_start = found.span()
    letter = text[next_start : next_start + 1]
    if letter.islower() and not "\u10d0" <= letter <= "\u10ff":  # Georgian uses no capitals
        return False
    before = text[max(0, stop - _LONGEST_ABBREVIATION) : stop]
    return found[0] != ". " or not _is_abbreviation(before.rpartition(" ")[2])


@lru_cache(maxsize=1 << 14)
def _is_abbreviation(word: str) -> bool:
    word = word.rpartition("\n")[2].lstrip("(\"'“‘")
    is_initial = _INITIALS.fullmatch(word) and word.lower() != word.upper()
    return bool(is_initial or word in _ABBREVIATIONS)
