"""Fits what users' own spider code yields to the journal.

This is the outermost spider middleware, so it sees the spider's output after all the others.
"""

from collections.abc import AsyncIterator
from contextlib import suppress
from typing import Any

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response

from spidersvc.items import PageItem
from spidersvc.job.job import Job, JobComponent
from spidersvc.protocol.urls import identity
from spidersvc.spiders.base import ENTRY, JobSpider


class OutputMiddleware(JobComponent):
    def __init__(self, crawler: Crawler, job: Job) -> None:
        assert isinstance(crawler.spider, JobSpider)
        self._spider = crawler.spider
        self._recorder, self._credentials = job.recorder, job.credentials

    async def process_start(self, start: AsyncIterator[Any]) -> AsyncIterator[Any]:
        """A start request for `parse` adds its URL to the job. The crawl begins after the last."""
        urls = []
        try:
            async for output in start:
                if self._is_for_parse(output):
                    urls.append(output.url)
                    self._credentials.add([output.url])
                    self._spider.keep_start_request(output)
                else:
                    yield output
        finally:
            self._recorder.start(urls)

    async def process_spider_output(
        self, response: Response, result: AsyncIterator[Any]
    ) -> AsyncIterator[Any]:
        """A request for `parse` is a link of the page, and the page gets exactly one item."""
        entry = response.meta.get(ENTRY)
        is_page = bool(entry and not entry.sitemap_of and entry.id in self._recorder.requested)
        item: Any = None
        copy = None
        followed: dict[str, str] = {}
        async for output in result:
            if not is_page:
                yield output
            elif isinstance(output, PageItem) and item is None:
                item = output
            elif isinstance(output, dict) and "outcome" in output and item is copy is None:
                copy = output
            elif not isinstance(output, Request):
                yield output
            elif output.meta.get("redirect_urls", [None])[-1] == response.url:
                is_page = False  # The redirect's target will bring the item.
                yield output
            elif self._is_for_parse(output):
                with suppress(ValueError):
                    followed[identity(output.url)] = output.meta.get("link_text", "")
            else:
                output.meta.pop(ENTRY, None)  # in case it was made with the page's meta
                yield output
        if not is_page:
            return
        if item is None and isinstance(item := self._spider.answer(response), PageItem):
            item.dropped = copy is None
            item.set_fields(copy or dict(item))
        if isinstance(item, PageItem):
            item.followed, item.only_followed = followed, self._spider.shows_links
        yield item

    def _is_for_parse(self, output: Any) -> bool:
        if not isinstance(output, Request) or output.method != "GET":
            return False
        return output.callback in (None, self._spider.parse)
