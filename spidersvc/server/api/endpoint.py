"""What every call of the API has in common."""

import os
from collections.abc import Awaitable, Callable
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, NamedTuple

from spidersvc.execution.executor import Died
from spidersvc.execution.forker import Forker
from spidersvc.protocol.jobs import PROJECT
from spidersvc.server.api.access import header
from spidersvc.server.api.replies import Refusal
from spidersvc.server.api.site import SMALL_BODY, ApiRequest
from spidersvc.server.client_limiter import ClientLimiter
from spidersvc.server.clients import ClientRecord
from spidersvc.server.forms import Form
from spidersvc.server.jobs import ServiceJob
from spidersvc.server.tasks import INTAKE

TASK_SECONDS = 120

# Fields for a JSON reply; a JSON reply as it is; or None from a handler that wrote its own.
Reply = dict[str, Any] | bytes | None


class Call:
    def __init__(self, request: ApiRequest, path: list[str], caller: ClientRecord | None) -> None:
        self.request, self.caller = request, caller
        self.path = path  # what follows the route's name
        self._query = request.uri.partition(b"?")[2]

    @property
    def client(self) -> ClientRecord:
        assert self.caller
        return self.caller

    @cached_property
    def query(self) -> Form:
        return Form.parse(self._query)

    @cached_property
    def form(self) -> Form:
        content_type = header(self.request, "Content-Type")
        return Form.parse(self._query, self.request.small_body(), content_type)

    def large_form(self) -> dict[str, Any]:
        """What a task needs to parse the form in its own process."""
        return {
            "body": self.request.body_file(),
            "content_type": header(self.request, "Content-Type"),
            "query": self._query.decode("latin-1"),
        }


Handler = Callable[[Call], Awaitable[Reply]]


class Endpoint(NamedTuple):
    who: Literal["admin", "client", "anyone"]
    handlers: dict[str, Handler]  # by HTTP method
    path_length: range = range(1)  # how many parts may follow the route's name
    other_sites_may_link: bool = False


class Intake:
    """Has a request's body read in a forked process, by default by one of tasks/intake.py."""

    def __init__(self, forker: Forker) -> None:
        self._forker = forker
        # Two limits, so that long lists being read hold up no ordinary job.
        self._small = ClientLimiter(in_all=(os.cpu_count() or 1) + 4, per_client=2)
        self._large = ClientLimiter(in_all=(os.cpu_count() or 1) + 1, per_client=1)

    async def run(self, call: Call, egg: Path | None, task: str, /, **arguments: Any) -> Any:
        limiter = self._large if call.request.size > SMALL_BODY else self._small
        async with limiter.take(call.client.id):
            if call.request.is_lost:
                raise Refusal(400, "the caller has left")
            task = task if ":" in task else f"{INTAKE}:{task}"
            try:
                return await self._forker.call(egg, task, TASK_SECONDS, **arguments)
            except Died as cause:
                raise Refusal(503, f"the request could not be handled: {cause}") from None


def check_project(project: str | None) -> None:
    if project not in (None, PROJECT):
        raise Refusal(404, f"project {project!r:.60} not found; it is {PROJECT}", "project")


def check_ended(job: ServiceJob) -> None:
    check_not_gone(job)
    if not job.outcome:
        raise Refusal(409, "the job has not ended yet")


def check_not_gone(job: ServiceJob) -> None:
    if job.results == "received":
        raise Refusal(410, "the job's results were received, and then deleted from the server")
    if job.results == "expired":
        raise Refusal(410, "the job's results have expired, and were deleted from the server")
