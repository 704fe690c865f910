"""Pairs the passages of two runs by keyword and text, on whatever pages they are."""

from collections.abc import Iterator
from typing import Literal, NamedTuple, get_args

from spidersvc.results.compare.likeness import ByPage
from spidersvc.results.compare.run import StoredRun
from spidersvc.results.passages import Passage
from spidersvc.results.stored_passages import read_passages

Fate = Literal["new", "left", "unknown", "fixed", "approved"]  # what is still to do comes first
FATES: tuple[Fate, ...] = get_args(Fate)
Listed = dict[tuple[str, str, str], Passage]  # by `_key`


class PassageChange(NamedTuple):
    change: Fate
    passage: Passage  # as the new run has it, or else the old one
    note: str = ""


def _key(passage: Passage) -> tuple[str, str, str]:
    return passage["keyword"], passage["passage"], _source(passage)


def _source(passage: Passage) -> str:
    """Blank for a page's text. A logo needs an edit of its own, even if a menu has its words.

    What a script only possibly shows may be the very text that another run saw on the page.
    """
    if passage["picture"]:
        return passage["file"] or "picture"
    return "" if passage["possible"] else passage["file"]


def _by_text(run: StoredRun) -> Listed:
    """A text that is open on some pages, and approved or only possible on others, is open."""
    listed: Listed = {}
    for each in read_passages(run.folder, run.summary):
        if each["only_in_views"]:
            continue
        if twin := listed.get(key := _key(each)):
            first = min(twin, each, key=lambda p: (bool(p["approved"]), p["possible"]))
            each = {**first, "urls": list(dict.fromkeys(twin["urls"] + each["urls"]))}
        listed[key] = each
    return listed


class _Side:
    """One run's passages, and the pages on which the other run does not have them."""

    def __init__(self, run: StoredRun, listed: Listed, other: Listed) -> None:
        self.run, self.listed, self._alone = run, listed, {}
        for key, passage in listed.items():
            there = set(other[key]["urls"]) if key in other else set()
            self._alone[key] = [url for url in passage["urls"] if url not in there]
        alone = [(listed[key], url) for key, urls in self._alone.items() for url in urls]
        self._texts = ByPage(each for each in alone if not _source(each[0]))
        self._files = ByPage(each for each in alone if _source(each[0]))

    def like(self, passage: Passage, url: str) -> Passage | None:
        """One that only this run has on that page. A file may have got another name."""
        return (self._files if _source(passage) else self._texts).like(passage, url)

    def twin(self, passage: Passage, other: "_Side") -> Passage | None:
        """The same text in the other run, or one like it that has its place on a page."""
        key = _key(passage)
        alike = (other.like(passage, url) for url in self._alone[key])
        return other.listed.get(key) or next(filter(None, alike), None)

    def doubts(self, passage: Passage, other: "_Side") -> dict[str, str | None]:
        """For each page on which the other run lacks it, why it may be there all the same."""
        in_file = passage["file"] and other.run.file_doubt(passage["file"])
        return {
            url: in_file or other.run.may_hide(url, passage["keyword"], self.run)
            for url in self._alone[_key(passage)]
            if not other.like(passage, url)
        }


def _present(passage: Passage, old: _Side, new: _Side) -> PassageChange:
    if reason := passage["approved"]:
        return PassageChange("approved", passage, reason)
    if passage["possible"]:
        return PassageChange(
            "unknown", passage, "It may be there: the new run did not see it shown"
        )
    gained = new.doubts(passage, old)
    if earlier := new.twin(passage, old):
        return PassageChange("left", passage, _spread(earlier, old.doubts(earlier, new), gained))
    # One page that surely lacked it shows that it has been written since.
    if all(gained.values()):
        doubt = gained.get(passage["page"]) or next(iter(gained.values()))
        return PassageChange("unknown", passage, f"It is there now. Old run: {doubt}")
    return PassageChange("new", passage)


def _spread(earlier: Passage, lost: dict[str, str | None], gained: dict[str, str | None]) -> str:
    """Like "5 → 1 pages". Pages that one of the runs is unsure of change nothing."""
    off, on = (sum(not doubt for doubt in each.values()) for each in (lost, gained))
    before, unsure = len(earlier["urls"]), len(lost) - off
    if off == on:
        return ""
    note = f"{before:,} → {before - off + on:,} pages"
    return f"{note}, {unsure:,} of them unknown" if unsure else note


def _absent(passage: Passage, old: _Side, new: _Side) -> PassageChange:
    for url, doubt in old.doubts(passage, new).items():
        if doubt:
            return PassageChange("unknown", passage, f"It may still be on {url}. New run: {doubt}")
    url = passage["page"]
    if url in new.run.pages or url not in old.run.pages:  # It was read again, so it was edited.
        return PassageChange("fixed", passage)
    reason = new.run.absence(url, old.run).reason
    return PassageChange("fixed", passage, f"Its page has gone: {reason}")


def _changes(old_run: StoredRun, new_run: StoredRun) -> Iterator[PassageChange]:
    before, after = _by_text(old_run), _by_text(new_run)
    old, new = _Side(old_run, before, after), _Side(new_run, after, before)
    yield from (_present(passage, old, new) for passage in after.values())
    yield from (_absent(each, old, new) for each in before.values() if not old.twin(each, new))


def compare_passages(old: StoredRun, new: StoredRun) -> list[PassageChange]:
    return sorted(_changes(old, new), key=lambda each: FATES.index(each.change))
