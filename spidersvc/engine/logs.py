"""Scrapy's log lines, without their cost per page."""

import logging
from typing import Any, Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.logformatter import LogFormatter

from spidersvc.connections.meta import JAR


class QuietFormatter(LogFormatter):
    """Scrapy builds two debug records for each page, even if they are never shown."""

    _debugging = True

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        formatter = cls()
        formatter._debugging = crawler.settings["LOG_LEVEL"] in ("DEBUG", logging.DEBUG)
        return formatter

    def crawled(self, request: Request, *args: Any) -> Any:
        """The addresses of a sign-on have its codes in them."""
        is_shown = self._debugging and JAR not in request.meta
        return super().crawled(request, *args) if is_shown else None

    def scraped(self, *args: Any) -> Any:
        return super().scraped(*args) if self._debugging else None
