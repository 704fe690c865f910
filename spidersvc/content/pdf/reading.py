"""PDFs, by their text layer."""

import re
import unicodedata
from collections.abc import Callable

import pypdfium2 as pdfium
from pypdfium2 import raw

from spidersvc.content.body import Body
from spidersvc.content.doubts import may_be_spaced_out
from spidersvc.content.errors import Unreadable
from spidersvc.content.extract import Extract
from spidersvc.content.matching.matcher import Findings, Matcher
from spidersvc.content.pdf.annotations import add_annotations
from spidersvc.content.pdf.glyphs import text_as_drawn
from spidersvc.content.pictures.in_pdf import pictures_in_pdf
from spidersvc.content.properties import of_xmp
from spidersvc.content.text import UNSPACED, tidy_plain
from spidersvc.content.urls import Resolver
from spidersvc.evidence.page import PageContent
from spidersvc.protocol.passages import pack, unpack

# A scan may carry a page number or the scanner's name as real text.
_STAMP_WORDS = 6
# Letters that were turned into outlines are this many shapes or more; a rule or a frame is fewer.
_DRAWN_TEXT_SHAPES = 100

# PDFium's mark for a hyphen at a line's end. It leaves some such hyphens as they are.
_BREAK = "\ufffe"
_LINE_END_HYPHEN = re.compile(r"(?<=[^\W\d])[-\u2010] ?\r\n(?=[^\W\d])|\xad\s*\n|\x02")
_HARD_HYPHEN = re.compile(r"(?<=\w-) ?\r\n(?=\w)")
_NO_SPACES = f"[{UNSPACED}\u3001-\u303f\uff01-\uff65]"  # with their punctuation
_UNSPACED_LINE_END = re.compile(
    f" ?\r\n(?:(?<={_NO_SPACES}..)|(?<={_NO_SPACES} ..))(?={_NO_SPACES})", re.DOTALL
)
_BROKEN_WORD = re.compile(f"(?<!\\w)(\\w*+){_BREAK}(?=(\\w*))")
_HYPHENATED = re.compile(r"(?<!\w)(\w++)[-\u2010\u2011](?=(\w+))")
# Latin ligatures, and the joined forms of Arabic letters.
_GLYPHS = re.compile("[\ufb00-\ufb06\ufb50-\ufdff\ufe70-\ufefc]+")
# What a font without a map to Unicode gives.
_NO_LETTER = re.compile("[\x00\x01\x03-\x08\x0e-\x1f\ue000-\uf8ff\ufffd]")
_IMAGE = re.compile(rb"/Subtype\s*/Image")  # A stream's dictionary is never compressed.
_LOCKED = (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY)


def read_pdf(body: Body, matcher: Matcher, resolver: Resolver) -> PageContent:
    extract = Extract()
    pages = _extract(body.data, extract)
    scanned = [number for number, text in enumerate(pages, 1) if text is None]
    with_text = sum(bool(text and text.strip()) for text in pages)
    pictures = pictures_in_pdf(body.data, scanned) if matcher.criteria.read_images else []
    if matcher.criteria.reads_scans:
        scanned = []
    if not (with_text or pictures) and (scanned or not extract.blocks):
        raise Unreadable(extract.unread or "The PDF has no text layer; it may be a scan.")
    detail = extract.unread
    if scanned:
        listed = ", ".join(map(str, scanned[:10])) + (", ..." if len(scanned) > 10 else "")
        detail = f"The PDF has no text layer on {len(scanned)} of {len(pages)} pages ({listed})"
        if len(scanned) > with_text and not pictures:
            raise Unreadable(f"{detail}; it may be a scan.")
        detail += (
            ", and some keywords cannot be read in scans."
            if pictures
            else ", which are not counted."
        )
    for number, text in enumerate(pages, 1):
        if text and not detail and may_be_spaced_out(matcher.criteria, text):
            detail = f"A keyword may be on page {number}, in widely spaced letters."
    tally = _count(_with_whole_last_words([text or "" for text in pages]), extract, matcher)
    links = extract.links(body.url, resolver) if matcher.criteria.links else ()
    leaves_pictures = not matcher.criteria.read_images and _IMAGE.search(body.data)
    things = [("picture", f"the pictures in {body.url}")] if leaves_pictures else []
    return PageContent(
        extract.title, *tally, unread=detail, unexamined=things, links=links, to_read=pictures
    )


