"""Whether a thing was read, is a gap or is not examined; and from those, a job's verdict."""

import re

from spidersvc.judging.rules import RULES
from spidersvc.protocol.gaps import Verdict
from spidersvc.protocol.rows import Row

# The kinds of things that a job does not look at, each with its words for one and for several.
NOT_EXAMINED = {
    "picture": ("picture", "pictures"),
    "video": ("video", "videos"),
    "audio": ("sound recording", "sound recordings"),
    "subtitles": ("file of subtitles", "files of subtitles"),
    "stylesheet": ("stylesheet", "stylesheets"),
    "manifest": ("web app manifest", "web app manifests"),
    "feed": ("feed", "feeds"),
    "prefetch": ("prefetched file", "prefetched files"),
    "archive": ("archive", "archives"),
    "file": ("other file", "other files"),
    "form": ("form", "forms"),
    "control": ("control", "controls"),
    "action": ("link that could change something", "links that could change something"),
    "route": ("#link without an anchor", "#links without anchors"),
    "view": ("view that was not requested", "views that were not requested"),
    "unlinked": ("URL that only another site links to", "URLs that only another site links to"),
    "unselected": ("page that the selector misses", "pages that the selector misses"),
    "scripts": ("page's scripts", "pages' scripts"),
    "other_site": ("document on another site", "documents on other sites"),
    "frame": ("hidden frame from another site", "hidden frames from other sites"),
    "alike": ("URL that shows the same page as others", "URLs that show the same page as others"),
    "unused": ("file in the folder that no page uses", "files in the folder that no page uses"),
    "not_found": ('"not found" page', '"not found" pages'),
}
# The kinds of which some jobs read the files.
LOADED = ("picture", "subtitles", "stylesheet", "manifest", "feed", "prefetch", "other_site")
NOT_THERE = ("not_there", "not_found_page", "dead_route")  # rules

# A colon in the last segment marks a wiki's page about a file, like /wiki/File:Logo.png.
MEDIA_URL = re.compile(
    r"^[^?#]*//[^?#]*/(?:(?!%3A)[^/?#:])*\.(?:"
    r"(?P<picture>a?png|avif|bmp|gif|heic|ico|jpe?g|svgz?|tiff?|webp)|"
    r"(?P<video>avi|m4v|mkv|mov|mp4|mpe?g|ogv|webm|wmv)|"
    r"(?P<audio>aac|flac|m4a|mp3|og[ag]|opus|wav|wma)|"
    r"(?P<archive>7z|bz2|gz|rar|tar|tgz|xz|zip|zst)|"
    r"(?P<file>apk|deb|dmg|exe|iso|jar|msi|rpm|whl|eot|otf|ttf|woff2?))(?:[?#]|$)",
    re.IGNORECASE,
)
MEDIA_TYPE = re.compile(
    r"(?P<picture>image/)|(?P<video>video/)|(?P<audio>audio/)|(?P<file>font/)|"
    r"(?P<archive>application/(?:x-)?(?:zip|gzip|tar|bzip2|xz|7z-compressed)$)"
)
_DOCUMENT_URL = re.compile(
    r"[^?#]*//[^?#]*/[^?#]*\.(?:pdf|do[ct][xm]?|xl[st][xmb]?|p[op][ts][xm]?|od[tspg]|rtf|txt|csv"
    r"|epub|pages|numbers|key|xps|wpd|pub|vsdx?)(?:[?#]|$)",
    re.IGNORECASE,
)


def is_document(url: str) -> bool:
    """By its ending."""
    return bool(_DOCUMENT_URL.match(url))


def media_kind(row: Row) -> str | None:
    """A kind of NOT_EXAMINED: by what the server sent, or else by the URL's ending."""
    if row["status"] == 200 and row["content_type"] not in (None, "application/octet-stream"):
        found = MEDIA_TYPE.match(row["content_type"] or "")
    else:
        found = MEDIA_URL.match(row["url"])
    return found.lastgroup if found else None


def is_media(row: Row) -> bool:
    return bool(media_kind(row))


def gap_of(row: Row, is_file: bool = False) -> str | None:
    """The cause that the row's rule gives, unless the URL is nothing that the job would read.

    `is_file` says that a page loads it, and that it was to be read. If kept pages lack it, the job
    that kept them did not look at its kind.
    """
    gap = RULES[row["rule"]].gap if row["rule"] else None
    if gap and is_file and row["rule"] != "not_archived":
        return gap.cause
    if not gap or row["kind"]:
        return None
    is_readable = row["outcome"] == "ok" or gap.cause == "format" or not is_media(row)
    return gap.cause if is_readable else None


def failing_closed(row: Row, has_keywords: bool) -> Row:
    """A page without a count has not been read, whatever else its row says."""
    if has_keywords and row["outcome"] == "ok" and row["count"] is None and not row["kind"]:
        unread = RULES["unread"].outcome
        return {**row, "outcome": unread, "rule": "unread", "gap": unread}
    return row


def unexamined_kind(row: Row) -> str | None:
    """What the row leaves unexamined. What a page loads is told by that page, not by a row."""
    outcome, rule = row["outcome"], row["rule"]
    if row["kind"] not in (None, "external", "document") or rule in NOT_THERE:
        return None
    if outcome == "ok":
        not_run = row["has_scripts"] and not row["rendered"] and row["gap"] != "scripts"
        return "scripts" if not_run else None
    if rule in ("unfetched_view", "unlinked"):
        return "view" if outcome == "view" else "unlinked"
    if row["gap"] or outcome in ("excluded", "bad_url", "redirect", "duplicate", "view"):
        return None
    if outcome == "action":
        return "action"
    if outcome == "offsite" or row["kind"]:
        return "other_site" if is_document(row["url"]) else media_kind(row)
    return media_kind(row) or "file"


def is_outage(row: Row) -> bool:
    """Its host stopped answering, or letting us in, and was given up."""
    return row["missed"] == "outage"


def verdict_of(found: int, gaps: int, pages: int) -> Verdict:
    """Where no page was read, nothing has been shown to be clear."""
    return "found" if found else "unknown" if gaps or not pages else "clear"
