"""How much each host may be asked now."""

import random
from dataclasses import dataclass, field
from time import monotonic

from scrapy import Request
from scrapy.settings import BaseSettings


@dataclass(slots=True, eq=False)
class Host:
    """AutoThrottle takes this for a download slot, and sets its `delay`."""

    concurrency: int
    delay: float
    crawl_delay: float = 0.0
    ready_at: float = 0.0  # no request starts before this moment
    transferring: set[Request] = field(default_factory=set)

    @property
    def limit(self) -> int:
        return 1 if self.crawl_delay else self.concurrency

    def pause(self, seconds: float) -> None:
        self.ready_at = max(self.ready_at, monotonic() + seconds)


class Hosts(dict[str, Host]):
    """Host name to its state, made on first use and forgotten when there is nothing to keep."""

    def __init__(self, settings: BaseSettings) -> None:
        super().__init__()
        self.concurrency = settings.getint("CONCURRENT_REQUESTS_PER_DOMAIN")
        self.delay = settings.getfloat("DOWNLOAD_DELAY")
        self._jitter = settings.getfloat("DOWNLOAD_DELAY_JITTER")
        self._special = settings.getdict("DOWNLOAD_SLOTS")
        self._tidy_at = 1000

    def __missing__(self, name: str) -> Host:
        if len(self) >= self._tidy_at:
            self._tidy()
        special = self._special.get(name, {})
        host = self[name] = Host(
            special.get("concurrency", self.concurrency), special.get("delay", self.delay)
        )
        return host

    def gap(self, host: Host) -> float:
        """The time to leave after a request to `host` begins."""
        jittered = host.delay and host.delay * (1 + random.uniform(-self._jitter, self._jitter))
        return max(jittered, host.crawl_delay)

    def _tidy(self) -> None:
        now = monotonic()
        for name, host in list(self.items()):
            if (
                not host.transferring
                and host.ready_at <= now
                and host.concurrency >= self.concurrency
            ):
                del self[name]
        self._tidy_at = 1000 + 2 * len(self)
