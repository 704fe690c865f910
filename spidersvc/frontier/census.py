"""How many URLs a crawl knows and has yet to fetch, as often as progress asks."""

from time import monotonic, process_time

from spidersvc.journal.database import Journal

# Counting a million URLs takes a while, so it may use one part in this many of the time.
_RARELY = 200


class Census:
    def __init__(self, journal: Journal) -> None:
        self._urls, self._facts = journal.urls, journal.facts
        self._found = self._done = self._fetches_since = 0
        self._was_joined: bool | None = None
        self._next_count = 0.0

    def count_fetch(self) -> None:
        self._fetches_since += 1

    def counts(self, still_open: int) -> tuple[int, int]:
        """Between two counts, each fetch is done and each new URL is taken to be waiting."""
        joined = self._facts.outside_joined
        is_stale = self._fetches_since and (not still_open or monotonic() >= self._next_count)
        if is_stale or joined != self._was_joined:
            began = process_time()
            self._found = self._urls.count_pages() if joined else self._urls.last_id()
            self._done = self._found - still_open - (0 if joined else self._urls.count_waiting())
            self._was_joined, self._fetches_since = joined, 0
            self._next_count = monotonic() + _RARELY * (process_time() - began)
        found = self._found if joined else self._urls.last_id()
        return found, max(found - self._done - self._fetches_since, still_open)
