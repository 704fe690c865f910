"""A real MediaWiki with 21 pages, two of which have the name Northfield. Its history has more."""

import os
import shutil
import signal
import socket
import subprocess
from pathlib import Path

import pytest

from tests.support.commands import environment, free_port, wait_for


class MediaWiki:
    """Use it in a `with`. It skips the test if its script or Debian's packages are missing."""

    def __init__(self, folder):
        data = os.environ.get("SPIDERSVC_TEST_DATA")
        self._script = Path(data or ".").parent / "sites/mediawiki"
        if not data or not self._script.exists():
            pytest.skip("there is no sites/mediawiki beside the folder SPIDERSVC_TEST_DATA")
        if not shutil.which("php") or not Path("/usr/share/mediawiki").exists():
            pytest.skip("Debian's mediawiki and php-cli are not installed")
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

    def log_in(self):
        """The path of an admin's cookies.txt. This works only while the wiki is public."""
        subprocess.run(self._words("login"), env=environment(), check=True)
        return self.folder / "cookies.txt"

    def edits(self):
        """The numbers of revisions and of log entries."""
        return subprocess.check_output(self._words("edits"), text=True).split()

    def set_private(self, private):
        flag = self.folder / "private"
        flag.touch() if private else flag.unlink(missing_ok=True)

    def requests(self):
        return (self.folder / "access.log").read_text().count("]: GET ")

    def _words(self, *more):
        return [self._script, self.folder, str(self.port), *more]

    def _listens(self):
        assert self._server.poll() is None, "the wiki could not be made"
        with socket.socket() as probe:
            return not probe.connect_ex(("127.0.0.1", self.port))
