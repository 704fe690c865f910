"""Credentials given in listed URLs. They live in memory only, so no file or log can hold them."""

from collections.abc import Iterable
from contextlib import suppress
from urllib.parse import unquote_to_bytes

from ada_url import URL

from spidersvc.frontier.urls import identity, origin_of, with_scheme


def login_in(url: str) -> bytes | None:
    """The `user:password` in a URL, if it has one. Raises ValueError."""
    parsed = URL(url)
    if not parsed.username and not parsed.password:
        return None
    return unquote_to_bytes(f"{parsed.username}:{parsed.password}")


class Credentials:
    def __init__(self, listed: Iterable[str]) -> None:
        self._logins: dict[str, bytes] = {}
        for typed in listed:
            self.add(typed)

    def add(self, typed: str) -> None:
        if "@" not in typed:
            return
        with suppress(ValueError):
            url = identity(whole := with_scheme(typed))
            if login := login_in(whole):
                origin = origin_of(url)
                for key in (url, origin.text, f"https://{origin.authority}"):
                    self._logins.setdefault(key, login)

    def login_for(self, url: str) -> bytes | None:
        """The one given with the URL itself, or else with its origin or that origin's http twin."""
        if not self._logins:
            return None
        return self._logins.get(url) or self._logins.get(origin_of(url).text)
