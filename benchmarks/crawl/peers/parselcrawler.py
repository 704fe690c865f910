"""The same crawl with Crawlee, its queue in memory. Arguments: URL KEYWORD CONNECTIONS."""

import asyncio
import sys

from crawlee import ConcurrencySettings
from crawlee.crawlers import ParselCrawler
from crawlee.storage_clients import MemoryStorageClient

url, keyword, connections = sys.argv[1], sys.argv[2], int(sys.argv[3])


async def handle(context):
    page = context.selector
    texts = page.xpath("//body//text()[not(parent::script or parent::style)]").getall()
    await context.push_data(
        {
            "url": context.request.url,
            "title": page.xpath("//title/text()").get(),
            "count": " ".join(texts).lower().count(keyword),
        }
    )
    await context.enqueue_links(strategy="same-origin")


async def main():
    crawler = ParselCrawler(
        request_handler=handle,
        storage_client=MemoryStorageClient(),
        concurrency_settings=ConcurrencySettings(
            min_concurrency=connections,
            desired_concurrency=connections,
            max_concurrency=connections,
        ),
        configure_logging=False,
    )
    await crawler.run([url])
    await crawler.export_data("rows.json")


asyncio.run(main())
