"""Reading what a part has fetched, and entering that in an older copy of its journal."""

from collections.abc import Iterable

import orjson

from spidersvc.cluster.parts.rowlog import Fetched
from spidersvc.frontier.base import Frontier
from spidersvc.frontier.urls import origin_of
from spidersvc.journal.database import Journal, State
from spidersvc.protocol.rows import FAILED


def last_position(journal: Journal) -> int:
    return int(journal.value("SELECT max(position) FROM rows") or 0)


def fetched_after(journal: Journal, position: int, most_bytes: int) -> tuple[list[Fetched], int]:
    """Rows of pages, and the position to go on from.

    Rows that cost no request wait for the end of the job, as another part may yet change them.
    So do redirects and the members of a loop of them, whose rows depend on each other.
    """
    found: list[Fetched] = []
    for at, *columns in journal.execute(
        "SELECT position, url, site, hops, final, rows.row, links "
        "FROM rows CROSS JOIN urls USING (id) LEFT JOIN readings USING (id) "
        f"WHERE position > ? AND state = {State.FETCHED} AND redirect IS NULL "
        "AND json_extract(CAST(note AS TEXT), '$.loop') IS NULL ORDER BY position",
        (position,),
    ):
        found.append(page := Fetched._make(columns))
        most_bytes -= len(page.url) + len(page.row) + len(page.links or b"")
        if most_bytes <= 0:
            return found, at
    return found, last_position(journal)


def has_parked_site(journal: Journal) -> bool:
    own = set(journal.fact("own_roots", ()))
    sites = journal.execute("SELECT data FROM sites") if own else ()
    return any(not own.issuperset(orjson.loads(data)[0]) for (data,) in sites)


def restore(journal: Journal, pages: Iterable[Fetched]) -> None:
    """When the crawl comes to one of these pages, it finds it read and takes its links."""
    tally = Frontier(journal).tally
    sites = {number for (number,) in journal.execute("SELECT id FROM sites")}
    for page in pages:
        row = orjson.loads(page.row)
        if page.site in sites:
            place = State.FORGOTTEN, 1 << 60, 0, ""
        elif not page.site:
            place = State.FETCHED, row["depth"], page.hops, row["found_on"]
        else:
            continue  # Its site has joined another since, so this journal is newer than the row.
        journal.execute(
            "INSERT OR IGNORE INTO urls (url, site, host, sitemap_only, state, depth, hops, "
            "found_on) VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
            (page.url, page.site, origin_of(page.url).host, row["sitemap_only"], *place),
        )
        number = journal.value(
            "SELECT id FROM urls LEFT JOIN rows USING (id) "
            "WHERE url = ? AND sitemap_of = 0 AND row IS NULL",
            page.url,
        )
        if not number:
            continue
        journal.execute(
            "INSERT INTO rows (id, outcome, final, row) VALUES (?, ?, ?, ?)",
            (number, row["outcome"], page.final, page.row),
        )
        if page.site:
            journal.execute("REPLACE INTO readings VALUES (?, ?, NULL, NULL)", (number, page.links))
        journal.execute(
            f"UPDATE urls SET state = {State.WAITING if page.site else State.FETCHED} "
            f"WHERE id = ? AND state IN ({State.QUEUED}, {State.TAKEN})",
            (number,),
        )
        tally["fetched"] += row["seconds"] is not None
        tally["failed"] += row["outcome"] in FAILED
        tally["matches"] += row["count"] or 0
    journal.set_fact("tally", tally)


def list_restored(journal: Journal) -> None:
    """For a crawl that will not go on: give the pages that it has not come to their place."""
    journal.execute(
        f"UPDATE urls SET state = {State.FETCHED}, depth = "
        "(SELECT json_extract(CAST(row AS TEXT), '$.depth') FROM rows WHERE rows.id = urls.id) "
        f"WHERE state IN ({State.FORGOTTEN}, {State.WAITING}) "
        "AND id IN (SELECT id FROM readings JOIN rows USING (id))"
    )