def _extract(body: bytes, extract: Extract) -> list[str | None]:
    """Each page's text, or None if it shows something else. The rest goes into `extract`."""
    try:
        with pdfium.PdfDocument(body) as document:
            # PDFium opens a file that was cut short, and we would report too low a count.
            if b"%%EOF" not in body.rstrip(b"\0 \r\n")[-65536:]:
                raise Unreadable("The PDF is damaged: its end is missing.")
            extract.title = _property(document, "Title") or None
            typed = [_property(document, name) for name in ("Author", "Subject", "Keywords")]
            more = [value for value in of_xmp(body) if value not in " ".join(typed)]
            extract.add_properties(typed + more)
            add_annotations(document, extract)
            return [_page_text(document, number) for number in range(len(document))]
    except pdfium.PdfiumError as error:
        if error.err_code in _LOCKED:
            raise Unreadable("The PDF is locked with a password.") from None
        raise Unreadable("The PDF is damaged.") from None


def _property(document: pdfium.PdfDocument, name: str) -> str:
    try:
        return tidy_plain(document.get_metadata_value(name)).shown
    except UnicodeError:
        return ""


def _page_text(document: pdfium.PdfDocument, index: int) -> str | None:
    page = document[index]
    try:
        text = text_as_drawn(page.get_textpage())
        if 2 * len(_NO_LETTER.findall(text)) > len("".join(text.split())):
            return None
        words = tidy_plain(text).words()
        if words <= _STAMP_WORDS and _is_picture(page, blank=not words):
            return None
    finally:
        page.close()
    text = _GLYPHS.sub(lambda glyphs: unicodedata.normalize("NFKC", glyphs[0]), text)
    text = _UNSPACED_LINE_END.sub("", text)
    return _HARD_HYPHEN.sub("", _LINE_END_HYPHEN.sub(_BREAK, text))


def _is_picture(page: pdfium.PdfPage, blank: bool) -> bool:
    width, height = page.get_size()
    covered, shapes = 0.0, 0
    for shape in page.get_objects():
        shapes += 1
        if shape.type == raw.FPDF_PAGEOBJ_IMAGE:
            left, bottom, right, top = shape.get_bounds()
            covered += (right - left) * (top - bottom)
    if blank:
        return covered > 0 or shapes >= _DRAWN_TEXT_SHAPES
    return covered > width * height / 2


def _with_whole_last_words(pages: list[str]) -> list[str]:
    """A word that is broken at the end of a page belongs to that page."""
    for number in range(len(pages) - 1):
        text = pages[number].rstrip()
        rest = re.match(r"\s*([^\W\d]\S*)", pages[number + 1])
        if rest and re.fullmatch(f"[^\\W\\d][-\xad{_BREAK}]", text[-2:]):
            pages[number] = text[:-1] + _BREAK + rest[1]
            pages[number + 1] = pages[number + 1][rest.end() :]
    return pages


def _count(pages: list[str], extract: Extract, matcher: Matcher) -> Findings:
    """A hyphen at a line's end is dropped, unless the PDF or a keyword spells the word with it."""
    whole = " ".join(pages)
    if _BREAK not in whole:
        return _count_pages(pages, extract, matcher)
    spelled = set(_HYPHENATED.findall(whole.casefold()))
    joined = _count_pages(_mend(pages, lambda a, b: (a, b) in spelled), extract, matcher)
    asked = {
        k: pairs for k in matcher.criteria.keywords if (pairs := _HYPHENATED.findall(k.casefold()))
    }
    if not asked:
        return joined
    wanted = {pair for pairs in asked.values() for pair in pairs}
    mended = _mend(pages, lambda a, b: any(a.endswith(x) and b.startswith(y) for x, y in wanted))
    hyphenated = _count_pages(mended, extract, matcher)
    merged = Findings(joined.words, {}, {}, {})
    passages = [p for p in unpack(joined.passages) if p.keyword not in asked]
    for keyword in matcher.criteria.keywords:
        best = max(joined, hyphenated, key=lambda tally: tally.counts.get(keyword, 0))
        source = best if keyword in asked else joined
        if keyword in source.counts:
            merged.counts[keyword] = source.counts[keyword]
            merged.snippets[keyword] = source.snippets[keyword]
            merged.highlights[keyword] = source.highlights[keyword]
        if keyword in asked:
            passages += [p for p in unpack(source.passages) if p.keyword == keyword]
    return merged._replace(passages=pack(passages))


def _mend(pages: list[str], keeps_hyphen: Callable[[str, str], bool]) -> list[str]:
    def join(word: re.Match[str]) -> str:
        return word[1] + ("-" if keeps_hyphen(word[1].casefold(), word[2].casefold()) else "")

    return [_BROKEN_WORD.sub(join, text) for text in pages]


def _count_pages(pages: list[str], extract: Extract, matcher: Matcher) -> Findings:
    # A sentence runs on from one page to the next.
    lines = [(f"page {number}", tidy_plain(page)) for number, page in enumerate(pages, 1)]
    return extract.tally(matcher, running=lines)
