"""The words for a job's verdict and for the causes of its gaps. judging/rules.py applies them."""

from collections.abc import Iterable
from typing import Literal

Verdict = Literal["found", "clear", "unknown"]

# In the order in which summaries list them.
CAUSES = (
    *("pending", "too_deep", "over_budget", "robots", "needs_scripts", "not_archived", "blocked"),
    *("http_error", "bad_url", "dns", "connection", "tls", "timeout", "truncated", "too_large"),
    *("too_many_redirects", "unreadable", "forbidden_address", "format", "part", "robots_unread"),
    *("scripts", "trap", "sitemap", "login", "possible"),
)


def check_causes(causes: Iterable[str]) -> None:
    """For `accept`. Raises ValueError."""
    for cause in causes:
        if cause not in CAUSES:
            raise ValueError(f"{cause[:60]!r} is no cause of a gap; those are {', '.join(CAUSES)}")
