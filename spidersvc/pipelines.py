"""Title and counts, and the way into the journal and the result files.

Users' own pipelines run between the counts and the journal, so their changes are in the files.
"""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any
from urllib.parse import unquote

from scrapy import signals
from scrapy.crawler import Crawler
from scrapy.exceptions import DropItem
from scrapy.http import Response
from w3lib.encoding import html_to_unicode

from spidersvc.browser.downloads import Downloads
from spidersvc.browser.rendering import rendering_of, with_rendering
from spidersvc.browser.runner import ScriptRunner
from spidersvc.connections.errors import Stopped
from spidersvc.content.addresses import on_the_way, with_addresses, with_passed
from spidersvc.content.errors import Unreadable
from spidersvc.content.media import is_feed
from spidersvc.evidence.fetch import Failure
from spidersvc.evidence.page import PageContent
from spidersvc.evidence.rendering import Rendering
from spidersvc.items import PageItem
from spidersvc.job.backstop import Backstop
from spidersvc.job.job import Job, JobComponent
from spidersvc.journal.judgements import link_text
from spidersvc.judging import scripts
from spidersvc.judging.page import refusal
from spidersvc.protocol.rows import Kind
from spidersvc.signals import rendered
from spidersvc.spiders import answers

_PASSED = "spidersvc_passed"  # in `meta`: the passages of the pages that redirected to a request
_SCRIPTS_PENDING = Failure("interrupted", "Its scripts have not been run.")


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
        self._pictures, self._samples = job.pictures, job.samples
        self._has_keywords = job.arguments.has_keywords
        self._looks_in_all = job.readers.criteria.look_in == "all"
        self._most_redirects = crawler.settings.getint("REDIRECT_MAX_TIMES")
        downloads = Downloads(
            lambda request: crawler.engine.download_async(request),
            job.credentials,
            job.arguments.release,
        )
        self._is_cautious = job.arguments.cautious
        self._backstop = Backstop(job.readers, job.keeper, job.archive)
        self._runner = ScriptRunner(
            job.arguments,
            crawler.settings,
            downloads,
            self._read,
            self._is_unchanged,
            self._backstop.take,
            lambda: job.control.stopping,
        )
        crawler.signals.connect(self._runner.close, signals.spider_closed)

    async def process_item(self, item: Any) -> Any:
        if not isinstance(item, PageItem) or not item.fetched:
            return item
        item.keep_own_fields()
        try:
            if item.page and refusal(item.evidence.answer):
                with suppress(Unreadable):  # Of an error page, only the matches are wanted.
                    item.add(page=PageContent(passages=(await self._read(item.page)).passages))
            elif item.page:
                await self._read_page(item, item.page)
        except Stopped:
            raise Withheld("the job is stopping") from None
        except Unreadable as error:
            item.add(failure=Failure(error.kind, str(error)))
        if item.request and not item.entry.kind:
            meta = item.request.meta
            if self._looks_in_all:
                visited = [*meta.get("redirect_urls", ()), item.request.url]
                if page := with_addresses(item.evidence, visited, self._readers.matcher):
                    item.add(page=page)
            if passed := meta.get(_PASSED):
                item.add(page=with_passed(item.evidence.page, passed))
        if self._pictures:
            self._samples.let_pass(item.entry)
            if not await self._pictures.add_to(item):
                raise Withheld("its pictures are not read yet")
        return item

    async def _read_page(self, item: PageItem, page: Response) -> None:
        content = served = await self._read(page, item.entry.kind)
        is_linked = self._looks_in_all and not item.entry.kind
        if is_linked and content.passages and is_feed(answers.content_type(page), page.body):
            from spidersvc.content.feeds import with_own_marked

            content = with_own_marked(content, await self._read(page, "feed"))
        if refresh := answers.prompt_refresh(item.served or page):
            content = replace(content, redirect=refresh)
        named = (
            answers.links_in_headers(item.served or page) if self._readers.criteria.links else []
        )
        rendering = rendering_of(page)
        if not rendering and self._runner.is_for(page, content):
            item.add(page=content)
            if item.visit.judgement.rule not in ("bot_check", "log_in", "refusal"):
                item.add(failure=_SCRIPTS_PENDING)
                item.page, content = await self._run_or_spare(item, page, content)
                self._crawler.signals.send_catch_log(rendered, response=item.page, original=page)
                page, rendering = item.page, rendering_of(item.page)
        if target := (rendering and rendering.redirect) or content.redirect:
            page.meta[_PASSED] = [*page.meta.get(_PASSED, ()), *on_the_way(served, content)]
            if request := answers.redirected(item, page, target, self._most_redirects):
                self._crawler.engine.crawl(request)
                raise Withheld("the page redirects")
            return
        if rendering and (rendering.ran or rendering.loaded):
            if item.served:  # In a recount, `served` is the rendered page.
                is_needed = (
                    rendering.drops_links or rendering.is_idle or self._may_match(item.served)
                )
                served = await self._read(item.served) if is_needed else PageContent()
            if rendering.is_idle:  # It is compared with pages that were not rendered.
                content = replace(content, identity=served.identity)
            if rendering.drops_links:
                content = _with_links_of(served, content)
            served = served if rendering.ran else PageContent()
            content, rendering = await self._backstop.complete(page.url, content, served, rendering)
        if rendering and self._has_keywords:
            content = replace(content, unexamined=scripts.unexamined(content, rendering))
        if rendering and self._is_cautious:
            held = [("action", each.url) for each in rendering.failures if each.kind == "write"]
            content = replace(content, unexamined=[*content.unexamined, *held])
        more = [*named, *(rendering.more_links if rendering else ())]
        content = _with_all_links(content, item, more)
        item.add(page=content, rendering=rendering, failure=None)
        if item.visit.judgement.outcome == "blocked":  # Its link may have promised such a page.
            label = link_text(self._journal, item.entry)
            item.add(asked=item.evidence.asked._replace(label=label))

    async def rendered(self, page: Response) -> Response:
        """A page that is to get no row, after its scripts."""
        content = await self._read(page)
        is_scripted = self._runner.is_for(page, content)
        return (await self._runner.run(page, content))[0] if is_scripted else page

    async def _read(self, page: Response, loaded_as: Kind | None = None) -> PageContent:
        return await self._readers.page(page.body, answers.content_type(page), page.url, loaded_as)

    def _may_match(self, page: Response) -> bool:
        source = html_to_unicode(answers.content_type(page), page.body)[1]
        return self._readers.matcher.may_match(source)

    async def _is_unchanged(self, page: Response, shown: Response) -> bool:
        with suppress(Unreadable):
            content_type = answers.content_type(page)
            return await self._readers.is_unchanged(page.body, content_type, page.url, shown.body)
        return False

    async def _run_or_spare(
        self, item: PageItem, page: Response, static: PageContent
    ) -> tuple[Response, PageContent]:
        async with self._samples.plan(item.entry, static.traits) as plan:
            if plan.spared_by:
                loaded = self._backstop.take_from(plan.spared_by)
                return with_rendering(page, Rendering(loaded=loaded)), static
            page, content = await self._run_scripts(item, page, static)
            if plan.sample_of and (rendering := rendering_of(page)):
                sample = await self._backstop.sample(plan.sample_of, rendering)
                item.add(sample=(sample := sample._replace(all_traits=plan.traits)))
                self._samples.keep(item.entry, sample)
            return page, content

    async def _run_scripts(
        self, item: PageItem, page: Response, static: PageContent
    ) -> tuple[Response, PageContent]:
        self._readers.backlog += 1  # The scheduler fetches only so many pages ahead.
        try:
            page, content = await self._runner.run(page, static)
        finally:
            self._readers.backlog -= 1
        if item.only_followed:  # Users' spider middlewares have not seen what scripts have added.
            seen = dict(static.links)
            item.followed.update(link for link in content.links if link[0] not in seen)
        return page, content


