"""What happens by the clock while a job runs."""

import asyncio
import logging
from collections import deque
from contextlib import suppress
from itertools import count, islice
from time import monotonic, time

from scrapy import signals
from scrapy.crawler import Crawler
from scrapy.exceptions import DontCloseSpider, NotConfigured
from scrapy.extensions.feedexport import FeedExporter

from spidersvc.engine.downloader import Downloader
from spidersvc.engine.scheduler import wake_engine
from spidersvc.items import PageItem
from spidersvc.job.job import Job, JobComponent
from spidersvc.protocol.events import Pause, Progress
from spidersvc.protocol.urls import origin_of
from spidersvc.signals import processed
from spidersvc.signals import progress as progress_signal

logger = logging.getLogger(__name__)

BEAT = 0.25
RATE_WINDOW = 5.0
PAUSES_SHOWN = 5
ROWS_AT_A_TIME = 100


class Heartbeat(JobComponent):
    """Commits the journal, reports progress, and stops the crawl when the job is told to."""

    def __init__(self, crawler: Crawler, job: Job) -> None:
        self._crawler, self._facts, self._frontier = crawler, job.journal.facts, job.frontier
        self._control, self._recorder, self._readers = job.control, job.recorder, job.readers
        self._limiter, self._supervisor, self._pictures = job.limiter, job.supervisor, job.pictures
        self._history: deque[tuple[float, int]] = deque(maxlen=int(RATE_WINDOW / BEAT))
        self._timer: asyncio.Handle | None = None
        self._closing: asyncio.Future[None] | None = None
        crawler.signals.connect(self._opened, signals.spider_opened)
        crawler.signals.connect(self._closed, signals.spider_closed)

    async def _opened(self) -> None:
        if exporter := self._crawler.get_extension(FeedExporter):
            # item_scraped is heard a turn of the loop later, when the row may be committed already.
            self._crawler.signals.disconnect(exporter.item_scraped, signals.item_scraped)
            self._crawler.signals.connect(exporter.item_scraped, processed)
        self._readers.connect()
        if self._supervisor:
            await self._supervisor.connect()
        self._timer = asyncio.get_running_loop().call_soon(self._beat)

    def _beat(self) -> None:
        self._timer = asyncio.get_running_loop().call_later(BEAT, self._beat)
        self._report()
        if self._limiter.changed:  # An outage has ended without any download to wake the engine.
            wake_engine(self._crawler)
        if self._control.stopping and not self._closing:
            engine = self._crawler.engine
            self._closing = asyncio.ensure_future(engine.close_spider_async(reason="shutdown"))
            engine.downloader.close()
            self._readers.close()
            if self._pictures:
                self._pictures.close()

    def _closed(self) -> None:
        if self._timer:
            self._timer.cancel()
        self._report()

    def _report(self) -> None:
        self._facts.pauses = self._limiter.current_pauses()
        self._flush_feeds()
        self._recorder.commit()
        if self._control.error or not self._recorder.started:
            return
        progress = self._progress()
        if self._supervisor:
            self._supervisor.report(progress)
        self._crawler.signals.send_catch_log(progress_signal, progress=progress)

    def _progress(self) -> Progress:
        facts, downloader, now = self._facts, self._crawler.engine.downloader, monotonic()
        assert isinstance(downloader, Downloader)
        found, pending = self._frontier.counts()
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
            elapsed=round(self._recorder.elapsed, 2),
            downloads=downloader.handler.downloads(),
        )
        pauses = [
            Pause(
                host=origin_of(origin).host, seconds=round(max(until - time(), 0), 1), outage=True
            )
            for origin, until in islice(downloader.outages.waits.items(), PAUSES_SHOWN)
        ] + [
            Pause(host=host, seconds=round(until - time(), 1))
            for host, until in islice(facts.pauses.items(), PAUSES_SHOWN)
        ]
        pauses += [
            Pause(host=host, seconds=round(gap, 3), slowed=True)
            for host, gap in islice(self._limiter.current_gaps().items(), PAUSES_SHOWN)
            if host not in facts.pauses
        ]
        if pauses:
            progress["pauses"] = pauses[:PAUSES_SHOWN]
        if pictures := self._pictures and self._pictures.progress():
            progress["pictures"] = pictures
        if dominant := self._frontier.dominant():
            progress["dominant"] = dominant
        return progress

    def _flush_feeds(self) -> None:
        """A row that the journal has is not sent again, so a kill must not take it from a feed."""
        exporter = self._crawler.get_extension(FeedExporter)
        for slot in exporter.slots if exporter else ():
            if slot.file and not slot.file.closed:
                with suppress(OSError):  # The feed reports its own errors when it is closed.
                    slot.file.flush()


