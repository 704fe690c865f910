"""Pages that a site gives in the place of others: a wall for many URLs, or "not found" as a 200.

The owner of a page is its site, or in `search` its host. Its pages are compared when it has ended.
"""

from collections import deque
from collections.abc import Iterator
from itertools import islice

from spidersvc.evidence.page import SENDS_TO_LOG_IN
from spidersvc.frontier.likeness import (
    ENOUGH,
    ENOUGH_WITH_LINKS,
    ENOUGH_WITH_PROBE,
    are_enough,
    has_moved,
    is_empty,
    is_home,
    lookalike,
    need_probe,
    unrelated,
)
from spidersvc.frontier.verdicts import Verdicts
from spidersvc.journal.database import Journal
from spidersvc.journal.entries import Entry, Note, Reading
from spidersvc.journal.lookalikes import Owner
from spidersvc.protocol.rows import Row
from spidersvc.protocol.urls import origin_of, target_of

# A page that could be a wall waits until its owner has given this many others, none like it.
WATCHED_FOR = 10
MADE_UP = "spidersvc-no-such-page-7c1e94"
_MOST_PROBES = 20  # for each owner
_READ = ("ok", "duplicate")
_NOT_FOUND = Note(
    outcome="http_error",
    detail='The server answered 200, but with its "not found" page for any made-up address.',
)
_SAME_PAGE = Note(
    outcome="blocked", detail="The site showed one and the same page for many unrelated URLs."
)
_DIVERTED = Note(
    outcome="blocked", detail="It redirects to one and the same page as many unrelated URLs do."
)
_EMPTY = Note(outcome="blocked", detail="The page is empty, and the site gave no other.")
_ASKS_TO_LOG_IN = Note(outcome="blocked", detail="The site asks visitors to log in to read this.")
_MAYBE_WALL = Note(
    outcome="ok",
    missed="part",
    detail="It was counted, but it looks like a wall, and the real page may be behind it.",
)


def owner_of(entry: Entry) -> Owner:
    return entry.site or origin_of(entry.url).host


