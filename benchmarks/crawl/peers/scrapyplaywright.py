"""scrapy-playwright, waiting for `networkidle`. Arguments: URLS_FILE KEYWORD CONNECTIONS BROWSER.

It writes results/results.jsonl, with each page's `url` and `count`.
"""

import sys
from pathlib import Path

from scrapy import Request, Spider
from scrapy.crawler import AsyncCrawlerProcess

urls_file, keyword, connections, browser = sys.argv[1:]
HANDLER = "scrapy_playwright.handler.ScrapyPlaywrightDownloadHandler"


class RenderingSpider(Spider):
    name = "rendering"

    async def start(self):
        meta = {"playwright": True, "playwright_page_goto_kwargs": {"wait_until": "networkidle"}}
        for url in Path(urls_file).read_text().split():
            yield Request(url, meta=meta)

    def parse(self, response):
        text = " ".join(response.xpath("//body//text()[not(parent::script)]").getall())
        yield {"url": response.url, "count": text.lower().count(keyword)}


process = AsyncCrawlerProcess(
    {
        "DOWNLOAD_HANDLERS": {"http": HANDLER, "https": HANDLER},
        "PLAYWRIGHT_LAUNCH_OPTIONS": {"executable_path": browser},
        "CONCURRENT_REQUESTS_PER_DOMAIN": int(connections),
        "FEEDS": {"results/results.jsonl": {"format": "jsonlines"}},
        "LOG_LEVEL": "WARNING",
        "TELNETCONSOLE_ENABLED": False,
        "REMOTE_CONTROL_ENABLED": False,
    }
)
process.crawl(RenderingSpider)
process.start()
