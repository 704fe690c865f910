"""What a job knows about itself when its result files are written."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, Literal, Protocol, TypedDict

from spidersvc.protocol.rows import BrokenLink

Ending = Literal["finished", "over_budget", "interrupted", "failed"]


class SitemapNote(TypedDict):
    url: str
    urls: int
    problem: str | None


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
    sitemaps: list[SitemapNote] = field(default_factory=list)


class RowSource(Protocol):
    """The rows of a job. Each call starts a new pass, and none holds all rows in memory."""

    def lines(self) -> Iterator[bytes]:
        """Each row as JSON without a line end, in the order of the result files."""

    def pending_urls(self) -> Iterator[str]:
        """Those that were found, but have no row yet."""

    def broken_links(self) -> Iterator[BrokenLink]:
        """Ordered by URL, then page."""
