"""Hands the engine a request only when its host has room, so that none waits in the downloader."""

import heapq
import itertools
from collections import defaultdict
from time import monotonic
from typing import Self

from scrapy import Request, Spider, signals
from scrapy.core.scheduler import BaseScheduler
from scrapy.crawler import Crawler

from spidersvc.connections.admission import ROBOTS_FOR
from spidersvc.connections.retries import NOT_BEFORE
from spidersvc.connections.robots import Rules
from spidersvc.engine.downloader import downloader_of
from spidersvc.engine.fast_path import has_receivers, take_shortcuts, wake_engine
from spidersvc.engine.host_queues import Lane, Lanes
from spidersvc.frontier.urls import origin_of
from spidersvc.spiders.base import FOUND_ON_PAGE, JobSpider

_BATCH = 32
# Pages that may be waiting for the reader, beyond those being downloaded.
_READ_AHEAD = 48
# A host's Crawl-delay is kept after its robots.txt too, up to this many seconds.
_REST_AFTER_ROBOTS = 2.0


class Scheduler(BaseScheduler):
    def __init__(self, crawler: Crawler) -> None:
        assert isinstance(crawler.spider, JobSpider)
        take_shortcuts(crawler)
        self._crawler = crawler
        self._spider = crawler.spider
        self._job = crawler.spider.job
        self._downloader = downloader_of(crawler)
        self._admission = self._downloader.admission
        self._limit = crawler.settings.getint("CONCURRENT_REQUESTS")
        self._lanes = Lanes(crawler.settings.getint("MAX_OPEN_HOSTS"), self._wake)
        self._lane_of: dict[Request, Lane] = {}
        self._later: dict[Lane, list[tuple[float, int, Request]]] = defaultdict(list)
        self._order = itertools.count()
        self._downloader.on_fetched = self._fetched
        self._admission.on_answer = self._robots_known

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    def open(self, spider: Spider) -> None:
        self._job.safely(self._job.frontier.start)
        self._lanes.announce(self._job.frontier.newly_queued_hosts(), first=False)

    def has_pending_requests(self) -> bool:
        return bool(self._lanes or self._job.frontier.has_newly_queued) and not self._job.stopping

    def enqueue_request(self, request: Request) -> bool:
        """Retries, redirects and users' own requests. The journal's entries come by themselves."""
        if (passed := request.meta.get(FOUND_ON_PAGE)) is not None:
            passed(request.url)
            return True
        try:
            lane = self._lanes.lane(origin_of(request.url).host)
        except ValueError:
            return False
        if moment := request.meta.pop(NOT_BEFORE, None):
            heapq.heappush(self._later[lane], (moment, next(self._order), request))
        else:
            self._queue(lane, request)
        self._lanes.offer(lane)
        return True

    def next_request(self) -> Request | None:
        return None if self._job.stopping else self._job.safely(self._next)

    def _next(self) -> Request | None:
        if hosts := self._job.frontier.newly_queued_hosts():
            # A site that has begun goes on before new ones, while its robots.txt is at hand.
            self._lanes.announce(hosts, first=True)
        if self._lanes.out >= self._limit or self._job.readers.backlog >= _READ_AHEAD:
            return None
        while lane := self._lanes.next():
            if request := self._from(lane):
                self._lanes.sent(lane)
                self._lane_of[request] = lane
                return request
        return None

    def _from(self, lane: Lane) -> Request | None:
        host, now = self._downloader.hosts[lane.host], monotonic()
        if lane.out >= host.limit:
            return None
        later = self._later.get(lane)
        while later and later[0][0] <= now:
            self._queue(lane, heapq.heappop(later)[2])
        if not lane.requests and not self._has_entries(lane, can_leave=not later):
            if later:
                self._lanes.offer_at(lane, later[0][0])
            elif not lane.out:
                self._later.pop(lane, None)
                self._lanes.close(lane, come_back=lane.more)
            return None
        if host.ready_at > now:
            self._lanes.offer_at(lane, host.ready_at)
            return None
        if lane.out and host.delay:
            self._lanes.offer_at(lane, now + host.delay / 2)  # The last one has yet to start.
            return None

        if lane.requests and ROBOTS_FOR in lane.requests[0].meta:
            return lane.requests.popleft()
        origin = origin_of((lane.requests or lane.entries)[0].url).text
        rules = self._admission.rules(origin)
        if rules is None:
            if later:
                self._lanes.offer_at(lane, later[0][0])
            return self._admission.ask(origin)
        host.crawl_delay = max(host.crawl_delay, rules.crawl_delay)
        if lane.requests:
            return lane.requests.popleft()
        request = self._spider.request_for(lane.entries.popleft())
        if has_receivers(self._crawler, signals.request_scheduled):
            self._crawler.signals.send_catch_log(
                signals.request_scheduled, request=request, spider=self._spider
            )
        return request

    def _has_entries(self, lane: Lane, can_leave: bool) -> bool:
        if can_leave and self._lanes.turn_is_over(lane):
            if not lane.out and lane.entries:
                self._job.frontier.give_back(lane.entries)
                lane.entries.clear()
                lane.more = True
            return False
        if lane.more and not lane.entries:
            lane.entries.extend(self._job.frontier.take(lane.host, _BATCH))
            lane.more = len(lane.entries) == _BATCH
        return bool(lane.entries)

    @staticmethod
    def _queue(lane: Lane, request: Request) -> None:
        # A robots.txt goes first, as the requests behind it may be waiting for it.
        (lane.requests.appendleft if ROBOTS_FOR in request.meta else lane.requests.append)(request)

    def _fetched(self, request: Request) -> None:
        if lane := self._lane_of.pop(request, None):
            self._lanes.returned(lane)

    def _robots_known(self, origin: str, rules: Rules) -> None:
        name = origin_of(origin).host
        if rules.crawl_delay:
            self._downloader.hosts[name].pause(min(rules.crawl_delay, _REST_AFTER_ROBOTS))
        self._lanes.offer(self._lanes.lane(name))
        self._wake()

    def _wake(self) -> None:
        wake_engine(self._crawler)
