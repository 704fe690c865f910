"""summary.json: a job's totals, and the names of the files beside it."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal, NotRequired, TypedDict

from spidersvc.protocol.errors import BadInput
from spidersvc.protocol.gaps import Verdict
from spidersvc.protocol.logins import LoginState
from spidersvc.protocol.record import Ending, SitemapNote

FORMAT_VERSION = 3
RESULT_FILES = (
    "results.jsonl",
    "results.csv",
    "results.xlsx",
    "passages.csv",
    "passages.jsonl",
    "places.csv",
    "approvals.csv",
    "recheck.csv",
    "not-examined.csv",
    "pictures.jsonl",
    "pages.csv",
    "sites.csv",
    "urls.txt",
    "pending.txt",
    "broken-links.csv",
    "pages.warc.gz",
    "report.html",
    "summary.md",
    "summary.json",
)
# All that `compare` reads. Not every folder has the last two.
COMPARED_FILES = ("summary.json", "results.jsonl", "passages.jsonl", "pending.txt")

# Where advice is read: after `spidersvc` or `scrapy crawl`, in the web page, in a result file, or
# after `spidersvc --server`.
Place = Literal["command", "scrapy", "web", "file", "client"]


class KeywordTotal(TypedDict):
    count: int
    pages: int


class DepthTotal(TypedDict):
    depth: int
    rows: int
    pages: int


class NamedUrls(TypedDict):
    count: int
    urls: list[str]  # the first few


class GapNote(TypedDict):
    cause: str
    count: int
    what: str  # "24 URLs lie beyond depth 5"
    advice: dict[Place, str]
    urls: list[str]  # the first ones
    files: NotRequired[list[str]]  # the first of the URLs that those pages needed in vain


class ApprovedGap(TypedDict):
    url: str
    gap: str
    approved_by: list[dict[str, str]]  # as `Approval.as_data` gives them


class RecheckedPassage(TypedDict):
    change: str  # left, new, unknown or fixed
    keyword: str
    passage: str
    spans: list[tuple[int, int]]
    where: str
    page: str
    note: str


class Rechecked(TypedDict):
    counts: dict[str, int]  # by change
    passages: list[RecheckedPassage]  # the first ones


class UnexaminedNote(TypedDict):
    kind: str
    what: str  # "2 forms"
    things: list[tuple[str, str]]  # the first ones, each with a page that has it


class SitemapGap(TypedDict):
    """A sitemap or a login has no row, so these fields stand for one in the lists of gaps."""

    url: str
    outcome: str
    detail: str | None
    gap: str


class SiteTotal(TypedDict):
    site: str
    verdict: Verdict | None
    pages: int
    gaps: int
    counts: dict[str, int] | None  # without zeros; None if nothing was read
    note: str  # why nothing was read, or else the causes of its gaps; and what was not examined


class Summary(TypedDict):
    format_version: int
    verdict: Verdict | None  # None without keywords
    conclusion: str  # the verdict, as a sentence
    gaps: dict[str, int]  # cause → URLs or possible passages, without the causes in `accept`
    gap_notes: list[GapNote]
    sitemap_gaps: list[SitemapGap]
    not_examined: dict[str, int]  # kind → distinct things
    not_examined_notes: list[UnexaminedNote]
    not_there: NamedUrls  # listed URLs that the site does not have
    login: LoginState | None  # None if the job had none
    spider: str
    arguments: dict[str, Any]
    url_count: int
    started: str
    finished: str
    captured: NotRequired[str | None]  # when the pages of its archive were fetched
    complete: bool
    ending: Ending
    error: str | None
    exit_code: int
    notices: list[str]  # what a reader must know before trusting the totals
    asides: list[str]  # what is worth knowing, but no cause for doubt
    elapsed_seconds: float
    page_seconds: float
    rows: int
    pending: int
    pages: int  # distinct pages that were read
    documents: int  # those of `pages` that are no web pages
    files: dict[str, int]  # a row's `kind` → the files that pages load and that were read
    files_with_matches: int
    pictures: int  # with `read_images`: distinct ones and scanned pages, wherever they are
    pages_with_matches: int
    matches: int
    passages: int  # distinct ones, without those that are only in views
    uncounted_passages: int  # those of `passages` that are only on walls, error pages and the like
    possible_passages: int  # not among `passages`: we did not see them shown. Each is a gap
    approved_passages: int  # in neither of those two; their matches are in all counts
    approved_gaps: int  # not among `gaps`
    approved_gap_notes: list[ApprovedGap]  # the first ones
    unused_approvals: list[dict[str, str]]
    not_found_pages: list[str]  # the made-up addresses at which one was read
    recheck: NotRequired[Rechecked]
    unlisted_matches: dict[str, int]  # keyword → matches that are in no listed passage
    view_matches: int
    view_passages: int  # those that are only in views
    folded: int  # duplicates and views
    failed: int
    broken_urls: int  # the URLs and the rows of broken-links.csv
    broken_links: int
    outcomes: dict[str, int]
    keywords: dict[str, KeywordTotal]
    depths: list[DepthTotal]
    rendered: int  # pages whose scripts were run, and pages with scripts that were not
    scripts_not_run: int
    needs_scripts: NamedUrls
    nothing_selected: NamedUrls
    sitemap_only: NamedUrls
    sitemaps: list[SitemapNote]
    site_count: int
    sites: list[SiteTotal]  # the first of `site_count`


def follows_links(arguments: Mapping[str, Any]) -> bool:
    """Whether the job with these stored arguments crawled sites. Its spider may have any name."""
    return arguments.keys() >= {"depth", "scope", "check_external"}


def stored_summary(folder: Path) -> Summary:
    """As it was written, or BadInput. results/opening.py gives it in today's format."""
    path = folder / "summary.json"
    try:
        summary: Summary = json.loads(path.read_bytes())
        version = summary["format_version"]
    except (FileNotFoundError, NotADirectoryError):
        cause = "it has no summary.json" if folder.is_dir() else "there is no such folder"
        raise BadInput(f"{folder} is not a result folder: {cause}") from None
    except OSError as error:
        raise BadInput(f"cannot read {path}: {error.strerror}") from None
    except (ValueError, KeyError, TypeError):
        raise BadInput(f"{path} is damaged, or was not written by spidersvc") from None
    if version not in range(1, FORMAT_VERSION + 1):
        raise BadInput(
            f"{path} has format version {version!r}; this spidersvc reads version {FORMAT_VERSION}"
        )
    if "arguments" not in summary:
        raise BadInput(f"{path} is damaged: it lacks arguments")
    return summary


def fetched_at(summary: Summary) -> str:
    """When a run began to fetch its pages, to the second. For a recount, when their crawl did."""
    return (summary.get("captured") or summary["started"])[:19] + "Z"


def run_order(summary: Summary) -> tuple[str, str]:
    """A key that sorts runs from old to new."""
    return fetched_at(summary), summary["started"]
