"""A temporary folder that goes even if the job is killed."""

import shutil
import subprocess
from tempfile import mkdtemp

# `read` returns when the job's end of the pipe closes. The browser then needs a moment to exit.
_REMOVE_LATER = 'read -r _; sleep 1; rm -rf -- "$1"'


class ScratchFolder:
    def __init__(self) -> None:
        self.path = mkdtemp(prefix="spidersvc-browser-")
        self._remover = subprocess.Popen(
            ["/bin/sh", "-c", _REMOVE_LATER, "sh", self.path],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,  # out of reach of a signal to the job's whole group
        )

    def remove(self) -> None:
        shutil.rmtree(self.path, ignore_errors=True)
        self._remover.kill()
        self._remover.communicate()
