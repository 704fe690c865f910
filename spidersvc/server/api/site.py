"""The web server. Stock Twisted takes a body of any size from anyone, and parses it at once."""

import asyncio
import contextlib
from collections import Counter
from io import BytesIO
from pathlib import Path
from typing import Any

from twisted.web import http, server

from spidersvc.server.api.access import CHALLENGE, Access
from spidersvc.server.api.replies import Refusal
from spidersvc.server.store import Store

SMALL_BODY = 64 * 1024
UPLOADS_PER_CLIENT = 16
IDLE_SECONDS = 75
LINGER_SECONDS = 5


class ApiRequest(server.Request):
    """Keeps a small body in memory, and a larger one of a known client in the data folder."""

    site: Any
    channel: Any
    content: Any
    transport: Any
    _spool: Path | None = None
    _uploader: str | None = None
    size = 0
    _refused = _handed_over = False

    def gotLength(self, length: int | None) -> None:
        self.site = self.channel.site
        self.content = BytesIO()
        self._admit(length or 0)

    def handleContentChunk(self, data: bytes) -> None:
        self.size += len(data)
        self._admit(self.size)
        if not self._refused:
            try:
                self.content.write(data)
            except OSError as error:
                self._refuse(Refusal(503, f"the request cannot be stored: {error.strerror}"))

    def _admit(self, size: int) -> None:
        limit = self.site.max_request_size
        if self._refused or size <= min(SMALL_BODY, limit):
            return
        try:
            if not self._spool:
                self._start_upload()
            if size > limit:
                raise Refusal(413, f"the request is larger than the limit of {limit / 1e6:,g} MB")
        except Refusal as refusal:
            self._refuse(refusal)
        except OSError as error:
            self._refuse(Refusal(503, f"the request cannot be stored: {error.strerror}"))

    def _start_upload(self) -> None:
        if not (client := self.site.access.caller(self)):
            raise Refusal(401, "a request of this size needs a client's ID and secret")
        if self.site.uploads[client.id] >= UPLOADS_PER_CLIENT:
            raise Refusal(429, f"you have {UPLOADS_PER_CLIENT} large requests under way")
        self._uploader = client.id
        self.site.uploads[client.id] += 1
        self.body_file()

    def _refuse(self, refusal: Refusal) -> None:
        """Answer before the body is in. The rest is dropped while the client reads the answer."""
        self._refused = True
        self.release()
        self.content = BytesIO()
        self.requestHeaders.removeHeader(b"Expect")
        body = refusal.body()
        head = [
            f"HTTP/1.1 {refusal.code} {refusal.phrase}",
            "Content-Type: application/json",
            f"Content-Length: {len(body)}",
            "Connection: close",
        ]
        if refusal.code == 401 and self.site.access.wants_challenge(self):
            head.append(f"WWW-Authenticate: {CHALLENGE}")
        self.channel.write("\r\n".join([*head, "", ""]).encode() + body)
        asyncio.get_running_loop().call_later(LINGER_SECONDS, self.transport.abortConnection)

    def process(self) -> None:
        if self._refused:
            self.loseConnection()
            return
        # The handler may outlive the connection, and calls `release`.
        self._handed_over = True
        self._body = b"" if self._spool else self.content.getvalue()
        if self._spool:
            self.content.flush()
        # Not Twisted's own dispatch, which answers some requests itself with HTML.
        self.setHeader(b"Date", http.datetimeToString())
        self.site.resource.answer(self)

    def small_body(self) -> bytes:
        if self._spool:
            raise Refusal(413, f"this call takes at most {SMALL_BODY:,} bytes")
        return self._body

    def body_file(self) -> Path:
        """The body as a file, which lasts until `release`."""
        if not self._spool:
            self._spool = self.site.store.scratch()
            if self._handed_over:
                self._spool.write_bytes(self._body)
            else:
                so_far, self.content = self.content.getvalue(), self._spool.open("wb")
                self.content.write(so_far)
        return self._spool

    def release(self) -> None:
        if self._uploader:
            self.site.uploads -= Counter([self._uploader])
            self._uploader = None
        if self._spool:
            with contextlib.suppress(OSError, AttributeError):
                self.content.close()
            self._spool.unlink(missing_ok=True)

    def connectionLost(self, reason: Any) -> None:
        if not self._handed_over:
            self.release()
        super().connectionLost(reason)

    @property
    def is_lost(self) -> bool:
        return getattr(self, "channel", None) is None


class ApiSite(server.Site):
    def __init__(self, root: Any, access: Access, store: Store, max_request_size: int) -> None:
        super().__init__(root, ApiRequest, timeout=IDLE_SECONDS, parsePOSTFormSubmission=False)
        self.access, self.store, self.max_request_size = access, store, max_request_size
        self.uploads: Counter[str] = Counter()

    def log(self, request: Any) -> None:
        """No access log: a query may hold a job's arguments."""
