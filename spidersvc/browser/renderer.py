"""Turns a page as its server sent it into the page that a browser shows, in bounded time."""

import asyncio
import logging
import os
from collections.abc import Awaitable, Callable
from dataclasses import replace
from typing import TypeVar

from scrapy.http import Response
from scrapy.settings import BaseSettings

from spidersvc.browser.chromium import Chromium
from spidersvc.browser.downloads import Downloads
from spidersvc.browser.errors import NotRendered, TabLost
from spidersvc.browser.pressing import Opened, Pressing, SiteWideControls
from spidersvc.browser.tab import Snapshot, Tab
from spidersvc.browser.traffic import Search, Traffic
from spidersvc.connections.errors import Stopped

logger = logging.getLogger(__name__)

# Tabs often wait for each other's processes or for the network. Each takes about 200 MB.
TABS = min((os.cpu_count() or 1) + 1, 4)
# Opening a tab takes as long as showing several pages, so a page first waits this long for one.
_WAIT_FOR_A_TAB = 0.25
_TICK = 0.25
_MOST_DOWNLOAD_SECONDS = 120
_TIMEOUTS_FOR_PRESSING = 3  # times RENDER_TIMEOUT

T = TypeVar("T")


class Renderer:
    def __init__(
        self,
        paths: list[str],
        settings: BaseSettings,
        language: str | None,
        click: bool,
        downloads: Downloads,
        search: Search,
        is_stopping: Callable[[], bool],
    ) -> None:
        locale = language and language.partition(",")[0].partition(";")[0].strip()
        self._chromium = Chromium(paths, settings["USER_AGENT"], locale, click)
        self._site_wide, self._search = SiteWideControls(), search
        self._downloads, self._is_stopping, self._click = downloads, is_stopping, click
        self._seconds = settings.getfloat("RENDER_TIMEOUT")
        self._most_bytes = settings.getint("DOWNLOAD_MAXSIZE")
        self._places = asyncio.Semaphore(1)
        self._tabs = 1

    async def render(self, page: Response) -> tuple[Snapshot, Opened, Traffic]:
        """Raises NotRendered, or Stopped if the job is stopping."""
        timer = asyncio.get_running_loop().call_later(_WAIT_FOR_A_TAB, self._add_place)
        async with self._places:
            timer.cancel()
            for _ in range(2):  # One crash could be another page's doing, or the system's.
                traffic = Traffic(page, self._downloads, self._click, self._search)
                try:
                    return *await self._show(page, traffic), traffic
                except TabLost as error:
                    logger.debug("The tab with %s was lost: %s", page.url, error)
                finally:
                    self._check_stop()  # The stop may be why it, or a request, has failed.
        raise NotRendered("They crash the browser, or take too much memory.")

    async def close(self) -> None:
        await self._chromium.close()

    def _add_place(self) -> None:
        if self._tabs < TABS:
            self._tabs += 1
            self._places.release()

    async def _show(self, page: Response, traffic: Traffic) -> tuple[Snapshot, Opened]:
        self._check_stop()
        tab = await self._chromium.take_tab()
        try:
            snapshot = await self._watched(tab.show(page.url, traffic), tab, traffic, self._seconds)
        except (TabLost, NotRendered):
            await self._chromium.discard(tab)
            raise
        opened = await self._press(tab, page, traffic, snapshot)
        await self._chromium.give_back(tab, page.url)
        if self._most_bytes and len(snapshot["html"]) > self._most_bytes:
            raise NotRendered(f"They make it larger than {self._most_bytes:,} bytes.")
        return snapshot, opened

    async def _press(
        self, tab: Tab, page: Response, traffic: Traffic, snapshot: Snapshot
    ) -> Opened:
        """If that fails, what has been seen until then still counts."""
        if snapshot["controls"] is None:
            return Opened()
        pressing = Pressing(tab, page, traffic, self._most_bytes)
        work = tab.press(traffic, pressing.run(snapshot, self._site_wide))
        try:
            await self._watched(work, tab, traffic, _TIMEOUTS_FOR_PRESSING * self._seconds)
        except (TabLost, NotRendered) as error:
            tab.is_reusable = False
            cause = error if isinstance(error, NotRendered) else "They crash the browser."
            failure = f"Its scripts failed while its controls were pressed. {cause}"
            return replace(pressing.result(), failure=failure)
        return pressing.result()

    async def _watched(self, work: Awaitable[T], tab: Tab, traffic: Traffic, seconds: float) -> T:
        task = asyncio.ensure_future(work)
        try:
            await self._watch(task, tab, traffic, seconds)
            return task.result()
        finally:
            task.cancel()

    async def _watch(
        self, showing: asyncio.Future[T], tab: Tab, traffic: Traffic, seconds: float
    ) -> None:
        """Time spent waiting for a host's limits does not count against the page."""
        ticks = 0
        while not showing.done():
            await asyncio.wait([showing], timeout=_TICK)
            if self._is_stopping():
                showing.add_done_callback(lambda task: task.cancelled() or task.exception())
                raise Stopped
            if showing.done():
                return
            if tab.lost:
                raise TabLost
            ticks += not traffic.waiting
            if ticks * _TICK > seconds:
                raise NotRendered(f"They run longer than RENDER_TIMEOUT ({self._seconds:g} s).")
            if traffic.seconds > _MOST_DOWNLOAD_SECONDS:
                raise NotRendered(f"What they load takes more than {_MOST_DOWNLOAD_SECONDS} s.")
            self._chromium.end_greedy_tabs()

    def _check_stop(self) -> None:
        if self._is_stopping():
            raise Stopped
