"""Chromium's DevTools protocol: JSON messages, each ended by a zero byte, over a pair of pipes.

Playwright could carry them too, but through a Node.js process. That costs a second for the first
page, and a third more work for each.
"""

import asyncio
import itertools
import json
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from spidersvc.browser.errors import TabLost


class Refused(TabLost):
    """The browser has answered a command with an error."""


class Session:
    """With one tab, or with the browser itself."""

    def __init__(self, connection: "Connection", name: str | None) -> None:
        self.lost = False
        self._connection, self._name = connection, name
        self._listeners: dict[str, Callable[[Any], Any]] = {}
        self._replies: dict[int, asyncio.Future[dict[str, Any] | None]] = {}
        self._tasks: set[asyncio.Task[None]] = set()

    def on(self, event: str, listener: Callable[[Any], Any]) -> None:
        """The listener may be a coroutine function."""
        self._listeners[event] = listener

    async def send(self, method: str, params: dict[str, Any] | None = None) -> Any:
        """Raises TabLost."""
        reply = None
        if not self.lost:
            number = self._connection.write(self._name, method, params or {})
            self._replies[number] = asyncio.get_running_loop().create_future()
            try:
                reply = await self._replies[number]
            finally:
                del self._replies[number]
        if reply is None:
            raise TabLost("it has crashed or been closed")
        if "error" in reply:
            raise Refused(f"{method}: {reply['error']['message']}")
        return reply["result"]

    def receive(self, message: dict[str, Any]) -> None:
        if "id" in message:
            if (reply := self._replies.get(message["id"])) and not reply.done():
                reply.set_result(message)
        elif message["method"] == "Inspector.targetCrashed":
            self.lose()
        elif listener := self._listeners.get(message["method"]):
            work = listener(message.get("params"))
            if asyncio.iscoroutine(work):
                self._tasks.add(task := asyncio.ensure_future(work))
                task.add_done_callback(self._tasks.discard)

    def lose(self) -> None:
        self.lost = True
        self._listeners.clear()
        for reply in self._replies.values():
            if not reply.done():
                reply.set_result(None)


class Connection:
    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self.browser = Session(self, None)
        self._writer, self._numbers = writer, itertools.count(1)
        self._sessions: dict[str | None, Session] = {None: self.browser}
        self._reading = asyncio.ensure_future(self._read(reader))

    async def attach(self, target: str) -> Session:
        """Raises TabLost."""
        asked = {"targetId": target, "flatten": True}
        name = (await self.browser.send("Target.attachToTarget", asked))["sessionId"]
        session = self._sessions[name] = Session(self, name)
        session.lost = self.browser.lost
        return session

    def write(self, session: str | None, method: str, params: dict[str, Any]) -> int:
        message = {"id": (number := next(self._numbers)), "method": method, "params": params}
        if session:
            message["sessionId"] = session
        if not self._writer.is_closing():
            self._writer.write(json.dumps(message).encode() + b"\0")
        return number

    async def _read(self, reader: asyncio.StreamReader) -> None:
        try:
            with suppress(asyncio.IncompleteReadError, asyncio.LimitOverrunError, OSError):
                while True:
                    data = await reader.readuntil(b"\0")
                    self._receive(json.loads(data[:-1].decode(errors="replace")))
        finally:
            for session in self._sessions.values():
                session.lose()

    def _receive(self, message: dict[str, Any]) -> None:
        if message.get("method") == "Target.detachedFromTarget":
            if session := self._sessions.pop(message["params"]["sessionId"], None):
                session.lose()
        elif session := self._sessions.get(message.get("sessionId")):
            session.receive(message)
