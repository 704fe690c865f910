"""Tasks that change what a job or a series approves, and write its results anew."""

import json
from pathlib import Path
from typing import Any

from spidersvc.execution.argument_files import ARGUMENTS_FILE
from spidersvc.execution.disk import write_durably
from spidersvc.job.finalize import write_files_again
from spidersvc.protocol.approvals import Approval, approvals_in, packed, unpacked
from spidersvc.protocol.arguments import Arguments
from spidersvc.protocol.errors import BadInput
from spidersvc.results.approved import write_approvals
from spidersvc.results.opening import read_summary
from spidersvc.server.tasks.intake import given_in, read_form, shown

_ADDING = ("approve", "approvals")


def read_change(body: str, content_type: str, query: str, into: str) -> dict[str, Any]:
    """Check the form of POST approvals.json, and put its change into a file. Returns the rest."""
    form, controls = read_form(body, content_type, query), ("job", "series", "run")
    given = given_in(form, [*_ADDING, "remove"], controls)
    try:
        removed = packed(unpacked(given.pop("remove", None)))
    except ValueError as error:
        raise BadInput(f"remove: {error}", "remove") from None
    added = approvals_in(Arguments.parse(given, urls_required=False).model_dump())
    Path(into).write_text(json.dumps({"add": packed(added), "remove": removed}))
    return {name: (form.optional(name) or "")[:200] for name in controls} | {"read": len(added)}


def _changed(arguments: dict[str, Any], change: str) -> dict[str, Any]:
    """The two arguments that hold approvals, after the change in that file."""
    add, remove = map(unpacked, json.loads(Path(change).read_bytes()).values())
    gone = {each.subject for each in remove}
    phrases = arguments.get("approve") or []
    kept = [each for each in unpacked(arguments.get("approvals")) if each.subject not in gone]
    return {
        "approve": [text for text in phrases if Approval(" ".join(text.split())) not in gone],
        "approvals": packed([*kept, *add]),
    }


def _arguments_in(folder: str) -> dict[str, Any]:
    return json.loads(Path(folder, ARGUMENTS_FILE).read_bytes())


def changes_to_plan(plan: str, change: str, into: str) -> None:
    changed = _changed(_arguments_in(plan), change)
    Path(into).write_text(json.dumps({name: value or None for name, value in changed.items()}))


def judge_job(job: str, journal: str, out: str, change: str) -> dict[str, str]:
    """Returns its approvals as its status shows them."""
    changed = _changed(arguments := _arguments_in(job), change)
    given = {name: value for name, value in changed.items() if value}
    others = {name: value for name, value in arguments.items() if name not in changed}
    write_durably(Path(job, ARGUMENTS_FILE), json.dumps(others | given).encode())
    write_files_again(Path(out), Path(journal).parent, read_summary(Path(out)), changed)
    return {name: shown(value) for name, value in given.items()}


def judge_run(run: str, change: str, into: str) -> None:
    """For a series' run whose job has gone."""
    summary = read_summary(Path(run))
    changed = _changed(summary["arguments"], change)
    write_files_again(Path(into), Path(run), summary, changed | {"xlsx": False})


def list_approvals(folder: str, into: str) -> None:
    """Those of a job or a plan, as approvals.json and approvals.csv."""
    approvals = approvals_in(_arguments_in(folder))
    Path(into, "approvals.json").write_text(packed(approvals) or "[]", encoding="utf-8")
    with Path(into, "approvals.csv").open("wb") as file:
        write_approvals(file, approvals)
