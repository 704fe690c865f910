"""The evidence that an answer or a failure gives, before any page is read."""

import re
from email.message import Message
from email.utils import collapse_rfc2231_value
from urllib.parse import unquote

from scrapy import Request
from scrapy.exceptions import IgnoreRequest
from scrapy.http import Response

from spidersvc.archive.replay import KeptFailure
from spidersvc.connections import redirects
from spidersvc.connections.errors import FetchError, GivenUp, TooManyRedirects
from spidersvc.connections.meta import COOKIES, FOLLOW_ONLY, INCIDENTAL, SECONDS, WITHOUT_SESSION
from spidersvc.connections.retries import pause_asked_for
from spidersvc.content.html.alternates import is_alternate
from spidersvc.content.html.refresh import PROMPT_SECONDS, parse_refresh
from spidersvc.content.media import media_type
from spidersvc.content.urls import resolve
from spidersvc.evidence.fetch import Answer, Asked, Evidence, Failure, Redirect
from spidersvc.items import PageItem
from spidersvc.judging import software
from spidersvc.judging.addresses import adds_token

_HTML_START = re.compile(rb"\s*<(!doctype html|html)", re.IGNORECASE)
_LINK = re.compile(r'<([^<>]*+)>((?:[^"<]|"[^"]*+")*+)')
_PARAMETER = re.compile(r';\s*+(\w++)\s*+=\s*+("[^"]*+"|[^;,]*+)')
_PERMANENT = (301, 308)
_FIREWALL = re.compile(software.FIREWALLS.encode())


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


def answer_of(response: Response) -> Answer:
    status, is_cut = response.status, "download_stopped" in response.flags
    reasons = response.meta.get("redirect_reasons")
    return Answer(
        response.url,
        status,
        content_type(response).partition(";")[0].strip().lower()[:100] or None,
        _size(_header(response, b"Content-Length")) if is_cut else len(response.body),
        round(response.meta.get(SECONDS, 0.0), 4),
        pause=pause_asked_for(response) if status >= 300 else 0,
        from_firewall=not software.FIREWALL_HEADERS.isdisjoint(response.headers)
        or (status >= 400 and bool(_FIREWALL.search(response.body, 0, 50_000))),
        is_detour=reasons is not None and reasons[-1] not in _PERMANENT,
        file_name=_file_name(response) if b"Content-Disposition" in response.headers else None,
    )


def _file_name(response: Response) -> str | None:
    message = Message()
    header = response.headers[b"Content-Disposition"] or b""
    message["Content-Disposition"] = header.decode(errors="replace")
    # Of `filename` and `filename*`, browsers take the latter, which servers put last.
    params = message.get_params([], "Content-Disposition")
    names = [collapse_rfc2231_value(value) for name, value in params if name == "filename"]
    return unquote(names[-1])[:300] if names else None


def answer_of_asset(response: Response) -> Answer:
    """Only its first bytes were asked for."""
    answer = answer_of(response)
    if response.status in (206, 416):  # The latter is an empty file.
        size = _size(_header(response, b"Content-Range").rpartition("/")[2])
        answer = answer._replace(status=200, bytes=size)
    return answer._replace(is_html=is_web_page(response))


def is_web_page(response: Response) -> bool:
    is_labelled = media_type(content_type(response)) == "text/html"
    return is_labelled and bool(_HTML_START.match(response.body))


def is_partial(response: Response) -> bool:
    """Kept pages have only the start of a file that was checked and not read."""
    length = len(response.body)
    whole = f"bytes 0-{length - 1}/{length}"
    return response.status == 206 and _header(response, b"Content-Range") != whole


def _size(digits: str) -> int | None:
    return int(digits) if digits.isdecimal() and len(digits) < 19 else None


def _failure_of(error: BaseException, request: Request) -> Failure:
    if isinstance(error, GivenUp) and not request.meta.get(INCIDENTAL):
        return Failure(f"outage_{error.kind}", str(error))
    if isinstance(error, FetchError):
        return Failure(error.kind, str(error))
    if isinstance(error, IgnoreRequest):
        return Failure("dropped", "A middleware left it out.")
    return Failure("unread", f"A middleware or extension failed: {error!r}.")


def evidence_of_error(asked: Asked, request: Request, error: BaseException) -> Evidence:
    status = error.status if isinstance(error, FetchError) else None
    kept = error.fields if isinstance(error, KeptFailure) else {}
    answer = Answer(
        request.url if status or request.url != asked.url else None,
        status,
        kept.get("content_type"),
        kept.get("bytes"),
        round(request.meta[SECONDS], 4) if SECONDS in request.meta else None,
    )
    return Evidence(asked, answer, _failure_of(error, request))


def _refresh(response: Response) -> tuple[float, str | None]:
    """The delay of its Refresh header, and the other URL that this sends a browser to."""
    header = _header(response, b"Refresh")
    delay, url = (header and parse_refresh(header, response.url)) or (0, None)
    return delay, url if url != response.url else None


def prompt_refresh(response: Response) -> str | None:
    delay, url = _refresh(response)
    return url if delay <= PROMPT_SECONDS else None


def links_in_headers(response: Response) -> list[str]:
    """The pages that its Link headers name, and the one that Refresh leads to."""
    header = b",".join(dict.get(response.headers, b"Link", ())).decode(errors="replace")
    urls = [_refresh(response)[1]]
    for target, parameters in _LINK.findall(header):
        given = {name.lower(): value.strip('"') for name, value in _PARAMETER.findall(parameters)}
        if is_alternate(given.get("rel", ""), given.get("type", "")):
            urls.append(resolve(target, response.url))
    return list(filter(None, urls))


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
        failed = evidence_of_error(item.evidence.asked, request, error)
        item.add(answer=failed.answer, failure=failed.failure, page=None)
    else:
        answer = item.evidence.answer._replace(is_detour=response.status not in _PERMANENT)
        redirect = Redirect(url, request.meta.get(COOKIES, []))
        item.add(answer=answer, redirect=redirect, failure=None, page=None)
    return None
