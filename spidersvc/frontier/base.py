"""The frontier of a plain list of URLs, which is all that `search` needs."""

from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator
from operator import itemgetter

from spidersvc.evidence.fetch import Evidence
from spidersvc.frontier.files import Files
from spidersvc.journal import stand_ins
from spidersvc.journal.database import Journal
from spidersvc.journal.entries import Entry, Found, Site, State, Visit, noted, packed
from spidersvc.journal.gaps import forget_fetch, forget_gaps, join_outside, set_checks_aside
from spidersvc.journal.judgements import fetched_row
from spidersvc.journal.rows import Sent
from spidersvc.judging.rules import by
from spidersvc.protocol.rows import Row
from spidersvc.protocol.urls import listed_identity, origin_of, shown, with_scheme

# What may change in a row that has gone out. Users' pipelines may have changed any other field.
_JUDGED = itemgetter("rule", "same_as", "depth", "found_on", "sitemap_only")


def _listed(typed: str) -> Found:
    try:
        url = listed_identity(typed)
    except ValueError as error:
        note = noted(by("listed_bad_url", error))
        return Found(shown(typed), 0, None, State.BAD, stored_note=packed(note))
    as_typed = None if typed == url else packed({"listed": shown(with_scheme(typed))})
    return Found(url, 0, origin_of(url).host, State.QUEUED, stored_note=as_typed)


class Frontier:
    def __init__(self, journal: Journal, files: Files) -> None:
        self.journal, self._files = journal, files
        self.open = 0  # entries that are queued or being fetched
        self._open_by_host: Counter[str] = Counter()  # kept up only for entries without a site
        self._newly_queued: list[str] = []
        self._awaited: set[int] = set()  # the ids of entries that are yet to be amended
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
        self._set_files_aside()

    def start(self) -> None:
        """Go on from wherever the journal is."""
        self._reopen()
        for host in self.journal.lookalikes.hosts():
            if not self._open_by_host[host]:
                self._compare(host)
        self._add_files()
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

    def must_wait(self, visit: Visit) -> bool:
        """Whether its row is likely to change, and so is not for the pipelines yet."""
        return visit.entry.is_probe or self._may_move(visit.entry) or self._is_in_doubt(visit)

    def settle(self, visit: Visit, row: Row, sent: bool) -> None:
        """Record the end of a fetch. `sent` says whether its row has been through the pipelines."""
        self.open -= 1
        journal, entry = self.journal, visit.entry
        journal.evidence.write(entry.id, visit.evidence)
        journal.urls.set_state(State.UNJUDGED if entry.is_probe else State.FETCHED, (entry,))
        if not entry.is_probe:
            journal.rows.count_fetch(row)
            if sent or not self._is_in_doubt(visit):
                journal.rows.put(entry, row, sent)
            self._take_in(visit)
            if not (sent or entry.site or journal.lookalikes.of(entry.url)):
                self._due.append(self._owed([entry._replace(state=State.FETCHED)]))
        self._leave(entry)

    def settle_for_now(self, visit: Visit, row: Row) -> None:
        """Follow a page's links, but keep its row back until it is amended."""
        self._awaited.add(visit.entry.id)
        self.journal.rows.put(visit.entry, row, Sent.NO)
        self.settle(visit, row, sent=False)

    def amend(self, entry: Entry, change: Callable[[Evidence], Evidence]) -> None:
        journal = self.journal
        self._awaited.discard(entry.id)
        evidence = journal.evidence.of(entry)
        if evidence.page and evidence.page.to_read:  # An outage may have taken the fetch back.
            journal.evidence.write(entry.id, change(evidence))
        now = filter(None, map(journal.urls.get, [entry.url]))
        self._due.append(self._owed(each for each in now if each.state == State.FETCHED))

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
        if entry.state != State.FETCHED:
            self.journal.rows.put_unread(entry, row)
        elif now := self.journal.urls.get(entry.url):
            # It may have been judged while its row was in the pipelines.
            self.journal.rows.put(entry, row, Sent.YES if now == entry else Sent.STALE)

    @property
    def has_due(self) -> bool:
        return bool(self._due)

    @property
    def finished(self) -> bool:
        return not self.open and not self._due and not self._awaited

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
        if self.journal.urls.add(starts) and self.journal.facts.outside_joined:
            self._set_files_aside()

    def _set_files_aside(self) -> None:
        """Which files there are depends on the pages, and some of those are to be read anew."""
        set_checks_aside(self.journal)
        self.journal.facts.outside_joined = False

    def _add_files(self) -> None:
        """With nothing else left to fetch, enter the pages' files, or those that files load.

        A cluster's part leaves that to the service, as another part may have the file's host.
        """
        journal, facts = self.journal, self.journal.facts
        if self.open or not self._files or facts.is_partial:
            return
        if not facts.outside_joined:
            join_outside(journal, self._files.of_pages())
            facts.outside_joined = True
        elif not journal.urls.add(self._files.of_files()):
            return
        self._reopen()
        self._due.append(self._unfinished(0))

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

    def _is_in_doubt(self, visit: Visit) -> bool:
        """Whether other URLs are likely to change what it is judged to be."""
        if visit.entry.kind:
            return False
        return bool(visit.evidence.redirect) or self.journal.lookalikes.is_suspect(visit)

    def _take_in(self, visit: Visit) -> None:
        """Enter what a fetch means for other URLs."""
        if not visit.entry.kind:
            self.journal.lookalikes.add(visit)

    def _leave(self, entry: Entry) -> None:
        host = origin_of(entry.url).host
        self._open_by_host[host] -= 1
        if not self._open_by_host[host]:
            del self._open_by_host[host]
            self._compare(host)
            self._add_files()

    def _probe(self, urls: Iterable[str], site: int) -> int:
        """Have these URLs fetched, unless they have been. Returns how many are queued."""
        before = self.open
        for url in urls:
            if self.journal.urls.add_probe(url, site, host := origin_of(url).host):
                self._queued(host)
        return self.open - before

    def _compare(self, host: str) -> None:
        """Look for stand-ins among the pages of a host that has ended."""
        journal = self.journal
        if not self._probe(stand_ins.addresses_to_probe(journal, host), 0):
            probes = journal.urls.take_probes(0, host)
            if compared := stand_ins.compare(journal, host, list(probes.values())):
                self._due.append(self._owed(filter(None, map(journal.urls.get, compared))))

    def _unfinished(self, site: int) -> Iterator[tuple[Entry, Row]]:
        """The rows that a site's entries lack, but for those that wait for their host's end."""
        is_waiting = self.journal.lookalikes.of
        return self._owed(
            entry
            for entry in self.journal.rows.unfinished(site)
            if entry.state != State.FETCHED or not is_waiting(entry.url)
        )

    def _owed(self, entries: Iterable[Entry]) -> Iterator[tuple[Entry, Row]]:
        """The rows of these entries that have not gone out, or have changed since."""
        rows = self.journal.rows
        for entry in (each for each in entries if each.id not in self._awaited):
            sent = rows.sent(entry) if entry.state == State.FETCHED else None
            if sent == Sent.YES or entry.state in (State.QUEUED, State.TAKEN):
                continue
            row = self._row(entry)
            if sent and (before := rows.of(entry)) and _JUDGED(before) == _JUDGED(row):
                rows.mark(entry, Sent.YES)
            else:
                yield entry, row

    def _row(self, entry: Entry) -> Row:
        if entry.state != State.FETCHED and (judgement := entry.judgement):
            return entry.row(judgement)
        return fetched_row(self.journal, entry)
