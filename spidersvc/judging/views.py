"""Telling a view, such as a page's history or print version, from a page."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from spidersvc.evidence.fetch import Evidence
from spidersvc.evidence.page import PageContent
from spidersvc.judging import software
from spidersvc.judging.addresses import IDENTIFIER, PAGINATION, twin_key
from spidersvc.judging.software import View
from spidersvc.protocol.urls import origin_of, parameters_of, target_of

_COMMAND = re.compile(r"=\w")
_CHOOSES = re.compile(
    f"{software.IDENTIFIERS}|{software.PAGINATION}|{software.PARTS}", re.IGNORECASE
)
# For software that we do not know. Only `noindex` makes these views.
_VARIANT = View("another form of the page that links to it", "", "noindex")
_BEHIND_A_VIEW = View("reached only through a view", "", "noindex")
_STORED_VERSION = View("a stored version of a page", "")
_VERSION = re.compile(r"(?:\d+|diff)(?:[/?]|$)")


class LinkingPage(NamedTuple):
    """The page that links to a URL."""

    url: str
    title: str | None
    is_view: bool
    is_start: bool
    lists_versions: bool = False
    counts: dict[str, int] | None = None


class Suspect(NamedTuple):
    """A URL that looks like a view."""

    view: View
    sign: str  # the part of the URL that does
    shape: str  # the same for URLs that are views for the same reason

    @property
    def is_sure(self) -> bool:
        return self.view.needs == "nothing"


@lru_cache(maxsize=64)
def _views(programs: tuple[str, ...]) -> list[tuple[View, re.Pattern[str]]]:
    fitting = (view for view in software.VIEWS if not view.software or view.software in programs)
    return [(view, re.compile(view.pattern, re.IGNORECASE)) for view in fitting]


def suspect(url: str, finder: LinkingPage, programs: Sequence[str]) -> Suspect | None:
    target = target_of(url)
    if not programs and "?" not in target and target.endswith(".html") and not finder.is_view:
        return None
    if finder.lists_versions and _is_version(url, finder.url):
        return Suspect(_STORED_VERSION, "", _STORED_VERSION.what)
    for number, (view, pattern) in enumerate(_views(tuple(programs))):
        if found := pattern.search(target):
            if view.needs == "nothing":
                return Suspect(view, found[0], f"{view.pattern} {finder.is_view}")
            sign = re.sub(r"\d+", "", found[0].lstrip("?&;") if "=" in found[0] else found[0][1:])
            return Suspect(view, found[0], f"{number} {sign} {_outline(url)}")
    if "?" in target and (added := _added_to(finder.url, url)):
        return Suspect(_VARIANT, "", re.sub(r"\d+", "", f"{added} {_outline(url)}"))
    if finder.is_view and re.search(r"[?\d]", target):
        return Suspect(_BEHIND_A_VIEW, "", re.sub(r"\d+", "", target))
    return None


def _is_version(url: str, listing: str) -> bool:
    """As /wiki/Tea/2 is, of those that /wiki/Tea/history lists."""
    page = listing.rstrip("/").rpartition("/")[0] + "/"
    return "?" not in listing and url.startswith(page) and bool(_VERSION.match(url, len(page)))


def _outline(url: str) -> str:
    """The URL's host, first folder, number of folders, and the names of its parameters."""
    *folders, _ = target_of(url).partition("?")[0].rstrip("/").split("/")
    names = sorted({name for name, _ in parameters_of(url)})
    return f"{origin_of(url).site} {folders[1:2]} {len(folders)} {names}"


def _added_to(base: str, url: str) -> list[tuple[str, str]]:
    """What `url` adds to the query of `base`, if that is all, and it chooses no other content."""
    own, others = set(parameters_of(url)), set(parameters_of(base))
    if url.partition("?")[0] != base.partition("?")[0] or not others < own:
        return []
    if not others and twin_key(base) == origin_of(base).site:
        return []  # Many sites have all their pages at `/?name=value`.
    added = sorted(own - others)
    return [] if any(_CHOOSES.fullmatch(name) for name, _ in added) else added


def confirmation(
    evidence: Evidence, found: Suspect, finder: LinkingPage, indexable: bool
) -> str | None:
    """Why the fetched page is a view, or None if it is not.

    `noindex` means nothing on a site that is not `indexable` at all, such as a staging site.
    """
    if found.is_sure:
        return "by its URL"
    url, page = evidence.asked.url, evidence.page or PageContent()
    said = page.identity
    if indexable and said.get("noindex"):
        return "as it is marked noindex"
    if found.view.needs == "noindex":
        return None
    same_path = url.partition("?")[0] == finder.url.partition("?")[0]
    if found.view.needs == "format":
        # An export may hold more than its page shows.
        adds = Counter(page.counts) - Counter(finder.counts)
        is_copy = same_path and not adds and "html" not in (evidence.answer.content_type or "html")
        return "with no more matches than the page that links to it" if is_copy else None
    # Many sites name their home page as every page's canonical, and have its title in every title.
    rearranges = found.view.needs == "title" and not _COMMAND.search(found.sign)
    if finder.is_start and not rearranges:
        return None
    canonical = said.get("canonical", url)
    if canonical != url and twin_key(canonical) == twin_key(finder.url) and not _turns(url, finder):
        return "as it names the page that links to it as canonical"
    has_title = same_path and finder.title and finder.title in (page.title or "")
    if found.view.needs == "title" and has_title and not _turns(url, finder):
        return "as it has the title of the page that links to it"
    return None


def _turns(url: str, finder: LinkingPage) -> bool:
    """Whether the link leads from a page to other content, such as the next part of a list."""
    return not finder.is_view and any(
        IDENTIFIER.fullmatch(name) or PAGINATION.fullmatch(name)
        for name, _ in set(parameters_of(url)) ^ set(parameters_of(finder.url))
    )
