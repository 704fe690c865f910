"""A table in a workbook, within Excel's limits."""

from base64 import b64decode
from collections.abc import Iterable, Sequence
from io import BytesIO
from typing import Any, NamedTuple

from spidersvc.protocol.text import printable
from spidersvc.results.csvfiles import shortened

MAX_ROWS = 1_048_576
MAX_LINKS = 10_000  # Excel takes 65,530 a sheet, but each one is held in memory until the end
LONGEST_LINK = 2_000
_THUMBNAIL_ROW = 124  # pixels


class Link(NamedTuple):
    text: str
    target: str


class Marked(NamedTuple):
    text: str
    spans: list[tuple[int, int]]


class Thumbnail(NamedTuple):
    jpeg: str  # in Base64


Value = str | float | Link | Marked | Thumbnail | None


class Column(NamedTuple):
    title: str
    width: int = 11
    link: bool = False
    wrap: bool = False


class Sheet:
    """Rows go to disk as they come. Past Excel's last row they go on in "Name 2"."""

    def __init__(self, book: Any, name: str, columns: Sequence[Column]) -> None:
        self._book, self._name, self._columns = book, name, columns
        self._header = book.add_format(
            {"bold": True, "font_color": "#FFFFFF", "bg_color": "#1F4E79", "valign": "vcenter"}
        )
        self._wrapped = book.add_format({"text_wrap": True, "align": "left", "valign": "top"})
        self._mark = book.add_format({"bold": True, "font_color": "#B3261E"})
        self._parts = 0
        self._start()

    def _start(self) -> None:
        self._parts += 1
        name = self._name if self._parts == 1 else f"{self._name} {self._parts}"
        self._sheet = self._book.add_worksheet(name)
        self._row = self._links = 0
        self._sheet.freeze_panes(1, 1)
        for place, column in enumerate(self._columns):
            self._sheet.set_column(
                place, place, column.width, self._wrapped if column.wrap else None
            )
            self._sheet.write_string(0, place, _as_text(column.title), self._header)

    def add(self, values: Iterable[Value], more: Iterable[tuple[int, int]] = ()) -> None:
        """A row: its first cells in order, then numbers by their column."""
        if self._row + 1 == MAX_ROWS:
            self.finish()
            self._start()
        self._row += 1
        for place, value in enumerate(values):
            if isinstance(value, str):
                self._write_text(place, value, value if "#" not in value else "")
            elif isinstance(value, Link):
                self._write_text(place, *value)
            elif isinstance(value, Marked):
                self._write_marked(place, *value)
            elif isinstance(value, Thumbnail):
                self._insert(place, value)
            elif value is not None:
                self._sheet.write_number(self._row, place, value)
        for place, number in more:
            self._sheet.write_number(self._row, place, number)

    def _insert(self, place: int, thumbnail: Thumbnail) -> None:
        self._sheet.set_row_pixels(self._row, _THUMBNAIL_ROW)
        # With `object_position` 1, a filter hides it with its row.
        options = {"image_data": BytesIO(b64decode(thumbnail.jpeg)), "object_position": 1}
        self._sheet.insert_image(self._row, place, "picture.jpeg", options | {"y_offset": 2})

    def _write_marked(self, place: int, text: str, spans: list[tuple[int, int]]) -> None:
        start, end = spans[0] if spans else (0, 0)
        before, match, after = text[:start], text[start:end], text[end:]
        # XlsxWriter wants two parts at least, and does not escape all that it should in them.
        if match and (before or after) and _as_text(text) == text and "_x" not in text:
            parts = [part for part in (before, self._mark, match, after) if part]
            self._sheet.write_rich_string(self._row, place, *parts, self._wrapped)
        else:
            self._write_text(place, text, "")

    def _write_text(self, place: int, value: str, target: str) -> None:
        text = _as_text(value)
        if self._columns[place].link and self._links < MAX_LINKS and _is_plain_url(target):
            self._links += 1
            self._sheet.write_url(self._row, place, target, string=text)
        elif text:
            # Never `write`, which would make a formula of "=...".
            self._sheet.write_string(self._row, place, text)

    def finish(self) -> None:
        self._sheet.autofilter(0, 0, self._row, len(self._columns) - 1)


def _as_text(value: str) -> str:
    text = shortened(value if value.isprintable() else printable(value))
    # XlsxWriter takes "<r>...</r>" for markup of its own and would not escape it.
    return f"{text} " if text.startswith("<r>") and text.endswith("</r>") else text


def _is_plain_url(text: str) -> bool:
    """Excel calls a workbook damaged if it cannot parse one link, so odd URLs stay text."""
    return (
        text.startswith(("http://", "https://"))
        and len(text) <= LONGEST_LINK
        and text.isascii()
        and text.isprintable()
        and not any(character in text for character in ' "<>[]\\^`{|}@')
    )
