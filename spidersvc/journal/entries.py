"""What the journal stores of a URL and of a site."""

from dataclasses import dataclass, field
from enum import IntEnum
from typing import NamedTuple, TypedDict

import orjson

from spidersvc.evidence.fetch import Asked, Evidence, Purpose
from spidersvc.judging.rows import row_of
from spidersvc.judging.rules import Judgement
from spidersvc.protocol.rows import Kind, Row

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
    # A Judgement: why it is not fetched, or what comparing it with other pages has shown.
    rule: str | None
    detail: str | None
    same_as: str | None
    doubted: bool  # it may be a view, or the twin of another URL in its wave
    mapped: bool  # a sitemap lists it, so it is part of no trap
    probe: bool  # it is fetched only to learn about its site, and gets no row
    cookies: list[str]  # set by the redirects that lead here, as lines of a cookies.txt
    kind: Kind  # of what a page loads
    purpose: Purpose  # if that is to be read
    loop: list[str]  # redirects among these URLs are followed in one go, with cookies


def packed(note: Note) -> bytes:
    return orjson.dumps(note)


def noted(judgement: Judgement) -> Note:
    return Note(rule=judgement.rule, detail=judgement.detail, same_as=judgement.same_as)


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

    @property
    def judgement(self) -> Judgement | None:
        note = self.note
        return Judgement(note["rule"], note["detail"], note["same_as"]) if "rule" in note else None

    @property
    def kind(self) -> Kind | None:
        """What it is to a crawl, if it was found on a page but is in no site."""
        if self.site or not self.found_on or self.state in (State.BAD, State.EXCLUDED):
            return None
        return self.note.get("kind", "external")

    def asked(self, all_urls: bool = False) -> Asked:
        if kind := self.kind:
            checked: Purpose = "external" if kind == "external" else "asset"
            return Asked(self.url, self.note.get("purpose", checked))
        return Asked(self.url, "page", self.found_on if self.hops else None, None, all_urls)

    def row(self, judgement: Judgement, evidence: Evidence | None = None) -> Row:
        row = row_of(self.note.get("listed", self.url), judgement, evidence, self.kind)
        row["depth"], row["found_on"] = self.depth, self.found_on
        row["sitemap_only"] = bool(self.sitemap_only)
        return row


class Visit(NamedTuple):
    """A fetched URL."""

    entry: Entry
    evidence: Evidence
    judgement: Judgement  # of its own answer

    @property
    def final_judgement(self) -> Judgement:
        """After comparing it with other pages, as far as that has been done."""
        return self.entry.judgement or self.judgement


class Fetched(NamedTuple):
    """A page as a cluster's worker sends it: enough to enter it in another journal."""

    url: str
    site: int
    hops: int
    final: int
    row: bytes
    links: bytes | None  # its packed evidence
