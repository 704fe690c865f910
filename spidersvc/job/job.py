"""The one place where a job's parts are built and given to each other."""

import os
import sqlite3
from typing import Self

from scrapy.crawler import Crawler

from spidersvc.archive.index import Archive
from spidersvc.archive.keeper import Keeper
from spidersvc.connections.admission import Admission
from spidersvc.connections.guard import AddressGuard
from spidersvc.connections.limiter import Limiter
from spidersvc.connections.memory import MemoryBudget
from spidersvc.connections.routes import Router
from spidersvc.content.criteria import Criteria
from spidersvc.frontier.build import frontier_for
from spidersvc.job import folder
from spidersvc.job.control import Control
from spidersvc.job.pictures import PictureWork
from spidersvc.job.readers import SMALL_PAGES_ALONE, PictureReaders, Readers
from spidersvc.job.recorder import Recorder
from spidersvc.job.retry import reopen_gaps
from spidersvc.job.samples import Samples
from spidersvc.job.spec import JobSpec
from spidersvc.job.supervisor import SupervisorLink
from spidersvc.journal.database import Journal
from spidersvc.journal.gaps import start_urls
from spidersvc.protocol.errors import ExitCode


class JobFailed(Exception):
    """The job could not be set up, through no fault of its arguments."""


class Job:
    def __init__(self, spec: JobSpec) -> None:
        """Take the folder, and begin or resume its journal. Raises BadInput or JobFailed."""
        settings, urls = spec.settings, spec.arguments.urls
        self.spider, self.list_notes = spec.spider, spec.list_notes
        self.archive = spec.archive
        self.out = folder.make(spec.arguments.out, spec.spider)
        self.control = Control(self.out)
        try:
            self._lock = folder.lock(self.out)
            if spec.arguments.retry:
                self.journal, arguments = Journal(self.out), spec.arguments
                reopen_gaps(self.journal, arguments)
            else:
                self.journal, arguments = folder.open_journal(self.out, spec.spider, spec.arguments)
            if spec.credentials.needs_sites and not self.journal.is_new:
                spec.credentials.add(start_urls(self.journal))  # A retry or a part is given none.
                if arguments.retry and not self.journal.facts.is_partial:
                    spec.credentials.check()
            arguments = arguments.with_login_spelt_out()
            self.arguments = arguments.model_copy(update={"urls": []})  # The journal has them.
            self.frontier = frontier_for(self.journal, self.arguments)
            if arguments.read_images and self.journal.sights.are_awaited():
                self.frontier.reopen_gaps(lambda row: row["rule"] == "pictures_pending")
            self.keeper: Keeper | None = None
            if arguments.keep_pages:
                self.keeper = Keeper(self.out, spec.spider, arguments, self.journal.is_new)
                self.keeper.tokens = spec.credentials.tokens
            self.recorder = Recorder(self.frontier, self.control, self.keeper)
            if self.journal.is_new:
                self.frontier.seed(urls)
            if self.archive:
                self._take_from(self.archive, all_pages=self.journal.is_new and not urls)
            self.journal.commit()
        except (sqlite3.Error, OSError) as error:
            raise JobFailed(self.control.describe(error)) from None

        descriptor = settings["SUPERVISOR_FD"]
        supervised = descriptor is not None
        self.supervisor = SupervisorLink(int(descriptor), self.control) if supervised else None
        guarded = settings.getbool("ADDRESS_GUARD")
        guard = AddressGuard(settings.getlist("ALLOWED_NETWORKS")) if guarded else None
        self.credentials = spec.credentials
        self.router = Router(spec.proxies, self.credentials, guard)
        shared_limit = None if arguments.is_offline else self.supervisor
        self.limiter = Limiter(settings, shared_limit, self.journal.facts.pauses)
        self.admission = Admission(settings, self.limiter, getattr(arguments, "sitemaps", False))
        self.memory = MemoryBudget(settings.getint("MEMORY_BUDGET"))
        self.readers = Readers(
            Criteria.of(arguments), settings.getfloat("READ_TIMEOUT"), self.memory
        )
        self.readers.tokens = self.credentials.tokens
        self.samples = Samples(
            self.journal.samples, self.recorder.requested, self.readers, self.control
        )
        self.pictures: PictureWork | None = None
        if (criteria := self.readers.criteria).reads_pictures:
            lookers = PictureReaders(criteria, settings.getfloat("READ_TIMEOUT"), self.memory)
            parts = self.journal.sights, self.recorder, self.memory, self.keeper, self.archive
            self.pictures = PictureWork(self.readers, lookers, *parts)
        # A supervised job is forked with all loaded, so it has no idle time to use.
        if not supervised and (len(urls) > SMALL_PAGES_ALONE or arguments.follows_links):
            self.readers.start_early()

    def _take_from(self, archive: Archive, all_pages: bool) -> None:
        facts = self.journal.facts
        facts.captured, facts.logins = archive.captured(), archive.logins
        facts.shortfalls += [damage for damage in archive.damage if damage not in facts.shortfalls]
        if all_pages and facts.job and not self.arguments.follows_links:
            self.frontier.seed(archive.pages())
            facts.job["url_count"] = self.journal.urls.last_id()

    @property
    def exit_code(self) -> int:
        summary = self.recorder.summary
        return ExitCode.FAILED if self.control.error or not summary else summary["exit_code"]

    @property
    def resumable(self) -> bool:
        summary = self.recorder.summary
        return not summary or summary["ending"] in ("interrupted", "failed")

    def close(self) -> None:
        self.readers.close()
        for part in (self.pictures, self.keeper, self.archive):
            if part:
                part.close()
        self.journal.close()
        os.close(self._lock)


class JobComponent:
    """A Scrapy component that is given the spider's job, to take the parts that it needs."""

    def __init__(self, crawler: Crawler, job: Job) -> None:
        raise NotImplementedError

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler, crawler.spider.job)  # type: ignore[union-attr]
