"""Syllables that are drawn in several pieces, as in Hindi, Thai and Vietnamese.

The file marks the pieces as one span, with its ActualText. PDFium knows only where the first piece
is, and so takes the others for a space. If a letter comes between them, it gives the text twice.
"""

import ctypes
import math
import re
from typing import Any

import pypdfium2 as pdfium
from pypdfium2 import raw

from spidersvc.content.text import is_unspaced

_IN_PIECES = re.compile("[\u0300-\u036f\u0900-\u109f\u1780-\u17ff\u1e00-\u1eff]")
# Of the font's size. Letters stand further apart in scripts without spaces between words.
_NARROWEST_SPACE = {False: 0.14, True: 0.2}


def mend_clusters(page: pdfium.PdfTextPage, letters: list[str]) -> None:
    """Blank what PDFium has added among the `letters`, which are the page's, one for each."""
    if not _IN_PIECES.search("".join(letters)):
        return
    span_of, right_edges = _spans(page.page)
    first_piece: dict[int, int] = {}
    spaces: list[int] = []  # that PDFium has put in since the last letter
    edge = None  # where the last letter's span ends
    for index in range(len(letters)) if span_of else ():
        if raw.FPDFText_IsGenerated(page, index):
            spaces.append(index)
            continue
        piece = piece_at(page, index)
        span = span_of.get(piece)
        if span and first_piece.setdefault(span, piece) != piece:
            letters[index] = ""
            continue
        raw.FPDFText_GetLooseCharBox(page, index, box := raw.FS_RECTF())
        if spaces and edge is not None:
            least = _NARROWEST_SPACE[is_unspaced(letters[index])] * font_size(page, index)
            for space in spaces if abs(box.left - edge) < least else ():
                letters[space] = ""
        spaces, edge = [], right_edges[span] if span else box.right


def piece_at(page: pdfium.PdfTextPage, index: int) -> int:
    """The same number for the letters that one command of the file draws."""
    return _address(raw.FPDFText_GetTextObject(page, index))


def _spans(page: pdfium.PdfPage) -> tuple[dict[int, int], dict[int, float]]:
    """Each piece's span, and each span's right edge."""
    span_of: dict[int, int] = {}
    right_edges: dict[int, float] = {}
    for piece in page.get_objects([raw.FPDF_PAGEOBJ_TEXT], max_depth=1):
        for number in range(raw.FPDFPageObj_CountMarks(piece)):
            mark = raw.FPDFPageObj_GetMark(piece, number)
            if raw.FPDFPageObjMark_GetParamValueType(mark, b"ActualText"):
                span = span_of[_address(piece.raw)] = _address(mark)
                right_edges[span] = max(right_edges.get(span, 0), piece.get_bounds()[2])
    return span_of, right_edges


def font_size(page: pdfium.PdfTextPage, index: int) -> float:
    raw.FPDFText_GetMatrix(page, index, matrix := raw.FS_MATRIX())
    return float(math.hypot(matrix.a, matrix.b) * raw.FPDFText_GetFontSize(page, index))


def _address(handle: Any) -> int:
    return ctypes.cast(handle, ctypes.c_void_p).value or 0
