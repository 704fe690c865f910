"""Whether an origin may and can be asked at all.

The scheduler sends an origin's robots.txt before its first page. The same request tests an origin
that has stopped answering: if it fails too, the origin's other URLs fail at once with its cause.
"""

from collections.abc import Callable
from time import monotonic

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response
from scrapy.http.request import NO_CALLBACK
from twisted.python.failure import Failure

from spidersvc.connections import errors, robots
from spidersvc.connections.handler import KEEP_FIRST
from spidersvc.connections.retries import TRIES
from spidersvc.connections.robots import ALLOW_ALL, Rules
from spidersvc.frontier.urls import origin_of

ROBOTS_FOR = "robots_for"  # Request.meta: the origin whose robots.txt this is, through redirects

# An origin is tested when this many URLs in a row have got no answer from it.
_TEST_AT = (4, 16, 64, 256, 1024)
# It is given up after this many timeouts in a row, even if robots.txt answers.
_HOPELESS = 40
# An origin that has answered before gets more tries, to outlast a restart.
_TRIES_AFTER_OUTAGE = 5
_KEEP_RULES = 24 * 3600
_KEEP_BARRIER = 600
# Rules are forgotten, oldest first, past this many bytes of robots.txt.
_CACHE_BYTES = 4 * 1024 * 1024
_ENTRY_BYTES = 100
_UNANSWERED = (errors.UnknownHost, errors.Refused, errors.ConnectionFailed, errors.TimedOut)


class Admission:
    def __init__(self, crawler: Crawler) -> None:
        settings = crawler.settings
        self._stats = crawler.stats
        self._obey = settings.getbool("ROBOTSTXT_OBEY")
        self._token = robots.product_token(
            settings["ROBOTSTXT_USER_AGENT"] or settings["USER_AGENT"] or ""
        )
        self._longest_delay = settings.getfloat("CRAWL_DELAY_MAX")
        self._known: dict[str, tuple[Rules, float]] = {}
        self._known_bytes = 0
        self._asking: set[str] = set()
        self._suspect: set[str] = set()
        self._silences: dict[str, int] = {}
        self._timeouts: dict[str, int] = {}
        self.always_ask = self._obey
        self.on_answer: Callable[[str, Rules], None] = lambda origin, rules: None

    def rules(self, origin: str) -> Rules | None:
        """None if the origin's robots.txt must be fetched first."""
        if origin in self._suspect:
            return None
        rules, until = self._known.get(origin, (ALLOW_ALL, 0.0))
        if until > monotonic():
            return rules
        if self.always_ask:
            return None
        self._forget(origin)
        return ALLOW_ALL

    def last_rules(self, url: str) -> Rules:
        return self._known.get(origin_of(url).text, (ALLOW_ALL, 0.0))[0]

    def ask(self, origin: str) -> Request | None:
        """The request for robots.txt, unless one is under way. `on_answer` tells of its end."""
        if origin in self._asking:
            return None
        self._asking.add(origin)
        meta = {ROBOTS_FOR: origin, KEEP_FIRST: True, "download_maxsize": robots.MAX_BYTES}
        if origin in self._suspect and origin in self._known:
            meta["max_retry_times"] = _TRIES_AFTER_OUTAGE
        self._stats.inc_value("robotstxt/request_count")
        return Request(
            f"{origin}/robots.txt",
            NO_CALLBACK,
            meta={**meta, "verbatim_url": True},
            errback=self._unanswered,
            dont_filter=True,
        )

    def check(self, request: Request) -> None:
        """Raise the reason why the request is not to be sent, if there is one."""
        if ROBOTS_FOR in request.meta or request.meta.get("dont_obey_robotstxt"):
            return
        if refusal := self.last_rules(request.url).refusal(request.url):
            raise refusal

    def heard_from(self, request: Request) -> None:
        if self._silences and ROBOTS_FOR not in request.meta:
            self._clear_record(origin_of(request.url).text)

    def failed(self, request: Request, error: errors.FetchError) -> None:
        if error.status is not None or not isinstance(error, _UNANSWERED):
            self.heard_from(request)
            return
        if ROBOTS_FOR in request.meta:
            return
        origin = origin_of(request.url).text
        if TRIES not in request.meta:
            self._silences[origin] = self._silences.get(origin, 0) + 1
            if self._silences[origin] in _TEST_AT and not self.last_rules(origin).barrier:
                self._suspect.add(origin)
        if isinstance(error, errors.TimedOut):
            self._timeouts[origin] = self._timeouts.get(origin, 0) + 1
            if self._timeouts[origin] == _HOPELESS:
                cause = f"The host was given up after {_HOPELESS} timeouts in a row."
                self._learn(origin, Rules(barrier=errors.TimedOut(cause)))

    def answered(self, request: Request, response: Response) -> None:
        origin = request.meta[ROBOTS_FOR]
        if origin not in self._asking:  # It has been given up meanwhile.
            return
        if response.status == 429 or response.status >= 500:
            rules = self._unreadable(origin, f"answered {response.status}")
        elif response.status >= 300:
            rules = ALLOW_ALL
        else:
            rules = Rules.parse(response.body, self._token)
        if not self._obey:
            rules = Rules(sitemaps=rules.sitemaps)
        elif rules.crawl_delay > self._longest_delay:
            rules = _closed(
                f"asks for {rules.crawl_delay:g} s between requests, more than "
                f"CRAWL_DELAY_MAX ({self._longest_delay:g} s)"
            )
        self._learn(origin, rules)

    def _unanswered(self, failure: Failure) -> None:
        origin = failure.request.meta[ROBOTS_FOR]  # type: ignore[attr-defined]
        error = failure.value
        if origin not in self._asking or isinstance(error, errors.Stopped):
            return
        if not isinstance(error, errors.FetchError) or isinstance(
            error, errors.TooManyRedirects | errors.BadRedirect
        ):
            rules = ALLOW_ALL  # The RFC's "unavailable".
        elif error.status is None:
            rules = Rules(barrier=error.again())
        else:
            rules = self._unreadable(origin, f"could not be read ({error.outcome})")
        self._learn(origin, rules)

    def _unreadable(self, origin: str, cause: str) -> Rules:
        """The RFC lets an earlier copy stand in. Without one, nothing is allowed."""
        if origin in self._known and not self._known[origin][0].barrier:
            return self._known[origin][0]
        return _closed(cause) if self._obey else ALLOW_ALL

    def _learn(self, origin: str, rules: Rules) -> None:
        self._asking.discard(origin)
        self._suspect.discard(origin)
        if rules.barrier:
            self._clear_record(origin)
        self._forget(origin)
        while self._known_bytes > _CACHE_BYTES:
            self._forget(next(iter(self._known)))
        self._known[origin] = rules, monotonic() + (_KEEP_BARRIER if rules.barrier else _KEEP_RULES)
        self._known_bytes += rules.size + _ENTRY_BYTES
        self.on_answer(origin, rules)

    def _clear_record(self, origin: str) -> None:
        self._silences.pop(origin, None)
        self._timeouts.pop(origin, None)

    def _forget(self, origin: str) -> None:
        if known := self._known.pop(origin, None):
            self._known_bytes -= known[0].size + _ENTRY_BYTES


def _closed(cause: str) -> Rules:
    detail = f"The site's robots.txt {cause}, so no page is fetched."
    return Rules(barrier=errors.Disallowed(detail))
