"""Rich Text Format.

striprtf 0.0.35 gives 17 of the 35 words in the tests' letter: it drops headers, footers, footnotes,
comments and text boxes, and keeps deleted text.
"""

import re
from dataclasses import dataclass, field, replace

from spidersvc.content.errors import Unreadable
from spidersvc.content.extract import Extract
from spidersvc.content.office.markup import HYPERLINK
from spidersvc.content.office.package import EMBEDDED
from spidersvc.content.text import BLOCK_END

_TOKEN = re.compile(
    rb"\\(?P<word>[a-zA-Z]+)(?P<number>-?\d{1,10})? ?|\\'(?P<hex>[0-9a-fA-F]{2})|\\(?P<sign>.)"
    rb"|(?P<brace>[{}])|(?P<text>[^\\{}\r\n]+)",
    re.DOTALL,
)
# Groups whose text stands apart from the line that they are written in.
_PLACES = {
    **dict.fromkeys(("header", "headerl", "headerr", "headerf"), "header"),
    **dict.fromkeys(("footer", "footerl", "footerr", "footerf"), "footer"),
    **dict.fromkeys(("shptxt", "dptxbxtext"), "text"),
    **dict.fromkeys(("listtext", "pntext"), "numbering"),
    "footnote": "footnote",
    "annotation": "comment",
    "title": "title",
    **dict.fromkeys(("author", "operator", "subject", "keywords", "doccomm"), "about"),
    **dict.fromkeys(("company", "manager", "category", "staticval"), "about"),
    "fldinst": "instruction",
    "sn": "property",
}
# Groups that are not text, besides those that start with \* to say so.
_UNSEEN = {"fonttbl", "colortbl", "stylesheet", "info", "pict", "nonshppict", "xe", "tc", "sp"}
_CHARACTERS = {
    **dict.fromkeys(("par", "cell", "row", "nestcell", "sect", "page", "\n", "\r"), BLOCK_END),
    **dict.fromkeys(("line", "tab", "emspace", "enspace", "qmspace", "~"), " "),
    **dict(zip(("lquote", "rquote", "ldblquote", "rdblquote"), "‘’“”", strict=True)),
    **{"emdash": "—", "endash": "–", "bullet": "•", "_": "-"},
}
_CODE_PAGES = {
    **{77: "mac_roman", 128: "cp932", 129: "cp949", 134: "gbk", 136: "cp950", 161: "cp1253"},
    **{162: "cp1254", 163: "cp1258", 177: "cp1255", 178: "cp1256", 186: "cp1257"},
    **{204: "cp1251", 222: "cp874", 238: "cp1250"},
}
# Fields whose text is not in their result: words with a reading, drop-downs and prompts.
_TEXT_FIELD = re.compile(r"\s*(EQ|FORMDROPDOWN|MACROBUTTON)\b")
_NOT_COUNTED = "Its drop caps, drop-down fields, prompts or ruby text are not counted."
_DEEPEST = 1_000


@dataclass
class _Group:
    where: str = "text"
    text: list[str] = field(default_factory=list)  # shared with the groups inside it
    unseen: bool = False
    deleted: bool = False
    is_copy: bool = False
    font: int = 0
    stand_ins: int = 1  # how many bytes follow each \u, for readers without Unicode


def extract_rtf(data: bytes) -> Extract:
    return _Parser().parse(data)


class _Parser:
    def __init__(self) -> None:
        self._extract = Extract()
        self._groups = [_Group()]
        self._default_code_page = "cp1252"
        self._code_pages: dict[int, str] = {}
        self._bytes = bytearray()  # A character can be several, each written on its own.
        self._to_skip = 0
        self._property = ""  # the name of the shape property that is being read

    def parse(self, data: bytes) -> Extract:
        position = 0
        while token := _TOKEN.search(data, position):
            position = token.end()
            if token["hex"] or token["text"] or token["sign"] in (b"\\", b"{", b"}"):
                raw = token["text"] or token["sign"] or bytes.fromhex(token["hex"].decode())
                self._bytes += raw[self._to_skip :]
                self._to_skip = max(0, self._to_skip - len(raw))
                continue
            self._decode()
            if token["brace"] == b"{":
                self._open()
            elif token["brace"]:
                self._close()
                if len(self._groups) == 1:
                    self._add(self._groups[0])
                    return self._extract
            elif token["word"] == b"bin":
                position += max(0, int(token["number"] or 0))
            else:
                word = (token["word"] or token["sign"]).decode("latin-1")
                self._obey(word, int(token["number"] or 1))
        raise Unreadable("The document is damaged: its end is missing.")

    def _open(self) -> None:
        if len(self._groups) > _DEEPEST:
            raise Unreadable("The document is damaged.")
        self._groups.append(replace(self._groups[-1]))

    def _close(self) -> None:
        self._to_skip = 0
        group = self._groups.pop()
        if group.text is not self._groups[-1].text:
            self._add(group)

    def _add(self, group: _Group) -> None:
        # Characters beyond 16 bits come in two halves.
        text = "".join(group.text).encode("utf-16", "surrogatepass").decode("utf-16", "replace")
        if group.where == "title":
            self._extract.title = text
        elif group.where == "about":
            self._extract.add_properties([text])
        elif group.where == "property":
            self._property = text.strip()
        elif group.where == "instruction":
            self._extract.label("link target", "".join(HYPERLINK.findall(text)))
            if _TEXT_FIELD.match(text):
                self._extract.unread = _NOT_COUNTED
        elif group.where == "numbering":
            self._extract.numbering.add(text)
        elif group.where in ("header", "footer"):
            self._extract.add_once(group.where, text)
        else:
            self._extract.add(group.where, text)

    def _decode(self) -> None:
        if self._bytes:
            code_page = self._code_pages.get(self._groups[-1].font, self._default_code_page)
            self._write(self._bytes.decode(code_page, "replace"))
            self._bytes.clear()

    def _write(self, text: str) -> None:
        group = self._groups[-1]
        if not (group.unseen or group.deleted or group.is_copy):
            group.text.append(text)

    def _obey(self, word: str, number: int) -> None:
        group = self._groups[-1]
        if word in _CHARACTERS:
            self._write(_CHARACTERS[word])
        elif word == "u":
            self._write(chr(number % 0x10000))
            self._to_skip = group.stand_ins
        elif word == "uc":
            group.stand_ins = max(0, number)
        elif word == "f":
            group.font = number
        elif word == "fcharset" and number in _CODE_PAGES:
            self._code_pages[group.font] = _CODE_PAGES[number]
        elif word == "ansicpg" and number:
            self._default_code_page = "mac_roman" if number == 10000 else f"cp{number}"
        elif word in ("deleted", "plain"):
            group.deleted = word == "deleted" and number != 0
        elif word == "objemb":
            self._extract.unread = EMBEDDED
        elif word == "dropcapli":
            self._extract.unread = _NOT_COUNTED
        elif word == "shprslt":  # the shape once more, for old readers
            group.is_copy = True
        elif word == "*" or word in _UNSEEN:
            group.unseen = True
        elif word in _PLACES or (word == "sv" and self._property == "gtextUNICODE"):  # WordArt
            group.where, group.text, group.unseen = _PLACES.get(word, "text"), [], False
