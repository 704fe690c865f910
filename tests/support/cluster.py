"""A real Dask scheduler and `spidersvc worker` processes, each in a folder of its own.

with Cluster(tmp_path) as cluster:
    worker = cluster.add_worker(slots=2)
    service = cluster.serve()

All listen on loopback only. After `stop()` or `kill()`, `start()` brings a process back.
"""

import re
import signal
import subprocess
from contextlib import suppress
from pathlib import Path

import psutil

from tests.support.commands import BIN, environment, wait_for
from tests.support.service import Service


class Process:
    def __init__(self, folder, words, ready, env=None):
        self.folder, self.words, self._ready, self._env = Path(folder), words, ready, env or {}
        self.folder.mkdir(parents=True)
        self.log = self.folder.with_name(f"{self.folder.name}.log")
        self.start()

    def start(self):
        self._seen = self.log.stat().st_size if self.log.exists() else 0
        with self.log.open("ab") as log:
            self.process = subprocess.Popen(
                [BIN / self.words[0], *map(str, self.words[1:])],
                cwd=self.folder,
                env=environment(TMPDIR=self.folder, XDG_CACHE_HOME=self.folder, **self._env),
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )

    def says(self, pattern):
        def found():
            said = self.log.read_bytes()[self._seen :].decode()
            assert self.process.poll() is None, said
            return re.search(pattern, said)

        return wait_for(found, 60)

    @property
    def address(self):
        return self.says(self._ready)[1]

    stop, kill = Service.stop, Service.kill


class Worker(Process):
    @property
    def parts(self):
        return list(self.folder.glob("spidersvc-worker-*/part-*"))


class Cluster:
    def __init__(self, folder, tls=()):
        """`tls` is the options that name the certificates."""
        self.folder, self.tls = Path(folder), list(tls)
        self.workers, self.services = [], []
        words = ["dask", "scheduler", "--host=127.0.0.1", "--dashboard-address=127.0.0.1:0"]
        words += ["--no-dashboard", *self.tls, "--port=0"]
        self.scheduler = Process(self.folder / "scheduler", words, r"Scheduler at: +(\S+)")
        self.address = self.scheduler.address
        words[-1] = f"--port={self.address.rpartition(':')[2]}"

    def add_worker(self, slots=2, tls=None, env=None):
        words = ["spidersvc", "worker", self.address, "--slots", slots, "--work-dir", "."]
        folder = self.folder / f"worker{len(self.workers)}"
        self.workers.append(Worker(folder, [*words, *(tls or self.tls)], r" as (\S+),", env))
        return self.workers[-1]

    def serve(self, *words, **options):
        folder = self.folder / f"service{len(self.services)}"
        self.services.append(
            Service(folder, "--cluster", self.address, *self.tls, *words, **options)
        )
        return self.services[-1]

    def __enter__(self):
        return self

    def __exit__(self, *error):
        ours = [*self.services, *self.workers]
        for each in ours:
            each.process.send_signal(signal.SIGCONT)
            each.process.terminate()
        try:
            for each in ours:
                each.process.wait(30)
        finally:
            for each in [*ours, self.scheduler]:
                each.process.kill()
                each.process.wait()
        for each in ours:
            said = each.log.read_text()
            assert error[0] or "Traceback" not in said, said


def sees_workers(service, count):
    """Wait until the last thing that the service said about its workers is their number."""
    pattern = r"Workers: \d+|No worker|cannot reach"

    def seen():
        lines = re.findall(pattern, service.log.read_text())
        return lines[-1:] == [f"Workers: {count}"]

    wait_for(seen, 60)


def listening(process):
    """The addresses on which a process and its children listen."""
    family = [top := psutil.Process(process.pid), *top.children(recursive=True)]
    found = []
    for member in family:
        with suppress(psutil.NoSuchProcess):
            found += [each.laddr for each in member.net_connections() if each.status == "LISTEN"]
    return [f"{ip}:{port}" for ip, port in found]


def streamed_rows(user, job):
    """The rows that a job's event stream gives, up to its end."""
    rows = []
    with user.events(job=job) as events:
        for name, data in events:
            if name == "done":
                return rows
            rows += data["rows"] if name == "rows" else []
    raise AssertionError("the stream ended before the job")
