"""The text of .docx, .pptx and .xlsx files, whose parts all have paragraphs of one shape.

python-docx and python-pptx pass over text boxes, footnotes or comments. office-oxide 0.1 loses or
joins words in several kinds of markup, and takes nearly 30 times a text's size in memory.
"""

import html
import re
from xml.etree.ElementTree import Element

from spidersvc.content.extract import MASTER, Extract, within
from spidersvc.content.office.package import Package, attributes, tag
from spidersvc.content.text import BLOCK_END
from spidersvc.protocol.cells import shown

# In a field's instruction or a cell's formula.
HYPERLINK = re.compile(r'HYPERLINK[\s(]+"([^"]*)"')
# The kinds of parts that are shown with the one that refers to them, and their places.
_PARTS = {
    "header": "header", "footer": "footer", "footnotes": "footnote", "endnotes": "footnote",
    "comments": "comment", "notesSlide": "notes", "chartUserShapes": "", "diagramData": "",
    "drawing": "",
}  # fmt: skip
_BLOCKS = ("p", "text", "v", "lvl")  # a paragraph, a comment, and the labels of charts
_OUTERMOST = {*_BLOCKS, "sp", "cNvPr", "plotArea", "AlternateContent"}
_SIGNS = {"br": " ", "cr": " ", "tab": " ", "ptab": " ", "noBreakHyphen": "-"}
# Deleted text, readings above a word, formatting, and the numbers behind a chart.
_UNSEEN = {"del", "moveFrom", "rt", "rPh", "pPr", "rPr", "numCache", "numLit"}
# In the Symbol font. Its other characters, and those of fonts like Wingdings, only end a word.
_SYMBOLS = {"2D": "-", "D2": "®", "E2": "®", "D3": "©", "E3": "©", "D4": "™", "E4": "™"}
_MACRO_PROMPT = re.compile(r"\s*MACROBUTTON\s+\S++(.*)")  # as in "[Type the company's name]"


def extract_word(package: Package, main: str) -> Extract:
    markup = Markup(package)
    for kind, name in package.related(main).values():
        if kind == "styles" and name in package.names:
            for style in package.stream(name, {"style"}):
                if re.fullmatch(r"heading \d", _value(style, "name"), re.IGNORECASE):
                    markup.headings.add(attributes(style).get("styleId", ""))
        elif kind == "numbering" and name in package.names:
            labels = package.stream(name, {"lvlText"})
            markup.extract.numbering.update(attributes(label).get("val", "") for label in labels)
    markup.add_part(main, "text")
    return markup.extract


def extract_slides(package: Package, main: str) -> Extract:
    markup, related = Markup(package), package.related(main)
    for number, listed in enumerate(package.xml(main).iterfind("{*}sldIdLst/{*}sldId"), 1):
        key = next(value for name, value in listed.items() if name.endswith("}id"))
        markup.add_part(related[key][1], f"slide {number}")
    return markup.extract


def _value(element: Element, path: str) -> str:
    """A setting in Word's markup, such as that of <w:name w:val="heading 1"/>."""
    found = element.find("/".join("{*}" + step for step in path.split("/")))
    return "" if found is None else attributes(found).get("val", "")


