"""A process that reads pages for a job. It imports no Scrapy, and ends when the job does."""

import gc
import pickle
import resource
import signal
import socket
import struct
from contextlib import suppress
from typing import Any

from spidersvc.content.errors import Unreadable
from spidersvc.content.reader import Reader

LENGTH = struct.Struct("!Q")
MAX_MEMORY = 4 * 1024**3
# A read that uses no processor time, and so never meets its limit, ends after this many times it.
_STALL_FACTOR = 10


def frame(message: object) -> bytes:
    data = pickle.dumps(message, pickle.HIGHEST_PROTOCOL)
    return LENGTH.pack(len(data)) + data


def read(reader: Reader, body: bytes, content_type: str | None, url: str) -> Any:
    """A page's content or, without a `content_type`, a sitemap. Raises only Unreadable."""
    try:
        if content_type is None:
            from spidersvc.content.sitemaps import parse_sitemap

            return parse_sitemap(body, url)
        return reader.read(body, content_type, url)
    except Unreadable:
        raise
    except MemoryError:
        raise Unreadable("Reading it takes too much memory.") from None
    except Exception as error:
        raise Unreadable(f"Reading it failed: {error!r}.") from None


def main(descriptor: int) -> None:
    with suppress(ValueError, OSError):
        resource.setrlimit(resource.RLIMIT_DATA, (MAX_MEMORY, MAX_MEMORY))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    channel = socket.socket(fileno=descriptor)
    stream = channel.makefile("rb")

    def receive() -> Any:
        return pickle.loads(stream.read(LENGTH.unpack(stream.read(LENGTH.size))[0]))

    with suppress(struct.error, pickle.UnpicklingError, EOFError, OSError):  # The job has gone.
        criteria, seconds = receive()
        reader = Reader(criteria)
        gc.freeze()
        gc.set_threshold(20_000)
        channel.sendall(frame(None))
        while True:
            task = receive()
            # Neither signal has a handler, so each ends the process, even inside a C library.
            signal.setitimer(signal.ITIMER_PROF, seconds)
            signal.setitimer(signal.ITIMER_REAL, seconds * _STALL_FACTOR)
            try:
                answer = frame(read(reader, *task))
            except Unreadable as error:
                answer = frame(error)
            signal.setitimer(signal.ITIMER_REAL, 0)
            channel.sendall(answer)
