"""A job's connection to the service or worker that runs it: JSON lines over SUPERVISOR_FD.

To the supervisor:
    {"type": "progress", "progress": {...}}        after each commit of the journal
    {"type": "acquire", "host": H, "delay": S}     before a request; S is the Crawl-delay
    {"type": "release", "host": H, "pause": S,     after it; nobody is to ask H for S seconds.
     "reception": R}                               R is a pace.Reception, or null
From it:
    {"type": "grant", "host": H, "gap": S}         once for each acquire; S is set if H is slowed

When the supervisor goes away, the job stops.
"""

import asyncio
import socket
from collections import deque
from typing import Any

import orjson

from spidersvc.connections.errors import Stopped
from spidersvc.connections.pace import Reception
from spidersvc.job.control import Control
from spidersvc.protocol.events import Progress

# Progress is skipped while the supervisor is this far behind.
_MOST_UNSENT = 1024 * 1024

_Grant = dict[str, Any]


class SupervisorLink(asyncio.Protocol):
    def __init__(self, descriptor: int, control: Control) -> None:
        self._descriptor = descriptor
        self._control = control
        self._transport: Any = None
        self._unread = b""
        self._asked: dict[str, deque[asyncio.Future[_Grant | None]]] = {}

    async def connect(self) -> None:
        channel = socket.socket(fileno=self._descriptor)
        await asyncio.get_running_loop().create_connection(lambda: self, sock=channel)

    def report(self, progress: Progress) -> None:
        if self._transport and self._transport.get_write_buffer_size() < _MOST_UNSENT:
            self._send(type="progress", progress=progress)

    async def acquire(self, host: str, delay: float) -> float | None:
        granted: asyncio.Future[_Grant | None] = asyncio.get_running_loop().create_future()
        self._asked.setdefault(host, deque()).append(granted)
        self._send(type="acquire", host=host, delay=delay)
        if self._control.stopping or not (grant := await granted):
            raise Stopped
        return grant.get("gap")

    def release(self, host: str, pause: float, reception: Reception | None) -> None:
        self._send(type="release", host=host, pause=pause, reception=reception)

    def abort(self) -> None:
        for waiting in self._asked.values():
            for granted in waiting:
                granted.set_result(None)
        self._asked.clear()

    def connection_made(self, transport: Any) -> None:
        self._transport = transport

    def data_received(self, data: bytes) -> None:
        *lines, self._unread = (self._unread + data).split(b"\n")
        for line in lines:
            grant = orjson.loads(line)
            host = grant.get("host")
            if waiting := self._asked.get(host):
                waiting.popleft().set_result(grant)
                if not waiting:
                    del self._asked[host]

    def connection_lost(self, exc: Exception | None) -> None:
        self._transport = None
        self._control.stop()

    def _send(self, **message: object) -> None:
        if self._transport and not self._transport.is_closing():
            self._transport.write(orjson.dumps(message, option=orjson.OPT_APPEND_NEWLINE))
