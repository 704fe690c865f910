"""Cuts the few snippets that a page's row shows."""

from collections.abc import Iterable

SNIPPETS = 3
CONTEXT = 60

# The start of a snippet, the start and end of its match, and its end.
Cut = tuple[int, int, int, int]


def cut(text: str, spans: Iterable[tuple[int, int]]) -> list[Cut]:
    """Whole words within one block, each with a match not yet shown. A line end ends `text`."""
    find, rfind = text.find, text.rfind
    cuts = []
    last = 0
    for start, end in spans:
        if start < last:
            continue
        if start > CONTEXT:
            far = start - CONTEXT
            first = rfind("\n", far, start) + 1 or find(" ", far, start) + 1 or far
        else:
            first = rfind("\n", 0, start) + 1
        far = end + CONTEXT
        if (last := find("\n", end, far)) < 0 and (last := rfind(" ", end, far)) < 0:
            last = far
        cuts.append((first, start, end, last))
        if len(cuts) == SNIPPETS:
            break
    return cuts
