"""Whether a thing was read, is a gap or is not examined; and from those, a job's verdict."""

import re

from spidersvc.judging.rules import RULES
from spidersvc.protocol.gaps import Verdict
from spidersvc.protocol.rows import Row

# A colon in the last segment marks a wiki's page about a file, like /wiki/File:Logo.png.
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


def gap_of(row: Row) -> str | None:
    """The cause that the row's rule gives, unless the URL is nothing that the job would read."""
    gap = RULES[row["rule"]].gap if row["rule"] else None
    if not gap or row["kind"]:
        return None
    is_readable = row["outcome"] == "ok" or gap.cause == "format" or not is_media(row)
    return gap.cause if is_readable else None


def is_outage(row: Row) -> bool:
    """Its host stopped answering, or letting us in, and was given up."""
    return row["missed"] == "outage"


def verdict_of(found: int, gaps: int, pages: int) -> Verdict:
    """Where no page was read, nothing has been shown to be clear."""
    return "found" if found else "unknown" if gaps or not pages else "clear"
