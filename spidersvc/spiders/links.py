from collections.abc import Iterator
from functools import partial
from typing import Any

from scrapy import Request, signals
from scrapy.http import Response
from twisted.python.failure import Failure

from spidersvc.connections import redirects
from spidersvc.connections.cookies import add_cookies, cookies_after
from spidersvc.connections.errors import Stopped, TooManyRedirects
from spidersvc.connections.handler import WANTED
from spidersvc.content.errors import Unreadable
from spidersvc.engine.downloader import downloader_of
from spidersvc.frontier.crawl import CrawlFrontier
from spidersvc.items import Visit
from spidersvc.journal.entries import Entry, Reading
from spidersvc.spiders import answers
from spidersvc.spiders.base import ENTRY, FOUND_ON_PAGE, JobSpider


class LinksSpider(JobSpider):
    """Lists every URL that the start pages lead to, and counts keywords on the way."""

    name = "links"

    def _set_up(self) -> None:
        super()._set_up()
        self._show_links = any(
            order is not None for order in self.settings.getwithbase("SPIDER_MIDDLEWARES").values()
        )
        if getattr(self.job.arguments, "sitemaps", False):
            self.crawler.signals.connect(self._ask_for_robots, signals.spider_opened)

    def _ask_for_robots(self) -> None:
        """It names the sitemaps, so it is needed even when it is not obeyed."""
        downloader_of(self.crawler).admission.always_ask = True

    def request_for(self, entry: Entry) -> Request:
        request = super().request_for(entry)
        if entry.sitemap_of:
            request.callback, request.errback = self.parse_sitemap, self.sitemap_failed
            request.meta[WANTED] = _if_found
        elif not entry.site:
            request.callback = self.parse_status
            request.meta[WANTED] = _never
        else:
            note = entry.note
            request.meta[redirects.FOLLOW_ONLY] = note.get("loop", (entry.url,))
            if cookies := note.get("cookies"):
                request.meta[redirects.COOKIES] = cookies
                add_cookies(request, cookies)
        return request

    def outputs(self, response: Response, visit: Visit, refresh: str | None) -> Any:
        entry, page, reading = visit.entry, visit.page, visit.reading
        if target := refresh or redirects.location(response):
            url = redirects.resolve(target, response)
            if url in response.meta[redirects.FOLLOW_ONLY]:
                return super().outputs(response, visit, url)
            return self._redirect(response, visit, url)
        if response.url != entry.url:  # The way out of a loop led to another of its URLs.
            return self._redirect(response, visit, response.url)
        if entry.depth == 0:
            reading.sitemaps = downloader_of(self.crawler).admission.last_rules(entry.url).sitemaps
        if page:
            reading.links, reading.bad_links = page.links, page.bad_links
        return self._through_middlewares(visit) if self._show_links else self.emit(visit)

    def _redirect(self, response: Response, visit: Visit, url: str) -> Any:
        if visit.entry.hops >= self.max_redirects:
            error = TooManyRedirects(redirects.too_many(self.max_redirects))
            error.status = response.status
            raise error
        visit.row["outcome"], visit.row["detail"] = "redirect", f"It redirects to {url}"
        cookies = cookies_after(response, response.meta.get(redirects.COOKIES, []))
        return self.emit(
            Visit(visit.entry, visit.row, None, Reading(redirect=url, cookies=cookies))
        )

    def _through_middlewares(self, visit: Visit) -> Iterator[Any]:
        """Show users' spider middlewares a request for each link, and follow those they pass."""
        found = dict(visit.reading.links)
        passed: dict[str, str] = {}
        for url, text in found.items():
            meta = {FOUND_ON_PAGE: partial(_pass, passed, text), "verbatim_url": True}
            yield Request(url, meta={**meta, "link_text": text})
        visit.reading.links = list(passed.items())
        visit.reading.dropped_links = [link for link in found.items() if link[0] not in passed]
        yield from self.emit(visit)

    def parse_status(self, response: Response) -> Any:
        entry = response.meta[ENTRY]
        row = answers.row_for(entry, response)
        if row["outcome"] == "ok":
            row["outcome"], row["detail"] = "offsite", "It is outside the scope, and it answers."
        return self.emit(Visit(entry, row))

    async def parse_sitemap(self, response: Response) -> None:
        entry = response.meta[ENTRY]
        if problem := answers.row_for(entry, response)["detail"]:
            self._settle_sitemap(entry, [], [], problem)
            return
        try:
            sitemap = await self.job.readers.sitemap(response.body, response.url)
        except Unreadable as error:
            self._settle_sitemap(entry, [], [], str(error))
        except Stopped:
            return
        else:
            self._settle_sitemap(entry, sitemap.pages, sitemap.sitemaps, sitemap.problem)

    def sitemap_failed(self, failure: Failure) -> None:
        request: Request = failure.request  # type: ignore[attr-defined]
        entry = request.meta[ENTRY]
        if failure.value is not None and not isinstance(failure.value, Stopped):
            problem = answers.row_for_error(entry, request, failure.value)["detail"]
            self._settle_sitemap(entry, [], [], problem)

    def lost(self, entry: Entry) -> None:
        if entry.sitemap_of:
            self._settle_sitemap(entry, [], [], "A middleware or extension took the request.")
        else:
            super().lost(entry)

    def _settle_sitemap(
        self, entry: Entry, pages: list[str], sitemaps: list[str], problem: str | None
    ) -> None:
        frontier = self.job.frontier
        assert isinstance(frontier, CrawlFrontier)
        if self._asked.pop(entry.id, None):
            self.job.safely(frontier.settle_sitemap, entry, pages, sitemaps, problem)
            self._list_due_rows()


def _pass(passed: dict[str, str], text: str, url: str) -> None:
    if url.startswith(("http://", "https://")):
        passed[url] = text


def _if_found(status: int, content_type: str, first_bytes: bytes) -> bool:
    return status < 300


def _never(status: int, content_type: str, first_bytes: bytes) -> bool:
    return False