class StandIns:
    def __init__(self, journal: Journal, verdicts: Verdicts) -> None:
        self._journal, self._table, self._verdicts = journal, journal.lookalikes, verdicts
        # The last pages of each owner that has a suspect among them. Only suspects are named.
        self._watched: dict[Owner, deque[str | None]] = {}

    def suspects(self, entry: Entry, row: Row, reading: Reading) -> bool:
        """Whether the row of a page that has just been read has to wait."""
        if not (page := lookalike(entry, row, reading.identity)):
            return False
        if page.bare or page.not_found or is_empty(row, reading.identity):
            return True
        return self._table.has_other(owner_of(entry), page)

    def add(self, entry: Entry, row: Row, reading: Reading) -> str | None:
        """Returns the URL of an earlier page that is now watched no longer."""
        page = lookalike(entry, row, reading.identity)
        if not page and not self._watched:
            return None
        owner = owner_of(entry)
        if page:
            self._table.add(owner, page)
            if page.bare:
                self._watched.setdefault(owner, deque())
        if (watched := self._watched.get(owner)) is None:
            return None
        watched.append(entry.url if page and page.bare else None)
        oldest = watched.popleft() if len(watched) > WATCHED_FOR else None
        if not any(watched):
            del self._watched[owner]
        return oldest

    def holds(self, entry: Entry) -> bool:
        """Whether the entry's page may yet turn out to be a stand-in."""
        if not (page := self._table.of(entry.url)):
            return False
        if page.likeness == SENDS_TO_LOG_IN:
            return True
        owner = owner_of(entry)
        is_watched = entry.url in self._watched.get(owner, ())
        return is_watched or bool(page.not_found) or self._table.has_other(owner, page)

    def addresses_to_probe(self, owner: Owner) -> list[str]:
        """A made-up address in each top folder where it may give a page that we have seen."""
        pages = list(self._table.not_found(owner))
        for group in self._table.groups(owner, ENOUGH_WITH_PROBE):
            if need_probe(group):
                pages += group
        folders = set()
        for page in pages:
            path = target_of(page.url).partition("?")[0].rstrip("/")
            top = path[: path.find("/", 1) + 1] or "/"
            folders.add(origin_of(page.url).text + top)
        return [folder + MADE_UP for folder in sorted(folders)[:_MOST_PROBES]]

    def judge(self, owner: Owner, probes: list[Reading]) -> list[str]:
        """Give the verdicts. Returns the URLs of all pages that were compared."""
        self._watched.pop(owner, None)
        verdicts = dict.fromkeys(self._only_empty(owner), _EMPTY) | dict(self._walls(owner, probes))
        digests = {probe.identity.get("not_found") for probe in probes}
        targets = {probe.redirect for probe in probes}
        for page in self._table.not_found(owner):
            # A site may show its home page for any address, and that may speak of a 404.
            if (page.not_found in digests or page.url in targets) and target_of(
                page.shown_at
            ) != "/":
                verdicts[page.url] = _NOT_FOUND
        for url, verdict in verdicts.items():
            self._give(url, verdict)
        for url, verdict in self._redirects(owner) if isinstance(owner, int) else ():
            self._give(url, verdict)
        return self._table.take(owner)

    def _give(self, url: str, verdict: Note) -> None:
        """A page with a match stays a page, though it is a gap if it may be a wall."""
        if not (entry := self._journal.urls.get(url)):
            return
        row = self._verdicts.as_read(entry)
        if verdict["outcome"] == "blocked" and row and row["count"]:
            if "outcome" not in entry.note:
                self._verdicts.give(entry, _MAYBE_WALL)
        else:
            self._verdicts.give(entry, verdict)

    def _walls(self, owner: Owner, probes: list[Reading]) -> Iterator[tuple[str, Note]]:
        made_up = {probe.identity.get("likeness") for probe in probes}
        for pages in self._table.groups(owner, ENOUGH_WITH_PROBE):
            if are_enough(pages) or (pages[0].likeness in made_up and need_probe(pages)):
                yield from ((page.url, _SAME_PAGE) for page in pages)
            elif moved := [page for page in pages if has_moved(page.url, page.shown_at)]:
                # This is `search`, where a URL that redirects has its target's page.
                urls, target = [page.url for page in moved], moved[0].shown_at
                least = ENOUGH if moved[0].bare and not is_home(target) else ENOUGH_WITH_LINKS
                if self._detours(urls) >= least or self._are_most(owner, urls, target):
                    yield from ((url, _DIVERTED) for url in urls)
        for page in self._table.alike(owner, SENDS_TO_LOG_IN):
            yield page.url, _ASKS_TO_LOG_IN

    def _redirects(self, site: int) -> Iterator[tuple[str, Note]]:
        """A crawl meets many detours to real pages, such as from each comment to its article."""
        for target, urls in self._table.redirects(site).items():
            if len(urls) < ENOUGH or self._journal.rows.outcome_of(target, site) not in _READ:
                continue
            page = self._table.of(target)
            if page and page.bare and not is_home(target) and self._detours(urls) >= ENOUGH:
                yield target, _SAME_PAGE
            elif self._are_most(site, urls, target):
                yield from ((url, _DIVERTED) for url in urls if has_moved(url, target))

    def _detours(self, urls: list[str]) -> int:
        """How many unrelated ones redirect only for now. A real move is permanent."""
        return unrelated(url for url in urls if self._reading(url).is_detour)

    def _are_most(self, owner: Owner, urls: list[str], target: str) -> bool:
        """Whether these URLs, which redirect to `target`, far outnumber the owner's other pages."""
        limit = unrelated(urls) // (ENOUGH if is_home(target) else ENOUGH_WITH_LINKS)
        same = {*urls, target}
        pages = self._table.pages_read(owner, origin_of(urls[0]).authority)
        others = (url for url in pages if url not in same and not is_home(url))
        return len(list(islice(others, limit))) < limit

    def _only_empty(self, owner: Owner) -> list[str]:
        """The owner's pages, if all are empty."""
        urls: list[str] = []
        if first := self._table.first(owner):
            for url in self._table.pages_read(owner, origin_of(first.url).authority):
                if "empty" not in self._reading(url).identity or not self._table.of(url):
                    return []
                urls.append(url)
        return urls

    def _reading(self, url: str) -> Reading:
        entry = self._journal.urls.get(url)
        return self._journal.readings.of(entry.id) if entry else Reading()
