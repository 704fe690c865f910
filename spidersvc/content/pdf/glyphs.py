"""Mends PDFium's text of a page by where its glyphs are drawn."""

import ctypes
import re
import unicodedata
from itertools import groupby, pairwise

import pypdfium2 as pdfium
from pypdfium2 import raw

# Accents that are glyphs of their own, and the marks that they are when drawn on a letter.
_MARKS = {
    **{accent: unicodedata.normalize("NFKD", accent)[1] for accent in "¨´˜¯˘˙˚˝¸˛"},
    **{"`": "\u0300", "ˆ": "\u0302", "^": "\u0302", "~": "\u0303", "ˇ": "\u030c", "ˉ": "\u0304"},
}
_ACCENT = re.compile(f"[{re.escape(''.join(_MARKS))}]")
_INNER_SPACE = re.compile(r"(?<=\w) (?=\w)")
_NO_ROOM = 0.03  # of a line's height; the tightest real space is five times as wide
_RTL = "\u0590-\u065f\u066d-\u06ef\u06fa-\u08ff\ufb1d-\ufdff\ufe70-\ufefc"  # without digits
_RTL_LETTER = re.compile(f"[{_RTL}]")
_LINE = re.compile(r"[^\r\n]+")
# In a line where each glyph is R (right to left), L (left to right), a digit, or a sign.
_LTR_RUN = re.compile(r"L(?:[^R]*L)?(?:[^R ]*0)?(?: 0+)*|0+(?:[^RL ]0+)*")
_RTL_RUN = re.compile(r"R(?:[^L]*R)?")


def text_as_drawn(page: pdfium.PdfTextPage) -> str:
    text: str = page.get_text_range()
    if len(text) != (count := page.count_chars()):  # Each position must be a glyph's number.
        text = "".join(chr(min(raw.FPDFText_GetUnicode(page, n), 0x10FFFF)) for n in range(count))
    glyphs = _Glyphs(page, text)
    for found in _INNER_SPACE.finditer(text):
        glyphs.drop_if_no_room(found.start())
    for found in _ACCENT.finditer(text):
        glyphs.place_accent(found.start())
    if _RTL_LETTER.search(text):
        for line in _LINE.finditer(text):
            if _RTL_LETTER.search(line[0]):
                glyphs.put_in_reading_order(*line.span())
    # Characters beyond 16 bits may come in two halves.
    return "".join(glyphs.letters).encode("utf-16", "surrogatepass").decode("utf-16", "replace")


class _Glyphs:
    def __init__(self, page: pdfium.PdfTextPage, text: str) -> None:
        self._page, self._text = page.raw, text
        self.letters = list(text)

    def _box(self, index: int) -> raw.FS_RECTF:
        raw.FPDFText_GetLooseCharBox(self._page, index, box := raw.FS_RECTF())
        return box

    def _middle(self, index: int) -> float:
        box = self._box(index)
        return float(box.left + box.right) / 2

    def _touch(self, first: int, second: int) -> bool:
        x, y = ctypes.c_double(), ctypes.c_double()
        raw.FPDFText_GetCharOrigin(self._page, second, x, y)
        box = self._box(first)
        is_next = abs(x.value - box.right) < _NO_ROOM * (box.top - box.bottom)
        return bool(is_next and box.bottom <= y.value <= box.top)

    def _is_generated(self, index: int) -> bool:
        """Whether it is a space that PDFium has put in for a gap."""
        return bool(raw.FPDFText_IsGenerated(self._page, index) == 1)

    def drop_if_no_room(self, space: int) -> None:
        if not self._is_generated(space) and self._touch(space - 1, space + 1):
            self.letters[space] = ""

    def place_accent(self, accent: int) -> None:
        text, middle = self._text, self._middle(accent)
        before = accent - 1 - (text[accent - 1 : accent] == " ")
        after = accent + 1 + (text[accent + 1 : accent + 2] == " ")
        for base in (after, before):
            if not (0 <= base < len(text) and text[base].isalpha() and text[base] not in _MARKS):
                continue
            box = self._box(base)
            if box.left < middle < box.right:
                letter = self.letters[base].replace("ı", "i")  # It lost its dot to the accent.
                self.letters[base] = unicodedata.normalize("NFC", letter + _MARKS[text[accent]])
                self.letters[accent] = ""
                if before >= 0 and after < len(text) and self._touch(before, after):
                    self.letters[before + 1 : after] = [""] * (after - before - 1)
                return

    def put_in_reading_order(self, start: int, end: int) -> None:
        """PDFium turns some right-to-left words round and not others, so only places are sure."""
        first, last = self._box(start), self._box(end - 1)
        if abs(first.top - last.top) > 2 * (first.top - first.bottom):
            return  # The line does not lie across the page.
        units = self._left_to_right(start, end)
        kinds = "".join(map(_kind, units))
        if kinds.count("R") >= kinds.count("L"):
            units = _reversed_around_ltr(units, kinds)
        else:
            for run in _RTL_RUN.finditer(kinds):
                span = slice(*run.span())
                units[span] = _reversed_around_ltr(units[span], run[0])
        self.letters[start:end] = ["".join(units)] + [""] * (end - start - 1)

    def _left_to_right(self, start: int, end: int) -> list[str]:
        """The line's letters as they stand on the page, each with its marks, and its spaces."""
        letters = self.letters
        middles = {n: self._middle(n) for n in range(start, end) if letters[n].strip()}
        marks = [index for index in middles if unicodedata.category(letters[index][0]) == "Mn"]
        bases = sorted(middles.keys() - marks, key=lambda index: (middles[index], index))
        for mark in marks:
            near = [n for n in range(mark - 4, mark + 5) if n in middles and letters[n].isalpha()]
            if near:
                letters[min(near, key=lambda n: abs(middles[n] - middles[mark]))] += letters[mark]
        spaced = self._word_ends(bases, "".join(letters[start:end]))
        units = []
        for _, same_place in groupby(bases, middles.__getitem__):
            glyph = list(same_place)
            units += _ligature([letters[n] for n in glyph]) + [" "] * (glyph[-1] in spaced)
        return units

    def _word_ends(self, in_order: list[int], line: str) -> set[int]:
        """PDFium knows how many spaces the line has, but not where. They are its widest gaps."""
        gaps = [(self._box(b).left - self._box(a).right, a) for a, b in pairwise(in_order)]
        widest = sorted(gaps, reverse=True)[: max(0, len(line.split()) - 1)]
        least = max(0, widest[len(widest) // 2][0] / 3) if widest else 0
        return {index for gap, index in widest if gap > least}


def _ligature(letters: list[str]) -> list[str]:
    """The letters of one glyph, from left to right. Lam with alef is the commonest."""
    return (
        letters[::-1]
        if len(letters) == 2 and letters[0] == "ل" and letters[1] in "اأإآ"
        else letters
    )


def _kind(unit: str) -> str:
    letter = unit[0]
    if letter.isdigit():
        return "0"
    if letter.isalpha():
        return "R" if _RTL_LETTER.match(letter) else "L"
    return " " if letter.isspace() else "."


def _reversed_around_ltr(units: list[str], kinds: str) -> list[str]:
    for run in _LTR_RUN.finditer(kinds):
        span = slice(*run.span())
        units[span] = units[span][::-1]
    return units[::-1]
