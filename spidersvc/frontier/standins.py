"""Pages that a site gives in the place of others: a wall for many URLs, or "not found" as a 200.

The owner of a page is its site, or in `search` its host. Its pages are compared when it has ended.
"""

from collections import defaultdict, deque
from collections.abc import Iterable, Iterator

from spidersvc.frontier.urls import name_of, origin_of, target_of
from spidersvc.frontier.verdicts import Verdicts
from spidersvc.journal.database import Journal
from spidersvc.journal.entries import Entry, Note, Reading
from spidersvc.journal.lookalikes import Lookalike, Owner
from spidersvc.protocol.identity import SENDS_TO_LOG_IN, PageIdentity
from spidersvc.protocol.rows import Row

# It takes this many unrelated URLs with one page; more if the page has a menu, as real ones do.
ENOUGH, ENOUGH_WITH_LINKS = 4, 10
# A page that could be a wall waits until its owner has given this many others, none like it.
WATCHED_FOR = 10
# Fewer words than this, with a match among them, are taken for a page.
_FEW_WORDS = 20
MADE_UP = "spidersvc-no-such-page-7c1e94"
_MOST_PROBES = 20  # for each owner
_NOT_FOUND = Note(
    outcome="http_error",
    detail='The server answered 200, but with its "not found" page for any made-up address.',
)
_SAME_PAGE = Note(
    outcome="blocked", detail="The site showed one and the same page for many unrelated URLs."
)
_ASKS_TO_LOG_IN = Note(outcome="blocked", detail="The site asks visitors to log in to read this.")
_MAYBE_WALL = Note(
    outcome="ok",
    missed="part",
    detail="It was counted, but it looks like a wall, and the real page may be behind it.",
)


def _unrelated(urls: Iterable[str]) -> int:
    """URLs with one name are related, unless only their queries could tell them apart."""
    queries: defaultdict[str, set[str]] = defaultdict(set)
    for url in urls:
        queries[name_of(url)].add(target_of(url).partition("?")[2])
    return sum(1 if "" in each else len(each) for each in queries.values())


def owner_of(entry: Entry) -> Owner:
    return entry.site or origin_of(entry.url).host


def _lookalike(entry: Entry, row: Row, said: PageIdentity) -> Lookalike | None:
    if row["outcome"] != "ok" or row["needs_scripts"]:
        return None
    likeness = None if row["count"] and (row["words"] or 0) < _FEW_WORDS else said.get("likeness")
    if likeness is None and "not_found" not in said:
        return None
    shown_at = row["final_url"] or entry.url
    return Lookalike(entry.url, shown_at, likeness, "bare" in said, said.get("not_found"))


class StandIns:
    def __init__(self, journal: Journal, verdicts: Verdicts) -> None:
        self._journal, self._table, self._verdicts = journal, journal.lookalikes, verdicts
        # The last pages of each owner that has a suspect among them. Only suspects are named.
        self._watched: dict[Owner, deque[str | None]] = {}

    def suspects(self, entry: Entry, row: Row, reading: Reading) -> bool:
        """Whether the row of a page that has just been read has to wait."""
        if not (page := _lookalike(entry, row, reading.identity)):
            return False
        return page.bare or bool(page.not_found) or self._table.has_other(owner_of(entry), page)

    def add(self, entry: Entry, row: Row, reading: Reading) -> str | None:
        """Returns the URL of an earlier page that is now watched no longer."""
        page = _lookalike(entry, row, reading.identity)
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
        """A made-up address in each top folder that has a page which says "not found"."""
        folders = set()
        for page in self._table.not_found(owner):
            path = target_of(page.url).partition("?")[0].rstrip("/")
            top = path[: path.find("/", 1) + 1] or "/"
            folders.add(origin_of(page.url).text + top)
        return [folder + MADE_UP for folder in sorted(folders)[:_MOST_PROBES]]

    def judge(self, owner: Owner, probes: list[Reading]) -> list[str]:
        """Give the verdicts. Returns the URLs of all pages that were compared."""
        self._watched.pop(owner, None)
        verdicts = dict(self._walls(owner))
        digests = {probe.identity.get("not_found") for probe in probes}
        targets = {probe.redirect for probe in probes}
        for page in self._table.not_found(owner):
            # A site may show its home page for any address, and that may speak of a 404.
            if (page.not_found in digests or page.url in targets) and target_of(
                page.shown_at
            ) != "/":
                verdicts[page.url] = _NOT_FOUND
        for url, verdict in verdicts.items():
            if entry := self._journal.urls.get(url):
                self._give(entry, verdict)
        return self._table.take(owner)

    def _give(self, entry: Entry, verdict: Note) -> None:
        """A page with a match stays a page, though it is a gap if it may be a wall."""
        row = self._verdicts.as_read(entry)
        if verdict["outcome"] == "blocked" and row and row["count"]:
            if "outcome" not in entry.note:
                self._verdicts.give(entry, _MAYBE_WALL)
        else:
            self._verdicts.give(entry, verdict)

    def _walls(self, owner: Owner) -> Iterator[tuple[str, Note]]:
        for pages in self._table.groups(owner, ENOUGH):
            shown_at = [page.shown_at for page in pages]
            is_home = "/" in map(target_of, shown_at)
            if pages[0].bare:
                # In `search`, listed URLs may all redirect to the wall.
                asked = 0 if is_home else _unrelated(page.url for page in pages)
                is_wall = max(_unrelated(shown_at), asked) >= ENOUGH
            else:
                is_wall = _unrelated(shown_at) >= ENOUGH_WITH_LINKS and not is_home
            if is_wall:
                yield from ((page.url, _SAME_PAGE) for page in pages)
        for url, sources in self._table.redirected_to(owner).items():
            if _unrelated(sources) >= ENOUGH and target_of(url) != "/":
                yield url, _SAME_PAGE
        for page in self._table.alike(owner, SENDS_TO_LOG_IN):
            yield page.url, _ASKS_TO_LOG_IN
