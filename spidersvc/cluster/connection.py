"""The service's connection to the Dask scheduler, which places parts and knows the workers."""

import asyncio
import logging
import secrets
from collections.abc import AsyncGenerator, Callable
from contextlib import suppress
from time import monotonic
from typing import Any

from distributed import Client
from distributed.comm import Comm, connect
from distributed.security import Security

from spidersvc.cluster.channel import ATTACH, BROWSER, RESOURCE, SERVICE_PATIENCE, cause_of
from spidersvc.cluster.reservation import hold_place
from spidersvc.cluster.security import is_safe

NO_SCHEDULER = "The service cannot reach the cluster's scheduler."
EXPOSED = "The cluster's scheduler listens beyond loopback without TLS, so it is not used."
NO_WORKER = "No worker is connected to the cluster."
UNREACHABLE = "The service cannot connect to any of the cluster's workers."

_POLL_SECONDS = 0.5
_CONNECT_SECONDS = 3
_SHUN_SECONDS = 15
_PLACING_SECONDS = 10

log = logging.getLogger(__name__)


class SchedulerConnection:
    def __init__(self, address: str, security: Security, on_change: Callable[[], None]) -> None:
        self._address, self._security, self._on_change = address, security, on_change
        self._topic = f"spidersvc-{secrets.token_hex(8)}"
        self._client: Client | None = None
        self._workers: dict[str, int] = {}  # the number of slots, by address
        self._shunned: dict[str, float] = {}  # workers that we could not reach: when to try again
        self._silent: dict[str, tuple[float, int]] = {}  # last heartbeat, and polls since
        self._reservations: dict[str, asyncio.Queue[str | None]] = {}
        self.ready = asyncio.Event()
        self.slots = 0
        self.all_have_browsers = False
        self.trouble: str | None = NO_SCHEDULER
        self._said = ""

    async def keep(self) -> None:
        """Stay connected to the scheduler, reconnecting as needed, until cancelled."""
        while True:
            client = Client(
                self._address,
                security=self._security,
                timeout=_CONNECT_SECONDS,
                asynchronous=True,
                set_as_default=False,
            )
            try:
                await client
                await self._watch(client)
            except Exception as error:
                self._set_trouble(NO_SCHEDULER, f"({cause_of(error)})")
            finally:
                self._client = None
                with suppress(Exception):
                    await asyncio.wait_for(client.close(), _CONNECT_SECONDS)
            await asyncio.sleep(_POLL_SECONDS)

    async def _watch(self, client: Any) -> None:
        client.subscribe_topic(self._topic, self._announced)
        stream = client.scheduler_comm
        # The client would reconnect by itself, but without its subscription.
        while not stream.closed():
            async with asyncio.timeout(SERVICE_PATIENCE):
                facts = await client.scheduler.identity(n_workers=-1)
                if is_safe(facts["address"]):
                    self._client = client
                    await self._count(client, facts["workers"])
                else:
                    self._set_trouble(EXPOSED, "Start it with --host 127.0.0.1.")
            await asyncio.sleep(_POLL_SECONDS)
        raise ConnectionError("the connection has ended")

    async def _count(self, client: Any, workers: dict[str, Any]) -> None:
        ours = {at: each for at, each in workers.items() if RESOURCE in each["resources"]}
        before, self._silent = self._silent, {}
        for address, worker in ours.items():
            seen, polls = before.get(address, (0.0, 0))
            polls = polls + 1 if seen == worker["last_seen"] else 0
            self._silent[address] = worker["last_seen"], polls
            if polls * _POLL_SECONDS >= SERVICE_PATIENCE:
                # Left to itself, the scheduler waits five minutes for a machine that went dark.
                log.warning("Worker %s is silent, and is taken out of the cluster", address)
                await client.scheduler.unregister(address=address, stimulus_id=self._topic)
        self._shunned = {at: until for at, until in self._shunned.items() if until > monotonic()}
        self._workers = {
            address: int(worker["resources"][RESOURCE]) // 2
            for address, worker in ours.items()
            if address not in self._shunned and is_safe(address)
        }
        browsers = sum(BROWSER in ours[address]["resources"] for address in self._workers)
        self.all_have_browsers = 0 < browsers == len(self._workers)
        if self._workers:
            self._set_trouble(None, f"{len(self._workers)} connected, {browsers} with a browser")
        else:
            self._set_trouble(UNREACHABLE if ours else NO_WORKER, "")

    def _set_trouble(self, trouble: str | None, detail: str) -> None:
        if self._said != (line := f"{trouble or 'Workers:'} {detail}".strip()):
            log.log(logging.WARNING if trouble else logging.INFO, "%s", line)
            self._said = line
        self.trouble, self.slots = trouble, 0 if trouble else sum(self._workers.values())
        (self.ready.clear if trouble else self.ready.set)()
        self._on_change()

    def _announced(self, event: tuple[float, dict[str, str]]) -> None:
        if places := self._reservations.get(event[1]["reservation"]):
            places.put_nowait(event[1]["address"])

    async def places(self) -> AsyncGenerator[Comm, None]:
        """A connection to a worker that has room for a part, and another whenever one is lost.

        If the worker was killed, Dask has run the reservation's task again on another.
        """
        while True:
            await self.ready.wait()
            reservation = f"part-{secrets.token_hex(8)}"
            places = self._reservations[reservation] = asyncio.Queue()
            future = self._submit(reservation)
            try:
                while future and (address := await self._next(places)):
                    if not (comm := await self._attach(address, reservation)):
                        break
                    yield comm
            finally:
                del self._reservations[reservation]
                if future:
                    future.release()
            await asyncio.sleep(_POLL_SECONDS)

    def _submit(self, reservation: str) -> Any:
        if not self._client or self._client.status != "running":
            return None
        usable = [address for address in self._workers if address not in self._shunned]
        future = self._client.submit(
            hold_place,
            self._topic,
            reservation,
            key=reservation,
            resources={RESOURCE: 1},
            workers=usable if len(usable) < len(self._silent) else None,
        )
        loop = asyncio.get_running_loop()
        future.add_done_callback(lambda _: loop.call_soon_threadsafe(self._ended, future))
        return future

    def _ended(self, future: Any) -> None:
        if places := self._reservations.get(future.key):
            if future.status == "error":
                log.warning("Dask failed to place a part. Is spidersvc installed on the scheduler?")
            places.put_nowait(None)

    @staticmethod
    async def _next(places: asyncio.Queue[str | None]) -> str | None:
        with suppress(TimeoutError):
            async with asyncio.timeout(_PLACING_SECONDS):
                return await places.get()
        return None

    async def _attach(self, address: str, reservation: str) -> Comm | None:
        arguments = self._security.get_connection_args("client")
        try:
            comm = await connect(address, timeout=_CONNECT_SECONDS, **arguments)
            await comm.write({"op": ATTACH, "reservation": reservation, "reply": False})
        except OSError as error:
            log.warning("Cannot connect to worker %s: %s", address, cause_of(error))
            self._shunned[address] = monotonic() + _SHUN_SECONDS
            return None
        return comm
