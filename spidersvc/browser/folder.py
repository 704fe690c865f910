"""A temporary folder that goes even if the job is killed."""

import fcntl
import os
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import gettempdir, mkdtemp

_PREFIX = "spidersvc-browser-"
_LOCK = "in-use"  # a file in the folder, locked for as long as its job lives
# `read` returns when the job's end of the pipe closes. The browser then needs a moment to exit.
_REMOVE_LATER = 'read -r _; sleep 1; rm -rf -- "$1"'
# Chrome makes a socket two levels below its TMPDIR, and a socket's path is at most 103 bytes.
_LONGEST_FOR_SOCKETS = 55


class ScratchFolder:
    def __init__(self) -> None:
        remove_abandoned()
        self.path = mkdtemp(prefix=_PREFIX)
        self._lock = Path(self.path, "new").open("w")  # noqa: SIM115
        fcntl.flock(self._lock, fcntl.LOCK_EX)
        Path(self._lock.name).rename(Path(self.path, _LOCK))
        self._remover = subprocess.Popen(
            ["/bin/sh", "-c", _REMOVE_LATER, "sh", self.path],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,  # out of reach of a signal to the job's whole group
        )

    def variables(self) -> dict[str, str]:
        """Those that make a browser write here."""
        names = ["XDG_CONFIG_HOME", "XDG_CACHE_HOME"]
        if len(os.fsencode(self.path)) <= _LONGEST_FOR_SOCKETS:
            names.append("TMPDIR")
        return dict.fromkeys(names, self.path)

    @contextmanager
    def as_tmpdir(self) -> Iterator[None]:
        """Playwright's driver keeps profiles in TMPDIR, and can only inherit its environment."""
        before = os.environ.get("TMPDIR")
        os.environ["TMPDIR"] = self.path
        try:
            yield
        finally:
            del os.environ["TMPDIR"]
            if before is not None:
                os.environ["TMPDIR"] = before

    def remove(self) -> None:
        shutil.rmtree(self.path, ignore_errors=True)
        self._lock.close()
        self._remover.kill()
        self._remover.communicate()


def remove_abandoned() -> None:
    """A folder stays if its remover is killed too, as when systemd ends a whole service."""
    for folder in Path(gettempdir()).glob(f"{_PREFIX}*"):
        with suppress(OSError):
            if folder.lstat().st_uid == os.getuid():
                with (folder / _LOCK).open() as lock:
                    fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    shutil.rmtree(folder)
