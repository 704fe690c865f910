"""A job's browser and its tabs. Either is started when a page needs it, or needs it again."""

import asyncio
from contextlib import suppress
from time import monotonic

import psutil

from spidersvc.browser.devtools import Connection
from spidersvc.browser.errors import NotRendered, TabLost
from spidersvc.browser.folder import ScratchFolder
from spidersvc.browser.process import BrowserProcess
from spidersvc.browser.tab import Tab

_TAB_BYTES = 1024**3
_SECONDS_BETWEEN_LOOKS = 0.5
_SECONDS_TO_CLOSE = 3


class Chromium:
    def __init__(
        self, paths: list[str], user_agent: str, language: str | None, click: bool
    ) -> None:
        self._user_agent, self._language = user_agent, language
        self._path, *self._spares = paths  # The others are tried if the first does not start.
        self._click = click
        self._starting = asyncio.Lock()
        self._process: BrowserProcess | None = None
        self._failure: str | None = None
        self._next_look = 0.0
        self._idle: list[Tab] = []
        # Chrome does not start without a place for its settings, and a service may have no home.
        self._folder = ScratchFolder()

    async def take_tab(self) -> Tab:
        """Raises NotRendered or TabLost."""
        while self._idle:
            if not (tab := self._idle.pop()).lost:
                return tab
            await self.discard(tab)
        return await Tab.open(await self._running(), self._user_agent, self._language, self._click)

    async def give_back(self, tab: Tab, url: str) -> None:
        if tab.is_reusable:
            with suppress(TabLost, TimeoutError):
                await asyncio.wait_for(tab.forget(url), _SECONDS_TO_CLOSE)
                self._idle.append(tab)
                return
        await self.discard(tab)

    async def discard(self, tab: Tab) -> None:
        with suppress(TabLost, TimeoutError):
            await asyncio.wait_for(tab.close(), _SECONDS_TO_CLOSE)

    def end_greedy_tabs(self) -> None:
        """Chromium limits a page's objects, but not its buffers or its elements."""
        if monotonic() < self._next_look:  # Each tab asks, and it means reading all of /proc.
            return
        self._next_look = monotonic() + _SECONDS_BETWEEN_LOOKS
        for process in psutil.Process().children(recursive=True):
            with suppress(psutil.Error):
                is_large = process.memory_info().rss > _TAB_BYTES
                if is_large and "--type=renderer" in " ".join(process.cmdline()):
                    process.kill()

    async def close(self) -> None:
        self._failure = "The job is stopping."
        async with self._starting:
            await self._stop()
        self._folder.remove()

    async def _running(self) -> Connection:
        async with self._starting:
            while not self._failure:
                if self._process and not self._process.connection.browser.lost:
                    return self._process.connection
                await self._stop()
                try:
                    self._process = await BrowserProcess.start(self._path, self._folder)
                    return self._process.connection
                except NotRendered as error:
                    if self._spares:
                        self._path = self._spares.pop(0)
                    else:
                        self._failure = str(error)
            raise NotRendered(self._failure)

    async def _stop(self) -> None:
        process, self._process = self._process, None
        if process:
            await process.stop()
