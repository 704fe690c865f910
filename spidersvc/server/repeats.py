"""Starts each series' next run when it is due, and deletes old runs."""

import logging
import time
from dataclasses import dataclass

from spidersvc.protocol.errors import BadInput
from spidersvc.server.api.replies import Refusal
from spidersvc.server.clients import Clients
from spidersvc.server.jobs import Jobs
from spidersvc.server.options import Options
from spidersvc.server.plans import Plans
from spidersvc.server.series import Series, SeriesStore
from spidersvc.server.submissions import Submissions

log = logging.getLogger(__name__)


@dataclass
class SeriesTimer:
    options: Options
    series: SeriesStore
    jobs: Jobs
    clients: Clients
    plans: Plans
    submissions: Submissions

    def __post_init__(self) -> None:
        # The service may have died between storing a job and noting that in its series.
        for job in self.jobs.live.values():
            if series := self.series.get(job.series):
                series.last_job = max(series.last_job, job.created)

    async def start_due(self) -> None:
        async with self.series.lock:
            for series in self.series:
                due = series.due(self.options.min_interval)
                waiting = await self._start(series) if due and due <= time.time() else None
                if waiting != series.waiting:
                    series.waiting = waiting
                    self.series.announce(series)

    async def _start(self, series: Series) -> str | None:
        """Why it has to wait, if it does."""
        if self.jobs.unfinished_in(series):
            return "The next run is due, and starts when the one before it has ended."
        try:
            async with self.submissions.new_folder(series.client) as (key, folder):
                await self.submissions.add(job := self.plans.next_job(series, key, folder))
        except (Refusal, BadInput) as refusal:
            return f"The next run cannot start: {refusal}."
        except OSError as error:
            return f"The next run cannot be stored: {error.strerror or error}."
        log.info("Series %s of client %s runs again", series.name, series.client)
        series.last_job = job.created  # also if the disk is too full to save that
        await self.series.save(series)
        return None

    async def expire(self) -> None:
        """A series goes with its last run, unless it is going to run again."""
        deadline = time.time() - self.options.keep_series
        async with self.series.lock:
            for series in self.series:
                while series.runs and series.runs[0].ended < deadline:
                    await self.series.delete_run(series, series.runs[0])
                    self.series.announce(series)
                idle = not series.runs and not series.due(0) and series.last_job < deadline
                revoked = not self.clients.get(series.client)
                if revoked or (idle and not self.jobs.unfinished_in(series)):
                    await self.series.delete(series)
