"""One keyword's passages: each text once, with the pages that repeat it and the one to edit."""

import re
from bisect import bisect_left
from dataclasses import dataclass
from sys import intern
from typing import Any, NamedTuple

from spidersvc.protocol.passages import beginning

_MOST_PLACES = 5
_PAGED = re.compile(r"\?|/page/\d")
_ELLIPSES = tuple(dots + bracket for dots in ("…", "...") for bracket in ("", "]", ")"))


class Spot(NamedTuple):
    """A passage on one page, as in PagePassage."""

    page: str
    where: str
    prominence: int


@dataclass(slots=True)
class Group:
    text: str
    spans: list[tuple[int, int]]
    where: str  # on `page`
    page: str
    rank: int  # of `page`, as the one to edit
    occurrences: int
    urls: list[str]
    latest_where: str  # on the last of `urls`
    file: str  # on `page`
    picture: str  # the same
    spots: list[Spot]  # without those of excerpts that were merged into it


def key_of(passage: list[Any]) -> str:
    """A logo's text needs an edit of its own, even if a menu has the same words."""
    text, *_, possible, file, picture = passage
    if picture:  # One file may have many addresses.
        return f"picture {file and picture}\n{text}"
    return f"{file}\n{text}" if file and not possible else str(text)


class Repeats:
    def __init__(self) -> None:
        self.by_text: dict[str, Group] = {}

    def add(self, url: str, passages: list[list[Any]], most: int) -> bool:
        """Take a page's PagePassages, without their keyword. False if one found no room.

        The page to edit has the highest prominence. Of those, it has no query or page number, and
        then it was added first: it is nearest to the start.
        """
        by_text, is_plain, fits = self.by_text, not _PAGED.search(url), True
        for passage in passages:
            text, spans, where, occurrences, prominence, _, file, picture = passage
            rank, spot = 2 * prominence + is_plain, Spot(url, intern(where), prominence)
            if group := by_text.get(key := key_of(passage)):
                group.occurrences += occurrences
                group.spots.append(spot)
                if group.urls[-1] == url:
                    group.latest_where = _with_place(group.latest_where, where)
                else:
                    group.urls.append(url)
                    group.latest_where = where
                if rank > group.rank or group.page == url:
                    group.where, group.page = group.latest_where, url
                    if rank > group.rank:
                        group.file, group.picture = file, picture
                    group.rank = max(group.rank, rank)
            elif len(by_text) < most:
                by_text[key] = Group(
                    text, spans, where, url, rank, occurrences, [url], where, file, picture, [spot]
                )
            else:
                fits = False
        return fits

    def merged(self) -> list[Group]:
        """Those on most pages first. An archive's excerpt joins the sentence that it cuts short."""
        by_text = self.by_text
        cut = {t: start for t in by_text if t.endswith(_ELLIPSES) and (start := beginning(t))}
        wholes = sorted(by_text.keys() - cut.keys()) if cut else []
        for text, start in cut.items():
            place = bisect_left(wholes, start)
            if place < len(wholes) and wholes[place].startswith(start):
                whole, excerpt = by_text[wholes[place]], by_text.pop(text)
                whole.occurrences += excerpt.occurrences
                whole.urls = list(dict.fromkeys(whole.urls + excerpt.urls))
        return sorted(by_text.values(), key=lambda group: -len(group.urls))


def _with_place(places: str, another: str) -> str:
    """A running footer is on every page of a document, so only the first few are named."""
    named = list(dict.fromkeys([*places.split(", "), another]))
    return ", ".join(named if len(named) <= _MOST_PLACES else [*named[:_MOST_PLACES], "…"])
