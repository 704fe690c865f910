"""One row per distinct URL. Each of its outcomes and columns is declared here, and only here."""

from typing import Annotated, Any, Literal, NamedTuple, TypeAlias, TypedDict, get_args


class Meaning(NamedTuple):
    words: str  # for people
    group: Literal["read", "not_read", "failed"]
    broken: bool = False  # a visitor would meet this failure too; others come from our own limits


# In the order in which summaries list them.
Outcome: TypeAlias = (
    Annotated[Literal["ok"], Meaning("Read", "read")]
    | Annotated[Literal["redirect"], Meaning("Redirect", "not_read")]
    | Annotated[Literal["duplicate"], Meaning("Duplicate", "not_read")]
    | Annotated[Literal["view"], Meaning("View", "not_read")]
    | Annotated[Literal["action"], Meaning("Action", "not_read")]
    | Annotated[Literal["not_text"], Meaning("Not text", "not_read")]
    | Annotated[Literal["offsite"], Meaning("Other site", "not_read")]
    | Annotated[Literal["too_deep"], Meaning("Too deep", "not_read")]
    | Annotated[Literal["excluded"], Meaning("Excluded", "not_read")]
    | Annotated[Literal["over_budget"], Meaning("Over budget", "not_read")]
    | Annotated[Literal["robots"], Meaning("robots.txt", "not_read")]
    | Annotated[Literal["needs_scripts"], Meaning("Needs scripts", "not_read")]
    | Annotated[Literal["not_archived"], Meaning("Not archived", "not_read")]
    | Annotated[Literal["blocked"], Meaning("Blocked", "failed")]
    | Annotated[Literal["http_error"], Meaning("HTTP error", "failed", broken=True)]
    | Annotated[Literal["bad_url"], Meaning("Bad URL", "failed", broken=True)]
    | Annotated[Literal["dns"], Meaning("Unknown host", "failed", broken=True)]
    | Annotated[Literal["connection"], Meaning("No connection", "failed", broken=True)]
    | Annotated[Literal["tls"], Meaning("TLS error", "failed", broken=True)]
    | Annotated[Literal["timeout"], Meaning("Timed out", "failed", broken=True)]
    | Annotated[Literal["truncated"], Meaning("Cut short", "failed", broken=True)]
    | Annotated[Literal["too_large"], Meaning("Too large", "failed")]
    | Annotated[Literal["too_many_redirects"], Meaning("Redirect loop", "failed", broken=True)]
    | Annotated[Literal["unreadable"], Meaning("Unreadable", "failed")]
    | Annotated[Literal["forbidden_address"], Meaning("Not allowed", "failed")]
)
OUTCOMES: dict[Outcome, Meaning] = {
    get_args(name)[0]: meaning for name, meaning in map(get_args, get_args(Outcome))
}
FAILED = tuple(outcome for outcome, meaning in OUTCOMES.items() if meaning.group == "failed")
BROKEN = frozenset(outcome for outcome, meaning in OUTCOMES.items() if meaning.broken)


# Why a URL is a gap, where its outcome does not say. The row's `detail` has the particulars.
Missed = Literal[
    "format",  # a document in a format that we cannot read
    "outage",  # its host stopped answering or began to refuse us, and was given up
    "part",  # some of a page or document: scanned pages, frames, embedded files
    "robots_unread",  # its site's robots.txt could not be read or followed, so nothing is allowed
    "scripts",  # what its scripts would add
    "trap",  # one of an endless family of URLs, which was cut short
]
# What a URL is to the job, if not a page or document in its scope.
Kind = Literal[
    "external",
    "image",
    "script",
    "stylesheet",
    "media",
    "anchor",
    "subtitles",
    "manifest",
    "feed",
    "frame",
    "document",
    "page",
]


class Shown(NamedTuple):
    """Where a column appears, besides results.jsonl and the feeds."""

    csv: int | None = None  # its place in results.csv
    sheet: tuple[int, str, int] | None = None  # its place, heading and width in the Pages sheet
    # If the row has a value, the table and the workbook say this, followed by any text value.
    remark: str | None = None
    doubtful: bool = False  # the remark casts doubt on the row's counts
    since: int = 1  # the first format version that has it; older rows get a blank


class Row(TypedDict):
    url: Annotated[str, Shown(1, (1, "URL", 60))]
    final_url: Annotated[str | None, Shown(10)]
    outcome: Annotated[Outcome, Shown(3, (3, "Outcome", 14))]
    detail: Annotated[str | None, Shown(9, (4, "Note", 24))]
    status: Annotated[int | None, Shown(6)]
    content_type: Annotated[str | None, Shown(12)]
    bytes: Annotated[int | None, Shown(13)]
    seconds: Annotated[float | None, Shown(7, (6, "Seconds", 11))]
    title: Annotated[str | None, Shown(2, (2, "Title", 40))]
    words: Annotated[int | None, Shown(5, (7, "Words", 11))]
    count: Annotated[int | None, Shown(4, (8, "Matches", 11))]
    counts: Annotated[dict[str, int] | None, Shown()]  # spread out, one column for each keyword
    snippets: Annotated[dict[str, list[str]] | None, Shown(16)]
    # For each passage in `snippets`, the start and end of its match, in code points.
    highlights: Annotated[dict[str, list[tuple[int, int]]] | None, Shown()]
    depth: Annotated[int | None, Shown(8, (5, "Depth", 11))]
    found_on: Annotated[str | None, Shown(11)]
    sitemap_only: Annotated[bool, Shown(14, remark="Only in the sitemap")]
    needs_scripts: Annotated[bool, Shown(15, remark="Almost empty without scripts", doubtful=True)]
    same_as: Annotated[str | None, Shown(17, since=2)]
    canonical: Annotated[str | None, Shown(18, since=2)]
    noindex: Annotated[bool, Shown(19, since=2)]
    rendered: Annotated[bool, Shown(20, since=2)]
    has_scripts: Annotated[bool, Shown(since=2)]
    unmatched_skip: Annotated[list[str] | None, Shown(since=2)]  # selectors that match nothing here
    missed: Annotated[Missed | None, Shown(21, since=2)]
    kind: Annotated[Kind | None, Shown(22, since=2)]
    rule: Annotated[str | None, Shown(23, since=3)]  # of judging/rules.py; None for a plain `ok`
    gap: Annotated[str | None, Shown(24, since=3)]  # its cause
    # If it is a gap only because its scripts' requests failed: the URLs of those, without queries.
    needs: Annotated[list[str] | None, Shown(since=3)]


_DECLARED = {name: get_args(hint) for name, hint in Row.__annotations__.items()}
COLUMNS: dict[str, Shown] = {name: shown for name, (_, shown) in _DECLARED.items()}
BLANK_ROW: dict[str, Any] = {
    name: False if kind is bool else None for name, (kind, _) in _DECLARED.items()
}


class BrokenLink(NamedTuple):
    """One page's link to a URL that is broken, or that redirects to a broken one."""

    url: str
    outcome: Outcome
    status: int | None
    detail: str | None
    page: str
    text: str
    kind: str = "link"  # or an asset's Kind
