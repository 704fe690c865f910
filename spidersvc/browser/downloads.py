"""Sends the browser's requests through the job's downloader, and keeps the scripts."""

import asyncio
from collections import OrderedDict
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from time import monotonic
from typing import Any

from scrapy import Request
from scrapy.http import Response

from spidersvc.connections.cookies import without_session
from spidersvc.connections.credentials import Credentials, PageLogin
from spidersvc.connections.errors import FetchError
from spidersvc.connections.meta import ANONYMOUS, JAR, ROBOTS_RULES, SECONDS
from spidersvc.protocol.patterns import compile_url_pattern
from spidersvc.protocol.urls import origin_of

# Seconds for one try of a request. One to another site gets no more than this in all.
PATIENCE = 15.0
_LONGEST_QUEUE = 600.0
_KEPT_BYTES = 64 * 1024 * 1024
_ENTRY_BYTES = 2048
# A script whose failure may pass is asked for again after this long.
_KEEP_FAILURE = 30.0


@dataclass(frozen=True, slots=True)
class Answer:
    """An answer with a `status`, or else only a `problem`."""

    status: int = 0
    headers: tuple[tuple[bytes, bytes], ...] = ()
    body: bytes = b""
    problem: str | None = None  # a sentence
    passing: bool = False  # the problem may be gone at a later try
    seconds: float = 0.0  # on the wire

    @classmethod
    def of(cls, response: Response, seconds: float = 0.0) -> "Answer":
        status = response.status
        headers = tuple((name, v) for name, values in response.headers.items() for v in values)
        problem = f"The server answered {status}." if status >= 400 else None
        return cls(status, headers, response.body, problem, status == 429 or status >= 500, seconds)

    def header(self, name: bytes) -> str:
        return dict(self.headers).get(name, b"").decode("latin-1")


class Subrequest:
    """It runs to its end even if no page waits for it any more, so the limits stay counted."""

    def __init__(self, request: Request, work: Awaitable[Answer]) -> None:
        self.task = asyncio.ensure_future(work)
        self.began = monotonic()
        self._request = request

    async def answer(self, patient: bool) -> Answer:
        """A patient caller also waits while the host's limits and delays hold the request up."""
        await self._wait(PATIENCE)
        # Only once the site's robots.txt is in: the request for that may be queued behind this
        # very page, and then each would wait for the other.
        if patient and ROBOTS_RULES in self._request.meta:
            await self._wait(_LONGEST_QUEUE)
        late = Answer(problem="It took too long.", passing=True)
        return self.task.result() if self.task.done() else late

    async def _wait(self, seconds: float) -> None:
        if not self.task.done():
            await asyncio.wait([self.task], timeout=max(0, self.began + seconds - monotonic()))


class Downloads:
    def __init__(
        self,
        send: Callable[[Request], Awaitable[Response]],
        logins: Credentials,
        release: Sequence[str],
    ) -> None:
        self._release = [compile_url_pattern(pattern) for pattern in release]
        self._send, self._logins, self.tokens = send, logins, logins.tokens
        self._running: set[asyncio.Future[Answer]] = set()
        self._scripts: OrderedDict[str, Subrequest] = OrderedDict()  # the least recently used first
        self._sizes: dict[str, int] = {}
        self._size = 0

    def logs_in(self, url: str) -> bool:
        """Whether the downloader would add a user's login to a request for this URL."""
        return bool(self._logins.session_for(origin_of(url)) or self._logins.login_for(url))

    def releases(self, url: str) -> bool:
        """Whether the user has said that asking for it changes nothing."""
        return any(pattern.search(url) for pattern in self._release)

    def address_of(self, page: Response) -> str:
        """As its scripts are to see it."""
        return self._logins.with_tokens(page.url, origin_of(page.url))

    def login_of(self, page: Response) -> PageLogin:
        return PageLogin([], None) if JAR in page.meta else self._logins.for_page(page.url)

    def confine_login(
        self, page: Response, url: str, headers: dict[str, str], meta: dict[str, Any]
    ) -> None:
        """For a page's request. A browser would send its cookies to any port, and over http."""
        meta.update({key: page.meta[key] for key in (JAR, ANONYMOUS) if key in page.meta})
        session = self._logins.session_for(origin_of(page.url))
        if (
            session
            and "Cookie" in headers
            and session is not self._logins.session_for(origin_of(url))
        ):
            rest = without_session(headers.pop("Cookie").encode(), session.lines)
            headers.update({"Cookie": rest.decode()} if rest else {})

    def start(self, request: Request) -> Subrequest:
        download = Subrequest(request, self._fetch(request))
        self._running.add(download.task)
        download.task.add_done_callback(self._running.discard)
        return download

    def file(self, request: Request, kind: str) -> Subrequest:
        """A `script` or a `stylesheet`: the same download for every page that asks."""
        # A server names the origin that may use a module, and only if the request has one.
        key = f"{kind} {request.url} {request.headers.get('Origin')!r}"
        known = self._scripts.get(key)
        if known and not _is_worth_another_try(known):
            self._scripts.move_to_end(key)
            return known
        self._size -= self._sizes.pop(key, 0)
        download = self._scripts[key] = self.start(request)
        download.task.add_done_callback(lambda task: self._keep(key, task))
        return download

    def known_script(self, url: str, origin: str) -> Answer | None:
        """What a page of this origin was given for the URL before, if that is still here."""
        for key in (f"script {url} None", f"script {url} {origin.encode()!r}"):
            if (known := self._scripts.get(key)) and known.task.done():
                return known.task.result()
        return None

    def _keep(self, key: str, task: asyncio.Future[Answer]) -> None:
        if task.cancelled() or key not in self._scripts:
            return
        self._sizes[key] = len(task.result().body) + _ENTRY_BYTES
        self._size += self._sizes[key]
        while self._size > _KEPT_BYTES:
            self._size -= self._sizes.pop(self._scripts.popitem(last=False)[0], 0)

    async def _fetch(self, request: Request) -> Answer:
        try:
            response = await self._send(request)
        except FetchError as error:
            seconds = request.meta.get(SECONDS, 0.0)
            return Answer(problem=str(error), passing=error.passing, seconds=seconds)
        except Exception as error:  # The job is stopping, or a user's middleware has refused it.
            return Answer(problem=f"The request failed: {error!r}.", passing=True)
        return Answer.of(response, response.meta.get(SECONDS, 0.0))


def _is_worth_another_try(download: Subrequest) -> bool:
    task = download.task
    return task.done() and task.result().passing and monotonic() - download.began > _KEEP_FAILURE
