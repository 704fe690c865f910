"""Items are plain dicts, shaped as `Row`. What else the pipelines need travels beside them."""

from dataclasses import dataclass, field

from spidersvc.content.page import PageContent
from spidersvc.journal.entries import Entry, Reading
from spidersvc.protocol.rows import Row


@dataclass(slots=True)
class Visit:
    """An entry on its way to the journal."""

    entry: Entry
    row: Row
    page: PageContent | None = None
    reading: Reading = field(default_factory=Reading)
    fetched: bool = True  # in this run; if not, the row comes from the journal

    def add_title(self, row: Row) -> None:
        if self.page:
            row["title"] = self.page.title

    def add_counts(self, row: Row) -> None:
        if self.page:
            tally = self.page
            row["words"], row["needs_scripts"] = tally.words, tally.needs_scripts
            row["count"], row["counts"] = sum(tally.counts.values()), tally.counts
            row["snippets"], row["highlights"] = tally.snippets, tally.highlights
            row["detail"] = tally.detail
            self.page = None
