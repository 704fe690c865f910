"""The job that counts again from kept pages: the original one, on its archive, with new rules."""

from collections.abc import Mapping
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any

import orjson

from spidersvc.archive.notes import FORMAT_VERSION, JOB_PREFIX, JOB_URI, KeptJob
from spidersvc.archive.records import DAMAGE, records_in
from spidersvc.protocol.arguments import LOCAL_ONLY, MODELS
from spidersvc.protocol.errors import BadInput
from spidersvc.protocol.summary import stored_summary
from spidersvc.protocol.text import printable

# All others decide which pages there are, and so stay as they were.
RECOUNT_ARGUMENTS = (
    "keyword",
    "keywords_file",
    "list_encoding",
    "match",
    "case_sensitive",
    "ignore_accents",
    "look_in",
    "read_images",
    "select",
    "skip",
    "approve",
    "approvals_file",
    "approvals",
    "accept",
    "out",
    "xlsx",
    "fail_on",
)


def recount_arguments(pages: Path, given: Mapping[str, Any]) -> tuple[str, dict[str, Any]]:
    """The spider and its arguments. What is not `given` is as it was. Raises BadInput."""
    for name in given:
        if name not in RECOUNT_ARGUMENTS:
            raise BadInput(f"{name[:60]!r} cannot be changed in a recount", name)
    job = _kept_job(pages)
    model = MODELS.get(job["spider"])
    kept = model.filled_in(job["arguments"]) if model else job["arguments"]
    # Only we write this record, but the file may have come from anywhere.
    values = {name: value for name, value in kept.items() if name not in LOCAL_ONLY}
    values.update(archive=[str(pages)], keep_pages=False, fail_on=[])
    with suppress(BadInput):  # A retry may have changed these since the file was begun.
        latest = stored_summary(pages.parent)["arguments"]
        for name in {"depth", "max_pages"} & values.keys() & latest.keys():
            values[name] = max(values[name], latest[name])
        values |= {name: latest.get(name) for name in ("accept", "approve", "approvals")}
    if given.get("keywords_file"):
        values["keyword"] = []
    return job["spider"], {**values, **given}


def _kept_job(pages: Path) -> KeptJob:
    try:
        for record in islice(records_in(pages), 2):
            if record.fields.get("warc-target-uri") == JOB_URI:
                job: KeptJob = orjson.loads(b"".join(record.pieces()).removeprefix(JOB_PREFIX))
                if job["format_version"] <= FORMAT_VERSION:
                    return job
                cause = "it needs a newer spidersvc"
                break
        else:
            cause = "it does not say which job kept it; read it with --archive"
    except OSError as error:
        cause = error.strerror or str(error)
    except (*DAMAGE, ValueError, KeyError, TypeError):
        cause = "it is damaged"
    raise BadInput(printable(f"cannot count from {pages}: {cause}"))
