"""Trying again, later, when a failure may pass."""

from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from time import monotonic
from typing import Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured
from scrapy.http import Response

from spidersvc.connections.errors import FetchError, TimedOut
from spidersvc.connections.meta import HELD_UP, NOT_BEFORE, REFUSED, TRIES

# The pause after a 429 that names none.
_USUAL_PAUSE = 1.0


def _date(header: bytes | None) -> datetime:
    moment = parsedate_to_datetime((header or b"").decode("latin-1"))
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


def pause_asked_for(response: Response) -> float:
    """The seconds for which the server wants to be left alone."""
    if response.status not in (429, 503):
        return 0.0
    header = response.headers.get("Retry-After") or b""
    if header.replace(b".", b"", 1).isdigit():
        return float(header)
    try:
        # By the server's clock if it tells it, as ours may differ.
        now = _date(response.headers["Date"]) if "Date" in response.headers else datetime.now(UTC)
        return max((_date(header) - now).total_seconds(), 0.0)
    except (ValueError, OverflowError):
        return _USUAL_PAUSE if response.status == 429 else 0.0


class RetryMiddleware:
    def __init__(self, crawler: Crawler) -> None:
        settings = crawler.settings
        if not settings.getbool("RETRY_ENABLED"):
            raise NotConfigured
        self._stats = crawler.stats
        self._times = settings.getint("RETRY_TIMES")
        self._backoff = settings.getfloat("RETRY_BACKOFF")
        self._longest_pause = settings.getfloat("RETRY_AFTER_MAX")
        self._statuses = {int(status) for status in settings.getlist("RETRY_HTTP_CODES")}

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    def process_response(self, request: Request, response: Response) -> Request | Response:
        if response.status in self._statuses and pause_asked_for(response) <= self._longest_pause:
            # Finding the rate that the host accepts costs a try.
            return self._again(request, extra=request.meta.get(REFUSED, 0)) or response
        return response

    def process_exception(self, request: Request, exception: Exception) -> Request | None:
        if not (isinstance(exception, FetchError) and exception.passing):
            return None
        if request.meta.pop(HELD_UP, False):
            return request.replace(dont_filter=True)
        # A timeout has cost its whole time already, so it gets one more try at most.
        if isinstance(exception, TimedOut) and request.meta.get(TRIES):
            return None
        return self._again(request)

    def _again(self, request: Request, extra: int = 0) -> Request | None:
        tries = request.meta.get(TRIES, 0)
        most = request.meta.get("max_retry_times", self._times)
        if request.meta.get("dont_retry") or not most or tries >= most + extra:
            return None
        self._stats.inc_value("retry/count")
        again = request.replace(dont_filter=True)
        again.meta[TRIES] = tries + 1
        again.meta[NOT_BEFORE] = monotonic() + self._backoff * 2**tries
        return again
