"""An SVG file that is opened like a page. One without text is an image like any other."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from xml.etree.ElementTree import Element, ParseError, fromstring

from spidersvc.content.backstop.phrases import Phrases
from spidersvc.content.body import Body
from spidersvc.content.errors import NotText, Unreadable
from spidersvc.content.extract import Extract
from spidersvc.content.html.tags import BLOCKS, CELLS, FOREIGN_UNSEEN
from spidersvc.content.matching.matcher import Matcher
from spidersvc.content.office.package import tag
from spidersvc.content.pictures.in_files import picture_of, written_in
from spidersvc.content.pictures.outlines import has_shapes
from spidersvc.content.text import BLOCK_END, tidy_plain
from spidersvc.evidence.page import PageContent

WRITTEN_SVG = "data:image/svg"
_BLOCKS = BLOCKS | CELLS | {"text", "foreignObject"}


def read_svg(body: Body, matcher: Matcher) -> PageContent:
    reads_shapes = matcher.criteria.read_images
    try:
        root = fromstring(body.data.lstrip())
    except (ParseError, LookupError, ValueError):  # The last two are for an unknown encoding.
        raise (Unreadable if reads_shapes else NotText)(
            "It is an image that cannot be read."
        ) from None
    extract = Extract(title=root.findtext("{*}title"))
    extract.add("SVG image" if body.loaded_as else "text", "".join(_shown(root, in_text=False)))
    for name, where in (("*//{*}title", "tooltip"), (".//{*}desc", "description")):
        for label in root.iterfind(name):
            extract.label(where, label.text)
    held = Phrases(matcher.may_match).of_markup(body.data.decode(errors="replace"))
    extract.held += [("markup", each) for each in held]
    found = extract.tally(matcher)
    if not found.words and not found.passages and not reads_shapes:
        raise NotText("It is an image without text.")
    shapes = [picture_of(body.data)] if reads_shapes and has_shapes(body.data) else []
    return PageContent(tidy_plain(extract.title or "").shown or None, *found, to_read=shapes)


def texts_written_in(addresses: Iterable[str]) -> Iterator[str]:
    """The text of each SVG image among them that is written into its `data:` address."""
    for address in dict.fromkeys(addresses):
        if address.startswith(WRITTEN_SVG) and (picture := written_in(address)):
            with suppress(ParseError, LookupError, ValueError):  # A browser shows nothing either.
                yield "".join(_shown(fromstring(picture.data.lstrip()), in_text=False))


def _shown(element: Element, in_text: bool) -> Iterator[str]:
    name = tag(element)
    if name in FOREIGN_UNSEEN:
        return
    in_text = in_text or name in ("text", "foreignObject")
    edge = BLOCK_END if name in _BLOCKS else " " if name == "br" else ""
    yield edge + ((element.text or "") if in_text else "")
    line = element.get("y")
    for child in _chosen(element) if name == "switch" else element:
        # Editors write each line of a text as a <tspan> lower down, with no space between them.
        if child.get("y", line) != line or (child.get("x") and child.get("dy", "0") != "0"):
            yield " "
        line = child.get("y", line)
        yield from _shown(child, in_text)
        yield (child.tail or "") if in_text else ""
    yield edge


def _chosen(switch: Element) -> Iterator[Element]:
    """A browser shows the first child that suits it. Each language suits some visitor."""
    for child in switch:
        if "xhtml" in child.get("requiredExtensions", "xhtml"):
            yield child
            if not child.get("systemLanguage"):
                return
