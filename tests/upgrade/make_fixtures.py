"""Makes the fixtures by running the release that stored a version of every format.

Install that commit in a virtual environment of its own, and run from this project's root:

    VENV_OF_c44fde1/bin/python -m tests.upgrade.make_fixtures 1
    VENV_OF_ab1e095/bin/python -m tests.upgrade.make_fixtures 2

Names of fixtures may follow, to make only those.
"""

import signal
import subprocess
import sys
import tarfile
import tempfile
import time
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from tests.support.cluster import Cluster, sees_workers
from tests.support.commands import BIN, environment, run
from tests.support.service import Service
from tests.upgrade.web import FIXTURES, NO_BROWSER, web_of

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
    with tempfile.TemporaryDirectory() as scratch, web_of(name) as web:
        (kept := Path(scratch, "kept")).mkdir()
        yield web, kept
        with tarfile.open(FIXTURES / f"{name}.tar.xz", "w:xz") as archive:
            for path in sorted(kept.iterdir()):
                archive.add(path, path.name, filter=_anonymous)


def finished(name):
    with fixture(name) as (web, kept):
        web.gate.open()
        for spider, words in web.commands.items():
            env = {} if spider == "audit" else NO_BROWSER
            run("spidersvc", *words, "--out", spider, cwd=kept, env=env)


def gaps(name):
    with fixture(name) as (web, kept):
        run("spidersvc", "links", f"{web.starts[0]}files", "-k", "tea", "--out", "out", cwd=kept)


def gaps_with_outage(name):
    with fixture(name) as (web, kept):
        web.gate.open()
        run("spidersvc", *web.with_outage, "--out", "out", cwd=kept, env=NO_BROWSER)


def killed(name, spider, stalls=1):
    with fixture(name) as (web, kept):
        words = [BIN / "spidersvc", *web.commands[spider], "--out", "out"]
        env = environment(**NO_BROWSER)
        with subprocess.Popen(words, cwd=kept, env=env, stdout=subprocess.DEVNULL) as job:
            web.gate.reached(stalls)
            time.sleep(SEVERAL_COMMITS)
            job.kill()


def _log_in(service, kept):
    """Leaves a saved login, and returns its client."""
    env = {"HOME": kept.parent, "XDG_CONFIG_HOME": kept / "config"}
    run("spidersvc", "login", service.url, cwd=kept, env=env, check=True)
    code = run("spidersvc", "login", "--share", cwd=kept, env=env, check=True).stdout
    return service.user(*code.strip().split(":"))


def service_data(fixture_name):
    with fixture(fixture_name) as (web, kept):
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


def service_with_series(name):
    with fixture(name) as (web, kept):
        options = ["--max-proc", 1, *FOREVER, "--keep-series", FOREVER[1]]
        with Service(kept, *options, env=NO_BROWSER) as service:
            user = _log_in(service, kept)
            fields = {"keyword": "tea", "keep_pages": "true"}
            urls = [web.starts[0] + path for path in ("a", "fails", "gone", "account", "form")]
            for job in ("first", "second"):
                user.wait(user.schedule(jobid=job, urls=urls, series="weekly", **fields))
                web.is_mended = True
            user.schedule("links", jobid="running", urls=web.starts, **fields)
            web.gate.reached(2)
            user.schedule("search", jobid="pending", urls=web.listed, **fields)
            time.sleep(SEVERAL_COMMITS)
            service.kill()
        time.sleep(SEVERAL_COMMITS)  # for the job's process to end


def cluster_job(name, ending, stalls=3, **fields):
    """A stopped service gets its parts back. A killed one has only the rows that they sent."""
    with fixture(name) as (web, kept):
        with Cluster(kept.parent / "cluster") as cluster:
            cluster.add_worker(slots=2, env=NO_BROWSER)
            service = cluster.serve()
            sees_workers(service, 1)
            web.is_mended = True
            user = _log_in(service, kept)
            user.schedule("links", jobid="split", urls=web.starts, keyword="tea", **fields)
            web.gate.reached(stalls)
            time.sleep(SEVERAL_COMMITS)
            service.stop(ending)
        service.data.rename(kept / "data")


MAKERS = {
    "1": {
        "finished": finished,
        "gaps": gaps,
        "killed-links": partial(killed, spider="links"),
        "killed-search": partial(killed, spider="search"),
        "service": service_data,
        "cluster-kill": partial(cluster_job, ending=signal.SIGKILL),
        "cluster-stop": partial(cluster_job, ending=signal.SIGTERM),
    },
    "2": {
        "2-finished": finished,
        "2-gaps": gaps_with_outage,
        "2-killed-links": partial(killed, spider="links", stalls=2),
        "2-killed-search": partial(killed, spider="search", stalls=2),
        "2-service": service_with_series,
        "2-cluster-kill": partial(cluster_job, ending=signal.SIGKILL, stalls=2, keep_pages="true"),
        "2-cluster-stop": partial(cluster_job, ending=signal.SIGTERM, stalls=2, keep_pages="true"),
    },
}

if __name__ == "__main__":
    version, *names = sys.argv[1:]
    for name in names or MAKERS[version]:
        MAKERS[version][name](name)
