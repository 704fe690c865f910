"""Parses each page in a worker process, where it can neither stall the downloads nor crash the job.

The job's own process reads a small page only while no worker can: before one has been started, as
a few pages are not worth that, and while all are stuck on slow files.
"""

import asyncio
import pickle
import signal
from collections import deque
from dataclasses import dataclass, replace
from time import monotonic
from typing import Any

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
from spidersvc.job import processes
from spidersvc.job.processes import CORES, SMALL_PAGES_ALONE
from spidersvc.job.worker import LENGTH, frame, is_unchanged, look, run, sitemap
from spidersvc.protocol.passages import pack, unpack
from spidersvc.protocol.rows import Kind

SMALL = 64 * 1024
# A worker is given pages ahead, so that it never idles, until it has this many bytes to read.
_AHEAD = 256 * 1024
_LITTLE_TEXT = 500  # characters read in pictures, in which the job's own process will count
_OCR_BYTES = 500_000_000  # that a worker takes for reading pictures
_USUAL_WORKERS = min(CORES, 4)
# Further workers start only while all others have been on one page for `_STUCK` seconds.
_MOST_WORKERS = _USUAL_WORKERS + 2
_STUCK = 1.0
# A worker keeps much of the memory that a page took, so it is replaced after one of this size.
_BLOATS = 8 * 1024 * 1024


@dataclass(slots=True, eq=False)
class _Task:
    message: tuple[Any, ...]  # the arguments of worker.run
    size: int  # bytes, for the memory budget
    quick: bool  # Its time follows from its size, so others may wait behind it.
    answer: asyncio.Future[Any]
    crashes: int = 0


class _Worker(asyncio.Protocol):
    def __init__(self, readers: "Readers", greeting: bytes) -> None:
        self.tasks: deque[_Task] = deque()
        self.in_hand = 0  # their bytes
        self.ready = False
        self.is_bloated = False
        self.since = monotonic()
        self._readers = readers
        self._greeting = greeting
        self._received = bytearray()
        self.process, self._socket = processes.take()
        self._connecting: asyncio.Task[Any] | None = None

    def connect(self) -> None:
        if not self._connecting:
            loop = asyncio.get_running_loop()
            opening = loop.create_unix_connection(lambda: self, sock=self._socket)
            self._connecting = loop.create_task(opening)

    def connection_made(self, transport: Any) -> None:
        self._transport = transport
        transport.write(self._greeting)

    @property
    def has_room(self) -> bool:
        return self.ready and self.in_hand < _AHEAD and (not self.tasks or self.tasks[-1].quick)

    @property
    def is_stuck(self) -> bool:
        return self.ready and bool(self.tasks) and monotonic() - self.since > _STUCK

    def give(self, task: _Task) -> None:
        if not self.tasks:
            self.since = monotonic()
        self.tasks.append(task)
        self.in_hand += task.size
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
                task = self.tasks.popleft()
                self.in_hand -= task.size
                self.is_bloated |= task.size > _BLOATS
                self._readers.answer(task, answer)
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
        self._closed = self._has_started_early = False
        self._recheck: asyncio.TimerHandle | None = None
        self._most_workers = _MOST_WORKERS
        self.backlog = 0
        self.tokens = Tokens()  # of the login. Nothing that is read has them.

    def start_early(self) -> None:
        """Start a worker now, on the core that is idle while Scrapy sets itself up."""
        self._has_started_early = True
        self._workers.append(_Worker(self, self._greeting))

    def connect(self) -> None:
        for worker in self._workers:
            worker.connect()

    async def page(
        self, body: bytes, content_type: str, url: str, loaded_as: Kind | None = None
    ) -> PageContent:
        """Raises Unreadable, or Stopped if the job is stopping."""
        body, heavy = self.tokens.blotted(body), is_heavy(content_type, body, loaded_as)
        message = Reader.read, body, content_type, url, loaded_as
        is_here = not heavy and self._is_for_here(body)
        page: PageContent = (
            run(self._reader, *message)
            if is_here
            else await self._ask(message, len(body), quick=not heavy)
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
        if self._is_for_here(served + shown):
            return bool(run(self._reader, *message))
        return bool(await self._ask(message, size, quick=True, first=True))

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
            in_hand = sum(worker.in_hand for worker in self._workers)
            if not self._memory.may_read(in_hand, self._queue[0].size):
                return
            free = [worker for worker in self._workers if worker.has_room]
            if not free or not (self._queue[0].quick or any(not each.tasks for each in free)):
                self._hire()
            if not free:
                return
            min(free, key=lambda worker: worker.in_hand).give(self._queue.popleft())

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
        quick: bool = False,
        first: bool = False,
    ) -> Any:
        if self._closed:
            raise Stopped
        task = _Task(message, size, quick, asyncio.get_running_loop().create_future())
        self.backlog += 1
        self._memory.waiting += task.size
        (self._queue.appendleft if first else self._queue.append)(task)
        self.dispatch()
        answer = await task.answer
        if isinstance(answer, Exception):
            raise answer
        return answer

    def _is_for_here(self, body: bytes) -> bool:
        if len(body) > SMALL or self._risky:
            return False
        self._small_pages += 1
        if self._small_pages == SMALL_PAGES_ALONE and CORES > 1 and not self._workers:
            self._hire()
        able = (each for each in self._workers if each.ready or self._has_started_early)
        return all(each.is_stuck for each in able) and not could_balloon(body)

    def _hire(self) -> None:
        if self._closed or len(self._workers) >= self._most_workers:
            return
        starting = sum(not worker.ready for worker in self._workers)
        stuck = all(worker.is_stuck for worker in self._workers)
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
