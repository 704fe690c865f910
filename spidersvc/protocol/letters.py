"""Which characters are equal to which, when a keyword is compared with a page."""

import re
import unicodedata
from functools import lru_cache

# These take no room and change no spelling: controls, soft hyphens, zero-width spaces, bidi marks.
INVISIBLE = re.compile(
    "[\x00-\x08\x0e-\x1f\x7f-\x84\x86-\x9f\xad\u061c\u180e\u200b\u200e\u200f\u202a-\u202e"
    "\u2060-\u206f\ufeff\ufffe\uffff]"
)
# These shape their neighbours (Persian, emoji), so snippets keep them. Comparing ignores them.
JOINERS = "\u034f\u180b-\u180d\u200c\u200d\ufe00-\ufe0f\U000e0100-\U000e01ef"
# Latin, Greek and Cyrillic accents, and the optional vowel points of Hebrew and Arabic. The marks
# of other scripts are letters in their own right.
_ACCENT = re.compile(
    "[\u0300-\u036f\u1ab0-\u1aff\u1dc0-\u1dff\ufe20-\ufe2f"
    "\u0591-\u05bd\u05bf\u05c1\u05c2\u05c4\u05c5\u05c7\u064b-\u065f\u0670]"
)
_JOINER = re.compile(f"[{JOINERS}]")
_STROKES = str.maketrans("øØłŁđĐħĦŧŦı", "oOlLdDhHtTi")
_LOOK_ALIKES = str.maketrans(
    {
        **dict.fromkeys("‘’‚‛", "'"),
        **dict.fromkeys("“”„‟", '"'),
        **dict.fromkeys("\u2010\u2011", "-"),  # the typographer's hyphen, and the no-break one
        "\u0640": "",  # It only stretches an Arabic word.
    }
)


@lru_cache(maxsize=1 << 16)
def fold_letter(letter: str, fold_case: bool, fold_accents: bool, keep_edges: bool = False) -> str:
    """What one character is compared as: none, one or several characters.

    With `keep_edges`, signs that stand for several letters stay signs: ™ ends the word before it.
    """
    if letter.isspace() and not INVISIBLE.match(letter):
        return " "
    if INVISIBLE.match(letter) or _JOINER.match(letter):
        return ""
    folded = unicodedata.normalize("NFKD", letter)
    is_sign = len(folded) > 1 and unicodedata.category(letter) in ("So", "Sc", "No")
    # An accent that stands alone, like ´, would become a space and a mark.
    if (is_sign and keep_edges) or (folded[0] == " " and letter < "\ufb00") or letter == "\uffe3":
        folded = unicodedata.normalize("NFD", letter)
    folded = folded.strip(" ").translate(_LOOK_ALIKES)
    if fold_case:
        folded = folded.replace("I\u0307", "I")  # Turkish İ is the capital of i.
    if fold_accents:
        folded = _ACCENT.sub("", folded).translate(_STROKES)
    return unicodedata.normalize("NFC", folded.casefold() if fold_case else folded)


def fold_letter_for_regex(letter: str, fold_case: bool, fold_accents: bool) -> str:
    """RE2 ignores case itself, which keeps `(?-i)` working; but it does not know that ß is ss."""
    folded = fold_letter(letter, fold_case, fold_accents, keep_edges=True)
    if len(folded) > 1 or letter == "İ":
        capital = fold_case and letter.isupper()
        return unicodedata.normalize("NFC", folded.upper()) if capital else folded
    return fold_letter(letter, False, fold_accents, keep_edges=True)


def in_capitals(keyword: str) -> str:
    """Greek drops its accents in capitals, and the capital of Turkish ı is a plain I."""
    letters = unicodedata.normalize("NFD", keyword)
    return re.sub("(?<=[\u0370-\u03ff])(\u0308?)\u0301", r"\1", letters).upper()


def fold_keyword(
    keyword: str, fold_case: bool, fold_accents: bool, keep_edges: bool = False
) -> str:
    keyword = unicodedata.normalize("NFC", keyword)
    folded = "".join(
        [fold_letter(letter, fold_case, fold_accents, keep_edges) for letter in keyword]
    )
    return unicodedata.normalize("NFC", " ".join(folded.split()))
