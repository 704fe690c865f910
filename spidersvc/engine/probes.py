"""The outage watch's ties to Scrapy: its probe, and the pipeline that shows it each row."""

import re
from collections.abc import Hashable
from contextlib import suppress
from time import monotonic
from typing import Any

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured

from spidersvc.connections.errors import FetchError, GivenUp, Stopped
from spidersvc.connections.meta import (
    FAILED_AT,
    HEARD_AT,
    INCIDENTAL,
    OUTAGES,
    REDIRECTED_AT,
    SENT_AT,
)
from spidersvc.content.errors import Unreadable
from spidersvc.engine.outages import Finding, OutageWatch, is_mostly_meant
from spidersvc.engine.recent import Answer, Look
from spidersvc.evidence.fetch import Asked, Evidence, Failure
from spidersvc.evidence.page import SHORT_WORDS, PageContent
from spidersvc.items import PageItem
from spidersvc.job.job import Job
from spidersvc.judging.page import judge, refusal
from spidersvc.judging.stand_ins import lookalike
from spidersvc.pipelines import PagePipeline, Withheld
from spidersvc.protocol.urls import origin_of
from spidersvc.spiders import answers
from spidersvc.spiders.base import JobSpider

_META = dict.fromkeys(
    (
        INCIDENTAL,
        "dont_redirect",
        "dont_retry",
        "dont_cache",
        "dont_obey_robotstxt",
        "verbatim_url",
    ),
    True,
)
# The outcomes that an outage can cause.
_FAILURES = {
    "http_error",
    "blocked",
    "redirect",
    "dns",
    "connection",
    "tls",
    "timeout",
    "truncated",
}
# A URL is asked for again after so many outages at most.
_MOST_OUTAGES = 5
_SAME_PAGE = "The site showed one and the same page for every URL."
_OTHER_PAGE = "The site showed another page in the place of one that had been read."


class Prober:
    """The watch's `Fetcher`."""

    def __init__(self, crawler: Crawler, job: Job) -> None:
        self._crawler, self._readers, self._credentials = crawler, job.readers, job.credentials
        self._control, self._frontier = job.control, job.frontier

    def fetch_again(self, urls: list[str]) -> None:
        self._control.safely(self._frontier.fetch_again, urls)

    async def probe(self, url: str, before: Look | None, wall: Look | None) -> GivenUp | None:
        try:
            response = await self._crawler.engine.download_async(Request(url, meta=dict(_META)))
        except Stopped:
            raise
        except FetchError as error:
            return GivenUp.after(error.kind, str(error))
        except Exception:  # A user's middleware has taken the request, so nothing can be learnt.
            return None
        answer = answers.answer_of(response)
        refused = refusal(answer)
        detail = refused.detail if refused else None
        if not refused:
            with suppress(Unreadable):
                content_type = answers.content_type(response)
                page = await self._readers.page(response.body, content_type, url)
                if (look := (page.title, page.words)) != before:
                    shown = judge(Evidence(Asked(url), answer, page=page))
                    detail = shown.detail if shown.outcome == "blocked" else None
                    detail = detail or (_SAME_PAGE if look == wall else None)
                    detail = detail or (_OTHER_PAGE if before and _differ(before, look) else None)
        if not detail:
            return None
        if response.status < 402 and self._credentials.session_for(origin_of(url)):
            return GivenUp.logged_out()
        return GivenUp.after(
            refused.outcome if refused and response.status >= 400 else "blocked", detail
        )


def _differ(before: Look, now: Look) -> bool:
    """In length, and in more of the title than a count or a time."""
    titles = {re.sub(r"[\W\d]+", "", title or "") for title, _ in (before, now)}
    return len(titles) > 1 and before[1] != now[1]


def _likeness(item: PageItem) -> Hashable:
    """It takes less to be worth a probe than to be judged a stand-in."""
    if (item["words"] or 0) > SHORT_WORDS:
        return "long"  # Long pages are alike if their titles and lengths are.
    if (found := lookalike(*item.visit[1:])) and found.likeness is not None:
        return found.likeness
    page = item.evidence.page or PageContent()
    may_be_notice = page.title and not (page.counts or page.links)
    return page.identity.get("digest") if may_be_notice else None  # It has only a word or two.


