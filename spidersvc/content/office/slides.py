"""PowerPoint's .pptx.

office-oxide 0.1.15 drops the text boxes of notes pages, where LibreOffice may save the notes, and
python-pptx 1.0 does not read comments.
"""

from spidersvc.content.extract import MASTER, Extract, within
from spidersvc.content.office.drawings import add_drawing
from spidersvc.content.office.package import Package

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
    add_drawing(extract, package.xml(name), where)
    for kind, target in package.related(name).values():
        if kind == "hyperlink":
            extract.label("link target", target)
        elif kind in _PARTS_OF_A_SLIDE:
            part = _PARTS_OF_A_SLIDE[kind]
            add_drawing(extract, package.xml(target), within(where, part) if part else where)
        # A master lists all of its layouts, but only those that slides use are shown.
        elif (
            kind == ("slideMaster" if where == MASTER else "slideLayout") and target not in masters
        ):
            masters.add(target)
            _add_part(extract, package, target, MASTER, masters)