class LateRows(JobComponent):
    """Sends the rows that come from the journal through the pipelines: those of URLs that were not
    fetched, and those that were held back. It keeps the spider open until the last is through."""

    def __init__(self, crawler: Crawler, job: Job) -> None:
        self._crawler = crawler
        self._control, self._frontier, self._recorder = job.control, job.frontier, job.recorder
        self._sending: asyncio.Future[None] | None = None
        crawler.signals.connect(self._send_if_due, progress_signal)
        crawler.signals.connect(self._idle, signals.spider_idle)

    def _idle(self) -> None:
        if self._control.stopping:
            raise DontCloseSpider  # The heartbeat closes it, with the right reason.
        if not self._sending and self._recorder.requested:
            self._recorder.record_lost()
            wake_engine(self._crawler)
        if not self._frontier.finished:
            self._send_if_due()
            raise DontCloseSpider

    def _send_if_due(self) -> None:
        if self._frontier.has_due and not self._sending and not self._recorder.summary:
            self._sending = asyncio.ensure_future(self._send())

    async def _send(self) -> None:
        control, engine = self._control, self._crawler.engine
        for sent in count(1):
            # The spider is gone if an extension has closed it.
            if control.stopping or not engine.spider or self._recorder.summary:
                break
            if not (due := control.safely(self._frontier.next_due)):
                break
            await engine.scraper.start_itemproc_async(PageItem(*due), response=None)
            if not sent % ROWS_AT_A_TIME:
                await asyncio.sleep(0)
        self._sending = None
        wake_engine(self._crawler)


class ProgressLog(JobComponent):
    def __init__(self, crawler: Crawler, job: Job) -> None:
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
        if pictures := progress.get("pictures"):
            logger.info("  %(done)d of %(found)d pictures read", pictures)
        if dominant := progress.get("dominant"):
            logger.info("  To leave out most of this crawl, exclude %s (%d URLs)", *dominant)
        for pause in progress.get("pauses", ()):
            if pause.get("slowed"):
                logger.info("  %(host)s limits its rate: one request in %(seconds).2g s", pause)
            else:
                what = "is not answering" if pause.get("outage") else "asked for a pause"
                logger.info(f"  %(host)s {what}: %(seconds).0f s left", pause)
        for download in progress["downloads"][:5]:
            if download["seconds"] >= 1:
                percent = "" if download["percent"] is None else " (%(percent).0f%%)"
                logger.info(f"  %(url)s: %(bytes)d bytes{percent} in %(seconds).0f s", download)


class ResumedFeeds(JobComponent):
    """Gives the rows of earlier runs to the feeds that start empty (`-O`, standard output)."""

    def __init__(self, crawler: Crawler, job: Job) -> None:
        if job.journal.is_new:
            raise NotConfigured
        self._crawler, self._rows = crawler, job.journal.rows
        crawler.signals.connect(self._replay, signals.engine_started)

    def _replay(self) -> None:
        exporter = self._crawler.get_extension(FeedExporter)
        if not exporter or not self._crawler.spider:
            return
        appending = [
            slot
            for slot in exporter.slots
            if not slot.feed_options.get("overwrite") and not slot.uri.startswith("stdout:")
        ]
        exporter.slots = [slot for slot in exporter.slots if slot not in appending]
        for row in self._rows.final() if exporter.slots else ():
            exporter.item_scraped(row, self._crawler.spider)
        exporter.slots += appending
