"""Submitting jobs to a service, following them, and bringing their results home."""

import argparse
import itertools
import math
import shlex
import sys
from pathlib import Path

from spidersvc.cli.display import print_fields, progress_view, show_results
from spidersvc.cli.remote import say
from spidersvc.client import Client, ServiceError, downloads
from spidersvc.protocol.arguments import LOCAL_ONLY, Arguments
from spidersvc.protocol.errors import BadInput, ExitCode
from spidersvc.protocol.jobs import JobStatus, is_live

RESULTS = Path("results")


def submit(
    server: str, spider: str, arguments: Arguments, detach: bool, options: argparse.Namespace
) -> int:
    if arguments.proxy:
        raise BadInput("proxy: the service uses its operator's proxy; drop it, or --server")
    if arguments.out:
        # Now, and not once the job has run.
        downloads.prepare(Path(arguments.out).expanduser(), [])
    client = Client.connect(server)
    values = arguments.model_dump(exclude=set(LOCAL_ONLY), exclude_defaults=True)
    job = client.schedule(spider, {**values, "jobid": options.name, "webhook": options.webhook})
    if detach:
        print(job)
        say(f"Collect it with: {_watch_command(client, job, arguments.out)}")
        return ExitCode.DONE
    say(f"Job {job} is on {client.server}")
    return _watch(client, job, arguments.out) or _fetch(client, job, arguments.out)


def collect(client: Client, options: argparse.Namespace, wait: bool) -> int:
    if not options.job:
        return _collect_all(client, options, wait)
    if wait and (code := _watch(client, options.job, options.out)):
        return code
    return _fetch(client, options.job, options.out, options.xlsx, options.keep)


def _watch_command(client: Client, job: str, out: str | None) -> str:
    words = ["spidersvc", "watch", job, "--server", client.server]
    return shlex.join([*words, "--out", out] if out else words)


def _be_patient(client: Client) -> None:
    client.connection.patience = math.inf
    client.connection.on_outage = lambda cause: say(f"spidersvc: {cause}; trying again")


def _watch(client: Client, job: str, out: str | None) -> int:
    """0 once the job has ended."""
    _be_patient(client)
    reasons: set[str | None] = {None}

    def explain(status: JobStatus) -> None:
        if status["waiting"] not in reasons:
            reasons.add(status["waiting"])
            say(f"Job {job}: {status['waiting']}")

    try:
        with progress_view() as view:
            client.wait(job, view.update, explain)
    except KeyboardInterrupt:
        say(f"The job goes on. Collect it with: {_watch_command(client, job, out)}")
        say(f"Or stop it with: spidersvc cancel {job}")
        return ExitCode.INCOMPLETE
    return ExitCode.DONE


def _free_folder(parent: Path, status: JobStatus) -> Path:
    """A name can be used again, and its earlier results stay."""
    if not downloads.SAFE_NAME.fullmatch(name := status["id"]):
        raise ServiceError("the service names a job with what is not a plain name")
    names = itertools.chain([name], (f"{name}-{number}" for number in itertools.count(2)))
    folders = (parent / each for each in names)
    return next(each for each in folders if not downloads.foreign_file(each, status["files"]))


def _report(status: JobStatus) -> int:
    if status["outcome"] != "succeeded":
        say(f"Job {status['id']}: {status['outcome']}. {status['error'] or ''}".rstrip())
    return status["exit_code"] or ExitCode.DONE


def _fetch(
    client: Client, job: str, out: str | None, xlsx: bool = False, keep: bool = False
) -> int:
    status = client.status(job)
    if not status["outcome"]:
        raise BadInput(f"job {job} has not ended yet; `spidersvc watch {job}` waits for it")
    folder = Path(out).expanduser() if out else _free_folder(RESULTS, status)
    status = client.fetch(job, folder, xlsx, keep)
    if status["files"]:
        show_results(folder)
    return _report(status)


def _collect_all(client: Client, options: argparse.Namespace, wait: bool) -> int:
    """Each job gets a folder under `--out`. The exit code is the first that is not 0."""
    parent = Path(options.out or RESULTS).expanduser()
    codes: dict[str, int] = {}

    def take(status: JobStatus) -> None:
        folder = _free_folder(parent, status)
        try:
            client.fetch(status["id"], folder, options.xlsx, options.keep)
        except ServiceError as error:
            if error.code != 410:  # Another command of ours was quicker.
                raise
            return
        print_fields(status["id"], status["outcome"], str(folder) if status["files"] else None)
        sys.stdout.flush()
        codes[status["id"]] = _report(status)

    if wait:
        _be_patient(client)
        unfinished: set[str] = set()
        opened = False
        for name, data in client.events():
            if name == "done":
                take(data)
                unfinished.discard(data["id"])
            elif name == "state" and not data["outcome"]:
                unfinished.add(data["id"])
            elif name == "ping":
                # A job may have come and gone during an outage.
                unfinished &= {job["id"] for job in client.jobs() if is_live(job)}
                opened = True
            if opened and not unfinished:
                break
    else:
        for status in client.jobs():
            if status["results"] == "available":
                take(status)
    if not codes:
        say("There is nothing to collect.")
    return next(filter(None, codes.values()), ExitCode.DONE)
