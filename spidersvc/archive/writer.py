"""Writing pages.warc.gz. Each record is a gzip member of its own, as replay tools require."""

import mmap
import os
import shutil
from collections.abc import Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from datetime import UTC, datetime
from io import BytesIO
from pathlib import Path
from typing import NamedTuple

import orjson
from isal import isal_zlib

from spidersvc import __version__
from spidersvc.archive.notes import FILE_NAME, FORMAT_VERSION, JOB_PREFIX, JOB_URI, KeptJob
from spidersvc.archive.streams import ZLIB_ERROR
from spidersvc.protocol.arguments import Arguments
from spidersvc.protocol.text import printable, without_credentials

HTTP = "application/http; msgtype=response"
FIELDS = "application/warc-fields"

_GZIP = 31  # zlib's `wbits`
_MEMBER_START = b"\x1f\x8b\x08\0\0\0\0\0"
_BATCH_BYTES = 1024 * 1024


class NewRecord(NamedTuple):
    type: str
    content_type: str
    fields: dict[str, str]
    head: bytes = b""  # of an HTTP answer
    body: bytes = b""


def new_fields(url: str | None) -> dict[str, str]:
    fields = {"WARC-Date": datetime.now(UTC).isoformat(timespec="microseconds")[:-6] + "Z"}
    return {**fields, "WARC-Target-URI": url} if url else fields


def _member(new: NewRecord) -> bytes:
    from warcio.recordloader import ArcWarcRecord
    from warcio.statusandheaders import StatusAndHeaders, StatusAndHeadersParser
    from warcio.utils import Digester
    from warcio.warcwriter import WARCWriter

    fields = {
        "WARC-Type": new.type,
        "WARC-Record-ID": StatusAndHeadersParser.make_warc_id(),
        **new.fields,
    }
    if new.type == "response":
        digester = Digester("sha1")
        digester.update(new.body)
        fields["WARC-Payload-Digest"] = str(digester)
    # The HTTP head goes in as bytes, since warcio would rewrite a Location that is not ASCII.
    block, plain = new.head + new.body, BytesIO()
    headers = StatusAndHeaders("", list(fields.items()), protocol="WARC/1.1")
    record = ArcWarcRecord(
        "warc", new.type, headers, BytesIO(block), None, new.content_type, len(block)
    )
    WARCWriter(plain, gzip=False).write_record(record)
    return isal_zlib.compress(plain.getvalue(), 1, _GZIP)


def _warcinfo() -> NewRecord:
    body = f"software: spidersvc/{__version__}\r\nformat: WARC File Format 1.1\r\n".encode()
    return NewRecord(
        "warcinfo", FIELDS, {**new_fields(None), "WARC-Filename": FILE_NAME}, body=body
    )


def opening(spider: str, arguments: Arguments) -> bytes:
    """The first records of a job's file, which say what the job was."""
    urls = [printable(without_credentials(url)) for url in arguments.urls]
    job = KeptJob(
        format_version=FORMAT_VERSION, spider=spider, arguments={**arguments.public(), "urls": urls}
    )
    for name, usage in arguments.usages().items():
        if usage.secret or usage.local_only:  # The file may well be passed on.
            del job["arguments"][name]
    body = JOB_PREFIX + orjson.dumps(job) + b"\r\n"
    record = NewRecord("metadata", FIELDS, new_fields(JOB_URI), body=body)
    return _member(_warcinfo()) + _member(record)


def drop_torn_end(path: Path) -> None:
    """Cut off the part of a record that a killed job may have left."""
    if not path.exists() or not path.stat().st_size:
        return
    with path.open("r+b") as file:
        with mmap.mmap(file.fileno(), 0) as data:
            length = _whole_length(data)
        file.truncate(length)


def _whole_length(data: mmap.mmap) -> int:
    start = len(data)
    while (start := data.rfind(_MEMBER_START, 0, start)) >= 0:
        stream = isal_zlib.decompressobj(_GZIP)
        with suppress(ZLIB_ERROR):
            if stream.decompress(data[start:]).startswith(b"WARC/") and stream.eof:
                return len(data) - len(stream.unused_data)
    return 0


def move_into(path: Path, parts: Iterable[Path]) -> None:
    """Append the files of a job's parts, any of which may have been cut off, and delete them.

    If this is interrupted and done again, some records are there twice, which does no harm.
    """
    drop_torn_end(path)
    for part in parts:
        drop_torn_end(part)
        with part.open("rb") as source, path.open("ab") as file:
            shutil.copyfileobj(source, file)
            file.flush()
            os.fsync(file.fileno())
        part.unlink()


class PagesFile:
    """Takes records at once, and has a thread compress and write them in batches."""

    def __init__(self, path: Path, first: bytes | None) -> None:
        """Begin the file with `first`, or without it, go on after the last whole record."""
        drop_torn_end(path)
        self._file = path.open("wb" if first else "ab")
        if not self._file.tell():
            self._file.write(first or _member(_warcinfo()))
            self._file.flush()
        self._thread = ThreadPoolExecutor(1)
        self._writing: Future[None] | None = None
        self._batch: list[NewRecord] = []
        self._batch_bytes = 0
        self._error: Exception | None = None

    def add(self, record: NewRecord) -> None:
        self._batch.append(record)
        self._batch_bytes += len(record.head) + len(record.body)
        if self._batch_bytes >= _BATCH_BYTES:
            self._wait()  # A slow disk holds the crawl up, rather than filling the memory.
            self._writing = self._thread.submit(self._write, self._take_batch())

    def flush(self) -> None:
        """All records are in the file when this returns. It raises any earlier write's error."""
        self._wait()
        self._write(self._take_batch())
        if self._error:
            raise self._error

    def close(self) -> None:
        """What was not flushed belongs to no row, and is dropped."""
        self._thread.shutdown()
        with suppress(OSError):  # `flush` has reported it.
            self._file.close()
        if self._error:
            drop_torn_end(Path(self._file.name))

    def _take_batch(self) -> list[NewRecord]:
        batch, self._batch, self._batch_bytes = self._batch, [], 0
        return batch

    def _wait(self) -> None:
        if self._writing:
            self._writing.result()

    def _write(self, batch: list[NewRecord]) -> None:
        try:
            if batch and not self._error:
                self._file.write(b"".join(map(_member, batch)))
                self._file.flush()
        except Exception as error:
            self._error = error
