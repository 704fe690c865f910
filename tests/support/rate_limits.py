"""The ways in which servers limit a rate. Each says how long a request came too early, or 0.

With `strict`, refused requests count against the limit too.
"""

import math
import time

from tests.support.site import Reply


class Bucket:
    def __init__(self, count, seconds, strict=False):
        self.size, self.cost, self.strict = count, seconds / count, strict
        self.tokens, self.at = count, -math.inf

    def early(self, now):
        self.tokens, self.at = min(self.size, self.tokens + (now - self.at) / self.cost), now
        if self.tokens >= 1:
            self.tokens -= 1
            return 0
        if self.strict:
            self.tokens = max(self.tokens - 1, -1)
        return (1 - self.tokens) * self.cost


class Window:
    def __init__(self, count, seconds, strict=False):
        self.size, self.seconds = count, seconds  # A new window forgets refusals, strict or not.
        self.number, self.used = None, 0

    def early(self, now):
        if (number := now // self.seconds) != self.number:
            self.number, self.used = number, 0
        self.used += 1
        return 0 if self.used <= self.size else self.seconds - now % self.seconds


class Gap:
    def __init__(self, count, seconds, strict=False):
        self.gap, self.strict, self.free_at = seconds / count, strict, -math.inf

    def early(self, now):
        accepted = now >= self.free_at
        if accepted or self.strict:
            self.free_at = now + self.gap
        return 0 if accepted else self.free_at - now


def limited(limit, refusals, page="tea", retry_after=False, status=429):
    """A page for `serve` that is behind the limit, and adds the paths it refuses to `refusals`."""

    def answer(visit):
        if not (early := limit.early(time.monotonic())):
            return page
        refusals.append(visit.path)
        return Reply("", status, headers={"Retry-After": math.ceil(early) if retry_after else None})

    return answer
