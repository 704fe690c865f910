"""Looking at jobs, and cancelling them."""

import asyncio
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from spidersvc.execution.executor import ARGUMENTS_FILE, Executor
from spidersvc.protocol.jobs import STATES, JobStatus, State
from spidersvc.server.api.endpoint import Call, JobEndpoint, Reply, check_not_gone, check_project
from spidersvc.server.api.replies import encode, json_list, with_json
from spidersvc.server.assignments import Assignments
from spidersvc.server.jobs import ServiceJob
from spidersvc.server.launcher import Launcher
from spidersvc.server.status import job_status

DEFAULT_ROWS = 1000
MAX_ROWS = 5000
# With hundreds of keywords a row is large, so replies are bounded in bytes too.
ROWS_AT_ONCE = 100
MAX_ROW_BYTES = 700_000


@dataclass
class RowReader:
    executor: Executor
    assignments: Assignments

    async def read(self, job: ServiceJob, after: int, limit: int) -> tuple[bytes, int, bool]:
        """A JSON list, the next position, and whether there may be more."""
        rows: list[bytes] = []
        size, more = 0, bool(job.started)
        while more and len(rows) < limit and size < MAX_ROW_BYTES:
            wanted = min(ROWS_AT_ONCE, limit - len(rows))
            try:
                some, after = await self.executor.rows(self.assignments.of(job), after, wanted)
            finally:
                check_not_gone(job)
            rows += some
            size, more = size + sum(map(len, some)), len(some) == wanted
        return b"[%b]" % b",".join(rows), after, more


class _Listing(JobEndpoint):
    def visible(self, call: Call) -> list[ServiceJob]:
        check_project(call.form.optional("project"))
        if not call.client.is_admin:
            return list(self.jobs.of(call.client.id).values())
        if owner := call.form.optional("client"):
            return list(self.jobs.of(owner).values())
        return sorted(self.jobs, key=lambda job: job.created)


class DaemonStatus(_Listing):
    async def get(self, call: Call) -> Reply:
        states = Counter(job.state for job in self.visible(call))
        return {state: states[state] for state in STATES}


class ListJobs(_Listing):
    async def get(self, call: Call) -> Reply:
        reply, unlisted = encode({}), dict.fromkeys(self.visible(call))
        # In the order that jobs go through the states, so one that moves on is never missed.
        for state in STATES:
            reply = with_json(reply, state, await json_list(self._take(unlisted, state)))
        return reply

    def _take(self, unlisted: dict[ServiceJob, None], state: State) -> Iterator[JobStatus]:
        for job in list(unlisted):
            if job.state == state:
                del unlisted[job]
                yield job_status(job)


class Status(JobEndpoint):
    async def get(self, call: Call) -> Reply:
        job = self.find(call)
        return dict(job_status(job)) if job else {"currstate": None}


@dataclass
class Cancel(JobEndpoint):
    launcher: Launcher

    async def post(self, call: Call) -> Reply:
        if not (job := self.find(call)) or job.outcome:
            return {"prevstate": None}
        state = job.state
        await self.launcher.stop(job, "cancelled")
        return {"prevstate": state}


class JobArguments(JobEndpoint):
    async def get(self, call: Call) -> Reply:
        job = self.find_with_data(call)
        path, reply = self.jobs.folder(job) / ARGUMENTS_FILE, encode({"spider": job.spider})
        async with job.lock:
            check_not_gone(job)
            return await asyncio.to_thread(lambda: with_json(reply, "arguments", path.read_bytes()))


@dataclass
class Rows(JobEndpoint):
    reader: RowReader

    async def get(self, call: Call) -> Reply:
        job = self.find_with_data(call)
        limit = min(call.form.number("limit", DEFAULT_ROWS), MAX_ROWS)
        rows, after, more = await self.reader.read(job, call.form.number("after", 0), limit)
        return with_json(encode({"next": after, "more": more}), "rows", rows)
