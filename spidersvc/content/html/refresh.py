"""The value of a meta refresh or a Refresh header, read as the HTML standard says."""

import re

from spidersvc.content.urls import resolve

PROMPT_SECONDS = 1  # A refresh within this time is a redirect.
_REFRESH = re.compile(
    r"\s*(?=[\d.])(\d*)[\d.]*(?:\Z|(?=[\s;,])\s*[;,]?\s*(?:url\s*=\s*)?(.*))",
    re.ASCII | re.IGNORECASE | re.DOTALL,
)


def split_refresh(value: str) -> tuple[float, str] | None:
    """The delay in whole seconds, and the target as written: empty for a reload."""
    if not (found := _REFRESH.match(value)):
        return None
    target = found[2] or ""
    if target.startswith(("'", '"')):
        target = target[1:].partition(target[0])[0]
    return float(found[1] or 0), target


def parse_refresh(value: str, base: str) -> tuple[float, str] | None:
    """The delay and the http(s) URL without its fragment, which is `base` for a reload."""
    if (parts := split_refresh(value)) and (url := resolve(parts[1], base)):
        return parts[0], url
    return None
