"""One run of one part, as the worker sees it. cluster/attempt.py is the other end of its link."""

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

from spidersvc.cluster.link import PIECE_BYTES, Link, Lost
from spidersvc.cluster.parts.layout import has_parked_site
from spidersvc.cluster.worker.storage import Eggs
from spidersvc.execution.executor import ARGUMENTS_FILE, LOG_FILE, Assignment, Died
from spidersvc.execution.forker import Forker
from spidersvc.execution.local import LocalExecutor
from spidersvc.journal.database import FILE_NAME, Journal
from spidersvc.journal.transfer import fetched_after, last_position, seal
from spidersvc.protocol.errors import BadInput
from spidersvc.protocol.events import Progress

_LOG_BYTES = 256 * 1024

T = TypeVar("T")


class Relay:
    """Stands in for the service's broker, which holds the per-host limit for the whole cluster."""

    def __init__(self, link: Link) -> None:
        self._link = link

    def join(self, grant: Callable[[str], None]) -> Self:
        self._link.handlers["grant"] = grant
        return self

    def acquire(self, host: str, delay: float) -> None:
        self._link.tell("acquire", host, delay)

    def release(self, host: str, pause: float) -> None:
        self._link.tell("release", host, pause)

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
    def __init__(self, link: Link, parent: Path, forker: Forker, eggs: Eggs) -> None:
        self._link, self._parent, self._forker, self._eggs = link, parent, forker, eggs
        self.stop = asyncio.Event()
        self._news = asyncio.Event()
        link.handlers["stop"] = self.stop.set

    # The job's Watcher.

    def progress(self, progress: Progress) -> None:
        self._link.tell("progress", progress)
        self._news.set()

    def waiting(self, reason: str | None) -> None:
        pass

    def process(self, pid: int) -> None:
        pass

    async def run(self) -> None:
        with suppress(Lost):
            await self._link.during(self._serve())

    async def _serve(self) -> None:
        order = await self._link.get()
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
            # Not as a piece, as the service may be in the middle of sending a file.
            cause = getattr(error, "strerror", error)
            self._link.tell("failure", f"a worker could not store it ({cause})")
        else:
            await self._link.put(("end", ending))
        await asyncio.Future()  # The service closes the link.

    async def _work(self, task: Assignment) -> dict[str, Any]:
        await self._receive(task)
        position = await asyncio.to_thread(_read, task.out, last_position)
        job = asyncio.create_task(self._crawl(task))
        job.add_done_callback(lambda _: self._news.set())
        try:
            await self._send_rows(task, job, position)
        finally:
            # Also when the link is lost: the process must be gone before its folder is.
            self.stop.set()
            await asyncio.wait([job])
        ending = job.result()
        finished = await asyncio.to_thread(_read, task.out, lambda part: part.facts.finished)
        await asyncio.to_thread(seal, task.out)
        await self._link.put(("journal", None))
        with (task.out / FILE_NAME).open("rb") as file:
            await self._link.put_file(file)
        if not finished and not ending:
            with suppress(FileNotFoundError):
                if error := json.loads((task.out / "summary.json").read_bytes())["error"]:
                    ending = {"died": error}
        return {**ending, "finished": finished, "log": _end_of_log(task.folder)}

    async def _receive(self, task: Assignment) -> None:
        assert task.egg
        if not task.egg.exists():
            # Other parts may be fetching it too.
            await self._fetch("egg", task.folder / "egg")
            if not task.egg.exists():
                (task.folder / "egg").replace(task.egg)
        await self._fetch("arguments", task.folder / ARGUMENTS_FILE)
        task.out.mkdir()
        await self._fetch("journal", task.out / FILE_NAME)

    async def _fetch(self, name: str, path: Path) -> None:
        await self._link.put(("send", name))
        await self._link.get_file(path)

    async def _crawl(self, task: Assignment) -> dict[str, Any]:
        try:
            await LocalExecutor(self._forker, Relay(self._link)).run(task, self, self.stop)
        except BadInput as error:
            return {"refusal": str(error)}
        except Died as error:
            return {} if self.stop.is_set() else {"died": str(error)}
        finally:
            self._link.tell("exited")
        return {}

    async def _send_rows(self, task: Assignment, job: asyncio.Task[Any], position: int) -> None:
        parked = last = False
        while not last:
            await self._news.wait()
            self._news.clear()
            last = job.done()
            while True:
                rows, position = await asyncio.to_thread(
                    _read, task.out, fetched_after, position, PIECE_BYTES
                )
                if not rows:
                    break
                await self._link.put(("rows", [tuple(row) for row in rows]))
            if not parked and (parked := await asyncio.to_thread(_read, task.out, has_parked_site)):
                self._link.tell("parked")
