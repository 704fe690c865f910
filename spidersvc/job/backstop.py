"""Searches what a rendered page has loaded and what its markup had, for text that it did not show.

Each file is searched once, however many pages load it. A page's Rendering names its files by their
digests, by which a recount finds them in the kept pages.
"""

import asyncio
from base64 import b64decode, b64encode
from collections import OrderedDict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from hashlib import blake2b

from spidersvc.archive.index import Archive
from spidersvc.archive.keeper import Keeper
from spidersvc.archive.loaded import digest_of, kept_file, kept_passages
from spidersvc.connections.errors import Stopped
from spidersvc.content.criteria import Criteria
from spidersvc.content.errors import Unreadable
from spidersvc.evidence.loaded import Loaded
from spidersvc.evidence.page import PageContent
from spidersvc.evidence.rendering import Rendering, Sample
from spidersvc.job.readers import Readers
from spidersvc.protocol.explaining import unexplained
from spidersvc.protocol.passages import PagePassage, pack, unpack

_FILES_REMEMBERED = 20_000
_NOT_KEPT = "What its scripts loaded was not kept, and so not searched for these keywords: {}"
# Scripts rewrite addresses and names all the time, and nobody has read the old ones.
_NO_TEXT = (
    "link target",
    "image file name",
    "file name",
    "form action",
    "canonical link",
    "source",
)


class Backstop:
    def __init__(self, readers: Readers, keeper: Keeper | None, archive: Archive | None) -> None:
        self._readers, self._keeper, self._archive = readers, keeper, archive
        self._question = _question(readers.criteria)
        # By digest, the least recently used first: a file's passages, or None if it was not kept.
        self._found: OrderedDict[str, asyncio.Future[bytes | None]] = OrderedDict()

    def take(self, files: Iterable[Loaded]) -> list[tuple[str, str]]:
        """Begin to search a page's files. Returns the `loaded` of its Rendering."""
        if not (self._readers.criteria.keywords or self._keeper):
            return []
        named = {(file.url, digest_of(file.body)): file for file in files}
        for (url, digest), file in named.items():
            self._search_once(url, digest, file)
        return sorted(named)

    async def sample(self, traits: Sequence[str], rendering: Rendering) -> Sample:
        """An idle one has its files' passages, since a resumed job no longer has the files."""
        if not rendering.is_idle:
            return Sample(traits, is_idle=False)
        files = []
        try:
            for url, digest in rendering.loaded or ():
                if (packed := await asyncio.shield(self._search_once(url, digest))) is None:
                    return Sample(traits, is_idle=False)
                files.append((url, digest, b64encode(packed).decode()))
        except Unreadable:
            return Sample(traits, is_idle=False)
        return Sample(traits, True, files)

    def take_from(self, samples: Iterable[Sample]) -> list[tuple[str, str]]:
        """Like `take`, for a page that would load the same as these."""
        files = {(url, digest): found for each in samples for url, digest, found in each.files}
        for (_, digest), found in files.items():
            if digest not in self._found:
                self._found[digest] = known = asyncio.get_running_loop().create_future()
                known.set_result(b64decode(found))
        return sorted(files)

    async def complete(
        self, page_url: str, shown: PageContent, served: PageContent, rendering: Rendering
    ) -> tuple[PageContent, Rendering]:
        """With the possible passages of its files, and of the page as it was `served`."""
        held = [
            each._replace(possible=True, where=each.where if each.possible else "markup")
            for each in unpack(served.passages)
            if each.where not in _NO_TEXT
        ]
        if rendering.loaded is None:  # The kept pages do not say what it had loaded.
            shown = replace(shown, unexamined=[*shown.unexamined, ("scripts", page_url)])
        for url, digest in rendering.loaded or ():
            try:
                packed = await asyncio.shield(self._search_once(url, digest))
            except Unreadable as error:
                shown = replace(shown, unread=shown.unread or f"It loads {url}. {error}")
                continue
            if packed is None and not rendering.trouble:
                rendering = rendering._replace(trouble="not_kept", problem=_NOT_KEPT.format(url))
            held += [each._replace(file=url) for each in unpack(packed or b"")]
        return _with_unexplained(shown, held), rendering

    def _search_once(
        self, url: str, digest: str, file: Loaded | None = None
    ) -> asyncio.Future[bytes | None]:
        if digest not in self._found:
            task = self._found[digest] = asyncio.ensure_future(self._search(url, digest, file))
            task.add_done_callback(_let_fail)
            while len(self._found) > _FILES_REMEMBERED:
                self._found.popitem(last=False)
        self._found.move_to_end(digest)
        return self._found[digest]

    async def _search(self, url: str, digest: str, file: Loaded | None) -> bytes | None:
        has_keywords, key = self._readers.criteria.keywords, f"{digest} {self._question}"
        is_fresh = file is not None
        if not file and self._archive:
            file = kept_file(self._archive, url, digest)
        if not file and not has_keywords:
            return b""
        if not file:
            return kept_passages(self._archive, key) if self._archive else None
        if self._keeper and not (is_fresh and file.method == "GET"):  # Those it has seen itself.
            self._keeper.keep_loaded(file, digest)
        if not has_keywords:
            return b""
        content = await self._readers.page(file.body, file.content_type, url, "script")
        if self._keeper:
            self._keeper.keep_passages(url, key, content.passages)
        return content.passages


def _let_fail(task: asyncio.Future[bytes | None]) -> None:
    """Its pages hear of its error. If they have gone, asyncio need not log it."""
    with suppress(Unreadable, Stopped, asyncio.CancelledError):
        task.result()


def _question(criteria: Criteria) -> str:
    """The same for two jobs that would find the same in a loaded file."""
    how = (
        sorted(criteria.keywords),
        criteria.match,
        criteria.case_sensitive,
        criteria.ignore_accents,
    )
    return blake2b(repr(how).encode(), digest_size=8).hexdigest()


def _with_unexplained(shown: PageContent, held: list[PagePassage]) -> PageContent:
    if not (left := unexplained(held, shown.around_matches)):
        return shown
    passages = unpack(shown.passages)
    known = {each[:2] for each in passages}  # by keyword and text
    more = {each[:2]: each for each in reversed(left) if each[:2] not in known}
    return replace(shown, passages=pack([*passages, *reversed(more.values())]))
