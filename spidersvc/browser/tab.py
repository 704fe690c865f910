"""One tab, which shows one page after another."""

import asyncio
import json
from base64 import b64decode, b64encode
from collections.abc import Awaitable
from contextlib import suppress
from importlib.resources import files
from itertools import starmap
from time import monotonic
from typing import Any, TypedDict

from spidersvc.browser.devtools import Connection, Refused, Session
from spidersvc.browser.downloads import Answer
from spidersvc.browser.errors import TabLost
from spidersvc.browser.pressing import MOST_TURNS
from spidersvc.browser.storage import TabLogin
from spidersvc.browser.traffic import Asked, Traffic
from spidersvc.judging import software
from spidersvc.protocol.urls import origin_of

# The page's clock is run this far at a time, until a round brings nothing new.
_ROUND_MILLISECONDS = 5000
_MOST_ROUNDS = 8
# A page that only changes, like one with a slide show, grows by no more than these characters.
_LITTLE_GROWTH = 200
# A tab's memory grows with the pages that it has shown.
_PAGES_PER_TAB = 100
# Real seconds to wait for a page's work on other threads, since a worker may never answer.
_WAIT_FOR_WORK = 2.0
_WORK_STEP_MILLISECONDS = 20

_DESKTOP, _PHONE = 1280, 390  # pixels

_SCRIPTS = (
    "common",
    "isolation",
    "work",
    "frames",
    "removals",
    "waits",
    "visitor",
    "snapshot",
    "start",
)
_FOR_PRESSING = ("timers", "screen", "controls", "mouse", "changes", "lookups", "pressing")


class Departure(TypedDict):
    url: str
    seconds: float  # after the page began
    form: bool
    cookies: list[str]  # `name=value`, for those that scripts had set by then


class Controls(TypedDict):
    hasOwn: bool  # in the page's content
    around: str  # JSON: all that the site-wide ones consist of. Empty if there are none


class Snapshot(TypedDict):
    html: str
    gone: str  # the HTML of the links that scripts took away after they had been shown
    loaded: list[str]  # the URLs of all that it has loaded, also from the tab's own cache
    size: int  # the characters of its text and links
    threw: bool  # a script ended with an error
    broke: bool  # one of the site's own scripts did
    sockets: list[str]  # the URLs of the WebSockets that it tried to open
    askedByOthers: list[str]  # URLs without queries, which only other sites' scripts asked for
    isAwaited: dict[str, bool]  # for such URLs of any script: whether one waits for the answer
    isWaiting: bool  # for the browser to finish some work
    controls: Controls | None  # if it has any to press, and so is still running
    departures: list[Departure]
    settled: bool


