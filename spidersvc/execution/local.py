"""Runs each job in a process of its own on this machine."""

import asyncio
import contextlib
import logging
import os
from typing import Protocol

import orjson

from spidersvc.browser.folder import remove_abandoned
from spidersvc.browser.program import find_browser
from spidersvc.connections.pace import Reception
from spidersvc.execution.broker import Grant
from spidersvc.execution.executor import Assignment, Died, Watcher
from spidersvc.execution.forker import ForkedProcess, Forker
from spidersvc.journal.database import FILE_NAME
from spidersvc.journal.tail import rows_after
from spidersvc.protocol.programs import INSTALL_BROWSER

JOBS_PER_CPU = 4
# A running job reports several times a second. One that hangs would keep its hosts from others.
SILENT_SECONDS = 120
FINALIZE_SECONDS = 3600

log = logging.getLogger(__name__)


def browser_line(named: str | None = None) -> str:
    """For the log of a service or a worker."""
    if path := find_browser(named):
        return f"Pages' scripts run in {path}"
    return f"There is no browser, so pages that need scripts are gaps. Get one: {INSTALL_BROWSER}"


class GrantHolder(Protocol):
    def acquire(self, host: str, delay: float) -> None: ...

    def release(self, host: str, pause: float, reception: Reception | None) -> None: ...

    def close(self) -> None: ...


class Grants(Protocol):
    """A Broker or, on a cluster's worker, the link to the service's Broker."""

    def join(self, grant: Grant) -> GrantHolder: ...


class LocalExecutor:
    def __init__(self, forker: Forker, grants: Grants, browser_path: str | None = None) -> None:
        self._forker, self._grants, self._browser_path = forker, grants, browser_path

    async def start(self) -> None:
        log.info("%s", browser_line(self._browser_path))
        remove_abandoned()

    def slots(self) -> int:
        return JOBS_PER_CPU * (os.cpu_count() or 1)

    def has_browser(self) -> bool:
        return bool(find_browser(self._browser_path))

    def has_journal(self, assignment: Assignment) -> bool:
        return (assignment.out / FILE_NAME).exists()

    async def run(self, assignment: Assignment, watcher: Watcher, stop: asyncio.Event) -> None:
        child = await self._forker.spawn(
            assignment.egg,
            "crawl",
            spider=assignment.spider,
            folder=assignment.folder,
            settings=assignment.settings,
            proxy=assignment.proxy,
        )
        stopper = asyncio.create_task(stop.wait())
        stopper.add_done_callback(lambda _: child.stop())
        supervisor = asyncio.create_task(self._supervise(child, watcher))
        try:
            ended = await child.result(watcher.process)
            # Its last progress may still be on the way.
            await asyncio.wait([supervisor], timeout=1)
        except Died:
            if supervisor.done() and (error := supervisor.exception()):
                raise error from None
            raise
        finally:
            stopper.cancel()
            supervisor.cancel()
            child.close()
        if not ended and not stop.is_set():
            raise Died("its process was stopped by a signal")

    async def _supervise(self, child: ForkedProcess, watcher: Watcher) -> None:
        reader, writer = child.link

        def grant(host: str, gap: float | None) -> None:
            if not writer.is_closing():
                writer.write(orjson.dumps({"type": "grant", "host": host, "gap": gap}) + b"\n")

        held, rest = 0, b""
        with contextlib.closing(self._grants.join(grant)) as holder:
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
                        holder.acquire(message["host"], message["delay"])
                    elif message["type"] == "release":
                        held -= 1
                        holder.release(message["host"], message["pause"], message.get("reception"))
                    elif message["type"] == "progress":
                        watcher.progress(message["progress"])

    async def finalize(self, assignment: Assignment, error: str | None) -> None:
        if assignment.out.exists() and not (assignment.out / "summary.json").exists():
            await self._forker.call(
                assignment.egg, "finalize", FINALIZE_SECONDS, folder=assignment.folder, error=error
            )

    async def rows(
        self, assignment: Assignment, position: int, limit: int
    ) -> tuple[list[bytes], int]:
        return await asyncio.to_thread(rows_after, assignment.out, position, limit)

    async def close(self) -> None:
        pass
