"""Decides which pages' scripts are run, and runs them. The browser is started only then."""

from collections.abc import Awaitable, Callable
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING

from scrapy.http import Response
from scrapy.settings import BaseSettings

from spidersvc.browser.downloads import Downloads
from spidersvc.browser.errors import NotRendered
from spidersvc.browser.program import find_browsers
from spidersvc.browser.rendering import with_html, with_rendering
from spidersvc.connections.cookies import cookie_line, latin1
from spidersvc.connections.meta import COOKIES
from spidersvc.content.errors import Unreadable
from spidersvc.evidence.loaded import Loaded
from spidersvc.evidence.page import PageContent
from spidersvc.evidence.rendering import Rendering
from spidersvc.protocol.arguments import Arguments
from spidersvc.protocol.programs import INSTALL_BROWSER
from spidersvc.protocol.urls import origin_of

if TYPE_CHECKING:
    from spidersvc.browser.renderer import Renderer

# Links that scripts take away again travel in a header of the kept page.
_MOST_PASSING, _LONGEST_URL = 200, 1000


class ScriptRunner:
    def __init__(
        self,
        arguments: Arguments,
        settings: BaseSettings,
        downloads: Downloads,
        read: Callable[[Response], Awaitable[PageContent]],
        is_unchanged: Callable[[Response, Response], Awaitable[bool]],
        take: Callable[[list[Loaded]], list[tuple[str, str]]],
        is_stopping: Callable[[], bool],
    ) -> None:
        """`take` is given the files that a page has loaded, and names them for its Rendering."""
        self._take, self._is_unchanged = take, is_unchanged
        self._mode, self._language, self._settings = arguments.render, arguments.language, settings
        self._downloads, self._read, self._is_stopping = downloads, read, is_stopping
        self._click = arguments.click
        self._renderer: Renderer | None = None

    def is_for(self, page: Response, content: PageContent) -> bool:
        """Whether `run` has anything to do or to say about this page."""
        if not content.scripts or content.redirect:
            return False
        # Only a browser can tell what a script has made a control.
        is_for_all = self._mode == "always" or (self._mode == "auto" and self._click)
        return _shows_a_sign(page, content) or (is_for_all and bool(self._paths))

    async def run(self, page: Response, content: PageContent) -> tuple[Response, PageContent]:
        """The page with its Rendering, and what is read from it. Raises Stopped."""
        from spidersvc.browser.observing import observed  # Many jobs render no page.

        if _shows_a_sign(page, content):
            content = replace(content, scripts="adding")
        try:
            snapshot, opened, traffic = await self._started().render(page)
            rendered = with_html(page, snapshot["html"] + opened.markup)
            after = await self._read(rendered)
            gone = await self._read(with_html(page, snapshot["gone"])) if snapshot["gone"] else None
        except (NotRendered, Unreadable) as error:
            state = "It is empty without" if content.needs_scripts else "It may have more with"
            trouble = error.trouble if isinstance(error, NotRendered) else "failed"
            rendering = Rendering(False, trouble, f"{state} its scripts. {error}")
            return with_rendering(page, rendering), content
        rendering = observed(
            page.url, content, after, snapshot, traffic, opened if self._click else None
        )
        files = [*traffic.files(snapshot["loaded"]), *opened.files]
        rendering = rendering._replace(loaded=self._take(list(dict.fromkeys(files))))
        if gone:
            known = {*dict(after.links), *dict(content.links), *gone.identity.get("actions", ())}
            links = [url for url, _ in gone.links if url not in known and len(url) <= _LONGEST_URL]
            more = [*rendering.more_links, *links[:_MOST_PASSING]]
            rendering = rendering._replace(more_links=more)
            if len(links) > _MOST_PASSING and not rendering.trouble:
                problem = f"Its scripts show more than {_MOST_PASSING} links only for a while."
                rendering = rendering._replace(trouble="failed", problem=problem)
        if content.traits and not traffic.data_urls() and _is_uneventful(rendering):
            rendering = rendering._replace(is_idle=await self._is_unchanged(page, rendered))
        if rendering.redirect:
            _pass_on(snapshot["departures"][0]["cookies"], page)
        return with_rendering(rendered, rendering), after

    async def close(self) -> None:
        if self._renderer:
            await self._renderer.close()

    @cached_property
    def _paths(self) -> list[str]:
        return find_browsers(self._settings["BROWSER_PATH"])

    def _started(self) -> "Renderer":
        if self._mode == "never":
            raise NotRendered("They are not run, as render is never.", "off")
        if not self._paths:
            where = " at BROWSER_PATH" if self._settings["BROWSER_PATH"] else ""
            cause = f"No browser was found{where}. To install one: {INSTALL_BROWSER}"
            raise NotRendered(cause, "no_browser")
        if not self._renderer:
            from spidersvc.browser.renderer import Renderer

            self._renderer = Renderer(
                self._paths,
                self._settings,
                self._language,
                self._click,
                self._downloads,
                self._take,
                self._is_stopping,
            )
        return self._renderer


def _pass_on(cookies: list[str], page: Response) -> None:
    """Like those of an HTTP redirect, a script's cookies go with the request for its target."""
    host = origin_of(page.url).host
    pairs = [latin1(cookie).partition("=") for cookie in cookies]
    lines = [cookie_line(host, name, value) for name, _, value in pairs]
    page.meta[COOKIES] = [*page.meta.get(COOKIES, ()), *lines]


def _is_uneventful(rendering: Rendering) -> bool:
    """A script that has ended with an error might have done more on another page."""
    went_wrong = rendering.trouble or rendering.failures or rendering.threw
    return not (went_wrong or rendering.redirect or rendering.more_links or rendering.adds_matches)


def _shows_a_sign(page: Response, content: PageContent) -> bool:
    """A URL keeps its fragment only if that is a route, which nothing but a script can follow."""
    return content.needs_scripts or content.scripts == "adding" or "#" in page.url
