"""Tells formats apart as a browser would, by the Content-Type and the body's first bytes."""

import re
from functools import lru_cache

from spidersvc.judging.software import FEED_TYPES
from spidersvc.judging.verdict import MEDIA_TYPE

_MEDIA_TYPE = re.compile(r"(?:^|,)\s*([\w.+*-]+/[\w.+*-]+)")
_UNKNOWN = {"", "unknown/unknown", "application/unknown", "*/*"}
_TEXT = re.compile(r"text/.*|application/(.*\+)?(json|xml)|application/(x-)?(java|ecma)script")
_NOT_TEXT = {"text/event-stream"}
_HTML_START = re.compile(
    rb"(?:\xef\xbb\xbf)?\s*(?:<\?xml[^>]*>\s*(?=<!doctype html|<html))?<(?:!--|(?:!doctype html"
    rb"|html|head|script|iframe|h1|div|font|table|a|style|title|b|body|br|p|meta)[\s>])",
    re.IGNORECASE,
)
_XHTML_ROOT = re.compile(rb"<html\s[^>]*http://www\.w3\.org/1999/xhtml")
_FEED_ROOT = re.compile(rb"<(?:rss|feed|rdf:RDF)[\s>]")
_PDF_START = re.compile(rb"(?:\xef\xbb\xbf)?\s*%PDF-")
ZIP_START = b"PK\x03\x04"
RTF_START = re.compile(rb"(?:\xef\xbb\xbf)?\s*\{\\rtf")
_MHTML_START = re.compile(
    rb"(?:[\w-]+:.*\n|[ \t].*\n)*?Content-Type:\s*multipart/related", re.IGNORECASE
)
_OLD_OFFICE_START = b"\xd0\xcf\x11\xe0"
# A zip file names each member 30 bytes into its header. These are the first ones of documents.
_DOCUMENT_MEMBER = re.compile(
    rb"PK\x03\x04.{26}(?:\[Content_Types\]\.xml|\[trash\]/|(?:_rels|docProps|customXml|word|xl|ppt)/"
    rb"|mimetype|(?:content|styles|meta|settings|META-INF/manifest)\.xml|Configurations2/"
    rb"|Thumbnails/thumbnail)",
    re.DOTALL,
)
_DOCUMENT_TYPE = re.compile(
    r"(application|text)/(x-)?(rtf|msword|ms-?excel|vnd\.(ms-(word|excel|powerpoint).*"
    r"|openxmlformats-officedocument\..*|oasis\.opendocument\.[\w-]*(?<!-xml)))"
)
_INSTALLER_TYPE = re.compile(r"application/(x-)?(msi|ms-installer|windows-installer)")
# EPUB, iWork, WordPerfect, DjVu, PostScript, compiled help, OneNote and Kindle.
_OTHER_DOCUMENT_START = re.compile(
    rb"PK\x03\x04.{26}(?:mimetype.{0,40}application/epub|Index/[\w/-]+\.iwa|Index\.zip"
    rb"|Data/[^/\0]+-\d+\.(?:jpe?g|png|tiff?|pdf)|QuickLook/|FixedDoc)"
    rb"|\xffWPC|AT&TFORM|%!PS(?!.{0,12}EPSF)|ITSF|\xe4\x52\x5c\x7b|.{60}BOOKMOBI",
    re.DOTALL,
)
_OTHER_DOCUMENT_TYPE = re.compile(
    r"message/rfc822|multipart/related|application/(x-|vnd\.)?(epub\+zip|apple\.(pages|keynote|numbers)"
    r"|iwork-.*|wordperfect.*|ms-(xpsdocument|outlook|works|visio.*|publisher)|oxps|visio|mspublisher"
    r"|onenote|mobipocket-ebook|amazon\.ebook|hwp|abiword|lotus-.*|mimearchive|.*-flat-xml)"
)
# PNG, JPEG, GIF, WebP, AVIF, TIFF, BMP and ICO.
_BITMAP_START = re.compile(
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|RIFF.{4}WEBP|.{4}ftypavi[fs]|II\*\0|MM\0\*|BM.{4}\0{4}"
    rb"|\0\0\x01\0[^\0]\0",
    re.DOTALL,
)
_BINARY_BYTE = re.compile(rb"[\x00-\x08\x0b\x0e-\x19\x1c-\x1f]")


