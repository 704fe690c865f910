"""What the service keeps of a job on a cluster, all of it inside the job's folder."""

from dataclasses import dataclass
from pathlib import Path
from time import time_ns
from typing import TypedDict

from spidersvc.journal.database import FILE_NAME, Journal
from spidersvc.protocol.events import Progress


@dataclass(frozen=True)
class PartFolders:
    job: Path

    @property
    def work(self) -> Path:
        """Holds the job's journal, and the arguments that all its parts share."""
        return self.job / "cluster"

    @property
    def row_log(self) -> Path:
        return self.job / "rows.sqlite"

    @property
    def pages(self) -> Path:
        """Holds the kept pages of each run of a part, until they are joined into one file."""
        return self.work / "pages"

    def new_pages_file(self) -> Path:
        """Their names sort in the order in which they were begun."""
        return self.pages / f"{time_ns():020}.warc.gz"

    def part(self, number: int) -> Path:
        return self.work / f"part-{number}"

    def part_journal(self, number: int) -> Path:
        return self.part(number) / FILE_NAME


class Part(TypedDict):
    number: int
    divisible: bool  # it has several sites or hosts, so another round could split it
    finished: bool
    parked: bool  # see `has_parked_site`
    progress: Progress


def has_parked_site(part: Journal) -> bool:
    """Whether a start URL has redirected to a host that another part may have.

    That site then waits for the next round, before which the two may be joined.
    """
    own = set(part.facts.own_roots)
    return bool(own) and any(not own.issuperset(site.roots) for site in part.sites.load())


class Round(TypedDict):
    parts: list[Part]  # none if the result files are written
    progress: Progress  # of the URLs that are in the job's own journal, not in a part
