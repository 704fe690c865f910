"""A site that a script builds from real software, and serves until its group is stopped."""

import os
import shutil
import signal
import socket
import subprocess
from pathlib import Path

import pytest

from tests.support.commands import environment, free_port, wait_for
from tests.support.proxy import ProxyPages
from tests.support.site import Site


class RealSite:
    """Use it in a `with`. It skips the test if its script or its software is missing.

    Its pages load files from other hosts. Run each job with `env`, whose proxy has none of them.
    """

    def __init__(self, name, folder):
        data = os.environ.get("SPIDERSVC_TEST_DATA")
        self._script = Path(data or ".").parent / "sites" / name
        if not data or not self._script.exists():
            pytest.skip(f"there is no sites/{name} beside the folder SPIDERSVC_TEST_DATA")
        self._variables = {}
        if name == "wagtail":
            if not (python := os.environ.get("SPIDERSVC_WAGTAIL")):
                pytest.skip("SPIDERSVC_WAGTAIL does not name a Python that has Wagtail")
            self._variables = {"PY": python}
        elif not shutil.which("php") or not Path("/usr/share", name).exists():
            pytest.skip(f"Debian's {name} and php-cli are not installed")
        self.folder, self.port = folder, free_port()
        self.origin = f"http://127.0.0.1:{self.port}"

    def __enter__(self):
        self._proxy = Site(ProxyPages())
        proxy = self._proxy.origin
        self.env = {"http_proxy": proxy, "https_proxy": proxy, "no_proxy": f"127.0.0.1:{self.port}"}
        return self._start()

    def _start(self):
        variables = environment(**self._variables)
        self._server = subprocess.Popen(self._words(), env=variables, start_new_session=True)
        try:
            wait_for(self._listens, seconds=300)
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        self._stop()
        self._proxy.close()

    def _stop(self):
        if self._server.poll() is None:
            os.killpg(self._server.pid, signal.SIGKILL)
        self._server.wait()

    def edit(self, change):
        """Build the site again at the same address, with `change` applied to its script's text."""
        self._stop()
        text, self._script = change(self._script.read_text()), self.folder / "edited"
        self._script.write_text(text)
        self._script.chmod(0o700)
        self._start()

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
