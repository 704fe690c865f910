"""Hands the engine a request only when its host has room, so that none waits in the downloader."""

import heapq
import itertools
from time import monotonic

from scrapy import Request, signals
from scrapy.core.scheduler import BaseScheduler
from scrapy.crawler import Crawler

from spidersvc.connections.meta import NOT_BEFORE, ROBOTS_FOR
from spidersvc.engine.host_queues import HostQueue, HostQueues
from spidersvc.job.job import Job, JobComponent
from spidersvc.protocol.urls import origin_of
from spidersvc.spiders.base import JobSpider

_BATCH = 32
# Pages that may be waiting for the reader, beyond those being downloaded.
_READ_AHEAD = 100
_A_MOMENT = 0.05


def wake_engine(crawler: Crawler) -> None:
    """Have the engine ask the scheduler again. It has no public way, and waits 5 s by itself."""
    if slot := crawler.engine._slot:
        slot.nextcall.schedule()


class Scheduler(JobComponent, BaseScheduler):
    def __init__(self, crawler: Crawler, job: Job) -> None:
        assert isinstance(crawler.spider, JobSpider)
        self._signals, self._spider = crawler.signals, crawler.spider
        self._control, self._frontier, self._recorder = job.control, job.frontier, job.recorder
        self._limiter, self._admission, self._readers = job.limiter, job.admission, job.readers
        self._samples = job.samples
        self._queues = HostQueues(job.limiter, lambda: wake_engine(crawler))
        self._order = itertools.count()
        self._begun = False

    def has_pending_requests(self) -> bool:
        return bool(self._queues or self._frontier.has_newly_queued) and not self._control.stopping

    def enqueue_request(self, request: Request) -> bool:
        """Retries, redirects and users' own requests. The journal's entries come by themselves."""
        try:
            queue = self._queues.queue(origin_of(request.url).host)
        except ValueError:
            return False
        if moment := request.meta.pop(NOT_BEFORE, None):
            heapq.heappush(queue.later, (moment, next(self._order), request))
        else:
            _add(queue, request)
        self._queues.offer(queue)
        return True

    def next_request(self) -> Request | None:
        return None if self._control.stopping else self._control.safely(self._next)

    def _next(self) -> Request | None:
        if self._limiter.is_full or self._readers.backlog >= _READ_AHEAD:
            return None
        if hosts := self._frontier.newly_queued_hosts():
            # Sites under way go before those not yet begun, while their robots.txt is cached.
            self._queues.announce(hosts, first=self._begun)
            self._begun = True
        while queue := self._queues.next():
            if request := self._from(queue):
                self._queues.sent_from(queue)
                return request
        return None

    def _from(self, queue: HostQueue) -> Request | None:
        host, later, now = self._limiter.hosts[queue.host], queue.later, monotonic()
        if host.active >= host.limit:
            return None
        while later and later[0][0] <= now:
            _add(queue, heapq.heappop(later)[2])
        if not queue.requests and not self._has_entries(queue, host.active):
            if later:
                self._queues.offer_at(queue, later[0][0])
            elif not host.active:
                self._queues.close(queue)
            return None
        # After a refusal, another URL tells whether the host refuses all or only that one.
        is_entry_next = not queue.requests or (
            host.is_refusing
            and queue.requests[0].url in host.refusals
            and ROBOTS_FOR not in queue.requests[0].meta
            and self._has_entries(queue, host.active)
        )
        origin = origin_of((queue.entries if is_entry_next else queue.requests)[0].url).text
        if origin in self._admission.held:
            return None
        # A closed origin's URLs fail without a request, so they need not wait for the host.
        if host.ready_at > now and not self._admission.barrier(origin):
            self._queues.offer_at(queue, host.ready_at)
            return None
        if host.active and host.delay and not self._admission.barrier(origin):
            self._queues.offer_at(queue, now + host.delay / 2)  # The last one has yet to start.
            return None

        if queue.requests and ROBOTS_FOR in queue.requests[0].meta:
            return queue.requests.popleft()
        if not (rules := self._admission.rules(origin)):
            if later:
                self._queues.offer_at(queue, later[0][0])
            return self._admission.ask(origin)
        host.crawl_delay = max(host.crawl_delay, rules.crawl_delay)
        if not is_entry_next:
            return queue.requests.popleft()
        if self._samples.is_crowded(queue.host):
            self._queues.offer_at(queue, now + _A_MOMENT)
            return None
        entry = queue.entries.popleft()
        self._recorder.requested[entry.id] = entry
        request = self._spider.request_for(entry)
        self._signals.send_catch_log(
            signals.request_scheduled, request=request, spider=self._spider
        )
        return request

    def _has_entries(self, queue: HostQueue, active: int) -> bool:
        if not queue.later and self._queues.turn_is_over(queue, active):
            if not active and queue.entries:
                self._frontier.give_back(queue.entries)
                queue.entries.clear()
                queue.more = True
            return False
        if queue.more and not queue.entries:
            queue.entries.extend(self._frontier.take(queue.host, _BATCH))
            queue.more = len(queue.entries) == _BATCH
        return bool(queue.entries)


def _add(queue: HostQueue, request: Request) -> None:
    # A robots.txt goes first, as the requests behind it may be waiting for it.
    (queue.requests.appendleft if ROBOTS_FOR in request.meta else queue.requests.append)(request)
