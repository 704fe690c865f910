"""The result folder: made, locked, and never taken from another job."""

import fcntl
import itertools
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from hashlib import sha256
from pathlib import Path

from spidersvc.journal.database import FILE_NAME, Journal
from spidersvc.journal.facts import JobFacts
from spidersvc.protocol.arguments import Arguments
from spidersvc.protocol.errors import BadInput
from spidersvc.protocol.summary import RESULT_FILES
from spidersvc.protocol.text import without_credentials


def now() -> str:
    """With milliseconds: runs are sorted by it, and several may start within one second."""
    return datetime.now(UTC).isoformat(timespec="milliseconds")


def make(out: str | None, spider: str) -> Path:
    try:
        if out:
            Path(out).expanduser().mkdir(parents=True, exist_ok=True)
            return Path(out).expanduser()
        name = f"{time.strftime('%Y-%m-%d-%H%M%S', time.gmtime())}-{spider}"
        Path("results").mkdir(exist_ok=True)
        for number in itertools.count(1):
            folder = Path("results", name if number == 1 else f"{name}-{number}")
            with suppress(FileExistsError):
                folder.mkdir()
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


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    descriptor = lock(folder)
    try:
        yield
    finally:
        os.close(descriptor)


def open_journal(folder: Path, spider: str, arguments: Arguments) -> tuple[Journal, Arguments]:
    """This job's journal, old or new, and the arguments to run it with. Nothing is committed."""
    if not (folder / FILE_NAME).exists():
        for name in RESULT_FILES:
            if (folder / name).exists():
                raise BadInput(f"out: {folder} already holds {name}; name another folder", "out")
    journal = Journal(folder)
    try:
        return journal, claim(journal, spider, arguments)
    except BadInput:
        journal.close()
        raise


def claim(journal: Journal, spider: str, given: Arguments) -> Arguments:
    """Record whose journal this is, or refuse if it is another job's.

    Returns the given arguments, with those that the journal implies in place of their defaults.
    """
    facts, earlier = journal.facts, journal.facts.job
    defaults = type(given).model_construct()
    arguments = given.model_copy(
        update={
            name: value
            for name, value in facts.implied.items()
            if hasattr(given, name) and getattr(given, name) == getattr(defaults, name)
        }
    )
    salt = earlier["url_salt"] if earlier else ""
    digest = sha256(salt.encode())
    for url in arguments.urls:
        digest.update(f"{without_credentials(url)}\n".encode(errors="replace"))
    job = JobFacts(
        spider=spider,
        arguments=arguments.public(),
        url_count=len(arguments.urls),
        url_digest=digest.hexdigest(),
        url_salt=salt,
        started=earlier["started"] if earlier else now(),
    )
    other = "a finished job" if facts.finished else None
    if earlier and not other:
        # An argument that the earlier run did not know counts as its default.
        theirs = arguments.filled_in(earlier["arguments"])
        changed = [name for name, value in arguments.shaping().items() if value != theirs[name]]
        changed += ["urls"] if job["url_digest"] != earlier["url_digest"] else []
        if spider != earlier["spider"]:
            other = f"an unfinished {earlier['spider']} job"
        elif changed:
            other = f"an unfinished job with other arguments ({', '.join(changed)})"
    if other:
        instead = ", or fill its gaps with spidersvc retry" if facts.finished else ""
        raise BadInput(f"out: {journal.folder} holds {other}; name another folder{instead}", "out")
    facts.job = job
    return arguments
