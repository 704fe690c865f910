"""Deciding which fetched URLs of a site are duplicates and views.

A page that nothing casts doubt on is a page at once. The others are judged when their wave has
ended, in one order, so that the same URL is the page in every run.
"""

import re
from collections.abc import Iterator
from dataclasses import replace

import orjson

from spidersvc.evidence.page import word_number
from spidersvc.frontier import addresses, sessions, views, walls
from spidersvc.frontier.actions import action_in
from spidersvc.frontier.chains import chain
from spidersvc.frontier.families import Family, family_of
from spidersvc.frontier.scope import Scope
from spidersvc.frontier.screening import Screening
from spidersvc.frontier.verdicts import Verdicts
from spidersvc.journal.database import Journal
from spidersvc.journal.entries import Entry, Note, Reading, Site, Stage, State
from spidersvc.journal.marks import Yield
from spidersvc.judging import software
from spidersvc.judging.addresses import twin_key
from spidersvc.judging.views import LinkingPage, Suspect
from spidersvc.protocol.limits import MAX_URL_LENGTH
from spidersvc.protocol.rows import Row
from spidersvc.protocol.urls import origin_of


def _content(url: str, row: Row, reading: Reading) -> str | None:
    """The same for two URLs that are one page. None if the page was not read in full."""
    digest = reading.identity.get("digest")
    if digest is None or row["outcome"] != "ok" or row["missed"] or row["needs_scripts"]:
        return None
    return f"{twin_key(url)} {digest} {orjson.dumps(row['counts'])!r}"


def _canonical(entry: Entry, reading: Reading) -> str | None:
    """The page on the same site that this one says it is, unless that is just a twin of it."""
    url = reading.identity.get("canonical")
    if not url or url == entry.url or "#" in entry.url:
        return None
    is_near = url.split("/", 3)[2].removeprefix("www.") == origin_of(entry.url).site
    return url if is_near and twin_key(url) != twin_key(entry.url) else None


