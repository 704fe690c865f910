"""places.csv: a line for each page on which a passage has to be edited."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache

from spidersvc.protocol.passages import AS_HEADLINE, AS_TEXT, SURROUNDINGS
from spidersvc.results.repeats import Group, Spot
from spidersvc.results.sites import site_name
from spidersvc.results.wording import readable

COLUMNS = ("keyword", "passage", "where", "page", "section", "link")
_TYPED_AT_MOST = 25  # On more pages of one site than this, a text comes from a template.
_LATER_PAGE = re.compile(r"/page/\d|[?&]paged?=\d")


@lru_cache(maxsize=4096)
def section_of(url: str) -> str:
    """Its first folder, like /news/. A page at the top of its site has /."""
    folders = url.partition("#")[0].partition("?")[0].split("/")[3:-1]
    return f"/{readable(folders[0])}/" if folders else "/"


def places_of(group: Group, pages_read: int) -> list[Spot]:
    """Where it is written, as far as the pages show. If in doubt, a page is a place."""
    if len(group.urls) == 1 or group.file:
        return [Spot(group.page, group.where, 0)]
    by_site = defaultdict(list)
    for spot in group.spots:
        by_site[site_name(spot.page)].append(spot)
    places: dict[str, Spot] = {}
    for of_site in by_site.values():
        for spot in _on_one_site(of_site, pages_read):
            places.setdefault(spot.page, spot)
    return list(places.values())


def _on_one_site(spots: list[Spot], pages_read: int) -> Iterator[Spot]:
    best = max(spots, key=lambda spot: (spot.prominence, not _LATER_PAGE.search(spot.page)))
    by_where = defaultdict(list)
    for spot in sorted(spots, key=lambda spot: spot is not best):
        if spot is best or not _quotes(spot, best):
            by_where[spot.where].append(spot)
    for where, alike in by_where.items():
        on_most = len(alike) > max(3, pages_read / 2)
        if where == "menu" and best.prominence >= AS_HEADLINE and len(alike) <= pages_read / 2:
            continue  # "Next post", or a trail of breadcrumbs
        is_shared = where in SURROUNDINGS or on_most or len(alike) > _TYPED_AT_MOST
        yield from alike[:1] if is_shared else alike


def _quotes(spot: Spot, source: Spot) -> bool:
    """Whether it only repeats what is written at `source`, as a list of posts does."""
    if source.prominence < AS_TEXT:
        return False
    if spot.where in ("link", "sidebar"):
        return source.prominence >= AS_HEADLINE
    # A document's passages have no prominence.
    is_teaser = 0 < spot.prominence < AS_TEXT and spot.where not in SURROUNDINGS
    return is_teaser or bool(_LATER_PAGE.search(spot.page))
