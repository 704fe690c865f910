"""The outage watch's ties to Scrapy: its probe, and the pipeline that shows it each row."""

from contextlib import suppress
from typing import Any

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured

from spidersvc.connections.errors import FetchError, GivenUp, Stopped
from spidersvc.connections.meta import FAILED_AT, INCIDENTAL, OUTAGES, SENT_AT
from spidersvc.content.errors import Unreadable
from spidersvc.engine.outages import Finding, OutageWatch, is_mostly_meant
from spidersvc.frontier.urls import origin_of
from spidersvc.items import PageItem
from spidersvc.job.job import Job
from spidersvc.journal.entries import Reading
from spidersvc.pipelines import PagePipeline, Withheld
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


class Prober:
    def __init__(self, crawler: Crawler, job: Job) -> None:
        self._crawler, self._readers, self._credentials = crawler, job.readers, job.credentials

    async def __call__(self, url: str) -> GivenUp | None:
        """None if the URL still gives a page. Raises Stopped."""
        try:
            response = await self._crawler.engine.download_async(Request(url, meta=dict(_META)))
        except Stopped:
            raise
        except FetchError as error:
            return GivenUp.after(error.outcome, str(error))
        except Exception:  # A user's middleware has taken the request, so nothing can be learnt.
            return None
        outcome, detail = answers.refusal(response) or ("ok", None)
        if outcome == "ok":
            with suppress(Unreadable):
                content_type = answers.content_type(response)
                detail = (await self._readers.page(response.body, content_type, url)).wall
        if not detail:
            return None
        if response.status < 402 and self._credentials.session_for(origin_of(url)):
            return GivenUp.logged_out()
        return GivenUp.after("blocked" if response.status < 400 else outcome, detail)


class OutagePipeline(PagePipeline):
    """Holds a failed row until it is known whose fault it is, and asks again after an outage."""

    def __init__(self, crawler: Crawler, job: Job) -> None:
        if job.archive:
            raise NotConfigured
        self._crawler, self._admission, self._keeper = crawler, job.admission, job.keeper

    def process_item(self, item: Any) -> Any:
        request = item.request if isinstance(item, PageItem) else None
        if not request or SENT_AT not in request.meta or request.meta.get(INCIDENTAL):
            return item
        watch: OutageWatch = self._crawler.engine.downloader.outages  # type: ignore[attr-defined]
        outcome, origin = item["outcome"], origin_of(request.url).text
        if outcome in _FAILURES and not item["missed"]:
            return self._explained(item, request, watch, origin)
        if item["status"] and item["status"] < 300:
            page = request.url if outcome == "ok" else None
            redirected = bool(item.entry.hops) or request.url != item.entry.url
            watch.succeeded(origin, request.meta[SENT_AT], page, redirected)
        return item

    async def _explained(
        self, item: PageItem, request: Request, watch: OutageWatch, origin: str
    ) -> PageItem:
        meta = request.meta
        insist = item["outcome"] != "redirect" and not is_mostly_meant(item["status"])
        try:
            finding = await watch.explain(origin, meta.get(FAILED_AT, meta[SENT_AT]), insist)
        except Stopped:
            raise Withheld("the job is stopping") from None
        if finding is Finding.CAME_BACK and meta.get(OUTAGES, 0) < _MOST_OUTAGES:
            assert isinstance(self._crawler.spider, JobSpider)
            again = self._crawler.spider.request_for(item.entry)
            again.meta[OUTAGES] = meta.get(OUTAGES, 0) + 1
            self._crawler.engine.crawl(again)
            raise Withheld("its host had an outage")
        if finding is Finding.GIVEN_UP and (barrier := self._admission.barrier(origin)):
            # What it answered meanwhile, even a redirect or a 404, says nothing about the URL.
            item.update(outcome=barrier.outcome, detail=str(barrier), missed="outage")
            item.reading = Reading()
            if self._keeper:
                self._keeper.keep_failure(request, item)
        return item
