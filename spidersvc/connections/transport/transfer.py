"""Receiving one answer from libcurl, within its limits."""

import re
from collections.abc import Callable
from time import monotonic
from typing import NamedTuple, Protocol

import pycurl

from spidersvc.connections.errors import FetchError, TooLarge, Truncated
from spidersvc.connections.memory import MemoryBudget
from spidersvc.connections.transport.inflating import GZIP_START, Inflater
from spidersvc.protocol.events import Download

FIRST_BYTES = 1024
# An unwanted body up to this size is cheaper to receive than a new connection is to open.
WORTH_DRAINING = 16 * 1024
_NEVER_PAUSED = 256 * 1024

# Given the status, the Content-Type and the first bytes: is the rest of the body of use?
Wanted = Callable[[int, str, bytes], bool]

_STATUS_LINE = re.compile(rb"(HTTP/[\d.]+) +(\d{3})")
_TEXT_TYPE = re.compile(rb"^text/|html|xml|json", re.IGNORECASE)
_RANGE = re.compile(rb"bytes 0-(\d{1,18})/(\d{1,18})")


class Head(NamedTuple):
    protocol: str
    status: int
    headers: dict[bytes, list[bytes]]  # names in Title-Case, as Scrapy keeps them

    def get(self, name: bytes) -> bytes:
        return b", ".join(self.headers.get(name, ()))


class Observer(Protocol):
    """Each method returns whether the download is to stop."""

    def head(self, head: Head, length: int | None) -> bool: ...

    def data(self, data: bytes) -> bool: ...


class Transfer:
    def __init__(
        self,
        url: str,
        max_bytes: int,
        wanted: Wanted | None,
        keep_first: bool,
        observer: Observer | None,
        memory: MemoryBudget,
    ) -> None:
        self.url = url
        self.started = monotonic()
        self.lines: list[bytes] = []  # of every head so far, as libcurl reports them
        self.tunnelling = False  # so far, the lines are a proxy's and not the server's
        self.head: Head | None = None
        self.cut = False  # the body was left unread on purpose
        self.error: Exception | None = None  # why we ended it ourselves
        # A download pauses while the memory budget is spent, unless it is the oldest (`is_first`).
        self.is_paused = self.was_paused = self.is_first = False
        self._memory = memory
        self._max_bytes = max_bytes
        self._wanted = wanted
        self._keep_first = keep_first  # an oversized body is cut, not refused
        self._observer = observer
        self._length: int | None = None
        self._received = 0  # as sent
        self._inflater: Inflater | None = None
        self._parts: list[bytes] = []
        self._size = 0

    def progress(self) -> Download:
        return {
            "url": self.url,
            "bytes": self._received,
            "percent": round(100 * self._received / self._length, 1) if self._length else None,
            "seconds": round(monotonic() - self.started, 1),
        }

    def write(self, data: bytes) -> int | None:
        """libcurl's callback for the body. Returning 0 ends the download."""
        try:
            if not self._received:
                self._begin(data)
            is_large = self._inflater or self._size > _NEVER_PAUSED
            if is_large and not self._memory.may_download(self.is_first):
                self.is_paused = self.was_paused = True
                return pycurl.WRITEFUNC_PAUSE  # libcurl will offer the same bytes again.
            self._received += len(data)
            if not self.cut:
                self._keep(data)
        except FetchError as error:
            self.error = error
            return 0
        return 0 if self.cut and not self._worth_draining() else None

    def tunnel_opened(self, *addresses: object) -> int:
        """libcurl's callback before it sends the request. Returning 0 lets it."""
        self.lines.clear()
        self.tunnelling = False
        return 0

    def read_head(self) -> Head | None:
        """The final status and headers, once whole. Skips 1xx answers and login challenges."""
        if self.head or self.tunnelling or not self.lines:
            return self.head
        headers: dict[bytes, list[bytes]] = {}
        is_whole = False  # What follows a head's blank line is another head, or trailers.
        for line in self.lines:
            if status_line := _STATUS_LINE.match(line):
                protocol, status, headers = status_line[1].decode(), int(status_line[2]), {}
                is_whole = False
            elif is_whole or not line.strip():
                is_whole = True
            elif (field := line.partition(b":"))[1]:
                headers.setdefault(field[0].strip().title(), []).append(field[2].strip())
        if is_whole and status >= 200:
            self.head = Head(protocol, status, headers)
            length = headers.get(b"Content-Length", [b""])[0]
            self._length = int(length) if length.isdigit() and len(length) < 19 else None
            if self._observer and self._observer.head(self.head, self._length):
                self.cut = True
        return self.head

    def cut_short(self) -> Truncated:
        of = f" of {self._length:,}" if self._length else ""
        return Truncated(f"The body was cut short after {self._received:,}{of} bytes.")

    def check_whole(self, asked_for_part: bool) -> None:
        assert self.head
        if self._inflater and not self._inflater.whole:
            raise Truncated("The compressed body was cut short.")
        if self.head.status == 206 and not asked_for_part:
            part = _RANGE.fullmatch(self.head.get(b"Content-Range"))
            if not part or not self._received == int(part[1]) + 1 == int(part[2]):
                raise Truncated("The server sent only a part of the page (status 206).")

    def body(self) -> bytes:
        return b"".join(self._parts)

    def close(self) -> None:
        self._memory.arriving -= self._size
        self._parts.clear()

    def _begin(self, data: bytes) -> None:
        head = self.read_head()
        assert head
        encoding = head.get(b"Content-Encoding")
        if encoding or data[0] == GZIP_START[0]:
            self._inflater = Inflater(encoding, bool(_TEXT_TYPE.search(head.get(b"Content-Type"))))

    def _keep(self, data: bytes) -> None:
        stop = self._observer and self._observer.data(data)
        if self._inflater:
            data = self._inflater.feed(data, self._max_bytes - self._size)
        self._parts.append(data)
        self._size += len(data)
        self._memory.arriving += len(data)
        if self._wanted and self._size >= FIRST_BYTES:
            assert self.head
            content_type = self.head.get(b"Content-Type").decode("latin-1")
            self.cut = not self._wanted(self.head.status, content_type, self.body()[:FIRST_BYTES])
            self._wanted = None
        if stop or (self._keep_first and self._size > self._max_bytes):
            self.cut = True
        elif not (self.cut or self._keep_first):
            promised = 0 if self._wanted else self._length or 0
            if max(self._size, promised, self._received // 2) > self._max_bytes:
                raise TooLarge(f"The page is larger than the limit of {self._max_bytes:,} bytes.")

    def _worth_draining(self) -> bool:
        assert self.head
        if self._length is not None:
            return self._length <= WORTH_DRAINING
        # An error page soon ends. Anything else of unknown length may be a stream.
        return self.head.status >= 300 and self._received <= WORTH_DRAINING
