"""A real `spidersvc serve` for tests.

    with Service(tmp_path, "--keep", "2s") as service:
        user = service.register()
        job = user.schedule("search", urls=site.url(), keyword="tea")
        assert user.wait(job)["outcome"] == "succeeded"

It admits loopback addresses unless `allow=None`. After `stop()` or `kill()`, `start()` brings it
back on the same port.
"""

import json
import os
import re
import signal
import subprocess
import threading
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest
import requests

from tests.support.commands import BIN, environment, wait_for

ADMIN_PASSWORD = "the-admin-password"


class User(requests.Session):
    """Calls the API without our client library. Paths are relative to the service."""

    def __init__(self, url, client=None, secret=None):
        super().__init__()
        self.url, self.id, self.secret = url, client, secret
        self.auth = (client, secret) if client else None
        self.trust_env = False

    def request(self, method, path, **options):
        options.setdefault("timeout", 60)
        return super().request(method, f"{self.url}/{path}", **options)

    def ok(self, method, path, **fields):
        reply = self.request(method, path, **{"data" if method == "POST" else "params": fields})
        assert reply.status_code == 200, reply.text
        return reply.json()

    def try_schedule(self, spider="search", **fields):
        return self.post("schedule.json", data={"project": "spidersvc", "spider": spider, **fields})

    def schedule(self, spider="search", **fields):
        return self.ok("POST", "schedule.json", project="spidersvc", spider=spider, **fields)[
            "jobid"
        ]

    def status(self, job):
        return self.ok("GET", "status.json", job=job)

    def cancel(self, job):
        return self.ok("POST", "cancel.json", project="spidersvc", job=job)["prevstate"]

    def until(self, job, condition, seconds=60):
        """The job's status, once the condition holds for it."""
        return wait_for(lambda: condition(status := self.status(job)) and status, seconds)

    def wait(self, job, seconds=60):
        return self.until(job, lambda status: status["currstate"] == "finished", seconds)

    def wait_for_rows(self, job, count=1):
        return self.until(job, lambda status: (status["progress"] or {}).get("done", 0) >= count)

    def rows(self, job):
        reply = self.get(f"results/{job}/results.jsonl")
        assert reply.status_code == 200, reply.text
        return [json.loads(line) for line in reply.content.splitlines()]

    @contextmanager
    def events(self, **parameters):
        """An iterator of (name, data)."""
        with self.get("events", params=parameters, stream=True) as reply:
            assert reply.status_code == 200, reply.text
            lines = (line.decode().partition(": ")[2] for line in reply.iter_lines(None) if line)
            yield _with_deadline((name, json.loads(next(lines))) for name in lines)


def _with_deadline(events, seconds=60):
    """Pings keep a read from timing out, so a missing event would hang its test."""
    last = time.monotonic()
    for name, data in events:
        if name == "ping":
            assert time.monotonic() - last < seconds, f"only pings came for {seconds} s"
        else:
            last = time.monotonic()
        yield name, data


class Service:
    def __init__(self, folder, *words, allow="127.0.0.0/8", env=None, program=BIN / "spidersvc"):
        self.folder = Path(folder)
        self.folder.mkdir(parents=True, exist_ok=True)
        self.data, self.log = self.folder / "data", self.folder / "service.log"
        self.words = [*map(str, words), *(["--allow-network", allow] if allow else [])]
        self.env = {"SPIDERSVC_ADMIN_PASSWORD": ADMIN_PASSWORD, **(env or {})}
        self.program, self.port, self.process = program, 0, None
        self.start()

    def start(self):
        seen = self.log.stat().st_size if self.log.exists() else 0
        with self.log.open("ab") as log:
            self.process = subprocess.Popen(
                [
                    self.program,
                    "serve",
                    f"--port={self.port}",
                    "--data-dir",
                    self.data,
                    *self.words,
                ],
                cwd=self.folder,
                env=environment(**self.env),
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )

        def port():
            said = self.log.read_bytes()[seen:].decode()
            assert self.process.poll() is None, said
            return re.search(r"Serving on http://\S+:(\d+)/", said)

        self.port = int(wait_for(port, 60)[1])
        self.url = f"http://127.0.0.1:{self.port}"
        self.admin = self.user("admin", ADMIN_PASSWORD)
        return self

    def user(self, client=None, secret=None):
        return User(self.url, client, secret)

    def register(self, **fields):
        reply = self.user().ok("POST", "register.json", **fields)
        return self.user(reply["client"], reply["secret"])

    def stop(self, number=signal.SIGTERM):
        self.process.send_signal(number)
        try:
            return self.process.wait(30)
        finally:
            self.process.kill()

    def kill(self):
        self.stop(signal.SIGKILL)

    def files_with(self, text):
        """The files in the data folder that contain the text."""
        found = []
        for path in (Path(top, name) for top, _, names in os.walk(self.data) for name in names):
            with suppress(FileNotFoundError):
                if text.encode() in path.read_bytes():
                    found.append(path)
        return found

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self.stop()
        said = self.log.read_text()
        assert error[0] or "Traceback" not in said, said


class Gate:
    """A page for a Site that answers only once it is opened, so that a job stays running."""

    def __init__(self, page="tea"):
        self.page, self.visits, self._open = page, [], threading.Event()

    def __call__(self, visit):
        self.visits.append(visit)
        self._open.wait(120)
        return self.page

    def open(self):
        self._open.set()

    def reached(self, times=1):
        wait_for(lambda: len(self.visits) >= times, 60)


def held_job(user, serve, host="127.0.0.1", quick=3, **fields):
    """A running job with some rows, whose last page waits at a gate: (job, site, gate)."""
    gate = Gate()
    site = serve({"/held": gate, "*": "tea"}, host=host)
    urls = [*(site.url(f"/{number}") for number in range(quick)), site.url("/held")]
    job = user.schedule(urls=urls, keyword="tea", **fields)
    gate.reached()
    user.wait_for_rows(job, quick)
    return job, site, gate


@pytest.fixture(scope="session")
def service(tmp_path_factory):
    """Shared by the tests that need no options of their own. Import it in a conftest.py."""
    with Service(tmp_path_factory.mktemp("service"), "--max-proc", 16) as running:
        yield running


@pytest.fixture
def user(service):
    """A new client of the shared service. Its jobs end with the test."""
    with service.register() as new:
        yield new
    service.admin.post("revoke.json", data={"client": new.id})
