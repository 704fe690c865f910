"""Tells formats apart as a browser would, by the Content-Type and the body's first bytes."""

import re
from functools import lru_cache

_MEDIA_TYPE = re.compile(r"(?:^|,)\s*([\w.+*-]+/[\w.+*-]+)")
_UNKNOWN = {"", "unknown/unknown", "application/unknown", "*/*"}
_TEXT = re.compile(r"text/.*|application/(.*\+)?(json|xml)|application/(x-)?(java|ecma)script")
_NOT_TEXT = {"text/rtf", "text/event-stream"}
_HTML_START = re.compile(
    rb"(?:\xef\xbb\xbf)?\s*(?:<\?xml[^>]*>\s*(?=<!doctype html|<html))?<(?:!--|(?:!doctype html"
    rb"|html|head|script|iframe|h1|div|font|table|a|style|title|b|body|br|p|meta)[\s>])",
    re.IGNORECASE,
)
_XHTML_ROOT = re.compile(rb"<html\s[^>]*http://www\.w3\.org/1999/xhtml")
_PDF_START = re.compile(rb"(?:\xef\xbb\xbf)?\s*%PDF-")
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


def is_html(content_type: str, head: bytes) -> bool:
    media = media_type(content_type)
    if media in _UNKNOWN:
        return bool(_HTML_START.match(head))
    if media in ("text/xml", "application/xml"):
        return bool(_XHTML_ROOT.search(head))
    return media in ("text/html", "application/xhtml+xml")


def is_plain(content_type: str, head: bytes) -> bool:
    media = media_type(content_type)
    if media in _NOT_TEXT or not (media in _UNKNOWN or _TEXT.fullmatch(media)):
        return False
    utf16 = head.startswith((b"\xff\xfe", b"\xfe\xff")) or "utf-16" in content_type.lower()
    return utf16 or not _BINARY_BYTE.search(head)
