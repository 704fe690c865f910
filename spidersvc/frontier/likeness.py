"""Which pages are worth comparing as possible stand-ins, and how many alike make a wall."""

import zlib
from collections import defaultdict
from collections.abc import Iterable

from spidersvc.evidence.page import SENDS_TO_LOG_IN, SHORT_WORDS, PageIdentity
from spidersvc.journal.entries import Entry
from spidersvc.journal.lookalikes import Lookalike
from spidersvc.judging.addresses import twin_key
from spidersvc.protocol.rows import Row
from spidersvc.protocol.urls import name_of, origin_of, target_of

# It takes this many unrelated URLs with one page; more if it is long or has a menu.
ENOUGH, ENOUGH_WITH_LINKS = 4, 10
ENOUGH_WITH_PROBE = 2  # if a made-up address gives that page too
_FOLDERS_FOR_ONE = 4
# Fewer words than this, with a match among them, are taken for a page.
_FEW_WORDS = 20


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


def is_empty(row: Row, said: PageIdentity) -> bool:
    return "empty" in said and not row["count"] and not row["missed"]


def _is_long_text(row: Row, said: PageIdentity) -> bool:
    """Long by its own words, and not by its menus."""
    is_long = (row["words"] or 0) > SHORT_WORDS
    return is_long and "bare" in said and said["likeness"] != SENDS_TO_LOG_IN


def likeness_of(entry: Entry, row: Row, said: PageIdentity) -> int | None:
    """The same for pages that may be one stand-in. None for a page that is taken for real."""
    is_real = row["count"] and ((row["words"] or 0) < _FEW_WORDS or _is_long_text(row, said))
    if "likeness" in said and not is_real:
        return said["likeness"]
    if has_moved(entry.url, shown_at := row["final_url"] or entry.url):
        # The query may name the page, or only where the visitor came from.
        address, _, query = shown_at.partition("?")
        return zlib.crc32(f"{address} {query and said.get('digest')}".encode())
    return None


def lookalike(entry: Entry, row: Row, said: PageIdentity) -> Lookalike | None:
    if row["outcome"] != "ok" or row["needs_scripts"]:
        return None
    likeness = likeness_of(entry, row, said)
    if likeness is None and "not_found" not in said and not is_empty(row, said):
        return None
    is_bare = "bare" in said and likeness == said["likeness"] and not _is_long_text(row, said)
    shown_at = row["final_url"] or entry.url
    return Lookalike(entry.url, shown_at, likeness, is_bare, said.get("not_found"))


def are_enough(pages: list[Lookalike]) -> bool:
    """Whether so many pages are alike that they are a wall."""
    shown_at = [page.shown_at for page in pages]
    if pages[0].bare:
        return unrelated(shown_at) >= ENOUGH
    if pages[0].not_found:
        return False  # Many a tag's page says "Nothing found".
    return unrelated(shown_at) >= ENOUGH_WITH_LINKS and "/" not in map(target_of, shown_at)


def need_probe(pages: list[Lookalike]) -> bool:
    """Whether pages that are alike could be a wall, but are too few to tell."""
    inner = [page.shown_at for page in pages if not is_home(page.shown_at)]
    if not pages[0].bare and len(inner) < len(pages):
        return False  # The site shows its home page for any address.
    is_open = pages[0].likeness != SENDS_TO_LOG_IN and not are_enough(pages)
    return is_open and unrelated(inner) >= ENOUGH_WITH_PROBE
