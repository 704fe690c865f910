"""One page's requests: which are sent, which are answered here, and which have failed."""

import re
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from time import time
from typing import NamedTuple
from urllib.parse import urljoin

from scrapy import Request
from scrapy.http import Response
from scrapy.http.request import NO_CALLBACK
from w3lib.encoding import html_to_unicode

from spidersvc.browser.downloads import PATIENCE, Answer, Downloads, Subrequest
from spidersvc.browser.hands import hand_rules
from spidersvc.browser.permits import may_send
from spidersvc.browser.reads import counts_a_visit, purpose_of
from spidersvc.connections.meta import ASKED_BY, COOKIES, INCIDENTAL
from spidersvc.content.html.trackers import is_tracker
from spidersvc.evidence.loaded import Loaded
from spidersvc.evidence.rendering import FailedRequest
from spidersvc.judging.controls import IN_PASSING, PAGERS, Control, asks_for_a_page
from spidersvc.protocol.text import without_credentials
from spidersvc.protocol.urls import checked, origin_of

# For one page. `press` is for all of its presses together.
_MOST_REQUESTS = {"script": 1000, "stylesheet": 1000, "data": 200, "press": 500}
_MOST_BYTES = 128 * 1024 * 1024
# A page that polls gets this many fresh answers, and after them the last one again.
_REPEATS = 3
_NUMBER = re.compile(r"\b0\.\d{10,}|\b\d{13}\b")
_DAY = 24 * 3600
_MOST_REDIRECTS = 20
_FETCHES = re.compile(rb"fetch\(|XMLHttpRequest|import\(|createElement\(.script|\.src ?=[^=]|ajax")
_NO_TEXT = re.compile(r"image/(?!svg)|audio/|video/|font/|application/wasm")

# By Chromium's names. A worker's script is "Other", and so is the question before a CORS request.
_KINDS = {"Script": "script", "XHR": "data", "Fetch": "data", "Other": "data", "Preflight": "data"}
# The downloader sets these, as it does for pages.
_OUR_HEADERS = re.compile(r"user-agent|accept-(language|encoding)|host|sec-ch-.*", re.IGNORECASE)
# These are about the transfer, would make the browser act by itself, or would outlast the page.
_DROPPED_HEADERS = re.compile(
    rb"content-(length|encoding|disposition)|transfer-encoding|link|refresh|alt-svc|nel|report.*"
    rb"|strict-transport-security|cache-control|pragma|expires|vary|age|date|www-authenticate"
    rb"|(accept|critical)-ch|speculation-rules|cross-origin-opener-policy|clear-site-data",
    re.IGNORECASE,
)
_CLOSED_ROOT = re.compile(rb"""(shadowrootmode=["']?)closed""")
_NO_CONTENT = Answer(204)
_NO_STYLES = Answer(200, ((b"Content-Type", b"text/css"), (b"Access-Control-Allow-Origin", b"*")))
_REFUSED = Answer(problem="It is not fetched.")

Search = Callable[[list[Loaded]], object]  # begins to search files for possible passages


class Asked(NamedTuple):
    """A request as the browser made it."""

    resource_type: str
    method: str
    url: str
    headers: dict[str, str]
    body: bytes


