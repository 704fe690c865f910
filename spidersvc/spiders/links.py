from collections.abc import AsyncIterator
from contextlib import suppress
from functools import cached_property
from typing import Any

from scrapy import Request
from scrapy.http import Response
from twisted.python.failure import Failure

from spidersvc.connections.errors import Stopped
from spidersvc.connections.meta import (
    COOKIES,
    FOLLOW_ONLY,
    INCIDENTAL,
    OUTLAST,
    ROBOTS_RULES,
    WANTED,
    WITHOUT_SESSION,
)
from spidersvc.connections.transport.transfer import FIRST_BYTES
from spidersvc.content.errors import Unreadable
from spidersvc.content.sitemaps import Sitemap
from spidersvc.evidence.fetch import Evidence
from spidersvc.items import PageItem
from spidersvc.journal.entries import Entry
from spidersvc.judging.page import judge, refusal
from spidersvc.judging.rules import by
from spidersvc.protocol.arguments import LinksArguments
from spidersvc.protocol.urls import origin_of
from spidersvc.spiders import answers
from spidersvc.spiders.base import ENTRY, JobSpider


class LinksSpider(JobSpider):
    """Lists every URL that the start pages lead to, and counts keywords on the way."""

    name = "links"
    arguments_model = LinksArguments

    @cached_property
    def shows_links(self) -> bool:  # type: ignore[override]
        """Users' spider middlewares get a request for each link. Otherwise none is made."""
        return any(o is not None for o in self.settings.getdict("SPIDER_MIDDLEWARES").values())

    def request_for(self, entry: Entry) -> Request:
        request = super().request_for(entry)
        if request.callback == self.parse_file:
            return request
        if entry.sitemap_of:
            request.callback, request.errback = self.parse_sitemap, self.sitemap_failed
            request.meta[WANTED] = lambda status, *_: status < 300
            request.meta[OUTLAST] = True
        elif not entry.site and "kind" in entry.note:
            request.callback = self.parse_asset
            request.meta[WANTED] = lambda *_: False
            # A server that knows ranges then sends no more, and its connection can stay open.
            request.headers.update({"Accept": "*/*", "Range": f"bytes=0-{FIRST_BYTES - 1}"})
            request.headers["Accept-Encoding"] = "identity"
            request.meta[INCIDENTAL] = (
                origin_of(entry.url).site != origin_of(entry.found_on or entry.url).site
            )
        elif not entry.site:
            request.callback = self.parse_status
            request.meta[WANTED] = lambda *_: False
            request.meta[INCIDENTAL] = True
        else:
            note = entry.note
            request.meta[FOLLOW_ONLY] = note.get("loop", (entry.url,))
            request.meta[WITHOUT_SESSION] = not getattr(self.job.arguments, "all_urls", False)
            if cookies := note.get("cookies"):
                request.meta[COOKIES] = cookies
        return request

    async def parse(self, response: Response, **kwargs: Any) -> AsyncIterator[Any]:
        output = self.answer(response)
        if (
            self.shows_links
            and isinstance(output, PageItem)
            and output.page
            and response.status < 300
        ):
            with suppress(Unreadable, Stopped):  # The pipelines will meet the same.
                content_type = answers.content_type(response)
                content = await self.job.readers.page(response.body, content_type, response.url)
                for url, text in content.links:
                    yield Request(url, meta={"link_text": text, "verbatim_url": True})
        yield output

    def answer(self, response: Response) -> PageItem | Request:
        item = super().answer(response)
        if isinstance(item, Request) or item.evidence.redirect or not item.entry.site:
            return item
        if answers.adds_session(item, response.url):
            item.add(answer=item.evidence.answer._replace(url=item.entry.url))
        if item["final_url"] != item.entry.url and item["outcome"] != "too_many_redirects":
            # A loop of redirects was followed in one go, and its way out was another of its URLs.
            answers.redirected(item, response, None, self.settings.getint("REDIRECT_MAX_TIMES"))
        elif item.entry.depth == 0 and (rules := response.meta.get(ROBOTS_RULES)):
            item.add(sitemaps=rules.sitemaps)
        return item

    def parse_status(self, response: Response) -> list[PageItem]:
        entry = response.meta[ENTRY]
        return [PageItem(entry, Evidence(entry.asked(), answers.answer_of(response)))]

    def parse_asset(self, response: Response) -> list[PageItem]:
        entry = response.meta[ENTRY]
        evidence = Evidence(entry.asked(), answers.answer_of_asset(response))
        return [PageItem(entry, evidence, response.request)]

    async def parse_sitemap(self, response: Response) -> None:
        entry, answer = response.meta[ENTRY], answers.answer_of(response)
        sitemap, readers, failure = Sitemap([], [], None), self.job.readers, refusal(answer)
        try:
            if not failure:
                sitemap = await readers.sitemap(response.body, response.url)
                failure = by("sitemap", sitemap.problem) if sitemap.problem else None
            if sitemap.problem and not (sitemap.pages or sitemap.sitemaps):
                page = await readers.page(response.body, "text/html", response.url)
                shown = judge(Evidence(entry.asked(), answer, page=page))
                failure = shown if shown.rule in ("bot_check", "refusal") else failure
        except Unreadable as error:
            failure = failure or by("unreadable", error)
        except Stopped:
            return
        self.job.recorder.record_sitemap(entry, sitemap, failure)

    def sitemap_failed(self, failure: Failure) -> None:
        for item in self.failed(failure):
            self.job.recorder.record_sitemap(
                item.entry, Sitemap([], [], None), item.visit.judgement
            )
