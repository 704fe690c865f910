"""Runs the service's jobs on a Dask cluster."""

import asyncio
import logging
from contextlib import suppress

from distributed.security import Security

from spidersvc.cluster.attempt import Order
from spidersvc.cluster.connection import SchedulerConnection
from spidersvc.cluster.job import ClusterJob, run_task
from spidersvc.cluster.parts.folders import PartFolders
from spidersvc.cluster.project import installed_egg
from spidersvc.cluster.slots import SlotAllocator
from spidersvc.execution.broker import Broker
from spidersvc.execution.executor import RETRY_MARK, Assignment, Watcher
from spidersvc.execution.forker import Forker
from spidersvc.execution.local import LocalExecutor
from spidersvc.journal.database import FILE_NAME
from spidersvc.journal.rowlog import RowLog, rows_after

_STOP_SECONDS = 1.5
_HAND_BACK_SECONDS = 10


class ClusterExecutor:
    def __init__(self, address: str, security: Security, forker: Forker, broker: Broker) -> None:
        self._forker, self._broker = forker, broker
        # For recounts: their pages are here, and they make no request.
        self._local = LocalExecutor(forker, broker)
        self._allocator = SlotAllocator(self.slots)
        self._connection = SchedulerConnection(address, security, self._allocator.serve)
        # A stopped job stays here until its parts are back.
        self._jobs: dict[str, asyncio.Task[None]] = {}

    async def start(self) -> None:
        # We log one line for a lost scheduler, where these would log many.
        for name in ("distributed", "distributed.client"):
            logging.getLogger(name).setLevel(logging.CRITICAL)
        self._installed = await asyncio.to_thread(installed_egg)
        self._keeper = asyncio.create_task(self._connection.keep())

    def slots(self) -> int:
        return max(1, self._connection.slots)

    def has_browser(self) -> bool:
        return self._connection.all_have_browsers

    def has_journal(self, assignment: Assignment) -> bool:
        return (PartFolders(assignment.folder).work / FILE_NAME).exists()

    async def run(self, assignment: Assignment, watcher: Watcher, stop: asyncio.Event) -> None:
        if assignment.is_recount:
            await self._local.run(assignment, watcher, stop)
            return
        if await self._has_files(assignment) and not (assignment.folder / RETRY_MARK).exists():
            return
        running = self._jobs[assignment.key] = asyncio.create_task(
            self._run(assignment, watcher, stop)
        )
        running.add_done_callback(lambda _: self._jobs.pop(assignment.key))
        stopped = asyncio.create_task(stop.wait())
        await asyncio.wait([running, stopped], return_when=asyncio.FIRST_COMPLETED)
        stopped.cancel()
        await asyncio.wait([running], timeout=_STOP_SECONDS)
        if running.done():
            running.result()

    async def _run(self, assignment: Assignment, watcher: Watcher, stop: asyncio.Event) -> None:
        log = await asyncio.to_thread(RowLog, PartFolders(assignment.folder).row_log)
        order = Order(assignment, log, self._broker, self._installed)
        job = ClusterJob(
            order, watcher, self._forker, self._connection, self._allocator, self._fair_share
        )
        stopper = asyncio.create_task(stop.wait())
        stopper.add_done_callback(lambda _: job.stop())
        try:
            await job.run()
        finally:
            stopper.cancel()
            await asyncio.to_thread(log.close)

    def _fair_share(self) -> int:
        return max(1, self.slots() // len(self._jobs))

    async def _has_files(self, assignment: Assignment) -> bool:
        if running := self._jobs.get(assignment.key):
            await asyncio.gather(running, return_exceptions=True)
        return (assignment.out / "summary.json").exists()

    async def finalize(self, assignment: Assignment, error: str | None) -> None:
        if assignment.is_recount:
            await self._local.finalize(assignment, error)
        elif not await self._has_files(assignment):
            values = {"spider": assignment.spider, "proxy": assignment.proxy, "error": error}
            await run_task(self._forker, assignment, "finalize", **values)

    async def rows(
        self, assignment: Assignment, position: int, limit: int
    ) -> tuple[list[bytes], int]:
        if assignment.is_recount:
            return await self._local.rows(assignment, position, limit)
        return await asyncio.to_thread(
            rows_after, PartFolders(assignment.folder).row_log, position, limit
        )

    async def close(self) -> None:
        if self._jobs:
            await asyncio.wait(self._jobs.values(), timeout=_HAND_BACK_SECONDS)
        self._keeper.cancel()
        with suppress(asyncio.CancelledError):
            await self._keeper
