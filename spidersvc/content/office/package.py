"""The zip file that a modern document is."""

import posixpath
from collections.abc import Container, Iterator
from io import BytesIO
from urllib.parse import unquote
from xml.etree.ElementTree import Element, fromstring, iterparse
from zipfile import ZipFile

from spidersvc.content.errors import Unreadable

MOST_UNPACKED = 256 * 1024**2
_PARSED = (".xml", ".rels", ".vml")
LOCKED = "The document is locked with a password."
UNKNOWN = "It is a document in a format that cannot be read."
EMBEDDED = "The files that are embedded in the document are not counted."


def tag(element: Element) -> str:
    """The element's name without its namespace, which varies between a format's versions."""
    return element.tag.rpartition("}")[2]


def attributes(element: Element) -> dict[str, str]:
    return {name.rpartition("}")[2]: value for name, value in element.items()}


class Package:
    def __init__(self, data: bytes) -> None:
        self._zip = ZipFile(BytesIO(data))
        self.names = set(self._zip.namelist())

    def check_size(self) -> None:
        """Pictures and films are not parsed, so they have a higher limit than the text."""
        members = self._zip.infolist()
        text = sum(member.file_size for member in members if member.filename.endswith(_PARSED))
        if text > MOST_UNPACKED or sum(member.file_size for member in members) > 4 * MOST_UNPACKED:
            raise Unreadable(f"The document unpacks to more than {MOST_UNPACKED >> 20} MB.")
        # This also finds a member that is larger than it says.
        if self._zip.testzip():
            raise Unreadable("The document is damaged.")

    def read(self, name: str) -> bytes:
        return self._zip.read(name)

    def xml(self, name: str) -> Element:
        return fromstring(self.read(name))

    def stream(self, name: str, wanted: Container[str]) -> Iterator[Element]:
        """The outermost elements with such a tag. Only one is in memory at a time."""
        depth = 0
        with self._zip.open(name) as file:
            for event, element in iterparse(file, ("start", "end")):
                if tag(element) in wanted:
                    depth += 1 if event == "start" else -1
                    if not depth:
                        yield element
                if event == "end" and not depth:
                    element.clear()

    def related(self, name: str) -> dict[str, tuple[str, str]]:
        """In an Office file, what a part refers to: by ID, its type and its name or outside URL."""
        folder, file = posixpath.split(name)
        listing = posixpath.join(folder, "_rels", f"{file}.rels")
        found = {}
        for relation in self.xml(listing) if listing in self.names else ():
            kind, target = relation.get("Type", "").rpartition("/")[2], relation.get("Target", "")
            if relation.get("TargetMode") != "External":
                target = posixpath.normpath(posixpath.join(folder, unquote(target))).lstrip("/")
            found[relation.get("Id", "")] = kind, target
        return found

    def main_part(self) -> str:
        """Some generators write a Word file's text alone, without the list that points to it."""
        usual = "word/document.xml" if "word/document.xml" in self.names else ""
        return next(
            (name for kind, name in self.related("").values() if kind == "officeDocument"), usual
        )

    def has_embedded_files(self) -> bool:
        """A chart's own workbook is left aside: what the chart shows is in the chart."""
        return any(
            kind in ("package", "oleObject", "aFChunk") and target in self.names
            for name in self.names
            if name.endswith((".xml", ".bin")) and "/charts/" not in name
            for kind, target in self.related(name).values()
        )
