"""summary.json: a job's totals, and the names of the files beside it."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypedDict

from spidersvc.protocol.errors import BadInput
from spidersvc.protocol.record import Ending, SitemapNote

FORMAT_VERSION = 2
RESULT_FILES = (
    "results.jsonl",
    "results.csv",
    "results.xlsx",
    "urls.txt",
    "pending.txt",
    "broken-links.csv",
    "report.html",
    "summary.json",
)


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


class Summary(TypedDict):
    format_version: int
    spider: str
    arguments: dict[str, Any]
    url_count: int
    started: str
    finished: str
    complete: bool
    ending: Ending
    error: str | None
    exit_code: int
    notices: list[str]  # what a reader must know before trusting the totals
    elapsed_seconds: float
    page_seconds: float
    rows: int
    pending: int
    pages: int  # distinct pages that were read
    pages_with_matches: int
    matches: int
    failed: int
    broken_urls: int  # the URLs and the rows of broken-links.csv
    broken_links: int
    outcomes: dict[str, int]
    keywords: dict[str, KeywordTotal]
    depths: list[DepthTotal]
    needs_scripts: NamedUrls
    nothing_selected: NamedUrls
    sitemap_only: NamedUrls
    sitemaps: list[SitemapNote]


def follows_links(arguments: Mapping[str, Any]) -> bool:
    """Whether the job with these stored arguments crawled sites. Its spider may have any name."""
    return arguments.keys() >= {"depth", "scope", "check_external"}


def read_summary(folder: Path) -> Summary:
    """The summary of a result folder, or BadInput."""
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
    if missing := Summary.__required_keys__ - summary.keys():
        raise BadInput(f"{path} is damaged: it lacks {min(missing)}")
    return summary
