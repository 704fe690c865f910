"""Getting a session, by the site's log-in form, and renewing it through a sign-on host."""

import asyncio
from collections import Counter
from time import monotonic
from typing import Any
from urllib.parse import urlencode

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured
from scrapy.http import HtmlResponse, Response
from scrapy.http.request import NO_CALLBACK

from spidersvc.connections import redirects
from spidersvc.connections.cookies import Jar, Session
from spidersvc.connections.errors import ActionRefused, FetchError, LoggedOut
from spidersvc.connections.meta import ASKED_BY, ENTRY, INCIDENTAL, JAR, ROBOTS_FOR, ROUTE, SENT_AT
from spidersvc.frontier.actions import action_in
from spidersvc.job.job import Job, JobComponent
from spidersvc.journal.entries import Entry
from spidersvc.judging.logins import may_start_sign_on
from spidersvc.judging.walls import is_log_in_address
from spidersvc.protocol.urls import origin_of

_RENEWALS = "renewals"  # Request.meta: how often the session was renewed for it
_MOST_RENEWALS, _MOST_HOPS = 3, 12
_ON_THE_SIDE = dict.fromkeys(
    (INCIDENTAL, "dont_redirect", "dont_cache", "dont_obey_robotstxt", "verbatim_url"), True
)


def side_request(url: str, meta: dict[str, Any]) -> Request:
    """One that is no part of the crawl, and whose redirect is left to the caller."""
    return Request(url, NO_CALLBACK, meta=_ON_THE_SIDE | meta)


class SignOnMiddleware(JobComponent):
    def __init__(self, crawler: Crawler, job: Job) -> None:
        if job.arguments.is_offline or not job.credentials.has_login:
            raise NotConfigured
        self._crawler, self._credentials, self._limiter = crawler, job.credentials, job.limiter
        self._arguments, self._hosts = job.arguments, job.journal.facts.sign_on_hosts
        self._followed: Counter[str] = Counter()  # redirects, by site
        self._logging_in: asyncio.Task[None] | None = None
        self._renewing = asyncio.Lock()
        self._renewed_at: dict[Session, float] = {}

    async def process_request(self, request: Request) -> None:
        """The listed sites' requests wait for the log-in, and all fail if that does."""
        if not self._arguments.login_password or JAR in request.meta:
            return
        if self._credentials.is_listed(origin_of(request.url)):
            self._logging_in = self._logging_in or asyncio.create_task(self._log_in())
            try:
                await self._limiter.unless_stopped(asyncio.shield(self._logging_in))
            except FetchError as error:
                raise error.again() from None

    async def _log_in(self) -> None:
        from spidersvc.browser.login_form import log_in  # It loads Playwright.

        def send(request: Request) -> Any:
            request.meta.update(_ON_THE_SIDE | {JAR: Jar([]), "dont_retry": True})
            return self._crawler.engine.download_async(request)

        login = await log_in(self._arguments, self._credentials, self._crawler.settings, send)
        self._credentials.take(login)

    async def process_response(self, request: Request, response: Response) -> Request | Response:
        meta = request.meta
        session = meta[ROUTE].session if ROUTE in meta and JAR not in meta else None
        if not session or request.method != "GET" or not (target := redirects.location(response)):
            return response
        url = redirects.resolve(target, response)
        refusal: FetchError | None = self._refusal(request.url, url)
        if is_link_to_log_in(meta.get(ENTRY)):
            refusal = refusal and ActionRefused("It leads to the sign-on host.")
        elif meta.get(_RENEWALS, 0) < _MOST_RENEWALS and self._is_worth_following(url):
            async with self._renewing:
                is_stale = self._renewed_at.get(session, 0) > meta[SENT_AT]
                if is_stale or await self._renew(request.url, session):
                    meta[_RENEWALS] = meta.get(_RENEWALS, 0) + (not is_stale)
                    return request.replace(dont_filter=True)
        if not refusal or ASKED_BY in meta:
            return response
        if ROBOTS_FOR in meta:
            return response.replace(status=404)
        refusal.status = response.status
        raise refusal

    def _is_worth_following(self, url: str) -> bool:
        """Without a sign-on host, a few redirects are followed just to learn that host's name."""
        origin, credentials = origin_of(url), self._credentials
        if not (credentials.is_listed(origin) and may_start_sign_on(url)):
            return credentials.is_sign_on(origin)
        self._followed[origin.site] += 1
        return bool(credentials.sign_on_hosts) or self._followed[origin.site] <= _MOST_RENEWALS

    def _refusal(self, source: str, url: str) -> LoggedOut | None:
        """The error for a redirect to a sign-on host. One that was not named is noted."""
        if not self._credentials.leads_to_sign_on(source, url):
            return None
        if self._credentials.is_sign_on(origin := origin_of(url)):
            return LoggedOut(f"The sign-on host {origin.site} did not renew the session.")
        self._hosts[origin_of(source).site] = origin.site
        return LoggedOut(f"The site sends us to {origin.site} to log in again.")

    async def _renew(self, url: str, session: Session) -> bool:
        """Follow the URL's redirects as a browser would, and say whether that has logged us in.

        It works on a copy of the session, as answers to other requests set cookies meanwhile.
        """
        credentials, site = self._credentials, origin_of(url).site
        jar, has_signed_on = Jar(session.lines), False
        request: Request | None = side_request(url, {})
        for _ in range(_MOST_HOPS):
            if not request or (has_signed_on and request.url == url):
                break
            origin = origin_of(request.url)
            if origin.site == site and credentials.is_listed(origin):
                is_on_the_way = request.url == url or may_start_sign_on(request.url)
                if not (has_signed_on or is_on_the_way):
                    return False
                if request.url != url and action_in(request.url.partition("?")[0], logged_in=True):
                    return False
                request.meta[JAR] = jar
            elif credentials.is_sign_on(origin):
                request.meta[JAR], has_signed_on = credentials.sign_on_jar(origin), True
            else:
                self._refusal(url, request.url)
                return False
            response = await self._crawler.engine.download_async(request)
            request = _next_step(response, may_post=origin.site != site)
            if not request and (origin.site != site or response.status >= 400):
                return False
        if has_signed_on:
            session.lines, self._renewed_at[session] = jar.lines, monotonic()
        return has_signed_on


def is_link_to_log_in(entry: Entry | None) -> bool:
    """It leads to the sign-on host whether we are logged in or not."""
    return bool(entry and entry.found_on and not entry.hops and is_log_in_address(entry.url))


def _next_step(response: Response, may_post: bool) -> Request | None:
    """A redirect; or a form of hidden fields, by which SAML hands the visitor back."""
    if target := redirects.location(response):
        return side_request(redirects.resolve(target, response), {})
    if not (may_post and isinstance(response, HtmlResponse)):
        return None
    forms = response.xpath("//form[.//input[@name='SAMLResponse' or @name='state']]")
    if len(forms) != 1 or forms.css("input:not([type=hidden]):not([type=submit])"):
        return None
    fields = [(each.attrib["name"], each.attrib.get("value", "")) for each in forms.css("[name]")]
    url = redirects.resolve(forms.attrib.get("action", ""), response)
    if origin_of(url) == origin_of(response.url):  # It asks the visitor to agree to something.
        return None
    headers = {"Content-Type": "application/x-www-form-urlencoded"}
    post = side_request(url, {"dont_retry": True})
    return post.replace(method="POST", headers=headers, body=urlencode(fields))
