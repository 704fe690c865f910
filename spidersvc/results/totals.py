"""Adding rows up into a summary."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from typing import BinaryIO

from spidersvc.judging.approvals import Approvals
from spidersvc.judging.rows import row_of
from spidersvc.judging.rules import RULES, Judgement
from spidersvc.judging.verdict import NOT_THERE, is_outage, verdict_of
from spidersvc.protocol.errors import ExitCode
from spidersvc.protocol.record import JobRecord, NotFoundPage, StoredRow, Unexamined
from spidersvc.protocol.rows import BROKEN, FAILED, OUTCOMES, BrokenLink, Row
from spidersvc.protocol.summary import (
    FORMAT_VERSION,
    ApprovedGap,
    NamedUrls,
    SitemapGap,
    Summary,
    follows_links,
)
from spidersvc.results.advice import GapTally
from spidersvc.results.idle_rules import IdleRules
from spidersvc.results.loaded import LoadedFile, LoadedFiles
from spidersvc.results.logins import held_back, login_gaps, login_state
from spidersvc.results.pages import page_url
from spidersvc.results.passages import MAX_PASSAGES, Held, Passage, PassageList
from spidersvc.results.pictures import PictureList
from spidersvc.results.sites import SiteTally, SiteTotals, site_name
from spidersvc.results.unexamined import UnexaminedList
from spidersvc.results.wording import asides, notices, plural, verdict_line

URLS_NAMED = 100
APPROVED_GAPS_NAMED = 1_000
_WEB_PAGE = re.compile(r"$|text/(?!rtf)|application/(.*\+)?(xml|json)$")  # by its content type


def _name(named: NamedUrls, url: str) -> None:
    named["count"] += 1
    if len(named["urls"]) < URLS_NAMED:
        named["urls"].append(url)


class Totals:
    def __init__(
        self,
        record: JobRecord,
        unexamined: UnexaminedList,
        loaded: LoadedFiles,
        approvals: Approvals,
        pictures: PictureList,
    ) -> None:
        if record.pending and record.ending == "finished":
            record = replace(record, ending="incomplete")
        self._record, self._unexamined, self._loaded = record, unexamined, loaded
        self._pictures = pictures
        self._not_found_pages: list[str] = []
        self._listed_depth = 0 if follows_links(record.arguments) else None
        self._accepted = frozenset(record.arguments.get("accept", ()))
        self._accepted_gaps: Counter[str] = Counter()
        self._approvals, self._approved_gaps = approvals, 0
        self._approved_gap_notes: list[ApprovedGap] = []
        self._is_recheck = bool(record.arguments.get("recheck"))
        self._gaps = GapTally(record.arguments)
        self._sites = SiteTotals(record)
        self._site_of: dict[str, SiteTally] = {}  # for the pages that have possible passages
        self._idle = IdleRules(record.arguments)
        self._selects = bool(record.arguments.get("select"))
        self._outcomes: dict[str, int] = dict.fromkeys(OUTCOMES, 0)
        self._counts: dict[str, int] = dict.fromkeys(record.arguments["keyword"], 0)
        self._pages_by_keyword: Counter[str] = Counter()
        self._rows_by_depth: dict[int, int] = defaultdict(int)
        self._pages_by_depth: dict[int | None, int] = defaultdict(int)
        self._seconds = 0.0
        self._rendered = self._scripts_not_run = 0
        self._has_outage = self._has_broken_row = False
        self._pages_with_matches = self._documents = 0
        self._files: Counter[str] = Counter()
        self._files_with_matches = 0
        self._not_there = NamedUrls(count=0, urls=[])
        self._needs_scripts = NamedUrls(count=0, urls=[])
        self._nothing_selected = NamedUrls(count=0, urls=[])
        self._sitemap_only = NamedUrls(count=0, urls=[])
        self._broken_urls = self._broken_links = self._unlinked = 0
        self._last_broken: str | None = None

    def add(self, row: Row, stored: StoredRow, is_page: bool, held: Held) -> None:
        if row["gap"] in ("scripts", "needs_scripts"):
            _name(self._needs_scripts, row["url"])
        is_listed = row["depth"] == self._listed_depth and not (row["kind"] or row["sitemap_only"])
        if is_listed and row["rule"] in NOT_THERE:
            _name(self._not_there, row["url"])
        # What a page loads is broken only as one of the broken links.
        self._has_broken_row |= row["outcome"] in BROKEN and not (is_outage(row) or row["kind"])
        self._rendered += row["rendered"]
        self._scripts_not_run += row["has_scripts"] and is_page and not row["rendered"]
        # A page that is listed twice is one gap.
        is_file = bool(row["kind"]) and row["count"] is not None
        cause = self._count_gap(row) if is_page or is_file or row["outcome"] != "ok" else None
        site = self._sites.add(row, stored.site, is_page, cause)
        self._hold(site, held)
        if self._counts:
            # A duplicate has another page's text, but may have pictures of its own.
            is_offered = is_page or is_file or row["outcome"] == "duplicate"
            self._unexamined.add(row, site.number, stored.unexamined if is_offered else ())
            if row["outcome"] != "view":
                self._loaded.add_loader(row, is_page, site.number, stored.unexamined)
            if row["kind"] and (is_file or cause or stored.passages):
                self._loaded.add_file(row, stored, cause, site.number)
            if is_page and stored.pictures:
                self._pictures.add(page_url(row), stored.pictures, [(page_url(row), site.number)])
        self._idle.add(row)
        self._outcomes[row["outcome"]] += 1
        self._seconds += row["seconds"] or 0
        if row["depth"] is not None:
            self._rows_by_depth[row["depth"]] += 1
        self._unlinked += row["rule"] == "unlinked"
        if row["sitemap_only"]:
            _name(self._sitemap_only, row["url"])
        if is_page:
            self._add_page(row)

    def add_file(self, file: LoadedFile, held: dict[str, Held]) -> None:
        """It counts once for the job, and once for each site that loads it."""
        row = file.row
        counts = row["counts"] or {}
        self._files[row["kind"] or ""] += row["outcome"] == "ok"
        self._pictures.add(row["url"], file.pictures, file.pages.items())
        self._files_with_matches += bool(counts)
        for keyword, count in counts.items():
            self._counts[keyword] += count
        for site in map(self._sites.numbered, set(file.pages.values())):
            site.counts.update(counts)
            site.gaps.update([file.gap] if file.gap else [])
        for url, on_page in held.items():
            self._hold(self._sites.numbered(file.pages[url]), on_page)

    def _hold(self, site: SiteTally, held: Held) -> None:
        site.has_passages |= held.found
        for url in held.possible_at:
            self._site_of[url] = site

    def add_not_found(self, page: NotFoundPage, held: Held) -> None:
        site = self._sites.tally(page.site, site_name(page.url))
        self._hold(site, held)
        if page.was_read:
            self._not_found_pages.append(page.url)
        else:
            self._unexamined.add_thing("not_found", page.url, site.number)

    def add_unexamined(self, thing: Unexamined) -> None:
        kind, url, site, page = thing
        tally = self._sites.tally(site, site_name(url)) if site else self._sites.listed(url)
        self._unexamined.add_things([(kind, url, tally.number, page)])

    def add_pending(self, row: Row, site: int) -> None:
        tally = self._sites.add(row, site, False, self._count_gap(row))
        if self._counts:
            self._unexamined.add(row, tally.number)
        self._idle.add(row)

    def add_possible(self, passage: Passage) -> None:
        """It is one gap of the job, and one of each site that has it."""
        row = row_of(passage["file"] or passage["page"], Judgement("possible"))
        row["gap"] = "possible"
        if cause := self._count_gap(row):
            sites = (self._site_of[url] for url in passage["urls"])
            for site in {site.number: site for site in sites}.values():
                site.gaps[cause] += 1

    def _sitemap_gaps(self) -> Iterator[SitemapGap]:
        """A sitemap that failed along with pages of its site is no gap of its own."""
        for site, note in self._record.unread_sitemaps:
            url, rule = note["url"], note["rule"] or "sitemap"
            tally, in_outage = (
                self._sites.tally(site, site_name(url)),
                RULES[rule].missed == "outage",
            )
            if tally.gaps if in_outage else not tally.pages and rule in tally.rules:
                continue
            row = row_of(url, Judgement(rule if in_outage else "sitemap", note["problem"]))
            # By its ending, sitemap.xml.gz would pass for an archive and be no gap.
            row["gap"] = row["outcome"] if in_outage else "sitemap"
            if cause := self._count_gap(row):
                tally.gaps[cause] += 1
                yield SitemapGap(url=url, outcome=row["outcome"], detail=row["detail"], gap=cause)

    def _login_gaps(self) -> Iterator[SitemapGap]:
        self._gaps.sign_on_host = self._record.sign_on_host
        for row in login_gaps(self._record):
            if cause := self._count_gap(row):
                self._sites.listed(row["url"]).gaps[cause] += 1
                yield SitemapGap(url=row["url"], outcome="blocked", detail=row["detail"], gap=cause)

    def _count_gap(self, row: Row) -> str | None:
        """Returns its cause, unless the user accepts that or has approved this gap."""
        cause = row["gap"]
        if cause and is_outage(row) and self._record.ending in ("finished", "over_budget"):
            error = "A site stopped answering, or letting us in."
            self._record = replace(self._record, ending="incomplete", error=error)
            self._has_outage = True
        if cause and (covering := self._approvals.of_gap(row)):
            self._approved_gaps += 1
            if self._approved_gaps <= APPROVED_GAPS_NAMED:
                by = [each.as_data() for each in covering]
                self._approved_gap_notes.append(
                    ApprovedGap(url=row["url"], gap=cause, approved_by=by)
                )
            return None
        if cause and cause in self._accepted:
            self._accepted_gaps[cause] += 1
            return None
        if cause:
            self._gaps.add(cause, row)
        return cause

    def _add_page(self, row: Row) -> None:
        self._pages_by_depth[row["depth"]] += 1
        self._documents += not _WEB_PAGE.match(row["content_type"] or "")
        if self._selects and row["detail"] and not row["words"]:
            _name(self._nothing_selected, row["url"])
        if counts := row["counts"]:
            self._pages_with_matches += 1
            self._pages_by_keyword.update(iter(counts))
            for keyword, count in counts.items():
                self._counts[keyword] += count

    def add_broken(self, link: BrokenLink) -> None:
        self._broken_links += 1
        self._broken_urls += link.url != self._last_broken
        self._last_broken = link.url

    def summary(self, passages: PassageList, sites_csv: BinaryIO) -> Summary:
        sitemap_gaps = [*self._sitemap_gaps(), *self._login_gaps()]
        not_examined, not_examined_notes = self._unexamined.totals()
        self._sites.add_unexamined(self._unexamined.by_site())
        record, gaps = self._record, self._gaps.by_cause()
        pages, matches = sum(self._pages_by_depth.values()), sum(self._counts.values())
        # A job that ended early may not even know of all that it missed.
        whole = record.ending in ("finished", "over_budget") or self._has_outage
        whole = whole and passages.lists_all_approved and not self._is_recheck
        listed = passages.listed_matches
        unlisted = {k: n - listed[k] for k, n in self._counts.items() if n > listed[k]}
        found = passages.count or len(unlisted)  # What is not listed cannot have been approved.
        verdict = verdict_of(found, len(gaps) or not whole, pages) if self._counts else None
        unused = [] if self._is_recheck else self._approvals.unused()
        summary = Summary(
            format_version=FORMAT_VERSION,
            verdict=verdict,
            conclusion="",
            gaps=gaps,
            gap_notes=self._gaps.notes(),
            sitemap_gaps=sitemap_gaps,
            not_examined=not_examined,
            not_examined_notes=not_examined_notes,
            not_there=self._not_there,
            login=login_state(record, "login" in gaps or "login" in self._accepted_gaps),
            spider=record.spider,
            arguments=record.arguments,
            url_count=record.url_count,
            started=record.started,
            captured=record.captured,
            finished=record.finished,
            complete=record.ending == "finished",
            ending=record.ending,
            error=record.error,
            exit_code=int(self._exit_code(verdict)),
            notices=[],
            asides=[],
            elapsed_seconds=round(record.elapsed_seconds, 3),
            page_seconds=round(self._seconds, 3),
            rows=sum(self._outcomes.values()),
            pending=record.pending,
            pages=pages,
            documents=self._documents,
            files=dict(+self._files),
            pictures=len(self._pictures),
            files_with_matches=self._files_with_matches,
            pages_with_matches=self._pages_with_matches,
            matches=matches,
            passages=passages.count,
            uncounted_passages=passages.uncounted,
            not_found_pages=self._not_found_pages,
            possible_passages=passages.possible,
            approved_passages=passages.approved,
            approved_gaps=self._approved_gaps,
            approved_gap_notes=self._approved_gap_notes,
            unused_approvals=[each.as_data() for each in unused],
            unlisted_matches=unlisted,
            view_matches=passages.view_matches,
            view_passages=passages.view_count,
            folded=self._outcomes["duplicate"] + self._outcomes["view"],
            failed=sum(self._outcomes[outcome] for outcome in FAILED),
            broken_urls=self._broken_urls,
            broken_links=self._broken_links,
            outcomes={outcome: rows for outcome, rows in self._outcomes.items() if rows},
            keywords={
                keyword: {"count": count, "pages": self._pages_by_keyword[keyword]}
                for keyword, count in self._counts.items()
            },
            depths=[
                {"depth": depth, "rows": rows, "pages": self._pages_by_depth.get(depth, 0)}
                for depth, rows in sorted(self._rows_by_depth.items())
            ],
            rendered=self._rendered,
            scripts_not_run=self._scripts_not_run + self._outcomes["needs_scripts"],
            needs_scripts=self._needs_scripts,
            nothing_selected=self._nothing_selected,
            sitemap_only=self._sitemap_only,
            sitemaps=record.sitemaps,
            site_count=len(self._sites),
            sites=self._sites.write(sites_csv, whole, not unlisted),
        )
        summary["conclusion"], summary["asides"] = verdict_line(summary), asides(summary)
        summary["asides"] += held_back(summary)
        summary["notices"] = [*notices(summary, self._unlinked), *self._remarks(summary, passages)]
        return summary

    def _remarks(self, summary: Summary, passages: PassageList) -> Iterator[str]:
        unlisted = plural(sum(summary["unlisted_matches"].values()), "match")
        if passages.at_limit:
            first, *others = passages.at_limit
            more = f" and {plural(len(others), 'more keyword')}" if others else ""
            yield (
                f"The limit of {MAX_PASSAGES:,} passages was reached for “{first}”{more}. "
                f"Counted, but in no listed passage: {unlisted}."
            )
        elif summary["unlisted_matches"]:
            yield f"Counted, but in no listed passage: {unlisted}."
        if problems := [gap for gap in summary["sitemap_gaps"] if gap["gap"] != "login"]:
            more = f" (and {len(problems) - 1:,} more)" if len(problems) > 1 else ""
            yield f"Sitemap problem at {problems[0]['url']}{more}: {problems[0]['detail']}"
        if accepted := [f"{n:,} {cause}" for cause, n in self._accepted_gaps.items()]:
            yield f"Not read, but accepted as no gaps: {', '.join(accepted)}."
        yield from self._idle.notices(self._record.ending == "finished")
        if self._record.dominant:
            pattern, count = self._record.dominant
            yield (
                f"One pattern makes up most of this crawl, with {plural(count, 'URL')}. "
                f"If those are not wanted, exclude {pattern}"
            )

    def _exit_code(self, verdict: str | None) -> ExitCode:
        ending, fail_on = self._record.ending, self._record.arguments.get("fail_on", ())
        if ending == "interrupted":
            return ExitCode.INCOMPLETE
        if ending == "failed":
            return ExitCode.FAILED
        if "match" in fail_on and verdict == "found":
            return ExitCode.FAIL_ON
        if not self._pages_by_depth:
            # With `fail_on`, a wall in front of the whole site is `unknown` like any other gap.
            unsettled = ending == "incomplete" or ("match" in fail_on and self._gaps.by_cause())
            return ExitCode.INCOMPLETE if unsettled else ExitCode.FAILED
        if "broken" in fail_on and (self._broken_links or self._has_broken_row):
            return ExitCode.FAIL_ON
        if "match" in fail_on and verdict == "unknown":
            return ExitCode.INCOMPLETE
        finished = ending == "finished" or (ending == "over_budget" and ending in self._accepted)
        return ExitCode.DONE if finished else ExitCode.INCOMPLETE
