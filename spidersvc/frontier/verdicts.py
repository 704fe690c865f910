"""Rows that comparing pages may change, and the changes themselves.

Such a row is held in the journal as it was read. A verdict is a note on its entry, so that a site
can be traced and judged again without a request.
"""

from typing import Any, cast

from spidersvc.journal.database import Journal
from spidersvc.journal.entries import Entry, Note
from spidersvc.protocol.rows import BLANK_ROW, Row

_COUNTED = ("words", "count", "counts", "snippets", "highlights", "needs_scripts")
_SAID = ("outcome", "detail", "same_as", "missed")


def with_verdict(row: Row, note: Note) -> Row:
    if "outcome" not in note:
        return row
    blank = {} if note["outcome"] == "ok" else {name: BLANK_ROW[name] for name in _COUNTED}
    return cast(Row, {**row, **blank, **{name: note.get(name) for name in _SAID}})


class Verdicts:
    def __init__(self, journal: Journal) -> None:
        self._urls, self._rows, self._readings = journal.urls, journal.rows, journal.readings

    def as_read(self, entry: Entry) -> Row | None:
        """The row of a fetched entry, before any verdict."""
        return self._readings.held_row(entry) or self._rows.of(entry)

    def give(self, entry: Entry, verdict: Note) -> None:
        """A row that is already listed is changed where it is."""
        note = entry.note
        note.pop("same_as", None)  # of an earlier verdict
        self._urls.set_note(entry, note | verdict)
        if listed := self._rows.of(entry):
            if not self._readings.held_row(entry):
                self._readings.hold(entry, listed)
            self._rows.replace(entry, listed, with_verdict(listed, verdict))

    def take_back(self, entry: Entry) -> None:
        """Make the listed row of a page what it was before its verdict."""
        if (read := self._readings.held_row(entry)) and (listed := self._rows.of(entry)):
            before = {name: cast(dict[str, Any], read)[name] for name in (*_COUNTED, *_SAID)}
            self._rows.replace(entry, listed, cast(Row, {**listed, **before}))
            self._readings.release(entry)
