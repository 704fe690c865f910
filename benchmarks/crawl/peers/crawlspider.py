"""The spider that a Scrapy user would write. Arguments: URL KEYWORD CONNECTIONS."""

import sys
from urllib.parse import urlsplit

from scrapy.crawler import AsyncCrawlerProcess
from scrapy.linkextractors import LinkExtractor
from scrapy.spiders import CrawlSpider, Rule

url, keyword, connections = sys.argv[1:]


class KeywordSpider(CrawlSpider):
    name = "keyword"
    start_urls = (url,)
    allowed_domains = (urlsplit(url).hostname,)
    rules = (Rule(LinkExtractor(), callback="parse_page", follow=True),)

    def parse_page(self, response):
        texts = response.xpath("//body//text()[not(parent::script or parent::style)]").getall()
        yield {
            "url": response.url,
            "title": response.xpath("//title/text()").get(),
            "count": " ".join(texts).lower().count(keyword),
        }


process = AsyncCrawlerProcess(
    {
        "CONCURRENT_REQUESTS": int(connections),
        "CONCURRENT_REQUESTS_PER_DOMAIN": int(connections),
        "FEEDS": {"rows.jsonl": {"format": "jsonlines"}},
        "LOG_LEVEL": "WARNING",
        "TELNETCONSOLE_ENABLED": False,
        "REMOTE_CONTROL_ENABLED": False,
    }
)
process.crawl(KeywordSpider)
process.start()
