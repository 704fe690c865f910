"""How many of the cluster's slots each running job may use."""

import asyncio
from collections import Counter
from collections.abc import Callable


class SlotAllocator:
    """A job always gets one, so that none waits for another's long parts to end. A free slot goes
    to the job that has the fewest.
    """

    def __init__(self, slots: Callable[[], int]) -> None:
        self._slots = slots
        self._taken: Counter[str] = Counter()
        self._waiting: dict[str, asyncio.Future[None]] = {}

    async def take(self, job: str) -> None:
        """Wait for a slot. A job may have only one such call waiting."""
        turn = self._waiting[job] = asyncio.get_running_loop().create_future()
        self.serve()
        try:
            await asyncio.shield(turn)
        except asyncio.CancelledError:
            if not self._waiting.pop(job, None):
                self.give_back(job)
            raise

    def give_back(self, job: str) -> None:
        self._taken -= Counter([job])
        self.serve()

    def serve(self) -> None:
        while self._waiting:
            job = min(self._waiting, key=self._taken.__getitem__)
            if self._taken[job] and self._taken.total() >= self._slots():
                return
            self._taken[job] += 1
            self._waiting.pop(job).set_result(None)
