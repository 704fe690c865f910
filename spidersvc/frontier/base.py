"""The queue and the rows. This is all the frontier that `search` needs."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator

import orjson

from spidersvc.frontier.entries import COLUMNS, Entry, Reading, note, shown
from spidersvc.frontier.urls import listed_identity, origin_of, with_scheme
from spidersvc.journal.database import NEEDS_PLACING, Journal, State
from spidersvc.protocol.rows import FAILED, Row

_FAILED = frozenset(FAILED)
_BATCH = 500


class Frontier:
    def __init__(self, journal: Journal) -> None:
        self.journal = journal
        self.tally: dict[str, int] = journal.fact(
            "tally", {"failed": 0, "fetched": 0, "matches": 0}
        )
        self.open = 0  # entries that are queued or being fetched
        self.depth: int | None = None
        self.on_queued: Callable[[Iterable[str]], None] = lambda hosts: None
        self._due: deque[Iterator[tuple[Entry, Row]]] = deque()

    def seed(self, listed: Iterable[str]) -> None:
        def entries() -> Iterator[tuple[str, str | None, int, bytes | None]]:
            for typed in listed:
                try:
                    url = listed_identity(typed)
                except ValueError as error:
                    yield shown(typed), None, State.BAD, note(detail=str(error))
                    continue
                as_listed = None if typed == url else note(listed=shown(with_scheme(typed)))
                yield url, origin_of(url).host, State.QUEUED, as_listed

        self.journal.executemany(
            "INSERT OR IGNORE INTO urls (url, host, state, note) VALUES (?, ?, ?, ?)", entries()
        )

    def start(self) -> None:
        """Go on from wherever the journal is."""
        self._reopen()
        self._due.append(self._unfinished(0))

    def _reopen(self) -> None:
        self.journal.execute(f"UPDATE urls SET state = {State.QUEUED} WHERE state = {State.TAKEN}")
        self._announce_queue()

    def _announce_queue(self) -> None:
        queued = f"FROM urls WHERE state = {State.QUEUED}"
        self.open = self.journal.value(f"SELECT count(*) {queued}")
        hosts = self.journal.execute(f"SELECT host {queued} GROUP BY host ORDER BY min(id)")
        self.on_queued(host for (host,) in hosts)

    def take(self, host: str, most: int) -> list[Entry]:
        found = self.journal.execute(
            f"SELECT {COLUMNS} FROM urls WHERE state = {State.QUEUED} AND host = ? "
            "ORDER BY id LIMIT ?",
            (host, most),
        )
        entries = list(map(Entry._make, found))
        self._set_state(State.TAKEN, entries)
        return entries

    def give_back(self, entries: Iterable[Entry]) -> None:
        self._set_state(State.QUEUED, entries)

    def must_wait(self, entry: Entry) -> bool:
        """Whether the entry's row could still change, and so is not for the pipelines yet."""
        return False

    def settle(self, entry: Entry, row: Row, reading: Reading, final: bool = True) -> None:
        """Record the end of a fetch."""
        self.open -= 1
        self.tally["fetched"] += row["seconds"] is not None
        self._set_state(State.FETCHED, (entry,))
        if not reading.redirect:
            self._count(entry, row)
            self._write(entry, row, final)

    def next_due(self) -> tuple[Entry, Row] | None:
        """A row that needs no fetch, or that had to wait. `store` it before taking the next."""
        while self._due:
            if due := next(self._due[0], None):
                return due
            self._due.popleft()
        return None

    def store(self, entry: Entry, row: Row) -> None:
        if entry.state != State.FETCHED:
            self._count(entry, row)
        self._write(entry, row, final=True)

    @property
    def has_due(self) -> bool:
        return bool(self._due)

    @property
    def finished(self) -> bool:
        return not self.open and not self._due

    def counts(self) -> tuple[int, int]:
        """How many URLs are known, and how many of them are still to be fetched."""
        return self.journal.value("SELECT max(id) FROM urls") or 0, self.open

    def save(self) -> None:
        self.journal.set_fact("tally", self.tally)

    def _set_state(self, state: State, entries: Iterable[Entry]) -> None:
        self.journal.executemany(
            f"UPDATE urls SET state = {state} WHERE id = ?", [(entry.id,) for entry in entries]
        )

    def _count(self, entry: Entry, row: Row) -> None:
        self.tally["failed"] += row["outcome"] in _FAILED
        # A page that is listed itself is not counted again for a URL that redirects to it.
        if row["count"] and (
            row["final_url"] == entry.url
            or not self.journal.value("SELECT 1 FROM urls WHERE url = ?", row["final_url"])
        ):
            self.tally["matches"] += row["count"]

    def _write(self, entry: Entry, row: Row, final: bool) -> None:
        self.journal.execute(
            "INSERT INTO rows (id, outcome, final, row) VALUES (?, ?, ?, ?) ON CONFLICT (id) "
            "DO UPDATE SET outcome = excluded.outcome, final = excluded.final, row = excluded.row",
            (entry.id, row["outcome"], final, orjson.dumps(row, str, orjson.OPT_NON_STR_KEYS)),
        )

    def _unfinished(self, site: int) -> Iterator[tuple[Entry, Row]]:
        """The rows that a site's entries still lack, leaving out those yet to be fetched."""
        last = 0
        while batch := self.journal.execute(
            f"SELECT {COLUMNS}, final, row FROM urls LEFT JOIN rows USING (id) "
            f"WHERE site = ? AND id > ? AND state NOT IN ({State.QUEUED}, {State.TAKEN}) "
            "AND NOT sitemap_of AND final IS NOT 1 ORDER BY id LIMIT ?",
            (site, last, _BATCH),
        ).fetchall():
            for *columns, final, held in batch:
                entry = Entry._make(columns)
                row = self._late_row(entry, held)
                if final == NEEDS_PLACING and entry.state == State.FETCHED:
                    self._write(entry, row, final=True)
                else:
                    yield entry, row
            last = entry.id

    def _late_row(self, entry: Entry, held: bytes | None) -> Row:
        return entry.row("bad_url", entry.note["detail"])
