"""The service's periodic work: expiring results, enforcing quotas and deleting unused eggs."""

import asyncio
import contextlib
import itertools
import logging
import time
from dataclasses import dataclass

from spidersvc.execution import disk
from spidersvc.execution.forker import Forker
from spidersvc.server.clients import Clients
from spidersvc.server.eggs import EggStorage
from spidersvc.server.jobs import Jobs
from spidersvc.server.launcher import Launcher
from spidersvc.server.options import Options
from spidersvc.server.repeats import SeriesTimer

TICK_SECONDS = 0.5
SLOW_TICKS = 60
REMEMBER_SECONDS = 7 * 86_400
REMEMBER_JOBS = 1000

log = logging.getLogger(__name__)


@dataclass
class Upkeep:
    options: Options
    jobs: Jobs
    clients: Clients
    eggs: EggStorage
    launcher: Launcher
    forker: Forker
    repeats: SeriesTimer

    async def forever(self) -> None:
        last = time.monotonic()
        for tick in itertools.count():
            seconds, last = time.monotonic() - last, time.monotonic()
            try:
                await self._hold_quotas(seconds)
                await self.expire()
                await self.repeats.start_due()
                if not tick % SLOW_TICKS:
                    await self._tidy()
                # The number of slots may have grown.
                self.launcher.dispatch()
            except Exception:
                log.exception("Upkeep failed, and will be tried again")
            await asyncio.sleep(TICK_SECONDS)

    async def expire(self) -> None:
        """Also deletes the data of revoked clients, once their jobs have stopped."""
        for job in list(self.jobs.live.values()):
            revoked = not self.clients.get(job.client)
            if job.expires and (revoked or job.expires <= time.time()):
                await self.jobs.discard(job, "expired")
                if revoked:
                    await self.jobs.forget(job)
            elif revoked and not job.stopped_as:
                self.launcher.stop(job, "cancelled")
        with contextlib.suppress(OSError):  # The disk is full, and the next tick tries again.
            await self.repeats.expire()

    async def _hold_quotas(self, seconds: float) -> None:
        options = self.options
        running = [run.job for run in self.launcher.processes.values()]
        folders = [self.jobs.folder(job) for job in running]
        sizes = await asyncio.to_thread(list, map(disk.size_of, folders)) if running else []
        for job, size in zip(running, sizes, strict=True):
            if job.outcome:
                continue
            job.size = size
            job.seconds += 0 if job.waiting else seconds
            if job.seconds > options.max_run_time:
                self.launcher.over_quota(job, f"{options.max_run_time:,g} s of run time per job")
            elif self.jobs.disk(job.client) > options.max_disk:
                self.launcher.over_quota(job, f"{options.max_disk / 1e6:,g} MB of disk per client")

    async def _tidy(self) -> None:
        eggs, forker = self.eggs, self.forker
        for path in eggs.unused({job.egg for job in self.jobs.live.values()}):
            forker.drop(path)
            path.unlink()
        forker.warm(eggs.path(eggs.get()))
        forker.drop_idle()

        # So that run time counts across a crash.
        for run in list(self.launcher.processes.values()):
            await self.jobs.save(run.job)

        deadline = time.time() - REMEMBER_SECONDS
        for client, jobs in list(self.jobs.by_client.items()):
            gone = [job for job in jobs.values() if job.gone]
            spare = len(gone) - (REMEMBER_JOBS if self.clients.get(client) else 0)
            for number, job in enumerate(gone):
                if number < spare or (job.expires or 0) < deadline:
                    with contextlib.suppress(OSError):
                        await self.jobs.forget(job)
            await asyncio.sleep(0)
