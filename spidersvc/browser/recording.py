"""A browser window in which the user logs in, and what that leaves behind."""

import asyncio
import os
from contextlib import suppress
from typing import Any

from playwright.async_api import BrowserContext, Error, Request, async_playwright

from spidersvc.browser.errors import NotRendered
from spidersvc.browser.storage import session_storage, storage_state
from spidersvc.protocol.cookie_files import FORMAT_VERSION, covers
from spidersvc.protocol.urls import Origin, origin_of

_LOOK_EVERY = 0.25  # seconds


async def record(path: str, url: str, proxy: str | None, done: asyncio.Event) -> dict[str, Any]:
    """A storage state, once the window is closed or `done` is set. Raises NotRendered."""
    visited: list[Origin] = []

    def note(request: Request) -> None:
        with suppress(Error, ValueError):
            if request.is_navigation_request() and not request.frame.parent_frame:
                visited.append(origin_of(request.url))

    async with async_playwright() as playwright:
        try:
            browser = await playwright.chromium.launch(
                executable_path=path,
                headless=False,
                chromium_sandbox=os.geteuid() != 0,  # As root, Chromium cannot start with it.
                proxy={"server": proxy} if proxy else None,
                handle_sigint=False,
            )
            context = await browser.new_context(no_viewport=True)
            context.on("request", note)
            await (await context.new_page()).goto(url, wait_until="commit")
            sessions = await _until_done(context, done)
            state = await storage_state(context, sessions)
        except Error as error:
            raise NotRendered(error.message.partition("\n")[0].partition(": ")[2]) from None
    return _of_these_hosts(state, [origin_of(url), *visited])


async def _until_done(context: BrowserContext, done: asyncio.Event) -> dict[str, Any]:
    """The tabs' own storage, which has to be read while they are open."""
    sessions: dict[str, Any] = {}
    while context.pages:
        is_last = done.is_set()
        for page in context.pages:
            with suppress(Error, TimeoutError):  # It is between two pages, or shows a dialog.
                sessions |= await asyncio.wait_for(session_storage(page), 2)
        if is_last:
            break
        await asyncio.sleep(_LOOK_EVERY)
    return sessions


def _of_these_hosts(state: dict[str, Any], visited: list[Origin]) -> dict[str, Any]:
    """Without what advertisers and other frames have stored."""
    hosts = {origin.host for origin in visited}
    cookies = [c for c in state["cookies"] if any(covers(c["domain"], host) for host in hosts)]
    origins = {origin.text for origin in visited}
    own = {visited[0].site, visited[-1].site}  # The first may have moved to the last.
    return {
        "format_version": FORMAT_VERSION,
        "login_hosts": sorted({origin.site for origin in visited} - own),
        "cookies": cookies,
        "origins": [each for each in state["origins"] if each["origin"] in origins],
    }
