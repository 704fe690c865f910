"""The old .doc, .ppt and .xls, through office-oxide and xlrd.

These libraries pass over some parts, such as WordArt and a sheet's headers. So the file's bytes are
searched as well, and a keyword that is there more often than in what was read makes it a gap.
"""

import re
from contextlib import suppress
from io import BytesIO
from typing import Any, Literal

from office_oxide import Document, OfficeOxideError
from olefile import OleFileIO
from xlrd import XLRDError

from spidersvc.content.criteria import Criteria
from spidersvc.content.doubts import occurs_more
from spidersvc.content.errors import NotText, UnknownFormat, Unreadable
from spidersvc.content.extract import MASTER, Extract, within
from spidersvc.content.office.excel import extract_xls
from spidersvc.content.office.package import EMBEDDED, LOCKED, UNKNOWN
from spidersvc.content.properties import of_ole
from spidersvc.content.text import BLOCK_END

_PASSED_OVER = (
    "A keyword is in a part of this old format that is not counted, such as a sheet's header, "
    "WordArt or deleted text."
)
_INSTALLER = re.compile("000C108[246]-")
_EMBEDDED_IN_SLIDES = re.compile(rb"[\0\x10]\0\x11\x10")  # how the record ExOleObjStg starts
_STREAMS = ("WordDocument", "0Table", "1Table", "Data", "Workbook", "PowerPoint Document")
# Text of one byte a letter follows a zero, and has only those control codes that Word uses.
_NARROW_TEXT = re.compile(rb"\0([^\0\x0f-\x12\x16-\x1d]+)")
_AFTER_DROP_CAP = re.compile(r"(?<=\b\w)\r")
_NUMBERING = re.compile(r"\b[^\W\d_]{2,} (?=[\0-\x08])")  # The code stands for the number.
_LINK = re.compile(r'(?:https?://|mailto:)[^\s"\0]+')


def extract_binary(data: bytes, criteria: Criteria) -> Extract:
    file = OleFileIO(BytesIO(data))
    if file.exists("EncryptedPackage"):  # This is how the new formats are locked.
        raise Unreadable(LOCKED)
    streams = {name: file.openstream(name).read() for name in _STREAMS if file.exists(name)}
    try:
        if "WordDocument" in streams or "PowerPoint Document" in streams:
            extract = _with_oxide(data, "doc" if "WordDocument" in streams else "ppt")
        elif "Workbook" in streams:
            extract = extract_xls(streams["Workbook"])
            properties = file.get_metadata()
            with suppress(LookupError, AttributeError):  # no title, or a code page of the Mac
                code_page = f"cp{properties.codepage % 0x10000}"  # It is stored with a sign.
                extract.title = properties.title.decode(code_page, "replace")
        elif _INSTALLER.match(file.root.clsid) or file.exists("Catalog"):  # or Thumbs.db
            raise NotText("It is not a page or text, but a system file.")
        else:
            raise UnknownFormat(UNKNOWN)
    except (OfficeOxideError, XLRDError) as error:
        if "password" in str(error) or "encrypted" in str(error):
            raise Unreadable(LOCKED) from None
        raise Unreadable(f"The document is damaged, or older than Office 97: {error}") from None
    extract.add_properties(of_ole(file))
    folders = [path[0] for path in file.listdir() if len(path) > 1]
    if any(name.startswith(("ObjectPool", "MBD")) for name in folders) or (
        _EMBEDDED_IN_SLIDES.search(streams.get("PowerPoint Document", b""))
    ):
        extract.unread = EMBEDDED
    elif _has_more(streams, extract, criteria):
        extract.unread = _PASSED_OVER
    return extract


def _has_more(streams: dict[str, bytes], extract: Extract, criteria: Criteria) -> bool:
    texts = {name: _texts_in(stream, criteria) for name, stream in streams.items()}
    for table in ("0Table", "1Table"):
        extract.numbering.update(_NUMBERING.findall(texts.get(table, "")))
    targets = set(extract.labels.get("link target", ()))
    read = [block for blocks in extract.blocks.values() for block in blocks]
    if "Workbook" in streams:  # It stores a text once, however many cells have it.
        read = list(set(read))
    stored, known = (
        _LINK.sub(lambda link: "" if link[0] in targets else link[0], BLOCK_END.join(parts))
        for parts in (texts.values(), read + extract.labels.get("alt", []))
    )
    return occurs_more(criteria, _AFTER_DROP_CAP.sub("", stored), known)


def _texts_in(stream: bytes, criteria: Criteria) -> str:
    """All that may be text: in Windows' Western encoding, or in UTF-16 and a keyword's script."""
    letters = "".join(keyword + keyword.swapcase() for keyword in criteria.keywords) + " ’"
    high_bytes = re.escape(bytes(set(letters.encode("utf-16-le")[1::2])))
    narrow = b"\0".join(_NARROW_TEXT.findall(stream)).decode("cp1252", "replace")
    wide = b"\0\0".join(re.findall(b"(?s)(?:.[%s]){2,}+" % high_bytes, stream))
    return narrow + BLOCK_END + wide.decode("utf-16-le", "replace")


def _with_oxide(data: bytes, extension: Literal["doc", "ppt"]) -> Extract:
    tree = Document.from_bytes(data, extension).to_ir()
    metadata, sections, extract = tree["metadata"], tree["sections"], Extract()
    # For want of a title, the library gives the first heading.
    if not sections or metadata.get("title") != sections[0].get("title"):
        extract.title = metadata.get("title")
    if metadata.get("text_truncated"):
        extract.unread = "The document is too large or damaged to be counted to its end."
    for number, section in enumerate(sections, 1):
        is_master = number == len(sections) and section.get("title") == "Slide Master"
        where = "text" if extension == "doc" else MASTER if is_master else f"slide {number}"
        _add(extract, section["elements"], where)
        _add(extract, section.get("speaker_notes"), within(where, "notes"))
        for key in filter(lambda key: key.endswith(("header", "footer")), section):
            margin, place = Extract(labels=extract.labels), within(where, key.rpartition("_")[2])
            _add(margin, section[key], place)
            extract.add_once(place, "".join(text for b in margin.blocks.values() for text in b))
    return extract


def _add(extract: Extract, node: Any, where: str) -> None:
    if isinstance(node, list):
        for child in node:
            _add(extract, child, where)
    if not isinstance(node, dict):
        return
    kind = node.get("type")
    extract.label("alt", node.get("alt_text"))
    if kind in ("paragraph", "heading"):
        runs = node.get("content", ())
        line = "".join(" " if run["type"] == "line_break" else run.get("text", "") for run in runs)
        extract.add("heading" if (kind, where) == ("heading", "text") else where, line)
        for target in dict.fromkeys(run.get("hyperlink") for run in runs):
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
