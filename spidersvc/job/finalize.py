"""From a journal to result files, whether its job has finished or not."""

from collections.abc import Iterator, Mapping
from contextlib import closing, nullcontext
from functools import partial
from pathlib import Path
from typing import Any

from spidersvc.archive import notes
from spidersvc.archive.built_unused import unused_files
from spidersvc.archive.writer import drop_torn_end
from spidersvc.content.criteria import Criteria
from spidersvc.content.text import Text
from spidersvc.frontier.families import FamilyCounts
from spidersvc.frontier.source import JournalRows
from spidersvc.job import folder
from spidersvc.journal import not_found
from spidersvc.journal.alike import alike_urls
from spidersvc.journal.database import FILE_NAME, Journal
from spidersvc.journal.gaps import showing_all_that_was_read
from spidersvc.journal.readout import Readout
from spidersvc.judging.approvals import PhraseFinder
from spidersvc.protocol.approvals import approvals_in
from spidersvc.protocol.record import Ending, JobRecord, Unexamined
from spidersvc.protocol.summary import Summary, follows_links
from spidersvc.results.files import write_results


def write_files(out: Path, journal: Journal, ending: Ending, error: str | None = None) -> Summary:
    with nullcontext() if ending == "finished" else showing_all_that_was_read(journal):
        return _write(out, journal, _record(journal, ending, error))


def write_files_again(out: Path, job: Path, earlier: Summary, changes: dict[str, Any]) -> None:
    """With other values for arguments that decide no row. The journal in `job` stays as it is."""
    stopped = earlier["ending"] in ("interrupted", "failed")
    ending, error = (earlier["ending"], earlier["error"]) if stopped else ("finished", None)
    with (
        closing(Journal(job)) as journal,
        showing_all_that_was_read(journal) if stopped else nullcontext(),
    ):
        record = _record(journal, ending, error)
        record.arguments = record.arguments | changes
        record.finished, record.elapsed_seconds = earlier["finished"], earlier["elapsed_seconds"]
        _write(out, journal, record)


def _write(out: Path, journal: Journal, record: JobRecord) -> Summary:
    return write_results(out, record, JournalRows(journal), phrase_finder(record.arguments))


def _record(journal: Journal, ending: Ending, error: str | None) -> JobRecord:
    rows, listing, job = JournalRows(journal), Readout(journal), journal.facts.job
    assert job
    if ending == "finished" and journal.urls.count_waiting():
        ending = "over_budget"
    if ending in ("finished", "over_budget") and journal.facts.shortfalls:
        ending, error = "incomplete", " ".join(journal.facts.shortfalls)
    with_sitemaps = job["arguments"].get("sitemaps")
    return JobRecord(
        spider=job["spider"],
        arguments=job["arguments"],
        url_count=job["url_count"],
        started=job["started"],
        finished=folder.now(),
        captured=journal.facts.captured,
        elapsed_seconds=journal.facts.elapsed,
        ending=ending,
        pending=listing.count_pending(),
        error=error,
        sitemaps=rows.sitemaps() if with_sitemaps else [],
        unread_sitemaps=rows.unread_sitemaps() if with_sitemaps else [],
        starts=listing.starts() if follows_links(job["arguments"]) else [],
        logins=journal.facts.logins,
        sign_on_host=min(journal.facts.sign_on_hosts.values(), default=None),
        not_found_pages=list(not_found.pages(journal)),
        unexamined=partial(_unexamined, journal, job["arguments"], ending),
        dominant=FamilyCounts(journal.urls.fetched()).dominant(),
    )


def _unexamined(
    journal: Journal, arguments: Mapping[str, Any], ending: Ending
) -> Iterator[Unexamined]:
    if arguments["keyword"]:
        yield from alike_urls(journal)
        if arguments.get("folder") and arguments.get("sitemaps") and ending == "finished":
            yield from unused_files(journal, arguments)


def phrase_finder(arguments: Mapping[str, Any]) -> PhraseFinder | None:
    """Approved phrases are found as the keywords are, but always as whole words.

    So "Northfield Road" does not cover "Northfield Roadshow".
    """
    if not (phrases := tuple(each.phrase for each in approvals_in(arguments) if each.phrase)):
        return None
    from spidersvc.content.matching.matcher import Matcher

    how = {name: arguments[name] for name in ("case_sensitive", "ignore_accents")}
    matcher = Matcher(Criteria(phrases, "word", **how))
    # Not `tidy`, which could move the positions.
    return lambda text: matcher.spans_in(Text(text, frozenset(c for c in text if c > "\x7f"), 0))


def write_results_so_far(out: Path, error: str | None) -> None:
    """For a job that is not running and could not write them itself."""
    if not (out / FILE_NAME).exists():
        return
    with folder.locked(out), closing(Journal(out)) as journal:
        if journal.facts.job and not journal.facts.finished:
            drop_torn_end(out / notes.FILE_NAME)
            write_files(out, journal, "failed" if error else "interrupted", error)
