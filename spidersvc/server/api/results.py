"""Downloading a job's result files, and deleting them once the client has them."""

import asyncio
from contextlib import suppress
from pathlib import Path

from twisted.web import server, static

from spidersvc.execution import disk
from spidersvc.execution.executor import LOG_FILE, Died
from spidersvc.execution.forker import Forker
from spidersvc.protocol.errors import BadInput
from spidersvc.results.opening import CURRENT_FILES, current_file
from spidersvc.server.api.access import header
from spidersvc.server.api.endpoint import Call, Reply, check_ended, check_not_gone
from spidersvc.server.api.jobs import JobApi
from spidersvc.server.api.replies import Refusal
from spidersvc.server.client_limiter import ClientLimiter
from spidersvc.server.jobs import Jobs, ServiceJob

WORKBOOK = "results.xlsx"
WORKBOOK_SECONDS = 1800
TYPES = {
    ".csv": "text/csv; charset=utf-8",
    ".gz": "application/gzip",
    ".html": "text/html; charset=utf-8",
    ".json": "application/json",
    ".jsonl": "application/jsonl",
    ".xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
}


class ResultFiles:
    def __init__(self, api: JobApi, jobs: Jobs, forker: Forker) -> None:
        self.api, self.jobs, self.forker = api, jobs, forker
        self._workbooks = ClientLimiter(in_all=4, per_client=1)

    def _finished(self, call: Call) -> ServiceJob:
        check_ended(job := self.api.find_with_data(call, call.path[0]))
        return job

    async def delete(self, call: Call) -> Reply:
        if len(call.path) > 1 and call.path[1]:
            raise Refusal(405, "results are deleted together, with DELETE results/JOB")
        await self.jobs.discard(self._finished(call), "received")
        return {}

    async def get(self, call: Call) -> Reply:
        name = call.path[1] if len(call.path) > 1 else ""
        if name == LOG_FILE and call.client.is_admin:
            path = self.jobs.folder(self.api.find_with_data(call, call.path[0])) / LOG_FILE
            return send_file(call, path, None)
        job = self._finished(call)
        if name == WORKBOOK and job.files:
            await self._make_workbook(job)
        if name in CURRENT_FILES and job.files and call.form.flag("current", False):
            async with job.lock:
                check_not_gone(job)
                out, spare = self.jobs.assignment(job).out, self.jobs.folder(job) / "current"
                with suppress(BadInput):  # An egg may write a later format, which goes as it is.
                    path = await asyncio.to_thread(current_file, out, name, spare)
                    return send_file(call, path, None)
        for file in job.files:
            if file["name"] == name:
                return send_file(call, self.jobs.assignment(job).out / name, file["sha256"])
        names = ", ".join(file["name"] for file in job.files) or "none"
        raise Refusal(404, f"the job has no such file; it has {names}")

    async def _make_workbook(self, job: ServiceJob) -> None:
        assignment = self.jobs.assignment(job)
        async with self._workbooks.take(job.client), job.lock:
            check_not_gone(job)
            if not job.outcome:
                raise Refusal(409, "the job is being retried")
            if any(file["name"] == WORKBOOK for file in job.files):
                return
            try:
                await self.forker.call(
                    assignment.egg, "workbook", WORKBOOK_SECONDS, folder=assignment.folder
                )
            except Died as cause:
                raise Refusal(503, f"{WORKBOOK} could not be made: {cause}") from None
            file = await asyncio.to_thread(disk.describe, assignment.out / WORKBOOK)
            check_not_gone(job)
            job.files, job.size = [*job.files, file], job.size + file["size"]
            await self.jobs.save(job)


def send_file(call: Call, path: Path, sha256: str | None, save_as: str = "") -> Reply:
    request = call.request
    if not path.is_file():
        raise Refusal(404, "the job has no such file")
    if request.is_lost:
        return None
    etag = f'"{sha256}"'
    if sha256:
        request.setHeader("ETag", etag)
    # Several ranges could ask for the file many times over.
    if "," in header(request, "Range") or header(request, "If-Range") not in ("", etag):
        request.requestHeaders.removeHeader("Range")
    request.setHeader("Content-Disposition", f'attachment; filename="{save_as or path.name}"')
    file = static.File(str(path))
    file.type, file.encoding = TYPES.get(path.suffix, "text/plain; charset=utf-8"), None
    if file.render_GET(request) is not server.NOT_DONE_YET:
        request.finish()
    return None
