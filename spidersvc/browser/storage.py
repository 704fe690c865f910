"""A login's cookies and storage: handing them to a tab, and reading them from a browser."""

import json
from contextlib import suppress
from importlib.resources import files
from typing import TYPE_CHECKING, Any

from spidersvc.browser.devtools import Refused, Session
from spidersvc.connections.credentials import PageLogin

if TYPE_CHECKING:
    from playwright.async_api import BrowserContext, Page

_SESSION_STORAGE = """() => [
    origin, Object.entries(sessionStorage).map(([name, value]) => ({ name, value }))
]"""


class TabLogin:
    """The downloader adds the login's cookies to requests. The tab gets those that scripts see."""

    def __init__(self, session: Session) -> None:
        self._send = session.send
        self._storage: dict[str, Any] | None = None
        self._script: dict[str, str] | None = None

    async def give(self, login: PageLogin) -> None:
        """For the next page. Raises TabLost."""
        for cookie in login.cookies:
            with suppress(Refused):  # No browser would take it.
                await self._send("Network.setCookie", cookie)
        if login.storage is not self._storage:
            await self._give_storage(login.storage)

    async def _give_storage(self, storage: dict[str, Any] | None) -> None:
        if self._script:
            await self._send("Page.removeScriptToEvaluateOnNewDocument", self._script)
        self._storage, self._script = storage, None
        if storage:
            function = (files(__package__) / "page" / "storage.js").read_text()
            source = {"source": f"({function})({json.dumps(storage)})"}
            self._script = await self._send("Page.addScriptToEvaluateOnNewDocument", source)


async def session_storage(page: "Page") -> dict[str, Any]:
    """By origin. Playwright's storage state lacks it, as it goes with its tab."""
    origin, items = await page.evaluate(_SESSION_STORAGE)
    return {origin: items} if items else {}


async def storage_state(context: "BrowserContext", sessions: dict[str, Any]) -> dict[str, Any]:
    """Playwright's, with what `session_storage` gave."""
    state: dict[str, Any] = dict(await context.storage_state(indexed_db=True))
    origins = {each["origin"]: each for each in state["origins"]}
    for origin, items in sessions.items():
        origins.setdefault(origin, {"origin": origin, "localStorage": []})["sessionStorage"] = items
    return state | {"origins": list(origins.values())}
