import json
import signal
import subprocess

import pytest

from tests.support.commands import BIN, environment, free_port, read_rows, run
from tests.support.service import ADMIN_PASSWORD, Gate, Service


class Machine:
    """Somebody's computer, with its own home folder."""

    def __init__(self, home):
        home.mkdir()
        self.home, self.env = home, {"HOME": home, "XDG_CONFIG_HOME": home / "config"}

    def __call__(self, *words, code=0, env=None, typed=""):
        process = run(
            "spidersvc", *words, cwd=self.home, env={**self.env, **(env or {})}, input=typed
        )
        assert process.returncode == code, process.stderr
        assert "Traceback" not in process.stderr
        return process

    def start(self, *words):
        return subprocess.Popen(
            [BIN / "spidersvc", *words],
            cwd=self.home,
            env=environment(**self.env),
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            # A test run in the background would pass on an ignored Ctrl-C.
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        )


@pytest.fixture
def here(tmp_path):
    return Machine(tmp_path / "here")


def test_one_command_brings_the_results_home(service, serve, here):
    site = serve({"/": "<title>Home</title>tea tea"}, host="127.0.8.2")
    (here.home / "pages.csv").write_text(f"Page;URL\nHome;{site.url()}\n")
    words = ["search", "--urls-file", "pages.csv", "-k", "tea", "--server", service.url]
    process = here(*words, "--out", "out", "--xlsx", "--fail-on", "match", code=4)
    assert process.stdout.split("\t")[:3] == [site.url(), "ok", "2"]
    assert (here.home / "out/results.xlsx").exists()
    assert not service.files_with(site.origin)
    assert "already holds" in here(*words, "--out", "out", code=2).stderr
    assert "proxy" in here(*words, "--proxy", "http://127.0.0.1:1", code=2).stderr
    assert here("jobs").stdout.split("\t")[1:5] == ["succeeded", "1", "2", "received"]


def test_detach_and_collect_on_another_machine(service, serve, here, tmp_path):
    site, there = serve({"/": "tea"}), Machine(tmp_path / "there")
    submit = ["links", site.url(), "--server", service.url, "--detach", "--name", "nightly"]
    assert here(*submit).stdout == "nightly\n"
    assert "already have" in here(*submit, code=2).stderr
    assert "spidersvc login" in there("jobs", code=2).stderr

    there("login", service.url, "--code", typed=here("login", "--share").stdout)
    there("watch", "nightly")
    assert read_rows(there.home / "results/nightly/results.jsonl")[0]["outcome"] == "ok"
    assert "already received" in here("fetch", "nightly", code=1).stderr

    here(*submit, "-k", "tea")
    assert there("watch").stdout == "nightly\tsucceeded\tresults/nightly-2\n"
    assert "no job named" in there("status", "unknown", code=2).stderr


def test_ctrl_c_leaves_the_job_and_cancel_keeps_its_rows(service, user, serve, here):
    gate = Gate()
    site = serve({"/": "tea", "/held": gate}, host="127.0.8.1")
    here.env |= {"SPIDERSVC_LOGIN": f"{user.id}:{user.secret}", "SPIDERSVC_SERVER": service.url}
    urls = site.url(), site.url("/held")
    with here.start("search", *urls, "-k", "tea", "--server", service.url, "--name", "j") as job:
        gate.reached()
        user.wait_for_rows("j")
        job.send_signal(signal.SIGINT)
        assert "spidersvc watch j" in job.communicate(timeout=30)[1]
    assert job.returncode == 3
    assert "state\trunning" in here("status", "j").stdout
    assert "not ended" in here("fetch", "j", code=2).stderr
    here("cancel", "j")
    assert "cancelled" in here("watch", "j", "--keep", code=3).stderr
    assert len(read_rows(here.home / "results/j/results.jsonl")) == 1
    assert user.status("j")["results"] == "available"
    here("remove", "j")
    assert user.status("j")["results"] == "received"
    assert not (here.home / "config").exists()


def test_a_waiting_command_outlasts_a_restart(tmp_path, serve, here):
    gate = Gate()
    site = serve({"/": gate})
    with Service(tmp_path, env={"SPIDERSVC_INVITE_CODE": "sesame"}) as service:
        assert "--invite" in here("login", service.url, code=2).stderr
        here("login", service.url, "--invite", "sesame")
        with here.start("links", site.url(), "--server", service.url, "--out", "out") as job:
            assert "is on" in job.stderr.readline()
            gate.reached()
            service.kill()
            gate.open()
            service.start()
            said = job.communicate(timeout=60)[1]
    assert job.returncode == 0, said
    assert read_rows(here.home / "out/results.jsonl")[0]["outcome"] == "ok"


def test_the_admins_commands(service, user, here):
    job = user.schedule(urls="ftp://x", keyword="tea")
    here.env["SPIDERSVC_SERVER"] = service.url
    admin = {"SPIDERSVC_ADMIN_PASSWORD": ADMIN_PASSWORD}
    assert user.id in here("clients", typed=ADMIN_PASSWORD).stdout
    jobs = json.loads(here("jobs", "--admin", "--json", env=admin).stdout)
    assert (job, user.id) in [(each["id"], each["client"]) for each in jobs]
    here("login", "--code", f"{user.id}:{user.secret}")
    here("revoke", user.id, env=admin)
    assert "does not accept your login" in here("jobs", code=2).stderr
    assert "--replace" in here("login", code=2).stderr


def test_a_server_that_is_not_there_is_reported_at_once(here):
    process = here("login", f"127.0.0.1:{free_port()}", code=1)
    (line,) = process.stderr.splitlines()
    assert "cannot reach" in line


def test_a_login_code_is_withdrawn(service, here, tmp_path):
    there = Machine(tmp_path / "there")
    here("login", service.url)
    there("login", service.url, "--code", typed=here("login", "--share").stdout)
    own, shared = here("login", "--codes").stdout.splitlines()
    assert own.endswith("saved here")
    here("login", "--withdraw", shared.split()[0])
    assert "does not accept your login" in there("jobs", code=2).stderr
    here("jobs")
