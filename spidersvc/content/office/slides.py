"""PowerPoint's .pptx.

office-oxide 0.1.15 drops the text boxes of notes pages, where LibreOffice may save the notes, and
python-pptx 1.0 does not read comments.
"""

from xml.etree.ElementTree import Element

from spidersvc.content.extract import Extract, within
from spidersvc.content.office.package import Package, tag

_MASTER = "slide master"
_PARTS_OF_A_SLIDE = {"notesSlide": "notes", "comments": "comment", "chart": "", "diagramData": ""}


def extract_slides(package: Package, main: str) -> Extract:
    extract = Extract()
    for kind, name in package.related("").values():
        if kind == "core-properties" and name in package.names:
            extract.title = package.xml(name).findtext("{*}title")
    related = package.related(main)
    masters: set[str] = set()
    for number, listed in enumerate(package.xml(main).iterfind("{*}sldIdLst/{*}sldId"), 1):
        key = next(value for name, value in listed.items() if name.endswith("}id"))
        _add_part(extract, package, related[key][1], f"slide {number}", masters)
    return extract


def _add_part(extract: Extract, package: Package, name: str, where: str, masters: set[str]) -> None:
    _add_text(extract, package.xml(name), where)
    for kind, target in package.related(name).values():
        if kind == "hyperlink":
            extract.label("link target", target)
        elif kind in _PARTS_OF_A_SLIDE:
            part = _PARTS_OF_A_SLIDE[kind]
            _add_text(extract, package.xml(target), within(where, part) if part else where)
        # A master lists all of its layouts, but only those that slides use are shown.
        elif (
            kind == ("slideMaster" if where == _MASTER else "slideLayout") and target not in masters
        ):
            masters.add(target)
            _add_part(extract, package, target, _MASTER, masters)


def _add_text(extract: Extract, element: Element, where: str) -> None:
    name = tag(element)
    if name == "p":
        runs = [" " if tag(run) == "br" else run.findtext("{*}t", "") for run in element]
        extract.add(where, "".join(runs))
    elif name in ("text", "v"):  # a comment, and a chart's label
        extract.add(where, element.text or "")
    elif name == "cNvPr":
        extract.label("alt", element.get("descr"))
    elif name == "AlternateContent":  # the same thing, for new programs and for old ones
        for choice in element[:1]:
            _add_text(extract, choice, where)
    elif name == "sp" and where == _MASTER and element.find("*/*/{*}ph") is not None:
        pass  # a placeholder: "Click to edit"
    elif name != "numCache":
        for child in element:
            _add_text(extract, child, where)
