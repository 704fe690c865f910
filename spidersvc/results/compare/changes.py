"""Pairs the pages of two runs, and adds up what changed."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, NamedTuple

from spidersvc.migrations.results import has_passages
from spidersvc.protocol.summary import run_order
from spidersvc.results.compare.comparable import differences
from spidersvc.results.compare.passages import FATES, PassageChange, compare_passages
from spidersvc.results.compare.run import CountedPage, StoredRun
from spidersvc.results.wording import plural

Kind = Literal["changed", "moved", "added", "removed", "unknown"]
KINDS: tuple[Kind, ...] = ("changed", "moved", "added", "removed", "unknown")


class Change(NamedTuple):
    kind: Kind
    url: str
    title: str | None
    old: dict[str, int] | None  # None: no count, which is not 0
    new: dict[str, int] | None
    note: str = ""

    def keywords(self) -> list[str]:
        """Those whose count differs, or that have a count on one side only."""
        old, new = self.old or {}, self.new or {}
        return [keyword for keyword in old | new if old.get(keyword) != new.get(keyword)]

    def counts(self, keyword: str | None = None) -> tuple[int | None, int | None]:
        """The old and the new count of one keyword, or of all."""

        def count(side: dict[str, int] | None) -> int | None:
            if side is None:
                return None
            return sum(side.values()) if keyword is None else side.get(keyword, 0)

        return count(self.old), count(self.new)


@dataclass
class KeywordChange:
    """A keyword's totals. Matches on a page that one run could not read are kept apart."""

    keyword: str
    old: int | None  # None: this run did not look for it
    new: int | None
    on_added: int = 0
    on_removed: int = 0
    unknown_old: int = 0
    unknown_new: int = 0

    @property
    def change(self) -> int | None:
        return None if self.old is None or self.new is None else self.new - self.old

    def add(self, kind: Kind, old: int, new: int) -> None:
        if kind == "unknown":
            self.unknown_old += old
            self.unknown_new += new
            return
        self.old, self.new = (self.old or 0) + old, (self.new or 0) + new
        if kind == "added":
            self.on_added += new
        elif kind == "removed":
            self.on_removed += old

    def note(self) -> str:
        if self.change is None:
            return f"not searched in the {'old' if self.old is None else 'new'} run"
        parts = (
            (self.unknown_old, "on pages that are now unknown"),
            (self.unknown_new, "on pages that were unknown"),
            (self.on_added, "on added pages"),
            (self.on_removed, "on removed pages"),
        )
        return "; ".join(f"{count:,} {where}" for count, where in parts if count)


