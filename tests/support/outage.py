"""Pages for a Site that has an outage."""

import math
import threading
import time

from tests.support.site import Reply, links


def large_site(count):
    """A home page that links to `count` others, of which the second half have the word tea."""
    pages = {f"/p/{n}": f"Page {n}. {'tea' * (n >= count // 2)}" for n in range(count)}
    return {"/": links(*pages), **pages}


class Flaky:
    """After so many pages, answers all but robots.txt with `trouble` for some seconds.

    However slow the machine, the trouble lasts until it has met a probe: a page asked for again.
    """

    def __init__(self, pages, trouble, after, seconds=math.inf):
        self.pages, self.trouble, self.after, self.seconds = pages, trouble, after, seconds
        self.refused, self._since, self._lock = 0, None, threading.Lock()
        self._served, self._was_probed = set(), False

    def get(self, path):
        return None if path == "/robots.txt" else self._answer

    def _answer(self, visit):
        with self._lock:
            self.after -= 1
            if self.after < 0:
                self._since = self._since or time.monotonic()
                if time.monotonic() < self._since + self.seconds or not self._was_probed:
                    self._was_probed |= visit.path in self._served
                    self.refused += 1
                    return self.trouble
            self._served.add(visit.path)
        return self.pages.get(visit.path, Reply("not found", 404))
