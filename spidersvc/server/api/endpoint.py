"""What every call of the API has in common."""

from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Literal

from twisted.web.resource import Resource

from spidersvc.execution.executor import Died
from spidersvc.protocol.jobs import PROJECT
from spidersvc.server.api.access import header
from spidersvc.server.api.replies import Refusal
from spidersvc.server.api.site import SMALL_BODY, Request
from spidersvc.server.clients import Client
from spidersvc.server.forms import Form
from spidersvc.server.jobs import Job

if TYPE_CHECKING:
    from spidersvc.server.api.root import Root

CHORE_SECONDS = 120

# Fields for a JSON reply; a JSON reply as it is; or None from a handler that wrote its own.
Reply = dict[str, Any] | bytes | None


class Call:
    def __init__(self, request: Request, path: list[str], caller: Client | None) -> None:
        self.request, self.caller = request, caller
        self.path = path  # what follows the endpoint's name
        self._query = request.uri.partition(b"?")[2]

    @property
    def client(self) -> Client:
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


class Endpoint(Resource):
    """A subclass has `async def get`, `post` or `delete(call) -> Reply`. Root calls them."""

    # The strictest by default.
    who: ClassVar[Literal["admin", "client", "anyone"]] = "admin"
    path_length: ClassVar[range] = range(1)
    other_sites_may_link: ClassVar[bool] = False

    def __init__(self, root: "Root") -> None:
        super().__init__()
        self.root, self.config = root, root.config
        self.jobs, self.options = root.config.jobs, root.config.options

    def check_project(self, project: str | None) -> None:
        if project not in (None, PROJECT):
            raise Refusal(404, f"project {project!r:.60} not found; it is {PROJECT}", "project")

    def find(self, call: Call, name: str | None = None) -> Job | None:
        """The only way from a request to a job, so that nobody gets at another's."""
        self.check_project(call.form.optional("project"))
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

    def find_with_data(self, call: Call, name: str | None = None) -> Job:
        if not (job := self.find(call, name)):
            raise Refusal(404, "there is no such job", "job")
        check_not_gone(job)
        return job

    async def run_task(self, call: Call, egg: Path | None, name: str, /, **arguments: Any) -> Any:
        large = call.request.size > SMALL_BODY
        turns = self.root.large_tasks if large else self.root.small_tasks
        async with turns.take(call.client.id):
            if call.request.is_lost:
                raise Refusal(400, "the caller has left")
            try:
                return await self.config.forker.call(egg, name, CHORE_SECONDS, **arguments)
            except Died as cause:
                raise Refusal(503, f"the request could not be handled: {cause}") from None


def check_not_gone(job: Job) -> None:
    if job.results == "received":
        raise Refusal(410, "the job's results were received, and then deleted from the server")
    if job.results == "expired":
        raise Refusal(410, "the job's results have expired, and were deleted from the server")
