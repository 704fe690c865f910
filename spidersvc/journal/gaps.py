"""What a job needs from its journal to go on after a gap."""

from collections.abc import Iterator

from spidersvc.journal.database import Journal
from spidersvc.journal.sql import json_field


def pages_read(journal: Journal, origin: str, most: int) -> list[str]:
    """Some URLs of an origin that answered with a page of their own."""
    # `0` is the character after `/`.
    query = (
        "SELECT url FROM urls JOIN rows USING (id) WHERE url >= ?1 || '/' AND url < ?1 || '0' "
        f"AND outcome = 'ok' AND {json_field('row', 'final_url')} = url LIMIT ?2"
    )
    return [url for (url,) in journal.db.execute(query, (origin, most))]


def start_urls(journal: Journal) -> Iterator[str]:
    return journal.db.column("SELECT url FROM urls WHERE found_on IS NULL AND NOT sitemap_of")
