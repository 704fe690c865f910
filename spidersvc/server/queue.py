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
        ready = [client for client in self._waiting if self._running[client] < most]
        if not ready:
            return None
        client = min(ready, key=self._rank)
        job = self._waiting[client][0]
        self.remove(job)
        self._running[client] += 1
        self._last_start[client] = next(self._starts)
        return job

    def _rank(self, client: str) -> tuple[float, int, int]:
        first = self._waiting[client][0]
        return -first.priority, self._running[client], self._last_start.get(client, 0)

    def done(self, job: ServiceJob) -> None:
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
