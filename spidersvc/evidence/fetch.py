"""All that is known of one URL's fetch. A step that fails adds a Failure, and takes nothing away.

The journal stores these tuples by position, so a new field goes last and has a default.
"""

from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

from spidersvc.evidence.page import PageContent, PageIdentity
from spidersvc.evidence.rendering import Rendering, Sample

Purpose = Literal[
    "page",
    "file",  # a page loads it, and it is to be read
    "extra",  # the same, but if it cannot be read it is not examined, and no gap
    "asset",  # a page loads it, and only its status is wanted
    "external",  # another site's URL, of which only the status is wanted
]


class Asked(NamedTuple):
    url: str
    purpose: Purpose = "page"
    via: str | None = None  # in a crawl, the URL that redirected to this one
    # The text of the link to it. It is looked up only for a page that looks like a wall.
    label: str | None = None
    all_urls: bool = False  # the job takes every URL for a page


class Answer(NamedTuple):
    """What came back. After a failure, that may be no more than the time that it took."""

    url: str | None = None  # after any redirects that were followed
    status: int | None = None
    content_type: str | None = None
    bytes: int | None = None
    seconds: float | None = None
    pause: float = 0  # that it asked for, in seconds
    from_firewall: bool = False  # by its headers or its script
    is_html: bool = False  # by its first bytes; looked at only for what a page loads
    is_detour: bool = False  # its redirect, or the one that led to it, is temporary
    file_name: str | None = None  # under which a browser would save it


class Failure(NamedTuple):
    kind: str  # such as `timeout` or `outage_timeout`; judging/rules.py has a rule of this name
    message: str


class Redirect(NamedTuple):
    """One that a crawl lists as a step of its own."""

    url: str
    cookies: Sequence[str] = ()  # for the next request, as lines of a cookies.txt


class Evidence(NamedTuple):
    asked: Asked
    answer: Answer = Answer()
    failure: Failure | None = None
    redirect: Redirect | None = None
    page: PageContent | None = None
    rendering: Rendering | None = None
    sitemaps: Sequence[str] = ()  # those that the robots.txt of a start page names
    added: dict[str, Any] | None = None  # the fields that users' spider code gave its row
    sample: Sample | None = None

    @property
    def identity(self) -> PageIdentity:
        return self.page.identity if self.page else {}
