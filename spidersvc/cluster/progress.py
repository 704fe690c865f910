"""One progress for the parts of a job."""

import heapq

from spidersvc.cluster.parts.folders import Round
from spidersvc.protocol.events import Pictures, Progress

_MOST_DOWNLOADS = 100
_MOST_PAUSES = 5


def combined(current: Round, elapsed: float, before: Progress | None) -> Progress:
    """Counts never fall below `before`, though a restarted part reports lower ones at first."""
    each = [current["progress"], *(part["progress"] for part in current["parts"])]
    downloads = (download for one in each for download in one["downloads"])
    total = Progress(
        done=0,
        found=0,
        failed=0,
        fetched=0,
        matches=0,
        depth=max((one["depth"] for one in each if one["depth"] is not None), default=None),
        rate=round(sum(one["rate"] for one in each), 1),
        elapsed=round(elapsed, 2),
        downloads=heapq.nlargest(_MOST_DOWNLOADS, downloads, key=lambda one: one["seconds"]),
    )
    for name in ("done", "found", "failed", "fetched", "matches"):
        floor = before[name] if before and current["parts"] else 0
        total[name] = max(floor, sum(one[name] for one in each))
    total["done"] = max(total["done"], total["fetched"])
    total["found"] = max(total["found"], total["done"])
    if pauses := [pause for one in each for pause in one.get("pauses", ())]:
        total["pauses"] = list({pause["host"]: pause for pause in pauses}.values())[:_MOST_PAUSES]
    if pictures := [one["pictures"] for one in each if "pictures" in one]:
        total["pictures"] = Pictures(
            done=sum(one["done"] for one in pictures), found=sum(one["found"] for one in pictures)
        )
    families = [one["dominant"] for one in each if "dominant" in one]
    if dominant := [family for family in families if 2 * family[1] > total["fetched"]]:
        total["dominant"] = dominant[0]
    return total
