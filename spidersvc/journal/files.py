"""The pages and files that load files, in an order that does not depend on timing."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from spidersvc.evidence.page import PageContent
from spidersvc.journal.database import Journal
from spidersvc.journal.entries import State
from spidersvc.journal.evidence import findings_in, unpack
from spidersvc.journal.schema import FOUND_ON
from spidersvc.journal.sql import json_field

_FETCHED = f"FROM urls JOIN evidence USING (id) WHERE state = {State.FETCHED} AND NOT sitemap_of"
_PACKED = "SELECT packed FROM evidence WHERE id = ?"


class Loader(NamedTuple):
    page: str  # itself, or the page that loads it
    depth: int | None  # of what it loads
    things: Sequence[tuple[str, str]]  # as in PageContent.unexamined
    is_extra: bool = False  # see Asked.purpose
    document: PageContent | None = None  # if its links may lead to pages


def pages_that_load(journal: Journal) -> Iterator[Loader]:
    """Nearest first. Views are left out, as their matches are."""
    query = (
        f"SELECT id, url, depth {_FETCHED} AND (site OR found_on IS NULL) "
        f"AND {json_field('note', 'rule')} IS NOT 'view' ORDER BY depth, url"
    )
    for number, url, depth in journal.db.execute(query):
        if things := findings_in(stored := journal.db.value(_PACKED, number))[1]:
            if depth is None:  # In a plain list, a URL that redirects has its target's page.
                yield Loader(unpack(stored).answer.url or url, None, things)
            else:
                yield Loader(url, depth + 1, things)


def files_that_load(journal: Journal, level: int) -> Iterator[Loader]:
    """Those that are nested so deep. A frame is read without what it loads."""
    query = (
        f"SELECT id, {FOUND_ON}, depth, {json_field('note', 'kind')} AS kind {_FETCHED} "
        "AND site = 0 AND hops = ? AND kind != 'frame' ORDER BY depth, 2, url"
    )
    for number, page, depth, kind in journal.db.execute(query, (level,)):
        stored, has_links = journal.db.value(_PACKED, number), kind in ("document", "page")
        if (things := findings_in(stored)[1]) or has_links:
            evidence = unpack(stored)
            is_extra = evidence.asked.purpose == "extra"
            yield Loader(page, depth, things, is_extra, evidence.page if has_links else None)


def names_met(journal: Journal) -> Iterator[str]:
    """Every URL that the job knows, and the names of all that its pages and files offer or load."""
    yield from journal.db.column("SELECT url FROM urls")
    for evidence in map(unpack, journal.db.column("SELECT packed FROM evidence")):
        page, rendering = evidence.page or PageContent(), evidence.rendering
        yield from (name for _, name in page.unexamined)
        yield from (url for url, *_ in page.assets)
        yield from (url for url, _ in (rendering and rendering.loaded) or ())
