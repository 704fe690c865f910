"""A site's own "not found" page, which is asked for at a made-up address.

It is a probe, so it gets no row and is no broken link. Its evidence stays, for its passages.
"""

from collections.abc import Callable, Iterator

from spidersvc.evidence.fetch import Evidence
from spidersvc.journal.database import Journal
from spidersvc.journal.entries import State
from spidersvc.journal.evidence import unpack
from spidersvc.journal.stand_ins import MADE_UP
from spidersvc.protocol.passages import PagePassage, pack
from spidersvc.protocol.passages import unpack as unpack_passages
from spidersvc.protocol.record import NotFoundPage
from spidersvc.protocol.urls import origin_of

_MOST_STEPS = 4
_PROBES = "FROM urls JOIN evidence USING (id) WHERE sitemap_of < 0"


def addresses(journal: Journal, site: int, may_read: Callable[[str], bool]) -> list[str]:
    """The made-up one, and those that it is known to redirect through, but for the site's pages."""
    query = "SELECT url FROM urls JOIN evidence USING (id) WHERE site = ? AND depth = 0 AND "
    query += "NOT (sitemap_of OR sitemap_only) AND redirect IS NULL ORDER BY url LIMIT 1"
    entry = journal.urls.get(start) if (start := journal.db.value(query, site)) else None
    if not entry or not journal.evidence.of(entry).page:
        return []
    # With `scope=path`, the first is another part of the host.
    folders = origin_of(start).text, start.partition("?")[0].rpartition("/")[0]
    urls = list(filter(may_read, (f"{folder}/{MADE_UP}" for folder in folders)))[:1]
    query = f"SELECT redirect {_PROBES} AND site = ? AND url = ?"
    while 0 < len(urls) < _MOST_STEPS and (target := journal.db.value(query, site, urls[-1])):
        if target in urls or journal.urls.get(target) or not may_read(target):
            break
        urls.append(target)
    return urls


def keep(journal: Journal, site: int, urls: list[str]) -> None:
    """Have these probes outlast `take_probes`."""
    query = f"UPDATE urls SET state = {State.FETCHED} WHERE url = ? AND sitemap_of = ?"
    journal.db.executemany(query, [(url, ~site) for url in urls])


def pages(journal: Journal) -> Iterator[NotFoundPage]:
    query = f"SELECT site, url, packed {_PROBES} AND state = {State.FETCHED} AND redirect IS NULL"
    for site, url, stored in journal.db.execute(f"{query} ORDER BY url"):
        evidence: Evidence = unpack(stored)
        found = unpack_passages(evidence.page.passages) if evidence.page else []
        was_read = not evidence.failure or evidence.failure.kind == "not_text"
        yield NotFoundPage(site, url, pack(p for p in found if _is_its_own(p)), was_read)


def _is_its_own(passage: PagePassage) -> bool:
    """The page may repeat the made-up address, and a keyword may be a word of that."""
    at = passage.text.find(MADE_UP)
    return at < 0 or not all(at <= start < at + len(MADE_UP) for start, _ in passage.spans)
