"""Word and Excel files, and the old PowerPoint's, through office-oxide's tree of their content.

The tree takes 2.3 kB for a cell. python-calamine 0.12 takes 160 bytes, but gives no headers,
footers, comments or text boxes, and 0.5 for a cell that shows 50%.
"""

import re
from typing import Any

from office_oxide import Document as OfficeFile
from office_oxide import OfficeOxideError

from spidersvc.content.errors import Unreadable
from spidersvc.content.extract import MASTER, Extract, within
from spidersvc.content.office.cells import apply_formats
from spidersvc.content.text import BLOCK_END

Node = dict[str, Any]

# Text that office-oxide inserts itself, and that is not in the document.
_SHORTENED = re.compile(r"\[\d+ of \d+ rows not shown.*\]")
_PAGE_FIELD = re.compile(r"&\[\w+\]")
_LINES = str.maketrans("\t\n", BLOCK_END * 2)


def extract_with_oxide(data: bytes, extension: Any, date1904: bool = False) -> Extract:
    """Without a workbook's charts, or the cells of an .xls. `date1904` is the workbook's epoch."""
    try:
        file = OfficeFile.from_bytes(data, extension)
        tree = file.to_ir()
    except OfficeOxideError as error:
        if "password" in str(error) or "encrypted" in str(error):
            raise Unreadable("The document is locked with a password.") from None
        raise Unreadable(f"The document is damaged, or older than Office 97: {error}") from None
    metadata, sections = tree["metadata"], tree["sections"]
    extract = Extract()
    # For want of a title, the library gives the first heading or the first sheet's name.
    if not sections or metadata.get("title") != sections[0].get("title"):
        extract.title = metadata.get("title")
    if metadata.get("text_truncated"):
        extract.unread = "The document is too large or damaged to be counted to its end."
    for number, section in enumerate(sections, 1):
        if extension == "ppt":
            is_master = number == len(sections) and section.get("title") == "Slide Master"
            _add_section(extract, section, MASTER if is_master else f"slide {number}")
        elif extension.startswith("doc"):
            _add_section(extract, section, "text")
        elif section.get("sheet_kind") in (None, "chart"):  # None is the charts of all worksheets.
            extract.add("chart", section["title"] if section.get("sheet_kind") else "")
        elif extension == "xlsx" and any(map(_tells_of_more_rows, section["elements"])):
            _add_long_sheet(extract, sections, number - 1, file.plain_text())
        else:
            _add_sheet(extract, section, extension, date1904)
    return extract


def _add_sheet(extract: Extract, sheet: Node, extension: str, date1904: bool) -> None:
    sheet["elements"] = [node for node in sheet["elements"] if not _tells_of_more_rows(node)]
    for table in [node for node in sheet["elements"] if node["type"] == "table"]:
        if extension == "xls":
            _add(Extract(labels=extract.labels), table, "text")  # Only for its links.
            sheet["elements"].remove(table)
        else:
            apply_formats(table, date1904)
    extract.add(where := f"sheet {sheet['title']}", sheet["title"])
    _add_section(extract, sheet, where)


def _tells_of_more_rows(node: Node) -> bool:
    return bool(_SHORTENED.fullmatch(_line(node)))


def _add_section(extract: Extract, section: Node, where: str) -> None:
    _add(extract, section["elements"], where)
    for key, value in section.items():
        if value and key.endswith(("header", "footer")):
            margin, place = Extract(labels=extract.labels), within(where, key.rpartition("_")[2])
            _add(margin, value, place)
            text = "".join(block for blocks in margin.blocks.values() for block in blocks)
            extract.add_once(place, _PAGE_FIELD.sub("", text).translate(_LINES))
    _add(extract, section.get("speaker_notes"), within(where, "notes"))


def _add(extract: Extract, node: Any, where: str) -> None:
    if isinstance(node, list):
        for child in node:
            _add(extract, child, where)
    if not isinstance(node, dict):
        return
    kind = node.get("type")
    extract.label("alt", node.get("alt_text"))
    if kind in ("paragraph", "heading"):
        extract.add("heading" if (kind, where) == ("heading", "text") else where, _line(node))
        for target in dict.fromkeys(run.get("hyperlink") for run in node.get("content", ())):
            extract.label("link target", target)
        return
    if kind in ("footnote", "endnote"):
        is_comment = node.get("author") or "comment" in (node.get("marker") or "").lower()
        where = within(where, "comment" if is_comment or where != "text" else "footnote")
    for key in ("content", "rows", "cells", "items", "nested", "caption"):
        if isinstance(child := node.get(key), str):
            extract.add(where, child)
        else:
            _add(extract, child, where)


def _line(node: Node) -> str:
    runs = node.get("content", ()) if node["type"] in ("paragraph", "heading") else ()
    return "".join(" " if run["type"] == "line_break" else run.get("text", "") for run in runs)


def _add_long_sheet(extract: Extract, sections: list[Node], index: int, plain: str) -> None:
    """The tree stops at 10,000 rows. The plain text has them all, each sheet after its name."""
    plain, start = f"\n\n{plain}\n", -1
    for section in sections[: index + 1]:
        start = plain.index(f"\n\n{section['title']}\n", start + 1)
    end = len(plain)
    for following in sections[index + 1 : index + 2]:
        first = (
            following["title"] if following.get("sheet_kind") else _line(following["elements"][1])
        )
        end = plain.index(f"\n\n{first}\n", start + 1)
    text, sheet = plain[start:end], sections[index]
    for node in sheet["elements"]:
        if marker := node.get("marker"):
            text = text.replace(f"\n{marker}: ", "\n", 1)
    extract.add(f"sheet {sheet['title']}", _PAGE_FIELD.sub("", text).translate(_LINES))