class OutagePipeline(PagePipeline):
    """Holds a failed row until it is known whose fault it is, and asks again after an outage."""

    def __init__(self, crawler: Crawler, job: Job) -> None:
        if job.arguments.is_offline:
            raise NotConfigured
        self._crawler, self._admission, self._keeper = crawler, job.admission, job.keeper
        self._frontier, self._has_keywords = job.frontier, bool(job.arguments.keyword)
        self._tally = job.journal.facts.tally
        self._asks_twice = self._has_keywords and job.arguments.read_extras

    def process_item(self, item: Any) -> Any:
        request = item.request if isinstance(item, PageItem) else None
        if not request or SENT_AT not in request.meta or request.meta.get(INCIDENTAL):
            return item
        watch: OutageWatch = self._crawler.engine.downloader.outages  # type: ignore[attr-defined]
        entry, origin = item.entry, origin_of(request.url).text
        sent_at, moment = request.meta[SENT_AT], request.meta.get(REDIRECTED_AT)
        if moment and watch.came_back(origin_of(entry.url).text, since=moment):
            self._ask_again(item, request)  # The redirect that it followed may be the outage's.
        if item["outcome"] in _FAILURES and not item["missed"]:
            failed_at = request.meta.get(FAILED_AT) or request.meta.get(HEARD_AT, sent_at)
            redirect = item.evidence.redirect
            answer = Answer(
                entry.url, sent_at, failed_at, leads_to=redirect.url if redirect else None
            )
            watch.note(origin, answer)
            return self._explained(item, request, watch, answer)
        if item["outcome"] == "ok" and not entry.is_probe:
            look = item["title"], item["words"]
            answer = Answer(entry.url, sent_at, monotonic(), look, _likeness(item))
            watch.note(origin, answer)
            if watch.doubts(origin, answer):
                return self._explained(item, request, watch, answer)
            # A probe runs no script, and has no cookie from a redirect.
            is_direct = not ("redirect_urls" in request.meta or "cookies" in entry.note)
            # An outage may redirect to a notice, or spare files. Those would answer every probe.
            is_last_resort = not is_direct or entry.hops or entry.kind
            if not (is_last_resort and watch.was_answering(origin)):
                repeats = is_direct and not item["rendered"]
                watch.keep_page(origin, request.url, look if repeats else None, is_direct)
        if item["status"] and item["status"] < 300:
            watch.succeeded(origin, sent_at)
        return item

    def _doubts_404(self, item: PageItem, request: Request, watch: OutageWatch) -> bool:
        """A 404 is no gap, so a thorough job wants it twice.

        With a sign in between that the host is well, one outage cannot have given both.
        """
        is_to_read = item.evidence.asked.purpose == "page" and not item.entry.is_probe
        is_first = item["status"] == 404 and OUTAGES not in request.meta
        may_ask = self._asks_twice and watch.was_answering(origin_of(request.url).text)
        return is_first and is_to_read and may_ask

    def _could_end_clear(self, item: PageItem) -> bool:
        """No later request would show whether it is an outage's answer."""
        is_clear = self._has_keywords and not self._tally.matches
        return (
            is_clear and item["outcome"] != "redirect" and self._frontier.is_among_last(item.entry)
        )

    def _ask_again(self, item: PageItem, request: Request) -> None:
        """Raises Withheld, unless the URL has met too many outages."""
        if (outages := request.meta.get(OUTAGES, 0)) < _MOST_OUTAGES:
            assert isinstance(self._crawler.spider, JobSpider)
            again = self._crawler.spider.request_for(item.entry)
            again.meta[OUTAGES] = outages + 1
            self._crawler.engine.crawl(again)
            raise Withheld("its host may have had an outage")

    async def _explained(
        self, item: PageItem, request: Request, watch: OutageWatch, answer: Answer
    ) -> PageItem:
        origin = origin_of(request.url).text
        is_doubted = self._doubts_404(item, request, watch)
        is_meant = item["outcome"] == "redirect" or is_mostly_meant(item["status"])
        needs_proof = is_doubted or self._could_end_clear(item)
        insist = not is_meant or (needs_proof and watch.can_probe(origin))
        try:
            finding = await watch.explain(origin, answer, insist)
        except Stopped:
            raise Withheld("the job is stopping") from None
        if finding is Finding.CAME_BACK or (is_doubted and finding is Finding.OWN_FAULT):
            self._ask_again(item, request)
        if finding is Finding.GIVEN_UP and (barrier := self._admission.barrier(origin)):
            # What it answered meanwhile, even a redirect or a 404, says nothing about the URL.
            page = item.evidence.page
            item.add(
                failure=Failure(f"outage_{barrier.kind}", str(barrier)),
                redirect=None,
                page=page and PageContent(page.title, passages=page.passages),
            )
            if self._keeper:
                self._keeper.keep_failure(request, item)
        return item
