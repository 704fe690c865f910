"""Comparing the pages of a site that has ended, by the rules of judging/stand_ins.py.

In `search` there are no sites, and the pages of a host are compared.
"""

from collections.abc import Iterator
from itertools import islice

from spidersvc.evidence.fetch import Evidence
from spidersvc.journal.database import Journal
from spidersvc.journal.entries import Visit
from spidersvc.journal.judgements import give, visit_at
from spidersvc.journal.lookalikes import Owner
from spidersvc.judging import stand_ins
from spidersvc.judging.rules import by
from spidersvc.judging.stand_ins import ENOUGH, has_moved, is_home
from spidersvc.judging.walls import guess
from spidersvc.protocol.urls import origin_of, target_of

MADE_UP = "spidersvc-no-such-page-7c1e94"
_MOST_PROBES = 20  # for each owner


def addresses_to_probe(journal: Journal, owner: Owner) -> list[str]:
    """A made-up address in each top folder where it may give a page that we have seen."""
    pages = list(journal.lookalikes.not_found(owner))
    for group in journal.lookalikes.groups(owner):
        if stand_ins.may_be_one_wall(group) and not stand_ins.are_one_wall(group):
            pages += group
    folders = set()
    for page in pages:
        path = target_of(page.url).partition("?")[0].rstrip("/")
        folders.add(origin_of(page.url).text + (path[: path.find("/", 1) + 1] or "/"))
    return [folder + MADE_UP for folder in sorted(folders)[:_MOST_PROBES]]


def compare(journal: Journal, owner: Owner, made_up: list[Evidence]) -> list[str]:
    """Give the judgements. Returns the URLs of all pages that were compared."""
    for url, rule in dict(_stand_ins(journal, owner, made_up)).items():
        if not (visit := visit_at(journal, url)):
            continue
        judgement = by(rule) if rule == "not_found_page" else guess(rule, visit.evidence)
        if judgement.outcome != "ok" or not visit.entry.judgement:  # A duplicate stays one.
            give(journal, visit.entry, judgement)
    return journal.lookalikes.take(owner)


def _stand_ins(
    journal: Journal, owner: Owner, made_up: list[Evidence]
) -> Iterator[tuple[str, str]]:
    """Each URL and its rule. Of two for one URL, the later applies."""
    table = journal.lookalikes
    if first := table.first(owner):
        empty = []
        for visit in _pages_read(journal, owner, first.url):
            if not stand_ins.is_empty(visit.evidence):
                break
            empty.append(visit.entry.url)
        else:
            yield from ((url, "only_empty") for url in empty)
    # A crawl has a row for each redirect. In `search`, a URL that redirects has its target's page.
    redirects = journal.evidence.redirects(owner) if isinstance(owner, int) else {}
    for pages in table.groups(owner):
        if stand_ins.are_one_wall(pages, made_up):
            yield from ((page.url, "stand_in") for page in pages)
        elif moved := [page for page in pages if has_moved(page.url, page.shown_at)]:
            redirects[moved[0].shown_at] = [page.url for page in moved]
    for target, urls in redirects.items():
        if len(urls) >= ENOUGH and _are_diverted(journal, owner, urls, target):
            yield from ((url, "stand_in") for url in urls if has_moved(url, target))
    for page in table.not_found(owner):
        if stand_ins.is_not_found_page(page, made_up):
            yield page.url, "not_found_page"


def _are_diverted(journal: Journal, owner: Owner, urls: list[str], target: str) -> bool:
    end = visit_at(journal, target, owner) if isinstance(owner, int) else visit_at(journal, urls[0])
    if not end or end.judgement.outcome != "ok":
        return False
    page = journal.lookalikes.of(end.entry.url)
    visits = filter(None, (visit_at(journal, url) for url in urls))
    detours = [visit.entry.url for visit in visits if visit.evidence.answer.is_detour]
    same, read = (
        {*urls, target},
        (visit.entry.url for visit in _pages_read(journal, owner, urls[0])),
    )
    others = islice((url for url in read if url not in same and not is_home(url)), len(urls))
    return stand_ins.are_diverted(
        urls, detours, target, bool(page and page.bare), len(list(others))
    )


def _pages_read(journal: Journal, owner: Owner, url: str) -> Iterator[Visit]:
    """A host's are those with the same port as `url`."""
    site, authority = (owner, None) if isinstance(owner, int) else (0, origin_of(url).authority)
    visits = map(journal.evidence.visit, journal.urls.fetched_entries(site, authority))
    return (visit for visit in visits if visit.judgement.outcome == "ok")
