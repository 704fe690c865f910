"""Shorter ways through Scrapy's engine. They use its private parts, so its minor version is pinned.

For each page the stock engine makes five tasks, a queue and a dozen Deferreds, and sends signals
that nobody hears. Here one task takes a request from the scheduler to the last pipeline. Users'
components see the same calls and signals in the same order.
"""

import asyncio
import logging
from collections.abc import AsyncIterator
from inspect import isawaitable
from typing import Any

from pydispatch import dispatcher
from scrapy import Request, signals
from scrapy.core.engine import ExecutionEngine
from scrapy.core.scraper import Scraper
from scrapy.crawler import Crawler
from scrapy.http import Response
from scrapy.pipelines import ItemPipelineManager
from scrapy.signalmanager import SignalManager
from scrapy.utils.asyncgen import as_async_generator
from scrapy.utils.defer import ensure_awaitable
from scrapy.utils.log import logformatter_adapter
from twisted.python.failure import Failure

logger = logging.getLogger("scrapy.core.engine")

_ANY_SENDER = id(dispatcher.Any)


def take_shortcuts(crawler: Crawler) -> None:
    """Scrapy has no settings for these classes, so the objects it has made are turned into them."""
    crawler.signals.__class__ = _Signals
    crawler.engine.__class__ = _Engine
    crawler.engine.scraper.__class__ = _Scraper
    if type(crawler.engine.scraper.itemproc) is ItemPipelineManager:
        crawler.engine.scraper.itemproc.__class__ = _Pipelines


def has_receivers(crawler: Crawler, signal: object) -> bool:
    connections = dispatcher.connections
    ours = connections.get(id(crawler), ())
    return signal in ours or _ANY_SENDER in connections or dispatcher.Any in ours


def wake_engine(crawler: Crawler) -> None:
    """Have the engine ask the scheduler again. On its own it does so only every 5 seconds."""
    if (slot := crawler.engine._slot) and not slot.nextcall._call:
        slot.nextcall._call = asyncio.get_running_loop().call_soon(slot.nextcall)  # type: ignore[assignment]


class _Signals(SignalManager):
    def send_catch_log(self, signal: Any, **kwargs: Any) -> list[tuple[Any, Any]]:
        if "sender" in kwargs or has_receivers(self.sender, signal):
            return super().send_catch_log(signal, **kwargs)
        return []

    async def send_catch_log_async(self, signal: Any, **kwargs: Any) -> list[tuple[Any, Any]]:
        if "sender" in kwargs or has_receivers(self.sender, signal):
            return await super().send_catch_log_async(signal, **kwargs)
        return []


class _Engine(ExecutionEngine):
    def _start_scheduled_request(self) -> bool:
        assert self._slot
        request = self._slot.scheduler.next_request()
        if request is None:
            self.signals.send_catch_log(signals.scheduler_empty)
            return False
        self._slot.add_request(request)
        self.downloader.active.add(request)
        task = asyncio.get_running_loop().create_task(self._carry(request))
        _tasks.add(task)
        task.add_done_callback(_tasks.discard)
        return True

    async def _carry(self, request: Request) -> None:
        slot, downloader = self._slot, self.downloader
        assert slot
        try:
            result: Request | Response | Failure
            try:
                result = await downloader.fetch_async(request)  # type: ignore[attr-defined]
            except Exception:
                result = Failure()
            downloader.hand_over(None, request)  # type: ignore[attr-defined]
            wake_engine(self.crawler)
            if isinstance(result, Request):
                self.crawl(result)
            else:
                await self._scrape(result, request)
        except Exception:
            logger.exception("Error while processing %s", request, extra={"spider": self.spider})
        finally:
            wake_engine(self.crawler)
            slot.remove_request(request)

    async def _scrape(self, result: Response | Failure, request: Request) -> None:
        scraper, spider = self.scraper, self.spider
        assert scraper.slot and spider
        size = 0
        if isinstance(result, Response):
            size = len(result.body)
            result.request = result.request or request
            self.crawler.stats.inc_value("response_received_count")
            if entry := self.logformatter.crawled(result.request, result, spider):
                logger.log(*logformatter_adapter(entry), extra={"spider": spider})
            self.signals.send_catch_log(
                signals.response_received, response=result, request=result.request, spider=spider
            )
        scraper.slot.active.add(request)
        scraper.slot.active_size += size
        try:
            await scraper._scrape(result, request)
        finally:
            scraper.slot.active.remove(request)
            scraper.slot.active_size -= size
            scraper._check_if_closing()


_tasks: set[asyncio.Task[None]] = set()  # The event loop alone would not keep them alive.


class _Scraper(Scraper):
    async def _scrape(self, result: Response | Failure, request: Request) -> None:
        if isinstance(result, Response) and not self.spidermw.middlewares:
            request = result.request or request
            if request.callback == getattr(self.crawler.spider, "parse", None):
                output = request.callback(result)  # type: ignore[misc]
                await self.handle_spider_output_async(output, request, result)
                return
        await super()._scrape(result, request)

    async def handle_spider_output_async(
        self, result: Any, request: Request, response: Response | Failure
    ) -> None:
        """One output at a time, each handled before the spider makes the next.

        Scrapy reads ahead. `links` relies on this order to learn which of a page's links the
        spider middlewares have passed.
        """
        outputs = result if isinstance(result, AsyncIterator) else as_async_generator(result)
        try:
            async for output in outputs:
                await self._process_spidermw_output_async(output, response)
        except Exception:
            self.handle_spider_error(Failure(), request, response)


class _Pipelines(ItemPipelineManager):
    async def process_item_async(self, item: Any) -> Any:
        if self._mw_methods_requiring_spider:
            item = await super().process_item_async(item)
        else:
            for method in self.methods["process_item"]:
                item = method(item)  # type: ignore[misc]
                if type(item) is not dict and isawaitable(item):
                    item = await ensure_awaitable(item)
        assert self.crawler
        self.crawler.stats.inc_value("item_scraped_count")
        return item
