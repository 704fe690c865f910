"""Gaps: what is in scope and may hold a keyword, but was not read, or not in full."""

import re
from collections.abc import Iterable
from typing import Literal, get_args

from spidersvc.protocol.rows import OUTCOMES, Missed, Row

Verdict = Literal["found", "clear", "unknown"]

# Another row stands for these, or they are no pages.
NEVER_GAPS = ("duplicate", "view", "action", "redirect", "offsite")
# These are gaps only if the row says what was `missed`.
_SETTLED = ("ok", "not_text", "excluded", "bad_url")
# `pending` is no outcome of a stored row: the files show a URL that has no row yet in that way.
GAP_OUTCOMES = ("pending", *(name for name in OUTCOMES if name not in NEVER_GAPS + _SETTLED))
# The gaps of an outage go by their outcome. `sitemap`: a site names it, but it could not be read.
CAUSES = (*GAP_OUTCOMES, *(name for name in get_args(Missed) if name != "outage"), "sitemap")
# An `http_error` with 200 is the site's own "not found" page.
NOT_THERE = (404, 410, 200)
# Words in a row's `detail`, by which the advice for a gap is chosen. Stored rows have them too.
NO_BROWSER = "No browser was found"
PASSING = "only for a while"
HELD_BACK = "A table or list keeps rows for its next pages"
UNREAD_BEFORE = "It may be a document, and release 0.1 read none but PDFs."

# The report's script uses these two patterns as well. A colon in the last segment marks a wiki's
# page about a file, like /wiki/File:Logo.png.
MEDIA_URL = re.compile(
    r"^[^?#]*//[^?#]*/(?:(?!%3A)[^/?#:])*\.(?:"
    r"a?png|avif|bmp|gif|heic|ico|jpe?g|svgz?|tiff?|webp|"
    r"aac|avi|flac|m4[av]|mkv|mov|mp[34]|mpe?g|og[agv]|opus|wav|webm|wm[av]|"
    r"7z|apk|bz2|deb|dmg|exe|gz|iso|jar|msi|rar|rpm|tar|tgz|whl|xz|zip|zst|"
    r"eot|otf|ttf|woff2?)(?:[?#]|$)",
    re.IGNORECASE,
)
MEDIA_TYPE = re.compile(
    r"^(?:image|audio|video|font)/|^application/(?:x-)?(?:zip|gzip|tar|bzip2|xz|7z-compressed)$"
)


def is_media(row: Row) -> bool:
    """An image, sound, video or archive: by what the server sent, or else by the URL's ending."""
    if row["status"] == 200 and row["content_type"] not in (None, "application/octet-stream"):
        return bool(MEDIA_TYPE.match(row["content_type"] or ""))
    return bool(MEDIA_URL.match(row["url"]))


def is_outage(row: Row) -> bool:
    """Its host stopped answering, or letting us in, and was given up."""
    return row.get("missed") == "outage"


def gap_cause(row: Row) -> str | None:
    """Why the row is a gap, or None. `gapCause` in results/assets/gaps.js does the same."""
    outcome = row["outcome"]
    if row["kind"] or outcome in NEVER_GAPS:
        return None
    if outcome == "ok":
        return row["missed"] or ("scripts" if row["needs_scripts"] else None)
    if is_outage(row):
        return None if is_media(row) else outcome
    if outcome == "http_error" and row["status"] in NOT_THERE:
        return None
    cause = row["missed"] or (outcome if outcome in GAP_OUTCOMES else None)
    return cause if cause == "format" or (cause and not is_media(row)) else None


def judge(matches: int, gaps: int, pages: int) -> Verdict:
    """Where no page was read, nothing has been shown to be clear."""
    return "found" if matches else "unknown" if gaps or not pages else "clear"


def check_causes(causes: Iterable[str]) -> None:
    """For `accept`. Raises ValueError."""
    for cause in causes:
        if cause not in CAUSES:
            raise ValueError(f"{cause[:60]!r} is no cause of a gap; those are {', '.join(CAUSES)}")
