"""Tells a document's format from its content, and counts in it."""

import re
import zlib
from xml.etree.ElementTree import ParseError
from zipfile import BadZipFile

from olefile import MAGIC

from spidersvc.content import media, properties
from spidersvc.content.body import Body
from spidersvc.content.criteria import Criteria
from spidersvc.content.doubts import may_be_in_numbering
from spidersvc.content.errors import NotText, UnknownFormat, Unreadable
from spidersvc.content.extract import Extract
from spidersvc.content.matching.matcher import Matcher
from spidersvc.content.office.binary import extract_binary
from spidersvc.content.office.excel import extract_xlsx
from spidersvc.content.office.markup import extract_slides, extract_word
from spidersvc.content.office.opendocument import extract_opendocument
from spidersvc.content.office.package import EMBEDDED, LOCKED, UNKNOWN, Package
from spidersvc.content.office.rtf import extract_rtf
from spidersvc.content.pictures.in_office import has_pictures, pictures_in_document
from spidersvc.content.text import tidy_plain
from spidersvc.content.urls import Resolver
from spidersvc.evidence.page import PageContent

_DAMAGE = (BadZipFile, ParseError, zlib.error, EOFError, OSError, LookupError)
# iWork, XPS, Visio and EPUB.
_OTHER_DOCUMENT = re.compile(r"Index/.*\.iwa|Index\.zip|.*\.fpage|visio/.*|META-INF/container\.xml")
_SCAN = "The document has no text; it may be a scan."
_OWN_PARTS = {"_rels/.rels", "word/document.xml", "content.xml", "encrypted-package"}
_LARGEST_BLANK = 50_000  # bytes. A larger file without a word holds pictures.


def read_document(body: Body, matcher: Matcher, resolver: Resolver) -> PageContent:
    try:
        extract = _extract(body.data, matcher.criteria)
        pictures = pictures_in_document(body.data) if matcher.criteria.read_images else []
        leaves_pictures = not matcher.criteria.read_images and has_pictures(body.data)
    except _DAMAGE:
        raise Unreadable("The document is damaged.") from None
    tally, missed = extract.tally(matcher), extract.unread
    if not missed and may_be_in_numbering(matcher, extract.numbering):
        missed = "A keyword may be in the labels of automatic numbering, which are not counted."
    if not tally.words and not missed and len(body.data) > _LARGEST_BLANK:
        if not pictures:
            raise Unreadable(_SCAN)
        pictures = [picture._replace(is_scan=True) for picture in pictures]
        missed = None if matcher.criteria.reads_scans else _SCAN
    title = tidy_plain(extract.title or "").shown or None
    links = extract.links(body.url, resolver) if matcher.criteria.links else ()
    things = [("picture", f"the pictures in {body.url}")] if leaves_pictures else []
    return PageContent(
        title, *tally, unread=missed, unexamined=things, links=links, to_read=pictures
    )


def is_mere_zip(data: bytes) -> bool:
    """Whether it is a zip file, and no document. One that is damaged may be either."""
    try:
        names = Package(data).names if data.startswith(media.ZIP_START) else None
    except _DAMAGE:
        return not media.is_document("", data[:1024])
    return names is not None and not (
        names & _OWN_PARTS or any(map(_OTHER_DOCUMENT.fullmatch, names))
    )


def _extract(data: bytes, criteria: Criteria) -> Extract:
    if data.startswith(MAGIC):
        return extract_binary(data, criteria)
    if data.startswith(media.ZIP_START):
        return _from_zip(data)
    if media.RTF_START.match(data):
        return extract_rtf(data)
    raise Unreadable("The document is damaged.")


def _from_zip(data: bytes) -> Extract:
    package = Package(data)
    if "encrypted-package" in package.names:  # OpenDocument's newer way
        raise Unreadable(LOCKED)
    if "content.xml" in package.names:
        package.check_size()
        extract = extract_opendocument(package)
        extract.add_properties(properties.of_package(package))
        return extract
    if any(map(_OTHER_DOCUMENT.fullmatch, package.names)):
        raise UnknownFormat(UNKNOWN)
    if package.names & _OWN_PARTS:
        package.check_size()
    if not (main := package.main_part()):
        raise NotText("It is not a page or text, but an archive.")
    if main.startswith("ppt/"):
        extract = extract_slides(package, main)
    elif main.startswith("xl/"):
        extract = extract_xlsx(package, main)
    else:
        extract = extract_word(package, main)
    extract.add_properties(properties.of_package(package))
    if package.has_embedded_files():
        extract.unread = EMBEDDED
    return extract
