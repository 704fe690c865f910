"""What a wave has brought: which of its pages are duplicates and views, and which lead on.

A page that nothing casts doubt on is a page at once. The others are judged when their wave has
ended, in one order, so that the same URL is the page in every run. judging/site.py has the rules.
"""

import re
from collections.abc import Iterator
from functools import partial

from spidersvc.evidence.page import PageContent, word_number
from spidersvc.frontier import sessions
from spidersvc.frontier.families import Family, family_of
from spidersvc.frontier.scope import Scope
from spidersvc.frontier.screening import Screening
from spidersvc.journal.database import Journal
from spidersvc.journal.entries import Entry, Site, Stage, State, Visit
from spidersvc.journal.judgements import chain, give, is_edit_form
from spidersvc.journal.marks import Yield
from spidersvc.judging import addresses, software
from spidersvc.judging.rules import Judgement
from spidersvc.judging.site import (
    canonical,
    content_key,
    content_keys,
    duplicate,
    evident_view,
    suspected_view,
)
from spidersvc.judging.views import LinkingPage
from spidersvc.protocol.limits import MAX_URL_LENGTH
from spidersvc.protocol.urls import origin_of


class Waves:
    def __init__(self, journal: Journal, scope: Scope, screening: Screening) -> None:
        self._journal, self._marks = journal, journal.marks
        self._scope, self._screening = scope, screening

    def doubts(self, visit: Visit) -> bool:
        """Whether a page that has just been read may be a duplicate or a view."""
        key = content_key(visit.entry.url, *visit[1:])
        return self._casts_doubt(visit, key) or bool(
            key and self._marks.first_with(visit.entry.site, key)
        )

    def _casts_doubt(self, visit: Visit, key: str | None) -> bool:
        """By its URL, its markup or its canonical address. `key` is its `content_key`."""
        entry = visit.entry
        if "doubted" in entry.note or self._evident_view(visit):
            return True
        if not (named := key and canonical(visit.evidence)):
            return False
        other = self._journal.urls.get(named)
        if other and other.state == State.FETCHED and (other.depth or 0) < (entry.depth or 0):
            return bool(self._marks.first_with(entry.site, content_key(named, *visit[1:]) or ""))
        return True

    def tidied(self, site: Site, visit: Visit) -> Visit:
        """Without sessions and tracking in its URLs, as far as the site's are known."""
        entry, evidence, judgement = visit
        if redirect := evidence.redirect:
            url = addresses.plain(redirect.url, site.learned.sessions)
            # A site that redirects to add a session would do so again.
            if url != redirect.url and chain(self._journal, url)[-1] != entry.url:
                evidence = evidence._replace(redirect=redirect._replace(url=url))
        elif page := evidence.page:
            if "words" in page.identity and not family_of(entry.url):
                del page.identity["words"]
            # Links to other sites stay as they are, unless the scope may take them in.
            only = None if self._scope.spans_hosts else origin_of(entry.url).site
            evidence = evidence._replace(page=addresses.cleaned(page, only, site.learned.sessions))
        return Visit(entry, evidence, judgement)

    def defers(self, site: Site, visit: Visit, family: Family | None) -> bool:
        """Whether a fetched URL waits for `judge`. If not, it is a page from now on."""
        entry, evidence, judgement = visit
        said, learned = evidence.identity, site.learned
        # These are looked at only between waves, so the order of the pages does not matter.
        if (program := said.get("software", "")) in software.SOFTWARE:
            learned.software = sorted({*learned.software, program})
        if site.stage <= Stage.START and judgement.outcome == "ok" and not said.get("noindex"):
            learned.indexable = True
        key = content_key(entry.url, evidence, judgement)
        if family or self._casts_doubt(visit, key) or sessions.untested(site, evidence):
            return True
        return key is not None and not self._marks.add_page(site.id, key, entry.url)

    def judge(self, site: Site, entries: list[Entry]) -> Iterator[Visit]:
        """Judge each, and yield it. Enter its links before taking the next."""
        finders: dict[str, LinkingPage] = {}
        deferring = []  # These name another page as canonical, which therefore goes first.
        for entry in sorted(entries, key=lambda each: addresses.plainness(each.url, each.found_on)):
            if canonical((visit := self._journal.evidence.visit(entry)).evidence):
                deferring.append(entry)
            else:
                yield self._judge(site, visit, finders)
        for entry in deferring:
            yield self._judge(site, self._journal.evidence.visit(entry), finders)

    def _judge(self, site: Site, visit: Visit, finders: dict[str, LinkingPage]) -> Visit:
        entry, evidence, own = visit = self.tidied(site, visit) if site.learned.sessions else visit
        found = judgement = None
        if site.stage > Stage.START:
            found = self._screening.suspect(site, entry, finders)
            judgement = self._evident_view(visit)
        if found and not judgement:
            finder = finders[entry.found_on or ""]
            judgement = suspected_view(evidence, own, found, finder, site.learned.indexable)
        if judgement := judgement or self._duplicate(visit):
            give(self._journal, entry, judgement)
        page, is_read = evidence.page or PageContent(), own.outcome == "ok"
        if found and (judgement or is_read):
            is_page = not judgement and not found.is_sure
            self._count(site, found.shape, self._leads_on(site, entry, page, None), is_page)
        if is_read and (family := self._screening.family(entry.url, entry.depth)):
            is_new = self._is_new(site, entry.url, family, page, judgement)
            self._count(site, str(family), is_new or self._leads_on(site, entry, page, family))
        return visit

    def _evident_view(self, visit: Visit) -> Judgement | None:
        is_form = visit.judgement.outcome == "blocked" and is_edit_form(self._journal, visit)
        return evident_view(visit.evidence, visit.judgement, is_form)

    def _duplicate(self, visit: Visit) -> Judgement | None:
        entry, keys = visit.entry, content_keys(visit.evidence, visit.judgement)
        if found := duplicate(entry.url, keys, partial(self._marks.first_with, entry.site)):
            return found
        for key in keys:
            self._marks.add_page(entry.site, key, entry.url)
        return None

    def _is_new(
        self, site: Site, url: str, family: Family, page: PageContent, judgement: Judgement | None
    ) -> bool:
        if family.kind == "set of copies":
            if judgement and judgement.rule == "duplicate":
                return False
            # Pages may differ in no more than the value in their URL. Sortings reuse its parts.
            parts = re.findall(r"\w+", url.partition("?")[2])
            if self._marks.add_words(site.id, family.pattern, list(map(word_number, parts))):
                return True
        if family.kind == "path of filters":
            return False  # Its words are not kept, so only its links tell.
        if (words := page.identity.get("words")) is None:
            return True
        if family.kind == "calendar":
            # A blog's archive lists posts that are known, and may differ in nothing else.
            posts = (link for link, _ in page.links if "?" not in link and not family_of(link))
            words = words + list(map(word_number, posts))
        return self._marks.add_words(site.id, str(family), words) > 0

    def _leads_on(self, site: Site, entry: Entry, page: PageContent, family: Family | None) -> bool:
        """Whether it links to an unknown URL that may be a page, and is not of its own sort."""
        finder, depth = LinkingPage(entry.url, None, False, False), (entry.depth or 0) + 1
        for url in self._journal.urls.unknown([url for url, _ in page.links]):
            if len(url) > MAX_URL_LENGTH or not self._scope.owner(url, site):
                continue
            other = family and self._screening.family(url, depth)
            if other and (other == family or other.kind != "set of copies"):
                continue
            acts = url in page.identity.get("actions", ()) or self._scope.action_in(url)
            if not acts and not self._screening.suspect_link(site, url, depth, finder):
                return True
        return False

    def _count(self, site: Site, family: str, is_new: bool, is_page: bool = False) -> None:
        barren, fruitful, has_page = self._marks.yield_of(site.id, family)
        after = (0, fruitful + 1) if is_new else (barren + 1, fruitful)
        self._marks.set_yield(site.id, family, Yield(*after, has_page or is_page))
