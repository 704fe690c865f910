"""Server-Sent Events.

A stream queues no messages. It notes which jobs have changed, and describes them when the reader
can take more, so a stalled reader costs a few bytes per job.
"""

import asyncio
import contextlib
import json
import socket
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from spidersvc.protocol.jobs import PING_SECONDS
from spidersvc.server.api.access import Access
from spidersvc.server.api.endpoint import Call, Reply
from spidersvc.server.api.jobs import DEFAULT_ROWS, JobApi
from spidersvc.server.api.replies import Refusal, with_json
from spidersvc.server.api.site import ApiRequest
from spidersvc.server.forms import whole_number
from spidersvc.server.jobs import Change, ServiceJob
from spidersvc.server.series import Series
from spidersvc.server.status import job_status

STALL_SECONDS = 60


class EventStream:
    def __init__(
        self, api: JobApi, request: ApiRequest, only: ServiceJob | None, rows: bool
    ) -> None:
        self._api, self._request, self._only, self._rows = api, request, only, rows
        self.positions: dict[ServiceJob, int] = {}  # of the jobs whose rows are wanted
        self._changes: dict[ServiceJob, set[Change]] = {}
        self._series: set[str] = set()  # the names of those that have changed
        self._news, self._writable = asyncio.Event(), asyncio.Event()
        self._writable.set()
        self._over = False

    # Twisted calls these three as the connection's buffer fills, drains and closes.

    def pauseProducing(self) -> None:
        self._writable.clear()

    def resumeProducing(self) -> None:
        self._writable.set()

    def stopProducing(self, _: Any = None) -> None:
        self._over = True
        self._news.set()
        self._writable.set()

    def note(self, job: ServiceJob, change: Change) -> None:
        if self._only in (None, job):
            self._changes.setdefault(job, set()).add(change)
            if self._rows and not job.outcome:
                self.positions.setdefault(job, 0)
            self._news.set()

    def note_series(self, name: str) -> None:
        if not self._only:
            self._series.add(name)
            self._news.set()

    def wake(self) -> None:
        self._news.set()

    async def run(self, still_allowed: Callable[[], object]) -> None:
        loop = asyncio.get_running_loop()
        ping_at = 0.0
        while not self._over and still_allowed():
            self._news.clear()
            for job in list(self._changes):
                await self._tell(job, self._changes.pop(job))
            while self._series:
                await self._send("series", json.dumps({"name": self._series.pop()}).encode())
            if self._over:
                return
            if loop.time() >= ping_at:
                await self._send("ping", b"{}")
                ping_at = loop.time() + PING_SECONDS
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(self._news.wait(), ping_at - loop.time())

    async def _tell(self, job: ServiceJob, changes: set[Change]) -> None:
        if "state" in changes and not job.outcome:
            await self._send("state", self._status(job))
        if "progress" in changes:
            progress = {"job": job.name, "progress": job.progress}
            await self._send("progress", json.dumps(progress).encode())
        if job in self.positions and await self._send_rows(job):
            # The other jobs get their turn before the next piece.
            self._changes.setdefault(job, set()).update(changes & {"done"})
            self._news.set()
            return
        if "done" in changes and job.outcome:  # A retry may have begun since.
            self.positions.pop(job, None)
            await self._send("done", self._status(job))
            self._over = self._over or job is self._only
        if "state" in changes and job.gone:
            await self._send("state", self._status(job))

    async def _send_rows(self, job: ServiceJob) -> bool:
        after = self.positions[job]
        try:
            rows, position, more = await self._api.read_rows(job, after, DEFAULT_ROWS)
        except Refusal:  # they are gone
            return False
        if position != after:
            self.positions[job] = position
            head = json.dumps({"job": job.name, "after": after, "next": position}).encode()
            await self._send("rows", with_json(head + b"\n", "rows", rows).rstrip())
        return more

    def _status(self, job: ServiceJob) -> bytes:
        return json.dumps(job_status(job)).encode()

    async def _send(self, event: str, data: bytes) -> None:
        if not self._request.is_lost:
            self._request.write(b"event: %b\ndata: %b\n\n" % (event.encode(), data))
        if not self._writable.is_set():
            await asyncio.wait_for(self._writable.wait(), STALL_SECONDS)


class OpenStreams:
    def __init__(self) -> None:
        self.by_client: dict[str, set[EventStream]] = {}

    def note(self, job: ServiceJob, change: Change) -> None:
        for stream in self.by_client.get(job.client, ()):
            stream.note(job, change)

    def note_series(self, series: Series) -> None:
        for stream in self.by_client.get(series.client, ()):
            stream.note_series(series.name)

    def wake(self, client_id: str) -> None:
        """Have the client's streams check that it is still logged in."""
        for stream in self.by_client.get(client_id, ()):
            stream.wake()


@dataclass
class Events:
    api: JobApi
    streams: OpenStreams
    access: Access
    max_streams: int

    async def get(self, call: Call) -> Reply:
        request = call.request
        only = self.api.find_with_data(call) if call.form.optional("job") else None
        owner = only.client if only else call.client.id
        streams = self.streams.by_client.get(owner, set())
        if len(streams) >= self.max_streams:
            raise Refusal(429, f"you have your quota of {len(streams):,} open event streams")
        stream = self._open(call, owner, only)

        request.setHeader("Content-Type", "text/event-stream")
        request.setHeader("X-Accel-Buffering", "no")
        if request.is_lost:
            return None
        if request.method != b"HEAD":
            self.streams.by_client.setdefault(owner, streams).add(stream)
            try:
                await self._serve(call, stream)
            finally:
                streams.discard(stream)
                if not streams:
                    del self.streams.by_client[owner]
        if not request.is_lost:
            request.finish()
        return None

    def _open(self, call: Call, owner: str, only: ServiceJob | None) -> EventStream:
        rows, jobs = call.form.flag("rows", True), self.api.jobs.of(owner)
        stream = EventStream(self.api, call.request, only, rows)
        if rows and only:
            stream.positions[only] = 0
        for text in call.form.texts("after") if rows else []:
            name, _, position = text.rpartition(":")
            if job := jobs.get(name):
                stream.positions[job] = whole_number(position, "after")
        for job in jobs.values():
            if not job.gone:
                stream.note(job, "done" if job.outcome else "state")
        return stream

    async def _serve(self, call: Call, stream: EventStream) -> None:
        request: Any = call.request
        if option := getattr(socket, "TCP_USER_TIMEOUT", None):
            # So that a closed laptop does not hold one of its client's streams for long.
            request.transport.getHandle().setsockopt(
                socket.IPPROTO_TCP, option, STALL_SECONDS * 1000
            )
        request.notifyFinish().addBoth(stream.stopProducing)
        request.registerProducer(stream, True)
        try:
            await stream.run(lambda: call.client.is_admin or self.access.caller(request))
        except TimeoutError:
            request.transport.abortConnection()
        finally:
            if not request.is_lost:
                request.unregisterProducer()
