"""The download handler of a job with `folder`. It never opens a connection.

Its robots.txt names a sitemap of all the folder's pages, so that a crawl also finds those that
nothing links to.
"""

import re
from contextlib import suppress
from functools import cached_property
from io import BytesIO
from pathlib import Path
from typing import IO, Any

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response
from scrapy.responsetypes import responsetypes

from spidersvc.archive.built import PAGES, BuiltSite, Outside
from spidersvc.archive.handler import OfflineHandler
from spidersvc.archive.replay import received
from spidersvc.connections import robots
from spidersvc.connections.errors import FetchError, Undecodable
from spidersvc.connections.meta import ENTRY
from spidersvc.connections.transport.transfer import Head
from spidersvc.journal.gaps import start_urls
from spidersvc.protocol.urls import origin_of, target_of

_LIST = "/.spidersvc/files-{}.txt"
_URLS_IN_A_LIST = 10_000
_SITEMAP_LINE = re.compile(rb"^\s*sitemap\s*:.*", re.IGNORECASE | re.MULTILINE)


class NotInFolder(FetchError):
    kind = "not_in_folder"


class FolderHandler(OfflineHandler):
    def __init__(self, crawler: Crawler, *parts: Any) -> None:
        super().__init__(crawler, *parts)
        job = crawler.spider.job  # type: ignore[union-attr]
        self._out, self._is_crawl = job.out.resolve(), job.arguments.follows_links
        self._read: set[Path] = set()
        self._site = BuiltSite(Path(job.arguments.folder), job.arguments.folder_url)
        self._journal = job.journal

    @cached_property
    def _lists(self) -> dict[str, list[Path]]:
        files = self._site.files(self._out, PAGES) if self._is_crawl else []
        return {
            _LIST.format(number): files[start : start + _URLS_IN_A_LIST]
            for number, start in enumerate(range(0, len(files), _URLS_IN_A_LIST), 1)
        }

    def _answer(self, request: Request) -> Response:
        url, target = request.url, target_of(request.url)
        try:
            if self._site.has_host(url) and target == "/robots.txt":
                return self._reply(request, 200, "text/plain", BytesIO(self._robots(url)))
            if self._site.has_host(url) and target in self._lists:
                # Sitemaps are read last. A file that was read as /a is not read again as /a.html.
                unread = (file for file in self._lists[target] if file not in self._read)
                start = min(start_urls(self._journal))  # An empty sitemap would be a gap.
                listed = "\n".join([start, *map(self._site.url_of, unread)])
                return self._reply(request, 200, "text/plain", BytesIO(listed.encode()))
            return self._from_a_file(request)
        except Outside as error:
            raise NotInFolder(str(error)) from None
        except OSError as error:
            raise Undecodable(f"Its file could not be read: {error.strerror}.") from None

    def _from_a_file(self, request: Request) -> Response:
        status, file = 200, self._site.file_at(request.url)
        if request.method not in ("GET", "HEAD"):
            raise Outside("Only a server could answer this request.")
        if not file:
            path, mark, query = request.url.partition("#")[0].partition("?")
            if not path.endswith("/") and self._site.file_at(f"{path}/"):
                return Response(
                    request.url, status=301, headers={"Location": f"{path}/{mark}{query}"}
                )
            status, file = 404, self._site.not_found_page()
        elif (entry := request.meta.get(ENTRY)) and entry.site:
            self._read.add(file)
        kind, packing = responsetypes.mimetypes.guess_type(file.name if file else "404.html")
        with file.open("rb") if file else BytesIO() as content:
            return self._reply(request, status, None if packing else kind, content)

    def _robots(self, url: str) -> bytes:
        """Only its sitemaps matter, as no server is there to be spared."""
        own = b""
        with suppress(Outside):
            if path := self._site.file_at(url):
                with path.open("rb") as file:
                    own = file.read(robots.MAX_BYTES)
        lists = (f"Sitemap: {origin_of(url).text}{name}".encode() for name in self._lists)
        return b"\n".join([*lists, *_SITEMAP_LINE.findall(own)])

    def _reply(self, request: Request, status: int, kind: str | None, body: IO[bytes]) -> Response:
        headers = {b"Content-Type": [(kind or "application/octet-stream").encode()]}
        return received(request, Head("HTTP/1.1", status, headers), body, False, self._max_bytes)
