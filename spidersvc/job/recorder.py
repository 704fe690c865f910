"""Writes a job's rows to its journal, and at the end its result files."""

from collections.abc import Callable, Sequence
from time import monotonic
from typing import cast

from spidersvc.archive.keeper import Keeper
from spidersvc.content.sitemaps import Sitemap
from spidersvc.evidence.fetch import Evidence, Failure
from spidersvc.frontier.base import Frontier
from spidersvc.frontier.crawl import CrawlFrontier
from spidersvc.items import PageItem
from spidersvc.job import finalize
from spidersvc.job.control import Control
from spidersvc.journal.entries import Entry
from spidersvc.judging.rules import Judgement, by
from spidersvc.protocol.record import Ending
from spidersvc.protocol.rows import BLANK_ROW, Row
from spidersvc.protocol.summary import Summary


class Recorder:
    def __init__(self, frontier: Frontier, control: Control, keeper: Keeper | None) -> None:
        self._frontier, self._journal, self._control = frontier, frontier.journal, control
        self._keeper = keeper
        self._began = monotonic() - self._journal.facts.elapsed
        self.started = False
        self.requested: dict[int, Entry] = {}  # by id: the entries that still lack a row
        self.summary: Summary | None = None

    @property
    def elapsed(self) -> float:
        return monotonic() - self._began

    def start(self, more_urls: Sequence[str]) -> None:
        """Begin or resume the crawl, with any start URLs that were not among the arguments."""
        if more_urls and (job := self._journal.facts.job):
            job["url_count"] += len(more_urls)
            self._control.safely(self._frontier.seed, more_urls)
            if self._journal.facts.is_partial:
                self._control.fail("on a cluster, a spider's start() cannot add URLs")
        self._control.safely(self._frontier.start)
        self.started = True

    def record(self, item: PageItem, sent: bool = True) -> None:
        """A row that is not `sent` comes back from the journal, once it is unlikely to change."""
        row = cast(Row, {**BLANK_ROW, **item})
        if not item.fetched:
            self._control.safely(self._frontier.store, item.entry, row)
        elif self.requested.pop(item.entry.id, None):
            if item.followed and not item.entry.site:  # A site takes them from its evidence.
                self._control.safely(self._frontier.follow, item.followed)
            self._control.safely(self._frontier.settle, item.visit, row, sent)

    def record_for_now(self, item: PageItem) -> None:
        """The crawl goes on from it. Its row comes back from the journal after `amend`."""
        if self.requested.pop(item.entry.id, None):
            row = cast(Row, {**BLANK_ROW, **item})
            self._control.safely(self._frontier.settle_for_now, item.visit, row)

    def amend(self, entry: Entry, change: Callable[[Evidence], Evidence]) -> None:
        self._control.safely(self._frontier.amend, entry, change)

    def record_sitemap(self, entry: Entry, sitemap: Sitemap, failure: Judgement | None) -> None:
        assert isinstance(self._frontier, CrawlFrontier)
        if self.requested.pop(entry.id, None):
            settle = self._frontier.settle_sitemap
            self._control.safely(settle, entry, sitemap.pages, sitemap.sitemaps, failure)

    def record_lost(self) -> None:
        """With nothing in flight, give a row to each entry that a user's component has lost."""
        lost = Failure("unread", "A middleware or extension took the request or its answer.")
        for entry in list(self.requested.values()):
            if entry.sitemap_of:
                self.record_sitemap(entry, Sitemap([], [], None), by(*lost))
            else:
                self.record(PageItem(entry, Evidence(entry.asked(), failure=lost)), sent=False)

    def commit(self) -> None:
        if not self.summary:
            self._journal.facts.elapsed = self.elapsed
            self._control.safely(self._commit)

    def _commit(self) -> None:
        if self._keeper:
            self._keeper.flush()  # First, so that no row lacks its page.
        self._journal.commit()

    def finish(self) -> None:
        self.commit()
        self._control.safely(self._write_files)

    def _write_files(self) -> None:
        journal, finished = self._journal, self.started and self._frontier.finished
        ending: Ending = "finished" if finished else "interrupted"
        summary = finalize.write_files(journal.folder, journal, ending)
        journal.facts.finished = finished
        journal.commit()
        self.summary = summary
