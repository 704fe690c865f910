"""Starts, resumes, stops and concludes jobs: scrapyd's launcher."""

import asyncio
import contextlib
import logging
import time
from dataclasses import dataclass

from twisted.application.service import Service

from spidersvc.execution.executor import Died, Executor
from spidersvc.protocol.errors import BadInput
from spidersvc.protocol.events import Progress
from spidersvc.protocol.jobs import JobOutcome
from spidersvc.server import background
from spidersvc.server.conclusion import Conclusion
from spidersvc.server.eggs import EggStorage
from spidersvc.server.jobs import Jobs, ServiceJob
from spidersvc.server.queue import FairQueue, Poller

MAX_RESTARTS = 3
RESTART_PAUSE = 0.25
REDEPLOY_POLL_SECONDS = 0.5

log = logging.getLogger(__name__)


class RunningJob:
    """A job that holds a slot, and the executor's Watcher for it."""

    def __init__(self, launcher: "Launcher", job: ServiceJob) -> None:
        self.job, self._launcher, self._jobs = job, launcher, launcher.jobs
        self.stop = asyncio.Event()

    def progress(self, progress: Progress) -> None:
        self.job.progress = progress
        self._jobs.announce(self.job, "progress")
        limit = self._launcher.max_pages
        if progress["fetched"] - self.job.fetched_before > limit:
            self._launcher.over_quota(self.job, f"{limit:,} pages per job")

    def waiting(self, reason: str | None) -> None:
        if reason != self.job.waiting:
            self.job.waiting = reason
            self._jobs.announce(self.job, "state")

    def process(self, pid: int) -> None:
        self.job.pid = pid


@dataclass(eq=False)
class Launcher(Service):
    jobs: Jobs
    eggs: EggStorage
    queue: FairQueue
    poller: Poller
    executor: Executor
    conclusion: Conclusion
    max_pages: int

    name = "launcher"

    def __post_init__(self) -> None:
        self.processes: dict[str, RunningJob] = {}
        self._tasks: set[asyncio.Task[None]] = set()
        self._asking = self.closing = False

    def startService(self) -> None:
        super().startService()
        if (egg := self.eggs.get()) and self.eggs.is_outdated(egg.digest):
            log.warning("No job can run: %s", egg.outdated_message())
        for job in self.jobs.live.values():
            if job.outcome:
                continue
            if job.stopped_as:
                background.start(self.conclusion.conclude(job, None))
            else:
                self.queue.add(job.spider, job.priority, _job=job.key)
        self.dispatch()

    def dispatch(self) -> None:
        self._ask_for_job()
        self.poller.poll()

    def _ask_for_job(self) -> None:
        if not self._asking and not self.closing and len(self.processes) < self.queue.slots():
            self._asking = True
            self.poller.next().addCallback(self._launch)

    def _launch(self, job: ServiceJob) -> None:
        self._asking = False
        if self.closing:
            return
        job.running = True
        run = self.processes[job.key] = RunningJob(self, job)
        if job.stopped_as:  # It was cancelled while its retry was being stored.
            run.stop.set()
        task = background.start(self._hold_slot(run))
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        self._ask_for_job()

    async def _hold_slot(self, run: RunningJob) -> None:
        job = run.job
        try:
            try:
                failure = await self._execute(run)
            except Exception as error:
                log.exception("Job %s could not be run", job.key)
                failure = f"The service could not run the job: {type(error).__name__}."
            job.pid = job.waiting = None
            if self.closing:
                await self.jobs.save(job)
            else:
                await self.conclusion.conclude(job, failure)
        finally:
            del self.processes[job.key]
            self.queue.done(job)
            self.dispatch()

    async def _execute(self, run: RunningJob) -> str | None:
        """Run the job until it ends or is stopped. Return why it failed, if it did."""
        job = run.job
        if not await self._choose_egg(run):
            return None
        job.started = job.started or time.time()
        await self.jobs.save(job)
        log.info("Job %s of client %s is running as %s", job.name, job.client, job.key)
        self.jobs.announce(job, "state")
        while not run.stop.is_set():
            try:
                await self.executor.run(self.jobs.assignment(job), run, run.stop)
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
                await self.jobs.save(job)
                self.jobs.announce(job, "state")
                await asyncio.sleep(RESTART_PAUSE * job.restarts)
        return None

    async def _choose_egg(self, run: RunningJob) -> bool:
        """Give a new job the default version, and a job with an outdated egg its replacement.

        An outdated egg may hold the operator's own components, so the job waits until the
        operator has replaced or deleted it. False if the job was stopped meanwhile.
        """
        job, eggs = run.job, self.eggs
        if (job.started or job.egg) and not eggs.is_outdated(job.egg):
            return True
        while not run.stop.is_set():
            egg = eggs.get(job.version)
            if not egg or eggs.is_outdated(egg.digest):
                egg = eggs.get()
            if not egg or not eggs.is_outdated(egg.digest):
                job.version, job.egg = (egg.version, egg.digest) if egg else (None, None)
                run.waiting(None)
                return True
            run.waiting(f"It cannot go on: {egg.outdated_message()}.")
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(run.stop.wait(), REDEPLOY_POLL_SECONDS)
        return False

    def stop(
        self, job: ServiceJob, outcome: JobOutcome, why: str | None = None
    ) -> asyncio.Task[None]:
        """End a job for good. The returned task is done once that is stored."""
        if not job.stopped_as and not job.outcome:
            job.stopped_as, job.details.error = outcome, why
            if run := self.processes.get(job.key):
                run.stop.set()
            elif self.queue.remove(job):
                background.start(self.conclusion.conclude(job, None))
        return background.start(self.jobs.save(job))

    def over_quota(self, job: ServiceJob, quota: str) -> None:
        if not job.stopped_as:
            self.stop(job, "incomplete", f"The job was stopped at the service's quota of {quota}.")

    async def drain(self) -> None:
        """Stop all jobs in such a way that the next start resumes them."""
        self.closing = True
        for run in self.processes.values():
            run.stop.set()
        if self._tasks:
            await asyncio.wait(self._tasks, timeout=10)
