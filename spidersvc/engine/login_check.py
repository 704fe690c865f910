"""Finding out whether each site takes the job's login, and whether it goes on doing so.

Pages are asked for again without the login, until one of them differs. At the job's end, that
page is compared once more, as a session may end without any sign.
"""

import asyncio
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from scrapy import signals
from scrapy.crawler import Crawler
from scrapy.exceptions import DontCloseSpider, IgnoreRequest, NotConfigured
from scrapy.http import HtmlResponse, Response

from spidersvc.connections import redirects
from spidersvc.connections.cookies import Jar
from spidersvc.connections.errors import FetchError, Stopped
from spidersvc.connections.meta import ANONYMOUS, JAR, WANTED
from spidersvc.content.errors import Unreadable
from spidersvc.content.html.shown import PageWords
from spidersvc.engine.scheduler import wake_engine
from spidersvc.engine.sign_on import is_link_to_log_in, side_request
from spidersvc.evidence.fetch import Failure
from spidersvc.frontier.actions import action_in
from spidersvc.items import PageItem
from spidersvc.job.job import Job
from spidersvc.judging.logins import Shown, differs, offers_log_in
from spidersvc.judging.walls import is_log_in_address
from spidersvc.pipelines import PagePipeline, ReadPipeline, Withheld
from spidersvc.protocol.logins import LoginCheck
from spidersvc.protocol.urls import origin_of, target_of

# A site's first pages are compared, and after them the first page of each folder.
_FIRST_PAGES, _MOST_PAGES, _MOST_RENDERED = 20, 100, 3
_ROUNDS = 4  # A difference has to show this often, as a page may have a random part.
_MOST_HOPS = 5
_MOST_FALSE_ALARMS = 5  # pages with a link to log in, on a site where the login still works
_TURNED_AWAY = (401, 403, 404, 410)


class _TurnedAway(Exception):
    """The site refused the request, or sent it elsewhere to log in."""


@dataclass
class _Site:
    lock: asyncio.Lock = field(default_factory=asyncio.Lock)
    is_begun: bool = False
    compared: int = 0
    rendered: int = 0
    folders: set[str] = field(default_factory=set)
    false_alarms: int = 0
    has_unconfirmed: bool = False  # pages that were read since the login last made a difference


