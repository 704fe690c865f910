"""Makes the fixtures by running the release that stored version 1 of every format.

Install commit c44fde1 in a virtual environment of its own, and run from this project's root:

    THAT_VENV/bin/python -m tests.upgrade.make_fixtures
"""

import signal
import subprocess
import tarfile
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

from tests.support.cluster import Cluster, sees_workers
from tests.support.commands import BIN, environment, run
from tests.support.service import Service
from tests.upgrade.web import FIXTURES, Web

# The longest there is. After that the finished job has expired, and the fixtures need making again.
FOREVER = ("--keep", "3650d")
SEVERAL_COMMITS = 1.5


def _anonymous(member):
    if member.name.endswith((".log", "-shm")):
        return None
    return member.replace(uid=0, gid=0, uname="", gname="", mtime=0, deep=False)


@contextmanager
def fixture(name):
    """What is left in `kept` becomes the fixture."""
    with tempfile.TemporaryDirectory() as scratch, Web(name) as web:
        (kept := Path(scratch, "kept")).mkdir()
        yield web, kept
        with tarfile.open(FIXTURES / f"{name}.tar.xz", "w:xz") as archive:
            for path in sorted(kept.iterdir()):
                archive.add(path, path.name, filter=_anonymous)


def finished():
    with fixture("finished") as (web, kept):
        web.gate.open()
        for spider, words in web.commands.items():
            run("spidersvc", *words, "--out", spider, cwd=kept)


def gaps():
    with fixture("gaps") as (web, kept):
        run("spidersvc", "links", f"{web.starts[0]}files", "-k", "tea", "--out", "out", cwd=kept)


def killed(spider):
    with fixture(f"killed-{spider}") as (web, kept):
        words = [BIN / "spidersvc", *web.commands[spider], "--out", "out"]
        with subprocess.Popen(words, cwd=kept, env=environment(), stdout=subprocess.DEVNULL) as job:
            web.gate.reached()
            time.sleep(SEVERAL_COMMITS)
            job.kill()


def _log_in(service, kept):
    """Leaves a saved login, and returns its client."""
    env = {"HOME": kept.parent, "XDG_CONFIG_HOME": kept / "config"}
    run("spidersvc", "login", service.url, cwd=kept, env=env, check=True)
    code = run("spidersvc", "login", "--share", cwd=kept, env=env, check=True).stdout
    return service.user(*code.strip().split(":"))


def service_data():
    with fixture("service") as (web, kept):
        with Service(kept, "--max-proc", 1, *FOREVER) as service:
            user = _log_in(service, kept)
            user.wait(user.schedule(jobid="finished", urls=f"{web.starts[0]}a", keyword="tea"))
            for name, spider, urls in (
                ("running", "links", web.starts[0]),
                ("cancelled", "links", web.starts[1]),
                ("pending", "search", web.listed),
            ):
                user.schedule(spider, jobid=name, urls=urls, keyword="tea")
                web.gate.reached()
            user.cancel("cancelled")
            time.sleep(SEVERAL_COMMITS)
            service.kill()
        time.sleep(SEVERAL_COMMITS)  # for the job's process to end


def cluster_job(name, ending):
    """A stopped service gets its parts back. A killed one has only the rows that they sent."""
    with fixture(name) as (web, kept):
        with Cluster(kept.parent / "cluster") as cluster:
            cluster.add_worker(slots=2)
            service = cluster.serve()
            sees_workers(service, 1)
            _log_in(service, kept).schedule("links", jobid="split", urls=web.starts, keyword="tea")
            web.gate.reached(3)
            time.sleep(SEVERAL_COMMITS)
            service.stop(ending)
        service.data.rename(kept / "data")


if __name__ == "__main__":
    finished()
    gaps()
    killed("links")
    killed("search")
    service_data()
    cluster_job("cluster-kill", signal.SIGKILL)
    cluster_job("cluster-stop", signal.SIGTERM)
