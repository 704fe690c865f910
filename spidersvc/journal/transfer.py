"""Moving work between journals, for a cluster.

A part is a journal with some of a job's sites or entries. It is exported from the job's journal
and imported again. While it runs, its pages are sent one by one, so that they can be restored
into the exported copy if its worker is lost.
"""

from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import orjson

from spidersvc.journal.database import FILE_NAME, Journal, connect
from spidersvc.journal.entries import Fetched, Note, Site, Stage, State
from spidersvc.journal.migrations import sent_evidence
from spidersvc.journal.rows import Sent
from spidersvc.journal.schema import KEY_BYTES
from spidersvc.journal.sql import json_field, uri
from spidersvc.migrations.rows import upgraded_row
from spidersvc.protocol.urls import origin_of

_UNREAD = ("too_deep", "excluded", "over_budget")
_IS_START = (
    f"iif(length(excluded.row) = {KEY_BYTES}, 0, {json_field('excluded.row', 'found_on')} IS NULL)"
)
_COLUMNS = "url, sitemap_of, site, host, state, depth, hops, found_on, sitemap_only, note"
_SITES = "(SELECT value FROM json_each(:sites))"
_CHOSEN = (
    f"FROM source.urls WHERE site IN {_SITES} OR id IN (SELECT value FROM json_each(:entries))"
)
# An entry has another id in each journal.
_PAIRED = f"""
    FROM (SELECT id, url, sitemap_of {_CHOSEN}) AS theirs
    CROSS JOIN source.{{}} USING (id) CROSS JOIN main.urls AS ours USING (url, sitemap_of)
"""
# A URL is in both journals only if two sites are about to be joined and traced again. Then a
# start URL has to stay one, and the row of a page that was read wins over that of an unread one.
_COPY = (
    f"""INSERT INTO main.urls ({_COLUMNS}) SELECT {_COLUMNS} {_CHOSEN} ORDER BY id
    ON CONFLICT (url, sitemap_of) DO UPDATE SET
        state = max(state, excluded.state),
        host = coalesce(host, excluded.host),
        note = iif(site, coalesce(note, excluded.note), excluded.note),
        depth = iif(excluded.found_on IS NULL, excluded.depth, depth),
        hops = iif(excluded.found_on IS NULL, 0, hops),
        found_on = iif(excluded.found_on IS NULL, NULL, found_on)""",
    f"""INSERT OR IGNORE INTO main.evidence SELECT ours.id, packed, redirect
    {_PAIRED.format("evidence")}""",
    f"""INSERT INTO main.rows (id, outcome, final, row) SELECT ours.id, outcome, final, row
    {_PAIRED.format("rows")} WHERE true ON CONFLICT (id) DO UPDATE
    SET (outcome, final, row) = (excluded.outcome, excluded.final, excluded.row)
    WHERE outcome IN {_UNREAD}
    OR (excluded.outcome NOT IN {_UNREAD} AND {_IS_START})""",
    f"""INSERT OR IGNORE INTO main.texts SELECT * FROM source.texts WHERE key IN (
        SELECT found_on {_CHOSEN} UNION SELECT row FROM source.rows
        WHERE length(row) = {KEY_BYTES} AND id IN (SELECT id {_CHOSEN})
    )""",
    f"INSERT INTO main.outside SELECT * FROM source.outside WHERE site IN {_SITES}",
    f"INSERT INTO main.marks SELECT * FROM source.marks WHERE site IN {_SITES}",
    f"DELETE FROM main.lookalikes WHERE url IN (SELECT url {_CHOSEN})",
    f"""INSERT INTO main.lookalikes SELECT * FROM source.lookalikes
    WHERE url IN (SELECT url {_CHOSEN})""",
    "INSERT OR IGNORE INTO main.sights SELECT * FROM source.sights",
    f"""INSERT OR IGNORE INTO main.samples SELECT * FROM source.samples
    WHERE url IN (SELECT url {_CHOSEN})""",
    f"INSERT INTO main.sites SELECT * FROM source.sites WHERE id IN {_SITES}",
)


@contextmanager
def _copying(to: Journal, source: Path, sites: list[Site], entries: list[int]) -> Iterator[None]:
    to.db.execute("ATTACH ? AS source", (uri(source / FILE_NAME, "ro"),))
    chosen = {"sites": str([site.id for site in sites]), "entries": str(entries)}
    for statement in _COPY:
        to.db.execute(statement, chosen)
    yield
    to.commit()
    to.db.execute("DETACH source")


@contextmanager
def export_part(
    journal: Journal, folder: Path, sites: list[Site], entries: list[int]
) -> Iterator[Journal]:
    """A new journal with these sites, and these entries of no site, as last committed."""
    with closing(Journal(folder)) as part, _copying(part, journal.folder, sites, entries):
        part.facts.implied = journal.facts.implied
        yield part


