"""The frontier of a plain list of URLs, which is all that `search` needs."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator

from spidersvc.frontier.urls import listed_identity, origin_of, shown, with_scheme
from spidersvc.journal.database import Journal
from spidersvc.journal.entries import Entry, Found, Reading, Site, State, packed
from spidersvc.journal.gaps import forget_gaps
from spidersvc.protocol.rows import Row


def _listed(typed: str) -> Found:
    try:
        url = listed_identity(typed)
    except ValueError as error:
        return Found(shown(typed), 0, None, State.BAD, stored_note=packed({"detail": str(error)}))
    note = None if typed == url else packed({"listed": shown(with_scheme(typed))})
    return Found(url, 0, origin_of(url).host, State.QUEUED, stored_note=note)


class Frontier:
    def __init__(self, journal: Journal) -> None:
        self.journal = journal
        self.open = 0  # entries that are queued or being fetched
        self._newly_queued: list[str] = []
        self._due: deque[Iterator[tuple[Entry, Row]]] = deque()

    def seed(self, listed: Iterable[str]) -> None:
        """Add start URLs, any number of times before `start`. Known ones change nothing.

        A cluster's part takes none: it was given its share of them when it was made.
        """
        if not self.journal.facts.is_partial:
            self._add_starts(map(_listed, listed))

    def reopen_gaps(self, is_gap: Callable[[Row], bool]) -> None:
        """Before `start`: have the rows that are gaps fetched again."""
        forget_gaps(self.journal, is_gap)

    def start(self) -> None:
        """Go on from wherever the journal is."""
        self._reopen()
        self._due.append(self._unfinished(0))

    @property
    def has_newly_queued(self) -> bool:
        return bool(self._newly_queued)

    def newly_queued_hosts(self) -> list[str]:
        """The hosts that have got entries to `take` since the last call."""
        hosts, self._newly_queued = self._newly_queued, []
        return hosts

    def take(self, host: str, most: int) -> list[Entry]:
        return self.journal.urls.take(host, most)

    def give_back(self, entries: Iterable[Entry]) -> None:
        self.journal.urls.set_state(State.QUEUED, entries)

    def must_wait(
        self, entry: Entry, row: Row | None = None, reading: Reading | None = None
    ) -> bool:
        """Whether the entry's row could still change, and so is not for the pipelines yet."""
        return False

    def settle(self, entry: Entry, row: Row, reading: Reading, final: bool = True) -> None:
        """Record the end of a fetch."""
        self.open -= 1
        self.journal.urls.set_state(State.FETCHED, (entry,))
        self.journal.rows.add_to_tally(entry.url, row)
        if not reading.redirect:
            self.journal.rows.write(entry.id, row, final)
        if entry.site or reading.passages:
            self.journal.readings.write(entry, reading, row)

    def follow(self, urls: Iterable[str]) -> None:
        """Add URLs that are in no site, while the job runs."""
        for url in urls:
            if self.journal.urls.add([_listed(url)]):
                self.open += 1
                self._newly_queued.append(origin_of(url).host)

    def next_due(self) -> tuple[Entry, Row] | None:
        """A row that needs no fetch, or that had to wait. `store` it before taking the next."""
        while self._due:
            if due := next(self._due[0], None):
                return due
            self._due.popleft()
        return None

    def store(self, entry: Entry, row: Row) -> None:
        if entry.state != State.FETCHED:
            self.journal.rows.add_to_tally(entry.url, row)
        self.journal.rows.write(entry.id, row, final=True)

    @property
    def has_due(self) -> bool:
        return bool(self._due)

    @property
    def finished(self) -> bool:
        return not self.open and not self._due

    def counts(self) -> tuple[int, int]:
        """How many URLs are known, and how many of them are still to be fetched."""
        return self.journal.urls.last_id(), self.open

    # What a cluster asks, to split a job and put it together. A plain list has no sites.

    def unfinished_groups(self) -> list[list[Site]]:
        """The sites that have not ended. Those of one group have to run in one process."""
        return []

    def sites_near(self, url: str) -> list[Site]:
        """The sites whose scope an off-site URL may be in."""
        return []

    def admit(self, sites: list[Site]) -> None:
        """Take in imported sites, and join them with those that they turn out to overlap."""

    def _add_starts(self, starts: Iterable[Found]) -> None:
        self.journal.urls.add(starts)

    def _reopen(self) -> None:
        self.journal.urls.requeue_taken()
        queued = self.journal.urls.queued_by_host()
        self.open = sum(queued.values())
        self._newly_queued += queued

    def _unfinished(self, site: int) -> Iterator[tuple[Entry, Row]]:
        """The rows that a site's entries still lack, leaving out those yet to be fetched."""
        for entry, held, was_sent in self.journal.rows.unfinished(site):
            row = self._late_row(entry, held)
            if was_sent and entry.state == State.FETCHED:
                self.journal.rows.write(entry.id, row, final=True)
            else:
                yield entry, row

    def _late_row(self, entry: Entry, held: Row | None) -> Row:
        return entry.row("bad_url", entry.note["detail"])
