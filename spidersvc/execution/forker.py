"""Starts jobs and other tasks in milliseconds, by forking a process that has Scrapy loaded."""

import asyncio
import contextlib
import json
import os
import signal
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from spidersvc.execution.executor import Died
from spidersvc.protocol.errors import BadInput

RUNNER = Path(__file__).with_name("runner.py")
IDLE_SECONDS = 300
LINE_LIMIT = 16 * 1024 * 1024

Stream = tuple[asyncio.StreamReader, asyncio.StreamWriter]


async def _read(reader: asyncio.StreamReader) -> Any:
    try:
        return json.loads(await reader.readline())
    except (OSError, ValueError):
        return None


class ForkedProcess:
    """A forked process. Closing it stops the process: SIGTERM, then SIGKILL after a second."""

    def __init__(self, status: Stream, call: Stream, link: Stream) -> None:
        self._status, self._call = status, call
        self.link = link  # carries a job's progress and grants; its SUPERVISOR_FD

    def stop(self) -> None:
        """Like `close`, but `result` still waits for the process to end."""
        with contextlib.suppress(OSError):
            self._status[1].write_eof()

    def close(self) -> None:
        for _, writer in (self._status, self._call, self.link):
            writer.transport.abort()

    async def result(self, started: Callable[[int], None] | None = None) -> Any:
        """Wait until the process is gone. Raises the task's BadInput, or Died."""
        pid = await _read(self._status[0])
        if pid and started:
            started(pid)
        code = await _read(self._status[0])
        if pid and code is None:
            # The runner is gone, so nobody else would stop this process.
            with contextlib.suppress(OSError):
                os.killpg(pid, signal.SIGKILL)
            raise Died("its parent process died")
        if code and code < 0:
            raise Died(f"its process was killed by signal {-code} ({signal.strsignal(-code)})")
        reply = await _read(self._call[0]) or {"error": "its process ended without an answer"}
        if "refusal" in reply:
            raise BadInput(*reply["refusal"])
        if "error" in reply:
            raise Died(reply["error"])
        return reply["result"]


class _RunnerProcess:
    def __init__(self, egg: Path | None, preload: Sequence[str]) -> None:
        self.control, theirs = socket.socketpair()
        self.control.setblocking(False)
        self.used = time.monotonic()
        with theirs:
            process = subprocess.Popen(
                [sys.executable, "-P", RUNNER, str(theirs.fileno()), egg or "", *preload],
                pass_fds=[theirs.fileno()],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                env={**os.environ, "SCRAPY_SETTINGS_MODULE": "spidersvc.settings"},
                # Ctrl-C must reach only our process, which then stops jobs so that they can resume.
                start_new_session=True,
            )
        threading.Thread(target=process.wait, daemon=True).start()


class Forker:
    """Keeps a runner (see runner.py) for each egg in use, and has it fork a process for each task.

    An egg is an absolute path whose content never changes, or None for the installed project.
    A task is the name of a function in tasks.py, or `module:function`. The modules in `preload`
    are imported before any fork, so that their tasks start quickly too.
    """

    def __init__(self, preload: Sequence[str] = ()) -> None:
        self._preload = preload
        self._runners: dict[Path | None, _RunnerProcess] = {}

    def warm(self, egg: Path | None) -> socket.socket:
        if egg not in self._runners:
            self._runners[egg] = _RunnerProcess(egg, self._preload)
        self._runners[egg].used = time.monotonic()
        return self._runners[egg].control

    async def spawn(self, egg: Path | None, task: str, /, **arguments: Any) -> ForkedProcess:
        """The arguments travel as JSON over a socket, never in a command line."""
        ours, theirs = zip(*(socket.socketpair() for _ in range(3)), strict=True)
        try:
            await self._hand_over(egg, [end.fileno() for end in theirs])
        finally:
            for end in theirs:
                end.close()
        status, call, link = [
            await asyncio.open_unix_connection(sock=end, limit=LINE_LIMIT) for end in ours
        ]
        request = {"task": task, "arguments": arguments}
        call[1].write(json.dumps(request, default=os.fspath).encode() + b"\n")
        return ForkedProcess(status, call, link)

    async def _hand_over(self, egg: Path | None, fds: list[int]) -> None:
        while True:
            try:
                socket.send_fds(self.warm(egg), [b"."], fds)
                return
            except BlockingIOError:
                await asyncio.sleep(0.05)
            except ConnectionError:
                self.drop(egg)

    async def call(self, egg: Path | None, task: str, seconds: float, /, **arguments: Any) -> Any:
        """Run a task to its end. Raises its BadInput, or Died, also after `seconds`."""
        with contextlib.closing(await self.spawn(egg, task, **arguments)) as child:
            try:
                return await asyncio.wait_for(child.result(), seconds)
            except TimeoutError:
                raise Died(f"it took more than {seconds:g} s") from None

    def drop(self, egg: Path | None) -> None:
        """The runner leaves once its children have ended."""
        if runner := self._runners.pop(egg, None):
            runner.control.close()

    def drop_idle(self) -> None:
        for egg, runner in list(self._runners.items()):
            if time.monotonic() - runner.used > IDLE_SECONDS:
                self.drop(egg)

    def close(self) -> None:
        for egg in list(self._runners):
            self.drop(egg)
