"""Has each picture read once: what the journal or the kept pages know is not read again."""

import asyncio
from dataclasses import replace
from typing import cast

from spidersvc.archive.index import Archive
from spidersvc.archive.keeper import Keeper
from spidersvc.connections.errors import Stopped
from spidersvc.connections.memory import MemoryBudget
from spidersvc.content.errors import Unreadable
from spidersvc.evidence.fetch import Evidence, Failure
from spidersvc.evidence.page import PageContent
from spidersvc.evidence.pictures import Picture, Sight
from spidersvc.items import PageItem
from spidersvc.job.readers import PictureReaders, Readers
from spidersvc.job.recorder import Recorder
from spidersvc.journal.entries import Entry
from spidersvc.journal.sights import SightTable
from spidersvc.judging.verdict import media_kind
from spidersvc.protocol.alphabets import beyond_ocr
from spidersvc.protocol.events import Pictures
from spidersvc.protocol.rows import Row

_ITEM_BYTES = 64 * 1024  # about what a row and its answer take while they wait


class PictureWork:
    def __init__(
        self,
        readers: Readers,
        lookers: PictureReaders,
        sights: SightTable,
        recorder: Recorder,
        memory: MemoryBudget,
        keeper: Keeper | None,
        archive: Archive | None,
    ) -> None:
        self._readers, self._sights, self._recorder = readers, sights, recorder
        self._memory, self._keeper, self._archive = memory, keeper, archive
        self._lookers = lookers
        keywords = readers.criteria.keywords
        # If no keyword could be found, only the contact sheet needs the pictures.
        self._with_text = len(beyond_ocr(keywords)) < len(keywords)
        self._under_way: dict[str, asyncio.Future[Sight | str]] = {}
        self._problems: dict[str, str] = {}  # They are not stored, so that a retry tries again.
        self._later: set[asyncio.Future[None]] = set()
        self._done = 0

    def progress(self) -> Pictures | None:
        found = self._done + len(self._under_way)
        return Pictures(done=self._done, found=found) if found else None

    def close(self) -> None:
        self._lookers.close()

    async def add_to(self, item: PageItem) -> bool:
        """Count in the item's pictures. Returns False if its row is to come later instead.

        A crawl goes level by level, so the next level would wait for a page that waits here.
        """
        entry, content = item.entry, item.evidence.page
        if entry.site and entry.found_on and media_kind(cast(Row, item)) == "picture":
            # It is no page. Like one that is shown, it is listed for the pages that have it.
            item.add(asked=item.evidence.asked._replace(purpose="file"))
        if not (content and content.to_read):
            return True
        can_wait = entry.site and item.visit.judgement.rule == "pictures_pending"
        if can_wait and not all(self._known(each.key) for each in content.to_read):
            self._recorder.record_for_now(item)
            self._later.add(task := asyncio.ensure_future(self._amend(entry, content)))
            task.add_done_callback(self._later.discard)
            return False
        try:
            item.add(page=await self._counted(content))
        except Stopped:
            return False
        except Unreadable as error:
            item.add(failure=Failure(error.kind, str(error)))
        return True

    async def _amend(self, entry: Entry, before: PageContent) -> None:
        failure, changes = None, {}
        try:
            after = await self._counted(before)
            changes = {name: v for name, v in vars(after).items() if v != getattr(before, name)}
        except Stopped:
            return
        except Unreadable as error:
            failure = Failure(error.kind, str(error))

        def amended(evidence: Evidence) -> Evidence:
            assert evidence.page
            return evidence._replace(page=replace(evidence.page, **changes), failure=failure)

        self._recorder.amend(entry, amended)

    async def _counted(self, content: PageContent) -> PageContent:
        """Raises Unreadable and Stopped."""
        pictures = {picture.key: picture for picture in content.to_read}
        held = _ITEM_BYTES + sum(map(len, {picture.data for picture in pictures.values()}))
        self._memory.waiting += held
        try:
            seen = await asyncio.gather(*map(self._sight, pictures.values()))
        finally:
            self._memory.waiting -= held
        bare = replace(content, to_read=[each._replace(data=b"") for each in content.to_read])
        return await self._readers.with_pictures(bare, dict(zip(pictures, seen, strict=True)))

    def _known(self, key: str) -> Sight | str | None:
        sight = self._sights.get(key)
        if not sight and self._archive and (sight := self._archive.sight(key)):
            self._remember(key, sight)
        is_enough = sight and (sight.text is not None or not self._with_text)
        return sight if is_enough else self._problems.get(key)

    async def _sight(self, picture: Picture) -> Sight | str:
        if known := self._known(key := picture.key):
            return known
        if key not in self._under_way:
            self._under_way[key] = asyncio.ensure_future(self._look(picture))
        return await self._under_way[key]

    async def _look(self, picture: Picture) -> Sight | str:
        try:
            sight = await self._lookers.look(picture, self._with_text)
        except Unreadable as error:
            self._problems[picture.key] = str(error)
            return str(error)
        finally:
            self._done += 1
            del self._under_way[picture.key]
        self._remember(picture.key, sight)
        return sight

    def _remember(self, key: str, sight: Sight) -> None:
        self._sights.put(key, sight)
        if self._keeper:
            self._keeper.keep_sight(key, sight)
