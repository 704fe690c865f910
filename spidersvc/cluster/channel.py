"""The connection between the service and a worker for one run of one part.

It goes straight to the worker's Dask port, so no URL, argument or row passes the scheduler. Small
messages are sent at once. Large ones go as pieces, each when the last has been taken.
"""

import asyncio
import os
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Any, BinaryIO, TypeVar

from distributed.comm import Comm

# A worker offers this resource. It ends in the version of the channel's messages, so that a worker
# which would not understand them gets no part.
RESOURCE = "spidersvc-3"
BROWSER = "spidersvc-browser"  # a resource that only says that the worker has one
ATTACH = "spidersvc_attach"

PIECE_BYTES = 512 * 1024
# Seconds of silence before each end gives up. The worker's is shorter, so that its part has stopped
# by the time it runs elsewhere.
WORKER_PATIENCE = 6.0
SERVICE_PATIENCE = 8.0
_PING_SECONDS = 1.0

T = TypeVar("T")


class Lost(Exception):
    """The other end is gone or silent."""


def cause_of(error: Exception) -> str:
    """Why Dask could not connect, without the description of its own objects."""
    return str(error.__cause__ or error).rpartition(">: ")[2] or "no answer"


class Channel:
    def __init__(self, comm: Comm, patience: float) -> None:
        self._comm, self._patience = comm, patience
        comm.allow_offload = False  # Measuring each message costs Dask more than sending it.
        self._unsent: list[tuple[Any, ...]] = []
        self._news = asyncio.Event()
        self._pieces: asyncio.Queue[Any] = asyncio.Queue()
        self._taken = asyncio.Semaphore(0)

    async def during(self, work: Awaitable[T], **handlers: Callable[..., object]) -> T:
        """Carry messages until `work` has ended, then close. Raises Lost if the connection fails.

        What the other end `tell`s goes to the handler of that name.
        """
        handlers.update(piece=self._pieces.put_nowait, taken=self._taken.release)
        task = asyncio.ensure_future(work)
        pumps = [asyncio.create_task(self._read(handlers)), asyncio.create_task(self._write())]
        try:
            done, _ = await asyncio.wait([task, *pumps], return_when=asyncio.FIRST_COMPLETED)
            if task in done:
                return task.result()
            error = done.pop().exception()
            raise Lost if isinstance(error, OSError) else error or Lost
        finally:
            self._comm.abort()
            for each in (task, *pumps):
                each.cancel()
            await asyncio.gather(task, *pumps, return_exceptions=True)

    def tell(self, name: str, *values: Any) -> None:
        self._unsent.append((name, *values))
        self._news.set()

    async def put(self, piece: Any) -> None:
        self.tell("piece", piece)
        await self._taken.acquire()

    async def get(self) -> Any:
        piece = await self._pieces.get()
        self.tell("taken")
        return piece

    async def put_file(self, file: BinaryIO) -> None:
        while piece := await asyncio.to_thread(file.read, PIECE_BYTES):
            await self.put(piece)
        await self.put(b"")

    async def get_file(self, path: Path, durable: bool = False) -> None:
        """The file is replaced whole or not at all."""
        draft = path.with_name(f"{path.name}.draft")
        with draft.open("wb") as file:
            while piece := await self.get():
                await asyncio.to_thread(file.write, piece)
            if durable:
                file.flush()
                await asyncio.to_thread(os.fsync, file.fileno())
        draft.replace(path)

    async def _read(self, handlers: dict[str, Callable[..., object]]) -> None:
        while True:
            async with asyncio.timeout(self._patience):
                messages = await self._comm.read(deserializers=["msgpack"])
            for name, *values in messages:
                handlers[name](*values)

    async def _write(self) -> None:
        loop = asyncio.get_running_loop()
        while True:
            ping = loop.call_later(_PING_SECONDS, self._news.set)
            await self._news.wait()
            ping.cancel()
            self._news.clear()
            messages, self._unsent = self._unsent, []
            await self._comm.write(messages, serializers=["msgpack"])
