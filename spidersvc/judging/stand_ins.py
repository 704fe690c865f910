"""Stand-ins: pages that a site gives in the place of others, which only comparing reveals.

There are three rules. Unrelated URLs show one short page; they redirect to one page; or they show
the "not found" page that a made-up address gives too.
"""

import zlib
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from spidersvc.evidence.fetch import Evidence
from spidersvc.evidence.page import SHORT_WORDS
from spidersvc.judging.addresses import twin_key
from spidersvc.judging.rules import Judgement
from spidersvc.judging.walls import is_log_in_form
from spidersvc.protocol.urls import name_of, origin_of, target_of

# It takes this many unrelated URLs with one page; more if it is long or has a menu.
ENOUGH, _ENOUGH_WITH_MENU = 4, 10
ENOUGH_WITH_PROBE = 2  # if a made-up address gives that page too
_FOLDERS_FOR_ONE = 4
_A_LINE = 20  # words


class Lookalike(NamedTuple):
    """A page that is worth comparing with the others of its site."""

    url: str
    shown_at: str  # after any redirects
    # As in evidence.page.PageIdentity:
    likeness: int | None
    bare: bool
    not_found: int | None


def lookalike(evidence: Evidence, judgement: Judgement) -> Lookalike | None:
    page, url = evidence.page, evidence.asked.url
    if not page or judgement.outcome != "ok" or is_log_in_form(evidence):
        return None
    said, shown_at = page.identity, evidence.answer.url or url
    # With a match, a mere line and a long text without menus are taken for real pages.
    is_long_text = page.words > SHORT_WORDS and "bare" in said
    is_real = page.counts and (page.words < _A_LINE or is_long_text)
    likeness = None if is_real else said.get("likeness")
    is_bare = likeness is not None and "bare" in said and not is_long_text
    if likeness is None and has_moved(url, shown_at):
        # The query may name the page, or only where the visitor came from.
        address, _, query = shown_at.partition("?")
        likeness = zlib.crc32(f"{address} {query and said.get('digest')}".encode())
    if likeness is None and "not_found" not in said and not is_empty(evidence):
        return None
    return Lookalike(url, shown_at, likeness, is_bare, said.get("not_found"))


def is_empty(evidence: Evidence) -> bool:
    page = evidence.page
    return bool(page and "empty" in page.identity and not (page.counts or page.unread))


def are_one_wall(pages: list[Lookalike], made_up: Iterable[Evidence] = ()) -> bool:
    """For pages with one likeness. `made_up` is what addresses that cannot exist have given."""
    first, shown_at = pages[0], [page.shown_at for page in pages]
    if any(each.identity.get("likeness") == first.likeness for each in made_up):
        return may_be_one_wall(pages)
    if first.bare:
        return unrelated(shown_at) >= ENOUGH
    # Many a tag's page says "Nothing found".
    return not first.not_found and may_be_one_wall(pages, _ENOUGH_WITH_MENU)


def may_be_one_wall(pages: list[Lookalike], least: int = ENOUGH_WITH_PROBE) -> bool:
    inner = [page.shown_at for page in pages if not is_home(page.shown_at)]
    # If a home page with a menu is among them, the site shows that for any address.
    return (pages[0].bare or len(inner) == len(pages)) and unrelated(inner) >= least


def are_diverted(
    urls: list[str], detours: list[str], target: str, is_bare: bool, other_pages: int
) -> bool:
    """For URLs that redirect to one page. `detours` are those that do so only for now.

    A real move is permanent, and leaves most of a site where it is.
    """
    if unrelated(detours) >= (ENOUGH if is_bare and not is_home(target) else _ENOUGH_WITH_MENU):
        return True
    return other_pages < unrelated(urls) // (ENOUGH if is_home(target) else _ENOUGH_WITH_MENU)


def is_not_found_page(page: Lookalike, made_up: Iterable[Evidence]) -> bool:
    # A site may show its home page for any address, and that may speak of a 404.
    return target_of(page.shown_at) != "/" and any(
        each.identity.get("not_found") == page.not_found
        or (each.redirect and each.redirect.url == page.url)
        for each in made_up
    )


def unrelated(urls: Iterable[str]) -> int:
    """URLs with one name are related, unless only their queries could tell them apart.

    But a name that is in many folders, as in /tea/overview, says little about its page.
    """
    queries: defaultdict[str, set[str]] = defaultdict(set)
    paths: defaultdict[str, set[str]] = defaultdict(set)
    for url in urls:
        path, _, query = target_of(url).partition("?")
        queries[name_of(url)].add(query)
        paths[name_of(url)].add(path)
    return sum(
        max(1 if "" in each else len(each), len(paths[name]) // _FOLDERS_FOR_ONE)
        for name, each in queries.items()
    )


def is_home(url: str) -> bool:
    return twin_key(url) == origin_of(url).site


def has_moved(url: str, shown_at: str) -> bool:
    """A redirect that keeps the name, as to https or another folder, leads to the same page."""
    return shown_at != url and name_of(shown_at) != name_of(url)
