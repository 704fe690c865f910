"""A job's state, which the spider, the scheduler, the pipelines and the extensions share."""

import logging
import os
import sqlite3
from collections.abc import Callable, Mapping
from time import monotonic
from typing import Any, ParamSpec, TypeVar, cast

from scrapy.crawler import Crawler
from scrapy.settings import BaseSettings

from spidersvc.connections.credentials import Credentials
from spidersvc.connections.proxies import Proxies
from spidersvc.content.rules import Rules
from spidersvc.frontier.build import frontier_for
from spidersvc.items import Visit
from spidersvc.job import finalize, folder
from spidersvc.job.checks import check_settings
from spidersvc.job.readers import SMALL_PAGES_ALONE, Readers
from spidersvc.lists import with_files_read
from spidersvc.protocol.arguments import MODELS
from spidersvc.protocol.errors import ExitCode
from spidersvc.protocol.rows import Row, new_row
from spidersvc.protocol.summary import Summary

logger = logging.getLogger(__name__)

P = ParamSpec("P")
T = TypeVar("T")

_BLANK = new_row("", "ok")


class JobFailed(Exception):
    """The job could not be set up, through no fault of its arguments."""


class Job:
    def __init__(self, spider: str, values: Mapping[str, Any], settings: BaseSettings) -> None:
        """Check everything, then take the folder. Raises BadInput or JobFailed."""
        self._began = monotonic()
        given = MODELS[spider].parse({name: values[name] for name in values if name != "_job"})
        check_settings(settings)
        self.proxies = Proxies(given.proxy)
        arguments = with_files_read(given)
        self.credentials = Credentials(arguments.urls)
        self.readers = Readers(Rules.of(arguments), settings.getfloat("READ_TIMEOUT"))
        # Rows on their way through the pipelines, by URL.
        self.visits: dict[str | None, Visit] = {}
        self.on_recorded: Callable[[], None] = lambda: None
        self.stopping = False
        self.error: str | None = None
        self.summary: Summary | None = None

        self.out = folder.make(arguments.out, spider)
        try:
            self._lock = folder.lock(self.out)
            self.journal, arguments = folder.open_journal(self.out, spider, arguments)
            self.arguments = arguments.model_copy(update={"urls": []})  # The journal has them.
            self.resumed = not self.journal.is_new
            self.frontier = frontier_for(self.journal, self.arguments)
            if not self.resumed:
                self.frontier.seed(arguments.urls)
            self._began -= self.journal.facts.elapsed
            self._save()
        except (sqlite3.Error, OSError) as error:
            raise JobFailed(self._describe(error)) from None
        # A supervised job is forked with all loaded, so it has no idle time to use.
        many_pages = len(arguments.urls) > SMALL_PAGES_ALONE or getattr(arguments, "depth", 0) > 0
        if many_pages and settings["SUPERVISOR_FD"] is None:
            self.readers.start_early()

    @property
    def elapsed(self) -> float:
        return monotonic() - self._began

    @property
    def exit_code(self) -> int:
        return ExitCode.FAILED if self.error or not self.summary else self.summary["exit_code"]

    @property
    def resumable(self) -> bool:
        return not self.summary or self.summary["ending"] in ("interrupted", "failed")

    def stop(self) -> None:
        """Safe in a signal handler: the heartbeat does the rest."""
        self.stopping = True

    def safely(self, step: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T | None:
        """Run a step that writes the journal. If one fails, nothing more is ever committed."""
        if self.error:
            return None
        try:
            return step(*args, **kwargs)
        except Exception as error:
            self.error = self._describe(error)
            self.stop()
            if not isinstance(error, sqlite3.OperationalError | OSError):
                logger.exception("The job cannot go on")
            return None

    def record(self, visit: Visit, item: Mapping[str, Any], final: bool = True) -> None:
        self.visits.pop(visit.row["url"], None)
        row = cast(Row, {**_BLANK, **item})
        if visit.fetched:
            self.safely(self.frontier.settle, visit.entry, row, visit.reading, final)
        else:
            self.safely(self.frontier.store, visit.entry, row)
        self.on_recorded()

    def commit(self) -> None:
        if not self.summary:
            self.safely(self._save)

    def finish(self) -> None:
        """Write the result files."""
        self.readers.close()
        self.commit()
        self.safely(self._write_files)

    def close(self) -> None:
        self.readers.close()
        self.journal.close()
        os.close(self._lock)

    def _write_files(self) -> None:
        finished = self.frontier.finished
        summary = finalize.write_files(
            self.out, self.journal, "finished" if finished else "interrupted"
        )
        self.journal.facts.finished = finished
        self.journal.commit()
        self.summary = summary

    def _save(self) -> None:
        self.journal.facts.elapsed = self.elapsed
        self.journal.commit()

    def _describe(self, error: Exception) -> str:
        if not isinstance(error, sqlite3.OperationalError | OSError):
            return f"the job failed: {error!r}"
        cause = getattr(error, "strerror", None) or str(error)
        hint = " (is the disk full?)" if "I/O" in cause else ""
        return f"cannot write to {self.out}: {cause}{hint}"


def job_of(crawler: Crawler) -> Job:
    job = getattr(crawler.spider, "job", None)
    assert isinstance(job, Job)
    return job
