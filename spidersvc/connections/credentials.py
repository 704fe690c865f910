"""Credentials given in listed URLs. They live in memory only, so no file or log can hold them."""

from collections.abc import Iterable
from contextlib import suppress

from spidersvc.frontier.urls import authorization, identity, origin_of, with_scheme


class Credentials:
    def __init__(self, listed: Iterable[str]) -> None:
        self._headers: dict[str, bytes] = {}
        for typed in listed:
            if "@" in typed:
                with suppress(ValueError):
                    self._add(with_scheme(typed))

    def _add(self, whole: str) -> None:
        if header := authorization(whole):
            url = identity(whole)
            origin = origin_of(url)
            for key in (url, origin.text, f"https://{origin.authority}"):
                self._headers.setdefault(key, header)

    def header_for(self, url: str) -> bytes | None:
        """Those given with the URL itself, or else with its origin or that origin's plain http."""
        if not self._headers:
            return None
        return self._headers.get(url) or self._headers.get(origin_of(url).text)
