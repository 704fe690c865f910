"""A process that reads pages for a job. It imports no Scrapy, and ends when the job does."""

import gc
import pickle
import resource
import signal
import socket
import struct
from collections.abc import Callable
from contextlib import suppress
from importlib import import_module
from typing import Any

from spidersvc.content.errors import Unreadable
from spidersvc.content.reader import Reader
from spidersvc.evidence.pictures import Picture, Sight

LENGTH = struct.Struct("!Q")
MAX_MEMORY = 4 * 1024**3
# READ_TIMEOUT counts processor time. A read that hangs idle ends after this multiple of it.
_STALL_FACTOR = 10


def frame(message: object) -> bytes:
    data = pickle.dumps(message, pickle.HIGHEST_PROTOCOL)
    return LENGTH.pack(len(data)) + data


def sitemap(reader: Reader, body: bytes, url: str) -> Any:
    from spidersvc.content.sitemaps import parse_sitemap

    return parse_sitemap(body, url)


def is_unchanged(reader: Reader, *pages: Any) -> bool:
    from spidersvc.content.html.traits import show_the_same

    return show_the_same(reader.criteria, *pages)


def look(reader: Reader, picture: Picture, with_text: bool) -> Sight:
    from spidersvc.content.pictures import looking

    return looking.look(picture, with_text)


def run(reader: Reader, work: Callable[..., Any], *arguments: Any) -> Any:
    """`work` is one of the reader's methods, or a function above. Raises only Unreadable."""
    try:
        return work(reader, *arguments)
    except Unreadable:
        raise
    except MemoryError:
        raise Unreadable("Reading it takes too much memory.") from None
    except Exception as error:
        raise Unreadable(f"Reading it failed: {error!r}.") from None


def answer_to(reader: Reader, *task: Any) -> bytes:
    """The message for the job: what `run` returns or raises."""
    try:
        answer = frame(run(reader, *task))
    except Unreadable as error:
        answer = frame(error)
    # Libraries leave whole files in reference cycles. The collector counts objects, not bytes, so
    # it would let them pile up. While it is off, all that this page made is in generation 0.
    gc.collect(0)
    return answer


def main(descriptor: int) -> None:
    with suppress(ValueError, OSError):
        resource.setrlimit(resource.RLIMIT_DATA, (MAX_MEMORY, MAX_MEMORY))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    import_module("spidersvc.content.html.reading")  # now, while the job is still starting
    channel = socket.socket(fileno=descriptor)
    stream = channel.makefile("rb")

    def receive() -> Any:
        return pickle.loads(stream.read(LENGTH.unpack(stream.read(LENGTH.size))[0]))

    with suppress(struct.error, pickle.UnpicklingError, EOFError, OSError):  # The job has gone.
        criteria, seconds = receive()
        reader = Reader(criteria)
        channel.sendall(frame(None))
        while True:
            task = receive()
            # Neither signal has a handler, so each ends the process, even inside a C library.
            signal.setitimer(signal.ITIMER_PROF, seconds)
            signal.setitimer(signal.ITIMER_REAL, seconds * _STALL_FACTOR)
            answer = answer_to(reader, *task)
            signal.setitimer(signal.ITIMER_REAL, 0)
            channel.sendall(answer)
