"""For `check_assets`: the images, scripts and the like to ask for, and the anchors that fail."""

from collections.abc import Iterator
from functools import lru_cache
from urllib.parse import unquote

from spidersvc.frontier.scope import Scope
from spidersvc.frontier.sites import Sites
from spidersvc.journal.database import Journal
from spidersvc.journal.entries import Found, State, packed
from spidersvc.journal.judgements import chain, visit_at
from spidersvc.judging.addresses import plain
from spidersvc.protocol.urls import checked, origin_of

NO_SUCH_ANCHOR = "The page has no such anchor."
# Most assets are on the last page too. Remembering them saves most writes.
_REMEMBERED = 20_000
_NO_PAGES = ("duplicate", "view", "stand_in", "only_empty", "not_found_page")  # rules


def assets_to_check(
    journal: Journal, scope: Scope, sites: Sites, check_external: bool
) -> Iterator[Found]:
    """Each with the nearest page that loads it. Those of other hosts need `check_external`."""
    seen: set[str] = set()
    for page, site, depth, content in journal.evidence.pages(without=_NO_PAGES):
        if len(seen) > _REMEMBERED:
            seen.clear()
        for written, kind, _ in content.assets:
            if kind == "anchor" or written in seen:
                continue
            try:
                origin = origin_of(url := checked(written))
            except ValueError:
                continue
            is_own = origin.site == origin_of(page).site or scope.owner(url, sites[site])
            if (is_own or check_external) and not scope.excludes(url) and not scope.action_in(url):
                seen.add(written)
                note = packed({"kind": kind})
                yield Found(url, 0, origin.host, State.QUEUED, depth + 1, 0, page, note)


def _anchors_of(journal: Journal, url: str) -> set[str] | None:
    """None unless the URL is a web page that was read in full, its scripts included."""
    if not (visit := visit_at(journal, url)) or not (page := visit.evidence.page):
        return None
    is_whole = not visit.judgement.rule and visit.final_judgement.rule in (None, "duplicate")
    is_html = "html" in (visit.evidence.answer.content_type or "")
    has_run = visit.evidence.rendering or not page.scripts
    return set(page.anchors) if is_whole and is_html and has_run else None


def dead_anchors(journal: Journal) -> Iterator[str]:
    """The URL of each link to an anchor that its target page lacks."""

    @lru_cache(maxsize=2000)
    def anchors(url: str) -> set[str] | None:
        found = _anchors_of(journal, chain(journal, url)[-1])
        return anchors(page) if found is None and (page := plain(url, ())) != url else found

    for *_, content in journal.evidence.pages(without=_NO_PAGES):
        for url, kind, _ in content.assets:
            target, _, name = url.partition("#")
            there = anchors(target) if kind == "anchor" else None
            if there is not None and name not in there and unquote(name) not in there:
                yield url
