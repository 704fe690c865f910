"""Session IDs under names that we do not know: their value is new each time a page is fetched."""

from collections import Counter

from spidersvc.evidence.fetch import Evidence
from spidersvc.frontier.actions import action_in
from spidersvc.journal.database import Journal
from spidersvc.journal.entries import Entry, Site
from spidersvc.judging.addresses import RANDOM
from spidersvc.protocol.urls import origin_of

_MOST_TESTS = 20  # for each site


def _shared(evidence: Evidence) -> dict[str, str]:
    """The parameters that have one random-looking value in most of a page's links to its site."""
    url, links = evidence.asked.url, evidence.page.links if evidence.page else ()
    origin = origin_of(url).text
    carrying = [link for link, _ in links if "=" in link and link.startswith(origin)]
    if len(carrying) < 2:
        return {}
    most = max(2, sum(link.startswith(origin) for link, _ in links) / 2)
    pairs = Counter(RANDOM.findall("\n".join(carrying)))
    return {
        name: value
        for (name, value), times in pairs.items()
        if times >= most and f"{name}={value}" not in url
    }


def untested(site: Site, evidence: Evidence) -> list[str]:
    """The names of what may be session IDs in a page's links."""
    tested = site.learned.tested
    names = [name for name in _shared(evidence) if name not in tested]
    may_test = (
        names and len(tested) < _MOST_TESTS and not action_in(evidence.asked.url, logged_in=True)
    )
    return names if may_test else []


def to_test(journal: Journal, site: Site, entries: list[Entry]) -> dict[str, Entry]:
    """For each such name in these pages, the one that is to be fetched again."""
    pages: dict[str, Entry] = {}
    for entry in sorted(entries, key=lambda entry: entry.url):
        for name in untested(site, journal.evidence.of(entry)):
            if len(pages) < _MOST_TESTS:
                pages.setdefault(name, entry)
    return pages


def learn(journal: Journal, site: Site, pages: dict[str, Entry]) -> None:
    """Compare the pages of `to_test` with what their probes have brought."""
    probes = journal.urls.take_probes(site.id) if pages else {}
    for name, entry in pages.items():
        before = _shared(journal.evidence.of(entry))[name]
        site.learned.tested.append(name)
        if _shared(probes[entry.url]).get(name, before) != before:
            site.learned.sessions.append(name)
    journal.sites.save(site)
