"""Title and counts, and the way into the journal and the result files.

Users' own pipelines run between the counts and the journal, so their changes are in the files.
"""

from typing import Any

from scrapy import signals
from scrapy.crawler import Crawler
from scrapy.exceptions import DropItem
from scrapy.http import Response

from spidersvc.connections.errors import Stopped
from spidersvc.content.errors import Unreadable
from spidersvc.content.page import PageContent
from spidersvc.items import PageItem
from spidersvc.job.job import Job, JobComponent
from spidersvc.spiders import answers


class Withheld(DropItem):
    """The item goes no further. Its URL's row will come through the pipelines later."""

    def __init__(self, reason: str) -> None:
        super().__init__(reason, log_level="DEBUG")


class PagePipeline(JobComponent):
    """One of ours. It gets every PageItem, even one that a user's pipeline has dropped."""


class ReadPipeline(PagePipeline):
    """Computes the title, the counts and the links, in a worker process where that pays."""

    def __init__(self, crawler: Crawler, job: Job) -> None:
        self._crawler = crawler
        self._readers = job.readers
        self._most_redirects = crawler.settings.getint("REDIRECT_MAX_TIMES")

    async def process_item(self, item: Any) -> Any:
        if not isinstance(item, PageItem) or not (page := item.page):
            return item
        try:
            content = await self._readers.page(page.body, answers.content_type(page), page.url)
        except Stopped:
            raise Withheld("the job is stopping") from None
        except Unreadable as error:
            item["outcome"], item["detail"] = "unreadable", str(error)
            return item
        if content.redirect:
            self._redirect(item, page, content.redirect)
        else:
            _fill_in(item, content)
        return item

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
        )
        reading.passages = content.passages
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
        if is_fresh and (item.reading.redirect or self._frontier.must_wait(item.entry)):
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
