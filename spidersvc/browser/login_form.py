"""Fills in a site's log-in form, once. The browser's requests go through the job's downloader."""

import asyncio
import re
from base64 import b64decode
from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack, suppress
from importlib.resources import files
from time import monotonic
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from playwright.async_api import (
    Browser,
    BrowserContext,
    CDPSession,
    ElementHandle,
    Error,
    Page,
    async_playwright,
)
from scrapy import Request
from scrapy.http import Response
from scrapy.http.request import NO_CALLBACK
from scrapy.settings import BaseSettings

from spidersvc.browser import process
from spidersvc.browser.downloads import Answer
from spidersvc.browser.errors import NotRendered
from spidersvc.browser.folder import ScratchFolder
from spidersvc.browser.program import find_browsers
from spidersvc.browser.reads import purpose_of
from spidersvc.browser.storage import session_storage, storage_state
from spidersvc.browser.tab import fulfilment
from spidersvc.connections.credentials import Credentials
from spidersvc.connections.errors import FetchError, LoginFailed
from spidersvc.content.html.trackers import is_tracker
from spidersvc.judging.walls import is_log_in_address
from spidersvc.protocol.arguments import Arguments
from spidersvc.protocol.cookie_files import SavedLogin, login_of_state
from spidersvc.protocol.urls import origin_of

Send = Callable[[Request], Awaitable[Response]]

_QUIET = 0.4  # A page has come to rest after this many seconds without a request.
_PATIENCE = 5.0  # seconds for which a page at rest may yet change
_LONGEST_STEP = 60.0
_KINDS = ("Document", "Stylesheet", "Script", "XHR", "Fetch", "Preflight")
_OUR_HEADERS = re.compile(r"user-agent|accept-(language|encoding)|host|sec-ch-.*", re.I)
_OF_A_LOGIN = re.compile(r"token|session|auth|log-?in|sign-?in|sso", re.I)


async def log_in(
    arguments: Arguments, credentials: Credentials, settings: BaseSettings, send: Send
) -> SavedLogin:
    """Raises LoginFailed."""
    if not (paths := find_browsers(settings["BROWSER_PATH"])):
        raise LoginFailed("No browser was found to fill in the log-in form.")
    closing = AsyncExitStack()
    try:
        browser = await _browser(paths, closing)
        context = await browser.new_context(
            user_agent=settings["USER_AGENT"], accept_downloads=False, service_workers="block"
        )
        page = await context.new_page()
        traffic = _Traffic(await context.new_cdp_session(page), credentials, send)
        await traffic.start()
        return await _Form(context, page, traffic, credentials).fill_in(arguments)
    except NotRendered as error:
        raise LoginFailed(str(error)) from None
    except Error:  # Playwright's message may repeat what was typed.
        raise LoginFailed("The browser could not fill in the log-in form.") from None
    finally:
        await closing.aclose()


async def _browser(paths: list[str], closing: AsyncExitStack) -> Browser:
    """Under Playwright, which knows how to type and to read storage. Raises NotRendered."""
    closing.callback((folder := ScratchFolder()).remove)
    with folder.as_tmpdir():
        playwright = await closing.enter_async_context(async_playwright())
    for path in paths:
        try:
            return await playwright.chromium.launch(
                executable_path=path,
                args=[*process.WITHOUT_NETWORK, "--disable-gpu"],
                ignore_default_args=["--disable-popup-blocking"],
                env={**process.environment(folder)},
                chromium_sandbox=process.has_sandbox(),
                handle_sigint=False,
                handle_sigterm=False,
                handle_sighup=False,
                timeout=process.SECONDS_TO_START * 1000,
            )
        except Exception as error:  # Playwright raises a plain one if its driver has died.
            failure = process.not_started(path, str(error))
    raise failure


