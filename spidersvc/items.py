"""The one kind of item: a URL's row, on its way from the spider to the journal."""

from collections.abc import Mapping
from typing import Any

from scrapy import Request
from scrapy.http import Response

from spidersvc.evidence.fetch import Evidence, Failure
from spidersvc.journal.entries import Entry, Visit
from spidersvc.judging.page import judge
from spidersvc.protocol.rows import Row


class PageItem(dict[str, Any]):
    """Its keys are the row's fields (`protocol.rows.Row`), and they are all that feeds see.

    They follow from its evidence, to which each step adds. Until it is read, they tell of a gap.
    """

    def __init__(
        self, entry: Entry, source: Evidence | Row, request: Request | None = None
    ) -> None:
        """From the evidence of a fetch that has just ended, or from a row out of the journal."""
        self.entry = entry
        self.request = request  # the last one that was made for it
        self.page: Response | None = None  # the answer, if it has a body to read
        self.served: Response | None = None  # the answer, if `page` is an archive's rendering of it
        self.fetched = isinstance(source, Evidence)
        if isinstance(source, Evidence):
            self._judge(source)
        else:
            self.update(source)
        # What users' own spider code has decided: the links that it wants followed, with their
        # texts; whether the page's other links are left out; whether feeds are to get no row.
        self.followed: dict[str, str] = {}
        self.only_followed = False
        self.dropped = False

    @property
    def evidence(self) -> Evidence:
        return self.visit.evidence

    def add(self, **evidence: Any) -> None:
        self._judge(self.evidence._replace(**evidence))

    def fail(self, cause: str) -> None:
        """After an exception, what was counted stays, and the rest is a gap."""
        is_counted = self.visit.judgement.outcome == "ok"
        self.add(failure=Failure("interrupted" if is_counted else "unread", cause))

    def keep_own_fields(self) -> None:
        """Have what users' code has set outlast our later steps, and be in a corrected row."""
        if self != (made := self._made):
            self.add(added={k: v for k, v in self.items() if k not in made or made.get(k) != v})

    def _judge(self, evidence: Evidence) -> None:
        visit = Visit(self.entry, evidence, judge(evidence))
        self._made = self.entry.row(visit.judgement, evidence)
        self.update(self._made)
        self.visit = visit

    def set_fields(self, fields: Mapping[str, Any]) -> None:
        """Take the fields of another item, which users' code has put in the place of this one."""
        self.clear()
        self.update(fields)

    def __reduce__(self) -> tuple[type, tuple[dict[str, Any]]]:
        """A copy or a pickle has the fields alone."""
        return dict, (dict(self),)
