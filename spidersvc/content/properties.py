"""A document's properties besides its title, such as its author, which `look_in=all` counts."""

import re
from collections.abc import Iterator
from contextlib import suppress
from html import unescape
from xml.etree.ElementTree import Element

from olefile import OleFileIO

from spidersvc.content.office.package import Package, tag

_PARTS = ("docProps/core.xml", "docProps/app.xml", "docProps/custom.xml", "meta.xml")
# These elements hold what people have typed. The others hold dates, figures and programs' names.
_TYPED = re.compile(
    r"(initial-)?creator|lastModifiedBy|printed-by|subject|keywords?|description|category"
    r"|contentStatus|Company|Manager|HyperlinkBase|lpwstr|user-defined"
)
_TYPED_IN_OLE = (
    *("author", "last_saved_by", "subject", "keywords"),
    *("comments", "category", "company", "manager"),
)
_XMP_ITEM = re.compile(rb"<rdf:li\b[^<>]*>([^<>]+)</rdf:li>")


def of_package(package: Package) -> Iterator[str]:
    for name in _PARTS:
        if name in package.names:
            yield from _typed(package.xml(name))


def _typed(parent: Element) -> Iterator[str]:
    for element in parent:
        if _TYPED.fullmatch(tag(element)):
            yield element.text or ""
        elif tag(element) != "TitlesOfParts":  # They repeat the names of slides and sheets.
            yield from _typed(element)


def of_ole(file: OleFileIO) -> Iterator[str]:
    properties = file.get_metadata()
    for name in _TYPED_IN_OLE:
        with suppress(LookupError, AttributeError, TypeError):  # none, or a code page of the Mac
            value = getattr(properties, name)
            code_page = f"cp{properties.codepage % 0x10000}"  # It is stored with a sign.
            yield value if isinstance(value, str) else value.decode(code_page, "replace")


def of_xmp(pdf: bytes) -> list[str]:
    """Newer PDFs have their properties only in this form. The last packet is the current one."""
    start = pdf.rfind(b"<x:xmpmeta")
    items = _XMP_ITEM.findall(pdf, start, pdf.find(b"</x:xmpmeta", start)) if start >= 0 else []
    return [unescape(item.decode(errors="replace")).strip() for item in items]
