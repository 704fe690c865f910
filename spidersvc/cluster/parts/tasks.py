"""The steps of a job that happen on the service, each in a fork that runs the job's egg.

Each locks the folder it works in, as a task of a killed service may still be at work there.
"""

from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from time import monotonic

from spidersvc.archive import notes
from spidersvc.archive.writer import move_into, opening
from spidersvc.cluster.parts.folders import Part, PartFolders, Round, has_parked_site
from spidersvc.cluster.parts.merge import catch_up, merge
from spidersvc.cluster.parts.split import Splitter
from spidersvc.connections.credentials import login_in
from spidersvc.execution.argument_files import load_arguments, store_arguments
from spidersvc.execution.disk import locked, write_durably
from spidersvc.execution.executor import OUT, RETRY_MARK
from spidersvc.execution.retrying import reopen_gaps
from spidersvc.frontier.build import frontier_for
from spidersvc.job.finalize import write_files
from spidersvc.job.folder import claim
from spidersvc.journal import transfer
from spidersvc.journal.database import Journal
from spidersvc.journal.rowlog import RowLog
from spidersvc.protocol.arguments import MODELS, Arguments
from spidersvc.protocol.events import Progress
from spidersvc.protocol.record import Ending
from spidersvc.protocol.urls import identity, origin_of, with_scheme


def advance(folder: str, spider: str, proxy: str | None, wanted: int, regroup: bool) -> Round:
    """The round that is under way, or else the next. After the last, write the result files."""
    began = monotonic()
    with _opened(folder, spider, proxy) as (layout, journal, log, arguments):
        logs_in = bool(arguments.login_password)  # Each part would try the password again.
        parts = [] if regroup else _parts(layout, journal)
        if all(part["finished"] for part in parts):
            merge(layout, frontier_for(journal, arguments), log)
            Splitter(layout, frontier_for(journal, arguments)).split(1 if logs_in else wanted)
            parts = _parts(layout, journal)
        for part in parts if logs_in else ():
            part["divisible"] = False
        progress = _progress(journal)
        progress["found"] = progress["done"]  # The parts count the others.
        if not parts:
            log.elapsed += monotonic() - began
            _conclude(layout, journal, log, "finished")
        return {"parts": parts, "progress": progress}


def restore(folder: str, number: int) -> None:
    layout = PartFolders(Path(folder))
    with locked(layout.part(number)), closing(RowLog(layout.row_log)) as log:
        catch_up(layout, number, log)


def finalize(folder: str, spider: str, proxy: str | None, error: str | None) -> None:
    with _opened(folder, spider, proxy) as (layout, journal, log, arguments):
        merge(layout, frontier_for(journal, arguments), log)
        transfer.list_restored(journal)
        _conclude(layout, journal, log, "failed" if error else "interrupted", error)


@contextmanager
def _opened(
    folder: str, spider: str, proxy: str | None
) -> Iterator[tuple[PartFolders, Journal, RowLog, Arguments]]:
    layout = PartFolders(Path(folder))
    with locked(layout.job):
        layout.work.mkdir(exist_ok=True)
        if (layout.job / RETRY_MARK).exists():
            _begin_retry(layout, spider, proxy)
        with closing(Journal(layout.work)) as journal, closing(RowLog(layout.row_log)) as log:
            if journal.is_new:
                _seed(layout, journal, spider, proxy)
            journal.commit()
            arguments = MODELS[spider].parse(load_arguments(layout.work)).with_login_spelt_out()
            yield layout, journal, log, arguments


def _seed(layout: PartFolders, journal: Journal, spider: str, proxy: str | None) -> None:
    arguments = _write_part_arguments(layout, spider, proxy)
    if arguments.keep_pages:
        layout.pages.mkdir(exist_ok=True)
        write_durably(layout.new_pages_file(), opening(spider, arguments.with_login_spelt_out()))
    frontier_for(journal, claim(journal, spider, arguments)).seed(arguments.urls)


def _begin_retry(layout: PartFolders, spider: str, proxy: str | None) -> None:
    _write_part_arguments(layout, spider, proxy)
    with closing(RowLog(layout.row_log)) as log:
        log.begin_retry()
    reopen_gaps(layout.job, layout.work)


def _write_part_arguments(layout: PartFolders, spider: str, proxy: str | None) -> Arguments:
    """Store the arguments that the parts run with, and return those of the whole job."""
    given = load_arguments(layout.job)
    arguments = MODELS[spider].parse({**given, "out": OUT, "proxy": proxy})
    urls = _with_credentials(arguments.urls)
    if arguments.header or arguments.cookies or arguments.login_user:
        # These go to the listed sites alone, so each part has to know them all.
        urls = list(dict.fromkeys([*urls, *_one_for_each_origin(arguments.urls)]))
    for_parts = {**given, "urls": urls or arguments.urls[:1], "xlsx": False}
    store_arguments(layout.work, for_parts, arguments.usages())
    return arguments


def _one_for_each_origin(listed: list[str]) -> list[str]:
    first: dict[str, str] = {}
    for typed in listed:
        with suppress(ValueError):
            first.setdefault(origin_of(identity(with_scheme(typed))).text, typed)
    return list(first.values())


def _with_credentials(listed: list[str]) -> list[str]:
    """The fewest URLs that carry all the list's credentials. A redirect may need any of them."""
    kept, seen = [], set()
    of_origin: dict[str, bytes] = {}
    for typed in (typed for typed in listed if "@" in typed):
        with suppress(ValueError):
            header, url = login_in(with_scheme(typed)), identity(with_scheme(typed))
            origin = origin_of(url).text
            if header and url not in seen:
                seen.add(url)
                if of_origin.get(origin) != header:
                    of_origin.setdefault(origin, header)
                    kept.append(typed)
    return kept


def _progress(journal: Journal) -> Progress:
    tally = journal.facts.tally
    return Progress(
        done=journal.rows.count(),
        found=journal.urls.count_pages(),
        failed=tally.failed,
        fetched=tally.fetched,
        matches=tally.matches,
        depth=journal.facts.depth,
        rate=0.0,
        elapsed=0.0,
        downloads=[],
    )


def _parts(layout: PartFolders, journal: Journal) -> list[Part]:
    parts = []
    for number, divisible in journal.facts.parts:
        with closing(Journal(layout.part(number))) as part:
            parts.append(
                Part(
                    number=number,
                    divisible=divisible,
                    finished=part.facts.finished,
                    parked=has_parked_site(part),
                    progress=_progress(part),
                )
            )
    return parts


def _conclude(
    layout: PartFolders, journal: Journal, log: RowLog, ending: Ending, error: str | None = None
) -> None:
    log.add(None, transfer.all_rows(journal))
    journal.facts.elapsed = log.elapsed
    (layout.job / OUT).mkdir(exist_ok=True)
    move_into(layout.job / OUT / notes.FILE_NAME, sorted(layout.pages.glob("*.warc.gz")))
    write_files(layout.job / OUT, journal, ending, error)
