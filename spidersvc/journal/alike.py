"""Unrelated URLs that show one page, but that no rule takes for a wall.

They may have been merged, or a wall may stand in for them. Nothing tells which, so the verdict
names them as not examined.
"""

from collections import defaultdict
from collections.abc import Iterator
from itertools import chain, groupby, islice
from operator import itemgetter

from spidersvc.journal.database import Journal
from spidersvc.journal.evidence import unpack
from spidersvc.journal.judgements import page_behind
from spidersvc.journal.sql import json_field
from spidersvc.judging.stand_ins import has_moved, unrelated
from spidersvc.protocol.record import Unexamined
from spidersvc.protocol.urls import origin_of

_MOST_COMPARED = 1000  # A larger group is named whatever its URLs, and is not held in memory.
_ROWS = "FROM rows JOIN urls USING (id) JOIN evidence USING (id) WHERE (site OR found_on IS NULL)"
_FINAL_URL = json_field("row", "final_url")


def alike_urls(journal: Journal) -> Iterator[Unexamined]:
    """Each with the page that it shows."""
    yield from _leading_to_one_page(journal)
    yield from _with_one_text(journal)


def _leading_to_one_page(journal: Journal) -> Iterator[Unexamined]:
    """As redirects or duplicates. In `search`, a URL that redirects has its target's page."""
    query = f"SELECT url, site, {_FINAL_URL} {_ROWS} AND iif(site, outcome IN "
    query += f"('redirect', 'duplicate'), outcome = 'ok' AND {_FINAL_URL} != url) ORDER BY url"
    sources = defaultdict(list)
    for url, site, final_url in journal.db.execute(query):
        if has_moved(url, page := page_behind(journal, url) if site else final_url):
            sources[site, page].append(url)
    for (site, page), urls in sources.items():
        if unrelated(urls) > 1:
            yield from (Unexamined("alike", url, site, page) for url in urls)


def _with_one_text(journal: Journal) -> Iterator[Unexamined]:
    """Evidence is slow to load, so only pages with the same title and length are compared.

    A title with a slash may quote its page's address, so all such titles count as the same.
    """
    db, title = journal.db, json_field("row", "title")
    look = f"site, iif(instr({title}, '/'), '/', {title}), {json_field('row', 'words')}"
    looks = f"SELECT id, site, count(*) OVER (PARTITION BY {look}) AS n {_ROWS} AND outcome = 'ok'"
    db.execute("CREATE TEMP TABLE IF NOT EXISTS alike (site, host, text, url, shown_at)")
    db.execute("DELETE FROM alike")
    for number, site in db.execute(f"SELECT id, site FROM ({looks}) WHERE n > 1"):
        evidence = unpack(db.value("SELECT packed FROM evidence WHERE id = ?", number))
        url, said = evidence.asked.url, evidence.identity
        is_web_page = (evidence.answer.content_type or "html").endswith(("html", "json"))
        text = said.get("unaddressed") or said.get("likeness") or said.get("digest")
        if is_web_page and text:
            values = site, origin_of(url).site, text, url, evidence.answer.url or url
            db.execute("INSERT INTO alike VALUES (?, ?, ?, ?, ?)", values)
    query = "SELECT site, host, text, url, shown_at FROM alike ORDER BY site, host, text, shown_at"
    for (site, *_), rows in groupby(db.execute(query), itemgetter(0, 1, 2)):
        first = list(islice(rows, _MOST_COMPARED))
        shown_at = [row[4] for row in first]
        if len(first) == _MOST_COMPARED or unrelated(shown_at) > 1:
            for *_, url, _ in chain(first, rows):
                yield Unexamined("alike", url, site, shown_at[0])
