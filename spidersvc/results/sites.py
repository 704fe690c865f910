"""sites.csv: a verdict and the counts for each listed site."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import BinaryIO

import ada_url

from spidersvc.judging.verdict import verdict_of
from spidersvc.protocol.record import JobRecord
from spidersvc.protocol.rows import Row
from spidersvc.protocol.summary import SiteTotal
from spidersvc.results.csvfiles import CsvFile
from spidersvc.results.wording import not_examined_line

SITES_IN_SUMMARY = 1_000


def site_name(url: str) -> str:
    """Its host without `www.`, or all of it if it has none."""
    scheme, _, rest = url.partition("://") if "://" in url else ("https", "", url)
    return _host(f"{scheme}://{rest.partition('/')[0]}") or url


@lru_cache(maxsize=1024)
def _host(origin: str) -> str:
    try:
        return str(ada_url.URL(origin).host).removeprefix("www.")
    except ValueError:
        return ""


@dataclass(slots=True)
class SiteTally:
    number: int
    pages: int = 0
    has_passages: bool = False  # that are not approved
    rules: set[str | None] = field(default_factory=set)  # of its gaps
    not_examined: dict[str, int] = field(default_factory=dict)
    counts: Counter[str] = field(default_factory=Counter)
    gaps: Counter[str] = field(default_factory=Counter)
    reason: str = ""  # what became of its first URL that was not read


class SiteTotals:
    """A crawl's rows come with the number of their site. Others go by the host that was listed."""

    def __init__(self, record: JobRecord) -> None:
        self._keywords: list[str] = record.arguments["keyword"]
        self._tallies: dict[int | str, SiteTally] = {}
        # Listed sites that lead to each other were crawled as one, and share its figures.
        self._listed = {
            name: self._tallies.setdefault(site or name, SiteTally(len(self._tallies) + 1))
            for name, site in (
                (site_name(url) if site else url, site) for url, site in record.starts
            )
        }

    def tally(self, site: int, name: str) -> SiteTally:
        if (tally := self._tallies.get(site or name)) is None:
            fresh = SiteTally(len(self._tallies) + 1)
            tally = self._tallies[site or name] = self._listed.setdefault(name, fresh)
        return tally

    def listed(self, url: str) -> SiteTally:
        return self._listed.get(site_name(url)) or SiteTally(0)

    def add(self, row: Row, site: int, is_page: bool, cause: str | None) -> SiteTally:
        """Returns the tally of the row's site: one with the number 0, if it is in none."""
        url, outcome = row["url"], row["outcome"]
        elsewhere = outcome in ("offsite", "excluded", "bad_url") and row["found_on"]
        if row["kind"] or (not site and (elsewhere or outcome == "offsite")):
            # What it leaves unexamined belongs to the site that links to it.
            return self._listed.get(site_name(row["found_on"] or url)) or SiteTally(0)
        tally = self.tally(site, url if outcome == "bad_url" else site_name(url))
        if cause:
            tally.gaps[cause] += 1
            tally.rules.add(row["rule"])
        # A listed host whose URL leads to another one's page has been read too.
        if is_page or (outcome == "ok" and site_name(row["same_as"] or url) != site_name(url)):
            tally.pages += 1
            tally.counts.update(row["counts"])
        elif not tally.reason and outcome != "redirect":
            tally.reason = row["detail"] or outcome
        return tally

    def numbered(self, number: int) -> SiteTally:
        """Once all rows have been added."""
        return self._by_number.get(number) or SiteTally(0)

    @cached_property
    def _by_number(self) -> dict[int, SiteTally]:
        return {tally.number: tally for tally in self._listed.values()}

    def add_unexamined(self, totals: Iterable[tuple[int, str, int]]) -> None:
        for number, kind, count in totals:
            self.numbered(number).not_examined[kind] = count

    def __len__(self) -> int:
        return len(self._listed)

    def totals(self, whole: bool, all_listed: bool) -> Iterator[SiteTotal]:
        """Unless the job is `whole`, more of any site might have turned up."""
        for name, tally in self._listed.items():
            gaps = tally.gaps.total()
            causes = ", ".join(f"{count:,} {cause}" for cause, count in tally.gaps.items())
            found = tally.has_passages or (0 if all_listed else tally.counts.total())
            verdict = verdict_of(found, gaps or not whole, tally.pages)
            note = causes if tally.pages else f"Not read. {tally.reason}".rstrip()
            if unexamined := not_examined_line(tally.not_examined):
                note = f"{note.rstrip('.')}. {unexamined}" if note else unexamined
            yield SiteTotal(
                site=name,
                verdict=verdict if self._keywords else None,
                pages=tally.pages,
                gaps=gaps,
                counts=dict(tally.counts) if tally.pages else None,
                note=note,
            )

    def write(self, file: BinaryIO, whole: bool, all_listed: bool) -> list[SiteTotal]:
        """Returns the first ones, for the summary."""
        names = (f"count: {keyword}" for keyword in self._keywords)
        table, first = CsvFile(file, ["site", "verdict", "pages", "gaps", "note", *names]), []
        for number, total in enumerate(self.totals(whole, all_listed)):
            counts = total["counts"]
            figures = (None if counts is None else counts.get(k, 0) for k in self._keywords)
            facts = (total["site"], total["verdict"], total["pages"], total["gaps"], total["note"])
            table.write((*facts, *figures))
            if number < SITES_IN_SUMMARY:
                first.append(total)
        return first
