"""Following redirects as a browser does."""

from string import punctuation
from typing import Self
from urllib.parse import quote_from_bytes

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response

from spidersvc.connections.errors import ActionRefused, BadRedirect, TooManyRedirects
from spidersvc.connections.meta import (
    COOKIES,
    FAILED_AT,
    FOLLOW_ONLY,
    REDIRECTED_AT,
    ROUTE,
    SENT_AT,
    TRIES,
)
from spidersvc.frontier.actions import action_in
from spidersvc.protocol.text import without_credentials
from spidersvc.protocol.urls import identity, origin_of

_STEPS = "redirect_steps"  # Request.meta: each URL that was redirected to, with the cookies by then


def location(response: Response) -> str | None:
    """Where an HTTP redirect leads, as the header has it."""
    if response.status not in (301, 302, 303, 307, 308):
        return None
    header = response.headers.get("Location")
    return quote_from_bytes(header, safe=punctuation + " ") if header else None


def resolve(target: str, response: Response) -> str:
    try:
        return identity(target, response.url)
    except ValueError as cause:
        error = BadRedirect(f"It redirects to {without_credentials(target)[:200]!r}. {cause}")
        error.status = response.status
        raise error from None


def follow(request: Request, response: Response, url: str, most: int) -> Request:
    """The request for the next hop. Raises TooManyRedirects or ActionRefused."""
    # A listed URL is asked for whatever it does, and may redirect to itself to set a cookie.
    route = request.meta.get(ROUTE)
    logged_in = bool(route and (route.session or route.login))
    if url != request.url and (why := action_in(url, logged_in=logged_in)):
        refusal = ActionRefused(f"It redirects to {url} {why}")
        refusal.status = response.status
        raise refusal
    meta = {**request.meta, "verbatim_url": True}
    meta.pop(TRIES, None)
    meta.pop(FAILED_AT, None)
    meta.setdefault(REDIRECTED_AT, meta.get(SENT_AT))
    meta["redirect_urls"] = [*meta.get("redirect_urls", ()), request.url]
    meta["redirect_reasons"] = [*meta.get("redirect_reasons", ()), response.status]
    # A cookie's name and value are the last two fields of its line.
    step = url, sorted(line.split("\t")[-2:] for line in meta.get(COOKIES, ()))
    earlier = meta.get(_STEPS, [(request.url, [])])
    meta[_STEPS] = [*earlier, step]
    following = request.replace(url=url, meta=meta, cookies=None, dont_filter=True)
    if origin_of(url) != origin_of(request.url):
        following.headers.pop(b"Cookie", None)
        following.headers.pop(b"Authorization", None)
    if request.method == "POST" and response.status not in (307, 308):
        following = following.replace(method="GET", body=b"")

    looping = step in earlier
    if looping or len(earlier) > most:
        error = TooManyRedirects("Its redirects go round in a loop." if looping else too_many(most))
        error.status = response.status
        raise error
    return following


def too_many(most: int) -> str:
    return f"It still redirects after {most} redirects."


class RedirectMiddleware:
    def __init__(self, most: int) -> None:
        self._most = most

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler.settings.getint("REDIRECT_MAX_TIMES"))

    def process_response(self, request: Request, response: Response) -> Request | Response:
        if not (target := location(response)) or request.meta.get("dont_redirect"):
            return response
        url = resolve(target, response)
        if url not in request.meta.get(FOLLOW_ONLY, (url,)):
            return response
        return follow(request, response, url, self._most)
