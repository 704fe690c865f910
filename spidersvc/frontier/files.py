"""The files that pages load and that a job reads: which they are, and their entries.

A page lists all that it offers besides its text, in `PageContent.unexamined`. Once all pages are
read, each of those things that the job reads becomes an entry of no site, and its row takes it off
that list. A file lists things in the same way, and those are fetched in a further round.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from itertools import islice

from spidersvc.frontier.actions import action_in
from spidersvc.journal.database import Journal
from spidersvc.journal.entries import Found, Note, State, noted, packed
from spidersvc.journal.files import Loader, files_that_load, pages_that_load
from spidersvc.judging.rules import by
from spidersvc.protocol.arguments import Arguments
from spidersvc.protocol.rows import Kind
from spidersvc.protocol.urls import checked, origin_of

# What lies beyond these two limits stays on the list of what was not examined.
MOST_NESTING = 4
MOST_IN_FILES = 20_000  # for each level of nesting
# Most files are on the last page too. Remembering them saves most writes.
_REMEMBERED = 20_000
_SVG = re.compile(r"[^?]*\.svg(\?|$)", re.IGNORECASE)
# Another site's are that site's affair: if one cannot be read, it is not examined, and no gap.
_BORROWED = ("stylesheet", "frame")


def _reads_as(arguments: Arguments) -> dict[str, Kind]:
    """For each kind of thing that the job reads, the kind of its row."""
    if not arguments.keyword or arguments.look_in != "all":
        reads_pictures = arguments.keyword and arguments.read_images
        return {"picture": "image", "stylesheet": "stylesheet"} if reads_pictures else {}
    return {
        "picture": "image",
        "stylesheet": "stylesheet",
        "subtitles": "subtitles",
        "manifest": "manifest",
    }


class Files:
    def __init__(
        self, journal: Journal, arguments: Arguments, excludes: Callable[[str], bool] | None = None
    ) -> None:
        self._journal, self._excludes = journal, excludes
        self._kinds = _reads_as(arguments)
        self._reads_bitmaps = arguments.read_images

    def __bool__(self) -> bool:
        """Whether the job reads any."""
        return bool(self._kinds)

    def of_pages(self) -> Iterator[Found]:
        """Each with the nearest page that loads it. Enter each before taking the next."""
        if self:
            yield from self._loaded_by(pages_that_load(self._journal), 0)
            yield from self.of_files()

    def of_files(self) -> Iterator[Found]:
        """Those that the files read so far load in turn."""
        for level in range(MOST_NESTING if self else 0):
            loaders = files_that_load(self._journal, level)
            yield from islice(self._loaded_by(loaders, level + 1), MOST_IN_FILES)

    def _kind(self, thing: str, name: str) -> Kind | None:
        if thing == "picture" and not (self._reads_bitmaps or _SVG.match(name)):
            return None
        return self._kinds.get(thing)

    def _loaded_by(self, loaders: Iterable[Loader], level: int) -> Iterator[Found]:
        seen: set[str] = set()
        for loader in loaders:
            if len(seen) > _REMEMBERED:
                seen.clear()
            for thing, name in loader.things:
                if name not in seen and (kind := self._kind(thing, name)):
                    seen.add(name)
                    if found := self._entry(name, kind, loader):
                        yield found._replace(hops=level)

    def _entry(self, name: str, kind: Kind, loader: Loader) -> Found | None:
        try:
            origin = origin_of(url := checked(name))
        except ValueError:  # It may be written into the page, and have no address.
            return None
        found = Found(url, 0, None, State.EXCLUDED, loader.depth, 0, loader.page)
        if self._excludes and self._excludes(url):
            return found
        if why := action_in(url):
            return found._replace(stored_note=packed(noted(by("action", why))))
        is_borrowed = kind in _BORROWED and origin.site != origin_of(loader.page).site
        note = Note(kind=kind, purpose="extra" if is_borrowed or loader.is_extra else "file")
        return found._replace(host=origin.host, state=State.QUEUED, stored_note=packed(note))