class Traffic:
    def __init__(self, page: Response, downloads: Downloads, click: bool, search: Search) -> None:
        self._search = search
        self.failures: dict[str, FailedRequest] = {}
        self.excess: str | None = None  # a sentence, once the page has asked for too much
        self.waiting = 0  # requests that have no answer yet
        self.seconds = 0.0  # that its requests have been on the wire
        self._page, self._downloads, self._click = page, downloads, click
        self.login, self.tokens = downloads.login_of(page), downloads.tokens
        self.address = downloads.address_of(page)
        self._opened = False
        self._sent: Counter[str] = Counter()
        self._repeats: Counter[object] = Counter()
        self._latest: dict[object, Subrequest] = {}
        self._bytes = 0
        self._files: list[Loaded] = []
        self._data_urls: set[str] = set()
        # The control that is being pressed, and what has come of that.
        self._control: Control | None = None
        self.asked_by_press: list[str] = []
        self.has_press_failed = False

    def press(self, control: Control) -> None:
        """From now on, requests are this control's."""
        if not self._control:
            self._sent.clear()
        self._control, self.asked_by_press, self.has_press_failed = control, [], False

    def may_send(self, method: str, url: str, body: bytes = b"") -> bool:
        if not self._control or self._downloads.releases(url):
            return True
        return may_send(self._control, method, url, body, self._logs_in(url))

    def data_urls(self) -> list[str]:
        return sorted(self._data_urls)

    def could_fetch(self, loaded: list[str]) -> bool:
        """Whether the page's scripts have any code that asks for more."""
        bodies = (self._page.body, *(file.body for file in self.files(loaded)))
        return any(map(_FETCHES.search, bodies))

    async def answer(self, asked: Asked) -> Answer:
        if asked.resource_type == "Document":
            # Any other is a frame, which is a page of its own, or a way out of this page.
            is_first, self._opened = not self._opened, True
            return _for_browser(self._document()) if is_first else _NO_CONTENT
        if asked.resource_type == "Stylesheet":
            return await self._stylesheet(asked)
        kind = _KINDS.get(asked.resource_type)
        if is_tracker(asked.url) or not asked.url.startswith(("http://", "https://")):
            return _REFUSED
        if asked.resource_type == "EventSource":
            self._note(asked, "stream", Answer(problem="Event streams are not followed."))
        if not kind or _is_for_an_image(asked) or _is_for_later(asked):
            return _REFUSED
        purpose = purpose_of(asked.method, asked.url, asked.body, self._logs_in(asked.url))
        if purpose == "write" and self._downloads.releases(asked.url):
            purpose = "read"
        if kind == "data":
            self._data_urls.add(url := _without_cache_busters(asked.url))
            self.asked_by_press.append(url)
        if self._control and (purpose == "write" or not self._may_have(asked)):
            self.has_press_failed = True
            return _REFUSED
        if purpose == "write":
            self._note(asked, "write", Answer(problem="It could change something on the site."))
            return _REFUSED
        answer = await self._fetch(asked, kind)
        if not self._is_all_there_is(asked, answer):
            self._note(asked, kind, answer)
        self._files += (files := _as_file(asked.url, answer, asked.method))
        if kind == "script":  # A large one takes as long to search as the browser takes to run it.
            self._search(self.tokens.blotted_within(files))
        return _for_browser(answer, keep=kind == "script" and answer.status == 200)

    def files(self, urls: list[str]) -> list[Loaded]:
        """All that the page was given. `urls` name the scripts from the tab's cache too."""
        files, origin = list(self._files), origin_of(self._page.url).text
        for url in dict.fromkeys(urls):
            for _ in range(_MOST_REDIRECTS):
                if not (answer := self._downloads.known_script(url, origin)):
                    break
                files += _as_file(url, answer)
                if not 300 <= answer.status < 400:
                    break
                url = urljoin(url, answer.header(b"Location"))
        return self.tokens.blotted_within(files)

    def _may_have(self, asked: Asked) -> bool:
        """What is asked for again in passing gets the earlier answer, and so is not sent."""
        is_known = self._is_in_passing() and _key(asked) in self._latest
        return is_known or self.may_send(asked.method, asked.url, asked.body)

    def _is_in_passing(self) -> bool:
        return self._control is not None and self._control.kind in IN_PASSING

    def _logs_in(self, url: str) -> bool:
        with suppress(ValueError):
            return any(map(self._downloads.logs_in, (self._page.url, url)))
        return True

    def _is_all_there_is(self, asked: Asked, answer: Answer) -> bool:
        """No visitor's press gets what is not there. Past a list's end, WordPress answers 400."""
        is_past_the_end = answer.status == 400 and asks_for_a_page(asked.url, asked.body)
        return bool(self._control) and (answer.status in (404, 410) or is_past_the_end)

    def _document(self) -> Answer:
        """The page was fetched before, and is not fetched again."""
        page = self._page
        content_type = (page.headers.get("Content-Type") or b"").decode("latin-1")
        answer = Answer.of(page)
        headers = [header for header in answer.headers if header[0] != b"Content-Type"]
        content_type = content_type if "html" in content_type.lower() else "text/html"
        if html_to_unicode(content_type, page.body, url=page.url)[0] == "utf-8":
            content_type = f"{content_type.partition(';')[0]}; charset=utf-8"  # as we read it
        headers.append((b"Content-Type", content_type.encode("latin-1")))
        # A closed shadow root that is written in the markup could not be read back.
        return Answer(200, tuple(headers), _CLOSED_ROOT.sub(rb"\1open", page.body))

    async def _stylesheet(self, asked: Asked) -> Answer:
        """An empty one, but for the rules of the site's own that tell what can be pressed."""
        if not (self._click and asked.url.startswith(f"{origin_of(self._page.url).text}/")):
            return _for_browser(_NO_STYLES, keep=True)
        if self._control or purpose_of("GET", asked.url, b"", self._logs_in(asked.url)) != "read":
            return _for_browser(_NO_STYLES)
        answer = await self._fetch(asked, "stylesheet")
        rules = hand_rules(answer.body) if answer.status == 200 else b""
        return _for_browser(replace(_NO_STYLES, body=rules), keep=not answer.passing)

    async def _fetch(self, asked: Asked, kind: str) -> Answer:
        key = _key(asked)
        own = self.is_own(asked.url)
        latest = self._latest.get(key)
        timed_out = latest and latest.task.done() and latest.task.result().seconds >= PATIENCE
        limit = _MOST_REQUESTS["press" if self._control else kind]
        # A server may keep a list's place itself, and then each turn is the same request.
        repeats = _REPEATS if not self._control else limit if self._control.kind in PAGERS else 1
        if latest and (self._repeats[key] >= repeats or timed_out):
            download = latest
        elif self._sent[kind] >= limit or self._bytes > _MOST_BYTES:
            self.excess = "Its scripts keep loading more, so it was read before they had finished."
            return _REFUSED
        else:
            try:
                request = self._request(asked)
            except ValueError as error:
                return Answer(problem=str(error))
            downloads = self._downloads
            download = downloads.start(request) if kind == "data" else downloads.file(request, kind)
            self._latest[key] = download
            self._repeats[key] += 1
            self._sent[kind] += 1
        is_fresh = not download.task.done()
        self.waiting += 1
        try:
            answer = await download.answer(patient=own)
        finally:
            self.waiting -= 1
        self._bytes += len(answer.body)
        self.seconds += answer.seconds if is_fresh else 0
        if kind == "script":  # It is shared, so its cookies would go from one page to another.
            headers = tuple(header for header in answer.headers if header[0] != b"Set-Cookie")
            answer = replace(answer, headers=headers)
        return answer

    def _request(self, asked: Asked) -> Request:
        headers = {k: v for k, v in asked.headers.items() if not _OUR_HEADERS.fullmatch(k)}
        # The cookies that the redirects to this page have set, which the browser has not seen.
        known = {pair.partition("=")[0] for pair in headers.get("Cookie", "").split("; ")}
        cookies = [c for c in self._page.meta.get(COOKIES, ()) if c.split("\t")[-2] not in known]
        meta = {
            INCIDENTAL: True,
            ASKED_BY: self._page.url,
            "verbatim_url": True,
            "dont_redirect": True,  # The browser follows it, and asks us again.
            "download_timeout": PATIENCE,
            "max_retry_times": int(asked.method == "GET"),
            COOKIES: cookies,
        }
        url = checked(asked.url)
        self._downloads.confine_login(self._page, url, headers, meta)
        return Request(url, NO_CALLBACK, asked.method, headers, asked.body, meta=meta)

    def _note(self, asked: Asked, kind: str, answer: Answer) -> None:
        url = asked.url.partition("?")[0]
        if asked.method == "OPTIONS" and answer.status:
            return
        if answer.problem:
            self.has_press_failed = True
            if self._is_in_passing():
                return  # Such as a search field's suggestions. The control is named.
            failure = FailedRequest(
                url, kind, self.is_own(url), answer.status, answer.problem, not answer.passing
            )
            is_counter = kind == "write" and counts_a_visit(asked.url, asked.body)
            self.failures.setdefault(asked.url, failure._replace(is_ignored=is_counter))
        elif self.failures and answer.status < 300:
            # It has come at another try, or the page looks for a file in one folder after another.
            self.failures = {
                whole: failure
                for whole, failure in self.failures.items()
                if not (whole == asked.url and failure.status) and not _stands_in(url, failure)
            }

    def is_own(self, url: str) -> bool:
        """Whether it is on the page's host, or on one above or below it, such as `api.`."""
        try:
            hosts = [origin_of(each).host.removeprefix("www.") for each in (url, self._page.url)]
        except ValueError:
            return False
        shorter, longer = sorted(hosts, key=len)
        return f".{longer}".endswith(f".{shorter}")


