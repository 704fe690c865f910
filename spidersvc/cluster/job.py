"""Takes one job through its rounds: it is split into parts, which run and are merged again."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable
from contextlib import aclosing, suppress
from time import monotonic
from typing import Any, TypeVar

from spidersvc.cluster.attempt import Attempt, Order
from spidersvc.cluster.channel import Lost
from spidersvc.cluster.connection import SchedulerConnection
from spidersvc.cluster.parts.folders import Part, Round
from spidersvc.cluster.progress import combined
from spidersvc.cluster.slots import SlotAllocator
from spidersvc.execution.executor import Assignment, Died, Watcher
from spidersvc.execution.forker import Forker
from spidersvc.protocol.events import Progress

BUSY = "All of the cluster's workers are busy."

_TICK_SECONDS = 0.25
_BUSY_AFTER = 2.0
# Workers often come several at once, and a job that is about to end is best left alone.
_REGROUP_AFTER = 2.0
_TASK_SECONDS = 24 * 3600

T = TypeVar("T")


async def run_task(forker: Forker, assignment: Assignment, name: str, **values: Any) -> Any:
    function = f"spidersvc.cluster.parts.tasks:{name}"
    return await forker.call(
        assignment.egg, function, _TASK_SECONDS, folder=assignment.folder, **values
    )


async def unless(event: asyncio.Event, work: Awaitable[T]) -> T | None:
    """The result of `work`, which is cancelled if the event comes first."""
    task, waiter = asyncio.ensure_future(work), asyncio.create_task(event.wait())
    try:
        await asyncio.wait([task, waiter], return_when=asyncio.FIRST_COMPLETED)
    finally:
        waiter.cancel()
        task.cancel()
        await asyncio.wait([task])
    return None if task.cancelled() else task.result()


class ClusterJob:
    def __init__(
        self,
        order: Order,
        watcher: Watcher,
        forker: Forker,
        connection: SchedulerConnection,
        allocator: SlotAllocator,
        fair_share: Callable[[], int],
    ) -> None:
        self._order, self._assignment = order, order.assignment
        self._watcher, self._forker = watcher, forker
        self._connection, self._allocator, self._fair_share = connection, allocator, fair_share
        self._round: Round | None = None
        self._progress: Progress | None = None
        self._attempts: set[Attempt] = set()
        self._stopped = asyncio.Event()
        self._round_over = asyncio.Event()  # no part is to start any more
        self._fewest_slots = 0  # the cluster's lowest number of slots in this round
        self._unstarted = 0  # parts that wait for one of the job's slots
        self._unplaced = 0  # parts that have a slot, and wait for a worker
        self._moved = monotonic()  # when the current wait for a worker began
        self._settled = monotonic()  # since when a new split would have helped
        self._ticked = monotonic()

    def stop(self) -> None:
        self._stopped.set()
        self._end_round(Attempt.stop)

    async def run(self) -> None:
        """Until the result files are written, or the parts are back after `stop`."""
        ticker = asyncio.create_task(self._tick_forever())
        try:
            regroup = False
            while (current := await unless(self._stopped, self._advance(regroup))) is not None:
                self._round = current
                if not current["parts"] or self._stopped.is_set():
                    break
                await self._run_round(part for part in current["parts"] if not part["finished"])
                regroup = True
        finally:
            ticker.cancel()
            self._tick()

    async def _advance(self, regroup: bool) -> Round:
        if not regroup:
            # The job is split to fit the workers.
            self._unplaced += 1
            try:
                await self._connection.ready.wait()
            finally:
                self._unplaced -= 1
        self._tick()
        await asyncio.to_thread(self._order.log.add, None, ())
        self._fewest_slots, assignment = self._connection.slots, self._assignment
        values = {
            "spider": assignment.spider,
            "proxy": assignment.proxy,
            "wanted": self._fair_share(),
        }
        return await run_task(self._forker, assignment, "advance", regroup=regroup, **values)

    async def _run_round(self, unfinished: Iterable[Part]) -> None:
        parts, key = list(unfinished), self._assignment.key
        self._round_over.clear()
        self._unstarted, self._moved, self._settled = len(parts), monotonic(), monotonic()
        runs = []

        async def start_all() -> None:
            for part in parts:
                await self._allocator.take(key)
                runs.append(asyncio.create_task(self._run_part(part)))
                runs[-1].add_done_callback(lambda _: self._allocator.give_back(key))
                self._unstarted -= 1

        await unless(self._round_over, start_all())
        errors = await asyncio.gather(*runs, return_exceptions=True)
        self._round_over.set()
        if error := next(filter(None, errors), None):
            raise error

    def _end_round(self, how: Callable[[Attempt], None]) -> None:
        self._round_over.set()
        for attempt in self._attempts:
            how(attempt)

    async def _run_part(self, part: Part) -> None:
        try:
            try:
                await self._until_back(part)
            except Died:
                # Try this part once more: restarting the whole job would stop the others too.
                await self._until_back(part)
        except Exception:
            self._end_round(Attempt.drain)
            raise

    async def _until_back(self, part: Part) -> None:
        async with aclosing(self._connection.places()) as places:
            while not part["finished"] and not self._round_over.is_set():
                if await asyncio.to_thread(self._order.log.has, part["number"]):
                    restoring = run_task(
                        self._forker, self._assignment, "restore", number=part["number"]
                    )
                    await unless(self._round_over, restoring)
                self._unplaced += 1
                comm = await unless(self._round_over, anext(places))
                self._unplaced -= 1
                if comm and self._round_over.is_set():
                    comm.abort()
                elif comm:
                    self._attempts.add(attempt := Attempt(self._order, part, comm))
                    try:
                        with suppress(Lost):
                            await attempt.run()
                    finally:
                        self._attempts.discard(attempt)

    async def _tick_forever(self) -> None:
        while True:
            self._tick()
            await asyncio.sleep(_TICK_SECONDS)

    def _tick(self) -> None:
        now, reason = monotonic(), None
        if self._attempts or not self._unplaced:
            self._moved = now
        else:
            reason = self._connection.trouble or (BUSY if now - self._moved > _BUSY_AFTER else None)
        self._watcher.waiting(reason)
        self._order.log.elapsed += 0 if reason else now - self._ticked
        self._ticked = now
        if self._round:
            progress = combined(self._round, self._order.log.elapsed, self._progress)
            if progress != self._progress:
                self._watcher.progress(progress)
            self._progress = progress
        self._fewest_slots = min(self._fewest_slots, self._connection.slots or self._fewest_slots)
        if not self._would_gain_from_regrouping():
            self._settled = now
        elif now - self._settled > _REGROUP_AFTER:
            self._end_round(Attempt.drain)

    def _would_gain_from_regrouping(self) -> bool:
        """Whether a new split would use a new worker, or free a site (`has_parked_site`)."""
        if not self._round or self._unstarted or self._round_over.is_set():
            return False
        parts = self._round["parts"]
        running = [part for part in parts if not part["finished"]]
        crowded = len(running) > self._fewest_slots  # A lost worker's parts went to the others.
        too_few = self._fair_share() > len(running) and any(part["divisible"] for part in running)
        joined = self._connection.slots > self._fewest_slots
        return any(part["parked"] for part in parts) or (joined and (crowded or too_few))
