"""Where sentences end, in any script. Only nearby text decides, so all pages agree."""

import re

_CLOSERS = "\"'’”»›)\\]」』）"
# The stops of Chinese, Japanese, Indic scripts, Arabic, Urdu, Armenian, Ethiopic, Burmese, Khmer,
# Tibetan and Mongolian. Unlike the dot, they mean nothing else.
_SURE_STOPS = "。｡！？।॥؟۔։።፧။។៕།᠃"
_STOPS = ".!?…"
_END = re.compile(
    f"[\n{_STOPS}{_SURE_STOPS}](?:(?<=\n)"
    f"|(?<=[{_SURE_STOPS}])[{_SURE_STOPS}{_CLOSERS}]*+[ \n]?"
    f"|[{_CLOSERS}]*+ (?![a-z]))"
)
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
    """In a tidy text. Each sentence but the last takes the space or line end that follows it."""
    starts = [0]
    for found in _END.finditer(text):
        stop, start = found.span()
        if text[stop] not in _STOPS or _is_an_end(text, stop, start):
            starts.append(start)
    return starts


def _is_an_end(text: str, stop: int, next_start: int) -> bool:
    letter = text[next_start : next_start + 1]
    if letter.islower() and not "\u10d0" <= letter <= "\u10ff":  # Georgian uses no capitals
        return False
    if text[stop] != "." or next_start > stop + 2:
        return True
    before = text[max(0, stop - _LONGEST_ABBREVIATION) : stop].rpartition("\n")[2]
    word = before.rpartition(" ")[2].lstrip("(\"'“‘")
    is_initial = _INITIALS.fullmatch(word) and word.lower() != word.upper()
    return not (is_initial or word in _ABBREVIATIONS)
