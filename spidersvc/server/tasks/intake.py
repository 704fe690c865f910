"""Tasks that read large request bodies."""

import contextlib
import hashlib
import io
import json
import resource
import zipfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Literal

from spidersvc.archive.recount import RECOUNT_ARGUMENTS
from spidersvc.connections.credentials import Credentials
from spidersvc.execution.argument_files import (
    ARGUMENTS_FILE,
    SECRETS_FILE,
    split_secrets,
    store_arguments,
)
from spidersvc.execution.disk import write_durably
from spidersvc.execution.executor import LETTING_STAY, RETRY_ARGUMENTS, RETRY_LIMITS, RETRY_MARK
from spidersvc.protocol.approvals import packed
from spidersvc.protocol.arguments import LOCAL_ONLY, MODELS, USAGES, Arguments
from spidersvc.protocol.errors import BadInput
from spidersvc.protocol.logins import LOGIN_OPTIONS
from spidersvc.protocol.text import printable, without_credentials
from spidersvc.protocol.usage import Usage
from spidersvc.server.forms import Form

# The parameters of schedule.json that are for the service, not for the spider.
CONTROLS = (
    "project",
    "spider",
    "jobid",
    "webhook",
    "series",
    "every",
    "keep_for_comparing",
    "setting",
    "priority",
    "_version",
)
MAX_CONTROL_LENGTH = 65_536
# In a retry or a recount, a blank value clears these arguments. Other blanks change nothing.
_CLEARABLE = ("select", "skip", *LETTING_STAY)
_WHERE_LOGINS_GO = {"login_page", "login_host"}
SHOWN_ENTRIES = 5
SHOWN_LENGTH = 200
MEMORY_LIMIT = 4 * 1024**3


def _bound_memory() -> None:
    # macOS does not take this limit.
    with contextlib.suppress(ValueError, OSError):
        resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_LIMIT, MEMORY_LIMIT))


def read_form(body: str, content_type: str, query: str) -> Form:
    """An `approvals_file` is a table's content here, and becomes the argument `approvals`."""
    _bound_memory()
    form = Form.parse(query.encode("latin-1"), Path(body).read_bytes(), content_type)
    if files := list(filter(bytes.strip, form.take("approvals_file"))):
        from spidersvc.lists import read_approvals

        encoding = b"".join(form.take("list_encoding")[:1]).decode(errors="replace") or None
        found = (each for data in files for each in read_approvals(data, "the table", encoding))
        form.put("approvals", packed(found) or "[]")
    return form


def shown(value: Any) -> str:
    if not isinstance(value, list):
        return str(value).lower() if isinstance(value, bool) else str(value)[:SHOWN_LENGTH]
    return "\n".join(printable(entry[:SHOWN_LENGTH]) for entry in value[:SHOWN_ENTRIES])


def accept_job(
    body: str, content_type: str, query: str, folder: str, version: str | None
) -> dict[str, Any]:
    """Check a job's arguments and store them in its folder. Return scrapyd's own parameters.

    If the form asks for another version than this one, only those parameters come back.
    """
    form = read_form(body, content_type, query)
    controls = {name: form.texts(name) for name in CONTROLS}
    for name, texts in controls.items():
        if sum(len(text) + 1 for text in texts) > MAX_CONTROL_LENGTH:
            raise BadInput(f"{name}: it is too long", name)
    if form.optional("_version") not in (None, version):
        return {"controls": controls}

    spider = form.required("spider")
    if spider not in MODELS:
        return {"controls": controls}
    if local := sorted(name for name in LOCAL_ONLY if any(form.texts(name))):
        raise BadInput(f"{local[0]}: only a local run takes it, not the service", local[0])
    given = {name: form.value(name) for name in form.names if name not in CONTROLS}
    keep = form.flag("keep_for_comparing", False)
    (arguments := _parsed(spider, given)).check_password()
    return {"controls": controls, "keep": keep, **_store(arguments, Path(folder))}


def _parsed(spider: str, values: Mapping[str, Any]) -> Arguments:
    arguments = MODELS[spider].parse(values)
    if arguments.cookies or arguments.login_password:
        Credentials.of(arguments)  # A useless login is refused now, not in the job.
    return arguments


def _store(arguments: Arguments, folder: Path) -> dict[str, Any]:
    values, public = arguments.model_dump(exclude_unset=True), arguments.public()
    return {
        "secrets": store_arguments(folder, values, arguments.usages()),
        "args": {name: shown(public[name]) for name in values},
        "url_count": len(arguments.urls),
        "keyword_count": len(arguments.keyword),
    }


