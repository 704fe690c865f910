"""What a job needs from its journal to go on after a gap."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

import orjson

from spidersvc.journal.database import Journal
from spidersvc.journal.entries import Entry, Found, State, packed_row
from spidersvc.journal.evidence import findings_in
from spidersvc.journal.judgements import fetched_row
from spidersvc.journal.rows import Sent
from spidersvc.journal.schema import ENTRY_COLUMNS
from spidersvc.journal.sites import WITHOUT_JUDGEMENT
from spidersvc.journal.sql import json_field
from spidersvc.journal.transfer import list_restored
from spidersvc.protocol.rows import Row

_FORGET = ("DELETE FROM rows WHERE id = ?", "DELETE FROM evidence WHERE id = ?")


def pages_read(
    journal: Journal, origin: str, most: int
) -> list[tuple[tuple[str | None, int | None] | None, str]]:
    """Some URLs of an origin that answered with a page of their own.

    Before each stand its title and number of words, unless scripts or a redirect had a part in it.
    """
    # `0` is the character after `/`.
    query = (
        "SELECT url, hops, row FROM urls JOIN rows USING (id) "
        "WHERE url >= ?1 || '/' AND url < ?1 || '0' "
        f"AND outcome = 'ok' AND {json_field('row', 'final_url')} = url LIMIT ?2"
    )
    pages = []
    for url, hops, stored in journal.db.execute(query, (origin, most)):
        row = orjson.loads(stored)
        pages.append((None if hops or row["rendered"] else (row["title"], row["words"]), url))
    return pages


def forget_fetch(journal: Journal, entry: Entry, state: State) -> None:
    """Delete the entry's row and what was read there."""
    if row := journal.rows.of(entry):
        journal.rows.add_to_tally(entry.url, row, -1)
    for statement in (
        *_FORGET,
        "DELETE FROM lookalikes WHERE url = (SELECT url FROM urls WHERE id = ?)",
        f"UPDATE urls SET state = {state}, note = {WITHOUT_JUDGEMENT} WHERE id = ?",
    ):
        journal.db.execute(statement, (entry.id,))


def start_urls(journal: Journal) -> Iterator[str]:
    return journal.db.column("SELECT url FROM urls WHERE found_on IS NULL AND NOT sitemap_of")


def forget_gaps(journal: Journal, is_gap: Callable[[Row], bool]) -> set[int]:
    """Delete the rows that are gaps, and what was read there. Returns their sites.

    A listed URL of no site is queued again. The counters are made anew from the other rows.
    """
    db, counters = journal.db, journal.facts.tally
    counters.fetched = counters.failed = counters.matches = 0
    gaps, sites = [], set()
    for number, url, site, stored in db.execute(
        "SELECT id, url, site, row FROM whole_rows JOIN urls USING (id)"
    ):
        if is_gap(row := orjson.loads(stored)):
            gaps.append((number,))
            sites.add(site)
        else:
            journal.rows.count_fetch(row)
            journal.rows.add_to_tally(url, row)
    for statement in (
        *_FORGET,
        f"UPDATE urls SET state = {State.QUEUED}, note = {WITHOUT_JUDGEMENT} "
        "WHERE id = ? AND site = 0 AND host NOT NULL",
    ):
        db.executemany(statement, gaps)
    return sites


def set_checks_aside(journal: Journal) -> None:
    """Undo the joining of the URLs outside all sites, but keep the rows of those checked."""
    outside = "site = 0 AND found_on NOT NULL"
    journal.db.execute(
        f"UPDATE urls SET state = {State.FORGOTTEN}, depth = 1 << 60 "
        f"WHERE {outside} AND state = {State.FETCHED} AND id IN (SELECT id FROM rows)"
    )
    _delete(journal, f"{outside} AND state != {State.FORGOTTEN}")


def join_outside(journal: Journal, found: Iterable[Found]) -> None:
    """Enter URLs of no site, nearest first. One that was set aside gets its new place."""
    db, aside = journal.db, f"site = 0 AND state = {State.FORGOTTEN}"
    if not db.value(f"SELECT 1 FROM urls WHERE {aside}"):
        journal.urls.add(found)
        return
    for each in found:
        if number := db.value(f"SELECT id FROM urls WHERE url = ? AND {aside}", each.url):
            db.execute(
                f"UPDATE urls SET (state, depth, hops, found_on) = ({State.FETCHED}, ?, ?, ?), "
                "note = coalesce(note, ?) WHERE id = ?",
                (each.depth, each.hops, each.found_on, each.stored_note, number),
            )
            db.execute(f"UPDATE rows SET final = {Sent.STALE} WHERE id = ?", (number,))
        else:
            journal.urls.add([each])
    _delete(journal, aside)


@contextmanager
def showing_all_that_was_read(journal: Journal) -> Iterator[None]:
    """For the files of a job that was stopped. They also list the pages that a retry has not come
    to again, and the pages with a match whose rows were waiting to be compared with others."""
    journal.db.execute("SAVEPOINT showing")
    try:
        list_restored(journal)
        query = f"SELECT {ENTRY_COLUMNS}, packed FROM urls JOIN evidence USING (id) "
        query += f"WHERE state = {State.FETCHED} AND NOT sitemap_of "
        query += "AND id NOT IN (SELECT id FROM rows)"
        found = journal.db.execute(query)
        for entry in [Entry._make(each[:-1]) for each in found if findings_in(each[-1])[0]]:
            row = fetched_row(journal, entry)
            journal.rows.write(entry.id, row["outcome"], packed_row(row), Sent.NO)
        yield
    finally:
        journal.db.execute("ROLLBACK TO showing")
        journal.db.execute("RELEASE showing")


def _delete(journal: Journal, condition: str) -> None:
    for table in ("rows", "evidence", "urls"):
        journal.db.execute(
            f"DELETE FROM {table} WHERE id IN (SELECT id FROM urls WHERE {condition})"
        )
