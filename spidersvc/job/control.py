"""Whether a job is to go on, and if not, why."""

import logging
import sqlite3
from collections.abc import Callable
from pathlib import Path
from typing import ParamSpec, TypeVar

logger = logging.getLogger(__name__)

P = ParamSpec("P")
T = TypeVar("T")


class Control:
    def __init__(self, out: Path) -> None:
        self._out = out
        self.stopping = False
        self.error: str | None = None

    def stop(self) -> None:
        """Only sets a flag, so it is safe in a signal handler. extensions.Heartbeat acts on it."""
        self.stopping = True

    def fail(self, error: str) -> None:
        self.error = error
        self.stop()

    def safely(self, step: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T | None:
        """Run a step that writes the journal. If one fails, nothing more is ever committed."""
        if self.error:
            return None
        try:
            return step(*args, **kwargs)
        except Exception as error:
            self.fail(self.describe(error))
            if not isinstance(error, sqlite3.OperationalError | OSError):
                logger.exception("The job cannot go on")
            return None

    def describe(self, error: Exception) -> str:
        if not isinstance(error, sqlite3.OperationalError | OSError):
            return f"the job failed: {error!r}"
        cause = getattr(error, "strerror", None) or str(error)
        hint = " (is the disk full?)" if "I/O" in cause else ""
        return f"cannot write to {self._out}: {cause}{hint}"
