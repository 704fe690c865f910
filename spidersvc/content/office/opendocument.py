"""OpenDocument texts, spreadsheets, presentations and drawings.

odfpy 1.4 and odfdo 3.27 would save only the XML parser: on the tests' files, odfpy's text runs
footnotes into words and has deleted text, and odfdo's lacks headers, footers and slide masters.
"""

import re
from xml.etree.ElementTree import Element

from spidersvc.content.errors import Unreadable
from spidersvc.content.extract import MASTER, Extract, within
from spidersvc.content.office.package import EMBEDDED, LOCKED, Package, attributes, tag

_PARTS = {"annotation": "comment", "note": "footnote", "notes": "notes"}
_MARGINS = re.compile(r"(header|footer)(-left|-first|-decl)?")
_LEVELS = "*/*/*[@{urn:oasis:names:tc:opendocument:xmlns:text:1.0}level]"  # of numbered lists
_SPACES = ("s", "tab", "line-break")
# Deleted text, readings, numbers that the program makes up, and what only describes other things.
_UNSEEN = {
    "tracked-changes", "note-citation", "ruby-text", "number", "page-number", "page-count",
    "sheet-name", "creator", "creator-initials", "date-string", "binary-data",
}  # fmt: skip
_PROMPTS = ("title", "subtitle", "outline", "notes")  # on a master: "Click to edit"


def extract_opendocument(package: Package) -> Extract:
    manifest = "META-INF/manifest.xml"
    if manifest in package.names and b"encryption-data" in package.read(manifest):
        raise Unreadable(LOCKED)
    extract = Extract()
    if "meta.xml" in package.names:
        extract.title = package.xml("meta.xml").findtext("*/{*}title")
    content = package.xml("content.xml")
    _BodyWalk(extract, package).body(content, "text")
    if "styles.xml" in package.names:
        styles = package.xml("styles.xml")
        used = _masters_named_in(content) | _masters_named_in(styles)
        for level in (*content.iterfind(_LEVELS), *styles.iterfind(_LEVELS)):
            values = attributes(level)
            extract.numbering.add(f"{values.get('num-prefix', '')} {values.get('num-suffix', '')}")
        has_slides = content.find("{*}body/*/{*}page") is not None
        for index, master in enumerate(styles.iterfind("*/{*}master-page")):
            if attributes(master).get("name") in used or not (index or has_slides):
                _BodyWalk(extract, package).children(master, MASTER if has_slides else "text")
    return extract


def _masters_named_in(root: Element) -> set[str]:
    users = [*root.iterfind("*/{*}style"), *root.iterfind("{*}body/*/{*}page")]
    named = {attributes(user).get("master-page-name", "") for user in users}
    masters = root.iterfind("*/{*}master-page")
    return named | {attributes(master).get("next-style-name", "") for master in masters}


def _join_lines(cell: Element) -> None:
    """In a spreadsheet's cell, each line is written as a paragraph."""
    lines = cell.findall("{*}p")
    for line in lines[1:]:
        cell.remove(line)
        line.tag, line.text = line.tag.removesuffix("p") + "span", " " + (line.text or "")
        lines[0].append(line)


class _BodyWalk:
    def __init__(self, extract: Extract, package: Package) -> None:
        self._extract, self._package = extract, package
        self._times = 1  # Equal rows and cells are written once, with their number.
        self._embedded: set[str] = set()

    def body(self, root: Element, where: str) -> None:
        for kind in root.iterfind("{*}body/*"):
            slides = 0
            for child in kind:
                if where == "text" and tag(child) == "page":
                    slides += 1
                    self.children(child, f"slide {slides}")
                elif where == "text" and tag(kind) == "spreadsheet" and tag(child) == "table":
                    name = attributes(child).get("name", "")
                    self._extract.add(f"sheet {name}", name)
                    self.children(child, f"sheet {name}")
                else:
                    self._text(child, where)

    def children(self, element: Element, where: str) -> str:
        inner = [self._text(child, where) + (child.tail or "") for child in element]
        return "".join([element.text or "", *inner])

    def _text(self, element: Element, where: str) -> str:
        """What the element adds to the line that it is in. Its own paragraphs go to the extract."""
        name, values = tag(element), attributes(element)
        if name == "table-cell" and where.startswith("sheet "):
            _join_lines(element)
        if name in _SPACES:
            return " "
        if name in _UNSEEN or values.get("display") == "false":
            return ""
        if where == MASTER and (name == "notes" or values.get("class") in _PROMPTS):
            return ""
        if name in ("title", "desc") and "svg" in element.tag:
            self._extract.label("alt", element.text)
        elif name in ("p", "h"):
            place = "heading" if name == "h" and where == "text" else where
            self._extract.add(place, self.children(element, where), self._times)
        elif margin := _MARGINS.fullmatch(name):
            self._extract.add(margin[1], self.children(element, margin[1]))
        elif name in _PARTS:
            self.children(element, within(where, _PARTS[name]))
        elif name in ("table-row", "table-cell"):
            outer = self._times
            repeated = values.get("number-rows-repeated") or values.get("number-columns-repeated")
            self._times *= max(1, int(repeated or 1))
            self.children(element, where)
            self._times = outer
        elif name in ("object", "object-ole"):
            self._object(values.get("href", "").removeprefix("./").rstrip("/"), where)
        elif name == "content-validation":
            for text in re.findall('"([^"]*)"', values.get("condition", "")):
                self._extract.add("validation", text)
            for message in element:
                self._extract.add("validation", attributes(message).get("title", ""))
                self.children(message, "validation")
        elif "xmlns:form:" in element.tag:
            self._extract.add(where, values.get("current-value") or values.get("label") or "")
            self.children(element, where)
        else:
            if name == "a":
                self._extract.label("link target", values.get("href"))
            inline = self.children(element, where)
            return inline if "xmlns:text:" in element.tag or name == "content-control" else ""
        return ""

    def _object(self, folder: str, where: str) -> None:
        """A chart, an equation, or a document within the document."""
        name = f"{folder}/content.xml"
        if name not in self._package.names:
            self._extract.unread = EMBEDDED
        elif name not in self._embedded:
            self._embedded.add(name)
            root, where = self._package.xml(name), within(where, "embedded object")
            self.body(root, where)
            if tag(root) == "math":
                signs = (sign.text or "" for sign in root.iter() if tag(sign) != "annotation")
                self._extract.add(where, " ".join(signs))
