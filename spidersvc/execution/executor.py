"""What the service asks of whoever runs its jobs: this machine, or a cluster."""

import asyncio
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

from spidersvc.protocol.events import Progress
from spidersvc.protocol.logins import LOGIN_OPTIONS

LOG_FILE = "job.log"
OUT = "out"
# A file in a job's folder. While it exists, the job's gaps are yet to be queued again.
RETRY_MARK = "retry"
RETRY_LIMITS = ("depth", "max_pages")  # the arguments that a retry may raise
LETTING_STAY = ("accept", "approve", "approvals")
# All that a retry may change.
RETRY_ARGUMENTS = (*RETRY_LIMITS, *LETTING_STAY, *LOGIN_OPTIONS, "fail_on", "xlsx")
# In a recount's folder, this file has the pages that it reads instead of fetching them.
# They count towards the quota of the job that kept them, and are deleted when the recount ends.
KEPT_PAGES = "pages.warc.gz"


class Died(Exception):
    """A process ended without an answer. The message is the cause."""


@dataclass(frozen=True)
class Assignment:
    """All that an executor needs to run one job."""

    key: str  # unique, and the same when the job is resumed
    spider: str
    # Holds its arguments. Whatever is put here counts against the client's disk quota and is
    # deleted with the job.
    folder: Path
    settings: dict[str, Any]
    proxy: str | None
    egg: Path | None  # named by its content; None is the installed project
    is_recount: bool = False

    @property
    def out(self) -> Path:
        return self.folder / OUT


class Watcher(Protocol):
    """Hears from the executor how a job is doing."""

    def progress(self, progress: Progress) -> None:
        """Also the sign that there may be new rows."""

    def waiting(self, reason: str | None) -> None:
        """Why the job is not moving, or None once it is. Waiting is not run time."""

    def process(self, pid: int) -> None:
        """The job's process, if it has one on this machine."""


class Executor(Protocol):
    """Every method is called on the service's event loop, which it must not block."""

    async def start(self) -> None: ...

    def slots(self) -> int:
        """How many jobs may run at once. It may change."""

    def has_browser(self) -> bool:
        """Whether every job can have its pages' scripts run."""

    def has_journal(self, assignment: Assignment) -> bool:
        """Whether a finished job could be retried."""

    async def run(self, assignment: Assignment, watcher: Watcher, stop: asyncio.Event) -> None:
        """Start or resume the job, and return when its result files are in its `out` folder.

        Once `stop` is set, end its requests and return within two seconds, with or without files.
        Raise Died if another run may help, and BadInput if it cannot.
        """

    async def finalize(self, assignment: Assignment, error: str | None) -> None:
        """The job will not run again: leave result files for its rows so far, if it has none."""

    async def rows(
        self, assignment: Assignment, position: int, limit: int
    ) -> tuple[list[bytes], int]:
        """Rows after `position` as JSON, and the next position. Also asked of a finished job."""

    async def close(self) -> None:
        """Called when no `run` is under way any more."""
