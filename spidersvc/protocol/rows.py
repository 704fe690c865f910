"""One row per distinct URL, and the outcomes it can have."""

from typing import Literal, NamedTuple, TypedDict, get_args

NotRead = Literal[
    "redirect", "not_text", "offsite", "too_deep", "excluded", "over_budget", "robots"
]
Failed = Literal[
    "http_error",
    "bad_url",
    "dns",
    "connection",
    "tls",
    "timeout",
    "truncated",
    "too_large",
    "too_many_redirects",
    "unreadable",
    "forbidden_address",
]
Outcome = Literal["ok"] | NotRead | Failed

NOT_READ: tuple[NotRead, ...] = get_args(NotRead)
FAILED: tuple[Failed, ...] = get_args(Failed)
OUTCOMES: tuple[Outcome, ...] = ("ok", *NOT_READ, *FAILED)
# Failures that a visitor would meet too. The others come from our own limits.
BROKEN = frozenset(FAILED) - {"too_large", "unreadable", "forbidden_address"}
# The `detail` of an `offsite` row that a user may well expect to have been read.
UNLINKED_ON_ITS_SITE = "It is on a listed site, but only another site links to it."


class Row(TypedDict):
    url: str
    final_url: str | None
    outcome: Outcome
    detail: str | None
    status: int | None
    content_type: str | None
    bytes: int | None
    seconds: float | None
    title: str | None
    words: int | None
    count: int | None
    counts: dict[str, int] | None
    snippets: dict[str, list[str]] | None
    # For each passage in `snippets`, the start and end of its match, in code points.
    highlights: dict[str, list[tuple[int, int]]] | None
    depth: int | None
    found_on: str | None
    sitemap_only: bool
    needs_scripts: bool


def new_row(url: str, outcome: Outcome, detail: str | None = None) -> Row:
    return {
        "url": url,
        "final_url": None,
        "outcome": outcome,
        "detail": detail,
        "status": None,
        "content_type": None,
        "bytes": None,
        "seconds": None,
        "title": None,
        "words": None,
        "count": None,
        "counts": None,
        "snippets": None,
        "highlights": None,
        "depth": None,
        "found_on": None,
        "sitemap_only": False,
        "needs_scripts": False,
    }


class BrokenLink(NamedTuple):
    """One page's link to a URL that is broken, or that redirects to a broken one."""

    url: str
    outcome: Outcome
    status: int | None
    detail: str | None
    page: str
    text: str
