"""One run, and what it can say about a page that it did not read."""

import sys
from collections import defaultdict
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import ada_url

from spidersvc.judging.verdict import NOT_THERE, is_outage
from spidersvc.migrations.results import lists_uncounted_passages, marks_external_rows
from spidersvc.protocol.summary import follows_links
from spidersvc.results.compare.comparable import Difference, arguments_of
from spidersvc.results.lines import read_pending, read_rows
from spidersvc.results.opening import read_summary
from spidersvc.results.pages import page_url

NEEDS_SCRIPTS = "what its scripts add was not all read"
_LEADS_ON = ("ok", "redirect", "duplicate")


class CountedPage(NamedTuple):
    title: str | None
    counts: dict[str, int]  # of the keywords that both runs have
    doubt: str | None  # why a keyword may be on it although its count is 0
    is_gap: bool


class BriefRow(NamedTuple):
    outcome: str
    status: int | None
    target: str
    found_on: str | None
    sitemap_only: bool
    gap: str | None
    is_gone: bool


class Absence(NamedTuple):
    certain: bool  # the page was not there, as opposed to: nobody knows
    reason: str
    target: str | None = None  # the page that was read in its place


class StoredRun:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.summary = read_summary(folder)
        self.crawl = follows_links(self.summary["arguments"])
        self.arguments = arguments_of(self.summary)
        # Why it may lack matches that the other run has on the same page; and pages of that run.
        self.counts_less: str | None = None
        self._reaches_less: str | None = None
        self.pages: dict[str, CountedPage] = {}
        # Those that pages load and that have matches, each with the URL that it was asked for by.
        self.files: dict[str, tuple[str, dict[str, int]]] = {}
        self.entries: dict[str, BriefRow] = {}
        self._aliases: dict[str, list[str]] = defaultdict(list)  # page → URLs that led to it
        self._uncounted: dict[str, tuple[str | None, int]] = {}  # URL → its rule and status
        self._unlisted: dict[str, Absence] = {}
        self._sitemaps_read = bool(self.arguments.get("sitemaps")) and not any(
            note["problem"] for note in self.summary["sitemaps"]
        )

    def load(self, keywords: list[str], may_miss_by: list[Difference]) -> None:
        for difference in may_miss_by:
            reason = f"the runs differ in {', '.join(difference.names)}"
            if difference.changes == "counts":
                self.counts_less = reason
            else:
                self._reaches_less = reason
        wanted = {keyword: keyword for keyword in keywords}
        rows = read_rows(self.folder, self.summary, brief=True)
        for row in chain(rows, read_pending(self.folder)):
            url = row["url"] if self.crawl else _normal(row["url"])  # listed URLs are as typed
            outcome, gap = sys.intern(row["outcome"]), row["gap"]
            target = page_url(row) if row["final_url"] else url
            if outcome == "duplicate":
                target = row["same_as"] or target
            if target == url:
                target = url  # one string in memory, not two
            elif outcome in _LEADS_ON:
                self._aliases[target].append(url)
            found_on = row["found_on"] and sys.intern(row["found_on"])
            status = None if is_outage(row) else row["status"]  # that of a probe says nothing
            self.entries[url] = BriefRow(
                outcome,
                status,
                target,
                found_on,
                row["sitemap_only"],
                gap,
                row["rule"] in NOT_THERE,
            )
            if status and outcome not in ("ok", "redirect"):
                self._uncounted[target] = row["rule"], status
            counts = {wanted[k]: n for k, n in (row["counts"] or {}).items() if k in wanted}
            if row["kind"] and counts:
                self.files.setdefault(target, (url, counts))
            if outcome == "ok" and not row["kind"] and target not in self.pages:
                # A page that was read has a detail if part or all of it could not be counted.
                doubt = NEEDS_SCRIPTS if gap == "scripts" else row["detail"] or gap
                if row["words"] == 0 and not row["title"]:
                    doubt = doubt or "the page is empty"
                self.pages[target] = CountedPage(
                    row["title"], counts, doubt, self._counts_as_gap(gap)
                )

    def _counts_as_gap(self, cause: str | None) -> bool:
        return bool(cause) and cause not in self.arguments["accept"]

    def gaps(self, other: "StoredRun") -> Iterator[tuple[str, Absence]]:
        """This run's unread gaps that the other run did not read either."""
        # Links to other sites were only checked, so they are no gaps.
        checked = not marks_external_rows(self.summary) and self.arguments.get("check_external")
        hosts = set(map(_host, self.pages)) if checked else set()
        for url, entry in self.entries.items():
            if checked and entry.found_on and _host(url) not in hosts:
                continue
            is_gap = entry.outcome != "ok" and self._counts_as_gap(entry.gap)
            if is_gap and not (url in other.pages or other._leads_to_page(url)):
                yield url, self._explain(entry)

    def may_hide(self, url: str, keyword: str, other: "StoredRun") -> str | None:
        """Why a passage that this run does not list could be on that page all the same."""
        if keyword not in self.summary["keywords"]:
            return "the keyword was not looked for"
        if self.counts_less:
            return self.counts_less
        if not self.summary["pages"]:
            return "no page could be read"
        if url not in other.pages:
            # It is on a wall or an error page. Only a second look at that shows that it has gone.
            looked = lists_uncounted_passages(self.summary) and not self.summary.get("captured")
            is_same = url in self._uncounted and self._uncounted[url] == other._uncounted.get(url)
            is_same |= url in self.summary["not_found_pages"]  # It has no row.
            asked = url if url in other.entries else _normal(url)
            if asked in other.entries and other.entries[asked].target != asked:
                entry = self.entries.get(asked)  # It led elsewhere, so any plain answer will do.
                is_same = bool(entry and entry.status and not entry.gap)
            return None if looked and is_same else "the same wall or error page was not seen"
        if url not in self.pages:
            certain, reason, target = self.absence(url, other)
            if not target:
                return None if certain else reason
            url = target
        page = self.pages[url]
        if page.counts.get(keyword) and keyword in self.summary["unlisted_matches"]:
            return "the page has matches, and not all passages are listed"
        return page.doubt

    def file_doubt(self, url: str) -> str | None:
        """Why a file that pages load may hold more than this run found in it."""
        if not (entry := self.entries.get(url)):  # Then its pages say whether they still load it.
            return None if self.summary["complete"] else "its file was not reached"
        is_known = entry.is_gone or (entry.outcome in _LEADS_ON and not entry.gap)
        return None if is_known else f"its file was not read in full: {entry.gap or entry.outcome}"

    def _leads_to_page(self, url: str) -> bool:
        return url in self.entries and self.entries[url].target in self.pages

    def absence(self, url: str, other: "StoredRun") -> Absence:
        """Why this run has no reading of a page that the other run read."""
        return self._listed(url, other) or self._not_listed(url, other)

    def _listed(self, url: str, other: "StoredRun") -> Absence | None:
        """What became of the URL here, or else of those that led to it in the other run."""
        if url in self.entries:
            return self._explain(self.entries[url])
        names = [name for name in other._aliases.get(url, ()) if name in self.entries]
        answers = (self._explain(self.entries[name]) for name in names)
        return min(answers, key=lambda answer: answer.certain, default=None)

    def _explain(self, entry: BriefRow) -> Absence:
        if entry.outcome in _LEADS_ON:
            verb = "is a duplicate of" if entry.outcome == "duplicate" else "redirects to"
            if entry.target in self.pages:
                return Absence(True, f"{verb} {entry.target}", entry.target)
            end = self.entries.get(entry.target)
            if end is None or (end.outcome in _LEADS_ON and end.target not in self.pages):
                return Absence(False, f"{verb} {entry.target}, which was not read")
            answer = self._explain(end)
            return answer._replace(reason=f"{verb} {entry.target} ({answer.reason})")
        if entry.outcome == "http_error" and entry.status:
            return Absence(entry.is_gone, f"HTTP {entry.status}")
        return Absence(False, f"not read: {entry.outcome}")

    def _not_listed(self, url: str, other: "StoredRun") -> Absence:
        """A missing page proves something only if this run could have found it.

        So follow the links by which the other run found it back towards its start.
        """
        if not self.summary["complete"]:
            return Absence(False, "not reached: the run is incomplete")
        if not self.crawl:
            return Absence(False, "not in the list")
        if self._reaches_less:
            return Absence(False, f"not reached: {self._reaches_less}")
        trail = {url}
        while not (answer := self._unlisted.get(url) or self._one_step_back(url, other)):
            url = other.entries[url].found_on or url
            if url in trail:
                answer = Absence(False, "not reached")
                break
            trail.add(url)
        self._unlisted.update(dict.fromkeys(trail, answer))
        return answer

    def _one_step_back(self, url: str, other: "StoredRun") -> Absence | None:
        """None if the page that linked here is missing from this run too."""
        entry = other.entries.get(url)
        if entry and (entry.sitemap_only or entry.found_on not in other.entries):
            return self._without_links()
        if not entry or not entry.found_on:
            return Absence(False, "not reached")
        parent = entry.found_on
        if parent in self.pages:
            here, there = self.pages[parent], other.pages.get(parent)
            if here.doubt == NEEDS_SCRIPTS and not (there and there.doubt == NEEDS_SCRIPTS):
                return Absence(False, f"not reached: linked from {parent} ({NEEDS_SCRIPTS})")
        elif not (answer := self._listed(parent, other)):
            return None
        elif not answer.certain:
            return Absence(False, f"not reached: linked from {parent} ({answer.reason})")
        return Absence(True, "no link leads to it")

    def _without_links(self) -> Absence:
        """For a page that the other run took from a sitemap, or started at."""
        if self._sitemaps_read:
            return Absence(True, "neither linked nor in a sitemap")
        return Absence(False, "not reached: the sitemaps were not all read")


def _host(url: str) -> str:
    return url.partition("://")[2].partition("/")[0].removeprefix("www.")


def _normal(url: str) -> str:
    try:
        return ada_url.normalize_url(url if "://" in url else f"https://{url}").partition("#")[0]
    except ValueError:
        return url
