"""What both spiders do: ask for an entry's URL, and turn the answer into a row."""

import asyncio
from collections.abc import AsyncIterator
from typing import Any, Self

from scrapy import Request, Spider, signals
from scrapy.crawler import Crawler
from scrapy.exceptions import DontCloseSpider
from scrapy.http import Response
from twisted.python.failure import Failure

from spidersvc.connections import redirects
from spidersvc.connections.errors import FetchError, Stopped
from spidersvc.connections.handler import WANTED
from spidersvc.content.errors import Unreadable
from spidersvc.content.formats import why_unwanted
from spidersvc.engine.fast_path import wake_engine
from spidersvc.items import Visit
from spidersvc.job.job import Job
from spidersvc.journal.entries import Entry
from spidersvc.protocol.rows import Row
from spidersvc.spiders import answers
from spidersvc.spiders.components import COMPONENTS

# Keys of Request.meta.
ENTRY = "entry"
FOUND_ON_PAGE = "found_on_page"  # the scheduler calls it with the URL, and fetches nothing

_ROWS_AT_A_TIME = 100


class JobSpider(Spider):
    custom_settings = COMPONENTS
    job: Job

    @classmethod
    def from_crawler(cls, crawler: Crawler, *args: Any, **arguments: Any) -> Self:
        """Our `crawl` command brings the job. Without it, the arguments make one here."""
        job = arguments.get("job")
        if not isinstance(job, Job):
            job = Job(cls.name, arguments, crawler.settings)
            crawler.signals.connect(job.close, signals.engine_stopped, weak=False)
        spider = super().from_crawler(crawler, job=job, _job=arguments.get("_job"))
        spider._set_up()
        return spider

    def _set_up(self) -> None:
        self.proxies = self.job.proxies
        self.credentials = self.job.credentials
        self.max_redirects = self.settings.getint("REDIRECT_MAX_TIMES")
        self._asked: dict[int, Entry] = {}
        self._listing: asyncio.Future[None] | None = None
        self.job.on_recorded = self._list_due_rows
        self.crawler.signals.connect(self.job.readers.connect, signals.spider_opened)
        self.crawler.signals.connect(self._reconcile, signals.spider_idle)
        self.crawler.signals.connect(self._list_due_rows, signals.engine_started)
        for signal in (signals.item_dropped, signals.item_error):
            self.crawler.signals.connect(self._keep_row, signal)

    async def start(self) -> AsyncIterator[Any]:
        """Nothing: the scheduler takes the URLs from the journal, as their hosts have room."""
        nothing: tuple[Request, ...] = ()
        for request in nothing:
            yield request

    def request_for(self, entry: Entry) -> Request:
        self._asked[entry.id] = entry
        meta = {ENTRY: entry, WANTED: self._wanted, "verbatim_url": True}
        return Request(entry.url, self.parse, meta=meta, errback=self.failed, dont_filter=True)

    async def parse(self, response: Response, **kwargs: Any) -> AsyncIterator[Any]:
        entry = response.meta[ENTRY]
        visit = Visit(entry, answers.row_for(entry, response))
        try:
            refresh = await self.read(response, visit)
            for output in self.outputs(response, visit, refresh):
                yield output
        except Stopped:
            return
        except FetchError as error:
            assert response.request
            for row in self._emit_error(response.request, error):
                yield row

    async def read(self, response: Response, visit: Visit) -> str | None:
        """Parse the page, if there is one to read. Returns where it sends a browser at once."""
        row = visit.row
        if row["outcome"] != "ok":
            return None
        if refresh := answers.prompt_refresh(response):
            return refresh
        content_type = answers.content_type(response)
        if why := why_unwanted(self.job.readers.rules, content_type, response.body):
            row["outcome"], row["detail"] = "not_text", why
            return None
        try:
            if "download_stopped" in response.flags:
                raise Unreadable("An extension stopped the download.")
            page = await self.job.readers.page(response.body, content_type, response.url)
        except Stopped:
            raise
        except Exception as error:
            row["outcome"], row["detail"] = "unreadable", answers.unreadable(error)
            return None
        visit.page = page
        return page.redirect

    def outputs(self, response: Response, visit: Visit, refresh: str | None) -> Any:
        if refresh:
            assert response.request
            url = redirects.resolve(refresh, response)
            return [redirects.follow(response.request, response, url, self.max_redirects)]
        return self.emit(visit)

    def failed(self, failure: Failure) -> list[Row]:
        if isinstance(failure.value, Stopped):
            return []
        return self._emit_error(failure.request, failure.value)  # type: ignore[attr-defined, arg-type]

    def _emit_error(self, request: Request, error: BaseException) -> list[Row]:
        entry = request.meta[ENTRY]
        return self.emit(Visit(entry, answers.row_for_error(entry, request, error)))

    def emit(self, visit: Visit) -> list[Row]:
        """The row for the pipelines, unless it has to wait in the journal."""
        if not self._asked.pop(visit.entry.id, None):
            return []
        if visit.reading.redirect or self.job.frontier.must_wait(visit.entry):
            self._record_directly(visit, final=False)
            return []
        self.job.visits[visit.row["url"]] = visit
        return [visit.row]

    def _wanted(self, status: int, content_type: str, first_bytes: bytes) -> bool:
        return status < 300 and not why_unwanted(self.job.readers.rules, content_type, first_bytes)

    def _record_directly(self, visit: Visit, final: bool = True) -> None:
        try:
            visit.add_title(visit.row)
            visit.add_counts(visit.row)
        except Exception as error:
            visit.row["outcome"], visit.row["detail"] = "unreadable", answers.unreadable(error)
        self.job.record(visit, visit.row, final)

    def _keep_row(self, item: Any) -> None:
        """A row that a pipeline drops or fails on stays out of the feeds, but leaves no gap."""
        if isinstance(item, dict) and (visit := self.job.visits.get(item.get("url"))):
            self._record_directly(visit)

    def _list_due_rows(self) -> None:
        if self.job.frontier.has_newly_queued:
            wake_engine(self.crawler)
        if self.job.frontier.has_due and not self._listing:
            self._listing = asyncio.ensure_future(self._send_due_rows())

    async def _send_due_rows(self) -> None:
        job, sent = self.job, 0
        while not job.stopping and (due := job.safely(job.frontier.next_due)):
            entry, row = due
            entry_url = row["url"]
            visit = job.visits[entry_url] = Visit(entry, row, fetched=False)
            if not self.crawler.engine.spider:  # An extension has closed the spider.
                return
            await self.crawler.engine.scraper.start_itemproc_async(row, response=None)
            if job.visits.get(entry_url) is visit:
                self._record_directly(visit)
            if not (sent := (sent + 1) % _ROWS_AT_A_TIME):
                await asyncio.sleep(0)
        self._listing = None
        wake_engine(self.crawler)

    def _reconcile(self) -> None:
        """With nothing in flight, give a row to each entry that a user's component has lost."""
        if self.job.stopping:
            raise DontCloseSpider  # The heartbeat closes it, with the right reason.
        if not self._listing:
            for visit in list(self.job.visits.values()):
                self._record_directly(visit)
            for entry in list(self._asked.values()):
                self.lost(entry)
            self._asked.clear()
        if not self.job.frontier.finished:
            self._list_due_rows()
            raise DontCloseSpider

    def lost(self, entry: Entry) -> None:
        row = entry.row("unreadable", "A middleware or extension took the request or its answer.")
        self._record_directly(Visit(entry, row), final=not entry.site)
