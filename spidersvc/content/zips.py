"""A zip file: each file in it is read as it would be by itself, with its name as the place."""

import mimetypes
import re
import zlib
from collections import Counter
from collections.abc import Callable, Iterator
from io import BytesIO
from typing import TypeVar
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

from spidersvc.content import media
from spidersvc.content.body import Body
from spidersvc.content.errors import Unreadable
from spidersvc.content.extract import Extract
from spidersvc.content.matching.matcher import Matcher
from spidersvc.content.matching.snippets import SNIPPETS
from spidersvc.evidence.page import PageContent
from spidersvc.evidence.pictures import Picture
from spidersvc.judging.verdict import MEDIA_URL
from spidersvc.protocol.passages import MOST_PASSAGES, PagePassage, pack, unpack
from spidersvc.protocol.text import printable

# For a download as a whole, with the zip files inside it.
MOST_FILES = 2_000
MOST_UNPACKED = 256 * 1024**2
MOST_NESTING = 3
_DAMAGE = (BadZipFile, zlib.error, EOFError, ValueError, NotImplementedError, OSError)
_LITTER = re.compile(r"(?:^|/)(?:__MACOSX/|(?:\.DS_Store|Thumbs\.db)$)")  # left by file managers
_TYPES = mimetypes.MimeTypes()  # Python's own table, which is the same on every machine

# Gives None for a format that the job does not read, and for a zip file that is no document.
Read = Callable[[Body], PageContent | None]
Placed = TypeVar("Placed", PagePassage, Picture)


def read_zip(body: Body, matcher: Matcher, read: Read) -> PageContent:
    walk, names = _Walk(body.url, read), Extract()
    contents = list(walk.contents(body.data, "", 1))
    for name in walk.names:
        names.label("file name", name)
    contents.append(("", PageContent(None, *names.tally(matcher))))

    counts: Counter[str] = Counter()
    snippets: dict[str, list[str]] = {}
    highlights: dict[str, list[tuple[int, int]]] = {}
    passages: list[PagePassage] = []
    for name, content in contents:
        counts.update(content.counts)
        for word in content.snippets:
            snippets[word] = [*snippets.get(word, ()), *content.snippets[word]][:SNIPPETS]
            highlights[word] = [*highlights.get(word, ()), *content.highlights[word]][:SNIPPETS]
        if len(passages) < MOST_PASSAGES:
            passages += [_placed(each, name) for each in unpack(content.passages)]
    more = f" And {len(walk.unread) - 3:,} more." * (len(walk.unread) > 3)
    return PageContent(
        None,
        sum(content.words for _, content in contents),
        dict(counts),
        snippets,
        highlights,
        pack(passages),
        unread=" ".join(walk.unread[:3]) + more or None,
        unexamined=walk.things,
        to_read=[_placed(each, name) for name, content in contents for each in content.to_read],
        links=list(dict(link for _, content in contents for link in content.links).items()),
    )


def _placed(part: Placed, name: str) -> Placed:
    if not name:
        return part
    return part._replace(where=name if part.where == "text" else f"{name}, {part.where}")


class _Walk:
    def __init__(self, url: str, read: Read) -> None:
        self._url, self._read = url, read
        self._room = MOST_UNPACKED
        self.names: list[str] = []
        self.unread: list[str] = []  # sentences
        self.things: list[tuple[str, str]] = []  # as in PageContent.unexamined

    def contents(self, data: bytes, folder: str, level: int) -> Iterator[tuple[str, PageContent]]:
        """Raises Unreadable if its list of files cannot be had."""
        try:
            archive = ZipFile(BytesIO(data))
        except _DAMAGE:
            raise Unreadable("The zip file is damaged.") from None
        for member in archive.infolist():
            if member.is_dir() or _LITTER.search(member.filename):
                continue
            if len(self.names) == MOST_FILES:
                self.unread.insert(0, f"Only the first {MOST_FILES:,} files in it are read.")
                return
            self.names.append(name := folder + printable(member.filename)[-200:])
            try:
                yield from self._of_file(self._unpacked(archive, member), name, level)
            except Unreadable as error:
                self._leave(name, error)
            except Exception as error:  # One file's fault must not cost the others' matches.
                self._leave(name, Unreadable(f"Reading it failed: {error!r}."))

    def _of_file(self, data: bytes, name: str, level: int) -> Iterator[tuple[str, PageContent]]:
        content_type = _TYPES.guess_type(f"/{name}")[0] or "application/octet-stream"
        if content := self._read(Body(data, content_type, self._url)):
            self.unread += [f"{name}: {content.unread}"] if content.unread else []
            kinds = dict.fromkeys(kind for kind, _ in content.unexamined)
            self.things += [(kind, f"{name} in {self._url}") for kind in kinds]
            yield name, content
        elif media.is_other_document(content_type, data[:1024]):
            raise Unreadable("It is a document in a format that cannot be read.")
        elif data.startswith(media.ZIP_START) and level < MOST_NESTING:
            yield from self.contents(data, f"{name}/", level + 1)
        elif data:
            self._leave(name, None)

    def _leave(self, name: str, error: Unreadable | None) -> None:
        """What may be a document is a gap. A picture, a film or a program is not examined."""
        found = MEDIA_URL.match(f"///file.{name.rpartition('.')[2]}")
        if found or not error or error.kind == "not_text":
            self.things.append(((found and found.lastgroup) or "file", f"{name} in {self._url}"))
        else:
            self.unread.append(f"{name}: {error}")

    def _unpacked(self, archive: ZipFile, member: ZipInfo) -> bytes:
        if member.flag_bits & 1:
            raise Unreadable("It is locked with a password.")
        # Python unpacks bzip2 and LZMA without a limit.
        if member.compress_type not in (ZIP_STORED, ZIP_DEFLATED):
            raise Unreadable("It is packed by a method that cannot be read.")
        if member.file_size > self._room:
            raise Unreadable(f"The zip file unpacks to more than {MOST_UNPACKED >> 20} MB.")
        self._room -= member.file_size
        try:
            with archive.open(member) as file:
                return file.read(member.file_size + 1)  # Its checksum fails if it is longer.
        except _DAMAGE:
            raise Unreadable("It is damaged.") from None