def _key(asked: Asked) -> tuple[str, str, bytes]:
    return asked.method, _without_cache_busters(asked.url), asked.body


def _as_file(url: str, answer: Answer, method: str = "GET") -> list[Loaded]:
    content_type = answer.header(b"Content-Type")
    if not (200 <= answer.status < 300 and answer.body) or _NO_TEXT.match(content_type):
        return []
    return [
        Loaded(without_credentials(url.partition("?")[0])[:500], content_type, answer.body, method)
    ]


def _stands_in(url: str, failure: FailedRequest) -> bool:
    same_name = url.rpartition("/")[2] == failure.url.rpartition("/")[2]
    return failure.status == 404 and same_name and len(url) < len(failure.url)


def _is_for_an_image(asked: Asked) -> bool:
    return asked.resource_type == "Other" and asked.headers.get("Accept", "").startswith("image/")


def _is_for_later(asked: Asked) -> bool:
    """A prefetch, of a page that a visitor might go to next."""
    said = {name.lower(): value for name, value in asked.headers.items()}
    purposes = (value for name, value in said.items() if name.endswith("purpose"))
    return "prefetch" in "".join(purposes) or "next-router-prefetch" in said


def _without_cache_busters(url: str) -> str:
    """Without a random number, or the time in milliseconds."""

    def kept(number: re.Match[str]) -> str:
        return "" if "." in number[0] or abs(int(number[0]) / 1000 - time()) < _DAY else number[0]

    path, _, query = url.partition("?")
    return f"{path}?{_NUMBER.sub(kept, query)}"


def _for_browser(answer: Answer, keep: bool = False) -> Answer:
    """With `keep`, the tab may use it for later pages without asking."""
    headers = [header for header in answer.headers if not _DROPPED_HEADERS.fullmatch(header[0])]
    headers.append((b"Cache-Control", b"max-age=86400" if keep else b"no-store"))
    return replace(answer, headers=tuple(headers))
