"""Files in the data folder."""

import contextlib
import fcntl
import hashlib
import os
import shutil
from collections.abc import Iterator
from pathlib import Path

from spidersvc.execution.executor import KEPT_PAGES
from spidersvc.protocol.jobs import ResultFile


@contextlib.contextmanager
def locked(folder: Path, wait: bool = True) -> Iterator[None]:
    """Without `wait`, a folder that another process holds raises BlockingIOError."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))
        yield
    finally:
        os.close(descriptor)


def write_durably(path: Path, data: bytes) -> None:
    draft = path.with_name(f"{path.name}.draft")
    with draft.open("wb") as file:
        file.write(data)
        file.flush()
        os.fsync(file.fileno())
    draft.replace(path)


def share(path: Path, folder: Path) -> None:
    """Hard-link the file into the folder, or copy it where links are not possible."""
    try:
        os.link(path, folder / path.name)
    except OSError:
        shutil.copyfile(path, folder / path.name)


def unshare(path: Path) -> None:
    """Replace a hard link from `share` with a copy, so that the file can be changed."""
    if path.exists() and path.stat().st_nlink > 1:
        draft = shutil.copyfile(path, path.with_name(f"{path.name}.draft"))
        with draft.open("rb") as file:
            os.fsync(file.fileno())
        draft.replace(path)


def size_of(folder: Path) -> int:
    """Bytes in the folder, except a recount's link to another job's kept pages."""
    total = 0
    for parent, _, names in os.walk(folder):
        for name in names:
            if name == KEPT_PAGES and parent == str(folder):
                continue
            # A running job replaces its files.
            with contextlib.suppress(FileNotFoundError):
                total += Path(parent, name).stat().st_size
    return total


def describe(path: Path) -> ResultFile:
    with path.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256").hexdigest()
        return {"name": path.name, "size": file.tell(), "sha256": digest}