@contextmanager
def import_part(journal: Journal, folder: Path) -> Iterator[list[Site]]:
    """Copy all of a part into the journal. Gives its sites, and commits at the end."""
    with closing(Journal(folder)) as part:
        part.commit()  # It may have been migrated.
        sites = [] if part.facts.sites_on_loan else part.sites.load()
        entries = list(part.db.column("SELECT id FROM urls WHERE site = 0 AND NOT sitemap_of"))
    journal.facts.tally.add(part.facts.tally)
    lapsed = {site: c for site, c in journal.facts.logins.items() if c["state"] == "lapsed"}
    journal.facts.logins |= part.facts.logins | lapsed
    journal.facts.sign_on_hosts |= part.facts.sign_on_hosts
    if part.facts.depth:
        journal.facts.depth = max(part.facts.depth, journal.facts.depth or 0)
    for site in () if part.facts.finished else sites:
        # A site that has ended may still owe the rows of its unread URLs.
        site.stage = min(site.stage, Stage.MAPPED)
    with _copying(journal, folder, sites, entries):
        yield sites


def seal(folder: Path) -> None:
    """Leave the whole journal in one file."""
    with closing(connect(folder, "rw")[0]) as db:
        db.execute("PRAGMA wal_checkpoint(TRUNCATE)")


def last_position(journal: Journal) -> int:
    return int(journal.db.value("SELECT max(position) FROM rows") or 0)


def fetched_after(journal: Journal, position: int, most_bytes: int) -> tuple[list[Fetched], int]:
    """Rows of pages, and the position to go on from.

    Rows that cost no request wait for the end of the job, as another part may yet change them.
    So do redirects and the members of a loop of them, whose rows depend on each other.
    """
    found: list[Fetched] = []
    for at, *columns in journal.db.execute(
        "SELECT position, url, site, hops, final, rows.row, packed "
        "FROM rows CROSS JOIN urls USING (id) JOIN evidence USING (id) "
        f"WHERE position > ? AND state IN ({State.FETCHED}, {State.UNJUDGED}) "
        "AND redirect IS NULL "
        f"AND {json_field('note', 'loop')} IS NULL ORDER BY position",
        (position,),
    ):
        found.append(page := Fetched._make(columns))
        most_bytes -= len(page.url) + len(page.row) + len(page.links or b"")
        if most_bytes <= 0:
            return found, at
    return found, last_position(journal)


def all_rows(journal: Journal) -> Iterator[Fetched]:
    query = "SELECT url, site, hops, final, row, NULL FROM whole_rows JOIN urls USING (id)"
    return map(Fetched._make, journal.db.execute(query))


def restore(journal: Journal, pages: Iterable[Fetched]) -> None:
    """When the crawl comes to one of these pages, it finds it read and takes its links."""
    db, sites = journal.db, {site.id for site in journal.sites.load()}
    job = journal.facts.job  # A part that has not run yet has none, and may have keywords.
    has_keywords = not job or bool(job["arguments"]["keyword"])
    for page in pages:
        row = upgraded_row(orjson.loads(page.row), has_keywords)
        place: tuple[State, int | None, int, str | None]
        if page.site in sites:
            place = State.FORGOTTEN, 1 << 60, 0, ""
        elif not page.site:
            place = State.FETCHED, row["depth"], page.hops, row["found_on"]
        else:
            continue  # Its site has joined another since, so this journal is newer than the row.
        db.execute(
            "INSERT OR IGNORE INTO urls (url, site, host, sitemap_only, state, depth, hops, "
            "found_on) VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
            (page.url, page.site, origin_of(page.url).host, row["sitemap_only"], *place),
        )
        entry = journal.urls.get(page.url)
        if not entry or journal.rows.sent(entry) is not None:
            continue
        if row["kind"] and not entry.stored_note:
            journal.urls.set_note(entry, Note(kind=row["kind"]))
        # The pages of its site will be compared again, so the row may yet change.
        journal.rows.put(entry, row, page.final and Sent.STALE)
        journal.rows.count_fetch(row)
        journal.evidence.write(entry.id, evidence := sent_evidence(entry, row, page.links))
        if evidence.sample:
            journal.samples.put(entry.url, evidence.sample)
        if not page.site and not row["kind"]:
            journal.lookalikes.add(journal.evidence.visit(entry))
        db.execute(
            f"UPDATE urls SET state = {State.WAITING if page.site else State.FETCHED} "
            f"WHERE id = ? AND state IN ({State.QUEUED}, {State.TAKEN})",
            (entry.id,),
        )


def list_restored(journal: Journal) -> None:
    """For a crawl that will not go on: have the restored pages that it did not come to listed."""
    journal.db.execute(
        f"UPDATE urls SET state = {State.FETCHED}, depth = "
        f"(SELECT {json_field('row', 'depth')} FROM rows WHERE rows.id = urls.id) "
        f"WHERE state IN ({State.FORGOTTEN}, {State.WAITING}) "
        "AND id IN (SELECT id FROM evidence JOIN rows USING (id))"
    )
