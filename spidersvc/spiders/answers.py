"""The row that an answer or a failure makes, before any page is read."""

from http import HTTPStatus

from scrapy import Request
from scrapy.exceptions import IgnoreRequest
from scrapy.http import Response

from spidersvc.connections.errors import FetchError
from spidersvc.connections.handler import SECONDS
from spidersvc.connections.retries import pause_asked_for
from spidersvc.content.errors import Unreadable
from spidersvc.content.links import PROMPT_SECONDS
from spidersvc.content.refresh import parse_refresh
from spidersvc.journal.entries import Entry
from spidersvc.protocol.rows import Row

_PHRASES = {status.value: f" {status.phrase}" for status in HTTPStatus}


def _header(response: Response, name: bytes) -> str:
    values = dict.get(response.headers, name)
    return values[-1].decode("latin-1") if values else ""


def content_type(response: Response) -> str:
    return _header(response, b"Content-Type")


def row_for(entry: Entry, response: Response) -> Row:
    row = entry.row("ok")
    row["final_url"], row["status"] = response.url, response.status
    row["content_type"] = content_type(response).partition(";")[0].strip().lower()[:100] or None
    row["seconds"] = round(response.meta.get(SECONDS, 0.0), 4)
    if "download_stopped" not in response.flags:
        row["bytes"] = len(response.body)
    elif (length := _header(response, b"Content-Length")).isdecimal() and len(length) < 19:
        row["bytes"] = int(length)
    if response.status >= 300:
        answer = f"The server answered {response.status}{_PHRASES.get(response.status, '')}"
        pause = pause_asked_for(response) if "Retry-After" in response.headers else 0
        row["outcome"] = "http_error"
        row["detail"] = answer + (f" and asked for a pause of {pause:.0f} s." if pause else ".")
    return row


def row_for_error(entry: Entry, request: Request, error: BaseException) -> Row:
    meta = request.meta
    if isinstance(error, FetchError):
        row = entry.row(error.outcome, str(error))
        row["status"] = error.status
    elif isinstance(error, IgnoreRequest):
        row = entry.row("excluded", "A middleware left it out.")
    else:
        row = entry.row("connection", f"The request failed: {error!r}.")
    if SECONDS in meta:
        row["seconds"] = round(meta[SECONDS], 4)
    if row["status"] or request.url != entry.url:
        row["final_url"] = request.url
    return row


def prompt_refresh(response: Response) -> str | None:
    """The other URL that a Refresh header sends a browser to at once."""
    header = _header(response, b"Refresh")
    delay, url = (header and parse_refresh(header, response.url)) or (0, None)
    return url if url != response.url and delay <= PROMPT_SECONDS else None


def unreadable(error: Exception) -> str:
    return str(error) if isinstance(error, Unreadable) else f"Reading it failed: {error!r}."
