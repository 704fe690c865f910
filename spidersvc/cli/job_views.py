"""Jobs and clients of a service: aligned on a terminal, tab-separated in a pipe."""

import json
import sys
from collections.abc import Sequence

from spidersvc.cli.display import print_fields
from spidersvc.protocol.jobs import ChangeCounts, ClientStatus, JobStatus
from spidersvc.protocol.text import printable
from spidersvc.results.wording import things_in_words

Cell = str | int | None


def show_table(heads: list[str] | None, rows: Sequence[Sequence[Cell]]) -> None:
    if not sys.stdout.isatty():
        for row in rows:
            print_fields(*row)
        return
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(box=None, pad_edge=False, show_header=bool(heads))
    for head in heads or ["", ""]:
        table.add_column(Text(printable(head)), overflow="fold")
    for row in rows:
        texts = [f"{cell:,}" if isinstance(cell, int) else cell or "" for cell in row]
        table.add_row(*(Text(printable(text)) for text in texts))
    Console().print(table)


def gaps_in_words(gaps: dict[str, int]) -> str:
    return ", ".join(f"{urls:,} {cause}" for cause, urls in gaps.items())


def changes_in_words(changes: ChangeCounts | None) -> str | None:
    if not changes:
        return None
    approved = ", {approved:,} approved" if changes.get("approved") else ""
    usual = "{fixed:,} fixed, {new:,} new, {left:,} left, {unknown:,} unknown"
    return (usual + approved + " since run {since}").format(**changes)


def _results(job: JobStatus) -> str | None:
    if job["expires_in"] is None:
        return job["results"]
    hours, minutes = divmod(int(job["expires_in"] // 60), 60)
    return f"kept for {hours}h {minutes:02}m"


def _first_of(job: JobStatus, name: str, count: int) -> str:
    first = job["args"].get(name, "").partition("\n")[0]
    return f"{first} and {count - 1:,} more" if first and count > 1 else first


def show_jobs(jobs: list[JobStatus], as_json: bool, with_clients: bool) -> None:
    if as_json:
        print(json.dumps(jobs, indent=2))
        return
    if not jobs:
        print("There are no jobs.", file=sys.stderr)
        return
    rows: list[list[Cell]] = [
        [
            job["id"],
            job["outcome"] or ("waiting" if job["waiting"] else job["currstate"]),
            job["progress"]["done"] if job["progress"] else None,
            job["progress"]["matches"] if job["progress"] else None,
            _results(job),
            _first_of(job, "urls", job["url_count"]),
            *([job["client"]] if with_clients else []),
            job["verdict"],
            sum(job["gaps"].values()) if job["matches"] is not None else None,
            things_in_words(job["not_examined"]),
        ]
        for job in jobs
    ]
    heads = ["job", "state", "rows", "matches", "results", "URLs"]
    heads += [*(["client"] if with_clients else []), "verdict", "gaps", "not examined"]
    if sys.stdout.isatty():
        # People read the verdict first. In a pipe it is last, as scripts count the fields.
        heads = [heads[0], *heads[-3:], *heads[1:-3]]
        rows = [[row[0], *row[-3:], *row[1:-3]] for row in rows]
    show_table(heads, rows)


def show_job(job: JobStatus, as_json: bool) -> None:
    if as_json:
        print(json.dumps(job, indent=2))
        return
    progress, hook = job["progress"], job["webhook"]
    facts: dict[str, Cell] = {
        "job": job["id"],
        "verdict": job["verdict"],
        "gaps": gaps_in_words(job["gaps"]),
        "not examined": things_in_words(job["not_examined"]),
        "changes": changes_in_words(job["changes"]),
        "series": job["series"],
        "spider": job["spider"],
        "state": job["outcome"] or job["currstate"],
        "why": job["error"] or job["waiting"],
        "URLs": _first_of(job, "urls", job["url_count"]),
        "keywords": _first_of(job, "keyword", job["keyword_count"]),
        "created": job["created"],
        "ended": job["ended"],
        "rows": f"{progress['done']:,} of {progress['found']:,}" if progress else None,
        "failed": progress["failed"] if progress else None,
        "matches": progress["matches"] if progress else None,
        "results": _results(job),
        "files": ", ".join(file["name"] for file in job["files"]),
        "webhook": ": ".join(filter(None, [hook["state"], hook["error"]])) if hook else None,
    }
    show_table(None, [fact for fact in facts.items() if fact[1] not in (None, "")])


def show_clients(clients: list[ClientStatus], as_json: bool) -> None:
    if as_json:
        print(json.dumps(clients, indent=2))
        return
    rows: list[list[Cell]] = [
        [
            each["id"],
            each["created"],
            each["pending"],
            each["running"],
            each["finished"],
            each["disk"],
        ]
        for each in clients
    ]
    show_table(["client", "created", "pending", "running", "finished", "bytes"], rows)
