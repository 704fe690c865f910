"""The Dask worker. A Dask task reserves a slot, and the service then connects to run a part."""

import asyncio
import logging
import signal
from contextlib import suppress
from pathlib import Path
from typing import Any

import dask.config
from distributed import Worker
from distributed.comm import Comm, connect
from distributed.core import Status
from distributed.security import Security

from spidersvc.browser.program import find_browser
from spidersvc.cluster.channel import ATTACH, BROWSER, RESOURCE, WORKER_PATIENCE, Channel, cause_of
from spidersvc.cluster.security import host_of
from spidersvc.cluster.worker.part import PartRun
from spidersvc.cluster.worker.storage import Eggs
from spidersvc.execution.forker import Forker
from spidersvc.execution.local import browser_line
from spidersvc.protocol.errors import BadInput

_HAND_BACK_SECONDS = 20
_RETRY_SECONDS = 0.5
_MISMATCH = "Check the port, tcp:// against tls://, and that all certificates have the same CA."

log = logging.getLogger(__name__)


class Node(Worker):
    def __init__(
        self, address: str, slots: int, folder: Path, forker: Forker, eggs: Eggs, **options: Any
    ) -> None:
        # Every running job may have one part under way, even when other jobs fill all slots.
        super().__init__(
            address,
            nthreads=2 * slots,
            resources={RESOURCE: 2 * slots, **({BROWSER: 1} if find_browser() else {})},
            local_directory=str(folder),
            memory_limit=0,
            dashboard=False,
            **options,
        )
        self.handlers[ATTACH] = self._attach
        self._folder, self._forker, self._eggs = folder, forker, eggs
        self._places: dict[str, asyncio.Future[asyncio.Task[None]]] = {}
        self._runs: dict[asyncio.Task[None], PartRun] = {}

    def start_http_server(self, *_: Any, **__: Any) -> None:
        """Dask would serve metrics on a second port, on all addresses and without TLS."""

    async def hold_place(self, topic: str, reservation: str) -> None:
        place = self._places[reservation] = asyncio.get_running_loop().create_future()
        self.log_event(topic, {"reservation": reservation, "address": self.address})
        try:
            await asyncio.wait([place], timeout=WORKER_PATIENCE)
        finally:
            self._places.pop(reservation, None)
        if place.done():
            await asyncio.wait([place.result()])

    async def _attach(self, comm: Comm, reservation: str) -> None:
        place = self._places.pop(reservation, None)
        if not place or self.status != Status.running:
            comm.abort()
            return
        run = PartRun(Channel(comm, WORKER_PATIENCE), self._folder, self._forker, self._eggs)
        task = asyncio.create_task(run.run())
        self._runs[task] = run
        task.add_done_callback(self._runs.pop)
        place.set_result(task)
        await asyncio.shield(task)

    async def close(self, *values: Any, **options: Any) -> str | None:  # type: ignore[override]
        """Hand the parts back first, also when it is the scheduler that has gone."""
        if self.status == Status.running:
            self.status = Status.closing_gracefully
        for run in self._runs.values():
            run.stop.set()
        if self._runs:
            await asyncio.wait(self._runs, timeout=_HAND_BACK_SECONDS)
        return await super().close(*values, **options)


async def _wait_for_scheduler(address: str, security: Security) -> str:
    """The address of this machine from which the scheduler is reached."""
    said = set()
    while True:
        try:
            # Dask's own timeout leaves out the handshake, which a web server never answers.
            async with asyncio.timeout(WORKER_PATIENCE):
                comm = await connect(address, timeout=2, **security.get_connection_args("worker"))
        except (OSError, ValueError) as error:
            if (cause := cause_of(error)) not in said:
                said.add(cause)
                hint = "" if "refused" in cause else f". {_MISMATCH}"
                log.warning("Waiting for the scheduler at %s: %s%s", address, cause, hint)
            await asyncio.sleep(_RETRY_SECONDS)
        else:
            local = host_of(comm.local_address)
            comm.abort()
            return local


def _without_network_traceback(record: logging.LogRecord) -> bool:
    if record.exc_info and isinstance(record.exc_info[1], OSError):
        record.exc_info = None
    return True


async def _start(node: Node) -> None:
    # Dask would report a port that is taken with several tracebacks.
    logging.disable(logging.ERROR)
    try:
        await node.start()
    except RuntimeError as error:
        raise BadInput(f"the worker cannot start: {cause_of(error)}") from None
    finally:
        logging.disable(logging.NOTSET)


async def _tidy(eggs: Eggs) -> None:
    while True:
        await asyncio.sleep(30)
        eggs.drop_idle()


async def work(
    address: str, security: Security, slots: int, folder: Path, host: str | None, port: int
) -> None:
    """Until SIGTERM or SIGINT. A Dask worker cannot reconnect, so a new one takes its place."""
    dask.config.set({"distributed.worker.profile.enabled": False})
    for name in ("distributed.worker", "distributed.batched", "distributed.core"):
        logging.getLogger(name).addFilter(_without_network_traceback)
    loop, main = asyncio.get_running_loop(), asyncio.current_task()
    assert main
    for number in (signal.SIGTERM, signal.SIGINT):
        loop.add_signal_handler(number, main.cancel)
    log.info("%s", browser_line())
    forker = Forker()
    eggs = Eggs(folder, forker)
    tidying = asyncio.create_task(_tidy(eggs))
    with suppress(asyncio.CancelledError):
        while True:
            # Without a host, Dask would listen on every interface.
            local = await _wait_for_scheduler(address, security)
            node = Node(
                address,
                slots,
                folder,
                forker,
                eggs,
                security=security,
                host=host or local,
                port=port,
            )
            try:
                await _start(node)
                log.info("Working for %s as %s, with %d slots", address, node.address, slots)
                await node.finished()
                log.warning("The connection to the scheduler has ended")
            finally:
                await node.close()
    tidying.cancel()
    forker.close()
