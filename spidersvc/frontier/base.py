"""The frontier of a plain list of URLs, which is all that `search` needs."""

from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator

from spidersvc.frontier.standins import StandIns
from spidersvc.frontier.verdicts import Verdicts, with_verdict
from spidersvc.journal.database import Journal
from spidersvc.journal.entries import Entry, Found, Reading, Site, State, packed
from spidersvc.journal.gaps import forget_fetch, forget_gaps
from spidersvc.protocol.rows import Row
from spidersvc.protocol.urls import listed_identity, origin_of, shown, with_scheme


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
        self._open_by_host: Counter[str] = Counter()  # kept up only for entries without a site
        self._verdicts = Verdicts(journal)
        self._stand_ins = StandIns(journal, self._verdicts)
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
        for host in self.journal.lookalikes.hosts():
            if not self._open_by_host[host]:
                self._compare(host)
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

    def must_wait(self, entry: Entry, row: Row, reading: Reading) -> bool:
        """Whether the entry's row could still change, and so is not for the pipelines yet."""
        return entry.is_probe or self._may_move(entry) or self._may_fold(entry, row, reading)

    def settle(self, entry: Entry, row: Row, reading: Reading, final: bool = True) -> None:
        """Record the end of a fetch."""
        self.open -= 1
        journal = self.journal
        if entry.is_probe:
            journal.urls.set_state(State.UNJUDGED, (entry,))
            journal.readings.write(entry, reading, None)
        else:
            journal.urls.set_state(State.FETCHED, (entry,))
            journal.rows.count_fetch(row)
            held = reading.redirect or (not final and self._may_fold(entry, row, reading))
            if not held:
                journal.rows.add_to_tally(entry.url, row)
                journal.rows.write(entry.id, row, final)
            is_compared = "likeness" in reading.identity or reading.is_detour
            if entry.site or reading.passages or held or is_compared:
                journal.readings.write(entry, reading, row if held else None)
            self._apply(entry, row, reading)
        self._leave(entry)

    def follow(self, urls: Iterable[str]) -> None:
        """Add URLs that are in no site, while the job runs."""
        for url in urls:
            if self.journal.urls.add([_listed(url)]):
                self._queued(origin_of(url).host)

    def fetch_again(self, urls: Iterable[str]) -> None:
        """Take back what these URLs answered, as their host turns out to have an outage."""
        for entry in filter(None, map(self.journal.urls.get, urls)):
            if entry.state not in (State.QUEUED, State.TAKEN):
                self._fetch_again(entry)

    def is_among_last(self, entry: Entry) -> bool:
        """Whether at most one other URL of its site, or in a plain list its host, is left."""
        return not entry.is_probe and self._open_by_host[origin_of(entry.url).host] <= 2

    def next_due(self) -> tuple[Entry, Row] | None:
        """A row that needs no fetch, or that had to wait. `store` it before taking the next."""
        while self._due:
            if due := next(self._due[0], None):
                return due
            self._due.popleft()
        return None

    def store(self, entry: Entry, row: Row) -> None:
        self._list(entry, row, final=True)

    @property
    def has_due(self) -> bool:
        return bool(self._due)

    @property
    def finished(self) -> bool:
        return not self.open and not self._due

    def counts(self) -> tuple[int, int]:
        """How many URLs are known, and how many of them are still to be fetched."""
        return self.journal.urls.last_id(), self.open

    def dominant(self) -> tuple[str, int] | None:
        """If one family of URLs makes up most of a crawl: its pattern for `exclude`, and size."""
        return None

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
        self._open_by_host = Counter(queued)
        self._newly_queued += queued

    def _queued(self, host: str) -> None:
        self.open += 1
        self._open_by_host[host] += 1
        self._newly_queued.append(host)

    def _fetch_again(self, entry: Entry) -> None:
        forget_fetch(self.journal, entry, State.QUEUED)
        self._queued(origin_of(entry.url).host)

    def _may_move(self, entry: Entry) -> bool:
        """Whether the entry may yet get another depth or `found_on`."""
        return False

    def _may_fold(self, entry: Entry, row: Row, reading: Reading) -> bool:
        """Whether a page that has just been read may yet get a verdict."""
        return self._stand_ins.suspects(entry, row, reading)

    def _apply(self, entry: Entry, row: Row, reading: Reading) -> None:
        """Draw the consequences of a fetch."""
        if url := self._stand_ins.add(entry, row, reading):
            self._due.append(self._cleared([url]))

    def _leave(self, entry: Entry) -> None:
        host = origin_of(entry.url).host
        self._open_by_host[host] -= 1
        if not self._open_by_host[host]:
            del self._open_by_host[host]
            self._compare(host)

    def _probe(self, urls: Iterable[str], site: int) -> int:
        """Have these URLs fetched, unless they have been. Returns how many are queued."""
        before = self.open
        for url in urls:
            if self.journal.urls.add_probe(url, site, host := origin_of(url).host):
                self._queued(host)
        return self.open - before

    def _compare(self, host: str) -> None:
        """Look for stand-ins among the pages of a host that has ended."""
        if not self._probe(self._stand_ins.addresses_to_probe(host), 0):
            probes = self.journal.urls.take_probes(0, host)
            if compared := self._stand_ins.judge(host, list(probes.values())):
                self._due.append(self._cleared(compared))

    def _cleared(self, urls: list[str]) -> Iterator[tuple[Entry, Row]]:
        """The rows of those pages that were held and need be no longer.

        A site's rows with a verdict wait for its end: a duplicate may yet turn out to be a wall.
        """
        for entry in filter(None, map(self.journal.urls.get, urls)):
            is_ready = entry.state == State.FETCHED and not (entry.site and "outcome" in entry.note)
            if is_ready and not self.journal.rows.has(entry) and not self._stand_ins.holds(entry):
                row = self._late_row(entry, None)
                if self._may_move(entry):
                    self._list(entry, row, final=False)
                else:
                    yield entry, row

    def _list(self, entry: Entry, row: Row, final: bool) -> None:
        """Write a row that was made from the journal."""
        journal = self.journal
        if entry.state != State.FETCHED:
            journal.rows.write_unread(entry, row)
            journal.rows.add_to_tally(entry.url, row)
            return
        is_new = not journal.rows.has(entry)
        journal.rows.write(entry.id, row, final)
        if is_new and (now := journal.urls.get(entry.url)):
            journal.rows.add_to_tally(entry.url, row)
            judged = with_verdict(row, now.note)
            if (judged["outcome"], judged["missed"]) != (row["outcome"], row["missed"]):
                self._verdicts.give(now, now.note)  # It came while the row was in the pipelines.
            elif "outcome" not in now.note:
                journal.readings.release(entry)

    def _unfinished(self, site: int) -> Iterator[tuple[Entry, Row]]:
        """The rows that a site's entries still lack, leaving out those yet to be fetched."""
        for entry, held, was_sent in self.journal.rows.unfinished(site):
            if entry.state == State.FETCHED and not held and self.journal.lookalikes.of(entry.url):
                continue  # It comes when its host has ended.
            row = self._late_row(entry, held)
            if was_sent and entry.state == State.FETCHED:
                self.journal.rows.write(entry.id, row, final=True)
            else:
                yield entry, row

    def _late_row(self, entry: Entry, held: Row | None) -> Row:
        if entry.state != State.FETCHED:
            return entry.row("bad_url", entry.note["detail"])
        row = held or self.journal.readings.held_row(entry)
        assert row
        return entry.place(held or with_verdict(row, entry.note))
