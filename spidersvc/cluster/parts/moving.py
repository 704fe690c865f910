"""Copying entries from one journal to another, where they have other ids."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import orjson

from spidersvc.journal.database import FILE_NAME, Journal


def found_on(row: str) -> str:
    """In SQL."""
    return f"json_extract(CAST({row} AS TEXT), '$.found_on')"


_UNREAD = ("too_deep", "excluded", "over_budget")
_COLUMNS = "url, sitemap_of, site, host, state, depth, hops, found_on, sitemap_only, note"
_CHOSEN = (
    "FROM source.urls WHERE site IN (SELECT value FROM json_each(:sites)) "
    "OR id IN (SELECT value FROM json_each(:entries))"
)
# Two sites have the same URL only if they are about to be traced again as one. What counts then
# is that a start URL stays one.
_IS_START = "excluded.found_on IS NULL"
_URLS = f"""
    INSERT INTO main.urls ({_COLUMNS}) SELECT {_COLUMNS} {_CHOSEN} ORDER BY id
    ON CONFLICT (url, sitemap_of) DO UPDATE SET
        state = max(state, excluded.state),
        note = coalesce(note, excluded.note),
        depth = iif({_IS_START}, excluded.depth, depth),
        hops = iif({_IS_START}, 0, hops),
        found_on = iif({_IS_START}, NULL, found_on)
"""
_PAIRED = f"""
    FROM (SELECT id, url, sitemap_of {_CHOSEN}) AS theirs
    CROSS JOIN source.{{}} USING (id) CROSS JOIN main.urls AS ours USING (url, sitemap_of)
"""
_READINGS = f"""
    INSERT OR IGNORE INTO main.readings SELECT ours.id, links, redirect, row
    {_PAIRED.format("readings")}
"""
_ROWS = f"""
    INSERT INTO main.rows (id, outcome, final, row) SELECT ours.id, outcome, final, row
    {_PAIRED.format("rows")} WHERE true
    ON CONFLICT (id) DO UPDATE SET (outcome, final, row) = (
        excluded.outcome, excluded.final, excluded.row
    )
    WHERE outcome IN {_UNREAD}
    OR (excluded.outcome NOT IN {_UNREAD} AND {found_on("excluded.row")} IS NULL)
"""
_OUTSIDE = """
    INSERT INTO main.outside SELECT * FROM source.outside
    WHERE site IN (SELECT value FROM json_each(:sites))
"""
_SITES = """
    INSERT INTO main.sites SELECT * FROM source.sites
    WHERE id IN (SELECT value FROM json_each(:sites))
"""


@contextmanager
def reading_from(journal: Journal, folder: Path) -> Iterator[None]:
    """Make the journal in `folder` known as `source`. Commits at the end."""
    uri = f"{(folder / FILE_NAME).absolute().as_uri()}?mode=ro"
    journal.execute("ATTACH ? AS source", (uri,))
    yield
    journal.commit()
    journal.execute("DETACH source")


def copy(journal: Journal, sites: list[int], entries: list[int]) -> None:
    """From `source`: these sites with all they have, and these entries, which are in no site."""
    chosen = {"sites": orjson.dumps(sites).decode(), "entries": orjson.dumps(entries).decode()}
    for statement in (_URLS, _READINGS, _ROWS, _OUTSIDE, _SITES):
        journal.execute(statement, chosen)


def remove(journal: Journal, site: int) -> None:
    for statement in (
        "DELETE FROM rows WHERE id IN (SELECT id FROM urls WHERE site = ?)",
        "DELETE FROM readings WHERE id IN (SELECT id FROM urls WHERE site = ?)",
        "DELETE FROM urls WHERE site = ?",
        "DELETE FROM outside WHERE site = ?",
        "DELETE FROM sites WHERE id = ?",
    ):
        journal.execute(statement, (site,))
