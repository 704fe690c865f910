"""What the journal stores of a URL, of a site, and of a fetch."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from enum import IntEnum
from typing import NamedTuple, TypedDict

import orjson

from spidersvc.evidence.page import PageIdentity
from spidersvc.protocol.rows import Kind, Missed, Outcome, Row, new_row

Links = Sequence[tuple[str, str]]  # URL and link text
# How a URL was reached: clicks, redirects since the last click, and the page. Less is nearer.
Rank = tuple[int, int, str]


class State(IntEnum):
    FORGOTTEN = 0  # its site is being traced again, and has not reached it yet
    WAITING = 1  # in scope; its level has not been released, or the budget is spent
    TOO_DEEP = 2
    EXCLUDED = 3
    OFFSITE = 4
    BAD = 5
    # From here on, depth and found_on no longer change.
    QUEUED = 6
    TAKEN = 7  # by the scheduler
    FETCHED = 8
    SKIPPED = 9  # a view or part of a trap, as its note says; it is not fetched
    UNJUDGED = 10  # fetched; it is compared with others, and its links entered, when its wave ends
    OVER_BUDGET = 11  # it was still waiting when its site ended


class Stage(IntEnum):
    RETRACE = 0  # its scope or its start pages have changed, so its depths are worked out again
    START = 1  # fetching the start URLs, through their redirects
    CLICKS = 2
    SITEMAPS = 3  # fetching its sitemaps
    MAPPED = 4  # going on from the URLs in them
    FINISHED = 5


@dataclass(slots=True)
class Learned:
    """What a site's pages have shown about its software."""

    software: list[str] = field(default_factory=list)  # those of judging.software.SOFTWARE
    indexable: bool = False  # a start page is not `noindex`
    tested: list[str] = field(default_factory=list)  # parameters that looked like session IDs
    sessions: list[str] = field(default_factory=list)  # those of them that are


@dataclass(slots=True, eq=False)
class Site:
    id: int
    # Each host (as `Origin.site`), with the folders that are in scope there.
    roots: dict[str, list[str]] = field(default_factory=dict)
    stage: int = Stage.START
    spent: int = 0  # of max_pages
    learned: Learned = field(default_factory=Learned)
    open: int = 0  # entries that are queued or being fetched; not stored


class Note(TypedDict, total=False):
    listed: str  # as the user wrote it, if that differs
    # Fields of its row, where its state or its page does not say them. With `outcome`, a verdict.
    detail: str
    outcome: Outcome
    same_as: str
    missed: Missed
    doubted: bool  # it may be a view, or the twin of another URL in its wave
    mapped: bool  # a sitemap lists it, so it is part of no trap
    probe: bool  # it is fetched only to learn about its site, and gets no row
    cookies: list[str]  # set by the redirects that lead here, as lines of a cookies.txt
    kind: Kind  # of an asset
    loop: list[str]  # redirects among these URLs are followed in one go, with cookies


def packed(note: Note) -> bytes:
    return orjson.dumps(note)


def packed_row(row: Row) -> bytes:
    """Users' pipelines may have added anything to it."""
    return orjson.dumps(row, str, orjson.OPT_NON_STR_KEYS)


class Found(NamedTuple):
    """A URL to be entered."""

    url: str
    site: int
    host: str | None
    state: int
    depth: int | None = None
    hops: int = 0
    found_on: str | None = None
    stored_note: bytes | None = None


class Entry(NamedTuple):
    """A URL that is in the journal. schema.py describes the fields."""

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

    @property
    def is_probe(self) -> bool:
        return "probe" in self.note

    def row(self, outcome: Outcome, detail: str | None = None) -> Row:
        return self.place(new_row(self.note.get("listed", self.url), outcome, detail))

    def place(self, row: Row) -> Row:
        row["depth"], row["found_on"] = self.depth, self.found_on
        row["sitemap_only"] = bool(self.sitemap_only)
        if not self.site and self.found_on and self.state not in (State.BAD, State.EXCLUDED):
            row["kind"] = self.note.get("kind", "external")
        return row


@dataclass(slots=True)
class Reading:
    """What a fetch revealed beyond the URL's row, such as where it leads."""

    links: Links = ()
    bad_links: Links = ()
    dropped_links: Links = ()  # by a user's spider middleware
    redirect: str | None = None
    cookies: Sequence[str] = ()  # for the redirect's target
    sitemaps: Sequence[str] = ()  # those that the robots.txt of a start page names
    identity: PageIdentity = field(default_factory=PageIdentity)
    assets: Sequence[tuple[str, Kind, str]] = ()  # as in PageContent
    anchors: Sequence[str] = ()
    tracked: Sequence[str] = ()  # links as they were, before tracking was taken out of them
    is_detour: bool = False  # its redirect, or the one that led to its page, is temporary
    passages: bytes = b""

    def pack(self) -> bytes:
        """Compressed JSON, and then the passages."""
        parts = [getattr(self, name) for name in _PACKED]
        return zlib.compress(orjson.dumps(parts), 1) + self.passages

    @classmethod
    def unpack(cls, stored: bytes, redirect: str | None) -> "Reading":
        stream = zlib.decompressobj()
        # An older reading ends before the newer fields.
        parts = dict(zip(_PACKED, orjson.loads(stream.decompress(stored)), strict=False))
        return cls(**parts, redirect=redirect, passages=stream.unused_data)


_PACKED = [each.name for each in fields(Reading) if each.name not in ("redirect", "passages")]


class Fetched(NamedTuple):
    """A page as a cluster's worker sends it: enough to enter it in another journal."""

    url: str
    site: int
    hops: int
    final: int
    row: bytes
    links: bytes | None  # a packed Reading
