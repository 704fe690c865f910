"""One run of one part, as the worker sees it. It talks to cluster/attempt.py."""

import asyncio
import json
import os
import shutil
import sqlite3
import tempfile
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path
from typing import Any, Self, TypeVar

from spidersvc.archive import notes
from spidersvc.cluster.channel import PIECE_BYTES, Channel, Lost
from spidersvc.cluster.parts.folders import has_parked_site
from spidersvc.cluster.worker.storage import Eggs
from spidersvc.connections.pace import Reception
from spidersvc.execution.argument_files import ARGUMENTS_FILE, SECRETS_FILE
from spidersvc.execution.broker import Grant
from spidersvc.execution.executor import LOG_FILE, Assignment, Died
from spidersvc.execution.forker import Forker
from spidersvc.execution.local import LocalExecutor
from spidersvc.journal.database import FILE_NAME, Journal
from spidersvc.journal.transfer import fetched_after, last_position, seal
from spidersvc.protocol.errors import BadInput
from spidersvc.protocol.events import Progress

_LOG_BYTES = 256 * 1024

T = TypeVar("T")


class Relay:
    """Passes a part's requests for grants on to the service's Broker (execution/broker.py)."""

    def __init__(self, channel: Channel) -> None:
        self._channel = channel
        self._grant: Grant | None = None

    def join(self, grant: Grant) -> Self:
        self._grant = grant
        return self

    def granted(self, host: str, gap: float | None) -> None:
        if self._grant:
            self._grant(host, gap)

    def acquire(self, host: str, delay: float) -> None:
        self._channel.tell("acquire", host, delay)

    def release(self, host: str, pause: float, reception: Reception | None) -> None:
        self._channel.tell("release", host, pause, reception)

    def close(self) -> None:
        """The service frees what is left when it hears that the process has ended."""


def _read(out: Path, query: Callable[..., T], *values: Any) -> T:
    with closing(Journal(out, read_only=True)) as journal:
        return query(journal, *values)


def _end_of_log(folder: Path) -> bytes:
    with suppress(FileNotFoundError), (folder / LOG_FILE).open("rb") as file:
        file.seek(max(0, file.seek(0, os.SEEK_END) - _LOG_BYTES))
        return file.read()
    return b""


class PartRun:
    def __init__(self, channel: Channel, parent: Path, forker: Forker, eggs: Eggs) -> None:
        self._channel, self._parent, self._forker, self._eggs = channel, parent, forker, eggs
        self.stop = asyncio.Event()
        self._news = asyncio.Event()
        self._relay = Relay(channel)
        self._pages_sent = 0  # bytes

    # These three methods make it a Watcher (execution/executor.py).

    def progress(self, progress: Progress) -> None:
        self._channel.tell("progress", progress)
        self._news.set()

    def waiting(self, reason: str | None) -> None:
        pass

    def process(self, pid: int) -> None:
        pass

    async def run(self) -> None:
        with suppress(Lost):
            await self._channel.during(self._serve(), stop=self.stop.set, grant=self._relay.granted)

    async def _serve(self) -> None:
        order = await self._channel.get()
        try:
            folder = Path(tempfile.mkdtemp(prefix="part-", dir=self._parent))
            try:
                with self._eggs.using(order.pop("egg")) as egg:
                    ending = await self._work(
                        Assignment(folder.name, folder=folder, egg=egg, **order)
                    )
            finally:
                await asyncio.to_thread(shutil.rmtree, folder, ignore_errors=True)
        except (OSError, sqlite3.Error) as error:
            # `tell`, not `put`: the service may be busy sending a file, and would not `get` it.
            cause = getattr(error, "strerror", error)
            self._channel.tell("failure", f"a worker could not store it ({cause})")
        else:
            await self._channel.put(("end", ending))
        await asyncio.Future()  # The service closes the channel.

    async def _work(self, assignment: Assignment) -> dict[str, Any]:
        await self._receive(assignment)
        position = await asyncio.to_thread(_read, assignment.out, last_position)
        job = asyncio.create_task(self._crawl(assignment))
        job.add_done_callback(lambda _: self._news.set())
        try:
            await self._send_rows(assignment, job, position)
        finally:
            # Also when the channel is lost: the process must be gone before its folder is.
            self.stop.set()
            await asyncio.wait([job])
        ending = job.result()
        finished = await asyncio.to_thread(_read, assignment.out, lambda part: part.facts.finished)
        await asyncio.to_thread(seal, assignment.out)
        await self._channel.put(("journal", None))
        with (assignment.out / FILE_NAME).open("rb") as file:
            await self._channel.put_file(file)
        if not finished and not ending:
            with suppress(FileNotFoundError):
                if error := json.loads((assignment.out / "summary.json").read_bytes())["error"]:
                    ending = {"died": error}
        return {**ending, "finished": finished, "log": _end_of_log(assignment.folder)}

    async def _receive(self, assignment: Assignment) -> None:
        assert assignment.egg
        if not assignment.egg.exists():
            # Other parts may be fetching it too.
            await self._fetch("egg", assignment.folder / "egg")
            if not assignment.egg.exists():
                (assignment.folder / "egg").replace(assignment.egg)
        await self._fetch("arguments", assignment.folder / ARGUMENTS_FILE)
        await self._fetch("secrets", assignment.folder / SECRETS_FILE)
        assignment.out.mkdir()
        await self._fetch("journal", assignment.out / FILE_NAME)

    async def _fetch(self, name: str, path: Path) -> None:
        await self._channel.put(("send", name))
        await self._channel.get_file(path)

    async def _crawl(self, assignment: Assignment) -> dict[str, Any]:
        try:
            await LocalExecutor(self._forker, self._relay).run(assignment, self, self.stop)
        except BadInput as error:
            return {"refusal": str(error)}
        except Died as error:
            return {} if self.stop.is_set() else {"died": str(error)}
        finally:
            self._channel.tell("exited")
        return {}

    async def _send_rows(
        self, assignment: Assignment, job: asyncio.Task[Any], position: int
    ) -> None:
        parked = last = False
        while not last:
            await self._news.wait()
            self._news.clear()
            last = job.done()
            while True:
                rows, position = await asyncio.to_thread(
                    _read, assignment.out, fetched_after, position, PIECE_BYTES
                )
                await self._send_pages(assignment)  # First, so that no row lacks its page.
                if not rows:
                    break
                await self._channel.put(("rows", [tuple(row) for row in rows]))
            if not parked and (
                parked := await asyncio.to_thread(_read, assignment.out, has_parked_site)
            ):
                self._channel.tell("parked")

    async def _send_pages(self, assignment: Assignment) -> None:
        if not (path := assignment.out / notes.FILE_NAME).exists():
            return
        with path.open("rb") as file:
            end = file.seek(0, os.SEEK_END)
            file.seek(self._pages_sent)
            while file.tell() < end and (piece := await asyncio.to_thread(file.read, PIECE_BYTES)):
                await self._channel.put(("pages", piece))
            self._pages_sent = file.tell()
