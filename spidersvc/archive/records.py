"""Going through the records of a WARC, noticing where it is damaged."""

import zipfile
import zlib
from collections.abc import Iterator
from io import BufferedReader
from pathlib import Path

from spidersvc.archive.streams import Damaged, Position, Unpacked, limited, warcs_in

_PIECE = 64 * 1024
_LONGEST_HEADER = 1024 * 1024


class WarcRecord:
    def __init__(
        self, stream: "BufferedReader[Unpacked]", first_line: bytes, offset: int | None
    ) -> None:
        from warcio.statusandheaders import StatusAndHeadersParser

        self._stream = stream
        lines = limited(stream, _LONGEST_HEADER)
        header = StatusAndHeadersParser(["WARC/"]).parse(lines, first_line)
        # By lower-case name. wget puts angle brackets around more values than others do.
        self.fields = {name.lower(): value.strip("<>") for name, value in header.headers}
        if not (length := self.fields.get("content-length", "")).isdecimal() or len(length) > 18:
            raise Damaged("a record has no length")
        self.length = self._left = int(length)
        skip = len(first_line) + lines.tell()
        # None if the record can be reached only by reading all that is before it.
        self.place = None if offset is None else Position(offset, skip, self.length)

    def pieces(self) -> Iterator[bytes]:
        """The content that has not been read yet."""
        while self._left:
            if not (piece := self._stream.read(min(self._left, _PIECE))):
                raise Damaged("it is cut short")
            self._left -= len(piece)
            yield piece

    def finish(self) -> None:
        """Go to its end. Until this has returned, the record may turn out to be damaged."""
        for _ in self.pieces():
            pass
        if self._stream.peek(1)[:1] not in b"\r\n":
            raise Damaged("a record is not as long as it says")


def records_in(path: Path) -> Iterator[WarcRecord]:
    """Raises OSError and Damaged."""
    for data in warcs_in(path):
        yield from _records(data)


def _records(data: Unpacked) -> Iterator[WarcRecord]:
    stream = BufferedReader(data, _PIECE)
    while line := stream.readline(100):
        if line.isspace():
            continue
        if not line.startswith(b"WARC/"):
            raise Damaged("it has data that is not a WARC record")
        record = WarcRecord(stream, line, data.offset_of(stream.tell() - len(line)))
        yield record
        record.finish()


# What reading may raise besides OSError. The last three come from a WACZ's own compression.
DAMAGE = (Damaged, zipfile.BadZipFile, zlib.error, EOFError)
