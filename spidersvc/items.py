"""The one kind of item: a URL's row, on its way from the spider to the journal."""

from collections.abc import Mapping
from typing import Any

from scrapy import Request
from scrapy.http import Response

from spidersvc.journal.entries import Entry, Reading


class PageItem(dict[str, Any]):
    """Its keys are the row's fields (`protocol.rows.Row`), and they are all that feeds see."""

    __slots__ = (
        "dropped",
        "entry",
        "fetched",
        "followed",
        "only_followed",
        "page",
        "reading",
        "request",
        "served",
    )

    def __init__(
        self,
        entry: Entry,
        row: Mapping[str, Any],
        page: Response | None = None,
        fetched: bool = True,
        request: Request | None = None,
    ) -> None:
        super().__init__(row)
        self.entry = entry
        self.request = request  # the last one that was made for it
        self.page = page  # the answer, if it has a body to count in
        self.served: Response | None = None  # the answer, if `page` is an archive's rendering of it
        self.fetched = fetched  # just now; if not, the row was made from the journal
        self.reading = Reading()  # where the URL leads
        # What users' own spider code has decided: the links that it wants followed, with their
        # texts; whether the page's other links are left out; whether feeds are to get no row.
        self.followed: dict[str, str] = {}
        self.only_followed = False
        self.dropped = False

    def set_fields(self, fields: Mapping[str, Any]) -> None:
        """Take the fields of another item, which users' code has put in the place of this one."""
        self.clear()
        self.update(fields)

    def __reduce__(self) -> tuple[type, tuple[dict[str, Any]]]:
        """A copy or a pickle has the fields alone."""
        return dict, (dict(self),)