class Comparison:
    def __init__(self, old_folder: Path, new_folder: Path) -> None:
        self.old, self.new = old, new = StoredRun(old_folder), StoredRun(new_folder)
        before, after = old.summary["keywords"], new.summary["keywords"]
        self.shared = [keyword for keyword in after if keyword in before]
        self.differences = differences(old.summary, new.summary)
        old.load(self.shared, [each for each in self.differences if "old" in each.may_miss])
        new.load(self.shared, [each for each in self.differences if "new" in each.may_miss])
        self.unchanged = 0
        self._steady: Counter[str] = Counter()  # matches on the unchanged pages
        self.changes = sorted([*self._changes(), *self._files()], key=_order)
        self.kinds = Counter(change.kind for change in self.changes)
        self.keywords = self._by_keyword()
        self.passages = compare_passages(old, new)
        self.fates: Counter[str] = Counter(each.change for each in self.passages)
        self.warnings = list(self._warnings())

    def _changes(self) -> Iterator[Change]:
        old, new = self.old, self.new
        left = {url: new.absence(url, old) for url in old.pages if url not in new.pages}
        # Many pages that now lead to one, such as a login form, have not moved there.
        arrivals = Counter(absence.target for absence in left.values())
        moved_to = set()
        for url, page in old.pages.items():
            if url in new.pages:
                yield from self._pair(url, page, new.pages[url])
                continue
            certain, reason, target = left[url]
            if target and target not in old.pages and arrivals[target] == 1:
                moved_to.add(target)
                yield from self._pair(target, page, new.pages[target], moved_from=url)
            else:
                kind: Kind = "removed" if certain else "unknown"
                yield Change(kind, url, page.title, page.counts, None, f"new run: {reason}")
        for url, page in new.pages.items():
            if url not in old.pages and url not in moved_to:
                certain, reason, _ = old.absence(url, new)
                kind = "added" if certain else "unknown"
                yield Change(kind, url, page.title, None, page.counts, f"old run: {reason}")
        before, after = dict(old.gaps(new)), dict(new.gaps(old))
        for url in before | after:
            runs = (("old", before), ("new", after))
            note = "; ".join(f"{name} run: {run[url].reason}" for name, run in runs if url in run)
            yield Change("unknown", url, None, None, None, note)

    def _files(self) -> Iterator[Change]:
        """Pictures and other files that pages load. Only those with matches are of interest."""
        for target, (url, _) in (self.old.files | self.new.files).items():
            sides = []
            for run in (self.old, self.new):
                # Without a row, the pages that loaded it may be the ones that were not read.
                is_missing = url not in run.entries and (run.summary["gaps"] or self.differences)
                without: dict[str, int] | None = None if is_missing or run.file_doubt(url) else {}
                sides.append(run.files[target][1] if target in run.files else without)
            old, new = sides
            if old is None or new is None:
                yield Change("unknown", target, None, old, new, "a file that one run did not read")
            elif old != new:
                yield Change("changed", target, None, old, new, "a file that pages load")
            else:
                self._steady.update(new)

    def _pair(
        self, url: str, old: CountedPage, new: CountedPage, moved_from: str = ""
    ) -> Iterator[Change]:
        if self.shared and new.doubt and not old.doubt:
            yield Change("unknown", url, old.title, old.counts, None, f"new run: {new.doubt}")
        elif self.shared and old.doubt and not new.doubt:
            yield Change("unknown", url, new.title, None, new.counts, f"old run: {old.doubt}")
        elif self.shared and (old.is_gap or new.is_gap):
            note = f"both runs: {new.doubt}"
            yield Change("unknown", url, new.title, old.counts, new.counts, note)
        elif moved_from:
            yield Change("moved", url, new.title, old.counts, new.counts, f"was {moved_from}")
        elif old.counts != new.counts:
            yield Change("changed", url, new.title, old.counts, new.counts)
        else:
            self.unchanged += 1
            self._steady.update(new.counts)

    def _by_keyword(self) -> list[KeywordChange]:
        totals = {k: KeywordChange(k, self._steady[k], self._steady[k]) for k in self.shared}
        for change in self.changes:
            for keyword in (change.old or {}) | (change.new or {}):
                old, new = change.counts(keyword)
                totals[keyword].add(change.kind, old or 0, new or 0)
        for keyword, total in self.old.summary["keywords"].items():
            totals.setdefault(keyword, KeywordChange(keyword, total["count"], None))
        for keyword, total in self.new.summary["keywords"].items():
            totals.setdefault(keyword, KeywordChange(keyword, None, total["count"]))
        return sorted(
            totals.values(),
            key=lambda total: (
                total.change is None,
                -abs(total.change or 0),
                -(total.new or 0) - total.unknown_old - total.unknown_new,
            ),
        )

    def _warnings(self) -> Iterator[str]:
        old, new = self.old.summary, self.new.summary
        yield from (difference.warning for difference in self.differences)
        for name, summary in (("old", old), ("new", new)):
            if not summary["pages"]:
                yield f"The {name} run could read no page."
            elif not summary["complete"]:
                yield f"The {name} run is incomplete: pages that it did not reach are unknown."
            if only := [keyword for keyword in summary["keywords"] if keyword not in self.shared]:
                some = ", ".join(only[:5]) + (f" and {len(only) - 5:,} more" if only[5:] else "")
                yield f"Only in the {name} run, so not compared: {some}."
        if new["keywords"] and new["gap_notes"]:
            gaps = "; ".join(note["what"] for note in new["gap_notes"])
            yield f"The new run cannot be called clear, as it has gaps: {gaps}."
        if unknown := sum(total.unknown_old for total in self.keywords):
            yield (
                f"Unknown pages had {plural(unknown, 'match')} in the old run. "
                "These may still be there, and do not count as a drop."
            )
        if run_order(old) > run_order(new):
            yield "The run given as old started after the one given as new."

    def headline(self) -> str:
        kinds = [f"{self.kinds[kind]:,} {kind}" for kind in KINDS if self.kinds[kind]]
        pages = f"Pages: {', '.join([*kinds, f'{self.unchanged:,} unchanged'])}."
        if not self.has_passages:
            return pages
        fates = (f"{count:,} {fate}" for fate, count in self.tally().items())
        return f"Passages: {', '.join(fates)}. {pages}"

    def tally(self) -> dict[str, int]:
        """The passages by their fate. Approved ones are named only if there are any."""
        return {"fixed": 0, "new": 0, "left": 0, "unknown": 0, **self.fates}

    @property
    def has_passages(self) -> bool:
        """Whether either run looked for any."""
        runs = self.old.summary, self.new.summary
        return any(run["keywords"] and has_passages(run) for run in runs)

    def as_data(self, most: int = 1000) -> dict[str, Any]:
        """For JSON: the totals, and the first `most` passages of each kind."""
        fields = ("keyword", "passage", "spans", "where", "page", "link")
        return {
            "headline": self.headline(),
            "warnings": self.warnings,
            "verdict": self.new.summary["verdict"],
            "not_examined": self.new.summary["not_examined"],
            "passages": self.tally(),
            "pages": {**{kind: self.kinds[kind] for kind in KINDS}, "unchanged": self.unchanged},
            "keywords": [
                {"keyword": k.keyword, "old": k.old, "new": k.new, "change": k.change}
                for k in self.keywords
            ],
            "changes": [
                {**{name: passage.get(name) for name in fields}, "change": change, "note": note}
                for fate in FATES
                for change, passage, note in self.passages_that_are(fate)[:most]
            ],
        }

    def passages_that_are(self, fate: str) -> list[PassageChange]:
        return [each for each in self.passages if each.change == fate]


def _order(change: Change) -> tuple[int, int, str]:
    old, new = change.counts()
    return KINDS.index(change.kind), -abs((new or 0) - (old or 0)), change.url
