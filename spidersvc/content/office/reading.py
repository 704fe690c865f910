"""Tells a document's format from its content, and counts in it."""

import re
import zlib
from io import BytesIO
from xml.etree.ElementTree import ParseError
from xml.parsers.expat import ExpatError
from zipfile import BadZipFile

from olefile import MAGIC, OleFileIO

from spidersvc.content import media
from spidersvc.content.body import Body
from spidersvc.content.errors import NotText, UnknownFormat, Unreadable
from spidersvc.content.extract import Extract
from spidersvc.content.matching.matcher import Matcher
from spidersvc.content.office import records
from spidersvc.content.office.cells import xls_cells
from spidersvc.content.office.excel import extract_excel
from spidersvc.content.office.opendocument import extract_opendocument
from spidersvc.content.office.oxide import extract_with_oxide
from spidersvc.content.office.package import EMBEDDED, Package
from spidersvc.content.office.rtf import extract_rtf
from spidersvc.content.office.slides import extract_slides
from spidersvc.content.office.word import extract_word
from spidersvc.content.text import tidy_plain
from spidersvc.evidence.page import PageContent

_DAMAGE = (BadZipFile, ParseError, ExpatError, zlib.error, EOFError, OSError, LookupError)
_LOCKED = "The document is locked with a password."
_UNKNOWN = "It is a document in a format that cannot be read."
# iWork, XPS, Visio and EPUB.
_OTHER_DOCUMENT = re.compile(r"Index/.*\.iwa|Index\.zip|.*\.fpage|visio/.*|META-INF/container\.xml")
_LARGEST_BLANK = 50_000  # bytes. A larger file without a word holds pictures.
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
    return PageContent(title, *tally, unread=missed)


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
        extract = extract_excel(package, main)
    else:
        extract = extract_word(package)
    if package.has_embedded_files():
        extract.unread = EMBEDDED
    return extract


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
