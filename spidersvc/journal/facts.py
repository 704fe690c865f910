"""What a journal knows of its job as a whole. A new field with a default needs no migration."""

from dataclasses import dataclass, field
from typing import Any, TypedDict

from spidersvc.protocol.logins import LoginCheck


class JobFacts(TypedDict):
    spider: str
    arguments: dict[str, Any]  # as `Arguments.public()` gives them
    url_count: int
    url_digest: str  # SHA-256 of `url_salt` and the list of URLs
    url_salt: str
    started: str


@dataclass(slots=True)
class Counters:
    fetched: int = 0
    failed: int = 0
    matches: int = 0

    def add(self, other: "Counters") -> None:
        self.fetched += other.fetched
        self.failed += other.failed
        self.matches += other.matches


@dataclass(slots=True)
class Facts:
    job: JobFacts | None = None  # None until a job has claimed the journal
    # Arguments that the job has without being given them, as the version that began it had.
    implied: dict[str, Any] = field(default_factory=dict)
    finished: bool = False
    captured: str | None = None  # when the pages of its archive were fetched
    elapsed: float = 0.0
    tally: Counters = field(default_factory=Counters)
    depth: int | None = None  # the deepest level that was released
    pauses: dict[str, float] = field(default_factory=dict)  # host, and until when (Unix time)
    shortfalls: list[str] = field(default_factory=list)  # why a job that ended is incomplete
    logins: dict[str, LoginCheck] = field(default_factory=dict)  # by `Origin.site`
    sign_on_hosts: dict[str, str] = field(default_factory=dict)  # where those sent us to log in
    outside_joined: bool = False  # the off-site URLs and the pages' files have become entries

    # Of a job on a cluster: each part's number, and whether it could be split further.
    parts: list[tuple[int, bool]] = field(default_factory=list)
    last_part: int = 0
    # Of a part that has some of the job's sites: their hosts, which no other part has.
    own_roots: list[str] = field(default_factory=list)
    # Of a part that has only entries outside all sites: its sites are copies, to look things up.
    sites_on_loan: bool = False

    @property
    def is_partial(self) -> bool:
        """Whether some of the job's URLs are in other journals."""
        return bool(self.own_roots) or self.sites_on_loan
