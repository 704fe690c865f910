"""Looking at jobs, and cancelling them."""

import asyncio
from collections import Counter
from collections.abc import Iterator

from spidersvc.execution.executor import ARGUMENTS_FILE
from spidersvc.protocol.jobs import STATES, JobStatus, State
from spidersvc.server.api.endpoint import Call, Endpoint, Reply, check_not_gone
from spidersvc.server.api.replies import encode, json_list, with_json
from spidersvc.server.config import Config
from spidersvc.server.jobs import Job
from spidersvc.server.status import job_status

DEFAULT_ROWS = 1000
MAX_ROWS = 5000
# With hundreds of keywords a row is large, so replies are bounded in bytes too.
ROWS_AT_ONCE = 100
MAX_ROW_BYTES = 700_000


async def read_rows(config: Config, job: Job, after: int, limit: int) -> tuple[bytes, int, bool]:
    """A JSON list, the next position, and whether there may be more."""
    rows: list[bytes] = []
    size, more = 0, bool(job.started)
    while more and len(rows) < limit and size < MAX_ROW_BYTES:
        wanted = min(ROWS_AT_ONCE, limit - len(rows))
        try:
            some, after = await config.executor.rows(config.task(job), after, wanted)
        finally:
            check_not_gone(job)
        rows += some
        size, more = size + sum(map(len, some)), len(some) == wanted
    return b"[%b]" % b",".join(rows), after, more


class _Listing(Endpoint):
    who = "client"

    def visible(self, call: Call) -> list[Job]:
        self.check_project(call.form.optional("project"))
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

    def _take(self, unlisted: dict[Job, None], state: State) -> Iterator[JobStatus]:
        for job in list(unlisted):
            if job.state == state:
                del unlisted[job]
                yield job_status(job)


class Status(Endpoint):
    who = "client"

    async def get(self, call: Call) -> Reply:
        job = self.find(call)
        return dict(job_status(job)) if job else {"currstate": None}


class Cancel(Endpoint):
    who = "client"

    async def post(self, call: Call) -> Reply:
        if not (job := self.find(call)) or job.outcome:
            return {"prevstate": None}
        state = job.state
        await self.root.launcher.stop(job, "cancelled")
        return {"prevstate": state}


class Arguments(Endpoint):
    who = "client"

    async def get(self, call: Call) -> Reply:
        job = self.find_with_data(call)
        path, reply = self.jobs.folder(job) / ARGUMENTS_FILE, encode({"spider": job.spider})
        async with job.lock:
            check_not_gone(job)
            return await asyncio.to_thread(lambda: with_json(reply, "arguments", path.read_bytes()))


class Rows(Endpoint):
    who = "client"

    async def get(self, call: Call) -> Reply:
        job = self.find_with_data(call)
        limit = min(call.form.number("limit", DEFAULT_ROWS), MAX_ROWS)
        rows, after, more = await read_rows(self.config, job, call.form.number("after", 0), limit)
        return with_json(encode({"next": after, "more": more}), "rows", rows)
