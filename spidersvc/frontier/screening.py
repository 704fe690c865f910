"""Choosing a wave: which waiting URLs are fetched now, which later, and which not at all.

It sees only what earlier waves have shown, so it does not depend on timing.
"""

from collections import Counter, defaultdict
from contextlib import closing
from functools import partial

from spidersvc.evidence.page import PageContent
from spidersvc.frontier.families import PATIENCE, Family, breeds, family_of, filters_in_path
from spidersvc.journal.database import Journal
from spidersvc.journal.entries import Entry, Note, Site, Stage, State, noted
from spidersvc.journal.judgements import visit_at
from spidersvc.judging import software, views
from spidersvc.judging.addresses import is_later_part, plainness, twin_key, unsorted
from spidersvc.judging.rules import Judgement, by
from spidersvc.judging.views import LinkingPage, Suspect
from spidersvc.protocol.urls import origin_of

# After this many views of one shape in a row have led to no new page, the rest are not fetched.
SURE_VIEWS, LIKELY_VIEWS = 5, 20
# A wave has at most this many URLs of one family, and as many twins, whose rows wait for its end.
_MOST_HELD = 500
_LARGEST_WAVE = 10_000  # A wave's URLs are in memory while it is chosen.
# Where the depth or the budget ends a family, this many barren pages name it as a trap.
_LOOKS_ENDLESS = 2


class Screening:
    def __init__(self, journal: Journal) -> None:
        self._journal, self._marks = journal, journal.marks
        self._last_finder: dict[str, LinkingPage] = {}

    def choose(self, site: Site, depth: int, room: int) -> int:
        """Set aside what is not to be fetched. Returns how many of the rest make the wave."""
        self._last_finder.clear()
        skipped: list[tuple[Entry, Judgement]] = []
        doubted: list[Entry] = []
        twins: defaultdict[str, list[Entry]] = defaultdict(list)
        taken: Counter[str] = Counter()
        finders: dict[str, LinkingPage] = {}
        size = 0
        with closing(self._journal.sites.waiting(site.id, depth)) as waiting:
            for entry in waiting:
                found = self.suspect(site, entry, finders) if site.stage > Stage.START else None
                allowed, refusal = self._allowances(site, entry, found)
                if refusal:
                    skipped.append((entry, refusal))
                    continue
                is_full = size in (room, _LARGEST_WAVE) or size - len(twins) == _MOST_HELD
                if is_full or any(taken[name] >= most for name, most in allowed.items()):
                    break
                size += 1
                taken.update(iter(allowed))
                twins[twin_key(entry.url)].append(entry)
                if found:
                    doubted.append(entry)
        for entries in twins.values():
            if len(entries) > 1:
                doubted += sorted(entries, key=lambda each: plainness(each.url, each.found_on))[1:]
        urls = self._journal.urls
        for entry in doubted:
            urls.set_note(entry, entry.note | Note(doubted=True))
        for entry, refusal in skipped:
            urls.set_note(entry, entry.note | noted(refusal))
        urls.set_state(State.SKIPPED, (entry for entry, _ in skipped))
        return size

    def beyond_limits(self, site: Site, entry: Entry) -> Judgement | None:
        """For a URL that is too deep or over budget: another rule, if raising those is no help."""
        if entry.found_on not in self._last_finder:  # One page's links come one after another.
            self._last_finder.clear()
        found = self.suspect(site, entry, self._last_finder)
        if found and found.is_sure:
            return _unread_view(found)
        return self._allowances(site, entry, found, _LOOKS_ENDLESS)[1]

    def suspect(self, site: Site, entry: Entry, finders: dict[str, LinkingPage]) -> Suspect | None:
        """`finders` saves looking a page up again."""
        if entry.found_on is None:
            return None
        if entry.found_on not in finders:
            finders[entry.found_on] = self._finder(entry.found_on)
        found = self.suspect_link(site, entry.url, entry.depth or 0, finders[entry.found_on])
        # What a sitemap lists is a page, unless its URL leaves no doubt.
        return found if found and (entry.depth or found.is_sure) else None

    def suspect_link(self, site: Site, url: str, depth: int, finder: LinkingPage) -> Suspect | None:
        """A later part of a sorted listing is a page, unless the site has it unsorted too."""
        found = views.suspect(url, finder, site.learned.software)
        if found and found.view is software.SORTED and is_later_part(url):
            return found if self._is_nearer(depth + 1, unsorted(url)) else None
        return found

    def family(self, url: str, depth: int | None) -> Family | None:
        """Of a URL at that depth. Only nearer levels are looked at, as they no longer change."""
        is_nearer = partial(self._is_nearer, depth or 0)
        return (filters_in_path(url, is_nearer) if depth else None) or family_of(url)

    def _is_nearer(self, depth: int, url: str) -> bool:
        entry = self._journal.urls.get(url)
        return bool(entry and entry.site and (entry.depth or 0) < depth)

    def _finder(self, url: str) -> LinkingPage:
        visit = visit_at(self._journal, url)
        if not visit:
            return LinkingPage(url, None, False, False)
        page = visit.evidence.page or PageContent()
        is_start = visit.entry.found_on is None or twin_key(url) == origin_of(url).site
        is_view = visit.final_judgement.outcome == "view"
        lists_versions = is_view and page.identity.get("view") == software.LIST_OF_VERSIONS
        return LinkingPage(url, page.title, is_view, is_start, lists_versions, page.counts)

    def _allowances(
        self, site: Site, entry: Entry, found: Suspect | None, patience: int | None = None
    ) -> tuple[dict[str, int], Judgement | None]:
        """How many URLs of each of the entry's families a wave may have; or why it is left out."""
        allowed = {}
        if found and found.view.read == "none":
            return {}, _unread_view(found)
        if found and found.view.read == "some":
            brought = self._marks.yield_of(site.id, found.shape)
            left = (SURE_VIEWS if found.is_sure else LIKELY_VIEWS) - brought.barren
            if not brought.has_page:
                if left <= 0:
                    return {}, _unread_view(found)
                allowed[found.shape] = min(left + brought.fruitful, _MOST_HELD)
        is_linked = entry.depth and "mapped" not in entry.note
        family = self.family(entry.url, entry.depth) if is_linked else None
        if family and not (found and found.is_sure) and breeds(family, entry.found_on or ""):
            brought = self._marks.yield_of(site.id, str(family))
            left = (patience or PATIENCE[family.kind]) - brought.barren
            if left <= 0:
                return {}, by("trap", family.kind, family.pattern.replace("'", "."))
            allowed[str(family)] = min(left + brought.fruitful, _MOST_HELD)
        return allowed, None


def _unread_view(found: Suspect) -> Judgement:
    why = "by its URL" if found.is_sure else "like all others of its shape"
    return by("unfetched_view", found.view.what, why)
