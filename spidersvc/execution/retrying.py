"""The first step of a job that a client has asked to retry."""

from pathlib import Path

from spidersvc.execution.argument_files import load_arguments
from spidersvc.execution.disk import unshare
from spidersvc.execution.executor import KEPT_PAGES, LETTING_STAY, OUT, RETRY_ARGUMENTS, RETRY_MARK
from spidersvc.job.retry import reopen
from spidersvc.journal.database import FILE_NAME


def reopen_gaps(job: Path, journal_folder: Path) -> None:
    """Queue the gaps again. RETRY_MARK is deleted last, so a crash only repeats this."""
    unshare(job / OUT / KEPT_PAGES)  # A recount may still be reading them.
    # A job that was cancelled before it began has no journal.
    if (journal_folder / FILE_NAME).exists():
        given = dict.fromkeys(LETTING_STAY) | load_arguments(job)  # They may have been cleared.
        reopen(journal_folder, {name: given[name] for name in RETRY_ARGUMENTS if name in given})
    (job / OUT / "summary.json").unlink(missing_ok=True)
    (job / RETRY_MARK).unlink()
