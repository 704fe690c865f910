"""The browser lives no longer than its job, wherever that runs."""

import os
import shutil
import signal
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

from spidersvc.browser.folder import ScratchFolder, remove_abandoned
from spidersvc.browser.program import find_browser
from tests.browser.pages import filled, loads, text
from tests.support.cluster import Cluster, sees_workers
from tests.support.commands import BIN, ROOT, crawl_words, environment, read_rows, wait_for
from tests.support.service import Gate, Service

pytestmark = pytest.mark.usefixtures("has_browser")


def is_alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE
    return False


def words_of(process):
    """The browser starts helpers that end again at any moment."""
    with suppress(psutil.NoSuchProcess):
        return process.cmdline()
    return []


@pytest.fixture
def held(serve, tmp_path):
    """A job in the middle of a page: its process, all that it has started, and its arguments."""
    gate = Gate(text("tea"))
    # They differ, since one page at many URLs would be taken for a wall.
    colours = ("red", "green", "blue", "white", "black", "yellow")
    pages = {f"/{n}": filled(loads("/data")) + f"<p>{word}" for n, word in enumerate(colours)}
    site = serve({"/data": gate, **pages})
    arguments = {"urls": list(map(site.url, pages)), "keyword": "tea"}
    arguments["out"] = tmp_path / "held"
    words = [BIN / "scrapy", *crawl_words("search", **arguments)]
    with subprocess.Popen(words, cwd=ROOT, env=environment(), stderr=subprocess.PIPE) as job:
        try:
            gate.reached()
            yield job, psutil.Process(job.pid).children(recursive=True), gate, arguments
        finally:
            gate.open()
            job.kill()


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_a_stopped_job_leaves_no_browser_and_resumes(held, crawl, number):
    job, family, gate, arguments = held
    named = {word for process in family for word in words_of(process)}
    [folder] = [Path(word) for word in named if Path(word).name.startswith("spidersvc-browser-")]
    assert list(folder.glob("profile-*"))
    job.send_signal(number)
    assert b"Traceback" not in job.communicate(timeout=12)[1]
    wait_for(lambda: not any(map(is_alive, family)))
    assert not folder.exists()
    gate.open()
    rows = crawl("search", **arguments).rows
    assert [(row["count"], row["missed"]) for row in rows] == [(1, None)] * 6


def test_a_killed_browser_is_replaced(held):
    job, family, gate, arguments = held
    for process in family:
        if "--remote-debugging-pipe" in " ".join(words_of(process)):
            process.kill()
            break
    else:
        pytest.fail("the job has no browser")
    gate.open()
    assert b"Traceback" not in job.communicate(timeout=60)[1]
    rows = read_rows(arguments["out"] / "results.jsonl")
    assert [(row["count"], row["missed"]) for row in rows] == [(1, None)] * 6


def test_only_abandoned_folders_are_removed(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    used = ScratchFolder()
    shutil.copytree(used.path, tmp_path / "spidersvc-browser-abandoned")
    remove_abandoned()
    assert list(tmp_path.iterdir()) == [Path(used.path)]
    used.remove()


def test_a_browser_that_does_not_start_gives_way_to_the_next(serve, crawl, tmp_path):
    shell = tmp_path / "ms-playwright/chromium_headless_shell-1/linux/headless_shell"
    shell.parent.mkdir(parents=True)
    shell.write_text('#!/bin/sh\ntouch "$0.tried"; echo No usable sandbox >&2; exit 1')
    shell.chmod(0o755)
    site = serve({"/": filled(loads("/data")), "/data": text("tea")})
    env = {"XDG_CACHE_HOME": tmp_path, "PLAYWRIGHT_BROWSERS_PATH": "", "BROWSER_PATH": ""}
    env["PATH"] = f"{Path(find_browser()).parent}:{os.environ['PATH']}"
    assert crawl("search", urls=site.url(), keyword="tea", env=env).rows[0]["count"] == 1
    assert shell.with_suffix(".tried").exists()


@pytest.fixture(params=["one machine", "cluster"])
def service(request, tmp_path):
    if request.param == "cluster":
        with Cluster(tmp_path) as cluster:
            cluster.add_worker()
            sees_workers(running := cluster.serve(), 1)
            yield running
    else:
        with Service(tmp_path) as running:
            yield running


def test_two_clients_share_the_limit_of_a_host(serve, service):
    page = filled("".join(loads(f"/data{number}") for number in range(4)))
    site = serve({**{f"/data{n}": text("tea", delay=0.1) for n in range(4)}, "*": page})
    urls = "\n".join(site.url(f"/{number}") for number in range(5))
    users = [service.register(), service.register()]
    jobs = [user.schedule(urls=urls, keyword="tea") for user in users]
    for user, job in zip(users, jobs, strict=True):
        user.wait(job)
        assert [(row["count"], row["rendered"]) for row in user.rows(job)] == [(4, True)] * 5
    assert site.log.peak == 2
