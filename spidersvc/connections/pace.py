"""Finds the rate that a host accepts, from its refusals.

A host accepts a run of requests, refuses for a while, and then accepts again. Whatever kind of
limit it has, the time that this took, shared among the accepted requests, is what one costs.
"""

from dataclasses import dataclass
from typing import Literal

# What became of a request. With a URL that it had refused before, the host has either "relented",
# or "persisted" through all its tries.
Reception = Literal["accepted", "refused", "relented", "persisted"]

# For a gap, and for a pause that the host did not name.
LONGEST = 30.0
# Refusals in a row bring pauses of 1, 3, 9, 27 and 30 s, which outlast a limit by the minute.
# If those have not helped, more of them would only make a closed host take hours.
_FIRST_PAUSE = 1.0
_PATIENCE = 60.0
# The gap is kept this far above the last one, and the average one, that led to a refusal.
_OVER_LAST = 1.25
_OVER_AVERAGE = 1.1
# Each accepted request shrinks the gap to this share, but not below the floor.
_SHRINK = 0.8
# The nth accepted request in a row lowers the floor by n times this share.
_EASE = 0.0001
# The gap stays as it is until a refused request has been tried again, or for this long a run.
_DOUBTFUL_RUN = 20
# A host is like any other again after this long a run, once the gap is next to nothing.
_CALM_RUN = 100
_NO_GAP = 0.005

_TRIES = 4
_MOST_URLS = 1000


class Refusals(dict[str, int]):
    """How often a host has refused each URL since it last accepted it.

    A 503 is at first an outage. If it comes again after one has passed, it is a refusal like a 429:
    that is how nginx limits rates, unless it is told otherwise.
    """

    statuses: tuple[int, ...] = (429,)  # those that are refusals

    def reception(self, url: str, status: int) -> Reception | None:
        """None if the answer tells nothing of the host's rate."""
        if status < 500 and status != 429:
            if (times := self.pop(url, None)) == 0:
                self.statuses = 429, 503
            return "relented" if times else "accepted"
        if status not in (429, 503):
            return None
        times = self[url] = self.pop(url, 0) + (status in self.statuses)
        if len(self) > _MOST_URLS:
            del self[next(iter(self))]
        if status not in self.statuses:
            return None
        return "refused" if times < _TRIES else "persisted" if times == _TRIES else None


@dataclass(slots=True)
class Pace:
    longest: float = LONGEST
    is_slowed: bool = False  # if so, the host gets one request at a time
    gap: float = 0.0  # from the start of one request to the start of the next
    _floor: float = 0.0
    # The floor that the last refusal suggests. It counts once the host has relented, as until
    # then the refusal may be one URL's own.
    _suggested: float | None = None
    _run: int = 0  # requests accepted in a row
    _run_seconds: float = 0.0  # the sum of their gaps
    _waited: float = 0.0  # the sum of the pauses since that run
    _longest_wait: float = 0.0  # after any earlier run
    _paused_until: float = float("-inf")

    def heard(self, reception: Reception | None, asked: float, now: float) -> float:
        """Learn from an answer that `asked` for a pause, in seconds. Returns the one to make."""
        is_news = now >= self._paused_until  # Else it was sent before the last refusal came.
        if reception == "persisted":  # The rate is not the cause.
            self.gap, self._suggested = self._floor, None
        elif reception == "refused":
            return self._refused(asked, now) if is_news else asked
        elif reception:
            if self.is_slowed and is_news:
                self._accepted(reception == "relented")
            self._run += 1
        return asked

    def _refused(self, asked: float, now: float) -> float:
        self.is_slowed = True
        # Retry-After is rounded up to whole seconds, so the last of them may be too much.
        # Some hosts count a refused request and some do not, so it counts as half a one.
        too_quick = self._share(self._waited + max(asked - 1, 0), self._run + 0.5)
        self._suggested = max(too_quick, self.gap * _OVER_LAST) if self._longest_wait else 0.0
        growth = 2 * self._waited if self._waited < _PATIENCE else 0.0
        pause = max(asked, min(_FIRST_PAUSE + growth, self.longest))
        self._waited += pause
        self._paused_until = now + pause
        return pause

    def _accepted(self, relented: bool) -> None:
        if self._waited:
            # One spell of refusals may be an accident, so it gets a short gap and no floor.
            most = self.longest if self._longest_wait else _FIRST_PAUSE * _OVER_AVERAGE
            self.gap = min(self._share(self._waited, self._run), most)
            self._longest_wait = max(self._longest_wait, self._waited)
            self._run, self._run_seconds, self._waited = 0, 0.0, 0.0
        elif self._suggested is None or self._run > _DOUBTFUL_RUN:
            self.gap *= _SHRINK
        if relented:
            self._floor, self._suggested = max(self._floor, self._suggested or 0.0), None
        # No limit needs a gap far above the wait that lifts it. Refusals at random would add up.
        most = min(3 * self._longest_wait, self.longest)
        self._floor = min(self._floor * max(1 - _EASE * self._run, _SHRINK), most)
        self.gap = min(max(self.gap, self._floor), most)
        self._run_seconds += self.gap
        if self._run >= _CALM_RUN and self.gap < _NO_GAP:
            self.is_slowed = False
            self.gap = self._floor = self._longest_wait = 0.0

    def _share(self, waited: float, requests: float) -> float:
        """The gap that would have spread so many requests over the run and the wait."""
        return (self._run_seconds + waited) / max(requests, 1) * _OVER_AVERAGE
