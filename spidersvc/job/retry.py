"""Opening a job's gaps again, so that resuming it fetches them and what they lead to."""

from collections.abc import Mapping
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any

from spidersvc.frontier.build import frontier_for
from spidersvc.job.folder import locked
from spidersvc.journal.database import FILE_NAME, Journal
from spidersvc.journal.facts import JobFacts
from spidersvc.judging.verdict import is_outage
from spidersvc.protocol.arguments import MODELS, Arguments
from spidersvc.protocol.errors import BadInput
from spidersvc.protocol.logins import doubted_sites
from spidersvc.protocol.rows import Row
from spidersvc.protocol.urls import origin_of

# The arguments that decide the rows and may yet be raised.
_RAISABLE = ("depth", "max_pages")


def stored_job(out: Path | str | None) -> JobFacts:
    """Raises BadInput. An older journal is left as it is."""
    if not out:
        raise BadInput("retry: name the job's folder with out", "retry")
    folder = Path(out).expanduser()
    if (folder / FILE_NAME).is_file():
        with locked(folder), closing(Journal(folder)) as journal:
            if journal.facts.job:
                return journal.facts.job
    if (folder / "summary.json").exists():
        cause = f"it has no {FILE_NAME}. Retry a service's job on that service"
    else:
        cause = "it holds no job" if folder.is_dir() else "there is no such folder"
    raise BadInput(f"{folder} cannot be retried: {cause}", "out")


def stored_values(job: JobFacts, model: type[Arguments]) -> dict[str, Any]:
    """The job's arguments, but for its URLs, which are in the journal, and its secrets."""
    usages = model.usages()
    return {
        name: value
        for name, value in model.filled_in(job["arguments"]).items()
        if name in usages and name != "urls" and not usages[name].secret
    }


def reopen(folder: Path, changes: Mapping[str, Any]) -> None:
    """For a job that is not running. Afterwards it resumes with the `changes` to its arguments."""
    job = stored_job(folder)
    model = MODELS[job["spider"]]
    arguments = model.parse({**stored_values(job, model), **changes}, urls_required=False)
    with closing(Journal(folder)) as journal:
        reopen_gaps(journal, arguments)
        journal.commit()


def reopen_gaps(journal: Journal, arguments: Arguments) -> None:
    """Raises BadInput if the arguments are another job's. Nothing is committed."""
    job = journal.facts.job
    assert job
    stored = arguments.filled_in(job["arguments"])
    for name, value in arguments.shaping().items():
        if name in _RAISABLE and value < stored[name]:
            raise BadInput(
                f"{name}: a retry can raise it, but it is {stored[name]:,} already", name
            )
        if name not in _RAISABLE and value != stored[name]:
            raise BadInput(f"{name}: a retry cannot change it; start a new job", name)
    job["arguments"] = {**arguments.public(), "urls": job["arguments"]["urls"], "retry": False}
    journal.facts.finished, journal.facts.pauses = False, {}
    # What a site showed without taking the login may not be what it shows with it.
    doubted = doubted_sites(journal.facts.logins)
    journal.facts.sign_on_hosts = {}
    for site in doubted:
        del journal.facts.logins[site]
    frontier_for(journal, arguments).reopen_gaps(partial(_is_worth_asking_again, doubted))


def _is_worth_asking_again(doubted: set[str], row: Row) -> bool:
    if doubted and row["status"] and origin_of(row["final_url"] or row["url"]).site in doubted:
        return True
    return is_outage(row) or row["gap"] is not None
