"""scrapyd's own tools against our service, and our egg on stock scrapyd."""

import shutil
import subprocess

import pytest
import requests
from scrapyd_client import ScrapydClient
from scrapyd_client.exceptions import ErrorResponse

from tests.support.commands import BIN, environment, free_port, read_rows, run, wait_for
from tests.support.eggs import agents, checkout
from tests.support.service import ADMIN_PASSWORD, Gate, Service, User
from tests.support.site import links

PAGES = {"/": "tea " + links("/a"), "/a": "tea tea" + " filler" * 100_000}


def aim(project, url, login=""):
    config = project / "scrapy.cfg"
    settings = config.read_text().partition("[deploy]")[0]
    config.write_text(f"{settings}[deploy]\nurl = {url}/\nproject = spidersvc\n{login}")


@pytest.fixture(autouse=True)
def no_proxy(monkeypatch):
    monkeypatch.setenv("no_proxy", "*")


def test_scrapyds_tools_work_and_the_egg_wins_over_a_normal_install(tmp_path, serve):
    installed, source = tmp_path / "installed", checkout(tmp_path / "old", "installed")
    flags = ("--no-deps", "--no-index", "--no-build-isolation", "--no-compile")
    install = run("python", "-m", "pip", "install", *flags, "--target", installed, source)
    assert install.returncode == 0, install.stderr
    project = checkout(tmp_path / "new", "deployed")
    program = installed / "bin/spidersvc"
    with Service(tmp_path / "service", env={"PYTHONPATH": installed}, program=program) as service:
        user, before, after = service.register(), serve(PAGES), serve(PAGES)
        assert user.get("").ok
        user.wait(user.schedule("links", urls=before.url()))
        assert agents(before) == {"installed"}

        aim(project, service.url, f"username = admin\npassword = {ADMIN_PASSWORD}")
        deployed = run("scrapyd-deploy", "--version", "1.0.0", cwd=project)
        assert '"spiders": 3' in deployed.stdout, deployed.stderr
        (tmp_path / "broken.egg").write_text("broken")
        assert run("scrapyd-deploy", "--egg", tmp_path / "broken.egg", cwd=project).returncode == 1

        aim(project, service.url, f"username = {user.id}\npassword = {user.secret}")
        assert run("scrapyd-client", "projects", cwd=project).stdout == "spidersvc\n"
        arguments = ("--arg", f"urls={after.url()}", "--arg", "keyword=tea")
        said = run(
            "scrapyd-client", "schedule", "-p", "spidersvc", "links", *arguments, cwd=project
        )
        job = said.stdout.split()[-1]
        assert user.wait(job)["version"] == "1.0.0"
        assert [row["count"] for row in user.rows(job)] == [1, 2]
        assert agents(after) == {"deployed"}

        client = ScrapydClient(service.url, user.id, user.secret)
        assert client.spiders("spidersvc") == ["audit", "links", "search"]
        assert client.versions("spidersvc") == ["1.0.0"]
        held = client.schedule("spidersvc", "links", [("urls", serve({"/": Gate()}).url())])
        assert client.status(held, "spidersvc")["currstate"] == "running"
        assert client.daemonstatus()["running"] == 1
        assert client.cancel("spidersvc", held)["prevstate"] == "running"
        user.wait(held)
        stock = {"id", "project", "spider", "start_time", "end_time", "log_url", "items_url"}
        assert [stock <= each.keys() for each in client.jobs("spidersvc")["finished"]] == [True] * 3
        assert client.status("unknown")["currstate"] is None
        with pytest.raises(ErrorResponse, match="only the admin"):
            client.delproject("spidersvc")
        ScrapydClient(service.url, "admin", ADMIN_PASSWORD).delversion("spidersvc", "1.0.0")
        assert client.versions("spidersvc") == []


def test_the_egg_runs_both_spiders_on_stock_scrapyd(tmp_path, serve):
    site, port = serve(PAGES), free_port()
    home, project = tmp_path / "scrapyd", checkout(tmp_path / "project", "deployed")
    home.mkdir()
    (home / "scrapyd.conf").write_text(f"[scrapyd]\nhttp_port = {port}\npoll_interval = 0.1\n")
    api = User(f"http://127.0.0.1:{port}")
    aim(project, api.url)

    def answers():
        try:
            return api.get("daemonstatus.json").ok
        except requests.ConnectionError:
            return False

    with (tmp_path / "log").open("wb") as log:
        scrapyd = subprocess.Popen(
            [BIN / "scrapyd"], cwd=home, env=environment(HOME=home), stdout=log, stderr=log
        )
    try:
        wait_for(answers, 60)
        deployed = run("scrapyd-deploy", cwd=project)
        assert '"spiders": 3' in deployed.stdout, deployed.stdout + deployed.stderr
        shutil.rmtree(project)
        for spider in ("search", "links"):
            api.schedule(spider, jobid=spider, urls=site.url(), keyword="tea", out=home / spider)
        for spider in ("search", "links"):
            api.wait(spider)
    finally:
        scrapyd.terminate()
        scrapyd.wait()
    assert [row["count"] for row in read_rows(home / "search/results.jsonl")] == [1]
    assert [row["count"] for row in read_rows(home / "links/results.jsonl")] == [1, 2]
    assert (home / "links/report.html").stat().st_size
    assert agents(site) == {"deployed"}
