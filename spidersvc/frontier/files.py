"""The files that pages load and that a job reads: which they are, and their entries.

A page lists all that it offers besides its text, in `PageContent.unexamined`. Once all pages are
read, each of those things that the job reads becomes an entry of no site, and its row takes it off
that list. A file lists things in the same way, and those are fetched in a further round.
"""

import re
from collections.abc import Iterable, Iterator
from itertools import islice

from spidersvc.frontier.actions import action_in
from spidersvc.frontier.scope import Scope
from spidersvc.journal.database import Journal
from spidersvc.journal.entries import Found, Note, State, noted, packed
from spidersvc.journal.files import Loader, files_that_load, pages_that_load
from spidersvc.judging.rules import by
from spidersvc.judging.verdict import is_document
from spidersvc.protocol.arguments import Arguments
from spidersvc.protocol.rows import Kind
from spidersvc.protocol.urls import checked, origin_of

# What lies beyond these two limits stays on the list of what was not examined.
MOST_NESTING = 4
MOST_IN_FILES = 20_000  # for each level of nesting
# Most files are on the last page too. Remembering them saves most writes.
_REMEMBERED = 20_000
_URL = re.compile(r"https?://\S+")
_SVG = re.compile(r"[^?]*\.svg(\?|$)", re.IGNORECASE)
# Another site's are that site's affair: if one cannot be read, it is not examined, and no gap.
_BORROWED = ("stylesheet", "frame")


def _reads_as(arguments: Arguments) -> dict[str, Kind]:
    """For each kind of thing that the job reads, the kind of its row."""
    kinds: dict[str, Kind] = {}
    if arguments.look_in == "all" or arguments.read_images:
        kinds |= {"picture": "image", "stylesheet": "stylesheet"}
    if arguments.look_in == "all":
        kinds |= {"subtitles": "subtitles", "manifest": "manifest", "feed": "feed"}
    if arguments.read_extras:
        kinds |= {"other_site": "frame", "prefetch": "script"}
    return kinds if arguments.keyword else {}


class Files:
    def __init__(self, journal: Journal, arguments: Arguments, scope: Scope | None = None) -> None:
        """A plain list has no `scope`."""
        self._journal, self._scope = journal, scope
        self._kinds = _reads_as(arguments)
        self._reads_bitmaps = arguments.read_images
        self._is_cautious = arguments.cautious or arguments.has_login
        self._reads_documents = bool(scope and arguments.read_extras)

    def __bool__(self) -> bool:
        """Whether the job reads any."""
        return bool(self._kinds)

    def of_pages(self) -> Iterator[Found]:
        """Each with the nearest page that loads it. Enter each before taking the next."""
        if self:
            yield from self._loaded_by(pages_that_load(self._journal), 0)
            yield from self._documents() if self._reads_documents else ()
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
            wanted = [(name, self._kind(thing, name)) for thing, name in loader.things]
            wanted += [(url, "page") for url in self._ways_back(loader)]
            for name, kind in wanted:
                if kind and name not in seen:
                    seen.add(name)
                    if found := self._entry(name, kind, loader):
                        yield found._replace(hops=level)

    def _documents(self) -> Iterator[Found]:
        """Those that pages link to on a host which serves the site's images or scripts."""
        assert self._scope
        hosts = None
        for link in self._journal.urls.outside():
            url = link.url
            is_named = is_document(url) or url.partition("?")[0].lower().endswith(".zip")
            if link.state != State.OFFSITE or not is_named or self._scope.is_covered(url):
                continue
            hosts = self._serving_hosts() if hosts is None else hosts
            loader = Loader(link.found_on or url, link.depth, ())
            if origin_of(url).site in hosts and (found := self._entry(url, "document", loader)):
                yield found

    def _serving_hosts(self) -> set[str]:
        hosts = set()
        for *_, content in self._journal.evidence.pages(without=("view",)):
            urls = [url for url, kind, _ in content.assets if kind in ("image", "script")]
            hosts |= {url.split("/")[2].removeprefix("www.") for url in urls}
        return hosts

    def _ways_back(self, loader: Loader) -> Iterator[str]:
        """A document on another host is read when its site has ended, and may link into it."""
        if not (content := loader.document) or not (scope := self._scope):
            return
        marked, looks = content.identity.get("actions", ()), content.identity.get("looks", {})
        for url, text in content.links:
            is_wanted = scope.is_covered(url) and scope.admits(url) and url not in marked
            if is_wanted and not scope.action_in(url, text, looks.get(url, "")):
                yield url

    def _entry(self, name: str, kind: Kind, loader: Loader) -> Found | None:
        if not _URL.fullmatch(name):  # Such as a canvas, or a file in a zip file.
            return None
        try:
            origin = origin_of(url := checked(name))
        except ValueError:
            return None
        found, scope = (
            Found(url, 0, None, State.EXCLUDED, loader.depth, 0, loader.page),
            self._scope,
        )
        if scope and scope.excludes(url):
            return found
        if why := scope.action_in(url) if scope else action_in(url, logged_in=self._is_cautious):
            return found._replace(stored_note=packed(noted(by("action", why))))
        is_borrowed = kind in _BORROWED and origin.site != origin_of(loader.page).site
        # No page needs its feed or what it prefetches, and robots.txt often forbids those.
        is_extra = is_borrowed or loader.is_extra or kind in ("feed", "script")
        note = Note(kind=kind, purpose="extra" if is_extra else "file")
        return found._replace(host=origin.host, state=State.QUEUED, stored_note=packed(note))
