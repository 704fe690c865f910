"""The text of slides, charts and diagrams, which all Office programs write in one markup."""

from xml.etree.ElementTree import Element

from spidersvc.content.extract import MASTER, Extract
from spidersvc.content.office.package import tag


def add_drawing(extract: Extract, element: Element, where: str) -> None:
    name = tag(element)
    if name == "p":
        runs = [" " if tag(run) == "br" else run.findtext("{*}t", "") for run in element]
        extract.add(where, "".join(runs))
    elif name in ("text", "v"):  # a comment, and a chart's label
        extract.add(where, element.text or "")
    elif name == "trendline":
        extract.add(where, element.findtext("{*}name", ""))
    elif name == "cNvPr":
        extract.label("alt", element.get("descr"))
    elif name == "AlternateContent":  # the same thing, for new programs and for old ones
        for choice in element[:1]:
            add_drawing(extract, choice, where)
    elif name == "sp" and where == MASTER and element.find("*/*/{*}ph") is not None:
        pass  # a placeholder: "Click to edit"
    elif name != "numCache":
        if name == "plotArea":
            _drop_repeated_categories(element)
        for child in element:
            add_drawing(extract, child, where)


def _drop_repeated_categories(plot: Element) -> None:
    """Each series of a chart stores them, and the axis shows them once."""
    seen = set()
    for categories in plot.findall("*/{*}ser/{*}cat"):
        labels = tuple(label.text for label in categories.iterfind(".//{*}v"))
        if labels in seen:
            categories.clear()
        seen.add(labels)
