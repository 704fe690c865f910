"""Jobs and clients as a service describes them."""

from typing import Any, Literal, NamedTuple, TypedDict, get_args

from spidersvc.protocol.events import Progress

PROJECT = "spidersvc"
ADMIN = "admin"
ADMIN_PASSWORD_VARIABLE = "SPIDERSVC_ADMIN_PASSWORD"
PING_SECONDS = 15

State = Literal["pending", "running", "finished"]
JobOutcome = Literal["succeeded", "incomplete", "failed", "cancelled"]
Results = Literal["available", "received", "expired"]

STATES: tuple[State, ...] = get_args(State)


class ResultFile(TypedDict):
    name: str
    size: int
    sha256: str


class WebhookStatus(TypedDict):
    state: Literal["pending", "delivered", "failed"]
    attempts: int
    error: str | None


class JobStatus(TypedDict):
    id: str
    client: str
    project: str
    spider: str
    currstate: State
    waiting: str | None
    outcome: JobOutcome | None
    error: str | None
    exit_code: int | None
    results: Results | None
    files: list[ResultFile]
    created: str
    ended: str | None
    expires: str | None
    expires_in: float | None
    progress: Progress | None
    args: dict[str, str]
    url_count: int
    keyword_count: int
    restarts: int
    webhook: WebhookStatus | None
    version: str | None
    settings: dict[str, str]
    pid: int | None
    start_time: str | None
    end_time: str | None
    log_url: str | None
    items_url: str | None


def is_live(job: JobStatus) -> bool:
    """Whether the service still has the job's data, and so keeps its name taken."""
    return job["results"] in (None, "available")


class ClientStatus(TypedDict):
    id: str
    created: str
    pending: int
    running: int
    finished: int
    disk: int


class Event(NamedTuple):
    name: str  # state, progress, rows, done or ping
    data: Any