class Markup:
    def __init__(self, package: Package) -> None:
        self.extract, self._package = Extract(), package
        self.headings: set[str] = set()  # the IDs of their styles
        self._read: set[str] = set()
        self._margin: list[str] = []  # the paragraphs of the header or footer that is being read
        self._instructions: list[str] = []  # of the fields in this part
        self._initial = self._description = ""
        for kind, name in package.related("").values():
            if kind == "core-properties" and name in package.names:
                self.extract.title = package.xml(name).findtext("{*}title")

    def add_part(self, name: str, where: str) -> None:
        if name in self._read:
            return
        self._read.add(name)
        for element in self._package.stream(name, _OUTERMOST):
            self.text(element, where)
        self.extract.add(where, self._initial)
        self.extract.add_once(where, BLOCK_END.join(self._margin))
        for target in HYPERLINK.findall("".join(self._instructions)):
            self.extract.label("link target", target)
        self._initial, self._margin, self._instructions = "", [], []
        self.add_related(name, where)

    def add_related(self, name: str, where: str) -> None:
        related = self._package.related(name).values()
        for kind, target in related:
            if kind == "hyperlink":
                self.extract.label("link target", target)
            elif kind in ("chart", "chartEx"):
                self.add_part(target, where if where.startswith("slide ") else "chart")
            elif kind in _PARTS:
                self.add_part(target, within(where, _PARTS[kind]) if _PARTS[kind] else where)
            # A master lists all of its layouts, but only those that slides use are shown.
            elif kind == ("slideMaster" if where == MASTER else "slideLayout"):
                self.add_part(target, MASTER)
        # A sheet's buttons are in loose HTML, and some are in its drawing as well.
        for target in (target for kind, target in related if kind == "vmlDrawing"):
            for box in self._package.read(target).decode(errors="replace").split("<v:textbox")[1:]:
                words = re.sub("<[^<>]*>", " ", "<" + box.partition("</v:textbox")[0])
                self.extract.add_once(where, " ".join(html.unescape(words).split()))

    def text(self, element: Element, where: str) -> str:
        """What the element adds to the line that it is in. Its own paragraphs go to the extract."""
        name = tag(element)
        if name in ("t", "pt") and not len(element):
            return element.text or ""
        if name in _SIGNS or name in _UNSEEN:
            return _SIGNS.get(name, "")
        if name == "sp" and where == MASTER and element.find("*/*/{*}ph") is not None:
            return ""  # a placeholder: "Click to edit"
        if name == "plotArea":
            self._categories(element, where)
        # AlternateContent holds the same thing for new programs and for old ones.
        children = element[:1] if name == "AlternateContent" else element
        separator = BLOCK_END if name == "lvl" else ""
        inner = separator.join([self.text(child, where) for child in children])
        if name in _BLOCKS:
            self._add_block(element, (element.text or "").strip() + inner, where)
            return ""
        if "/math}" in element.tag and name not in ("r", "sub", "sup"):
            return f" {inner}" if name == "e" else f" {inner} "  # `e` is what an index is put on
        return inner if name == "r" else self._unusual(element, name, where) + inner

    def _add_block(self, block: Element, text: str, where: str) -> None:
        text, self._initial = self._initial + text, ""
        frame = block.find("{*}pPr/{*}framePr")
        if frame is not None and attributes(frame).get("dropCap") in ("drop", "margin"):
            self._initial = text  # A large first letter is a paragraph of its own.
        elif where in ("header", "footer"):
            self._margin.append(text)
        else:
            is_heading = where == "text" and _value(block, "pPr/pStyle") in self.headings
            self.extract.add("heading" if is_heading else where, text)

    def _unusual(self, element: Element, name: str, where: str) -> str:
        """Text that is not written as that of a run."""
        values = attributes(element)
        if name == "sym":
            code = values.get("char", "")[-2:].upper()
            return _SYMBOLS.get(code, " ") if values.get("font") == "Symbol" else " "
        if name == "textpath":  # WordArt
            return f" {values.get('string', '')} "
        if name == "ddList":  # a drop-down field
            choices = [
                attributes(entry).get("val", "") for entry in element.iterfind("{*}listEntry")
            ]
            return "".join(choices[int(_value(element, "result") or 0) :][:1])
        if name in ("instrText", "fldSimple"):
            self._instructions.append(instruction := values.get("instr") or element.text or "")
            return prompt[1] if (prompt := _MACRO_PROMPT.match(instruction)) else ""
        if name == "trendline":
            self.extract.add(where, element.findtext("{*}name", ""))
        elif name in ("docPr", "cNvPr", "shape"):
            # Word describes a picture in its `docPr`, and again in the `cNvPr` that follows.
            description = values.get("descr") or values.get("alt") or ""
            if description != self._description:
                self.extract.label("alt", description)
            self._description = description if name == "docPr" else ""
        return ""

    def _categories(self, plot: Element, where: str) -> None:
        """Each series of a chart stores them, and the axis shows them once."""
        seen, axis = set(), plot.find("{*}dateAx/{*}numFmt[@sourceLinked='0']")
        for categories in plot.findall("*/{*}ser/{*}cat"):
            labels = tuple(label.text or "" for label in categories.iterfind(".//{*}v"))
            if labels not in seen:
                code = categories.findtext(".//{*}formatCode")  # Only numbers and dates have one.
                code = code if axis is None else axis.get("formatCode")
                for label in labels:
                    is_number = code and re.fullmatch(r"-?\d+(\.\d+)?", label)
                    self.extract.add(
                        where, shown(float(label), code, False) if is_number else label
                    )
            seen.add(labels)
            categories.clear()
