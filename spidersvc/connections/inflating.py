"""Undoing Content-Encoding as the bytes arrive, never past a size limit."""

import zlib
from typing import Protocol

from spidersvc.connections.errors import Undecodable

ACCEPTED = b"gzip, deflate, br"
_DAMAGED = "The compressed body is damaged."


class Inflater(Protocol):
    def feed(self, data: bytes, room: int) -> bytes:
        """The next bytes. It may stop once it has made more than `room`."""

    @property
    def whole(self) -> bool:
        """Whether the stream has reached its end mark."""


class _Zlib:
    def __init__(self) -> None:
        self._stream: zlib._Decompress | None = None
        self._unread = b""

    def feed(self, data: bytes, room: int) -> bytes:
        data, self._unread, made = self._unread + data, b"", b""
        while data and len(made) <= room:
            if self._stream is None or self._stream.eof:
                if len(data) < 2:
                    self._unread = data
                    break
                if data.startswith(b"\x1f\x8b"):
                    self._stream = zlib.decompressobj(31)
                elif self._stream:
                    break  # Browsers ignore whatever else follows the end mark.
                else:
                    # Servers send `deflate` both with and without the zlib header.
                    wrapped = data[0] & 0x0F == 8 and int.from_bytes(data[:2]) % 31 == 0
                    self._stream = zlib.decompressobj(15 if wrapped else -15)
            try:
                made += self._stream.decompress(data, room - len(made) + 1)
            except zlib.error:
                raise Undecodable(_DAMAGED) from None
            data = self._stream.unused_data
        return made

    @property
    def whole(self) -> bool:
        return self._stream is not None and self._stream.eof


class _Brotli:
    def __init__(self) -> None:
        import brotli

        self._stream, self._error = brotli.Decompressor(), brotli.error

    def feed(self, data: bytes, room: int) -> bytes:
        try:
            return bytes(self._stream.process(data, output_buffer_limit=room + 1))
        except self._error:
            raise Undecodable(_DAMAGED) from None

    @property
    def whole(self) -> bool:
        return bool(self._stream.is_finished())


def inflater_for(encoding: bytes) -> Inflater | None:
    name = encoding.lower()
    if name in (b"gzip", b"x-gzip", b"deflate"):
        return _Zlib()
    if name == b"br":
        return _Brotli()
    if any(word in name for word in (b"zip", b"deflate", b"br", b"zstd", b"compress")):
        shown = name[:40].decode("latin-1")
        raise Undecodable(f"The body is encoded as {shown!r}, which was not asked for.")
    # `identity`, or a mistake such as `utf-8`, which browsers ignore.
    return None
