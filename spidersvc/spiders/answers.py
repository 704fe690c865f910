"""The item that an answer or a failure makes, before any page is read."""

import re
from http import HTTPStatus

from scrapy import Request
from scrapy.exceptions import IgnoreRequest
from scrapy.http import Response

from spidersvc.archive.replay import KeptFailure
from spidersvc.connections import redirects
from spidersvc.connections.errors import FetchError, GivenUp, RobotsUnread, TooManyRedirects
from spidersvc.connections.meta import COOKIES, FOLLOW_ONLY, INCIDENTAL, SECONDS, WITHOUT_SESSION
from spidersvc.connections.retries import pause_asked_for
from spidersvc.content.html.links import PROMPT_SECONDS
from spidersvc.content.html.outline import BOT_CHECK, names_a_bot_check
from spidersvc.content.html.refresh import parse_refresh
from spidersvc.content.media import media_type
from spidersvc.items import PageItem
from spidersvc.journal.entries import Entry, Reading
from spidersvc.judging.addresses import adds_token
from spidersvc.protocol.rows import Outcome, Row

_PHRASES = {status.value: f" {status.phrase}" for status in HTTPStatus}
_HTML_START = re.compile(rb"\s*<(!doctype html|html)", re.IGNORECASE)
_PERMANENT = (301, 308)
_REFUSALS = (401, 403, 429, 451, 999)
# Firewalls set these only on an answer that they give in the site's place.
_CHECK_HEADERS = frozenset(
    (b"X-Amzn-Waf-Action", b"Cf-Mitigated", b"X-Vercel-Mitigated", b"Sg-Captcha")
)


def _header(response: Response, name: bytes) -> str:
    values = dict.get(response.headers, name)
    return values[-1].decode("latin-1") if values else ""


def content_type(response: Response) -> str:
    """Of several, the last. As in browsers, it keeps the charset of an earlier one of its type."""
    *earlier, last = (
        value.decode("latin-1") for value in dict.get(response.headers, b"Content-Type") or [b""]
    )
    for other in reversed(earlier):
        if "charset" in last.lower() or (media_type(last) not in ("", media_type(other))):
            break
        last = other
    return last


def row_for(entry: Entry, response: Response) -> Row:
    row = entry.row("ok")
    row["final_url"], row["status"] = response.url, response.status
    row["content_type"] = content_type(response).partition(";")[0].strip().lower()[:100] or None
    row["seconds"] = round(response.meta.get(SECONDS, 0.0), 4)
    if "download_stopped" not in response.flags:
        row["bytes"] = len(response.body)
    elif (length := _header(response, b"Content-Length")).isdecimal() and len(length) < 19:
        row["bytes"] = int(length)
    if found := refusal(response):
        row["outcome"], row["detail"] = found
    return row


def row_for_asset(entry: Entry, response: Response) -> Row:
    """Only its first bytes were asked for."""
    row = row_for(entry, response)
    if response.status in (206, 416):  # The latter is an empty file.
        size = _header(response, b"Content-Range").rpartition("/")[2]
        row["outcome"], row["status"] = "ok", 200
        row["bytes"] = int(size) if size.isdecimal() and len(size) < 19 else None
    if row["outcome"] != "ok":
        return row
    is_page = row["content_type"] == "text/html" and _HTML_START.match(response.body)
    if is_page:  # Many sites give a page of their own for any address.
        row["outcome"], row["detail"] = (
            "http_error",
            f"The server sent a page for this {row['kind']}.",
        )
    else:
        row["outcome"], row["detail"] = "not_text", f"A page's {row['kind']}, which answers."
    return row


def refusal(response: Response) -> tuple[Outcome, str] | None:
    """The outcome and detail of an answer that is plainly not the page."""
    status = response.status
    if not _CHECK_HEADERS.isdisjoint(response.headers) or (
        status >= 400 and names_a_bot_check(response.body)
    ):
        return "blocked", f"{BOT_CHECK[:-1]} (status {status})."
    if status < 300:
        return None
    answer = f"The server answered {status}{_PHRASES.get(status, '')}"
    pause = pause_asked_for(response) if "Retry-After" in response.headers else 0
    detail = answer + (f" and asked for a pause of {pause:.0f} s." if pause else ".")
    return "blocked" if status in _REFUSALS else "http_error", detail


def row_for_error(entry: Entry, request: Request, error: BaseException) -> Row:
    meta = request.meta
    if isinstance(error, FetchError):
        row = entry.row(error.outcome, str(error))
        row["status"] = error.status
        if isinstance(error, GivenUp) and not meta.get(INCIDENTAL):
            row["missed"] = "outage"
        elif isinstance(error, RobotsUnread):
            row["missed"] = "robots_unread"
        elif isinstance(error, KeptFailure):
            row.update(error.fields)
    elif isinstance(error, IgnoreRequest):
        row = entry.row("excluded", "A middleware left it out.")
    else:
        row = entry.row("unreadable", f"A middleware or extension failed: {error!r}.")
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


def is_detour(response: Response) -> bool:
    """Whether the redirect that led to this answer was a temporary one."""
    reasons = response.meta.get("redirect_reasons")
    return reasons is not None and reasons[-1] not in _PERMANENT


def adds_session(item: PageItem, url: str) -> bool:
    """Whether `url` is the item's own with a session ID, which is to be left out of its row."""
    is_wanted = item.request and item.request.meta.get(WITHOUT_SESSION)
    return bool(is_wanted) and adds_token(item.entry.url, url)


def redirected(item: PageItem, response: Response, target: str | None, most: int) -> Request | None:
    """The request that follows a redirect, or None if the item's row now tells of it.

    `search` follows redirects, and gives a URL its target's counts. `links` lists each step.
    Without a `target`, the step is to the answer's own URL.
    """
    request = response.request
    assert request
    item.page = None
    try:
        url = redirects.resolve(target, response) if target else response.url
        if target and (url in request.meta.get(FOLLOW_ONLY, (url,)) or adds_session(item, url)):
            return redirects.follow(request, response, url, most)
        if item.entry.hops >= most:
            raise TooManyRedirects(redirects.too_many(most))
    except FetchError as error:
        error.status = response.status
        item.update(row_for_error(item.entry, request, error))
    else:
        item["outcome"], item["detail"] = "redirect", f"It redirects to {url}"
        item.reading = Reading(redirect=url, cookies=request.meta.get(COOKIES, []))
        item.reading.is_detour = response.status not in _PERMANENT
    return None
