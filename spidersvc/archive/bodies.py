"""The head and body of an HTTP answer, as another tool has stored it."""

import re
from collections.abc import Iterator
from itertools import chain
from typing import IO

from spidersvc.connections.errors import Truncated, Undecodable
from spidersvc.connections.transport.inflating import GZIP_START, Inflater
from spidersvc.connections.transport.transfer import Head

ONLY_THE_START = "The archive has only the start of its body."

_START = 512
_TEXT_TYPE = re.compile(rb"^text/|html|xml|json", re.IGNORECASE)
_PIECE = 64 * 1024
_LONGEST_HEAD = 1024 * 1024
_STATUS_LINE = re.compile(rb"(HTTP/[\d.]+) +(\d{3})")
_CHUNK_LINE = re.compile(rb"([0-9a-f]{1,12})[ \t]*(?:;.*)?\r?\n", re.IGNORECASE)
_TEXT_START = re.compile(rb"%PDF-|[^\0-\x08\x0e-\x1a\x1c-\x1f]*\Z")


def read_head(content: IO[bytes]) -> Head:
    """Interim answers are passed over."""
    room = _LONGEST_HEAD
    while status_line := _STATUS_LINE.match(content.readline(room)):
        head = Head(status_line[1].decode(), int(status_line[2]), {})
        while (line := content.readline(room)).strip():
            room -= len(line)
            name, colon, value = line.partition(b":")
            if colon:
                head.headers.setdefault(name.strip().title(), []).append(value.strip())
        if head.status >= 200:
            return head
    raise Undecodable("What the archive has for it is not an HTTP answer.")


def inflated(content: IO[bytes], head: Head, limit: int) -> Iterator[bytes]:
    """The body as a browser gets it. A piece longer than `limit` may be only the start of one."""
    pieces, start = _pieces(content, head), b""
    while len(start) < _START and (piece := next(pieces, b"")):
        start += piece
    if not start:
        return
    encoding = head.get(b"Content-Encoding")
    inflater = Inflater(
        b"" if _is_inflated_already(encoding, start) else encoding,
        is_text=bool(_TEXT_TYPE.search(head.get(b"Content-Type"))),
    )
    for piece in chain([start], pieces):
        yield inflater.feed(piece, limit)
    if not inflater.whole:
        raise Truncated(ONLY_THE_START)


def _pieces(content: IO[bytes], head: Head) -> Iterator[bytes]:
    """The body without its chunk marks. Tools that drop them often keep the header."""
    first = content.readline(100)
    chunk = _CHUNK_LINE.fullmatch(first)
    if not chunk or b"chunked" not in head.get(b"Transfer-Encoding").lower():
        piece = first + content.read(_PIECE)
        while piece:
            yield piece
            piece = content.read(_PIECE)
        return
    while left := int(chunk[1], 16):
        while piece := content.read(min(left, _PIECE)):
            left -= len(piece)
            yield piece
        content.readline(2)
        if not (chunk := _CHUNK_LINE.fullmatch(content.readline(100))):
            raise Truncated(ONLY_THE_START)


def _is_inflated_already(encoding: bytes, start: bytes) -> bool:
    """Browsers hand over inflated bodies, which some tools store under the old Content-Encoding."""
    if encoding.lower() in (b"gzip", b"x-gzip"):
        return not start.startswith(GZIP_START)
    return bool(_TEXT_START.match(start[:_START]))
