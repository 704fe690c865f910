"""A PDF's pictures. All that a page shows besides its text layer is one: scans, logos, outlines."""

from typing import Any

import pypdfium2 as pdfium
from pypdfium2 import raw

from spidersvc.evidence.pictures import Picture, key_of

_PIXELS = 5_000_000  # A4 at 230 dpi
_RECTANGLE = 5  # segments of a path
_FEWEST_SEGMENTS = 30  # that a few letters take as outlines


def pictures_in_pdf(data: bytes, scans: list[int]) -> list[Picture]:
    """`scans` are the numbers, from 1, of the pages that have no text layer."""
    pictures, whole = [], key_of(data)
    with pdfium.PdfDocument(data) as document:
        for index in range(len(document)):
            is_scan, page = index + 1 in scans, document[index]
            if key := key_of(f"{whole} {index}".encode()) if is_scan else _key_of_drawings(page):
                where = f"page {index + 1}" + ("" if is_scan else ", picture")
                pictures.append(Picture(key, data, where, index, is_scan))
            page.close()
    return pictures


def _key_of_drawings(page: pdfium.PdfPage) -> str | None:
    """The same for all pages with just the same letterhead. None if there is nothing to read."""
    width, height = page.get_size()
    parts: list[object] = []
    segments, has_image, is_covered, text_shows = 0, False, False, False
    for shape in page.get_objects():
        if shape.type == raw.FPDF_PAGEOBJ_TEXT:
            mode = raw.FPDFTextObj_GetTextRenderMode(shape)
            text_shows |= mode != raw.FPDF_TEXTRENDERMODE_INVISIBLE
        elif shape.type == raw.FPDF_PAGEOBJ_IMAGE:
            left, bottom, right, top = bounds = shape.get_bounds()
            parts += key_of(bytes(shape.get_data())), bounds
            has_image = True
            if (right - left) * (top - bottom) > 0.9 * width * height:
                is_covered, text_shows = True, False
        elif (count := raw.FPDFPath_CountSegments(shape)) > _RECTANGLE:
            parts += count, shape.get_bounds()
            segments += count
    if is_covered and not text_shows and page.get_textpage().count_chars():
        return None  # A scan whose text layer is its scanner's reading, and has been counted.
    return key_of(repr(parts).encode()) if has_image or segments >= _FEWEST_SEGMENTS else None


def rendered(picture: Picture) -> Any:
    """A Pillow image, without what is counted already: annotations, and any text layer."""
    with pdfium.PdfDocument(picture.data) as document:
        page = document[picture.page]
        for text in () if picture.is_scan else page.get_objects([raw.FPDF_PAGEOBJ_TEXT]):
            raw.FPDFTextObj_SetTextRenderMode(text, raw.FPDF_TEXTRENDERMODE_INVISIBLE)
        width, height = page.get_size()
        bitmap = page.render((_PIXELS / (width * height)) ** 0.5, draw_annots=False)
        return bitmap.to_pil().convert("RGB")
