"""What is known of each host: how many requests it has, and how many it may have."""

import random
from dataclasses import dataclass, field
from time import monotonic

from scrapy.settings import BaseSettings

from spidersvc.connections.pace import LONGEST, Pace, Reception, Refusals


@dataclass(slots=True, eq=False)
class Host:
    """Also serves as Scrapy's download slot, so AutoThrottle can set its `delay`."""

    concurrency: int
    delay: float
    jitter: float
    pace: Pace  # unused under a service, which keeps one for all its jobs
    refusals: Refusals = field(default_factory=Refusals)
    is_refusing: bool = False  # its last answer was a refusal; see `Refusals`
    slowed_to: float | None = None  # the pace's gap, while the host is slowed
    crawl_delay: float = 0.0
    started_at: float = 0.0  # of the latest request
    ready_at: float = 0.0  # no request starts before this moment
    active: int = 0  # requests in the downloader, also those that wait or are with a middleware
    sending: int = 0  # those of them that are on the wire; under HTTP/2, streams

    @property
    def is_slowed(self) -> bool:
        return self.is_refusing or self.slowed_to is not None

    @property
    def limit(self) -> int:
        return 1 if self.crawl_delay or self.is_slowed else self.concurrency

    @property
    def transferring(self) -> range:
        """AutoThrottle's debug line shows its length."""
        return range(self.sending)

    def pause(self, seconds: float) -> None:
        self.ready_at = max(self.ready_at, monotonic() + seconds)

    def keep_pace(self, reception: Reception | None, asked: float) -> float:
        """Learn from an answer, and hold the next request back. Returns the pause to make."""
        pause = self.pace.heard(reception, asked, monotonic())
        self.slowed_to = self.pace.gap if self.pace.is_slowed else None
        self.ready_at = max(self.ready_at, self.started_at + self.pace.gap)
        return pause

    def gap(self) -> float:
        """The time to leave after a request begins."""
        jittered = self.delay and self.delay * (1 + random.uniform(-self.jitter, self.jitter))
        return max(jittered, self.crawl_delay)


class Hosts(dict[str, Host]):
    """Host name to its state, made on first use and forgotten when there is nothing to keep."""

    def __init__(self, settings: BaseSettings) -> None:
        super().__init__()
        self.concurrency = settings.getint("CONCURRENT_REQUESTS_PER_DOMAIN")
        self.delay = settings.getfloat("DOWNLOAD_DELAY")
        randomize = settings.getbool("RANDOMIZE_DOWNLOAD_DELAY")
        self._jitter = settings.getfloat("DOWNLOAD_DELAY_JITTER") if randomize else 0.0
        self._special = settings.getdict("DOWNLOAD_SLOTS")
        self._longest = min(settings.getfloat("RETRY_AFTER_MAX"), LONGEST)
        self._tidy_at = 1000

    def __missing__(self, name: str) -> Host:
        if len(self) >= self._tidy_at:
            self._tidy()
        special = self._special.get(name, {})
        host = self[name] = Host(
            special.get("concurrency", self.concurrency),
            special.get("delay", self.delay),
            special.get("jitter", self._jitter),
            Pace(self._longest),
        )
        return host

    def _tidy(self) -> None:
        now = monotonic()
        for name, host in list(self.items()):
            if not host.active and host.ready_at <= now and not host.is_slowed:
                del self[name]
        self._tidy_at = 1000 + 2 * len(self)
