"""What a job knows about itself when its result files are written."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, Protocol, TypedDict

from spidersvc.protocol.logins import LoginCheck
from spidersvc.protocol.rows import BrokenLink

# `incomplete`: the job ended by itself, but a host was given up or an archive is damaged.
Ending = Literal["finished", "over_budget", "incomplete", "interrupted", "failed"]


class SitemapNote(TypedDict):
    url: str
    urls: int
    problem: str | None
    rule: str | None  # of its fetch if that failed, or `sitemap` if its content has the problem


class NotFoundPage(NamedTuple):
    """What a site shows at a made-up address."""

    site: int
    url: str
    passages: bytes  # from protocol.passages.pack
    was_read: bool


class Unexamined(NamedTuple):
    """A thing that no single row tells of."""

    kind: str  # of judging.verdict.NOT_EXAMINED
    url: str
    site: int
    page: str


@dataclass
class JobRecord:
    spider: str
    # As `Arguments.public()` gives them: no credentials, and only the first of many URLs.
    arguments: dict[str, Any]
    url_count: int
    started: str  # ISO 8601, UTC
    finished: str
    elapsed_seconds: float  # over all runs of a resumed job
    ending: Ending
    pending: int = 0  # URLs found that have no row yet
    error: str | None = None
    captured: str | None = None  # when the pages of its archive were fetched
    sitemaps: list[SitemapNote] = field(default_factory=list)
    # Each sitemap that may exist but could not be read in full, with the number of its site.
    unread_sitemaps: list[tuple[int, SitemapNote]] = field(default_factory=list)
    # Of a crawl: each start URL and the number of its site, in the list's order.
    starts: list[tuple[str, int]] = field(default_factory=list)
    not_found_pages: list[NotFoundPage] = field(default_factory=list)
    unexamined: Callable[[], Iterable[Unexamined]] = tuple  # They may be too many for a list.
    # A pattern for `exclude` that covers most of a crawl, and its number of URLs.
    dominant: tuple[str, int] | None = None
    logins: dict[str, LoginCheck] = field(default_factory=dict)  # by `Origin.site`
    sign_on_host: str | None = None  # where a site sent us to log in, if the user had not named it


class StoredRow(NamedTuple):
    line: bytes  # JSON, without a line end
    site: int = 0  # in a crawl, the number of the site that it is in
    passages: bytes = b""  # from protocol.passages.pack, whatever the row's outcome
    unexamined: Sequence[tuple[str, str]] = ()  # as in evidence.page.PageContent
    pictures: Sequence[tuple[str, str]] = ()  # the same


class RowSource(Protocol):
    """The rows of a job. Each call starts a new pass, and none holds all rows in memory."""

    def rows(self) -> Iterator[StoredRow]:
        """In the order of the result files."""

    def pending(self) -> Iterator[tuple[str, int]]:
        """Each URL in the job's scope that has no row yet, and its site."""

    def sight(self, key: str) -> tuple[str, str] | None:
        """A picture's thumbnail, and the text that was read in it."""

    def broken_links(self) -> Iterator[BrokenLink]:
        """Ordered by URL, then page."""
