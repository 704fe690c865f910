"""Chains of redirects, of which `links` fetches and lists each step as a URL of its own."""

import orjson

from spidersvc.frontier.entries import Entry, note
from spidersvc.journal.database import Journal, State
from spidersvc.protocol.rows import Row

_OF_SITE = "sitemap_of = 0 AND site = coalesce(?, site)"


def chain(journal: Journal, url: str, site: int | None = None) -> list[str]:
    """The URL and those it leads through, as far as is known. A loop ends on a repeated URL."""
    steps = {url: None}
    while url := journal.value(
        "SELECT redirect FROM urls JOIN readings USING (id) "
        f"WHERE url = ? AND state = {State.FETCHED} AND {_OF_SITE}",
        url,
        site,
    ):
        if url in steps:
            return [*steps, url]
        steps[url] = None
    return list(steps)


def reopen_loop(journal: Journal, entry: Entry, site: int | None) -> None:
    """If `entry` closed a loop, have it fetched again in one go: a cookie may be its way out."""
    *members, last = chain(journal, entry.url, site)
    if last != entry.url or "loop" in entry.note:
        return
    for url in members:
        member = journal.value("SELECT id FROM urls WHERE url = ? AND sitemap_of = 0", url)
        journal.execute("DELETE FROM readings WHERE id = ?", (member,))
        journal.execute(
            f"UPDATE urls SET state = {State.WAITING}, note = ? WHERE id = ?",
            (note(loop=sorted(members)), member),
        )


def forget_loops(journal: Journal, site: int) -> None:
    """Fetching a loop in one go has replaced its redirects, which a retrace needs step by step."""
    members = "site = ? AND json_extract(CAST(note AS TEXT), '$.loop') IS NOT NULL"
    for table in ("readings", "rows"):
        journal.execute(
            f"DELETE FROM {table} WHERE id IN (SELECT id FROM urls WHERE {members})", (site,)
        )
    journal.execute(f"UPDATE urls SET note = NULL WHERE {members}", (site,))


def redirect_row(journal: Journal, entry: Entry, site: int | None) -> Row:
    row: Row = orjson.loads(journal.value("SELECT row FROM readings WHERE id = ?", entry.id))
    *before, last = chain(journal, entry.url, site)
    endless = journal.value(
        "SELECT row FROM urls JOIN rows USING (id) "
        f"WHERE url = ? AND outcome = 'too_many_redirects' AND {_OF_SITE}",
        last,
        site,
    )
    if endless or last in before:
        row["outcome"] = "too_many_redirects"
        row["detail"] = "Its redirects do not end."
    else:
        row["final_url"] = last
    return entry.place(row)