def _with_links_of(served: PageContent, shown: PageContent) -> PageContent:
    """A link in the markup leads to a page even if a script hides it, as on a table's page 2.

    One with braces that is gone was a template, which a script has filled in.
    """
    identity = shown.identity.copy()
    if actions := served.identity.get("actions"):
        identity["actions"] = sorted({*identity.get("actions", ()), *actions})
    links = {url: text for url, text in served.links if "{" not in unquote(url)} | dict(shown.links)
    return replace(shown, links=list(links.items()), identity=identity)


def _with_all_links(content: PageContent, item: PageItem, more: Sequence[str]) -> PageContent:
    """With those that headers and scripts led to, and as users' spider code has decided."""
    if not (more or item.followed or item.only_followed):
        return content
    links = dict.fromkeys(more, "") | item.followed | dict(content.links)
    kept = item.followed if item.only_followed else links
    dropped = [link for link in links.items() if link[0] not in kept]
    return replace(content, links=list(kept.items()), dropped_links=dropped)


class HoldPipeline(PagePipeline):
    """Keeps a row that is likely to change in the journal, so that few are sent twice."""

    def __init__(self, crawler: Crawler, job: Job) -> None:
        self._frontier, self._recorder = job.frontier, job.recorder

    def process_item(self, item: Any) -> Any:
        if isinstance(item, PageItem) and item.fetched and self._frontier.must_wait(item.visit):
            self._recorder.record(item, sent=False)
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
