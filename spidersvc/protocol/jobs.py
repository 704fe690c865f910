"""Jobs and clients as a service describes them."""

from typing import Any, Literal, NamedTuple, NotRequired, TypedDict, get_args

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


class ChangeCounts(TypedDict):
    """Numbers of passages."""

    since: int  # the number of the earlier run
    fixed: int
    new: int
    left: int
    unknown: int
    approved: NotRequired[int]


class JobStatus(TypedDict):
    id: str
    verdict: str | None
    gaps: dict[str, int]
    not_examined: dict[str, int]
    matches: int | None
    changes: ChangeCounts | None
    series: str | None
    run: int | None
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
    secrets: list[str]
    restarts: int
    retries: int
    recount_of: str | None
    webhook: WebhookStatus | None
    version: str | None
    settings: dict[str, str]
    pid: int | None
    create_time: str | None  # finer than `created`, so that it orders jobs
    start_time: str | None
    end_time: str | None
    log_url: str | None
    items_url: str | None


def is_live(job: JobStatus) -> bool:
    """Whether the service still has the job's data, and so keeps its name taken."""
    return job["results"] in (None, "available")


class RunStatus(TypedDict):
    run: int
    job: str
    started: str
    outcome: JobOutcome
    verdict: str | None
    gaps: dict[str, int]
    not_examined: dict[str, int]
    complete: bool
    flaw: str | None  # why it is no picture of the whole site
    differs_in: list[str]  # the arguments, from the run that its `changes` are since
    finished: str
    files: list[str]
    matches: int | None
    pages: int
    passages: int | None  # the open ones
    approved: int
    changes: ChangeCounts | None
    # Each keyword's `count`, `pages` and `passages`. Not in a series' `latest`.
    keywords: NotRequired[dict[str, dict[str, int | None]]]


class SeriesStatus(TypedDict):
    name: str
    created: str
    spider: str
    args: dict[str, str]
    url_count: int
    keyword_count: int
    secrets: list[str]
    every: str | None
    paused: bool
    next: str | None
    waiting: str | None
    unfinished: list[str]
    run_count: int
    latest: RunStatus | None
    disk: int
    runs: NotRequired[list[RunStatus]]  # not in the list of all series


class ClientStatus(TypedDict):
    id: str
    created: str
    pending: int
    running: int
    finished: int
    disk: int


class Event(NamedTuple):
    name: str  # state, progress, rows, done, series or ping
    data: Any
