"""What a job says at its end where there is no terminal, as in a CI log."""

from collections.abc import Iterator
from pathlib import Path

from spidersvc.protocol.summary import Summary
from spidersvc.results.passages import LISTS
from spidersvc.results.stored_passages import first_passages
from spidersvc.results.wording import MOST_IN_A_LOG, plural, readable

_LABELS = {"passages": "Passage", "possible_passages": "Possible", "approved_passages": "Approved"}


def passage_lines(out: Path, summary: Summary) -> Iterator[str]:
    """The first of each list."""
    yield from rechecked_lines(summary)
    for name in LISTS:
        if name in _LABELS and (total := summary[name]):
            for each in first_passages(out, summary, name, MOST_IN_A_LOG):
                more = f" and {plural(each['pages'] - 1, 'more page')}" * (each["pages"] > 1)
                where = f"{each['where']} {readable(each['file'])}".rstrip()
                place = f"{where}, {readable(each['page'])}{more}"
                reason = each["approved"] and f": {each['approved']}"
                yield f"{_LABELS[name]}: “{each['passage']}” ({place}){reason}"
            if total > MOST_IN_A_LOG:
                yield f"And {total - MOST_IN_A_LOG:,} more, in passages.csv."


def rechecked_lines(summary: Summary) -> Iterator[str]:
    """What a recheck did not find. What is left is among its passages."""
    listed = summary["recheck"]["passages"] if "recheck" in summary else []
    gone = [each for each in listed if each["change"] in ("unknown", "fixed")]
    for each in gone[:MOST_IN_A_LOG]:
        place = f"({readable(each['page'])}) {each['note']}".rstrip()
        yield f"{each['change'].capitalize()}: “{each['passage']}” {place}"
    if len(gone) > MOST_IN_A_LOG:
        yield "The rest are in recheck.csv."
