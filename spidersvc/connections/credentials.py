"""What logs a job in to the listed sites. It lives in memory only, so no file or log holds it."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from time import time
from typing import Self
from urllib.parse import unquote_to_bytes

from ada_url import URL

from spidersvc.connections.cookies import Cookies, Session, cookie_line, latin1
from spidersvc.protocol.arguments import Arguments
from spidersvc.protocol.cookie_files import Cookie, cookies_in
from spidersvc.protocol.errors import BadInput
from spidersvc.protocol.urls import Origin, identity, origin_of, with_scheme


def login_in(url: str) -> bytes | None:
    """The `user:password` in a URL, if it has one. Raises ValueError."""
    parsed = URL(url)
    if not parsed.username and not parsed.password:
        return None
    return unquote_to_bytes(f"{parsed.username}:{parsed.password}")


class Credentials:
    def __init__(self, headers: Sequence[str], cookie_file: str | None, has_others: bool) -> None:
        """`has_others`: the settings have private headers, also for the listed sites alone."""
        self.headers: dict[bytes, list[bytes]] = {}
        for name, _, value in (header.encode().partition(b":") for header in headers):
            self.headers.setdefault(name.strip().title(), []).append(value.strip())
        self._cookie_header = b";".join(self.headers.pop(b"Cookie", ())).decode("latin-1")
        self._cookies = cookies_in(cookie_file) if cookie_file else []
        self._logs_in = bool(headers or cookie_file)
        self.needs_sites = self._logs_in or has_others
        self._logins: dict[str, bytes] = {}
        self._sites: dict[str, bool] = {}  # each listed site, and whether it was listed with http
        self._sessions: dict[str, Session] = {}  # by site

    @classmethod
    def of(cls, arguments: Arguments, has_others: bool = False) -> Self:
        """For the listed URLs. Raises BadInput."""
        credentials = cls(arguments.header, arguments.cookies, has_others)
        credentials.add(arguments.urls)
        credentials.check_cookies()
        return credentials

    def add(self, listed: Iterable[str]) -> None:
        """Take note of URLs that the user has listed."""
        for typed in listed:
            if self.needs_sites or "@" in typed:
                with suppress(ValueError):
                    self._add(with_scheme(typed))

    def check_cookies(self) -> None:
        """Raises BadInput if the file has nothing to log in with."""
        hosts = {site.rpartition(":")[0].strip("[]") or site for site in self._sites}
        domains = {cookie.domain for cookie in self._cookies}
        ours = {domain for domain in domains if any(_covers(domain, host) for host in hosts)}
        if hosts and domains and not ours:
            raise BadInput("cookies_file: it has no cookie for a listed site", "cookies_file")
        if ours and not any(_is_fresh(c) for c in self._cookies if c.domain in ours):
            cause = "its cookies for the listed sites have expired; log in and export them again"
            raise BadInput(f"cookies_file: {cause}", "cookies_file")

    def is_listed(self, origin: Origin) -> bool:
        """Whether the user listed the site, `www.` aside. Plain http must be listed as such."""
        plain = self._sites.get(origin.site)
        return plain is not None and (plain or origin.scheme == "https")

    def login_for(self, url: str) -> bytes | None:
        """The `user:password` listed with this URL, or else with its origin (or its http form)."""
        if not self._logins:
            return None
        return self._logins.get(url) or self._logins.get(origin_of(url).text)

    def session_for(self, origin: Origin) -> Session | None:
        """None unless the job logs in there with headers or cookies."""
        if not self._logs_in or not self.is_listed(origin):
            return None
        if origin.site not in self._sessions:
            self._sessions[origin.site] = Session(self._first_cookies(origin.host))
        return self._sessions[origin.site]

    def _add(self, whole: str) -> None:
        origin = origin_of(url := identity(whole))
        if self.needs_sites:
            self._sites[origin.site] = self._sites.get(origin.site) or origin.scheme == "http"
        if "@" in whole and (login := login_in(whole)):
            for key in (url, origin.text, f"https://{origin.authority}"):
                self._logins.setdefault(key, login)

    def _first_cookies(self, host: str) -> Cookies:
        bare = host.removeprefix("www.")
        pairs = [pair.strip().partition("=") for pair in self._cookie_header.split(";")]
        twins = [bare] if bare[-1].isdigit() or ":" in bare else [bare, f"www.{bare}"]
        return [cookie_line(h, name, value) for name, _, value in pairs if name for h in twins] + [
            cookie_line(c.domain, latin1(c.name), latin1(c.value), latin1(c.path), c.secure)
            for c in self._cookies
            if _covers(c.domain, bare) and _is_fresh(c)
        ]


def _covers(domain: str, host: str) -> bool:
    """Whether a cookie for `domain` is for a host, with or without `www.`."""
    if domain.lstrip(".").removeprefix("www.") == host:
        return True
    return domain.startswith(".") and host.endswith(domain)


def _is_fresh(cookie: Cookie) -> bool:
    return cookie.expires <= 0 or cookie.expires > time()
