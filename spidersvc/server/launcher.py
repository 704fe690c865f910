"""Starts, resumes, stops and concludes jobs: scrapyd's launcher."""

import asyncio
import logging
import time
from typing import Any

from scrapyd.interfaces import IPoller
from twisted.application.service import Service

from spidersvc.execution.executor import Died
from spidersvc.protocol.errors import BadInput
from spidersvc.protocol.events import Progress
from spidersvc.protocol.jobs import JobOutcome
from spidersvc.server import background
from spidersvc.server.conclusion import conclude
from spidersvc.server.config import Config
from spidersvc.server.jobs import Job

MAX_RESTARTS = 3
RESTART_PAUSE = 0.25

log = logging.getLogger(__name__)


class Run:
    """A job that holds a slot, and the executor's Watcher for it."""

    def __init__(self, launcher: "Launcher", job: Job) -> None:
        self.job, self._launcher = job, launcher
        self._config = launcher.config
        self.stop = asyncio.Event()

    def progress(self, progress: Progress) -> None:
        self.job.progress = progress
        self._config.jobs.announce(self.job, "progress")
        limit = self._config.options.max_pages
        if progress["fetched"] > limit:
            self._launcher.over_quota(self.job, f"{limit:,} pages per job")

    def waiting(self, reason: str | None) -> None:
        if reason != self.job.waiting:
            self.job.waiting = reason
            self._config.jobs.announce(self.job, "state")

    def process(self, pid: int) -> None:
        self.job.pid = pid


class Launcher(Service):
    name = "launcher"

    def __init__(self, config: Config, app: Any) -> None:
        self.config, self._jobs = config, config.jobs
        self._poller = app.getComponent(IPoller)
        self.processes: dict[str, Run] = {}
        self._tasks: set[asyncio.Task[None]] = set()
        self._asking = self.closing = False

    def startService(self) -> None:
        super().startService()
        for job in self._jobs.live.values():
            if job.outcome:
                continue
            if job.stopped_as:
                background.start(conclude(self.config, job, None))
            else:
                self.config.queue.add(job.spider, job.priority, _job=job.key)
        self.dispatch()

    def dispatch(self) -> None:
        self._ask()
        self._poller.poll()

    def _ask(self) -> None:
        if not self._asking and not self.closing and len(self.processes) < self.config.slots():
            self._asking = True
            self._poller.next().addCallback(self._launch)

    def _launch(self, job: Job) -> None:
        self._asking = False
        if self.closing:
            return
        job.running = True
        run = self.processes[job.key] = Run(self, job)
        task = background.start(self._hold_slot(run))
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        self._ask()

    async def _hold_slot(self, run: Run) -> None:
        job = run.job
        try:
            try:
                failure = await self._execute(run)
            except Exception as error:
                log.exception("Job %s could not be run", job.key)
                failure = f"The service could not run the job: {type(error).__name__}."
            job.pid = job.waiting = None
            if self.closing:
                await self._jobs.save(job)
            else:
                await conclude(self.config, job, failure)
        finally:
            del self.processes[job.key]
            self.config.queue.done(job)
            self.dispatch()

    async def _execute(self, run: Run) -> str | None:
        """Run the job until it ends or is stopped. Return why it failed, if it did."""
        job = run.job
        if not job.started:
            job.started = time.time()
            if not job.egg and (egg := self.config.eggs.get()):
                job.version, job.egg = egg.version, egg.digest
            await self._jobs.save(job)
        log.info("Job %s of client %s is running as %s", job.name, job.client, job.key)
        self._jobs.announce(job, "state")
        while not run.stop.is_set():
            try:
                await self.config.executor.run(self.config.task(job), run, run.stop)
                break
            except BadInput as error:
                return f"The job was refused: {error}."
            except (Died, OSError) as cause:
                if run.stop.is_set():
                    break
                if job.restarts == MAX_RESTARTS:
                    return f"The job died {MAX_RESTARTS + 1} times. The last time, {cause}."
                log.warning("Job %s died, and is resumed", job.key)
                job.restarts, job.pid = job.restarts + 1, None
                await self._jobs.save(job)
                self._jobs.announce(job, "state")
                await asyncio.sleep(RESTART_PAUSE * job.restarts)
        return None

    def stop(self, job: Job, outcome: JobOutcome, why: str | None = None) -> asyncio.Task[None]:
        """End a job for good. The task is done once a restart would not undo that."""
        if not job.stopped_as and not job.outcome:
            job.stopped_as, job.details.error = outcome, why
            if run := self.processes.get(job.key):
                run.stop.set()
            elif self.config.queue.remove(job):
                background.start(conclude(self.config, job, None))
        return background.start(self._jobs.save(job))

    def over_quota(self, job: Job, quota: str) -> None:
        if not job.stopped_as:
            self.stop(job, "incomplete", f"The job was stopped at the service's quota of {quota}.")

    async def drain(self) -> None:
        """Stop all jobs in such a way that the next start resumes them."""
        self.closing = True
        for run in self.processes.values():
            run.stop.set()
        if self._tasks:
            await asyncio.wait(self._tasks, timeout=10)
