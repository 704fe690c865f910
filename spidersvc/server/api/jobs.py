"""Looking at jobs, and cancelling them."""

import asyncio
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from spidersvc.execution.argument_files import ARGUMENTS_FILE
from spidersvc.execution.executor import Executor
from spidersvc.migrations.results import current_line
from spidersvc.protocol.jobs import STATES, JobStatus, State
from spidersvc.server.api.endpoint import Call, Reply, check_not_gone, check_project
from spidersvc.server.api.replies import Refusal, encode, json_list, with_json
from spidersvc.server.jobs import Jobs, ServiceJob
from spidersvc.server.launcher import Launcher
from spidersvc.server.series import Series
from spidersvc.server.status import job_status

DEFAULT_ROWS = 1000
MAX_ROWS = 5000
# With hundreds of keywords a row is large, so replies are bounded in bytes too.
ROWS_AT_ONCE = 100
MAX_ROW_BYTES = 700_000


async def _arguments(spider: str, secrets: list[str], folder: Path) -> bytes:
    reply, path = encode({"spider": spider, "secrets": secrets}), folder / ARGUMENTS_FILE
    return await asyncio.to_thread(lambda: with_json(reply, "arguments", path.read_bytes()))


@dataclass
class JobApi:
    jobs: Jobs
    executor: Executor
    launcher: Launcher

    def find(self, call: Call, name: str | None = None) -> ServiceJob | None:
        """The only way from a request to a job, so that nobody gets at another's."""
        check_project(call.form.optional("project"))
        name = name or call.form.required("job")
        if not call.client.is_admin:
            return self.jobs.of(call.client.id).get(name)
        if owner := call.form.optional("client"):
            return self.jobs.of(owner).get(name)
        if own := self.jobs.of(call.client.id).get(name):
            return own
        found = [jobs[name] for jobs in self.jobs.by_client.values() if name in jobs]
        if len(found) > 1:
            raise Refusal(
                409, "several clients have a job of that name; say which with `client`", "client"
            )
        return found[0] if found else None

    def find_with_data(self, call: Call, name: str | None = None) -> ServiceJob:
        if not (job := self.find(call, name)):
            raise Refusal(404, "there is no such job", "job")
        check_not_gone(job)
        return job

    def owner(self, call: Call) -> str:
        """Whose series the call is about."""
        return (call.client.is_admin and call.form.optional("client")) or call.client.id

    def find_series(self, call: Call, name: str, parameter: str) -> Series:
        if not (series := self.jobs.series.of(self.owner(call)).get(name)):
            raise Refusal(404, "there is no such series", parameter)
        return series

    async def read_rows(self, job: ServiceJob, after: int, limit: int) -> tuple[bytes, int, bool]:
        """A JSON list, the next position, and whether there may be more."""
        rows: list[bytes] = []
        size, more = 0, bool(job.started)
        while more and len(rows) < limit and size < MAX_ROW_BYTES:
            wanted = min(ROWS_AT_ONCE, limit - len(rows))
            try:
                some, after = await self.executor.rows(self.jobs.assignment(job), after, wanted)
            finally:
                check_not_gone(job)
            rows += (current_line(line, bool(job.keyword_count)) for line in some)
            size, more = size + sum(map(len, some)), len(some) == wanted
        return b"[%b]" % b",".join(rows), after, more

    def _visible(self, call: Call) -> list[ServiceJob]:
        check_project(call.form.optional("project"))
        if not call.client.is_admin:
            return list(self.jobs.of(call.client.id).values())
        if owner := call.form.optional("client"):
            return list(self.jobs.of(owner).values())
        return sorted(self.jobs, key=lambda job: job.created)

    async def daemon_status(self, call: Call) -> Reply:
        states = Counter(job.state for job in self._visible(call))
        counts: dict[str, int] = {state: states[state] for state in STATES}
        return {**counts, "browser": self.executor.has_browser()}

    async def list_jobs(self, call: Call) -> Reply:
        reply, unlisted = encode({}), dict.fromkeys(self._visible(call))
        # In the order that jobs go through the states, so one that moves on is never missed.
        for state in STATES:
            reply = with_json(reply, state, await json_list(self._take(unlisted, state)))
        return reply

    def _take(self, unlisted: dict[ServiceJob, None], state: State) -> Iterator[JobStatus]:
        for job in list(unlisted):
            if job.state == state:
                del unlisted[job]
                yield job_status(job)

    async def status(self, call: Call) -> Reply:
        job = self.find(call)
        return dict(job_status(job)) if job else {"currstate": None}

    async def cancel(self, call: Call) -> Reply:
        if not (job := self.find(call)) or job.outcome:
            return {"prevstate": None}
        state = job.state
        await self.launcher.stop(job, "cancelled")
        return {"prevstate": state}

    async def arguments(self, call: Call) -> Reply:
        if name := call.form.optional("series"):
            async with self.jobs.series.lock:
                plan = self.find_series(call, name, "series").plan
                return await _arguments(plan.spider, plan.secrets, self.jobs.series.folder(plan))
        job = self.find_with_data(call)
        async with job.lock:
            check_not_gone(job)
            return await _arguments(job.spider, job.secrets, self.jobs.folder(job))

    async def rows(self, call: Call) -> Reply:
        job = self.find_with_data(call)
        limit = min(call.form.number("limit", DEFAULT_ROWS), MAX_ROWS)
        rows, after, more = await self.read_rows(job, call.form.number("after", 0), limit)
        return with_json(encode({"next": after, "more": more}), "rows", rows)
