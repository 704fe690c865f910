"""One budget for the memory that a job's pages take, while they arrive and while they are read."""

# A page's tree and texts take up to about this many times its size.
READING_FACTOR = 30


class MemoryBudget:
    """A tenth is for bodies and three quarters for reading; the rest is for the job itself.

    One download and one reading may always go on, so that a job never stands still.
    """

    def __init__(self, total: int) -> None:
        self.total = total
        self._for_bodies, self._for_reading = total // 10, total * 3 // 4
        self.arriving = 0  # bytes of the downloads in flight
        self.waiting = 0  # bytes of the bodies that are with the readers

    def may_download(self, is_first: bool) -> bool:
        return self.arriving + self.waiting < self._for_bodies or (is_first and not self.waiting)

    def may_read(self, in_hand: int, size: int) -> bool:
        """Whether workers that have `in_hand` bytes to read may be given a body of this size."""
        return not in_hand or (in_hand + size) * READING_FACTOR <= self._for_reading
