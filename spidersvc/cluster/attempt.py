"""One run of one part, as the service sees it. worker/part.py is the other end of its channel."""

import asyncio
import io
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, BinaryIO

from distributed.comm import Comm

from spidersvc.cluster.channel import SERVICE_PATIENCE, Channel
from spidersvc.cluster.parts.folders import Part, PartFolders
from spidersvc.connections.pace import Reception
from spidersvc.execution.argument_files import ARGUMENTS_FILE, SECRETS_FILE
from spidersvc.execution.broker import Broker
from spidersvc.execution.executor import LOG_FILE, Assignment, Died
from spidersvc.journal.rowlog import RowLog
from spidersvc.protocol.errors import BadInput
from spidersvc.protocol.events import Progress

# A killed worker's job may still have requests open, so its grants are kept this long.
_LINGER_SECONDS = 2.0
_DRAIN_SECONDS = 10.0
_MOST_LOG_BYTES = 16 * 1024 * 1024


@dataclass(frozen=True)
class Order:
    """What every part of one job needs in order to run."""

    assignment: Assignment
    log: RowLog
    broker: Broker
    installed: tuple[str, bytes]  # the egg for a job that has none

    @property
    def layout(self) -> PartFolders:
        return PartFolders(self.assignment.folder)


def _die(cause: str) -> None:
    raise Died(cause)


class Attempt:
    def __init__(self, order: Order, part: Part, comm: Comm) -> None:
        self._order, self._part = order, part
        self._channel = channel = Channel(comm, SERVICE_PATIENCE)
        self._account = order.broker.join(lambda host, gap: channel.tell("grant", host, gap))
        self._pages = order.layout.new_pages_file()
        self._draining: asyncio.TimerHandle | None = None

    def stop(self) -> None:
        """The worker ends the part's process, and sends the journal back."""
        self._channel.tell("stop")

    def drain(self) -> None:
        """Stop once the open requests have ended, so that none has to be made again."""
        if not self._draining:
            self._draining = asyncio.get_running_loop().call_later(_DRAIN_SECONDS, self.stop)
            self._stop_if_drained()

    async def run(self) -> None:
        """Raises Lost, the part's BadInput, or Died. A part that was stopped is not `finished`."""
        try:
            ending = await self._channel.during(
                self._talk(),
                acquire=self._acquire,
                release=self._release,
                exited=self._account.close,
                progress=self._progress,
                failure=_die,
                parked=lambda: self._part.update({"parked": True}),
            )
        finally:
            asyncio.get_running_loop().call_later(_LINGER_SECONDS, self._account.close)
            self._part["progress"].update({"rate": 0.0, "downloads": [], "pauses": []})
        await asyncio.to_thread(self._keep_log, ending["log"])
        if ending["finished"]:
            self._part["finished"] = True
        elif "refusal" in ending:
            raise BadInput(ending["refusal"])
        elif "died" in ending:
            raise Died(ending["died"])

    async def _talk(self) -> dict[str, Any]:
        order, channel = self._order, self._channel
        assignment, number = order.assignment, self._part["number"]
        egg = assignment.egg.stem if assignment.egg else order.installed[0]
        await channel.put(
            {
                "spider": assignment.spider,
                "settings": assignment.settings,
                "proxy": assignment.proxy,
                "egg": egg,
            }
        )
        while True:
            kind, value = await channel.get()
            if kind == "send":
                with self._open(value) as file:
                    await channel.put_file(file)
            elif kind == "rows":
                await asyncio.to_thread(order.log.add, number, value)
            elif kind == "pages":
                await asyncio.to_thread(self._keep_pages, value)
            elif kind == "journal":
                await channel.get_file(order.layout.part_journal(number), durable=True)
            else:
                return dict(value)

    def _open(self, name: str) -> BinaryIO:
        order = self._order
        secrets = order.layout.work / SECRETS_FILE
        if name == "secrets" and not secrets.exists():
            return io.BytesIO(b"{}")
        path = {
            "egg": order.assignment.egg,
            "arguments": order.layout.work / ARGUMENTS_FILE,
            "secrets": secrets,
            "journal": order.layout.part_journal(self._part["number"]),
        }[name]
        return path.open("rb") if path else io.BytesIO(order.installed[1])

    def _acquire(self, host: str, delay: float) -> None:
        if not self._draining:
            self._account.acquire(host, delay)

    def _release(self, host: str, pause: float, reception: Reception | None) -> None:
        self._account.release(host, pause, reception)
        self._stop_if_drained()

    def _stop_if_drained(self) -> None:
        if self._draining and not self._account.held:
            self.stop()

    def _progress(self, progress: Progress) -> None:
        self._part["progress"] = progress

    def _keep_pages(self, piece: bytes) -> None:
        with self._pages.open("ab") as file:
            file.write(piece)

    def _keep_log(self, text: bytes) -> None:
        with suppress(OSError), (self._order.assignment.folder / LOG_FILE).open("ab") as file:
            if file.tell() < _MOST_LOG_BYTES:
                file.write(text)
