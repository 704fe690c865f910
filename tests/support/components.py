"""Scrapy components as users write them."""

import asyncio
import copy
import os

from itemadapter import ItemAdapter
from scrapy import Request, signals
from scrapy.exceptions import DropItem, IgnoreRequest

from spidersvc.extensions import Heartbeat


class Stamp:
    def process_request(self, request):
        if request.url.endswith("/ignored"):
            raise IgnoreRequest
        request.headers["X-Team"] = "audit"

    def process_response(self, request, response):
        return response.replace(body=response.body.replace(b"coffee", b"tea"))


class Faulty:
    def process_response(self, request, response):
        if request.url.endswith("/crash"):
            raise RuntimeError("a bug")
        return response


class NoLogout:
    async def process_spider_output(self, response, result):
        async for output in result:
            if isinstance(output, Request):
                if "logout" not in output.url:
                    yield output
            elif not response.css("p.swallow"):
                yield output


class Label:
    async def process_item(self, item):
        await asyncio.sleep(0.01)
        row = ItemAdapter(item)
        if row["url"].endswith("/dropped"):
            raise DropItem("not wanted")
        if row["url"].endswith("/crash"):
            raise RuntimeError("a bug")
        return {**item, "label": f"{row['title']}: {row['count']}"}


class Listener:
    SIGNALS = (
        "request_scheduled request_reached_downloader headers_received bytes_received "
        "response_downloaded response_received item_scraped item_dropped item_error"
    )

    @classmethod
    def from_crawler(cls, crawler):
        def count(name):
            return lambda spider: crawler.stats.inc_value(f"heard/{name}")

        for name in cls.SIGNALS.split():
            crawler.signals.connect(count(name), getattr(signals, name), weak=False)
        return cls()


class SideTrips:
    """Downloads on its own, past the scheduler."""

    def __init__(self, crawler):
        self.crawler = crawler

    @classmethod
    def from_crawler(cls, crawler):
        return cls(crawler)

    async def process_item(self, item):
        trips = [Request(f"{item['url']}?trip={number}") for number in range(8)]
        answers = await asyncio.gather(*map(self.crawler.engine.download_async, trips))
        item["trips"] = [answer.status for answer in answers]
        return item


class CutQuery:
    def process_item(self, item, spider):
        item["url"] = item["url"].partition("?")[0]
        return copy.deepcopy(item)


class AddCookie:
    def process_request(self, request):
        request.cookies = {"team": "audit"}


class KillAfterCommit:
    """A last pipeline. The journal is committed in the loop's next turn, and the process dies."""

    def __init__(self, crawler):
        self._crawler = crawler

    @classmethod
    def from_crawler(cls, crawler):
        return cls(crawler)

    def process_item(self, item):
        asyncio.get_running_loop().call_soon(self._commit_and_die)
        return item

    def _commit_and_die(self):
        self._crawler.get_extension(Heartbeat)._report()
        os._exit(9)
