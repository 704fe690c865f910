"""What logs a job in to the listed sites. It lives in memory only, so no file or log holds it."""

from collections.abc import Iterable
from contextlib import suppress
from time import time
from typing import Any, NamedTuple, Self
from urllib.parse import unquote_to_bytes

from ada_url import URL

from spidersvc.connections import tokens
from spidersvc.connections.cookies import (
    ANTI_FORGERY,
    Cookies,
    Jar,
    Session,
    cookie_line,
    for_scripts,
    latin1,
)
from spidersvc.judging.logins import is_sign_on
from spidersvc.protocol.arguments import Arguments
from spidersvc.protocol.cookie_files import Cookie, SavedLogin, covers, saved_login
from spidersvc.protocol.errors import BadInput
from spidersvc.protocol.urls import Origin, identity, origin_of, with_scheme


class PageLogin(NamedTuple):
    """What a page's scripts may see of the login."""

    cookies: list[dict[str, Any]]  # as Chromium takes them
    storage: dict[str, Any] | None  # its origin's entry in a storage state


def login_in(url: str) -> bytes | None:
    """The `user:password` in a URL, if it has one. Raises ValueError."""
    parsed = URL(url)
    if not parsed.username and not parsed.password:
        return None
    return unquote_to_bytes(f"{parsed.username}:{parsed.password}")


