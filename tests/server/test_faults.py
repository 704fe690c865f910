import os
import signal
import sqlite3
import time
from contextlib import ExitStack, closing

import psutil
import pytest

from tests.support.commands import run, wait_for
from tests.support.service import Service, held_job


def alive(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_nothing_is_lost_or_orphaned_when_the_service_dies(tmp_path, serve, number):
    quick = serve({"*": "tea"}, host="127.0.0.2")
    with Service(tmp_path, "--max-proc", 2) as service:
        user, browser = service.register(), service.user()
        browser.ok("POST", "register.json", session="true")
        finished = user.wait(user.schedule(urls=quick.url(), keyword="tea"))
        running, site, gate = held_job(user, serve)
        hung, *_ = held_job(user, serve, "127.0.0.3")
        pending = user.schedule(urls=quick.url("/later"), keyword="tea")
        os.kill(user.status(hung)["pid"], signal.SIGSTOP)
        processes = psutil.Process(service.process.pid).children(recursive=True)
        assert len(processes) >= 3

        user.cancel(hung)
        assert service.stop(number) == (0 if number == signal.SIGTERM else -number)
        # At once, while the old processes may still be there.
        service.start()
        wait_for(lambda: not any(map(alive, processes)))
        gate.open()

        assert user.wait(running)["outcome"] == user.wait(pending)["outcome"] == "succeeded"
        assert [row["count"] for row in user.rows(running)] == [1, 1, 1, 1]
        assert sorted(site.log.paths) == ["/0", "/1", "/2", "/held", "/held"]
        assert user.status(running)["restarts"] == 0
        assert user.wait(hung)["outcome"] == "cancelled"
        assert len(user.rows(hung)) == 3
        now = user.status(finished["id"])
        assert {**now, "expires_in": 0} == {**finished, "expires_in": 0}
        assert browser.get("listjobs.json").ok


@pytest.mark.parametrize("victim", ["job", "job gently", "runner"])
def test_a_killed_job_resumes(tmp_path, serve, victim):
    with Service(tmp_path) as service:
        user = service.register()
        job, site, gate = held_job(user, serve)
        process = psutil.Process(user.status(job)["pid"])
        target = process.parent() if victim == "runner" else process
        target.send_signal(signal.SIGTERM if victim == "job gently" else signal.SIGKILL)
        gate.reached(2)
        assert not alive(process)
        gate.open()
        end = user.wait(job)
        assert (end["outcome"], end["restarts"]) == ("succeeded", 1)
        assert len(user.rows(job)) == 4
        assert site.log.paths.count("/0") == 1


def test_a_job_that_keeps_dying_fails_with_the_cause_and_its_rows(user, serve):
    job, _, gate = held_job(user, serve, "127.0.7.1")
    for run_number in range(1, 5):
        gate.reached(run_number)
        os.kill(user.status(job)["pid"], signal.SIGKILL)
    end = user.wait(job)
    assert (end["outcome"], end["exit_code"], end["restarts"]) == ("failed", 1, 3)
    assert "signal 9" in end["error"]
    assert len(user.rows(job)) == 3
    assert user.get(f"results/{job}/summary.json").json()["error"] == end["error"]


def test_cancel_ends_a_job_that_ignores_it(user, serve):
    job, _, gate = held_job(user, serve, "127.0.7.2")
    os.kill(user.status(job)["pid"], signal.SIGSTOP)
    began = time.monotonic()
    user.cancel(job)
    assert gate.visits[0].socket.recv(1) == b""
    # The promise is 2 s, which the benchmark checks. Here the machine is busy.
    assert time.monotonic() - began < 10
    assert user.wait(job)["outcome"] == "cancelled"
    assert len(user.rows(job)) == 3


def refusal(*words):
    process = run("spidersvc", "serve", "--port", 0, *words)
    assert process.returncode == 2, process.stderr
    (line,) = process.stderr.splitlines()
    return line


def test_a_data_folder_or_port_in_use_is_refused(service, tmp_path):
    assert "another service" in refusal("--data-dir", service.data)
    assert "cannot listen" in refusal("--data-dir", tmp_path, "--port", service.port)


def test_a_certificate_is_not_taken_for_https(tmp_path):
    assert "proxy in front" in refusal("--data-dir", tmp_path, "--tls-cert", "cert.pem")


def test_a_store_of_another_version_is_refused(tmp_path):
    with closing(sqlite3.connect(tmp_path / "service.sqlite")) as database:
        database.execute("PRAGMA user_version = 99")
    assert "format version 99" in refusal("--data-dir", tmp_path)


def test_somebody_elses_folder_is_left_alone(tmp_path):
    (tmp_path / "jobs/thesis").mkdir(parents=True)
    assert "use another folder" in refusal("--data-dir", tmp_path)
    assert (tmp_path / "jobs/thesis").exists()


def test_stray_scrapyd_config_has_no_effect(tmp_path, serve):
    stray = "[scrapyd]\nwebroot = scrapyd.website.Root\n[settings]\ndefault = other.settings\n"
    for name in (".scrapyd.conf", "scrapyd.conf", "scrapy.cfg"):
        (tmp_path / name).write_text(stray)
    env = {"HOME": tmp_path, "SCRAPYD_USERNAME": "a", "SCRAPYD_PASSWORD": "b"}
    with Service(tmp_path, env={**env, "SCRAPY_SETTINGS_MODULE": "other.settings"}) as service:
        user = service.register()
        assert user.get("jobs").status_code == 404
        job = user.schedule(urls=serve({"/": "tea"}).url(), keyword="tea")
        assert user.wait(job)["outcome"] == "succeeded"


@pytest.mark.skipif(not hasattr(psutil, "RLIMIT_FSIZE"), reason="needs Linux's prlimit")
def test_a_disk_that_takes_no_more_loses_nothing(tmp_path, serve):
    site = serve({"/": "tea"})
    with ExitStack() as stack:
        # Its log cannot be written either, so it is not judged by that.
        service = Service(tmp_path)
        stack.callback(service.stop)
        user = service.register()
        finished = user.schedule(urls=site.url(), keyword="tea")
        user.wait(finished)
        running, _, gate = held_job(user, serve, "127.0.0.2")
        server = psutil.Process(service.process.pid)
        runner, usual = server.children()[0], server.rlimit(psutil.RLIMIT_FSIZE)
        for process in [server, *server.children(recursive=True)]:
            process.rlimit(psutil.RLIMIT_FSIZE, (0, usual[1]))

        assert user.try_schedule(urls=site.url(), keyword="tea").status_code == 503
        assert user.try_schedule(urls=site.url(), keyword="tea" * 50_000).status_code == 503
        assert service.user().post("register.json").status_code == 503
        gate.open()
        end = user.wait(running)
        assert end["outcome"] == "failed"
        assert "without an answer" not in end["error"]
        assert len(user.rows(finished)) == 1
        assert user.delete(f"results/{finished}").ok
        assert not service.files_with(site.origin)

        for process in (server, runner):
            process.rlimit(psutil.RLIMIT_FSIZE, usual)
        assert user.wait(user.schedule(urls=site.url(), keyword="tea"))["outcome"] == "succeeded"
        assert len(user.ok("GET", "rows.json", job=running)["rows"]) == 3
