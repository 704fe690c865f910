"""Families of URLs that software can make without end, and how much new each still brings."""

import re
from collections import Counter
from collections.abc import Callable, Iterable
from typing import Literal, NamedTuple

from spidersvc.judging import software
from spidersvc.judging.addresses import IDENTIFIER, PAGE_NUMBER, PAGINATION
from spidersvc.protocol.urls import origin_of, parameters_of, target_of

Kind = Literal["repeating path", "calendar", "set of filters", "path of filters", "set of copies"]
# After this many in a row that bring nothing new, a family is cut short.
PATIENCE: dict[Kind, int] = {
    "repeating path": 10,
    "calendar": 30,
    "set of filters": 30,
    "path of filters": 30,
    "set of copies": 30,
}
DOMINANT_FROM = 100  # URLs

_DATES = re.compile(software.DATES, re.IGNORECASE)
_NO_FILTERS = re.compile(software.NO_FILTERS)
_SEVERAL_VALUES = re.compile(r"[,|]|%2C|%7C", re.IGNORECASE)
_FILTERS_IN_PATH = 3  # With fewer, /docs/v2/install would pass for a combination.
_SPECIAL = re.compile(r"[.*+?^$|()\[\]{}\\]")


class Family(NamedTuple):
    kind: Kind
    host: str
    pattern: str  # for `exclude`


def _escaped(text: str) -> str:
    return _SPECIAL.sub(r"\\\g<0>", text)


def family_of(url: str) -> Family | None:
    target = target_of(url)
    path, _, query = target.partition("?")
    if query and _NO_FILTERS.search(target):
        return None
    segments = path.strip("/").split("/")
    if len(set(segments)) < len(segments):
        counted = Counter(each for each in segments if each and not each.isdecimal())
        for name, times in counted.most_common(1):
            if times > 1:
                pattern = f"/{_escaped(name)}/(.*/)?{_escaped(name)}([/?]|$)"
                return Family("repeating path", origin_of(url).site, pattern)
    if _DATES.search(target):
        shape = re.sub(r"\d+", r"\\d+", _escaped(path))
        return Family("calendar", origin_of(url).site, shape + (r"\?" if query else "$"))
    chosen = [each for each in parameters_of(url) if not PAGINATION.fullmatch(each[0])]
    free = [(name, value) for name, value in chosen if not IDENTIFIER.fullmatch(name)]
    if len(free) > 1 or len(chosen) > 2 or (free and _SEVERAL_VALUES.search(free[0][1])):
        several = r"\?.*([&;,|]|%2C|%7C)"
        return Family("set of filters", origin_of(url).site, _escaped(path) + several)
    if free:
        pattern = rf"{_escaped(path)}\?(.*&)?{_escaped(free[0][0])}\b"
        return Family("set of copies", origin_of(url).site, pattern)
    return None


def filters_in_path(url: str, is_nearer: Callable[[str], bool]) -> Family | None:
    """As in /shop/red/small/wool/, where /shop/red/, /shop/small/ and /shop/wool/ are nearer.

    A filter may also be a name and a value, as in /shop/colour/red/size/s/cloth/wool/.
    """
    path = target_of(url).partition("?")[0]
    segments = PAGE_NUMBER.sub("", path).strip("/").split("/")
    if len(segments) < _FILTERS_IN_PATH or "." in segments[-1]:
        return None
    origin, end = origin_of(url), "/" * path.endswith("/")
    for width in (2,) if segments[-1].isdecimal() else (1, 2):
        for place in range(min(len(segments) - _FILTERS_IN_PATH * width, 3) + 1):
            if (len(segments) - place) % width:
                continue
            root = "/".join(["", *segments[:place], ""])
            filters = [
                "/".join(segments[at : at + width]) for at in range(place, len(segments), width)
            ]
            if all(is_nearer(origin.text + root + each + end) for each in reversed(filters)):
                two = "[^/]+/" * (_FILTERS_IN_PATH - 1) * width
                return Family("path of filters", origin.site, f"//[^/]+{_escaped(root)}{two}[^/?]")
    return None


def breeds(family: Family, found_on: str) -> bool:
    """Whether the URL comes from its own family. Only that can go on without end."""
    if family.kind in ("repeating path", "path of filters"):
        return True
    if family.kind == "set of copies":
        return "?" in found_on
    other = family_of(found_on)
    if family.kind == "calendar":
        return other is not None and other.kind == "calendar"
    path = _escaped(target_of(found_on).partition("?")[0])
    return "?" in found_on and family.pattern.startswith(rf"{path}\?")


class FamilyCounts:
    """Counts fetched URLs by family, to notice when one makes up most of a crawl."""

    def __init__(self, urls: Iterable[str] = ()) -> None:
        self._patterns: Counter[str] = Counter()
        self._largest, self._all = "", 0
        for url in urls:
            self.add(family_of(url))

    def add(self, family: Family | None) -> None:
        self._all += 1
        if family:
            self._patterns[family.pattern] += 1
            if self._patterns[family.pattern] > self._patterns[self._largest]:
                self._largest = family.pattern

    def dominant(self) -> tuple[str, int] | None:
        """The family's pattern for `exclude`, and its number of URLs."""
        size = self._patterns[self._largest]
        return (self._largest, size) if size >= DOMINANT_FROM and 2 * size > self._all else None
