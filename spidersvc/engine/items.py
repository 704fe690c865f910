"""Takes a PageItem through the pipelines, whatever users' own pipelines do with it."""

import logging
from functools import cached_property, partial
from inspect import isawaitable
from typing import Any

from scrapy.exceptions import DropItem
from scrapy.pipelines import ItemPipelineManager
from scrapy.utils.defer import ensure_awaitable
from scrapy.utils.deprecate import argument_is_required

from spidersvc.items import PageItem
from spidersvc.pipelines import PagePipeline, Withheld
from spidersvc.signals import processed

logger = logging.getLogger(__name__)


class PageProcessor(ItemPipelineManager):
    """A pipeline may return a copy, or drop the item. Ours still get the PageItem, so that no URL
    is left without its row."""

    @cached_property
    def _steps(self) -> list[tuple[Any, bool]]:
        """Each pipeline's method, and whether it is ours."""
        assert self.crawler
        return [
            (
                partial(method, spider=self.crawler.spider)
                if argument_is_required(method, "spider")
                else method,
                isinstance(getattr(method, "__self__", None), PagePipeline),
            )
            for method in self.methods["process_item"]
            if method
        ]

    async def process_item_async(self, item: Any) -> Any:
        assert self.crawler
        if isinstance(item, PageItem):
            item = await self._process_page(item)
        else:
            item = await super().process_item_async(item)
        self.crawler.signals.send_catch_log(processed, item=item, spider=self.crawler.spider)
        return item

    async def _process_page(self, page: PageItem) -> Any:
        item: Any = page
        failure: Exception | None = None
        if page.dropped:
            failure = DropItem("the spider or a middleware left it out", log_level="DEBUG")
        for step, ours in self._steps:
            if failure and not ours:
                continue
            if ours and item is not page and item is not None:
                from itemadapter import ItemAdapter  # Slow to import, and seldom needed.

                page.set_fields(ItemAdapter(item).asdict())
            try:
                item = step(page if ours else item)
                if item is not page and isawaitable(item):
                    item = await ensure_awaitable(item)
            except Withheld:
                raise
            except Exception as error:
                if ours and page.fetched:
                    logger.exception("Cannot finish reading %s", page.entry.url)
                    page.fail(f"Reading it failed: {error!r}.")
                else:
                    failure = failure or error
                item = page
        if failure:
            raise failure
        return item
