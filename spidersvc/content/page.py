"""What a format's reader is given, and what it returns."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from spidersvc.protocol.identity import PageIdentity
from spidersvc.protocol.rows import Kind, Missed

Link = tuple[str, str]  # a URL, and the text of the first link to it


class Body(NamedTuple):
    data: bytes
    content_type: str  # the header, with its parameters
    url: str


@dataclass(frozen=True)
class PageContent:
    """All that a job needs from a page. It is small, and can be sent to another process."""

    title: str | None
    words: int
    counts: dict[str, int]
    snippets: dict[str, list[str]]
    highlights: dict[str, list[tuple[int, int]]]
    passages: bytes = b""  # from protocol.passages.pack
    needs_scripts: bool = False
    # Whether the page has scripts, and a sign that they add to it.
    scripts: Literal["none", "some", "adding"] = "none"
    detail: str | None = None  # why the counts do not cover the whole page
    links: list[Link] = field(default_factory=list)
    bad_links: list[Link] = field(default_factory=list)  # their targets do not parse as URLs
    redirect: str | None = None  # where a meta refresh sends a browser at once
    missed: Missed | None = None  # set if `detail` tells of a gap
    identity: PageIdentity = field(default_factory=PageIdentity)
    wall: str | None = None  # a sentence, if this is a wall in the place of a page
    # With `check_assets`: what the page loads, its links to anchors, and the anchors that it has.
    assets: list[tuple[str, Kind, str]] = field(default_factory=list)  # URL, kind and text
    anchors: list[str] = field(default_factory=list)
    unmatched_skip: list[str] | None = None  # the selectors of `skip` that match nothing here
