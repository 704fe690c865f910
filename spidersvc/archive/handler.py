"""The download handler of a job with `archive`, and what it shares with that for `folder`."""

import asyncio
from contextlib import suppress
from functools import lru_cache
from typing import Any

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response
from scrapy.settings import BaseSettings

from spidersvc.archive.index import Archive
from spidersvc.archive.keeper import circumstances
from spidersvc.archive.records import DAMAGE
from spidersvc.archive.replay import NotArchived, replay
from spidersvc.connections import robots
from spidersvc.connections.errors import FetchError, Stopped, Undecodable
from spidersvc.connections.meta import KEEP_FIRST, ROBOTS_FOR
from spidersvc.connections.transport.handler import CurlHandler
from spidersvc.protocol.arguments import Arguments
from spidersvc.protocol.urls import origin_of

# No server is there to be spared or waited for, and no address to be judged.
_OFFLINE = {
    "ROBOTSTXT_OBEY": False,
    "RETRY_ENABLED": False,
    "RETRY_AFTER_MAX": 0,
    "DOWNLOAD_DELAY": 0,
    "DOWNLOAD_SLOTS": {},
    "AUTOTHROTTLE_ENABLED": False,
    "HTTPCACHE_ENABLED": False,
    "ADDRESS_GUARD": False,
    "CONCURRENT_REQUESTS": 16,
    "CONCURRENT_REQUESTS_PER_DOMAIN": 16,
}


def go_offline(settings: BaseSettings, arguments: Arguments) -> None:
    """Whatever the user has set."""
    name = "built_handler.FolderHandler" if arguments.folder else "handler.ArchiveHandler"
    handlers = dict.fromkeys(("http", "https"), f"{__package__}.{name}")
    for name, value in {**_OFFLINE, "DOWNLOAD_HANDLERS": handlers}.items():
        settings.set(name, value, "cmdline")


class OfflineHandler(CurlHandler):
    """It never opens a connection."""

    _aborted = False

    async def download_request(self, request: Request) -> Response:
        while not self._memory.may_download(is_first=True):
            await asyncio.sleep(0.05)
            if self._aborted:
                raise Stopped
        try:
            return self._answer(request)
        except FetchError:
            if ROBOTS_FOR not in request.meta:
                raise
            # It is wanted only for its sitemaps. A failure would bar the pages that are there.
            return Response(request.url, status=404)

    def abort(self) -> None:
        self._aborted = True

    def _answer(self, request: Request) -> Response:
        raise NotImplementedError


class ArchiveHandler(OfflineHandler):
    def __init__(self, crawler: Crawler, *parts: Any) -> None:
        super().__init__(crawler, *parts)
        settings = crawler.settings
        self._archive: Archive = crawler.spider.job.archive  # type: ignore[union-attr]
        self._token = robots.product_token(
            settings["ROBOTSTXT_USER_AGENT"] or settings["USER_AGENT"] or ""
        )
        self._rules_of = lru_cache(maxsize=16)(self._read_rules)

    def _answer(self, request: Request) -> Response:
        capture = self._archive.find(request.url, *circumstances(request))
        if not capture or request.method not in ("GET", "HEAD"):
            refusal = self._rules_of(origin_of(request.url).text).refusal(request.url)
            raise refusal or NotArchived("It is not in the archive.")
        try:
            return replay(self._archive, capture, request, self._max_bytes)
        except (OSError, *DAMAGE) as error:
            raise Undecodable(f"The archive could not be read: {error}.") from None

    def _read_rules(self, origin: str) -> robots.RobotsRules:
        """The archive's robots.txt only explains why a page is missing."""
        request = Request(f"{origin}/robots.txt", meta={KEEP_FIRST: True})
        if capture := self._archive.find(request.url, "other"):
            with suppress(FetchError, OSError, *DAMAGE):
                response = replay(self._archive, capture, request, robots.MAX_BYTES)
                if response.status < 300:
                    return robots.RobotsRules.parse(response.body, self._token)
        return robots.ALLOW_ALL
