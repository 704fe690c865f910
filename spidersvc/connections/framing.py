"""Where the parts of an HTTP/1.1 response begin and end.

Stricter parsers refuse heads that browsers accept (a repeated Content-Length, a line without a
colon), and each refusal would be a missed page.
"""

import re
from typing import NamedTuple

from spidersvc.connections.errors import ConnectionFailed, Truncated

MAX_HEAD_BYTES = 256 * 1024
END_OF_HEAD = re.compile(rb"\n\r?\n")

_STATUS_LINE = re.compile(rb"\s*HTTP/(1\.[01]|\d(?:\.\d)?) +(\d{3})")
_HEADER = re.compile(rb"\n([!-9;-~]+)[ \t]*:[ \t]*([^\r\n]*)")
_FOLD = re.compile(rb"\r?\n[ \t]+")
_CHUNK_SIZE = re.compile(rb"[ \t]*([0-9a-fA-F]{1,15})[ \t]*(?:;|\r?$)")


class Head(NamedTuple):
    version: str
    status: int
    headers: dict[bytes, list[bytes]]  # names in Title-Case, as Scrapy keeps them

    def get(self, name: bytes) -> bytes:
        values = self.headers.get(name)
        return values[-1] if values else b""

    @property
    def length(self) -> int | None:
        values = self.headers.get(b"Content-Length")
        if not values:
            return None
        first, *others = {part.strip() for value in values for part in value.split(b",")}
        if others:
            raise ConnectionFailed("The server gave two different lengths for the page.")
        return int(first) if first.isdigit() and len(first) < 19 else None

    @property
    def keeps_alive(self) -> bool:
        option = self.get(b"Connection").lower()
        return b"keep-alive" in option if self.version == "1.0" else b"close" not in option


def parse_head(data: bytes) -> Head:
    status_line = _STATUS_LINE.match(data)
    if not status_line:
        raise ConnectionFailed("The server's answer is not HTTP.")
    if b"\n " in data or b"\n\t" in data:
        data = _FOLD.sub(b" ", data)
    headers: dict[bytes, list[bytes]] = {}
    for name, value in _HEADER.findall(data):
        headers.setdefault(name.title(), []).append(value.rstrip())
    return Head(status_line[1].decode(), int(status_line[2]), headers)


class Chunks:
    """Takes a body out of the chunked transfer coding."""

    def __init__(self) -> None:
        self.last_seen = False  # the body is whole
        self.ended = False  # so are the trailers, and the connection is free
        self._left = 0
        self._line = b""

    def feed(self, data: bytes) -> bytes:
        data, self._line = self._line + data, b""
        parts, at = [], 0
        while at < len(data) and not self.ended:
            if self._left:
                parts.append(data[at : at + self._left])
                at += len(parts[-1])
                self._left -= len(parts[-1])
                continue
            end = data.find(b"\n", at)
            if end < 0 and len(data) - at < 8192:
                self._line = data[at:]
                break
            line, at = data[at:end], end + 1
            if end >= 0 and line in (b"", b"\r"):
                self.ended = self.last_seen
            elif end >= 0 and self.last_seen:
                continue
            elif end >= 0 and (size := _CHUNK_SIZE.match(line)):
                self._left = int(size[1], 16)
                self.last_seen = not self._left
            else:
                raise Truncated("The body's chunks are garbled.")
        return b"".join(parts)
