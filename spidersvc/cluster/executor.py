"""Runs the service's jobs on a Dask cluster."""

import asyncio
import logging
from contextlib import suppress

from distributed.security import Security

from spidersvc.cluster.attempt import Order
from spidersvc.cluster.connection import Connection
from spidersvc.cluster.job import ClusterJob, run_task
from spidersvc.cluster.parts.layout import Layout
from spidersvc.cluster.project import installed_egg
from spidersvc.cluster.security import checked_address, security_for
from spidersvc.cluster.slots import SlotAllocator
from spidersvc.execution.broker import Broker
from spidersvc.execution.executor import Assignment, Executor, Watcher
from spidersvc.execution.forker import Forker
from spidersvc.journal.rowlog import RowLog, rows_after
from spidersvc.server.options import Options

_STOP_SECONDS = 1.5
_HAND_BACK_SECONDS = 10


def from_options(options: Options, forker: Forker) -> Executor:
    address = checked_address(options.cluster or "")
    files = options.tls_ca_file, options.tls_cert, options.tls_key
    security = security_for("client", address, *files)
    return ClusterExecutor(address, security, forker, Broker(options.per_host))


class ClusterExecutor:
    def __init__(self, address: str, security: Security, forker: Forker, broker: Broker) -> None:
        self._forker, self._broker = forker, broker
        self._shares = SlotAllocator(self.slots)
        self._connection = Connection(address, security, self._shares.serve)
        # A stopped job stays here until its parts are back.
        self._jobs: dict[str, asyncio.Task[None]] = {}

    async def start(self) -> None:
        # Connection says in one line what these would say in many.
        for name in ("distributed", "distributed.client"):
            logging.getLogger(name).setLevel(logging.CRITICAL)
        self._installed = await asyncio.to_thread(installed_egg)
        self._keeper = asyncio.create_task(self._connection.keep())

    def slots(self) -> int:
        return max(1, self._connection.slots)

    async def run(self, task: Assignment, watcher: Watcher, stop: asyncio.Event) -> None:
        if await self._has_files(task):
            return
        running = self._jobs[task.key] = asyncio.create_task(self._run(task, watcher, stop))
        running.add_done_callback(lambda _: self._jobs.pop(task.key))
        stopped = asyncio.create_task(stop.wait())
        await asyncio.wait([running, stopped], return_when=asyncio.FIRST_COMPLETED)
        stopped.cancel()
        await asyncio.wait([running], timeout=_STOP_SECONDS)
        if running.done():
            running.result()

    async def _run(self, task: Assignment, watcher: Watcher, stop: asyncio.Event) -> None:
        log = await asyncio.to_thread(RowLog, Layout(task.folder).row_log)
        order = Order(task, log, self._broker, self._installed)
        job = ClusterJob(
            order, watcher, self._forker, self._connection, self._shares, self._fair_share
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

    async def _has_files(self, task: Assignment) -> bool:
        if running := self._jobs.get(task.key):
            await asyncio.gather(running, return_exceptions=True)
        return (task.out / "summary.json").exists()

    async def finalize(self, task: Assignment, error: str | None) -> None:
        if not await self._has_files(task):
            values = {"spider": task.spider, "proxy": task.proxy, "error": error}
            await run_task(self._forker, task, "finalize", **values)

    async def rows(self, task: Assignment, position: int, limit: int) -> tuple[list[bytes], int]:
        return await asyncio.to_thread(rows_after, Layout(task.folder).row_log, position, limit)

    async def close(self) -> None:
        if self._jobs:
            await asyncio.wait(self._jobs.values(), timeout=_HAND_BACK_SECONDS)
        self._keeper.cancel()
        with suppress(asyncio.CancelledError):
            await self._keeper
