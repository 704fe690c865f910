"""The WARC data in a file, whether it is plain, gzipped or inside a WACZ.

warcio's own gzip reader passes over damage in silence, and refuses a file gzipped as a whole.
"""

import struct
import zipfile
from collections import deque
from collections.abc import Iterator
from io import BufferedReader, RawIOBase
from pathlib import Path
from typing import IO, Any, NamedTuple

from isal import isal_zlib

ZLIB_ERROR: Any = isal_zlib.error  # Its type stub takes it for an instance.

_PIECE = 16 * 1024
_GZIP_START = b"\x1f\x8b"
_ZIP_HEADER = struct.Struct("<26xHH")  # It ends with the lengths of the two fields that follow it.


def limited(stream: IO[bytes], length: int) -> IO[bytes]:
    """The next `length` bytes of the stream."""
    from warcio.limitreader import LimitReader

    part: IO[bytes] = LimitReader(stream, length)
    return part


class Damaged(Exception):
    """The rest of the data cannot be read. The text says why."""


class Unpacked(RawIOBase):
    """Reads a file from where it stands, inflating it if it is gzipped."""

    def __init__(self, file: IO[bytes], offset: int | None) -> None:
        """`offset` is where it stands, or None if one cannot come back there."""
        self._file, self._offset = file, offset
        self._unread = file.read(_PIECE)
        self._gzipped = self._unread.startswith(_GZIP_START)
        self._member: Any = None
        self._taken, self._given = len(self._unread), 0
        # Of the latest gzip members: where each begins in our output, and in the file.
        self._starts: deque[tuple[int, int]] = deque(maxlen=4)

    def readable(self) -> bool:
        return True

    def tell(self) -> int:
        return self._given

    def offset_of(self, position: int) -> int | None:
        """The place in the file from which a recent position can be read again, if there is one."""
        start = dict(self._starts).get(position) if self._gzipped else position
        return None if start is None or self._offset is None else self._offset + start

    def readinto(self, buffer: Any) -> int:
        if self._gzipped:
            data = self._inflate(len(buffer))
        else:
            data = self._unread[: len(buffer)] or self._file.read(len(buffer))
            self._unread = self._unread[len(data) :]
        buffer[: len(data)] = data
        self._given += len(data)
        return len(data)

    def _inflate(self, most: int) -> bytes:
        while True:
            if not self._unread:
                self._unread = self._file.read(_PIECE)
                self._taken += len(self._unread)
            at_end = not self._unread
            if not self._member:
                if at_end:
                    return b""
                self._member = isal_zlib.decompressobj(31)
                self._starts.append((self._given, self._taken - len(self._unread)))
            try:
                data: bytes = self._member.decompress(self._unread, most)
            except ZLIB_ERROR:
                raise Damaged("its compressed data is corrupt") from None
            if self._member.eof:
                self._unread, self._member = self._member.unused_data, None
            elif at_end and not data:
                raise Damaged("it is cut short")
            else:
                self._unread = self._member.unconsumed_tail
            if data:
                return data


class Position(NamedTuple):
    """Where a record's content is."""

    offset: int  # in the file
    skip: int  # bytes of WARC header from there, once inflated
    length: int


def warcs_in(path: Path) -> Iterator[Unpacked]:
    """The file itself, or each WARC of a WACZ. Raises OSError and Damaged."""
    with path.open("rb") as file:
        if not file.peek(4).startswith(b"PK\3\4"):
            yield Unpacked(file, 0 if file.seekable() else None)
            return
        try:
            with zipfile.ZipFile(file) as package:
                yield from _warcs_in_package(package, file)
        except (zipfile.BadZipFile, RuntimeError) as error:
            raise Damaged(f"it cannot be unzipped ({error})") from None


def _warcs_in_package(package: zipfile.ZipFile, file: IO[bytes]) -> Iterator[Unpacked]:
    for entry in package.infolist():
        name = entry.filename.lower()
        if name.startswith("__macosx/") or not name.endswith((".warc", ".warc.gz", ".wacz")):
            continue
        with package.open(entry) as member:  # This checks its header.
            if name.endswith(".wacz"):  # Browsertrix puts a collection's crawls in one like this.
                with zipfile.ZipFile(member) as inner:
                    for each in inner.namelist():
                        if each.endswith((".warc", ".warc.gz")):
                            yield Unpacked(inner.open(each), None)
            elif entry.compress_type == zipfile.ZIP_STORED:
                file.seek(entry.header_offset)
                start = file.seek(sum(_ZIP_HEADER.unpack(file.read(_ZIP_HEADER.size))), 1)
                yield Unpacked(limited(file, entry.file_size), start)
            else:
                yield Unpacked(member, None)


def content_at(file: IO[bytes], place: Position) -> IO[bytes]:
    file.seek(place.offset)
    # Content without its WARC header is a plain copy, whatever its first bytes look like.
    stream = BufferedReader(Unpacked(file, None), _PIECE) if place.skip else file
    stream.read(place.skip)
    return limited(stream, place.length)
