"""Whether an origin's URLs are fetched at all: its robots.txt allows it, and it still answers.

The scheduler sends an origin's robots.txt before its first page. The same request tests an origin
that has stopped answering: if it fails too, the origin's other URLs fail at once with its cause.
"""

import asyncio
from collections import OrderedDict
from dataclasses import dataclass
from time import monotonic

from scrapy import Request
from scrapy.http import Response
from scrapy.http.request import NO_CALLBACK
from scrapy.settings import BaseSettings

from spidersvc.connections import errors, robots
from spidersvc.connections.limiter import Limiter
from spidersvc.connections.meta import KEEP_FIRST, ROBOTS_FOR, TRIES
from spidersvc.connections.retries import pause_asked_for
from spidersvc.connections.robots import ALLOW_ALL, RobotsRules
from spidersvc.protocol.urls import origin_of

# Its robots.txt is fetched again, as a test, when this many URLs in a row got no answer.
_TEST_AT = (4, 16, 64, 256, 1024)
# It is given up after this many timeouts in a row, even if robots.txt answers.
_HOPELESS = 40
# An origin that has answered before gets more tries, to outlast a restart.
_TRIES_AFTER_OUTAGE = 5
_KEEP_RULES = 24 * 3600
_KEEP_BARRIER = 600
# Past this many bytes of robots.txt, rules that are not in use are dropped, to be fetched again if
# they are ever needed.
_CACHE_BYTES = 4 * 1024 * 1024
_ENTRY_BYTES = 100
_IN_USE = 30.0
# The Crawl-delay also applies after the request for robots.txt, up to this many seconds.
_REST_AFTER_ROBOTS = 2.0
_UNANSWERED = (errors.UnknownHost, errors.Refused, errors.ConnectionFailed, errors.TimedOut)


@dataclass(slots=True)
class _Known:
    rules: RobotsRules
    until: float
    used: float


