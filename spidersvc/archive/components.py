"""The Scrapy components that keep a job's pages, and that hand rendered ones back."""

from typing import Any, Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured
from scrapy.http import Response

from spidersvc import signals
from spidersvc.archive.index import Archive
from spidersvc.archive.keeper import Keeper
from spidersvc.archive.replay import rendered_page
from spidersvc.items import PageItem


class KeepMiddleware:
    """Next to the download handler, so that it sees each answer as the server gave it."""

    def __init__(self, keeper: Keeper) -> None:
        self._keeper = keeper

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        if not (keeper := crawler.spider.job.keeper):  # type: ignore[union-attr]
            raise NotConfigured
        crawler.signals.connect(keeper.keep_rendered, signals.rendered)
        return cls(keeper)

    def process_response(self, request: Request, response: Response) -> Response:
        self._keeper.keep_answer(request, response)
        return response


class KeptRenderingPipeline:
    """Swaps the server's page for the one that the browser showed, so no browser is needed."""

    def __init__(self, crawler: Crawler, archive: Archive) -> None:
        self._signals, self._archive = crawler.signals, archive

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        if not (archive := crawler.spider.job.archive):  # type: ignore[union-attr]
            raise NotConfigured
        return cls(crawler, archive)

    def process_item(self, item: Any) -> Any:
        original = item.page if isinstance(item, PageItem) else None
        if original and (page := rendered_page(self._archive, original)):
            item.page, item.served = page, original
            self._signals.send_catch_log(signals.rendered, response=page, original=original)
        return item
