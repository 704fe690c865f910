"""Runs each job in a process of its own on this machine."""

import asyncio
import contextlib
import os
from collections.abc import Callable
from typing import Protocol

import orjson

from spidersvc.execution.executor import Assignment, Died, Watcher
from spidersvc.execution.forker import Child, Forker
from spidersvc.journal.tail import rows_after

JOBS_PER_CPU = 4
# A running job reports several times a second. One that hangs would keep its hosts from others.
SILENT_SECONDS = 120
SALVAGE_SECONDS = 3600


class Account(Protocol):
    def acquire(self, host: str, delay: float) -> None: ...

    def release(self, host: str, pause: float) -> None: ...

    def close(self) -> None: ...


class Grants(Protocol):
    """A Broker, or a stand-in for one that is elsewhere."""

    def join(self, grant: Callable[[str], None]) -> Account: ...


class LocalExecutor:
    def __init__(self, forker: Forker, grants: Grants) -> None:
        self._forker, self._grants = forker, grants

    async def start(self) -> None:
        pass

    def slots(self) -> int:
        return JOBS_PER_CPU * (os.cpu_count() or 1)

    async def run(self, task: Assignment, watcher: Watcher, stop: asyncio.Event) -> None:
        child = await self._forker.spawn(
            task.egg,
            "crawl",
            spider=task.spider,
            folder=task.folder,
            settings=task.settings,
            proxy=task.proxy,
        )
        stopper = asyncio.create_task(stop.wait())
        stopper.add_done_callback(lambda _: child.stop())
        talk = asyncio.create_task(self._supervise(child, watcher))
        try:
            ended = await child.result(watcher.process)
            # Its last progress may still be on the way.
            await asyncio.wait([talk], timeout=1)
        except Died:
            if talk.done() and (error := talk.exception()):
                raise error from None
            raise
        finally:
            stopper.cancel()
            talk.cancel()
            child.close()
        if not ended and not stop.is_set():
            raise Died("its process was stopped by a signal")

    async def _supervise(self, child: Child, watcher: Watcher) -> None:
        reader, writer = child.link

        def grant(host: str) -> None:
            if not writer.is_closing():
                writer.write(orjson.dumps({"type": "grant", "host": host}) + b"\n")

        held, rest = 0, b""
        with contextlib.closing(self._grants.join(grant)) as account:
            while True:
                try:
                    async with asyncio.timeout(SILENT_SECONDS if held else None):
                        data = await reader.read(65536)
                except TimeoutError:
                    child.stop()
                    raise Died(f"its process hung for {SILENT_SECONDS} s") from None
                except OSError:
                    return
                if not data:
                    return
                *lines, rest = (rest + data).split(b"\n")
                for message in map(orjson.loads, lines):
                    if message["type"] == "acquire":
                        held += 1
                        account.acquire(message["host"], message["delay"])
                    elif message["type"] == "release":
                        held -= 1
                        account.release(message["host"], message["pause"])
                    elif message["type"] == "progress":
                        watcher.progress(message["progress"])

    async def finalize(self, task: Assignment, error: str | None) -> None:
        if task.out.exists() and not (task.out / "summary.json").exists():
            await self._forker.call(
                task.egg, "finalize", SALVAGE_SECONDS, folder=task.folder, error=error
            )

    async def rows(self, task: Assignment, position: int, limit: int) -> tuple[list[bytes], int]:
        return await asyncio.to_thread(rows_after, task.out, position, limit)

    async def close(self) -> None:
        pass
