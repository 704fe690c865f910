"""A Scrapy spider that fetches one page and does nothing with it. Argument: URL."""

import sys

from scrapy import Spider
from scrapy.crawler import AsyncCrawlerProcess


class EmptySpider(Spider):
    name = "empty"
    start_urls = (sys.argv[1],)

    def parse(self, response):
        pass


process = AsyncCrawlerProcess(
    {"LOG_LEVEL": "WARNING", "TELNETCONSOLE_ENABLED": False, "REMOTE_CONTROL_ENABLED": False}
)
process.crawl(EmptySpider)
process.start()
