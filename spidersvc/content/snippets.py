"""Cuts the passages around matches."""

from collections.abc import Mapping
from unicodedata import combining

from spidersvc.content.folding import Folded

PASSAGES = 3
CONTEXT = 60
LONGEST_MATCH = 1_000
# Enough matches to fill the passages, even if every character is one.
CANDIDATES = PASSAGES * (CONTEXT + 1)

# How often a keyword occurs, where its first matches start, and their length: one for all of them,
# or for each start its own.
Hits = tuple[int, list[int], int | dict[int, int]]
# The start of a passage, the start and end of its match, and its end.
Cut = tuple[int, int, int, int]


def cut(folded: Folded, hits: Mapping[str, Hits]) -> dict[str, list[Cut]]:
    """Passages of the shown text: whole words within one block, each with a match not yet shown."""
    # With a line end after the last block too, every block ends alike.
    text = folded.text + "\n"
    find, rfind = text.find, text.rfind
    cuts: dict[str, list[Cut]] = {}
    for needle, (_, starts, size) in hits.items():
        cuts[needle] = passages = []
        last = 0
        for start in starts:
            if start < last:
                continue
            end = start + (size if isinstance(size, int) else min(size[start], LONGEST_MATCH))
            if start > CONTEXT:
                far = start - CONTEXT
                first = rfind("\n", far, start) + 1 or find(" ", far, start) + 1 or far
            else:
                first = rfind("\n", 0, start) + 1
            far = end + CONTEXT
            if (last := find("\n", end, far)) < 0 and (last := rfind(" ", end, far)) < 0:
                last = far
            passages.append((first, start, end, last))
            if len(passages) == PASSAGES:
                break
    return cuts if folded.aligned or not cuts else _as_shown(folded, cuts)


def _as_shown(folded: Folded, cuts: dict[str, list[Cut]]) -> dict[str, list[Cut]]:
    origin = folded.origins(
        position
        for passages in cuts.values()
        for first, start, end, last in passages
        for position in (first, start, end - 1, last - 1)
    )

    def after(position: int) -> int:
        end = origin[position - 1][1]
        limit = min(len(folded.shown), end + CONTEXT)
        while end < limit and combining(folded.shown[end]):
            end += 1  # an accent that was ignored still belongs to its letter
        return end

    return {
        needle: [(origin[a][0], origin[b][0], after(c), after(d)) for a, b, c, d in passages]
        for needle, passages in cuts.items()
    }
