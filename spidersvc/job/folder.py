"""The result folder: made, locked, and never taken from another job."""

import fcntl
import itertools
import os
import time
from hashlib import sha256
from pathlib import Path

import orjson

from spidersvc.journal.database import FILE_NAME, Journal
from spidersvc.protocol.arguments import LOCAL_ONLY, Arguments
from spidersvc.protocol.errors import BadInput
from spidersvc.protocol.summary import RESULT_FILES
from spidersvc.protocol.text import without_credentials

# These may change between the runs of one job.
_FREE = LOCAL_ONLY | {"xlsx", "fail_on"}


def fingerprint(spider: str, arguments: Arguments) -> str:
    """The same for two commands that give the same rows."""
    shaping = arguments.model_dump(exclude={*_FREE, "urls"})
    digest = sha256(orjson.dumps([spider, shaping], option=orjson.OPT_SORT_KEYS))
    for url in arguments.urls:
        digest.update(f"{without_credentials(url)}\n".encode(errors="replace"))
    return digest.hexdigest()


def make(out: str | None, spider: str) -> Path:
    try:
        if out:
            Path(out).expanduser().mkdir(parents=True, exist_ok=True)
            return Path(out).expanduser()
        name = f"{time.strftime('%Y-%m-%d-%H%M%S', time.gmtime())}-{spider}"
        Path("results").mkdir(exist_ok=True)
        for number in itertools.count(1):
            folder = Path("results", name if number == 1 else f"{name}-{number}")
            try:
                folder.mkdir()
            except FileExistsError:
                continue
            break
        return folder
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", error)
        raise BadInput(f"out: cannot make the folder {out or 'results'}: {cause}", "out") from None


def lock(folder: Path) -> int:
    """A descriptor that holds the folder until it is closed or the process ends."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        os.close(descriptor)
        raise BadInput(f"out: another job is running in {folder}", "out") from None
    return descriptor


def open_journal(folder: Path, job_fingerprint: str, arguments: Arguments) -> Journal:
    """The journal of this job if the folder has one, or else an empty one."""
    if not (folder / FILE_NAME).exists():
        for name in RESULT_FILES:
            if (folder / name).exists():
                raise BadInput(f"out: {folder} already holds {name}; name another folder", "out")
    journal = Journal(folder)
    if journal.version:
        finished, job = journal.fact("finished", False), journal.fact("job")
        if finished or job["fingerprint"] != job_fingerprint:
            journal.close()
            ours, theirs = arguments.public(), job["arguments"]
            names = [n for n in ours if n not in _FREE and ours[n] != theirs.get(n)] or ["urls"]
            other = f"an unfinished job with other arguments ({', '.join(names)})"
            what = "a finished job" if finished else other
            raise BadInput(f"out: {folder} holds {what}; name another folder", "out")
    return journal
