"""What all our spiders do: ask for an entry's URL, and turn the answer into an item."""

from collections.abc import AsyncIterator, Mapping
from contextlib import suppress
from functools import partial
from typing import Any, ClassVar, Self

from scrapy import Request, Spider, signals
from scrapy.crawler import Crawler
from scrapy.http import Response
from scrapy.settings import BaseSettings
from twisted.python import failure as twisted

from spidersvc.archive.handler import go_offline
from spidersvc.connections import redirects
from spidersvc.connections.errors import Stopped
from spidersvc.connections.meta import ASKED_BY, ENTRY, INCIDENTAL, WANTED
from spidersvc.content.formats import is_worth_keeping, why_unwanted
from spidersvc.evidence.fetch import Asked, Evidence, Failure
from spidersvc.items import PageItem
from spidersvc.job.job import Job
from spidersvc.job.retry import stored_job, stored_values
from spidersvc.job.spec import JobSpec
from spidersvc.journal.entries import Entry, State
from spidersvc.judging.page import refusal
from spidersvc.protocol.arguments import Arguments
from spidersvc.protocol.errors import BadInput
from spidersvc.protocol.rows import Kind
from spidersvc.protocol.urls import identity, origin_of
from spidersvc.spiders import answers
from spidersvc.spiders.components import add_components, check_components


class JobSpider(Spider):
    """The scheduler takes the entries from the journal, and asks the spider for their requests."""

    arguments_model: ClassVar[type[Arguments]]
    shows_links = False  # whether `parse` yields a request for each of a page's links
    job: Job

    def __init__(self, *args: Any, **attributes: Any) -> None:
        super().__init__(*args, **attributes)
        self._start_requests: dict[str, Request] = {}

    @classmethod
    def update_settings(cls, settings: BaseSettings) -> None:
        add_components(settings)
        super().update_settings(settings)

    @classmethod
    def open_job(cls, values: Mapping[str, Any], project: BaseSettings) -> Job:
        """Check the arguments and the settings, then take the folder."""
        settings = project.copy()
        cls.update_settings(settings)
        check_components(settings)
        if hasattr(cls, "allowed_domains"):
            raise BadInput("allowed_domains does not apply to this spider: use scope and domains")
        has_own_start = cls.start is not Spider.start or hasattr(cls, "start_urls")
        arguments = {name: values[name] for name in values if name != "_job"}  # scrapyd's name
        model = cls.arguments_model
        if retries := str(arguments.get("retry")).lower() in ("true", "1", "yes", "on"):
            arguments = stored_values(stored_job(arguments.get("out")), model) | arguments
        urls_required = not (has_own_start or retries)
        return Job(JobSpec.checked(cls.name, model, arguments, settings, urls_required))

    @classmethod
    def from_crawler(cls, crawler: Crawler, *args: Any, **values: Any) -> Self:
        """Our commands bring the job. Without them, the arguments make one here."""
        job = values.get("job")
        if not isinstance(job, Job):
            job = cls.open_job(values, crawler.settings)
            crawler.signals.connect(job.close, signals.engine_stopped, weak=False)
        if job.arguments.is_offline:
            go_offline(crawler.settings, job.arguments)
        return super().from_crawler(crawler, job=job, _job=values.get("_job"))

    def request_for(self, entry: Entry) -> Request:
        meta = {ENTRY: entry, WANTED: self._wants_body, "verbatim_url": True}
        request = Request(entry.url, self.parse, meta=meta, errback=self.failed, dont_filter=True)
        if given := self._start_requests.get(entry.url):  # It may be asked for twice.
            request.headers, request.cookies = given.headers, given.cookies
            request.cb_kwargs.update(given.cb_kwargs)
            request.meta.update(given.meta | meta)
        if entry.found_on and "purpose" in entry.note:
            request.callback = self.parse_file
            request.headers["Accept"] = "*/*"
            request.meta[WANTED] = partial(self._wants_body, loaded_as=entry.kind)
            request.meta[ASKED_BY] = entry.found_on
            request.meta[INCIDENTAL] = origin_of(entry.url).site != origin_of(entry.found_on).site
        return request

    def keep_start_request(self, request: Request) -> None:
        """The request that is made for its URL will have its headers, cookies and `meta`."""
        with suppress(ValueError):
            self._start_requests[identity(request.url)] = request

    async def parse(self, response: Response, **kwargs: Any) -> AsyncIterator[Any]:
        yield self.answer(response)

    def parse_file(self, response: Response) -> list[PageItem | Request]:
        """For a file that a page loads. It is no page, so users' `parse` does not get it."""
        item = self.answer(response)
        if isinstance(item, PageItem) and response.status < 300:
            if answers.is_web_page(response) and item.entry.kind not in ("frame", "page"):
                item.page = None
                item.add(answer=item.evidence.answer._replace(is_html=True), failure=None)
            elif answers.is_partial(response):
                item.page = None
                item.add(failure=Failure("not_archived", "Only its start was kept."))
        return [item]

    def answer(self, response: Response) -> PageItem | Request:
        """The item, whose page the pipelines will read; or the request that follows a redirect."""
        entry = response.meta.get(ENTRY) or self._unlisted(response.url)
        evidence = Evidence(self._asked(entry), answers.answer_of(response))
        item = PageItem(entry, evidence, response.request)
        is_refused = bool(refusal(evidence.answer))
        criteria = self.job.readers.criteria
        unwanted = why_unwanted(criteria, answers.content_type(response), response.body, entry.kind)
        is_searched = criteria.keywords and not (unwanted or entry.kind)
        target = redirects.location(response)
        if not (is_refused or is_searched):  # A page that is searched redirects once it is read.
            target = answers.prompt_refresh(response)
        if target:
            most = self.settings.getint("REDIRECT_MAX_TIMES")
            return answers.redirected(item, response, target, most) or item
        if is_refused:  # An error page may have a match too.
            item.page = response if is_searched else None
        elif unwanted:
            item.add(failure=unwanted)
        elif "download_stopped" in response.flags:
            item.add(failure=Failure("unread", "An extension stopped the download."))
        else:
            item.page = response
        return item

    def failed(self, failure: twisted.Failure) -> list[PageItem]:
        request: Request = failure.request  # type: ignore[attr-defined]
        if failure.value is None or isinstance(failure.value, Stopped):
            return []
        entry = request.meta[ENTRY]
        evidence = answers.evidence_of_error(self._asked(entry), request, failure.value)
        item = PageItem(entry, evidence, request)
        if self.job.keeper:
            self.job.keeper.keep_failure(request, item)
        return [item]

    def _asked(self, entry: Entry) -> Asked:
        return entry.asked(getattr(self.job.arguments, "all_urls", False))

    def _wants_body(
        self, status: int, content_type: str, first_bytes: bytes, loaded_as: Kind | None = None
    ) -> bool:
        criteria = self.job.readers.criteria
        if 300 <= status < 400:
            return False
        if self.job.keeper:  # A recount may have keywords for what this job leaves unread.
            return is_worth_keeping(criteria, content_type, first_bytes, loaded_as)
        may_match = status < 300 or bool(criteria.keywords)
        return may_match and not why_unwanted(criteria, content_type, first_bytes, loaded_as)

    def _unlisted(self, url: str) -> Entry:
        self.logger.warning("%s is not among the job's URLs, so only feeds get its row", url)
        return Entry(0, url, 0, 0, State.TAKEN, None, 0, None, 0, None)
