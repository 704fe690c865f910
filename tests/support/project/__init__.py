"""Spiders as users derive them from ours."""

from scrapy import Request

from spidersvc.protocol.arguments import SearchArguments
from spidersvc.spiders.links import LinksSpider
from spidersvc.spiders.search import SearchSpider


class Renamed(LinksSpider):
    name = "renamed"
    custom_settings = {"USER_AGENT": "renamed/1"}  # noqa: RUF012


class HomeArguments(SearchArguments):
    home: str


class OwnStart(SearchSpider):
    name = "own-start"
    arguments_model = HomeArguments

    async def start(self):
        yield Request(self.job.arguments.home, self.parse, headers={"X-Team": "audit"})

    async def parse(self, response):
        async for item in super().parse(response):
            yield {**item, "heading": response.css("h1::text").get()}
        for href in response.css("a.next::attr(href)").getall():
            yield response.follow(href)


class Silent(LinksSpider):
    name = "silent"

    def parse(self, response):
        yield {"own": response.url}
