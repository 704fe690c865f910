"""A URL in the journal, and what fetching it revealed."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, TypedDict

import orjson

from spidersvc.protocol.limits import MAX_URL_LENGTH
from spidersvc.protocol.rows import Outcome, Row, new_row
from spidersvc.protocol.text import printable, without_credentials

Links = Sequence[tuple[str, str]]  # URL and link text


class Note(TypedDict, total=False):
    listed: str  # as the user wrote it, if that differs
    detail: str  # why it is not fetched
    cookies: list[tuple[str, str]]  # set by the redirects that lead here
    loop: list[str]  # redirects among these URLs are followed in one go, with cookies


class Entry(NamedTuple):
    id: int
    url: str
    sitemap_of: int
    site: int
    state: int
    depth: int | None
    hops: int
    found_on: str | None
    sitemap_only: int
    stored_note: bytes | None

    @property
    def note(self) -> Note:
        return orjson.loads(self.stored_note) if self.stored_note else {}

    def row(self, outcome: Outcome, detail: str | None = None) -> Row:
        return self.place(new_row(self.note.get("listed", self.url), outcome, detail))

    def place(self, row: Row) -> Row:
        row["depth"], row["found_on"] = self.depth, self.found_on
        row["sitemap_only"] = bool(self.sitemap_only)
        return row


COLUMNS = "urls.id, url, sitemap_of, site, state, depth, hops, found_on, sitemap_only, note"


@dataclass(slots=True)
class Reading:
    links: Links = ()
    bad_links: Links = ()
    dropped_links: Links = ()  # by a user's spider middleware
    redirect: str | None = None
    cookies: Sequence[tuple[str, str]] = ()  # for the redirect's target
    sitemaps: Sequence[str] = ()  # those that the robots.txt of a start page names

    def pack(self) -> bytes:
        parts = (self.links, self.bad_links, self.dropped_links, self.cookies, self.sitemaps)
        return zlib.compress(orjson.dumps(parts), 1)

    @classmethod
    def unpack(cls, packed: bytes, redirect: str | None) -> "Reading":
        links, bad_links, dropped_links, cookies, sitemaps = orjson.loads(zlib.decompress(packed))
        return cls(links, bad_links, dropped_links, redirect, cookies, sitemaps)


def note(**values: Any) -> bytes:
    return orjson.dumps(values)


def shown(bad_url: str) -> str:
    """A URL that cannot be fetched, as its row has it."""
    text = printable(without_credentials(bad_url))
    return text if len(text) <= MAX_URL_LENGTH else f"{text[:MAX_URL_LENGTH]}…"
