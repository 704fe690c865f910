"""Pairs the passages of two runs by keyword and text, on whatever pages they are."""

from collections.abc import Iterator
from typing import Literal, NamedTuple, get_args

from spidersvc.results.compare.run import StoredRun
from spidersvc.results.passages import Passage, read_passages

Fate = Literal["new", "left", "unknown", "fixed"]  # what is still to do comes first
FATES: tuple[Fate, ...] = get_args(Fate)


class PassageChange(NamedTuple):
    change: Fate
    passage: Passage  # as the new run has it, or else the old one
    note: str = ""


def _by_text(run: StoredRun) -> dict[tuple[str, str], Passage]:
    passages = read_passages(run.folder, run.summary)
    return {(p["keyword"], p["passage"]): p for p in passages if not p["only_in_views"]}


def _changes(old: StoredRun, new: StoredRun) -> Iterator[PassageChange]:
    before, after = _by_text(old), _by_text(new)
    for key, passage in after.items():
        if key in before:
            yield PassageChange("left", passage)
        # One page that surely lacked it shows that it has been written since.
        elif all(old.may_hide(url, passage["keyword"], new) for url in passage["urls"]):
            doubt = old.may_hide(passage["page"], passage["keyword"], new)
            yield PassageChange("unknown", passage, f"It is there now. Old run: {doubt}")
        else:
            yield PassageChange("new", passage)
    for key, passage in before.items():
        if key not in after:
            doubts = ((url, new.may_hide(url, passage["keyword"], old)) for url in passage["urls"])
            url, doubt = next((each for each in doubts if each[1]), ("", None))
            if doubt:
                note = f"It may still be on {url}. New run: {doubt}"
                yield PassageChange("unknown", passage, note)
            else:
                yield PassageChange("fixed", passage, _why_gone(passage["page"], old, new))


def _why_gone(url: str, old: StoredRun, new: StoredRun) -> str:
    """Empty if the page was read again, and so has been edited."""
    return (
        ""
        if url in new.pages or url not in old.pages
        else f"Its page has gone: {new.absence(url, old).reason}"
    )


def compare_passages(old: StoredRun, new: StoredRun) -> list[PassageChange]:
    return sorted(_changes(old, new), key=lambda each: FATES.index(each.change))
