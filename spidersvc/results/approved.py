"""What a job's approvals cover, grouped for its lists; and approvals.csv."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any, BinaryIO, NamedTuple

from spidersvc.protocol.approvals import Approval
from spidersvc.results.csvfiles import CsvFile
from spidersvc.results.repeats import Group, Repeats, key_of


class Terms(NamedTuple):
    """A text has a line of its own for each of these."""

    covering: tuple[Approval, ...]
    on: str  # as in the column approved_on
    possible: bool


def reasons_of(covering: Iterable[Approval]) -> str:
    return "; ".join(dict.fromkeys(each.reason for each in covering))


def write_approvals(file: BinaryIO, approvals: Iterable[Approval]) -> None:
    """In the form that `approvals_file` reads."""
    table = CsvFile(file, Approval._fields)
    for each in approvals:
        table.write(each)


class ApprovedRepeats:
    """One keyword's approved passages. Those that were seen shown are added first."""

    def __init__(self, most: int) -> None:
        self.texts: dict[str, bool] = {}  # by `key_of`: whether it is only possible
        self.counted = 0  # of the listed matches, those that are in the rows' counts
        self._by_terms: dict[Terms, Repeats] = defaultdict(Repeats)
        self._room = most

    def add(self, url: str, passages: list[list[Any]], possible: bool) -> bool:
        """Each has its fields, approvals and counted matches. False if one found no room."""
        all_fit = True
        for fields, stored, counted in passages:
            if self.texts.get(key := key_of(fields), possible) != possible:
                continue
            covering = tuple(map(Approval._make, stored))
            # When its line is given back, it must cover no page that these approvals do not.
            limits = {each.url for each in covering if each.url}
            on = url.replace("*", "%2A") if len(limits) > 1 else "".join(limits)
            repeats = self._by_terms[Terms(covering, on, possible)]
            most = len(repeats.by_text) + self._room
            if repeats.add(url, [fields], most):
                self.texts[key], self._room = possible, most - len(repeats.by_text)
                self.counted += counted
            else:
                all_fit = False
        return all_fit

    def merged(self) -> Iterator[tuple[Group, Terms]]:
        for terms, repeats in self._by_terms.items():
            for group in repeats.merged():
                group.urls = list(dict.fromkeys(group.urls))
                yield group, terms
