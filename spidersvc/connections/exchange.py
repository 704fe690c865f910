"""Receiving one response, within its limits."""

import asyncio
from collections.abc import Callable
from time import monotonic

from spidersvc.connections import framing
from spidersvc.connections.errors import ConnectionFailed, FetchError, TooLarge, Truncated
from spidersvc.connections.inflating import Inflater, inflater_for
from spidersvc.protocol.events import Download

FIRST_BYTES = 1024
# An unwanted body up to this size is cheaper to receive than a new connection is to open.
WORTH_DRAINING = 16 * 1024

# Given the status, the Content-Type and the first bytes: is the rest of the body of use?
Wanted = Callable[[int, str, bytes], bool]


class Exchange:
    """`done` is set when the response is whole or unwanted, or fails with a FetchError."""

    def __init__(self, url: str, max_bytes: int, wanted: Wanted | None, bodyless: bool) -> None:
        self.url = url
        self.started = monotonic()
        self.done: asyncio.Future[None] = asyncio.get_running_loop().create_future()
        self.head: framing.Head | None = None
        self.latency = 0.0
        self.length: int | None = None
        self.heard = 0  # all bytes, the head included
        self.received = 0  # of the body, as sent
        self.cut = False  # the body was left unread on purpose
        self.reusable = False
        # Observers. One that returns true stops the download.
        self.on_head: Callable[[], bool] | None = None
        self.on_bytes: Callable[[bytes], bool] | None = None
        self.keep_first = False  # an oversized body is cut, not refused
        self._max_bytes = max_bytes
        self._wanted = wanted
        self._bodyless = bodyless
        self._start = b""
        self._chunks: framing.Chunks | None = None
        self._inflater: Inflater | None = None
        self._parts: list[bytes] = []
        self._size = 0

    @property
    def body(self) -> bytes:
        return b"".join(self._parts)

    def progress(self) -> Download:
        return {
            "url": self.url,
            "bytes": self.received,
            "percent": round(100 * self.received / self.length, 1) if self.length else None,
            "seconds": round(monotonic() - self.started, 1),
        }

    def feed(self, data: bytes) -> None:
        self.heard += len(data)
        try:
            if self.head is None:
                data = self._read_head(data)
            if self.head is not None and not self.done.done():
                self._read_body(data)
        except FetchError as error:
            self.fail(error)

    def closed(self, error: Exception | None) -> None:
        if self.head is None:
            how = "reset" if error else "closed"
            self.fail(ConnectionFailed(f"The server {how} the connection without an answer."))
        elif self._chunks.last_seen if self._chunks else self.length is None and not error:
            self._finish(reusable=False)
        else:
            of = f" of {self.length:,}" if self.length else ""
            self.fail(Truncated(f"The body was cut short after {self.received:,}{of} bytes."))

    def fail(self, error: Exception) -> None:
        if self.done.done():
            return
        if self.head and isinstance(error, FetchError):
            if self.cut or not 200 <= self.head.status < 300:
                # The status is the answer; what became of the body does not matter.
                self._stop()
                return
            error.status = self.head.status
        self._parts = []
        self.done.set_exception(error)

    def _read_head(self, data: bytes) -> bytes:
        data = self._start + data
        while end := framing.END_OF_HEAD.search(data):
            head, data = framing.parse_head(data[: end.start()]), data[end.end() :]
            if head.status >= 200:
                self._begin(head)
                return data
        if self.heard > framing.MAX_HEAD_BYTES:
            raise ConnectionFailed("The server's headers do not end.")
        self._start = data
        return b""

    def _begin(self, head: framing.Head) -> None:
        self.latency = monotonic() - self.started
        if self._bodyless or head.status in (204, 304):
            self.length = 0
        elif b"chunked" in head.get(b"Transfer-Encoding").lower():
            self._chunks = framing.Chunks()
        else:
            self.length = head.length
        self.head = head
        if self.on_head and self.on_head():
            self._stop()
        elif self.length != 0 and (encoding := head.get(b"Content-Encoding")):
            self._inflater = inflater_for(encoding)

    def _read_body(self, data: bytes) -> None:
        surplus = False
        if self._chunks:
            data = self._chunks.feed(data)
        elif self.length is not None and len(data) > self.length - self.received:
            data, surplus = data[: self.length - self.received], True
        self.received += len(data)
        if data and not self.cut:
            self._keep(data)
        if self.done.done():
            return
        if self._chunks.ended if self._chunks else self.received == self.length:
            self._finish(reusable=not surplus)
        elif self.cut and not self._worth_draining():
            self._stop()
        elif self.heard > 2 * self._max_bytes + framing.MAX_HEAD_BYTES:
            raise self._too_large()

    def _worth_draining(self) -> bool:
        assert self.head
        if self.length is not None:
            return self.length <= WORTH_DRAINING
        # An error page soon ends. Anything else of unknown length may be a stream.
        return self.head.status >= 300 and self.received <= WORTH_DRAINING

    def _keep(self, data: bytes) -> None:
        stop = self.on_bytes and self.on_bytes(data)
        if self._inflater:
            data = self._inflater.feed(data, self._max_bytes - self._size)
        self._parts.append(data)
        self._size += len(data)
        if self._wanted and self._size >= FIRST_BYTES:
            self._decide()
        if stop or (self.keep_first and self._size > self._max_bytes):
            self._stop()
        elif not (self.cut or self.keep_first):
            promised = 0 if self._wanted else self.length or 0
            if max(self._size, promised) > self._max_bytes:
                raise self._too_large()

    def _decide(self) -> None:
        assert self.head and self._wanted
        content_type = self.head.get(b"Content-Type").decode("latin-1")
        self.cut = not self._wanted(self.head.status, content_type, self.body[:FIRST_BYTES])
        self._wanted = None

    def _too_large(self) -> TooLarge:
        return TooLarge(f"The page is larger than the limit of {self._max_bytes:,} bytes.")

    def _stop(self) -> None:
        self.cut = True
        self.done.set_result(None)

    def _finish(self, reusable: bool) -> None:
        assert self.head
        if self._inflater and self.received and not self.cut and not self._inflater.whole:
            self.fail(Truncated("The compressed body was cut short."))
            return
        self.reusable = reusable and self.head.keeps_alive
        self.done.set_result(None)