class _Traffic:
    """From the moment that anything is typed, only the site and its sign-on hosts are spoken to."""

    def __init__(self, session: CDPSession, credentials: Credentials, send: Send) -> None:
        self.problem: str | None = None  # why the last page or form did not get through
        self.password: str | None = None  # once it has been typed
        self.is_typing = self.may_post = False
        self._session, self._credentials, self._send = session, credentials, send
        self._open, self._last = 0, monotonic()

    async def start(self) -> None:
        self._session.on("Fetch.requestPaused", self._answer)
        await self._session.send("Fetch.enable")

    async def rest(self) -> None:
        self._last = began = monotonic()
        while self._open or monotonic() < self._last + _QUIET:
            if monotonic() > began + _LONGEST_STEP:
                return
            await asyncio.sleep(0.05)

    def trusts(self, url: str) -> bool:
        with suppress(ValueError):
            origin = origin_of(url)
            return self._credentials.is_listed(origin) or self._credentials.is_sign_on(origin)
        return False

    async def _answer(self, event: dict[str, Any]) -> None:
        asked, reply = event["request"], {"requestId": event["requestId"]}
        body = b"".join(b64decode(p.get("bytes", "")) for p in asked.get("postDataEntries", ()))
        self._open += 1
        try:
            answer = await self._fetch(event["resourceType"], asked, body)
            with suppress(Error):
                if answer:
                    await self._session.send("Fetch.fulfillRequest", reply | fulfilment(answer))
                else:
                    await self._session.send("Fetch.failRequest", reply | {"errorReason": "Failed"})
        finally:
            self._open, self._last = self._open - 1, monotonic()

    async def _fetch(self, kind: str, asked: dict[str, Any], body: bytes) -> Answer | None:
        url, method = asked["url"], asked["method"]
        if kind not in _KINDS or is_tracker(url) or not url.startswith(("http://", "https://")):
            return None
        matters = kind == "Document" or (method != "GET" and self.may_post)
        if not self.trusts(url) and (self.is_typing or kind != "Script"):
            if matters:
                self.problem = (
                    f"It leads to {origin_of(url).text}, which is not to get the password. "
                    "If that is the site's sign-on host, name it as login_host."
                )
            return None
        if self.password and self.password in dict(parse_qsl(urlsplit(url).query)).values():
            self.problem = "The form would put the password into an address, so it was not sent."
            return None
        is_of_login = kind == "Document" or self.may_post or _OF_A_LOGIN.search(url)
        if not is_of_login and purpose_of(method, url, body, logged_in=True) != "read":
            return None  # The page that we land on is to change nothing.
        self.may_post &= kind != "Document"
        headers = {k: v for k, v in asked["headers"].items() if not _OUR_HEADERS.fullmatch(k)}
        try:
            answer = Answer.of(await self._send(Request(url, NO_CALLBACK, method, headers, body)))
        except Exception as error:  # Also if the job is stopping, or a middleware refuses it.
            if matters and isinstance(error, FetchError):
                self.problem = str(error)
            return None
        if matters:
            self.problem = answer.problem
        return answer


class _Form:
    def __init__(
        self, context: BrowserContext, page: Page, traffic: _Traffic, credentials: Credentials
    ) -> None:
        self._context, self._page = context, page
        self._traffic, self._credentials = traffic, credentials
        self._script = (files(__package__) / "page" / "login.js").read_text()

    async def fill_in(self, arguments: Arguments) -> SavedLogin:
        assert arguments.login_user and arguments.login_password
        url = self._credentials.login_page
        with suppress(Error):
            await self._page.goto(url, wait_until="commit", timeout=_LONGEST_STEP * 1000)
        fields = await self._wait_for(lambda found: "user" in found or "password" in found)
        if "user" in fields:
            await self._type(fields["user"], arguments.login_user)
            if "password" not in fields:  # It is asked for in a second step.
                await self._submit(fields, "user")
                fields = await self._wait_for(lambda found: "password" in found)
        if "password" not in fields:
            raise self._failure(f"No log-in form was found at {url.partition('?')[0]}.")
        self._traffic.password = arguments.login_password
        await self._type(fields["password"], arguments.login_password)
        await self._submit(fields, "password")
        fields = await self._wait_for(lambda found: "password" not in found)
        if "code" in fields:
            raise LoginFailed("The site asks for a second factor, which only you can give.")
        if "password" in fields or not self._traffic.trusts(self._page.url):
            raise self._failure("The site did not take the name and password.")
        state = await storage_state(self._context, await session_storage(self._page))
        return login_of_state(state)

    def _failure(self, what: str) -> LoginFailed:
        return LoginFailed(" ".join(filter(None, [what, self._traffic.problem])))

    async def _type(self, field: ElementHandle, text: str) -> None:
        self._traffic.is_typing = True
        await field.fill(text)

    async def _submit(self, fields: dict[str, ElementHandle], last: str) -> None:
        self._traffic.may_post = True
        if "button" in fields:
            await fields["button"].dispatch_event("click")
        else:
            await fields[last].focus()
            await self._page.keyboard.press("Enter")

    async def _wait_for(
        self, is_there: Callable[[dict[str, ElementHandle]], bool]
    ) -> dict[str, ElementHandle]:
        """The page's fields, once they are as expected or the page has had its time."""
        await self._traffic.rest()
        fields: dict[str, ElementHandle] = {}
        until = monotonic() + _PATIENCE
        while monotonic() < until:
            with suppress(Error):  # It is on its way to another page.
                if is_there(fields := await self._fields()):
                    break
            await self._traffic.rest()
        return fields

    async def _fields(self) -> dict[str, ElementHandle]:
        if not self._traffic.trusts(url := self._page.url):
            return {}
        # On any other page, a lone field for an address may sign up for a newsletter.
        is_log_in_page = is_log_in_address(url) or self._credentials.is_sign_on(origin_of(url))
        found = await self._page.evaluate_handle(self._script, is_log_in_page)
        handles = {name: each.as_element() for name, each in (await found.get_properties()).items()}
        return {name: element for name, element in handles.items() if element}
