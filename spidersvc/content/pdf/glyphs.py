"""Mends PDFium's text of a page by where its glyphs are drawn."""

import ctypes
import math
import re
import unicodedata
from collections.abc import Iterator
from itertools import groupby, pairwise

import pypdfium2 as pdfium
from pypdfium2 import raw

from spidersvc.content.pdf.clusters import font_size, mend_clusters, piece_at

# Accents that are glyphs of their own, and the marks that they are when drawn on a letter.
_MARKS = {
    **{accent: unicodedata.normalize("NFKD", accent)[1] for accent in "¨´˜¯˘˙˚˝¸˛"},
    **{"`": "\u0300", "ˆ": "\u0302", "^": "\u0302", "~": "\u0303", "ˇ": "\u030c", "ˉ": "\u0304"},
}
_ACCENT = re.compile(f"[{re.escape(''.join(_MARKS))}]")
_INNER_SPACE = re.compile(r"(?<=\w) (?=\w)")
_NO_ROOM = 0.03  # of a line's height; the tightest real space is five times as wide
_LETTER_GAP = 0.1  # the widest between two glyphs of one word
_RTL = "\u0590-\u065f\u066d-\u06ef\u06fa-\u08ff\ufb1d-\ufdff\ufe70-\ufefc"  # without digits
_RTL_LETTER = re.compile(f"[{_RTL}]")
_LINE = re.compile(r"[^\r\n]+")
_LINE_END = re.compile(r"(?<=\S)\r\n(?=\S)")
_DOUBLED = [re.compile(rf"(?=(\S{{{size}}})\1)") for size in (1, 2, 3)]  # a letter, or a ligature
# In a line where each glyph is R (right to left), L (left to right), a digit, or a sign.
_LTR_RUN = re.compile(r"L(?:[^R]*L)?(?:[^R ]*0)?(?: 0+)*|0+(?:[^RL ]0+)*")
_RTL_RUN = re.compile(r"R(?:[^L]*R)?")


def text_as_drawn(page: pdfium.PdfTextPage) -> str:
    text: str = page.get_text_range()
    if len(text) != (count := page.count_chars()):  # Each position must be a glyph's number.
        text = "".join(chr(min(raw.FPDFText_GetUnicode(page, n), 0x10FFFF)) for n in range(count))
    glyphs = _Glyphs(page, text)
    for found in _LINE_END.finditer(text):
        glyphs.join_if_one_line(*found.span())
    for found in _INNER_SPACE.finditer(text):
        glyphs.drop_if_no_room(found.start())
    for line in _LINE.finditer(text):
        doubled = (found for pattern in _DOUBLED for found in pattern.finditer(text, *line.span()))
        if any(glyphs.is_copy(found.start(), found.end(1)) for found in doubled):
            glyphs.drop_copies(*line.span())
    mend_clusters(page, glyphs.letters)
    for found in _ACCENT.finditer(text):
        glyphs.place_accent(found.start())
    if _RTL_LETTER.search(text):
        for start, end in glyphs.lines():
            if _RTL_LETTER.search(text, start, end):
                glyphs.put_in_reading_order(start, end)
    # Characters beyond 16 bits may come in two halves.
    return "".join(glyphs.letters).encode("utf-16", "surrogatepass").decode("utf-16", "replace")


class _Glyphs:
    def __init__(self, page: pdfium.PdfTextPage, text: str) -> None:
        self._page, self._text = page, text
        self.letters = list(text)

    def _box(self, index: int) -> raw.FS_RECTF:
        raw.FPDFText_GetLooseCharBox(self._page, index, box := raw.FS_RECTF())
        return box

    def _middle(self, index: int) -> float:
        box = self._box(index)
        return float(box.left + box.right) / 2

    def _origin(self, index: int) -> tuple[float, float]:
        x, y = ctypes.c_double(), ctypes.c_double()
        raw.FPDFText_GetCharOrigin(self._page, index, x, y)
        return x.value, y.value

    def _touch(self, first: int, second: int) -> bool:
        (x, y), box = self._origin(second), self._box(first)
        is_next = abs(x - box.right) < _NO_ROOM * (box.top - box.bottom)
        return bool(is_next and box.bottom <= y <= box.top)

    def _is_generated(self, index: int) -> bool:
        """Whether it is a space that PDFium has put in for a gap."""
        return bool(raw.FPDFText_IsGenerated(self._page, index) == 1)

    def join_if_one_line(self, start: int, end: int) -> None:
        """On a page that PDFium takes for vertical writing, it ends a line after each glyph."""
        if abs(self._origin(start - 1)[1] - self._origin(end)[1]) < 0.01:
            before, after = self._box(start - 1), self._box(end)
            is_apart = abs(after.left - before.right) > _LETTER_GAP * (before.top - before.bottom)
            self.letters[start:end] = " " * is_apart, ""

    def is_copy(self, first: int, second: int) -> bool:
        """Whether two equal letters are one. A ligature's letters also overlap, but are two."""
        box = self._box(first)
        offset = math.dist(self._origin(first), self._origin(second))
        overlap = offset < (box.right - box.left) / 2
        return overlap and piece_at(self._page, first) != piece_at(self._page, second)

    def drop_copies(self, start: int, end: int) -> None:
        """Text with a shadow or an outline is drawn twice, by letters or by longer stretches."""
        kept: dict[str, list[int]] = {}
        last, is_after_copy = start, False
        for index in (n for n in range(start, end) if not self._text[n].isspace()):
            same = kept.setdefault(self._text[index], [])
            if any(self.is_copy(earlier, index) for earlier in same):
                self.letters[index], is_after_copy = "", True
                continue
            if is_after_copy:  # PDFium has put in a space for each leap back.
                a, b = self._box(last), self._box(index)
                gap = max(b.left - a.right, a.left - b.right)
                is_apart = " " in self._text[last:index] and gap > _LETTER_GAP * (a.top - a.bottom)
                self.letters[last + 1 : index] = [" " * is_apart] + [""] * (index - last - 2)
            same.append(index)
            last, is_after_copy = index, False

    def lines(self) -> Iterator[tuple[int, int]]:
        """The start and end of each. PDFium runs some right-to-left lines together."""
        start, last = 0, None
        for index, letter in enumerate([*self.letters, "\n"]):
            is_glyph = bool(letter.strip())
            if last is not None and (
                letter in ("\r", "\n") or (is_glyph and self._leaps(last, index))
            ):
                yield start, last + 1
                last = None
            if is_glyph:
                start, last = index if last is None else start, index

    def _leaps(self, first: int, second: int) -> bool:
        # Not by the glyphs' boxes, which in some fonts are higher than a line.
        height = 0.9 * max(font_size(self._page, index) for index in (first, second))
        return bool(abs(self._origin(first)[1] - self._origin(second)[1]) > max(height, 8))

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
        """Order a line by its glyphs' positions: PDFium reverses only some right-to-left words."""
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
    is_lam_alef = len(letters) == 2 and letters[0] == "ل" and letters[1] in "اأإآ"
    return letters[::-1] if is_lam_alef else letters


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
