"""A site that a script builds from Debian's packages, and serves until its group is stopped."""

import os
import shutil
import signal
import socket
import subprocess
from pathlib import Path

import pytest

from tests.support.commands import environment, free_port, wait_for


class RealSite:
    """Use it in a `with`. It skips the test if its script or Debian's packages are missing."""

    def __init__(self, name, folder):
        data = os.environ.get("SPIDERSVC_TEST_DATA")
        self._script = Path(data or ".").parent / "sites" / name
        if not data or not self._script.exists():
            pytest.skip(f"there is no sites/{name} beside the folder SPIDERSVC_TEST_DATA")
        if not shutil.which("php") or not Path("/usr/share", name).exists():
            pytest.skip(f"Debian's {name} and php-cli are not installed")
        self.folder, self.port = folder, free_port()
        self.origin = f"http://127.0.0.1:{self.port}"

    def __enter__(self):
        self._server = subprocess.Popen(self._words(), env=environment(), start_new_session=True)
        try:
            wait_for(self._listens, seconds=300)
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        if self._server.poll() is None:
            os.killpg(self._server.pid, signal.SIGKILL)
        self._server.wait()

    def url(self, path="/"):
        return self.origin + path

    def run(self, step):
        """One of the script's steps on the running site. Returns what it prints."""
        return subprocess.check_output(self._words(step), env=environment(), text=True)

    def _words(self, *more):
        return [self._script, self.folder, str(self.port), *more]

    def _listens(self):
        assert self._server.poll() is None, "the site could not be made"
        with socket.socket() as probe:
            return not probe.connect_ex(("127.0.0.1", self.port))
