"""Uses of Scrapy's private parts, for which its minor version is pinned."""

from pydispatch.dispatcher import getAllReceivers
from scrapy.crawler import Crawler


def has_receivers(crawler: Crawler, signal: object) -> bool:
    return any(True for _ in getAllReceivers(crawler, signal))


def wake_engine(crawler: Crawler) -> None:
    """Have the engine ask the scheduler again. On its own it does so only every 5 seconds."""
    if slot := crawler.engine._slot:
        slot.nextcall.schedule()
