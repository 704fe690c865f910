"""What a browser would make of a response."""

import re
from functools import lru_cache
from typing import Literal

Kind = Literal["html", "text", "pdf"]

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


def kind_of(content_type: str, head: bytes) -> Kind | None:
    """The kind of a body that starts with `head`, or None for a binary."""
    # Download scripts label PDFs as anything at all.
    if _PDF_START.match(head):
        return "pdf"
    media = media_type(content_type)
    if media in ("text/html", "application/xhtml+xml"):
        return "html"
    if media in ("application/pdf", "application/x-pdf"):
        return "pdf"
    if media in _UNKNOWN:
        if _HTML_START.match(head):
            return "html"
    elif media in _NOT_TEXT or not _TEXT.fullmatch(media):
        return None
    elif media.endswith("/xml") and _XHTML_ROOT.search(head):
        return "html"
    utf16 = head.startswith((b"\xff\xfe", b"\xfe\xff")) or "utf-16" in content_type.lower()
    return "text" if utf16 or not _BINARY_BYTE.search(head) else None
