"""What the results say of a job's login, and of the links that it held back."""

import re
from collections.abc import Iterator

from spidersvc.judging.commands import RECORD
from spidersvc.judging.rows import row_of
from spidersvc.judging.rules import by
from spidersvc.protocol.logins import LoginState
from spidersvc.protocol.record import JobRecord
from spidersvc.protocol.rows import Row
from spidersvc.protocol.summary import Summary

_RECORD = re.compile(rf"(?<=[/=])(?:{RECORD.pattern})(?=[/?&#]|$)", re.I)
_TOKEN = re.compile(r"(?<==)(?=[^&]*[\d%])[^&]{8,}")
_NAMED = 8


def login_gaps(record: JobRecord) -> Iterator[Row]:
    """One for each site that may have shown us only what it shows everyone."""
    for _, check in sorted(record.logins.items()):
        if check["state"] != "accepted":
            yield row_of(check["url"], by(f"login_{check['state']}")) | {"gap": "login"}


def login_state(record: JobRecord, has_gap: bool) -> LoginState | None:
    if has_gap:
        return "refused"
    if record.logins:
        return "accepted"
    given = (record.arguments.get(name) for name in ("cookies", "login_user"))
    return "unchecked" if any(given) else None


def shape_of(url: str) -> str:
    """With `*` for each record and token, as in http://a.example/tickets/*/close."""
    return _TOKEN.sub("*", _RECORD.sub("*", url))


def held_back(summary: Summary) -> Iterator[str]:
    """A line that names the first shapes, and says how to have one of them read."""
    notes = (note for note in summary["not_examined_notes"] if note["kind"] == "action")
    shapes = ["/" + name.split("/", 3)[-1] for note in notes for name, _ in note["things"]]
    if shapes and (summary["login"] or summary["arguments"].get("cautious")):
        more = f" and {len(shapes) - _NAMED:,} more" if len(shapes) > _NAMED else ""
        yield (
            f"Held back, as they could change something: {', '.join(shapes[:_NAMED])}{more}. If "
            "one only shows a page, start a job with its pattern under “Links that change "
            "nothing”, as in --release '*/projects/*/kickoff'."
        )