class Folding:
    def __init__(
        self, journal: Journal, scope: Scope, screening: Screening, verdicts: Verdicts, on: bool
    ) -> None:
        self._on = on
        self._journal, self._marks = journal, journal.marks
        self._scope, self._screening, self._verdicts = scope, screening, verdicts

    def doubts(self, entry: Entry, row: Row, reading: Reading) -> bool:
        """Whether a page that has just been read may be a duplicate or a view."""
        if reading.redirect:
            return False
        says_so = "view" in reading.identity or row["content_type"] in software.FEED_TYPES
        if (
            says_so
            or "doubted" in entry.note
            or walls.form_verdict(self._journal, entry, row, reading)
        ):
            return True
        if not (content := _content(entry.url, row, reading)):
            return False
        if self._marks.first_with(entry.site, content):
            return True
        if not (canonical := _canonical(entry, reading)):
            return False
        other = self._journal.urls.get(canonical)
        if other and other.state == State.FETCHED and (other.depth or 0) < (entry.depth or 0):
            return bool(self._marks.first_with(entry.site, _content(canonical, row, reading) or ""))
        return True

    def tidied(self, site: Site, entry: Entry, row: Row, reading: Reading) -> Reading:
        """As the journal is to keep it: without sessions and tracking in its URLs."""
        family = self._on and "words" in reading.identity and family_of(entry.url)
        if not family:
            reading.identity.pop("words", None)
        if not self._on:
            return reading
        if target := reading.redirect:
            url = addresses.plain(target, site.learned.sessions)
            # A site that redirects to add a session would do so again.
            if url != target and chain(self._journal, url)[-1] != entry.url:
                row["detail"] = (row["detail"] or "").replace(target, url)
                return replace(reading, redirect=url)
        return addresses.cleaned(reading, self._cleaned_site(entry), site.learned.sessions)

    def _cleaned_site(self, entry: Entry) -> str | None:
        """Links to other sites stay as they are, unless the scope may take them in."""
        return None if self._scope.spans_hosts else origin_of(entry.url).site

    def defers(
        self, site: Site, entry: Entry, row: Row, reading: Reading, family: Family | None
    ) -> bool:
        """Whether a fetched URL waits for `judge`. If not, it is a page from now on."""
        said, learned = reading.identity, site.learned
        # These are looked at only between waves, so the order of the pages does not matter.
        if (program := said.get("software", "")) in software.SOFTWARE:
            learned.software = sorted({*learned.software, program})
        if site.stage <= Stage.START and row["outcome"] == "ok" and not said.get("noindex"):
            learned.indexable = True
        if family or self.doubts(entry, row, reading) or sessions.untested(site, entry, reading):
            return True
        if content := _content(entry.url, row, reading):
            self._marks.add_page(site.id, content, entry.url)
        return False

    def judge(self, site: Site, entries: list[Entry]) -> Iterator[tuple[Entry, Reading]]:
        """Give each its verdict, if any, and yield it. Enter its links before taking the next."""
        finders: dict[str, LinkingPage] = {}
        deferring = []  # These name another page as canonical, which therefore goes first.
        for entry in sorted(entries, key=lambda each: addresses.plainness(each.url, each.found_on)):
            if _canonical(entry, reading := self._journal.readings.of(entry.id)):
                deferring.append(entry)
            else:
                yield self._judge(site, entry, reading, finders)
        for entry in deferring:
            yield self._judge(site, entry, self._journal.readings.of(entry.id), finders)

    def _judge(
        self, site: Site, entry: Entry, reading: Reading, finders: dict[str, LinkingPage]
    ) -> tuple[Entry, Reading]:
        row = self._verdicts.as_read(entry)
        assert row
        if site.learned.sessions:
            reading = addresses.cleaned(reading, self._cleaned_site(entry), site.learned.sessions)
            self._journal.readings.rewrite(entry, reading)
        is_start = site.stage <= Stage.START
        found = None if is_start else self._screening.suspect(site, entry, finders)
        verdict = None if is_start else self._view(site, entry, row, reading, found, finders)
        verdict = verdict or self._duplicate(site, entry, row, reading)
        if verdict:
            self._verdicts.give(entry, verdict)
        if found and (verdict or row["outcome"] == "ok"):
            is_page = not verdict and not found.is_sure
            self._count(site, found.shape, self._leads_on(site, entry, reading, None), is_page)
        if (family := self._screening.family(entry.url, entry.depth)) and row["outcome"] == "ok":
            is_new = self._is_new(site, entry.url, family, reading, verdict)
            self._count(site, str(family), is_new or self._leads_on(site, entry, reading, family))
        return entry, reading

    def _view(
        self,
        site: Site,
        entry: Entry,
        row: Row,
        reading: Reading,
        found: Suspect | None,
        finders: dict[str, LinkingPage],
    ) -> Note | None:
        if verdict := walls.form_verdict(self._journal, entry, row, reading):
            return verdict
        if row["content_type"] in software.FEED_TYPES and row["outcome"] in ("ok", "not_text"):
            return Note(outcome="view", detail="It is a feed, by its content type.")
        if (what := reading.identity.get("view")) and row["outcome"] == "ok":
            return Note(outcome="view", detail=f"It is {what}, by its markup.")
        if not found or row["status"] in (404, 410):
            return None
        if row["outcome"] != "ok" and not found.is_sure:
            return None
        finder, indexable = finders[entry.found_on or ""], site.learned.indexable
        why = views.evidence(entry.url, found, row, reading.identity, finder, indexable)
        return Note(outcome="view", detail=f"It is {found.view.what}, {why}.") if why else None

    def _duplicate(self, site: Site, entry: Entry, row: Row, reading: Reading) -> Note | None:
        if not (content := _content(entry.url, row, reading)):
            return None
        reasons = {content: "at nearly the same address"}
        if canonical := _canonical(entry, reading):
            reasons[_content(canonical, row, reading) or ""] = "and the same canonical address"
        for each, why in reasons.items():
            if (page := self._marks.first_with(site.id, each)) and page != entry.url:
                detail = f"It has the same text as {page}, {why}."
                return Note(outcome="duplicate", detail=detail, same_as=page)
        for each in reasons:
            self._marks.add_page(site.id, each, entry.url)
        return None

    def _is_new(
        self, site: Site, url: str, family: Family, reading: Reading, verdict: Note | None
    ) -> bool:
        if family.kind == "set of copies":
            if verdict and verdict["outcome"] == "duplicate":
                return False
            # Pages may differ in no more than the value in their URL. Sortings reuse its parts.
            parts = re.findall(r"\w+", url.partition("?")[2])
            if self._marks.add_words(site.id, family.pattern, list(map(word_number, parts))):
                return True
        if family.kind == "path of filters":
            return False  # Its words are not kept, so only its links tell.
        if (words := reading.identity.get("words")) is None:
            return True
        if family.kind == "calendar":
            # A blog's archive lists posts that are known, and may differ in nothing else.
            posts = (link for link, _ in reading.links if "?" not in link and not family_of(link))
            words = words + list(map(word_number, posts))
        return self._marks.add_words(site.id, str(family), words) > 0

    def _leads_on(self, site: Site, entry: Entry, reading: Reading, family: Family | None) -> bool:
        """Whether it links to an unknown URL that may be a page, and is not of its own sort."""
        finder, depth = LinkingPage(entry.url, None, False, False), (entry.depth or 0) + 1
        for url in self._journal.urls.unknown([url for url, _ in reading.links]):
            if len(url) > MAX_URL_LENGTH or not self._scope.owner(url, site):
                continue
            other = family and self._screening.family(url, depth)
            if other and (other == family or other.kind != "set of copies"):
                continue
            acts = url in reading.identity.get("actions", ()) or action_in(url)
            if not acts and not self._screening.suspect_link(site, url, depth, finder):
                return True
        return False

    def _count(self, site: Site, family: str, is_new: bool, is_page: bool = False) -> None:
        barren, fruitful, has_page = self._marks.yield_of(site.id, family)
        after = (0, fruitful + 1) if is_new else (barren + 1, fruitful)
        self._marks.set_yield(site.id, family, Yield(*after, has_page or is_page))
