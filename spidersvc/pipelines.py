"""Title and counts, and the way into the journal and the result files.

Users' own pipelines run between the counts and the journal, so their changes are in the files.
"""

from dataclasses import replace
from typing import Any, cast

from scrapy import signals
from scrapy.crawler import Crawler
from scrapy.exceptions import DropItem
from scrapy.http import Response

from spidersvc.browser.downloads import Downloads
from spidersvc.browser.merging import tell_of_scripts, with_links_of, with_rendering
from spidersvc.browser.rendering import Rendering
from spidersvc.browser.runner import ScriptRunner
from spidersvc.connections.errors import Stopped
from spidersvc.content.errors import NotText, UnknownFormat, Unreadable
from spidersvc.content.html.outline import LOG_IN, NOTICE, PASSWORD
from spidersvc.evidence.page import PageContent
from spidersvc.frontier import walls
from spidersvc.items import PageItem
from spidersvc.job.job import Job, JobComponent
from spidersvc.journal.entries import Entry
from spidersvc.protocol.rows import Row
from spidersvc.signals import rendered
from spidersvc.spiders import answers

_DEAD_ROUTE = 'The file with its text is missing, and its scripts show "not found".'


class Withheld(DropItem):
    """The item goes no further. Its URL's row will come through the pipelines later."""

    def __init__(self, reason: str) -> None:
        super().__init__(reason, log_level="DEBUG")


class PagePipeline(JobComponent):
    """One of ours. It gets every PageItem, even one that a user's pipeline has dropped."""


class ReadPipeline(PagePipeline):
    """Computes the title, the counts and the links, in a worker process where that pays.

    A page that needs its scripts is rendered, and read again.
    """

    def __init__(self, crawler: Crawler, job: Job) -> None:
        self._crawler = crawler
        self._readers, self._journal = job.readers, job.journal
        self._all_urls = getattr(job.arguments, "all_urls", False)
        self._most_redirects = crawler.settings.getint("REDIRECT_MAX_TIMES")
        downloads = Downloads(
            lambda request: crawler.engine.download_async(request), job.credentials
        )
        self._runner = ScriptRunner(
            job.arguments, crawler.settings, downloads, self._read, lambda: job.control.stopping
        )
        crawler.signals.connect(self._runner.close, signals.spider_closed)

    async def process_item(self, item: Any) -> Any:
        if not isinstance(item, PageItem) or not (page := item.page):
            return item
        try:
            content = first = await self._read(page)
            if self._runner.is_for(page, content):
                page, content = await self._run_scripts(item, page, content)
            rendering = Rendering.of(page)
            if rendering and rendering.drops_links:
                served = await self._read(item.served) if item.served else first
                content = with_links_of(served, content)
        except Stopped:
            raise Withheld("the job is stopping") from None
        except Unreadable as error:
            item["outcome"] = "not_text" if isinstance(error, NotText) else "unreadable"
            item["detail"] = str(error)
            item["missed"] = "format" if isinstance(error, UnknownFormat) else None
            return item
        if target := (rendering and rendering.redirect) or content.redirect:
            self._redirect(item, page, target)
        elif rendering and rendering.is_dead_route:
            item.update(outcome="http_error", detail=_DEAD_ROUTE, has_scripts=True, rendered=True)
        else:
            if content.wall:
                content = self._as_promised(item.entry, page.url, content)
            _fill_in(item, with_rendering(content, rendering) if rendering else content)
            if rendering:
                tell_of_scripts(item, rendering)
        return item

    def _as_promised(self, entry: Entry, shown_at: str, content: PageContent) -> PageContent:
        """What looks like a wall is the page itself, if its address or link said so."""
        if content.wall == NOTICE and walls.promises_a_refusal(self._journal, entry, shown_at):
            return replace(content, wall=None)
        # Without `all_urls`, the frontier makes the log-in form a view.
        is_form = self._all_urls and content.wall in (LOG_IN, PASSWORD)
        if is_form and walls.promises_log_in(self._journal, entry):
            content.identity.pop("likeness", None)  # It is the same under each `?next=`.
            content.identity.pop("bare", None)
            return replace(content, wall=None, detail=walls.LOG_IN_FORM)
        return content

    async def _read(self, page: Response) -> PageContent:
        return await self._readers.page(page.body, answers.content_type(page), page.url)

    async def _run_scripts(
        self, item: PageItem, page: Response, static: PageContent
    ) -> tuple[Response, PageContent]:
        self._readers.backlog += 1  # The scheduler fetches only so many pages ahead.
        try:
            item.page, content = await self._runner.run(page, static)
        finally:
            self._readers.backlog -= 1
        if item.only_followed:  # Users' spider middlewares have not seen what scripts have added.
            seen = dict(static.links)
            item.followed.update(link for link in content.links if link[0] not in seen)
        self._crawler.signals.send_catch_log(rendered, response=item.page, original=page)
        return item.page, content

    def _redirect(self, item: PageItem, page: Response, target: str) -> None:
        if request := answers.redirected(item, page, target, self._most_redirects):
            self._crawler.engine.crawl(request)
            raise Withheld("the page redirects")


def _fill_in(item: PageItem, content: PageContent) -> None:
    reading, followed, identity = item.reading, item.followed, content.identity
    item.update(
        title=content.title,
        canonical=identity.get("canonical"),
        noindex=identity.get("noindex", False),
        has_scripts=content.scripts != "none",
    )
    if content.wall:
        item["outcome"], item["detail"] = "blocked", content.wall
    else:
        item.update(
            words=content.words,
            count=sum(content.counts.values()),
            counts=content.counts,
            snippets=content.snippets,
            highlights=content.highlights,
            needs_scripts=content.needs_scripts,
            detail=content.detail,
            missed=content.missed,
            unmatched_skip=content.unmatched_skip,
        )
    reading.passages = content.passages  # A wall's are shown only if it turns out to be a view.
    reading.identity, reading.assets, reading.anchors = identity, content.assets, content.anchors
    reading.links, reading.bad_links = content.links, content.bad_links
    if item.only_followed:
        reading.links = list(followed.items())
        reading.dropped_links = [link for link in content.links if link[0] not in followed]
    elif followed:
        reading.links = list((followed | dict(content.links)).items())


class HoldPipeline(PagePipeline):
    """Keeps a row that may yet change in the journal, so that feeds get each row once."""

    def __init__(self, crawler: Crawler, job: Job) -> None:
        self._frontier, self._recorder = job.frontier, job.recorder

    def process_item(self, item: Any) -> Any:
        is_fresh = isinstance(item, PageItem) and item.fetched
        if is_fresh and (
            item.reading.redirect
            or self._frontier.must_wait(item.entry, cast(Row, item), item.reading)
        ):
            self._recorder.record(item, final=False)
            raise Withheld("its row may yet change")
        return item


class ResultsPipeline(PagePipeline):
    def __init__(self, crawler: Crawler, job: Job) -> None:
        self._readers, self._recorder = job.readers, job.recorder
        crawler.signals.connect(self._write_files, signals.spider_closed)

    def process_item(self, item: Any) -> Any:
        if isinstance(item, PageItem):
            self._recorder.record(item)
        return item

    def _write_files(self) -> None:
        self._readers.close()
        self._recorder.finish()
