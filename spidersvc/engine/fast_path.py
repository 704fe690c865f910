"""Shorter ways through Scrapy's engine. They use its private parts, so its minor version is pinned.

For each page the stock engine makes five tasks, a queue and a dozen Deferreds, and sends signals
that nobody hears. Here one task takes a request from the scheduler to the last pipeline. Users'
components see the same calls and signals, and the rows are the same with FAST_PATH off.
"""

import asyncio
import logging
from typing import Any, Self

from pydispatch import dispatcher
from scrapy import Request, signals
from scrapy.core.engine import ExecutionEngine
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured
from scrapy.extensions.corestats import CoreStats
from scrapy.http import Response
from scrapy.signalmanager import SignalManager
from scrapy.statscollectors import MemoryStatsCollector
from scrapy.utils.log import logformatter_adapter
from twisted.python.failure import Failure

from spidersvc.engine.downloader import Downloader
from spidersvc.spiders.base import JobSpider
from spidersvc.spiders.links import LinksSpider

logger = logging.getLogger("scrapy.core.engine")

_ANY_SENDER = id(dispatcher.Any)
_OUR_PARSE = (JobSpider.parse, LinksSpider.parse)


class FastPath:
    def __init__(self, crawler: Crawler) -> None:
        if not crawler.settings.getbool("FAST_PATH"):
            raise NotConfigured
        self._crawler = crawler
        crawler.signals.connect(self._install, signals.spider_opened)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    def _install(self) -> None:
        """Scrapy has no settings for these classes, so the objects it has made turn into them."""
        crawler = self._crawler
        crawler.signals.__class__ = _Signals
        crawler.engine.__class__ = _Engine
        if type(crawler.stats) is MemoryStatsCollector:
            crawler.stats.__class__ = _Stats
        # _Signals counts these two itself, so that they need not be sent.
        if core := crawler.get_extension(CoreStats):
            crawler.signals.disconnect(core.response_received, signals.response_received)
            crawler.signals.disconnect(core.item_scraped, signals.item_scraped)


class _Stats(MemoryStatsCollector):
    # Scrapy's wraps a method anew at each call, only to warn of a deprecated argument.
    __getattribute__ = object.__getattribute__


class _Signals(SignalManager):
    def send_catch_log(self, signal: Any, **kwargs: Any) -> list[tuple[Any, Any]]:
        if signal is signals.response_received:
            self.sender.stats.inc_value("response_received_count")
        if "sender" in kwargs or self._is_heard(signal):
            return super().send_catch_log(signal, **kwargs)
        return []

    async def send_catch_log_async(self, signal: Any, **kwargs: Any) -> list[tuple[Any, Any]]:
        if signal is signals.item_scraped:
            self.sender.stats.inc_value("item_scraped_count")
        if "sender" in kwargs or self._is_heard(signal):
            return await super().send_catch_log_async(signal, **kwargs)
        return []

    def _is_heard(self, signal: object) -> bool:
        ours = dispatcher.connections.get(id(self.sender), ())
        return signal in ours or _ANY_SENDER in dispatcher.connections or dispatcher.Any in ours


_tasks: set[asyncio.Task[None]] = set()  # The event loop alone would not keep them alive.


class _Engine(ExecutionEngine):
    downloader: Downloader  # type: ignore[assignment]

    def _start_scheduled_request(self) -> bool:
        assert self._slot
        request = self._slot.scheduler.next_request()
        if request is None:
            self.signals.send_catch_log(signals.scheduler_empty)
            return False
        self._slot.add_request(request)
        self.downloader.take(request)
        task = asyncio.get_running_loop().create_task(self._carry(request))
        _tasks.add(task)
        task.add_done_callback(_tasks.discard)
        return True

    def _wake(self) -> None:
        if (slot := self._slot) and not slot.nextcall._call:
            slot.nextcall._call = asyncio.get_running_loop().call_soon(slot.nextcall)  # type: ignore[assignment]

    async def _carry(self, request: Request) -> None:
        slot = self._slot
        assert slot
        try:
            result: Request | Response | Failure
            try:
                result = await self.downloader.download(request)
            except Exception:
                result = Failure()
            self.downloader.hand_over(None, request)
            self._wake()
            if isinstance(result, Request):
                self.crawl(result)
            else:
                await self._scrape(result, request)
        except Exception:
            logger.exception("Error while processing %s", request, extra={"spider": self.spider})
        finally:
            self._wake()
            slot.remove_request(request)

    async def _scrape(self, result: Response | Failure, request: Request) -> None:
        scraper, spider = self.scraper, self.spider
        assert scraper.slot and isinstance(spider, JobSpider)
        size = 0
        if isinstance(result, Response):
            size = len(result.body)
            result.request = request = result.request or request
            if entry := self.logformatter.crawled(request, result, spider):
                logger.log(*logformatter_adapter(entry), extra={"spider": spider})
            self.signals.send_catch_log(
                signals.response_received, response=result, request=request, spider=spider
            )
        scraper.slot.active.add(request)
        scraper.slot.active_size += size
        try:
            if isinstance(result, Response) and self._is_all_ours(request):
                await scraper._process_spidermw_output_async(spider.answer(result), result)
            else:
                await scraper._scrape(result, request)
        finally:
            scraper.slot.active.remove(request)
            scraper.slot.active_size -= size
            scraper._check_if_closing()

    def _is_all_ours(self, request: Request) -> bool:
        """With no user's callback or spider middleware, the output is the spider's `answer`."""
        only_middleware = len(self.scraper.spidermw.middlewares) == 1
        return only_middleware and getattr(request.callback, "__func__", None) in _OUR_PARSE
