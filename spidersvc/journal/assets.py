"""What pages load and which anchors they have, for `check_assets`."""

from collections.abc import Iterator

from spidersvc.journal.database import Journal
from spidersvc.journal.entries import Reading, State
from spidersvc.journal.sql import json_field

_FETCHED = f"urls JOIN rows USING (id) WHERE state = {State.FETCHED} AND site"


def pages_nearest_first(journal: Journal) -> Iterator[tuple[str, int, int, Reading]]:
    """The URL, site, depth and reading of each fetched page that is no view or duplicate."""
    # Not by their rows, some of which are still held back when the last site ends.
    query = (
        "SELECT id, url, site, depth FROM urls JOIN readings USING (id) "
        f"WHERE state = {State.FETCHED} AND site AND redirect IS NULL "
        f"AND coalesce({json_field('note', 'outcome')}, 'ok') = 'ok' ORDER BY depth, url"
    )
    for number, url, site, depth in journal.db.execute(query):
        yield url, site, depth, journal.readings.of(number)


def anchors_of(journal: Journal, url: str) -> set[str] | None:
    """None unless the URL is a web page that was read in full, its scripts included."""
    number = journal.db.value(
        f"SELECT id FROM {_FETCHED} AND url = ? AND outcome IN ('ok', 'duplicate') "
        f"AND {json_field('row', 'content_type')} LIKE '%html%' "
        f"AND {json_field('row', 'missed')} IS NULL "
        f"AND ({json_field('row', 'rendered')} OR NOT {json_field('row', 'has_scripts')}) "
        "AND id IN (SELECT id FROM readings)",
        url,
    )
    return set(journal.readings.of(number).anchors) if number else None
