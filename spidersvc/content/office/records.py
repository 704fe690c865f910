"""What office-oxide passes over in .xls and .ppt files. Both are series of numbered records.

The numbers and layouts are those of Microsoft's specifications, [MS-XLS] and [MS-PPT].
"""

import re
import struct
from collections.abc import Iterator

from spidersvc.content.extract import Extract, within
from spidersvc.content.office.package import EMBEDDED
from spidersvc.content.text import BLOCK_END

_SHEET, _OBJECT, _TEXT_OBJECT, _CONTINUE, _CHART_TEXT = 0x85, 0x5D, 0x1B6, 0x3C, 0x100D
_MARGINS = {0x14: "header", 0x15: "footer"}
_COMMENT_OBJECT = b"\x19\x00"
# In a header, these start its left, centre and right part; the others set fonts and insert fields.
_MARGIN_CODE = re.compile(r'&(?:(&)|([LCR])|"[^"]*"|K.{6}|\d+|.)')

_SLIDE, _NOTES, _TAG_DATA, _COMMENT = 1006, 1008, 5003, 12000
_EMBEDDED_FILE = 4113
_SHAPE, _PLACEHOLDER, _WIDE_TEXT, _NARROW_TEXT, _STRING = 0xF004, 3011, 4000, 4008, 4026


def add_from_workbook(extract: Extract, stream: bytes) -> None:
    """Headers, footers, text boxes and the titles of charts."""
    sheets: dict[int, str] = {}
    where, is_comment, awaited, box = "text", False, 0, ""
    position = 0
    while position + 4 <= len(stream):
        kind, size = struct.unpack_from("<HH", stream, position)
        data = stream[position + 4 : position + 4 + size]
        where = sheets.get(position, where)
        position += 4 + size
        if kind == _SHEET:
            sheets[int.from_bytes(data[:4], "little")] = f"sheet {_string(data[7:])}"
        elif kind in _MARGINS:
            text = _MARGIN_CODE.sub(lambda c: c[1] or BLOCK_END * bool(c[2]), _string(data[2:]))
            extract.add(within(where, _MARGINS[kind]), text)
        elif kind == _CHART_TEXT:
            extract.add("chart", _string(data[3:]))
        elif kind == _OBJECT:
            is_comment = data[4:6] == _COMMENT_OBJECT
        elif kind == _TEXT_OBJECT and not is_comment:
            awaited, box = int.from_bytes(data[10:12], "little"), ""
        elif kind == _CONTINUE and awaited > 0:
            box += (text := _string(data))
            awaited -= len(text.encode("utf-16-le")) // 2
            if awaited <= 0:
                extract.add(where, box.replace("\n", BLOCK_END))


def _string(data: bytes) -> str:
    """The first byte tells the width of the characters."""
    return data[1:].decode("utf-16-le" if data[:1] == b"\1" else "latin-1", "replace")


def add_from_presentation(extract: Extract, stream: bytes) -> None:
    """Comments, and the text boxes of notes pages."""
    slides = 0
    for kind, _, data in _records(memoryview(stream)):
        slides += kind == _SLIDE
        if kind == _EMBEDDED_FILE:
            extract.unread = EMBEDDED
        if kind == _SLIDE:
            for comment in _find(data, _COMMENT):
                for inner, instance, text in _records(comment):
                    if (inner, instance) == (_STRING, 1):
                        extract.add(f"slide {slides}, comment", _text(inner, text))
        elif kind == _NOTES:
            for shape in _find(data, _SHAPE):
                if not any(_find(shape, _PLACEHOLDER)):
                    for inner in (_WIDE_TEXT, _NARROW_TEXT):
                        for text in _find(shape, inner):
                            extract.add("notes", _text(inner, text))


def _text(kind: int, data: memoryview) -> str:
    text = str(data, "latin-1" if kind == _NARROW_TEXT else "utf-16-le", "replace")
    return text.replace("\r", BLOCK_END)


def _records(data: memoryview) -> Iterator[tuple[int, int, memoryview]]:
    """The kind, instance and content of each. One that holds other records has no instance."""
    position = 0
    while position + 8 <= len(data):
        flags, kind, size = struct.unpack_from("<HHI", data, position)
        holds_records = flags & 0xF == 0xF or kind == _TAG_DATA
        yield kind, -1 if holds_records else flags >> 4, data[position + 8 : position + 8 + size]
        position += 8 + size


def _find(data: memoryview, wanted: int) -> Iterator[memoryview]:
    for kind, instance, content in _records(data):
        if kind == wanted:
            yield content
        elif instance < 0:
            yield from _find(content, wanted)
