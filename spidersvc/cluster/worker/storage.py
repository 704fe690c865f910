"""A worker's folder, which does not outlive it, and the eggs in it."""

import fcntl
import os
import shutil
import subprocess
import tempfile
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from time import monotonic

from spidersvc.execution.disk import locked
from spidersvc.execution.forker import IDLE_SECONDS, Forker
from spidersvc.protocol.errors import BadInput

_PREFIX = "spidersvc-worker-"
# A shell that deletes the folder even if the worker is killed, as its input then ends. It waits
# for the worker's jobs, which end within a second.
_JANITOR = 'read line; sleep 2; rm -rf -- "$0"'


@contextmanager
def own_folder(parent: Path) -> Iterator[Path]:
    """Also removes the folders of workers that went down with their machine."""
    try:
        parent.mkdir(parents=True, exist_ok=True)
        with locked(parent):
            for other in parent.glob(f"{_PREFIX}*"):
                with suppress(OSError), locked(other, wait=False):
                    shutil.rmtree(other)
            folder = Path(tempfile.mkdtemp(prefix=_PREFIX, dir=parent))
            fcntl.flock(os.open(folder, os.O_RDONLY), fcntl.LOCK_EX)  # until this process ends
    except OSError as error:
        raise BadInput(f"--work-dir: cannot write to {parent}: {error.strerror}") from None
    janitor = subprocess.Popen(
        ["/bin/sh", "-c", _JANITOR, folder],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )
    try:
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)
        if not folder.exists():
            janitor.kill()
            janitor.wait()


class Eggs:
    def __init__(self, folder: Path, forker: Forker) -> None:
        self._folder, self._forker = folder, forker
        self._users: Counter[Path] = Counter()
        self._used: dict[Path, float] = {}

    @contextmanager
    def using(self, digest: str) -> Iterator[Path]:
        """The egg's path, which may not exist yet. The file is kept while the block runs."""
        path = self._folder / f"{digest}.egg"
        self._users[path] += 1
        try:
            yield path
        finally:
            self._users[path] -= 1
            self._used[path] = monotonic()

    def drop_idle(self) -> None:
        for path, used in list(self._used.items()):
            if not self._users[path] and monotonic() - used > IDLE_SECONDS:
                del self._used[path], self._users[path]
                self._forker.drop(path)
                path.unlink(missing_ok=True)
