"""Bringing the parts' work back: into their own journals, and from there into the job's."""

import shutil
from contextlib import closing

from spidersvc.cluster.parts.folders import PartFolders
from spidersvc.frontier.base import Frontier
from spidersvc.journal import transfer
from spidersvc.journal.database import Journal
from spidersvc.journal.rowlog import RowLog


def catch_up(layout: PartFolders, number: int, log: RowLog) -> None:
    """Bring a part's journal up to the last row that the service got from it."""
    with closing(Journal(layout.part(number))) as part:
        if not part.facts.finished:
            transfer.restore(part, log.of(number))
            part.commit()


def merge(layout: PartFolders, frontier: Frontier, log: RowLog) -> None:
    """Move every part's journal, finished or not, into the job's. Each is one transaction."""
    while parts := frontier.journal.facts.parts:
        number, _ = parts.pop(0)
        catch_up(layout, number, log)
        with transfer.import_part(frontier.journal, layout.part(number)) as sites:
            frontier.admit(sites)
        shutil.rmtree(layout.part(number))
