"""Parses each page, either in the job's own process or in a worker process.

Large pages, PDFs and sitemaps always go to a worker, where they can neither stall the downloads
nor crash the job. Small pages go there when a worker has time, which puts a second core to use.
"""

import asyncio
import os
import pickle
import signal
import socket
import subprocess
import sys
from collections import deque
from dataclasses import dataclass, replace
from pathlib import Path
from time import monotonic
from typing import Any

import spidersvc
from spidersvc.connections.errors import Stopped
from spidersvc.connections.memory import MemoryBudget
from spidersvc.connections.tokens import Tokens
from spidersvc.content.criteria import Criteria
from spidersvc.content.errors import Unreadable
from spidersvc.content.formats import is_heavy
from spidersvc.content.html.markup import could_balloon
from spidersvc.content.pictures.counting import Sights
from spidersvc.content.reader import Reader
from spidersvc.evidence.page import PageContent
from spidersvc.evidence.pictures import Picture, Sight
from spidersvc.job.worker import LENGTH, frame, is_unchanged, look, run, sitemap
from spidersvc.protocol.passages import pack, unpack
from spidersvc.protocol.rows import Kind

SMALL = 64 * 1024
_QUICK = 256 * 1024
_LITTLE_TEXT = 500  # characters read in pictures, in which the job's own process will count
_OCR_BYTES = 500_000_000  # that a worker takes for reading pictures
# No worker is started for fewer small pages than this: starting one would take longer.
SMALL_PAGES_ALONE = 20
# Answers come in bursts. Past this many in a worker's line, the job's own process reads them.
_SMALL_PAGES_QUEUED = 64
_CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
_USUAL_WORKERS = min(_CORES, 4)
# Further workers start only while all others have been on one page for `_STUCK` seconds.
_MOST_WORKERS = _USUAL_WORKERS + 2
_STUCK = 1.0
# A worker keeps much of the memory that a page took, so it is replaced after one of this size.
_BLOATS = 8 * 1024 * 1024
# glibc would give each page's tree back to the system, and fault the memory in again for the next.
_KEEP_MEMORY = {"MALLOC_TRIM_THRESHOLD_": str(32 << 20), "MALLOC_MMAP_THRESHOLD_": str(8 << 20)}
_START = (
    "import sys; sys.path[:] = sys.argv[2:]; "
    "from spidersvc.job.worker import main; main(int(sys.argv[1]))"
)


@dataclass(slots=True, eq=False)
class _Task:
    message: tuple[Any, ...]  # the arguments of worker.run
    size: int  # bytes, for the memory budget
    small: bool
    quick: bool  # likely to be read in a moment
    answer: asyncio.Future[Any]
    crashes: int = 0


class _Worker(asyncio.Protocol):
    def __init__(self, readers: "Readers", greeting: bytes) -> None:
        self.tasks: deque[_Task] = deque()
        self.ready = False
        self.is_bloated = False
        self.since = monotonic()
        self._readers = readers
        self._greeting = greeting
        self._received = bytearray()
        ours, theirs = socket.socketpair()
        paths = [str(Path(spidersvc.__file__).parents[1]), *sys.path]
        # It inherits the mask, so Ctrl-C, which goes to the whole group, is the job's to handle.
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, (signal.SIGINT, signal.SIGTERM))
        try:
            self.process = subprocess.Popen(
                [sys.executable, "-S", "-c", _START, str(theirs.fileno()), *paths],
                env={**_KEEP_MEMORY, **os.environ},
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                pass_fds=[theirs.fileno()],
            )
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)
            theirs.close()
        self._socket = ours
        self._connecting: asyncio.Task[Any] | None = None

    def connect(self) -> None:
        if not self._connecting:
            loop = asyncio.get_running_loop()
            opening = loop.create_unix_connection(lambda: self, sock=self._socket)
            self._connecting = loop.create_task(opening)

    def connection_made(self, transport: Any) -> None:
        self._transport = transport
        transport.write(self._greeting)

    def give(self, task: _Task) -> None:
        if not self.tasks:
            self.since = monotonic()
        self.tasks.append(task)
        self._transport.write(frame(task.message))

    def data_received(self, data: bytes) -> None:
        received = self._received
        received += data
        while len(received) >= LENGTH.size:
            end = LENGTH.size + LENGTH.unpack_from(received)[0]
            if len(received) < end:
                break
            answer = pickle.loads(received[LENGTH.size : end])
            del received[:end]
            if self.ready and self.tasks:
                self.is_bloated |= self.tasks[0].size > _BLOATS
                self._readers.answer(self.tasks.popleft(), answer)
            self.ready, self.since = True, monotonic()
        self._readers.dispatch()

    def connection_lost(self, exc: Exception | None) -> None:
        self._readers.lost(self)