def _control(form: Form, name: str) -> str | None:
    if len(text := form.optional(name) or "") > MAX_CONTROL_LENGTH:
        raise BadInput(f"{name}: it is too long", name)
    return text or None


def given_in(form: Form, arguments: Sequence[str], controls: Sequence[str]) -> dict[str, Any]:
    """The arguments that are to change. Any other parameter is refused."""
    for name in form.names:
        if name not in (*arguments, *controls, "project"):
            known = ", ".join([*controls, *arguments])
            raise BadInput(f"unknown parameter {name[:60]!r}; this call takes {known}", name)
    blank = {name: None for name in arguments if name in _CLEARABLE and form.texts(name)}
    filled = (name for name in arguments if any(map(str.strip, form.texts(name))))
    return blank | {name: form.value(name) for name in filled}


def _secret_names(usages: Mapping[str, Usage]) -> list[str]:
    return ["urls", *(name for name, use in usages.items() if use.secret and not use.local_only)]


def _changed(spider: str, job: str, changes: dict[str, Any]) -> tuple[Arguments, Arguments]:
    """A job's arguments without its secrets, and the same with these changes."""
    stored = json.loads(Path(job, ARGUMENTS_FILE).read_bytes())
    old, new = MODELS[spider].parse(stored), _parsed(spider, {**stored, **changes})
    if list(dict.fromkeys(map(without_credentials, new.urls))) != old.urls:
        raise BadInput("urls: give the job's own list, with its credentials put back", "urls")
    return old, new


def read_rerun(body: str, content_type: str, query: str) -> tuple[str, str | None]:
    """The name of the job that is to be retried or recounted, and the webhook."""
    form = read_form(body, content_type, query)
    return form.required("job")[:200], _control(form, "webhook")


def accept_retry(
    body: str, content_type: str, query: str, spider: str, job: str, had: list[str]
) -> dict[str, Any]:
    """Store the changed arguments and fresh secrets. The job reopens its gaps when it starts."""
    form, usages = read_form(body, content_type, query), MODELS[spider].usages()
    changes = given_in(form, [*RETRY_ARGUMENTS, *_secret_names(usages)], ["job", "webhook"])
    old, new = _changed(spider, job, changes)
    for name in changes.keys() & RETRY_LIMITS:
        if getattr(new, name) < (least := getattr(old, name)):
            raise BadInput(f"{name}: give at least the job's own {least:,}", name)
    if had and not split_secrets(new.model_dump(), usages)[1]:
        cause = "the job had a login, which the service no longer holds; give it again"
        raise BadInput(f"{had[0]}: {cause}", had[0])
    new.check_password()
    write_durably(Path(job, RETRY_MARK), b"")
    pairs = {name: (getattr(old, name), getattr(new, name)) for name in changes}
    changed = {n: pair for n, pair in pairs.items() if n in RETRY_ARGUMENTS and pair[0] != pair[1]}
    return {**_store(new, Path(job)), "changed": changed}


def accept_recount(
    body: str, content_type: str, query: str, spider: str, job: str, folder: str
) -> dict[str, Any]:
    form = read_form(body, content_type, query)
    rules = [name for name in RECOUNT_ARGUMENTS if name not in LOCAL_ONLY]
    changes = given_in(form, rules, ["job", "jobid", "webhook"])
    return {
        "jobid": _control(form, "jobid"),
        **_store(_changed(spider, job, changes)[1], Path(folder)),
    }


def accept_recheck(
    body: str, content_type: str, query: str, results: str, folder: str
) -> dict[str, Any]:
    """Store the arguments of a job that looks for the open passages of `results` again."""
    from spidersvc.results.opening import read_summary
    from spidersvc.results.recheck import recheck_arguments

    form = read_form(body, content_type, query)
    names = [*LETTING_STAY, *LOGIN_OPTIONS, "fail_on", "xlsx", *_secret_names(USAGES)]
    given = given_in(form, names, ["job", "series", "run", "jobid", "webhook"])
    values = recheck_arguments(Path(results), read_summary(Path(results)), given)
    defaults = MODELS["search"].model_construct().model_dump()
    values = {n: v for n, v in values.items() if n not in LOCAL_ONLY and v != defaults[n]}
    (arguments := _parsed("search", values)).check_password()
    return {"jobid": _control(form, "jobid"), **_store(arguments, Path(folder))}


