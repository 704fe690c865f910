"""The browser's process and its tabs. It ends with the job, even a killed one: Playwright's driver
and the browser each exit when the pipe to their parent closes."""

import asyncio
import os
from contextlib import suppress

import psutil
from playwright.async_api import Browser, Playwright, async_playwright

from spidersvc.browser.errors import NotRendered, TabLost
from spidersvc.browser.folder import ScratchFolder
from spidersvc.browser.tab import Tab

_TAB_BYTES = 1024**3
_SECONDS_TO_CLOSE = 3
_SWITCHES = [
    # What does not come to us as a request (WebSockets, preconnects, WebRTC) finds no address.
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--no-proxy-server",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",  # Chrome's name for it
    "--block-new-web-contents",
    # This takes the place of Playwright's own, which tells pages that there is a mouse.
    "--blink-settings=imagesEnabled=false,primaryHoverType=2,availableHoverTypes=2,"
    "primaryPointerType=4,availablePointerTypes=4",
    "--disable-gpu",
    "--enable-begin-frame-control",  # A headless shell then draws only on request: never.
    # Without RenderDocument, a tab keeps its frame from page to page, which saves a fifth of the
    # work. This switch takes the place of Playwright's own, from which the other names come.
    "--disable-features=RenderDocument,AvoidCorsURLLoaderRestartOnRedirect,HttpsUpgrades,"
    "HttpsFirstBalancedModeAutoEnable,MediaRouter,OptimizationHints,PaintHolding,"
    "ThirdPartyStoragePartitioning",
]
_PASSED_ON = ("PATH", "HOME", "LANG", "TZ", "TMPDIR", "LD_LIBRARY_PATH", "FONTCONFIG_PATH")


class Chromium:
    def __init__(
        self,
        paths: list[str],
        user_agent: str,
        language: str | None,
        click: bool,
        draws: bool = False,
    ) -> None:
        self._switches = [each for each in _SWITCHES if not (draws and "begin-frame" in each)]
        self._user_agent, self._language = user_agent, language
        self._path, *self._spares = paths  # The others are tried if the first does not start.
        self._click = click
        self._starting = asyncio.Lock()
        self._playwright: Playwright | None = None
        self._browser: Browser | None = None
        self._failure: str | None = None
        self._idle: list[Tab] = []
        # Chrome does not start without a place for its settings, and a service may have no home.
        self._folder = ScratchFolder()

    async def take_tab(self) -> Tab:
        """Raises NotRendered or TabLost."""
        while self._idle:
            if not (tab := self._idle.pop()).lost:
                return tab
            await self.discard(tab)
        browser = await self.running()
        try:
            return await Tab.open(browser, self._user_agent, self._language, self._click)
        except Exception as error:  # Playwright raises a plain one if its driver has died.
            await self._stop()
            raise TabLost(str(error)) from None

    async def give_back(self, tab: Tab, url: str) -> None:
        if tab.is_reusable:
            with suppress(TabLost, TimeoutError):
                await asyncio.wait_for(tab.forget(url), _SECONDS_TO_CLOSE)
                self._idle.append(tab)
                return
        await self.discard(tab)

    async def discard(self, tab: Tab) -> None:
        with suppress(Exception):
            await asyncio.wait_for(tab.close(), _SECONDS_TO_CLOSE)

    def end_greedy_tabs(self) -> None:
        """Chromium limits a page's objects, but not its buffers or its elements."""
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

    async def running(self) -> Browser:
        async with self._starting:
            if self._failure:
                raise NotRendered(self._failure)
            while not (self._browser and self._browser.is_connected()):
                await self._stop()
                try:
                    self._browser = await self._start()
                    break
                except Exception as error:
                    if self._spares:
                        self._path = self._spares.pop(0)
                        continue
                    self._failure = _why_not_started(self._path, str(error))
                    raise NotRendered(self._failure) from None
            return self._browser

    async def _start(self) -> Browser:
        with self._folder.as_tmpdir():
            self._playwright = await async_playwright().start()
        environment = {name: os.environ[name] for name in _PASSED_ON if name in os.environ}
        return await self._playwright.chromium.launch(
            executable_path=self._path,
            args=self._switches,
            ignore_default_args=["--disable-popup-blocking"],
            env={**environment, **self._folder.variables()},
            chromium_sandbox=os.geteuid() != 0,  # As root, Chromium cannot start with it.
            handle_sigint=False,
            handle_sigterm=False,
            handle_sighup=False,
            timeout=60_000,
        )

    async def _stop(self) -> None:
        playwright, self._playwright, self._browser = self._playwright, None, None
        if playwright:
            with suppress(Exception):
                await asyncio.wait_for(playwright.stop(), _SECONDS_TO_CLOSE)


def _why_not_started(path: str, log: str) -> str:
    if "sandboxing failed" in log or "No usable sandbox" in log:
        return f"The browser {path} cannot start its sandbox, which needs user namespaces."
    return f"The browser {path} did not start: {log.partition(chr(10))[0][:200].rstrip('.')}."