class Readers:
    def __init__(self, criteria: Criteria, seconds: float, memory: MemoryBudget) -> None:
        self._memory = memory
        self.criteria = criteria
        self._reader = Reader(criteria)
        self.matcher = self._reader.matcher
        self._seconds = seconds
        self._risky = criteria.match == "regex"  # A slow pattern needs a worker's time limit.
        self._greeting = frame((criteria, seconds))
        self._workers: list[_Worker] = []
        self._queue: deque[_Task] = deque()
        self._small_pages = 0
        self._closed = False
        self._recheck: asyncio.TimerHandle | None = None
        self._most_workers = _MOST_WORKERS
        self.backlog = 0
        self.tokens = Tokens()  # of the login. Nothing that is read has them.

    def start_early(self) -> None:
        """Start a worker now, on the core that is idle while Scrapy sets itself up."""
        if _CORES > 1:
            self._workers.append(_Worker(self, self._greeting))

    def connect(self) -> None:
        for worker in self._workers:
            worker.connect()

    async def page(
        self, body: bytes, content_type: str, url: str, loaded_as: Kind | None = None
    ) -> PageContent:
        """Raises Unreadable, or Stopped if the job is stopping."""
        body, heavy = self.tokens.blotted(body), is_heavy(content_type, body, loaded_as)
        small = len(body) <= SMALL and not heavy
        worker = self._worker_with_time() if small else None
        message, quick = (Reader.read, body, content_type, url, loaded_as), len(body) < _QUICK
        is_here = small and not worker and not self._risky and not could_balloon(body)
        page: PageContent = (
            run(self._reader, *message)
            if is_here
            else await self._ask(message, len(body), worker, quick and not heavy)
        )
        if self.tokens:  # The body may have had them escaped or compressed.
            passages = pack(self.tokens.blotted_within(unpack(page.passages)))
            page = replace(self.tokens.blotted_within(page), passages=passages)
        return page

    async def with_pictures(self, content: PageContent, sights: Sights) -> PageContent:
        texts = (sight.text or "" for sight in sights.values() if isinstance(sight, Sight))
        message = Reader.with_pictures, content, sights
        is_here = not self._risky and sum(map(len, texts)) < _LITTLE_TEXT
        page: PageContent = run(self._reader, *message) if is_here else await self._ask(message, 0)
        return page

    async def is_unchanged(self, served: bytes, content_type: str, url: str, shown: bytes) -> bool:
        message, size = (is_unchanged, served, content_type, url, shown), len(served) + len(shown)
        is_here = size <= SMALL and not could_balloon(served + shown)
        return bool(run(self._reader, *message) if is_here else await self._ask(message, size))

    async def sitemap(self, body: bytes, url: str) -> Any:
        return self.tokens.blotted_within(await self._ask((sitemap, body, url), len(body)))

    def close(self) -> None:
        self._closed = True
        for worker in self._workers:
            worker.process.kill()
        for worker in self._workers:
            worker.process.wait()
            self._queue += worker.tasks
            worker.tasks.clear()
        self._workers.clear()
        while self._queue:
            self.answer(self._queue.popleft(), Stopped())

    def answer(self, task: _Task, answer: Any) -> None:
        self.backlog -= 1
        self._memory.waiting -= task.size
        if not task.answer.done():
            task.answer.set_result(answer)

    def dispatch(self) -> None:
        for worker in [each for each in self._workers if each.is_bloated and not each.tasks]:
            self._dismiss(worker)
        while self._queue and not self._closed:
            in_hand = sum(task.size for worker in self._workers for task in worker.tasks)
            if not self._memory.may_read(in_hand, self._queue[0].size):
                return
            # Queue a second page with a worker so that it never idles, unless its first is slow.
            free = [worker for worker in self._workers if worker.ready and _can_take(worker)]
            if not any(not worker.tasks for worker in free):
                self._hire()
            if not free:
                return
            min(free, key=lambda worker: len(worker.tasks)).give(self._queue.popleft())

    def lost(self, worker: _Worker) -> None:
        if worker not in self._workers:
            return
        code = self._dismiss(worker)
        self._queue.extendleft(reversed(worker.tasks))
        if self._queue and (worker.tasks or not worker.ready):
            culprit = self._queue[0]
            culprit.crashes += 1
            # SIGALRM also counts time while the job was suspended, so the page gets a second try.
            if -code == signal.SIGPROF or (-code == signal.SIGALRM and culprit.crashes > 1):
                cause = f"Reading it takes longer than READ_TIMEOUT ({self._seconds:g} s)."
                self.answer(self._queue.popleft(), Unreadable(cause))
            elif culprit.crashes > 1:  # One crash could be the system killing it.
                self.answer(self._queue.popleft(), Unreadable("It crashes the reader."))
        self.dispatch()

    def _dismiss(self, worker: _Worker) -> int:
        """Returns its exit code. One that has only lost its socket would never end by itself."""
        self._workers.remove(worker)
        worker.process.kill()
        return worker.process.wait()

    async def _ask(
        self,
        message: tuple[Any, ...],
        size: int,
        worker: _Worker | None = None,
        quick: bool = False,
        first: bool = False,
    ) -> Any:
        if self._closed:
            raise Stopped
        task = _Task(message, size, bool(worker), quick, asyncio.get_running_loop().create_future())
        self.backlog += 1
        self._memory.waiting += task.size
        if worker:
            worker.give(task)
        else:
            (self._queue.appendleft if first else self._queue.append)(task)
            self.dispatch()
        answer = await task.answer
        if isinstance(answer, Exception):
            raise answer
        return answer

    def _worker_with_time(self) -> _Worker | None:
        self._small_pages += 1
        if self._small_pages == SMALL_PAGES_ALONE and _CORES > 1 and not self._workers:
            self._hire()
        for worker in self._workers if not self._queue else ():
            tasks = worker.tasks
            if (
                worker.ready
                and len(tasks) < _SMALL_PAGES_QUEUED
                and (not tasks or (tasks[0].small and tasks[-1].small))
            ):
                return worker
        return None

    def _hire(self) -> None:
        if self._closed or len(self._workers) >= self._most_workers:
            return
        starting = sum(not worker.ready for worker in self._workers)
        stuck = all(w.ready and monotonic() - w.since > _STUCK for w in self._workers)
        if stuck or (len(self._workers) < _USUAL_WORKERS and starting < len(self._queue)):
            self._workers.append(_Worker(self, self._greeting))
            self._workers[-1].connect()
        elif not self._recheck:
            self._recheck = asyncio.get_running_loop().call_later(_STUCK, self._check_again)

    def _check_again(self) -> None:
        self._recheck = None
        self.dispatch()


class PictureReaders(Readers):
    """Workers that only look at pictures, so that no page waits in line behind one."""

    def __init__(self, criteria: Criteria, seconds: float, memory: MemoryBudget) -> None:
        super().__init__(criteria, seconds, memory)
        self._most_workers = max(1, min(_USUAL_WORKERS, memory.total // 2 // _OCR_BYTES))

    async def look(self, picture: Picture, with_text: bool) -> Sight:
        """A logo goes before the pages of a long scan. The caller accounts for the bytes."""
        sight: Sight = await self._ask((look, picture, with_text), 0, first=not picture.is_scan)
        return sight

    def _hire(self) -> None:
        """For a few pictures, a second worker's start would cost more than it saves."""
        if len(self._queue) > 4 * len(self._workers):
            super()._hire()


def _can_take(worker: _Worker) -> bool:
    if not worker.tasks:
        return True
    return worker.tasks[-1].small or (len(worker.tasks) == 1 and worker.tasks[0].quick)
