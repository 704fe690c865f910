"""Metrics for Prometheus. No label names a client, job or host."""

import time
from collections import Counter as Tally
from collections.abc import Callable
from typing import Any, get_args

import prometheus_client as prometheus

from spidersvc.protocol.jobs import STATES, JobOutcome
from spidersvc.server.api.endpoint import Call, Reply
from spidersvc.server.api.events import OpenStreams
from spidersvc.server.clients import Clients
from spidersvc.server.jobs import Jobs, ServiceJob

SECONDS = (0.1, 0.5, 2, 10, 60, 300, 1800, 7200, 28_800)


class Metrics:
    def __init__(
        self, jobs: Jobs, clients: Clients, streams: OpenStreams, slots: Callable[[], int]
    ) -> None:
        self._jobs = jobs
        self._registry = prometheus.CollectorRegistry()
        prometheus.ProcessCollector(registry=self._registry)
        ours: dict[str, Any] = {"namespace": "spidersvc", "registry": self._registry}
        self._states = prometheus.Gauge("jobs", "Jobs whose data is here.", ["state"], **ours)
        self._ended = prometheus.Counter("jobs_ended", "Jobs that ended.", ["outcome"], **ours)
        self._pages = prometheus.Counter("pages", "Pages fetched by jobs that ended.", **ours)
        self._restarts = prometheus.Counter("job_restarts", "Restarts of jobs that ended.", **ours)
        self._seconds = prometheus.Histogram(
            "job_seconds", "Time from a job's acceptance to its end.", buckets=SECONDS, **ours
        )
        for outcome in get_args(JobOutcome):
            self._ended.labels(outcome)
        gauges = {
            "slots": ("Jobs that may run at once.", slots),
            "clients": ("Registered clients.", lambda: len(clients.by_id)),
            "event_streams": (
                "Open event streams.",
                lambda: sum(map(len, streams.by_client.values())),
            ),
            "disk_bytes": (
                "Disk used by jobs and series.",
                lambda: sum(job.size for job in self._live()) + sum(s.size for s in jobs.series),
            ),
            "oldest_pending_seconds": ("Age of the oldest pending job.", self._longest_wait),
        }
        for name, (meaning, read) in gauges.items():
            prometheus.Gauge(name, meaning, **ours).set_function(read)

    def _live(self) -> list[ServiceJob]:
        return list(self._jobs.live.values())

    def _longest_wait(self) -> float:
        now = time.time()
        return max((now - job.created for job in self._live() if job.state == "pending"), default=0)

    def count_ended(self, job: ServiceJob) -> None:
        self._ended.labels(job.outcome).inc()
        self._pages.inc(job.progress["fetched"] if job.progress else 0)
        self._restarts.inc(job.restarts)
        self._seconds.observe(time.time() - job.created)

    async def get(self, call: Call) -> Reply:
        states = Tally(job.state for job in self._live())
        for state in STATES:
            self._states.labels(state).set(states[state])
        if not call.request.is_lost:
            call.request.setHeader("Content-Type", prometheus.CONTENT_TYPE_LATEST)
            call.request.write(prometheus.generate_latest(self._registry))
            call.request.finish()
        return None