class Credentials:
    def __init__(self, arguments: Arguments, has_others: bool) -> None:
        """`has_others`: the settings have private headers, also for the listed sites alone."""
        self.headers: dict[bytes, list[bytes]] = {}
        for name, _, value in (header.encode().partition(b":") for header in arguments.header):
            self.headers.setdefault(name.strip().title(), []).append(value.strip())
        self._cookie_header = b";".join(self.headers.pop(b"Cookie", ())).decode("latin-1")
        self.has_login = arguments.has_login
        self._has_form, self._login_page = bool(arguments.login_password), arguments.login_page
        self._has_sessions = bool(arguments.header or arguments.cookies or self._has_form)
        self.needs_sites = self._has_sessions or has_others
        self.sign_on_hosts = set(arguments.with_login_spelt_out().login_host)
        self.tokens = tokens.Tokens()
        self.tokens.add(tokens.in_headers(arguments.header))
        self._logins: dict[str, bytes] = {}
        self._sites: dict[str, bool] = {}  # each listed site, and whether it was listed with http
        self._first_url = ""
        self._cookies: list[Cookie] = []
        self._storage: dict[str, dict[str, Any]] = {}
        self._sessions: dict[str, Session] = {}  # by site
        self._sign_on_jars: dict[str, Jar] = {}
        if arguments.cookies:
            self.take(saved_login(arguments.cookies))

    @classmethod
    def of(cls, arguments: Arguments, has_others: bool = False) -> Self:
        """For the listed URLs. Raises BadInput."""
        credentials = cls(arguments, has_others)
        credentials.add(arguments.urls)
        credentials.check()
        return credentials

    def add(self, listed: Iterable[str]) -> None:
        """Take note of URLs that the user has listed."""
        for typed in listed:
            if self.needs_sites or "@" in typed:
                with suppress(ValueError):
                    self._add(with_scheme(typed))

    def take(self, login: SavedLogin) -> None:
        """Before the first request that is to have it."""
        fresh = {(cookie.domain, cookie.name) for cookie in login.cookies}
        self._cookies = [c for c in self._cookies if (c.domain, c.name) not in fresh]
        self._cookies += login.cookies
        self._storage |= login.storage
        self.tokens.add(tokens.in_saved(login))
        self._sessions.clear()

    def with_tokens(self, text: str, origin: Origin) -> str:
        """For a request to the origin: with its own tokens in the place of their blots."""

        def may_have(token: tokens.Token) -> bool:
            is_its_own = not token.domain or covers(token.domain, origin.host)
            # A site may send a cookie's value along to its sign-on host, as the `state`.
            return (is_its_own and self.is_listed(origin)) or self.is_sign_on(origin)

        return self.tokens.restored(text, may_have) if self.tokens else text

    def note_renewal(self, origin: Origin) -> None:
        """After an answer that has set cookies."""
        if session := self._sessions.get(origin.site):
            pairs = (line.split("\t", 6)[5:] for line in session.lines)
            self.tokens.add((tokens.Token(origin.host, *pair) for pair in pairs), is_renewal=True)

    def check(self) -> None:
        """Raises BadInput if there is nothing to log in with, or no safe way to."""
        if not self._sites:
            return
        if self._has_form:
            origin = origin_of(self.login_page)
            if not (self.is_listed(origin) or self.is_sign_on(origin)):
                cause = "a password goes over http only if you list the site with http://"
                raise BadInput(f"login_page: {cause}", "login_page")
            return
        if not (self._cookies or self._storage):
            return
        if any(origin_of(origin).site in self._sites for origin in self._storage):
            return
        hosts = {_host(site) for site in self._sites}
        if not (ours := [c for c in self._cookies if any(covers(c.domain, h) for h in hosts)]):
            raise BadInput("cookies_file: it has no cookie for a listed site", "cookies_file")
        renewers = [_host(site) for site in self.sign_on_hosts]
        if not (any(map(_is_fresh, ours)) or any(map(self._has_cookies, renewers))):
            cause = "its cookies for the listed sites have expired; log in and save them again"
            raise BadInput(f"cookies_file: {cause}", "cookies_file")

    @property
    def login_page(self) -> str:
        return identity(with_scheme(self._login_page or self._first_url))

    def is_listed(self, origin: Origin) -> bool:
        """Whether the user listed the site, `www.` aside. Plain http must be listed as such."""
        plain = self._sites.get(origin.site)
        return plain is not None and (plain or origin.scheme == "https")

    def is_sign_on(self, origin: Origin) -> bool:
        """Plain http will do only for a job that lists a site with it."""
        if origin.site in self._sites or self.sign_on_hosts.isdisjoint((origin.site, origin.host)):
            return False
        return origin.scheme == "https" or any(self._sites.values())

    def leads_to_sign_on(self, source: str, target: str) -> bool:
        """Whether a redirect goes to a sign-on host, named or not."""
        site, origin = origin_of(source).site, origin_of(target)
        if origin.site == site or self.is_listed(origin):
            return False
        return self.is_sign_on(origin) or is_sign_on(target, site, self._has_cookies(origin.host))

    def logs_in(self, url: str) -> bool:
        """Whether a request for the URL has anything to log in with."""
        origin = origin_of(url)
        has_headers = self.headers and self.is_listed(origin)
        return bool(has_headers or self.has_state(origin) or self.login_for(url))

    def has_state(self, origin: Origin) -> bool:
        """Whether the login has cookies or storage for it, or ought to have."""
        session = self.session_for(origin)
        return bool(session and (session.lines or origin.text in self._storage or self._has_form))

    def _has_cookies(self, host: str) -> bool:
        return bool(self._saved_cookies(host))

    def login_for(self, url: str) -> bytes | None:
        """The `user:password` listed with this URL, or else with its origin (or its http form)."""
        if not self._logins:
            return None
        return self._logins.get(url) or self._logins.get(origin_of(url).text)

    def session_for(self, origin: Origin) -> Session | None:
        """None unless the job logs in there with headers or cookies."""
        if not self._has_sessions or not self.is_listed(origin):
            return None
        if origin.site not in self._sessions:
            lines = self._header_cookies(origin.host) + self._saved_cookies(origin.host)
            self._sessions[origin.site] = Session(lines)
        return self._sessions[origin.site]

    def sign_on_jar(self, origin: Origin) -> Jar:
        if origin.site not in self._sign_on_jars:
            self._sign_on_jars[origin.site] = Jar(self._saved_cookies(origin.host))
        return self._sign_on_jars[origin.site]

    def for_page(self, url: str) -> PageLogin:
        if not (session := self.session_for(origin := origin_of(url))):
            return PageLogin([], None)
        return PageLogin(for_scripts(session.lines, url), self._storage.get(origin.text))

    def _add(self, whole: str) -> None:
        origin = origin_of(url := identity(whole))
        self._first_url = self._first_url or url
        if self.needs_sites:
            self._sites[origin.site] = self._sites.get(origin.site) or origin.scheme == "http"
        if "@" in whole and (login := login_in(whole)):
            for key in (url, origin.text, f"https://{origin.authority}"):
                self._logins.setdefault(key, login)

    def _header_cookies(self, host: str) -> Cookies:
        """A header does not say which cookies scripts may read, so they get only what they need."""
        bare = host.removeprefix("www.")
        pairs = [pair.strip().partition("=") for pair in self._cookie_header.split(";")]
        twins = [bare] if bare[-1].isdigit() or ":" in bare else [bare, f"www.{bare}"]
        return [
            cookie_line(twin, name, value, http_only=not ANTI_FORGERY.search(name))
            for name, _, value in pairs
            if name
            for twin in twins
        ]

    def _saved_cookies(self, host: str) -> Cookies:
        return [
            cookie_line(
                c.domain, latin1(c.name), latin1(c.value), latin1(c.path), c.secure, c.http_only
            )
            for c in self._cookies
            if covers(c.domain, host) and _is_fresh(c)
        ]


def _host(site: str) -> str:
    return origin_of(f"https://{site}").host


def _is_fresh(cookie: Cookie) -> bool:
    return cookie.expires <= 0 or cookie.expires > time()