def read_recheck(body: str, content_type: str, query: str) -> dict[str, str | None]:
    form = read_form(body, content_type, query)
    return {name: _control(form, name) for name in ("job", "series", "run", "webhook")}


def accept_series(body: str, content_type: str, query: str, into: str) -> dict[str, Any]:
    """The parameters of POST series.json. Arguments go to the file `into`, still unchecked."""
    form, secret = read_form(body, content_type, query), _secret_names(USAGES)
    options = [name for name in USAGES if name not in LOCAL_ONLY and name not in secret]
    given = given_in(form, [*secret, *options], ["name", "job", "every", "paused"])
    # Blank puts an option back to its default.
    if changes := given | dict.fromkeys(filter(form.is_blank, options)):
        Path(into).write_text(json.dumps(changes))
    return {
        "name": form.required("name")[:200],
        "job": _control(form, "job"),
        "every": _control(form, "every"),
        "paused": form.flag("paused", False) if form.optional("paused") else None,
    }


def change_plan(spider: str, plan: str, changes: str, into: str) -> dict[str, Any]:
    """Store the arguments of the folder `plan`, with those in the file `changes`, in `into`."""
    values = json.loads(Path(changes).read_bytes())
    stored = _store(_changed(spider, plan, values)[1], Path(into))
    moved = sorted(values.keys() & _WHERE_LOGINS_GO)
    if moved and Path(plan, SECRETS_FILE).exists() and not stored["secrets"]:
        raise BadInput(f"{moved[0]}: give the login again with it", moved[0])
    if "urls" in values and "urls" not in stored["secrets"]:
        raise BadInput("urls: none of them has credentials", "urls")
    return stored


def carry_over(plan: str, job: str, names: list[str]) -> None:
    """Give a new job these arguments of its series."""
    planned, own = (json.loads(Path(each, ARGUMENTS_FILE).read_bytes()) for each in (plan, job))
    own |= {name: planned[name] for name in names}
    write_durably(Path(job, ARGUMENTS_FILE), json.dumps(own).encode())


def follow_retry(spider: str, plan: str, changed: dict[str, list[Any]], into: str) -> None:
    """Write the changes to a plan that keep what a retry changed, and undo none of its own."""
    planned = MODELS[spider].filled_in(json.loads(Path(plan, ARGUMENTS_FILE).read_bytes()))
    changes = {}
    for name in changed.keys() & planned.keys():
        before, value = changed[name]
        if name in RETRY_LIMITS:
            value = max(value, planned[name])
        elif isinstance(value, list):
            value = value + [x for x in planned[name] if x not in before and x not in value]
        changes[name] = value
    Path(into).write_text(json.dumps(changes))


def _check_members(egg: bytes) -> None:
    """Compile every module now, since the trial job does not import them all."""
    try:
        archive = zipfile.ZipFile(io.BytesIO(egg))
    except zipfile.BadZipFile:
        raise BadInput("egg: it is not a ZIP file (with curl, use egg=@PATH)", "egg") from None
    for name in archive.namelist():
        try:
            content = archive.read(name)
            if name.startswith("spidersvc/") and name.endswith(".py"):
                compile(content, name, "exec")
        except Exception as error:
            raise BadInput(f"egg: {name}: {type(error).__name__}: {error}", "egg") from None


def accept_egg(body: str, content_type: str, query: str, into: str) -> dict[str, str]:
    form = read_form(body, content_type, query)
    project, version = form.required("project"), form.required("version")
    egg = form.file("egg")
    _check_members(egg)
    write_durably(Path(into), egg)
    digest = hashlib.sha256(egg).hexdigest()
    return {"project": project[:200], "version": version[:200], "digest": digest}


def read_list(
    body: str,
    kind: Literal["urls", "keywords", "approvals"],
    name: str,
    encoding: str | None,
    into: str,
    most: int,
) -> dict[str, Any]:
    """Write the entries as JSON, and say what was read and skipped."""
    from spidersvc import lists

    _bound_memory()
    if kind == "approvals":
        approvals = lists.read_approvals(Path(body).read_bytes(), name, encoding)
        items = json.dumps([each.as_data() for each in approvals])
        said: dict[str, Any] = {"note": lists.approvals_note(approvals, name), "skipped": 0}
    else:
        listing = lists.read_list(kind, Path(body).read_bytes(), name, encoding)
        items = json.dumps(list(listing.entries))
        said = {"note": listing.note(), "skipped": listing.skipped}
    if len(items) > most:
        raise BadInput(f"the list is larger than a job may be, {most / 1e6:,g} MB")
    Path(into).write_text(items)
    return said
