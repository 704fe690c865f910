"""Which job starts next: scrapyd's spider queue and poller."""

import itertools
from bisect import insort
from collections import Counter
from collections.abc import Callable
from typing import Any

from scrapyd.poller import QueuePoller

from spidersvc.protocol.jobs import PROJECT
from spidersvc.server.jobs import Jobs, ServiceJob


class FairQueue:
    """Clients take turns. The queue is not stored: each start fills it with unfinished jobs."""

    def __init__(self, jobs: Jobs, slots: Callable[[], int], max_running: int) -> None:
        self._jobs, self.slots, self._max_running = jobs, slots, max_running
        self._waiting: dict[str, list[ServiceJob]] = {}
        self._running: Counter[str] = Counter()
        self._holders: set[ServiceJob] = set()  # the jobs that hold a slot
        self._starts = itertools.count(1)
        self._last_start: dict[str, int] = {}

    def add(self, name: str, priority: float, *, _job: str) -> None:
        """The signature is scrapyd's. `_job` is the job's key."""
        job = self._jobs.live[_job]
        line = self._waiting.setdefault(job.client, [])
        insort(line, job, key=lambda each: (-each.priority, each.created))

    def pop(self) -> ServiceJob | None:
        """The next job, which counts as running until `done`."""
        slots = self.slots()
        # Jobs may run for hours, so the last slots are kept for clients that have none.
        crowded = slots - self._running.total() <= slots // 4
        most = 1 if crowded else self._max_running
        # The jobs of a series run one at a time.
        busy = {job.series for job in self._holders if job.series}
        firsts = (
            next((job for job in line if job.series not in busy), None)
            for client, line in self._waiting.items()
            if self._running[client] < most
        )
        if not (job := min(filter(None, firsts), key=self._rank, default=None)):
            return None
        self.remove(job)
        self._holders.add(job)
        self._running[job.client] += 1
        self._last_start[job.client] = next(self._starts)
        return job

    def _rank(self, job: ServiceJob) -> tuple[float, int, int]:
        return -job.priority, self._running[job.client], self._last_start.get(job.client, 0)

    def done(self, job: ServiceJob) -> None:
        self._holders.discard(job)
        self._running -= Counter([job.client])

    def remove(self, job: ServiceJob) -> bool:
        line = self._waiting.get(job.client, [])
        if job not in line:
            return False
        line.remove(job)
        if not line:
            del self._waiting[job.client]
        return True


class Poller(QueuePoller):
    def poll(self) -> Any:
        # Unlike the stock poller, it lets the queue hold jobs back while a slot is free.
        while self.dq.waiting and (job := self.queues[PROJECT].pop()):
            self.dq.put(job)
