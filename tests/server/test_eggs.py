import pytest

from tests.support.commands import wait_for
from tests.support.eggs import agents, deploy, egg
from tests.support.service import Service, held_job


def agent_of_a_job(user, serve, **fields):
    site = serve({"/": "tea"}, host="127.0.0.2")
    assert user.wait(user.schedule(urls=site.url(), keyword="a", **fields))["exit_code"] == 0
    (agent,) = agents(site)
    return agent


def test_jobs_run_the_right_version(tmp_path, serve):
    with Service(tmp_path) as service:
        user, admin = service.register(), service.admin
        installed = agent_of_a_job(user, serve)
        assert deploy(service, "1.10.0", egg("ten")).json()["spiders"] == 3
        assert deploy(service, "1.9.0", egg("nine")).json()["default"] == "1.10.0"
        assert user.ok("GET", "listversions.json")["versions"] == ["1.9.0", "1.10.0"]
        assert agent_of_a_job(user, serve) == "ten"
        assert agent_of_a_job(admin, serve, _version="1.9.0") == "nine"
        assert admin.try_schedule(urls="ftp://x", keyword="a", _version="2").status_code == 404

        # A job that has begun keeps its code, though its version is replaced, then deleted.
        job, site, gate = held_job(user, serve)
        assert deploy(service, "1.10.0", egg("ten again")).ok
        assert agent_of_a_job(user, serve) == "ten again"
        admin.ok("POST", "delversion.json", project="spidersvc", version="1.10.0")
        service.kill()
        service.start()
        gate.reached(2)
        gate.open()
        assert user.wait(job)["version"] == "1.10.0"
        assert agents(site) == {"ten"}
        assert agent_of_a_job(user, serve) == "nine"

        admin.ok("POST", "delproject.json", project="spidersvc")
        assert agent_of_a_job(user, serve) == installed
        assert user.ok("GET", "listprojects.json")["projects"] == ["spidersvc"]


def test_a_broken_egg_is_refused_and_the_last_good_one_stays(tmp_path, serve):
    broken = {
        "not a ZIP": b"egg=path",
        "no spidersvc package": b"PK\x05\x06" + bytes(18),
        "SyntaxError": egg("bad", {"content/pdf/__init__.py": "def ("}),
        "ZeroDivisionError": egg("bad", {"pipelines.py": "1 / 0"}),
        "nowhere": egg("bad", {"settings.py": "ITEM_PIPELINES = {'nowhere.Pipeline': 1}"}),
        "links": egg("bad", without=["spiders/links.py"]),
        "without an answer": egg("bad", {"__init__.py": "import os; os._exit(0)"}),
        "interface": egg("bad", {"execution/runner.py": "INTERFACE = 99"}),
    }
    with Service(tmp_path) as service:
        assert deploy(service, "1", egg("good")).ok
        for number, (cause, data) in enumerate(broken.items()):
            reply = deploy(service, str(1 + number % 2), data)
            assert reply.status_code == 400
            assert cause in reply.json()["message"]
        assert deploy(service, "../x y", egg("bad")).json()["argument"] == "version"
        assert service.admin.ok("GET", "listversions.json")["versions"] == ["1"]
        assert agent_of_a_job(service.register(), serve) == "good"
        service.stop()
        service.start()
        wait_for(lambda: len(list((service.data / "eggs").iterdir())) == 1)


@pytest.mark.parametrize("remedy", ["redeploy", "delete"])
def test_after_an_upgrade_jobs_wait_until_the_old_egg_is_replaced(tmp_path, serve, remedy):
    with Service(tmp_path) as service:
        user = service.register()
        assert deploy(service, "1", egg("old")).ok
        finished = user.schedule(urls=serve({"/": "tea"}).url(), keyword="tea")
        user.wait(finished)
        job, site, gate = held_job(user, serve, host="127.0.0.2")
        cancelled, _, _ = held_job(user, serve, host="127.0.0.3")
        service.kill()
        # As an egg of an earlier release, which had no such module.
        (stored,) = (service.data / "eggs").iterdir()
        stored.write_bytes(egg("old", without=["execution/runner.py"]))
        service.start()

        advice = "must deploy it again"
        assert advice in service.log.read_text()
        user.until(job, lambda status: advice in (status["waiting"] or ""))
        refused = user.try_schedule(urls=site.url(), keyword="tea")
        assert (refused.status_code, advice in refused.json()["message"]) == (503, True)
        assert "another interface" in deploy(service, "2", stored.read_bytes()).json()["message"]
        assert user.get(f"results/{finished}/results.xlsx").ok
        user.cancel(cancelled)
        assert user.wait(cancelled)["outcome"] == "cancelled"
        assert [row["count"] for row in user.rows(cancelled) if row["outcome"] == "ok"] == [1] * 3
        assert len(gate.visits) == 1

        gate.open()
        if remedy == "redeploy":
            assert deploy(service, "2", egg("new")).ok
        else:
            service.admin.ok("POST", "delproject.json", project="spidersvc")
        status = user.wait(job)
        assert status["outcome"] == "succeeded"
        assert status["version"] == ("2" if remedy == "redeploy" else None)
        assert gate.visits[-1].headers["user-agent"] == agent_of_a_job(user, serve) != "old"
        assert [row["count"] for row in user.rows(job)] == [1] * 4
