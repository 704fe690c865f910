"""Undoing Content-Encoding as the bytes arrive, never past a size limit.

libcurl can do it too, but it refuses bodies that browsers read, such as one with bytes after the
end of its gzip stream.
"""

import sys
import zlib
from typing import Any

from spidersvc.connections.errors import Undecodable

ACCEPTED = b"gzip, deflate, br, zstd"
GZIP_START = b"\x1f\x8b"
_MOST_LAYERS = 5


class _Layer:
    """One compression. It may hold several streams, one after the other."""

    def __init__(self, name: bytes, optional: bool) -> None:
        self._name = name
        self._optional = optional  # the body may not be compressed after all
        self._stream: Any = None
        self._unread = b""
        self._plain = False

    @property
    def whole(self) -> bool:
        return self._stream.eof if self._stream else self._optional

    def feed(self, data: bytes, room: int) -> bytes:
        """The next bytes. It may stop once it has made more than `room`."""
        data, self._unread, made = self._unread + data, b"", b""
        while data and len(made) <= room and not self._plain:
            if self._stream is None or self._stream.eof:
                if data == b"\x1f" or (len(data) < 2 and not self._optional):
                    self._unread = data
                    break
                if not self._open(data):
                    break
            made += self._stream.decompress(data, room - len(made) + 1)
            data = self._stream.unused_data
        return data if self._plain else made

    def _open(self, start: bytes) -> bool:
        if self._name == b"br":
            if self._stream:
                return False
            self._stream = _Brotli()
        elif self._name == b"zstd":
            if sys.version_info >= (3, 14):
                from compression import zstd
            else:
                from backports import zstd
            self._stream = zstd.ZstdDecompressor()
        elif start.startswith(GZIP_START):
            self._stream = zlib.decompressobj(31)
        elif self._stream or self._optional:
            # Browsers ignore whatever else follows the end of a stream.
            self._plain = not self._stream
            return False
        else:
            # Servers send `deflate` both with and without the zlib header.
            wrapped = start[0] & 0x0F == 8 and int.from_bytes(start[:2]) % 31 == 0
            self._stream = zlib.decompressobj(15 if wrapped else -15)
        return True


class _Brotli:
    """Gives Brotli the interface of the other two."""

    unused_data = b""

    def __init__(self) -> None:
        import brotli

        self._stream = brotli.Decompressor()

    @property
    def eof(self) -> bool:
        return bool(self._stream.is_finished())

    def decompress(self, data: bytes, most: int) -> bytes:
        return bytes(self._stream.process(data, output_buffer_limit=most))


class Inflater:
    def __init__(self, encoding: bytes, is_text: bool) -> None:
        self._layers: list[_Layer] = []
        for name in reversed(encoding.lower().replace(b",", b" ").split()):
            if name in (b"gzip", b"x-gzip", b"deflate", b"br", b"zstd"):
                # Proxies repeat the label without compressing again.
                self._layers.append(_Layer(name, optional=b"gzip" in name and bool(self._layers)))
            elif b"zip" in name or b"compress" in name:
                shown = name[:40].decode("latin-1")
                raise Undecodable(f"The body is encoded as {shown!r}, which was not asked for.")
            # Anything else is `identity`, or a mistake such as `utf-8`, which browsers ignore.
        if len(self._layers) > _MOST_LAYERS:
            raise Undecodable("The body is compressed too many times.")
        if is_text:  # No text starts like gzip, so its label must have been left out.
            self._layers.append(_Layer(b"gzip", optional=True))

    @property
    def whole(self) -> bool:
        """Whether every stream has reached its end mark."""
        return all(layer.whole for layer in self._layers)

    def feed(self, data: bytes, room: int) -> bytes:
        """The next bytes. More than `room` of them mean only that the body is too large."""
        for layer in self._layers:
            try:
                data = layer.feed(data, room)
            except Exception:  # Each library has an error of its own.
                raise Undecodable("The compressed body is damaged.") from None
            if len(data) > room:
                break
        return data