class LoginPipeline(PagePipeline):
    def __init__(self, crawler: Crawler, job: Job) -> None:
        self._text = job.arguments.logged_in_text
        self._is_live = job.credentials.has_login and not job.arguments.is_offline
        if not (self._is_live or self._text):
            raise NotConfigured
        self._crawler, self._credentials, self._keeper = crawler, job.credentials, job.keeper
        self._checks = job.journal.facts.logins
        self._sites: defaultdict[str, _Site] = defaultdict(_Site)
        for check in self._checks.values() if self._is_live else ():
            if check["state"] == "ignored":  # This run's login may be another one.
                check["state"] = "lapsed"
        self._frontier, self._admission = job.frontier, job.admission
        self._confirming: asyncio.Future[list[None]] | None = None
        crawler.signals.connect(self._idle, signals.spider_idle)

    async def process_item(self, item: Any) -> Any:
        if not (isinstance(item, PageItem) and item.fetched and item.evidence.answer.status):
            return item
        if item.evidence.asked.purpose != "page" or item.entry.is_probe:
            return item
        url = item.evidence.answer.url or item.entry.url
        origin = origin_of(url)
        is_checked = self._is_live and self._credentials.logs_in(url)
        if not is_checked and (self._is_live or self._checks) and origin.site not in self._checks:
            return item
        target = item.evidence.redirect and item.evidence.redirect.url
        if (
            target
            and self._credentials.leads_to_sign_on(url, target)
            and not is_link_to_log_in(item.entry)
        ):
            # By a script or a refresh. engine/sign_on.py deals with the server's own redirects.
            said = f"The page sends us to {origin_of(target).site} to log in again."
            item.add(failure=Failure("session_ended", said), redirect=None)
        is_read = item["outcome"] == "ok"
        if is_read and self._text and _is_web_page(item.page) and not self._has_text(item.page):
            item.add(failure=Failure("logged_out", f"It does not show “{self._text}”."))
            is_read = False
        if is_checked:
            async with self._sites[origin.site].lock:
                try:
                    await self._check(origin.site, url, item if is_read else None)
                except Stopped:
                    raise Withheld("the job is stopping") from None
        return item

    def _has_text(self, page: Response | None) -> bool:
        assert page and self._text
        return PageWords(page.text).has(self._text)

    async def _check(self, name: str, url: str, item: PageItem | None) -> None:
        """`item` is None unless the page was read."""
        site = self._sites[name]
        if not site.is_begun:
            site.is_begun = True
            await self._begin(name, url)
        check = self._checks[name]
        if not item or not item.page:
            return
        site.has_unconfirmed = check["state"] == "accepted"
        if check["state"] == "ignored" and self._is_sample(site, url):
            if await self._differs(site, url, item.page, item["rendered"]):
                self._note(name, check | {"state": "accepted", "url": url})
        elif check["state"] == "accepted" and site.false_alarms < _MOST_FALSE_ALARMS:
            links = item.evidence.page.links if item.evidence.page else ()
            if offers_log_in(label for _, label in links):
                if await self._differs(site, check["url"], None, rendered=item["rendered"]):
                    site.false_alarms += 1
                else:
                    self._note(name, check | {"state": "lapsed"})

    def _idle(self) -> None:
        if self._frontier.finished and not self._confirming:
            self._confirming = asyncio.gather(*map(self._confirm, self._sites))
            self._confirming.add_done_callback(lambda _: wake_engine(self._crawler))
        if not (self._confirming and self._confirming.done()):
            raise DontCloseSpider

    async def _confirm(self, name: str) -> None:
        site, check = self._sites[name], self._checks[name]
        # A site that has been given up cannot be asked, and has its gaps already.
        if site.has_unconfirmed and not self._admission.barrier(origin_of(check["url"]).text):
            with suppress(Stopped):
                if not await self._differs(site, check["url"], None, rendered=True):
                    self._note(name, check | {"state": "lapsed"})

    async def _begin(self, name: str, url: str) -> None:
        """What an earlier run has found says nothing of the login that this one was given."""
        earlier = self._checks.get(name)
        if earlier and earlier["state"] == "accepted":
            if not await self._differs(self._sites[name], earlier["url"], None, rendered=True):
                self._note(name, LoginCheck(state="ignored", url=url))
        else:
            self._note(name, earlier or LoginCheck(state="ignored", url=url))

    def _note(self, site: str, check: LoginCheck) -> None:
        self._checks[site] = check
        if self._keeper:
            self._keeper.keep_login(site, check)

    @staticmethod
    def _is_sample(site: _Site, url: str) -> bool:
        folder = target_of(url).partition("?")[0].split("/")[1]
        is_new = folder not in site.folders and site.compared < _MOST_PAGES
        if not (site.compared < _FIRST_PAGES or is_new) or action_in(url, logged_in=True):
            return False
        site.compared += 1
        site.folders.add(folder)
        return True

    async def _differs(self, site: _Site, url: str, page: Response | None, rendered: bool) -> bool:
        """A site that keeps its token in storage serves the same HTML to everyone."""
        with suppress(FetchError, IgnoreRequest, Unreadable, _TurnedAway):
            if await self._compare(url, None if rendered else page, run_scripts=False):
                return True
            if rendered and (site.rendered < _MOST_RENDERED or not page):
                site.rendered += 1
                return await self._compare(url, page, run_scripts=True)
        if self._crawler.engine.downloader.needs_backout():
            raise Stopped
        return False

    async def _compare(self, url: str, page: Response | None, run_scripts: bool) -> bool:
        """`page` is what the URL has just given with the login."""
        with_login: list[Shown] = []
        without: list[Shown] = []
        for _ in range(2 if run_scripts else _ROUNDS):
            with_login.append(_shown(page or await self._fetch(url, {}, run_scripts)))
            page = None
            # Beside cookies, a header or a password in the URL only opens a staging site's door.
            has_cookies = self._credentials.has_state(origin_of(url))
            stranger = {JAR: Jar([])} | ({} if has_cookies else {ANONYMOUS: True})
            try:
                without.append(_shown(await self._fetch(url, stranger, run_scripts)))
            except _TurnedAway:
                return True
            if not differs(with_login, without):
                return False
        return True

    async def _fetch(self, url: str, meta: dict[str, Any], run_scripts: bool) -> Response:
        """Raises _TurnedAway or FetchError."""
        meta = {**meta, WANTED: lambda status, kind, _: status < 300 and "html" in kind.lower()}
        for _ in range(_MOST_HOPS):
            page = await self._crawler.engine.download_async(side_request(url, meta))
            if not (target := redirects.location(page)):
                break
            url = redirects.resolve(target, page)
            if origin_of(url).site != origin_of(page.url).site or is_log_in_address(url):
                raise _TurnedAway
            if action_in(url, logged_in=True):
                break
        if page.status in _TURNED_AWAY:
            raise _TurnedAway
        if page.status >= 300 and (JAR not in meta or page.status in (429, 503)):
            raise FetchError("It tells nothing.")
        if run_scripts and _is_web_page(page):
            reading = self._crawler.get_item_pipeline(ReadPipeline)
            assert reading
            return await reading.rendered(page)
        return page


def _is_web_page(page: Response | None) -> bool:
    return isinstance(page, HtmlResponse)


def _shown(page: Response) -> Shown:
    return PageWords(page.text if _is_web_page(page) else "").shown()
