"""Logs and stats without their cost per page."""

import logging
from typing import Any, Self

from scrapy import signals
from scrapy.crawler import Crawler
from scrapy.extensions import corestats
from scrapy.logformatter import LogFormatter
from scrapy.statscollectors import MemoryStatsCollector


class Stats(MemoryStatsCollector):
    # Scrapy's wraps a method anew at each call, only to warn of a deprecated argument.
    __getattribute__ = object.__getattribute__


class CoreStats(corestats.CoreStats):
    """The engine counts responses and items itself, so that their signals need not be sent."""

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        stats = super().from_crawler(crawler)
        crawler.signals.disconnect(stats.item_scraped, signals.item_scraped)
        crawler.signals.disconnect(stats.response_received, signals.response_received)
        return stats


class QuietFormatter(LogFormatter):
    """Scrapy builds two debug records for each page, even if they are never shown."""

    _debugging = True

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        formatter = cls()
        formatter._debugging = crawler.settings["LOG_LEVEL"] in ("DEBUG", logging.DEBUG)
        return formatter

    def crawled(self, *args: Any) -> Any:
        return super().crawled(*args) if self._debugging else None

    def scraped(self, *args: Any) -> Any:
        return super().scraped(*args) if self._debugging else None
