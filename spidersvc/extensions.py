"""What happens by the clock while a job runs."""

import asyncio
import logging
from collections import deque
from contextlib import suppress
from itertools import islice
from time import monotonic, time
from typing import Self

from scrapy import signals
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured
from scrapy.extensions.feedexport import FeedExporter

from spidersvc.engine.downloader import downloader_of
from spidersvc.job.job import job_of
from spidersvc.protocol.events import Pause, Progress
from spidersvc.signals import progress as progress_signal

logger = logging.getLogger(__name__)

BEAT = 0.25
RATE_WINDOW = 5.0
PAUSES_SHOWN = 5


class _Extension:
    def __init__(self, crawler: Crawler) -> None:
        self.crawler = crawler
        self.job = job_of(crawler)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)


class Heartbeat(_Extension):
    """Commits the journal, reports progress, and stops the crawl when the job is told to."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._history: deque[tuple[float, int]] = deque(maxlen=int(RATE_WINDOW / BEAT))
        self._timer: asyncio.Handle | None = None
        self._closing: asyncio.Future[None] | None = None
        crawler.signals.connect(self._opened, signals.spider_opened)
        crawler.signals.connect(self._closed, signals.spider_closed)

    def _opened(self) -> None:
        downloader = downloader_of(self.crawler)
        downloader.pauses = self.job.journal.facts.pauses
        for host, until in downloader.pauses.items():
            downloader.hosts[host].pause(until - time())
        self._timer = asyncio.get_running_loop().call_soon(self._beat)

    def _beat(self) -> None:
        self._timer = asyncio.get_running_loop().call_later(BEAT, self._beat)
        self._report()
        if self.job.stopping and not self._closing:
            self._closing = asyncio.ensure_future(
                self.crawler.engine.close_spider_async(reason="shutdown")
            )
            downloader_of(self.crawler).abort()
            self.job.readers.close()

    def _closed(self) -> None:
        if self._timer:
            self._timer.cancel()
        self._report()

    def _report(self) -> None:
        downloader = downloader_of(self.crawler)
        if downloader.pauses and not self.job.summary:
            downloader.pauses = {h: end for h, end in downloader.pauses.items() if end > time()}
            self.job.journal.facts.pauses = downloader.pauses
        self._flush_feeds()
        self.job.commit()
        if self.job.error:
            return
        facts, now = self.job.journal.facts, monotonic()
        found, pending = self.job.frontier.counts()
        self._history.append((now, facts.tally.fetched))
        then, fetched_then = self._history[0]
        progress = Progress(
            done=found - pending,
            found=found,
            failed=facts.tally.failed,
            fetched=facts.tally.fetched,
            matches=facts.tally.matches,
            depth=facts.depth,
            rate=round((facts.tally.fetched - fetched_then) / max(now - then, BEAT), 1),
            elapsed=round(self.job.elapsed, 2),
            downloads=[exchange.progress() for exchange in downloader.http.exchanges.values()],
        )
        if downloader.pauses:
            progress["pauses"] = [
                Pause(host=host, seconds=round(until - time(), 1))
                for host, until in islice(downloader.pauses.items(), PAUSES_SHOWN)
            ]
        self.crawler.signals.send_catch_log(progress_signal, progress=progress)

    def _flush_feeds(self) -> None:
        """A row that the journal has is not sent again, so a kill must not take it from a feed."""
        exporter = self.crawler.get_extension(FeedExporter)
        for slot in exporter.slots if exporter else ():
            if slot.file and not slot.file.closed:
                with suppress(OSError):  # The feed reports its own errors when it is closed.
                    slot.file.flush()


class ProgressLog(_Extension):
    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._interval = crawler.settings.getfloat("LOGSTATS_INTERVAL")
        if not self._interval:
            raise NotConfigured
        self._logged = monotonic()
        crawler.signals.connect(self._log, progress_signal)

    def _log(self, progress: Progress) -> None:
        if monotonic() - self._logged < self._interval:
            return
        self._logged = monotonic()
        line = "%(done)d of %(found)d URLs done, %(failed)d failed, %(rate).1f pages/s"
        logger.info(line if progress["depth"] is None else f"{line}, depth %(depth)d", progress)
        for pause in progress.get("pauses", ()):
            logger.info("  %(host)s asked for a pause: %(seconds).0f s left", pause)
        for download in progress["downloads"][:5]:
            if download["seconds"] >= 1:
                percent = "" if download["percent"] is None else " (%(percent).0f%%)"
                logger.info(f"  %(url)s: %(bytes)d bytes{percent} in %(seconds).0f s", download)


class ResumedFeeds(_Extension):
    """Gives the rows of earlier runs to the feeds that start empty (`-O`, standard output)."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        if not self.job.resumed:
            raise NotConfigured
        crawler.signals.connect(self._replay, signals.engine_started)

    def _replay(self) -> None:
        exporter = self.crawler.get_extension(FeedExporter)
        if not exporter or not self.crawler.spider:
            return
        appending = [
            slot
            for slot in exporter.slots
            if not slot.feed_options.get("overwrite") and not slot.uri.startswith("stdout:")
        ]
        exporter.slots = [slot for slot in exporter.slots if slot not in appending]
        for row in self.job.journal.rows.final() if exporter.slots else ():
            exporter.item_scraped(row, self.crawler.spider)
        exporter.slots += appending
