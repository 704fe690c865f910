"""SVG as a picture. Its `<text>` is counted as text, so only shapes and images are drawn."""

import re
from collections.abc import Mapping
from math import sqrt
from xml.etree.ElementTree import Element, ParseError, fromstring, register_namespace, tostring

from spidersvc.content.errors import Unreadable
from spidersvc.evidence.pictures import ICON

SVG = "http://www.w3.org/2000/svg"
_SHAPES = re.compile(rb"<(?:\w+:)?(?:path|polygon|polyline|image)\b")
_EMBEDDED = re.compile(r"\s*data:(?:image|img)/(?:png|jpe?g|gif|webp)[;,]")
_SHOW_NOTHING = ("symbol", "defs", "style", "title", "desc", "metadata", "Gradient", "clipPath")
_PIXELS = re.compile(r"(\d+\.?\d*)(?:px)?")


def has_shapes(svg: bytes) -> bool:
    return bool(_SHAPES.search(svg))


def is_small(attributes: Mapping[str, str | None]) -> bool:
    """Whether it is an icon, by the size that its root declares in pixels."""
    sizes = [attributes.get("width") or "", attributes.get("height") or ""]
    if not all(sizes):
        sizes = (attributes.get("viewBox") or "").replace(",", " ").split()[2:]
    pixels = [float(found[1]) for size in sizes if (found := _PIXELS.fullmatch(size))]
    return len(pixels) == 2 and max(pixels) <= ICON


def drawn(svg: bytes) -> bytes | None:
    """As a PNG, unless it is an icon. A longer file may have finer letters, so is drawn larger."""
    from resvg_py import svg_to_bytes

    side = round(min(max(4 * sqrt(len(svg)), 400), 2400))
    try:
        root = fromstring(svg.lstrip())
        _cut_ties(root)
        _show_symbols(root)
        if is_small(root.attrib):
            return None
        register_namespace("", SVG)
        source = tostring(root, "unicode")
        return svg_to_bytes(source, width=side, height=side, dpi=96, skip_system_fonts=True)
    except (ParseError, LookupError, ValueError):
        raise Unreadable("The picture is damaged.") from None


def _cut_ties(root: Element) -> None:
    """resvg would load any file of this machine that an `href` names."""
    for element in root.iter():
        for name, value in element.items():
            is_local = value.startswith("#") and "/" not in value
            if name.endswith("href") and not (is_local or _EMBEDDED.match(value)):
                del element.attrib[name]


def _show_symbols(root: Element) -> None:
    """A file of symbols shows nothing by itself: pages take single ones from it. Lay them out."""
    symbols = root.findall(".//{*}symbol[@id]")
    if not symbols or not all(child.tag.endswith(_SHOW_NOTHING) for child in root):
        return
    columns = round(sqrt(len(symbols) / 2)) or 1
    rows = -(-len(symbols) // columns)
    root.attrib = {"viewBox": f"0 0 {columns * 220} {rows * 120}"}
    for number, symbol in enumerate(symbols):
        row, column = divmod(number, columns)
        place = {"x": str(column * 220), "y": str(row * 120), "width": "200", "height": "100"}
        root.append(Element(f"{{{SVG}}}use", place, href=f"#{symbol.get('id')}"))
