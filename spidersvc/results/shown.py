"""A possible passage is left out if another page of its site shows the same text."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import lru_cache

from spidersvc.protocol.explaining import unexplained
from spidersvc.results.repeats import Group, Repeats
from spidersvc.results.sites import site_name


def sites_showing(shown: Sequence[Repeats]) -> Callable[[str], set[str]]:
    """By a passage's `key_of`. Ask it only once all pages have been added."""

    @lru_cache(maxsize=10_000)
    def sites(key: str) -> set[str]:
        return set[str]().union(*(_sites(r.by_text[key]) for r in shown if key in r.by_text))

    return sites


def not_seen_elsewhere(possible: list[Group], seen: list[Group]) -> list[Group]:
    """One script may have the sentences of many pages. A word or two could be anything, though."""
    sentences = [group for group in possible if group.text.count(" ") >= 2 and not group.picture]
    shown, gone = _by_site(seen if sentences else []), set(map(id, sentences))
    for site, groups in _by_site(sentences).items():
        gone -= set(map(id, unexplained(groups, "\n".join(each.text for each in shown[site]))))
    return [group for group in possible if id(group) not in gone]


def _sites(group: Group) -> set[str]:
    return set(map(site_name, group.urls))


def _by_site(groups: list[Group]) -> defaultdict[str, list[Group]]:
    by_site = defaultdict(list)
    for group in groups:
        for site in _sites(group):
            by_site[site].append(group)
    return by_site