class Tab:
    def __init__(self, browser: Session, context: dict[str, str], session: Session) -> None:
        self.is_reusable = True
        self.login = TabLogin(session)
        self._pages_shown, self._is_phone = 0, False
        self._browser, self._context, self._session = browser, context, session
        self._traffic: Traffic | None = None
        self._time_is_up = asyncio.Event()
        session.on("Page.javascriptDialogOpening", self._dismiss)
        session.on("Fetch.requestPaused", self._answer)
        session.on("Emulation.virtualTimeBudgetExpired", lambda _: self._time_is_up.set())

    @classmethod
    async def open(
        cls, connection: Connection, user_agent: str, language: str | None, click: bool
    ) -> "Tab":
        """In a context of its own, which is kept in memory and shares nothing with other tabs.

        Raises TabLost.
        """
        browser, language = connection.browser, language or "en-US"
        context = await browser.send("Target.createBrowserContext")
        await browser.send("Browser.setDownloadBehavior", {"behavior": "deny", **context})
        target = await browser.send("Target.createTarget", {"url": "about:blank", **context})
        session = await connection.attach(target["targetId"])
        tab = cls(browser, context, session)
        commands: dict[str, dict[str, Any]] = {
            "Page.enable": {},
            "Page.addScriptToEvaluateOnNewDocument": {"source": _page_script(click)},
            "Emulation.setUserAgentOverride": {"userAgent": user_agent, "acceptLanguage": language},
            "Emulation.setDeviceMetricsOverride": _screen(_DESKTOP),
            "Emulation.setFocusEmulationEnabled": {"enabled": True},
            "Fetch.enable": {},
            "Emulation.setVirtualTimePolicy": {"policy": "pause"},
        }
        await asyncio.gather(*starmap(session.send, commands.items()))
        with suppress(Refused):  # It is no language that the browser knows.
            await session.send("Emulation.setLocaleOverride", {"locale": language})
        return tab

    @property
    def lost(self) -> bool:
        return self._session.lost

    async def show(self, url: str, traffic: Traffic) -> Snapshot:
        """Raises TabLost. It never returns from a page that hangs."""
        self._pages_shown += 1
        await self.login.give(traffic.login)
        try:
            if "#" in url:  # From another route of the same page, nothing would be loaded.
                await self._session.send("Page.navigate", {"url": "about:blank"})
                await self.run_clock(1)
            self._traffic = traffic
            opened = await self._session.send("Page.navigate", {"url": traffic.address})
            if "errorText" in opened:
                raise TabLost(opened["errorText"])
            snapshot, settled = await self._settle(traffic)
        finally:
            self._traffic = None
        snapshot["settled"] = settled
        self.is_reusable = settled and self._pages_shown < _PAGES_PER_TAB
        return snapshot

    async def press(self, traffic: Traffic, pressing: Awaitable[None]) -> None:
        """Let the page that `show` has left running go on until `pressing` ends. Raises TabLost."""
        self._traffic = traffic
        try:
            await pressing
            await self.call("halt")
            await self.be_phone(False)
        finally:
            self._traffic = None

    async def be_phone(self, is_phone: bool) -> None:
        """Raises TabLost."""
        if is_phone != self._is_phone:
            self._is_phone, screen = is_phone, _screen(_PHONE if is_phone else _DESKTOP)
            await self._session.send("Emulation.setDeviceMetricsOverride", screen)

    async def forget(self, url: str) -> None:
        """Delete all that the last page has stored. Raises TabLost."""
        send, stored = self._session.send, {"origin": origin_of(url).text, "storageTypes": "all"}
        await asyncio.gather(
            send("Storage.clearDataForOrigin", stored), send("Network.clearBrowserCookies")
        )

    async def close(self) -> None:
        """Raises TabLost."""
        await self._browser.send("Target.disposeBrowserContext", self._context)

    async def _settle(self, traffic: Traffic) -> tuple[Snapshot, bool]:
        """The page as it ends up, and whether it has come to rest."""
        sizes, patience = [], _WAIT_FOR_WORK
        for rounds in (2, *[1] * (_MOST_ROUNDS - 2)):  # snapshot.js looks after the first round.
            await self.run_clock(rounds * _ROUND_MILLISECONDS)
            progress = await self.call("progress", not traffic.waiting, patience > 0)
            if progress["snapshot"]:
                return progress["snapshot"], True
            while progress["working"] and patience > 0:
                began = monotonic()
                await self.let_work()
                progress = await self.call("progress")
                patience -= 0 if traffic.waiting else monotonic() - began
            if traffic.excess:
                return await self.call("finish"), False
            sizes.append(progress["size"])
        has_grown = sizes[-1] > max(sizes[: len(sizes) // 2]) + _LITTLE_GROWTH
        settled = not (progress["loading"] or has_grown)
        return await self.call("finish", settled), settled

    async def let_work(self) -> None:
        """Give the page's work on other threads a moment of real time."""
        await asyncio.sleep(0.01)
        await self.run_clock(_WORK_STEP_MILLISECONDS)

    async def run_clock(self, milliseconds: int) -> None:
        """Jump from timer to timer, but stand still while a request is under way."""
        self._time_is_up.clear()
        policy = {
            "policy": "pauseIfNetworkFetchesPending",
            "budget": milliseconds,
            "maxVirtualTimeTaskStarvationCount": 1000,  # Tasks that post tasks would stop it.
        }
        await self._session.send("Emulation.setVirtualTimePolicy", policy)
        await self._time_is_up.wait()

    async def call(self, function: str, *given: bool) -> Any:
        call = {
            "expression": f"__spidersvc.{function}(...{json.dumps(given)})",
            "returnByValue": True,
        }
        reply = await self._session.send("Runtime.evaluate", call)
        if "exceptionDetails" in reply:
            raise TabLost("the page could not be read back")
        return reply["result"].get("value")

    async def _answer(self, event: dict[str, Any]) -> None:
        request, reply = event["request"], {"requestId": event["requestId"]}
        body = b"".join(b64decode(p.get("bytes", "")) for p in request.get("postDataEntries", ()))
        kind = event["resourceType"]
        asked = Asked(kind, request["method"], request["url"], request["headers"], body)
        answer = await self._traffic.answer(asked) if self._traffic else Answer()
        if answer.status:
            with suppress(TabLost):  # The browser refuses the headers, or the tab has gone.
                await self._session.send("Fetch.fulfillRequest", reply | fulfilment(answer))
                return
        with suppress(TabLost):
            await self._session.send("Fetch.failRequest", reply | {"errorReason": "Failed"})

    async def _dismiss(self, dialog: dict[str, Any]) -> None:
        """A frame may ask a question, and a page whether it may be left."""
        with suppress(TabLost):
            may_leave = dialog["type"] == "beforeunload"
            await self._session.send("Page.handleJavaScriptDialog", {"accept": may_leave})


def _screen(width: int) -> dict[str, Any]:
    size = {"width": width, "height": 800, "screenWidth": width, "screenHeight": 800}
    return size | {"deviceScaleFactor": 1, "mobile": False}


def _page_script(click: bool) -> str:
    """The files in page/, inside one function, so that a page sees none of their names."""
    names = (*_FOR_PRESSING, *_SCRIPTS) if click else _SCRIPTS
    texts = [(files(__package__) / "page" / f"{name}.js").read_text("utf-8") for name in names]
    pressing = json.dumps(
        {"age": software.AGE_QUESTIONS, "mostTurns": MOST_TURNS} if click else None
    )
    return "\n".join(["(() => {", f"const PRESSING = {pressing};", *texts, "})();"])


def fulfilment(answer: Answer) -> dict[str, Any]:
    headers = b"\0".join(b": ".join(header) for header in answer.headers)
    return {
        "responseCode": answer.status,
        "responsePhrase": "OK",  # Chromium has none of its own for an unusual status.
        "binaryResponseHeaders": b64encode(headers).decode(),
        "body": b64encode(answer.body).decode(),
    }