class Admission:
    def __init__(self, settings: BaseSettings, limiter: Limiter, wants_sitemaps: bool) -> None:
        self._limiter = limiter
        self._obey = settings.getbool("ROBOTSTXT_OBEY")
        # robots.txt names the sitemaps, so it may be needed even when it is not obeyed.
        self._always_ask = self._obey or wants_sitemaps
        self._token = robots.product_token(
            settings["ROBOTSTXT_USER_AGENT"] or settings["USER_AGENT"] or ""
        )
        self._longest_delay = settings.getfloat("CRAWL_DELAY_MAX")
        self._longest_pause = settings.getfloat("RETRY_AFTER_MAX")
        self._known: OrderedDict[str, _Known] = OrderedDict()  # the least recently used first
        self._known_bytes = 0
        self._asking: dict[str, asyncio.Event] = {}
        self.held: set[str] = set()
        self._suspect: set[str] = set()
        self._silences: dict[str, int] = {}
        self._timeouts: dict[str, int] = {}
        self._sent_away: set[str] = set()  # their last answer asked for too long a pause

    def rules(self, origin: str) -> RobotsRules | None:
        """None if the origin's robots.txt must be fetched first."""
        if origin in self._suspect:
            return None
        known, now = self._known.get(origin), monotonic()
        if known and known.until > now:
            known.used = now
            self._known.move_to_end(origin)
            return known.rules
        if self._always_ask:
            return None
        self._forget(origin)
        return ALLOW_ALL

    def barrier(self, origin: str) -> errors.FetchError | None:
        """The error that all the origin's URLs get without a request, or None if it is open."""
        known = self._known.get(origin)
        return known.rules.barrier if known and known.until > monotonic() else None

    def hold(self, origin: str) -> None:
        """The scheduler hands out nothing for the origin until `release`."""
        self.held.add(origin)

    def release(self, origin: str) -> None:
        self.held.discard(origin)
        self._limiter.changed.append(origin_of(origin).host)

    def give_up(self, origin: str, cause: errors.FetchError) -> None:
        self._learn(origin, RobotsRules(barrier=cause))

    def ask(self, origin: str) -> Request | None:
        """The request for robots.txt, unless one is under way."""
        if origin in self._asking:
            return None
        self._asking[origin] = asyncio.Event()
        meta = {ROBOTS_FOR: origin, KEEP_FIRST: True, "download_maxsize": robots.MAX_BYTES}
        if origin in self._suspect and origin in self._known:
            meta["max_retry_times"] = _TRIES_AFTER_OUTAGE
        meta["verbatim_url"] = True
        return Request(f"{origin}/robots.txt", NO_CALLBACK, meta=meta, dont_filter=True)

    async def answer_for(self, origin: str) -> None:
        """Wait for the end of the request that `ask` gave."""
        if asking := self._asking.get(origin):
            await asking.wait()

    def heard(self, request: Request, response: Response) -> None:
        origin = origin_of(request.url).text
        if self._silences and ROBOTS_FOR not in request.meta:
            self._clear_record(origin)
        if (pause := pause_asked_for(response)) <= self._longest_pause:
            self._sent_away.discard(origin)
        # A 429 applies to all our requests. A 503 may be one URL's, so it takes two in a row.
        elif response.status == 429 or origin in self._sent_away:
            cause = f"It answered {response.status} and asked for a pause of {pause:.0f} s."
            kind = "blocked" if response.status == 429 else "http_error"
            self.give_up(origin, errors.GivenUp.after(kind, cause))
        else:
            self._sent_away.add(origin)

    def failed(self, request: Request, error: errors.FetchError, was_answering: bool) -> None:
        """Count a failure. An origin that `was_answering` is tested by engine/outages.py."""
        origin = origin_of(request.url).text
        if error.status is not None or not isinstance(error, _UNANSWERED):
            self._clear_record(origin)
            return
        if ROBOTS_FOR in request.meta:
            return
        if TRIES not in request.meta:
            self._silences[origin] = self._silences.get(origin, 0) + 1
            if self._silences[origin] in _TEST_AT and not (
                was_answering or self._is_barred(origin)
            ):
                self._suspect.add(origin)
        if isinstance(error, errors.TimedOut):
            self._timeouts[origin] = self._timeouts.get(origin, 0) + 1
            if self._timeouts[origin] == _HOPELESS:
                cause = f"The host was given up after {_HOPELESS} timeouts in a row."
                given_up = errors.GivenUp.after("timeout", cause)
                self.give_up(origin, given_up if was_answering else errors.TimedOut(cause))

    def answered(self, request: Request, response: Response) -> None:
        origin = request.meta[ROBOTS_FOR]
        if origin not in self._asking:  # It has been given up meanwhile.
            return
        if response.status == 429 or response.status >= 500:
            rules = self._unreadable(origin, f"answered {response.status}")
        elif response.status >= 300:
            rules = ALLOW_ALL
        else:
            rules = RobotsRules.parse(response.body, self._token)
        if not self._obey:
            rules = RobotsRules(sitemaps=rules.sitemaps)
        elif rules.crawl_delay > self._longest_delay:
            rules = _closed(
                f"asks for {rules.crawl_delay:g} s between requests, more than "
                f"CRAWL_DELAY_MAX ({self._longest_delay:g} s)"
            )
        self._learn(origin, rules)

    def unanswered(self, request: Request, error: Exception) -> None:
        origin = request.meta[ROBOTS_FOR]
        if origin not in self._asking or isinstance(error, errors.Stopped):
            return
        if not isinstance(error, errors.FetchError) or isinstance(
            error, errors.TooManyRedirects | errors.BadRedirect
        ):
            rules = ALLOW_ALL  # The RFC's "unavailable".
        elif origin_of(request.url).text != origin:
            # The origin itself has answered, so its pages are not broken.
            rules = self._unreadable(origin, f"redirects to {request.url}, which fails")
        elif error.status is None:
            rules = RobotsRules(barrier=error.again())
        else:
            rules = self._unreadable(origin, f"could not be read ({error.kind})")
        self._learn(origin, rules)

    def _is_barred(self, origin: str) -> bool:
        return origin in self._known and bool(self._known[origin].rules.barrier)

    def _unreadable(self, origin: str, cause: str) -> RobotsRules:
        """The rules if robots.txt cannot be read: an earlier copy's, or else allow nothing."""
        if origin in self._known and not self._is_barred(origin):
            return self._known[origin].rules
        return _closed(cause) if self._obey else ALLOW_ALL

    def _learn(self, origin: str, rules: RobotsRules) -> None:
        if asking := self._asking.pop(origin, None):
            asking.set()
        self._suspect.discard(origin)
        if rules.barrier:
            self._clear_record(origin)
        self._forget(origin)
        now = monotonic()
        while self._known_bytes > _CACHE_BYTES:
            oldest, known = next(iter(self._known.items()))
            if now - known.used < _IN_USE + 2 * known.rules.crawl_delay:
                break
            self._forget(oldest)
        until = now + (_KEEP_BARRIER if rules.barrier else _KEEP_RULES)
        self._known[origin] = _Known(rules, until, now)
        self._known_bytes += rules.size + _ENTRY_BYTES
        name = origin_of(origin).host
        if rules.crawl_delay:
            self._limiter.hosts[name].pause(min(rules.crawl_delay, _REST_AFTER_ROBOTS))
        self._limiter.changed.append(name)

    def _clear_record(self, origin: str) -> None:
        self._silences.pop(origin, None)
        self._timeouts.pop(origin, None)

    def _forget(self, origin: str) -> None:
        if known := self._known.pop(origin, None):
            self._known_bytes -= known.rules.size + _ENTRY_BYTES


def _closed(cause: str) -> RobotsRules:
    detail = f"The site's robots.txt {cause}, so no page is fetched."
    return RobotsRules(barrier=errors.RobotsUnread(detail))
