"""Tells a document's format from its content, and counts in it."""

import re
import zlib
from io import BytesIO
from xml.etree.ElementTree import ParseError
from xml.parsers.expat import ExpatError
from zipfile import BadZipFile, ZipFile

from olefile import MAGIC, OleFileIO

from spidersvc.content import media
from spidersvc.content.errors import NotText, UnknownFormat, Unreadable
from spidersvc.content.extract import Extract
from spidersvc.content.matcher import Matcher
from spidersvc.content.office import records
from spidersvc.content.office.cells import xls_cells
from spidersvc.content.office.opendocument import extract_opendocument
from spidersvc.content.office.oxide import extract_with_oxide
from spidersvc.content.office.package import EMBEDDED, Package, tag
from spidersvc.content.office.rtf import extract_rtf
from spidersvc.content.office.slides import extract_slides
from spidersvc.content.page import Body, PageContent
from spidersvc.content.text import BLOCK_END, tidy_plain

_DAMAGE = (BadZipFile, ParseError, ExpatError, zlib.error, EOFError, OSError, LookupError)
_LOCKED = "The document is locked with a password."
_UNKNOWN = "It is a document in a format that cannot be read."
# iWork, XPS, Visio and EPUB.
_OTHER_DOCUMENT = re.compile(r"Index/.*\.iwa|Index\.zip|.*\.fpage|visio/.*|META-INF/container\.xml")
_LARGEST_BLANK = 50_000  # bytes. A larger file without a word holds pictures.
_RUBY_START = re.compile(rb"<w:ruby>(?:(?!<w:ruby>|<w:rubyBase>).)*+<w:rubyBase>", re.DOTALL)
_RUBY_END = re.compile(rb"</w:rubyBase>\s*</w:ruby>")
# A formula with a quotation mark, and with no result or 0.
_UNCALCULATED_TEXT = re.compile(
    rb'<f(?: [^>/]*)?>(?=[^<]*?(?:"|&quot;))[^<]*+</f>(?:<v ?/>|<v>0?</v>|</c>)'
)
_DATE_1904 = re.compile(rb'date1904="(?:1|true)"')
_INSTALLER = re.compile("000C108[246]-")


def read_document(body: Body, matcher: Matcher) -> PageContent:
    try:
        extract = _extract(body.data)
    except _DAMAGE:
        raise Unreadable("The document is damaged.") from None
    tally, missed = extract.tally(matcher), extract.unread
    if not tally.words and not missed and len(body.data) > _LARGEST_BLANK:
        raise Unreadable("The document has no text; it may be a scan.")
    title = tidy_plain(extract.title or "").shown or None
    return PageContent(title, *tally, detail=missed, missed="part" if missed else None)


def _extract(data: bytes) -> Extract:
    if data.startswith(MAGIC):
        return _from_old_office(data)
    if data.startswith(media.ZIP_START):
        return _from_zip(data)
    if media.RTF_START.match(data):
        return extract_rtf(data)
    raise Unreadable("The document is damaged.")


def _from_zip(data: bytes) -> Extract:
    package = Package(data)
    if "encrypted-package" in package.names:  # OpenDocument's newer way
        raise Unreadable(_LOCKED)
    if "content.xml" in package.names:
        package.check_size()
        return extract_opendocument(package)
    if any(map(_OTHER_DOCUMENT.fullmatch, package.names)):
        raise UnknownFormat(_UNKNOWN)
    if "_rels/.rels" in package.names:
        package.check_size()
    if not (main := package.main_part()):
        raise NotText("It is not a page or text, but an archive.")
    if main.startswith("ppt/"):
        extract = extract_slides(package, main)
    elif main.startswith("xl/"):
        package.check_syntax(r"xl/(worksheets/[^/]+|sharedStrings)\.xml")
        extract = extract_with_oxide(data, "xlsx", bool(_DATE_1904.search(package.read(main))))
        _mend_comments(extract, package)
        if _has_uncalculated_text(package, main):
            extract.unread = "Formulas with text have no stored result, and are not counted."
    else:
        package.check_syntax(r"word/(document|header|footer|\w+notes|comments)\d*\.xml")
        has_ruby = b"<w:ruby>" in package.read(main)
        extract = extract_with_oxide(_without_ruby(package) if has_ruby else data, "docx")
    if package.has_embedded_files():
        extract.unread = EMBEDDED
    return extract


def _without_ruby(package: Package) -> bytes:
    """office-oxide drops a word that has a reading above it, so the word is set free."""
    with ZipFile(buffer := BytesIO(), "w") as copy:
        for name in package.names:
            if name.endswith((".xml", ".rels")):
                opened = _RUBY_START.sub(b"</w:r>", package.read(name))
                copy.writestr(name, _RUBY_END.sub(b"<w:r>", opened))
    return buffer.getvalue()


def _has_uncalculated_text(package: Package, main: str) -> bool:
    """Libraries write a formula, and leave it to Excel to work out what its cell shows."""
    if b'fullCalcOnLoad="1"' not in package.read(main):
        return False
    sheets = (name for name in package.names if name.startswith("xl/worksheets/"))
    return any(_UNCALCULATED_TEXT.search(package.read(name)) for name in sheets)


def _mend_comments(extract: Extract, package: Package) -> None:
    """office-oxide appends to a cell's comment the digits that say where its box is."""
    mended = {}
    for name in package.names:
        if re.fullmatch(r"xl/comments\d*\.xml", name):
            for comment in package.xml(name).iterfind("*/{*}comment"):
                texts = {tag(part): "".join(part.itertext()) for part in comment}
                mended["".join(texts.values()) + BLOCK_END] = texts.get("text", "")
    for where, blocks in extract.blocks.items():
        if where.endswith(", comment"):
            blocks[:] = [mended.get(block, block) for block in blocks]


def _from_old_office(data: bytes) -> Extract:
    file = OleFileIO(BytesIO(data))
    if file.exists("EncryptedPackage"):  # This is how the new formats are locked.
        raise Unreadable(_LOCKED)
    if file.exists("WordDocument"):
        extract = extract_with_oxide(data, "doc")
    elif file.exists("Workbook"):
        extract = extract_with_oxide(data, "xls")
        stream = file.openstream("Workbook").read()
        for sheet, text in xls_cells(stream):
            extract.add(f"sheet {sheet}", text)
        records.add_from_workbook(extract, stream)
    elif file.exists("PowerPoint Document"):
        extract = extract_with_oxide(data, "ppt")
        records.add_from_presentation(extract, file.openstream("PowerPoint Document").read())
    elif _INSTALLER.match(file.root.clsid) or file.exists("Catalog"):  # or Thumbs.db
        raise NotText("It is not a page or text, but a system file.")
    else:
        raise UnknownFormat(_UNKNOWN)
    if any(len(path) > 1 and path[0].startswith(("ObjectPool", "MBD")) for path in file.listdir()):
        extract.unread = EMBEDDED
    return extract