@lru_cache(maxsize=256)
def media_type(content_type: str) -> str:
    """`text/html` from `Text/HTML; charset=x`. Of a header sent twice, the last one counts."""
    found = _MEDIA_TYPE.findall(content_type)
    return found[-1].lower() if found else ""


def is_pdf(content_type: str, head: bytes) -> bool:
    # Download scripts label PDFs as anything at all.
    labelled = media_type(content_type) in ("application/pdf", "application/x-pdf")
    return labelled or bool(_PDF_START.match(head))


def is_document(content_type: str, head: bytes) -> bool:
    """Whether it is, or may turn out to be, an Office, OpenDocument or RTF file."""
    media = media_type(content_type)
    if head.startswith(_OLD_OFFICE_START):
        return not _INSTALLER_TYPE.fullmatch(media)
    if head.startswith(ZIP_START):
        may_be = _DOCUMENT_MEMBER.search(head) or _DOCUMENT_TYPE.fullmatch(media)
        return bool(may_be) and not _OTHER_DOCUMENT_START.match(head)
    if RTF_START.match(head):
        return True
    return bool(_DOCUMENT_TYPE.fullmatch(media)) and not (head and is_text(content_type, head))


def is_other_document(content_type: str, head: bytes) -> bool:
    """Whether it is a document in a format that we have no reader for."""
    labelled = _OTHER_DOCUMENT_TYPE.fullmatch(media_type(content_type))
    return bool(labelled or _OTHER_DOCUMENT_START.match(head))


def is_zip(content_type: str, head: bytes) -> bool:
    """Programs such as .jar and .apk files are zip files too, but have labels of their own."""
    is_program = media_type(content_type).endswith(("-archive", "xpinstall"))
    return head.startswith(ZIP_START) and not (is_program or is_other_document(content_type, head))


def is_mhtml(content_type: str, head: bytes) -> bool:
    return not media_type(content_type).startswith("text/") and bool(_MHTML_START.match(head))


def is_svg(content_type: str, head: bytes) -> bool:
    return media_type(content_type) == "image/svg+xml"


def is_feed(content_type: str, body: bytes) -> bool:
    label = media_type(content_type)
    return label in FEED_TYPES or (
        label.endswith("/xml") and bool(_FEED_ROOT.search(body, 0, 1024))
    )


def is_bitmap(content_type: str, head: bytes) -> bool:
    labelled = media_type(content_type).startswith("image/") and not is_svg(content_type, head)
    return labelled or bool(_BITMAP_START.match(head))


def _says_nothing(media: str) -> bool:
    # Sites label exported tables and CSV files as Excel's or Word's, to have those open them.
    return media in _UNKNOWN or bool(_DOCUMENT_TYPE.fullmatch(media))


def is_html(content_type: str, head: bytes) -> bool:
    media = media_type(content_type)
    if _says_nothing(media):
        return bool(_HTML_START.match(head))
    if media in ("text/xml", "application/xml"):
        return bool(_XHTML_ROOT.search(head))
    return media in ("text/html", "application/xhtml+xml")


def is_plain(content_type: str, head: bytes) -> bool:
    media = media_type(content_type)
    if media in _NOT_TEXT or not (_says_nothing(media) or _TEXT.fullmatch(media)):
        return False
    return is_text(content_type, head)


def is_text_download(content_type: str, head: bytes) -> bool:
    """Whether it plainly is text, under a label that makes a browser save it."""
    media = media_type(content_type)
    is_download = media.startswith(("application/", "binary/")) and not MEDIA_TYPE.match(media)
    has_text = bool(head) and is_text(content_type, head)
    return is_download and has_text and not is_other_document(content_type, head)


def is_text(content_type: str, head: bytes) -> bool:
    utf16 = head.startswith((b"\xff\xfe", b"\xfe\xff")) or "utf-16" in content_type.lower()
    return utf16 or not _BINARY_BYTE.search(head)
