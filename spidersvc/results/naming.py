"""What to call a comparison, a trend or a kept run: by its site and its dates."""

import re
from contextlib import suppress

from ada_url import URL

from spidersvc.protocol.summary import Summary, fetched_at
from spidersvc.protocol.urls import with_scheme
from spidersvc.results.wording import readable


def subject(run: Summary) -> str:
    """Its first URL without the scheme, and how many more there are."""
    first = re.sub(r"^https?://|/$", "", readable(_first_url(run))) or "an archive"
    return f"{first} and {run['url_count'] - 1:,} more" if run["url_count"] > 1 else first


def file_stem(first: Summary, last: Summary) -> str:
    """Like example.com_2026-03-01_to_2026-04-01, in ASCII."""
    host = "site"
    with suppress(ValueError):
        host = re.sub(r"[^a-z0-9.]+", "-", URL(with_scheme(_first_url(last))).host)[:80] or host
    days = dict.fromkeys(fetched_at(run)[:10] for run in (first, last))
    return f"{host}_{'_to_'.join(days)}"


def _first_url(run: Summary) -> str:
    return next(iter(run["arguments"]["urls"]), "")
