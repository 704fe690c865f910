"""Tasks that read large request bodies."""

import contextlib
import hashlib
import io
import json
import resource
import zipfile
from pathlib import Path
from typing import Any

from spidersvc.execution.disk import write_durably
from spidersvc.execution.executor import ARGUMENTS_FILE
from spidersvc.protocol.arguments import LOCAL_ONLY, MODELS
from spidersvc.protocol.errors import BadInput
from spidersvc.protocol.text import printable
from spidersvc.server.forms import Form

# The parameters of schedule.json that are for the service, not for the spider.
CONTROLS = ("project", "spider", "jobid", "webhook", "setting", "priority", "_version")
MAX_CONTROL_LENGTH = 65_536
SHOWN_ENTRIES = 5
SHOWN_LENGTH = 200
MEMORY_LIMIT = 4 * 1024**3


def _bound_memory() -> None:
    # macOS does not take this limit.
    with contextlib.suppress(ValueError, OSError):
        resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_LIMIT, MEMORY_LIMIT))


def _read_form(body: str, content_type: str, query: str) -> Form:
    _bound_memory()
    return Form.parse(query.encode("latin-1"), Path(body).read_bytes(), content_type)


def _shown(value: Any) -> str:
    if not isinstance(value, list):
        return str(value).lower() if isinstance(value, bool) else str(value)[:SHOWN_LENGTH]
    return "\n".join(printable(entry[:SHOWN_LENGTH]) for entry in value[:SHOWN_ENTRIES])


def accept_job(
    body: str, content_type: str, query: str, folder: str, version: str | None
) -> dict[str, Any]:
    """Check a job's arguments and store them in its folder. Return scrapyd's own parameters.

    If the form asks for another version than this one, only those parameters come back.
    """
    form = _read_form(body, content_type, query)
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
    arguments = MODELS[spider].parse(given)
    values = arguments.model_dump(exclude_unset=True)
    write_durably(Path(folder) / ARGUMENTS_FILE, json.dumps(values).encode())
    public = arguments.public()
    return {
        "controls": controls,
        "args": {name: _shown(public[name]) for name in values},
        "url_count": len(arguments.urls),
        "keyword_count": len(arguments.keyword),
    }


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
    form = _read_form(body, content_type, query)
    project, version = form.required("project"), form.required("version")
    egg = form.file("egg")
    _check_members(egg)
    write_durably(Path(into), egg)
    digest = hashlib.sha256(egg).hexdigest()
    return {"project": project[:200], "version": version[:200], "digest": digest}


def read_list(body: str, kind: str, name: str, into: str, most: int) -> None:
    from spidersvc import lists

    _bound_memory()
    read = lists.read_urls if kind == "urls" else lists.read_keywords
    items = json.dumps(read(Path(body).read_bytes(), name))
    if len(items) > most:
        raise BadInput(f"the list is larger than a job may be, {most / 1e6:,g} MB")
    Path(into).write_text(items)
