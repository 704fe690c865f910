import json
import re
import sqlite3
import time
from contextlib import closing
from datetime import datetime

import pytest

from tests.support.commands import wait_for
from tests.support.service import Gate, Service
from tests.support.site import Reply

PAGES = {"/a": "<p>We sell tea.</p>", "/b": "<p>More tea here.</p>", "/c": "<p>Old tea stays.</p>"}


def listed(site):
    return {"urls": [site.url(path) for path in PAGES], "keyword": ["tea"]}


def series(user, name="weekly"):
    return user.ok("GET", "series.json", name=name)


def with_runs(user, count):
    return wait_for(lambda: len((now := series(user))["runs"]) >= count and now, 60)


def refused(reply):
    return reply.status_code, reply.json()["argument"]


def move_into_the_past(service, days):
    """Change the store of a stopped service as if it had been down that long."""
    with closing(sqlite3.connect(service.data / "service.sqlite")) as store, store:
        for field in ("$.created", "$.last_job"):
            store.execute(
                "UPDATE records SET data = json_replace(data, ?1, json_extract(data, ?1) - ?2)",
                (field, days * 86_400),
            )


def test_runs_outlast_their_receipt_and_say_what_changed(service, user, serve):
    site, hook = serve(dict(PAGES)), serve({"/": Reply(status=204)})
    first = user.schedule(**listed(site), series="weekly")
    assert (user.wait(first)["run"], user.status(first)["changes"]) == (1, None)
    user.delete(f"results/{first}")

    site.pages.update({"/a": "<p>New tea came.</p>", "/b": Reply(status=403)})
    with user.events(rows=False) as events:
        second = user.schedule(**listed(site), series="weekly", webhook=hook.url())
        done = next(data for name, data in events if name == "done")
    changes = {"since": 1, "fixed": 1, "new": 1, "left": 1, "unknown": 1}
    assert (done["verdict"], done["gaps"], done["changes"]) == ("found", {"blocked": 1}, changes)
    assert json.loads(wait_for(lambda: hook.log.visits)[0].body)["data"]["changes"] == changes
    user.delete(f"results/{second}")

    runs = series(user)["runs"]
    assert [(run["job"], run["verdict"], run["matches"]) for run in runs] == [
        (first, "found", 3),
        (second, "found", 2),
    ]
    assert runs[0]["keywords"] == {"tea": {"count": 3, "pages": 3, "passages": 3}}
    passages = user.ok("GET", "changes.json", series="weekly")["passages"]
    assert {each["change"]: each["passage"] for each in passages} == {
        "fixed": "We sell tea.",
        "new": "New tea came.",
        "left": "Old tea stays.",
        "unknown": "More tea here.",
    }
    backwards = user.ok("GET", "changes.json", series="weekly", old=2, new=1)["passages"]
    assert [each["passage"] for each in backwards if each["change"] == "new"] == ["We sell tea."]
    page = user.get("changes.json?series=weekly&file=compare.html").text
    assert first in page
    assert str(service.data) not in page
    assert len(user.get("series/weekly/trend.csv").text.splitlines()) == 3
    assert user.ok("GET", "arguments.json", series="weekly")["arguments"] == listed(site)

    other = service.register()
    assert other.ok("GET", "series.json")["series"] == []
    for path in (
        "series.json?name=weekly",
        "changes.json?series=weekly",
        "series/weekly/trend.csv",
    ):
        assert other.get(path).status_code == 404
    for path in ("series.json", "delseries.json"):
        assert other.post(path, data={"name": "weekly"}).status_code == 404

    user.ok("POST", "delseries.json", name="weekly")
    assert user.get("series.json?name=weekly").status_code == 404
    assert not service.files_with("Old tea stays")


def test_jobs_compare_without_a_series_and_can_join_one_afterwards(service, user, serve):
    site = serve(dict(PAGES))
    user.wait(old := user.schedule(**listed(site)))
    site.pages["/a"] = "<p>We sell coffee.</p>"
    user.wait(new := user.schedule(**listed(site)))
    counts = {"fixed": 1, "new": 0, "left": 2, "unknown": 0}
    assert user.ok("GET", "changes.json", old=old, new=new)["counts"] == counts
    assert service.register().get(f"changes.json?old={old}&new={new}").status_code == 404
    assert user.ok("GET", "series.json")["series"] == []

    for job in (old, new, new):
        runs = user.ok("POST", "series.json", name="kept", job=job)["runs"]
    assert [run["changes"] for run in runs] == [None, {**counts, "since": 1}]
    assert refused(user.post("series.json", data={"name": "other", "job": old})) == (409, "job")
    user.delete(f"results/{old}")
    assert user.get(f"changes.json?old={old}&new={new}").status_code == 410


@pytest.mark.parametrize(
    ("fields", "argument"),
    [
        ({"every": "7d"}, "every"),
        ({"series": "s", "every": "59m"}, "every"),
        ({"series": "s", "every": "weekly"}, "every"),
        ({"series": "../s"}, "series"),
    ],
)
def test_a_refused_job_starts_no_series(user, fields, argument):
    assert refused(user.try_schedule(urls="ftp://x/", keyword="tea", **fields)) == (400, argument)
    assert user.ok("GET", "series.json")["series"] == []


def test_a_series_repeats_without_overlap_and_once_after_downtime(tmp_path, serve):
    def page(visit):
        return gate(visit) if "x-token" in visit.headers else Reply(status=401)

    site, gate = serve({"/": page}), Gate()
    job = {"urls": site.url(), "keyword": "tea", "series": "weekly"}
    with Service(tmp_path, "--min-interval", "1s") as service:
        user = service.register()
        first = user.schedule(**job, every="1s", header="X-Token: sesame")
        by_hand = user.ok("POST", "runseries.json", name="weekly")["jobid"]
        gate.reached()
        assert "has ended" in wait_for(lambda: series(user)["waiting"], 30)
        assert (series(user)["unfinished"], len(gate.visits)) == ([first, by_hand], 1)
        user.ok("POST", "series.json", name="weekly", paused=True)
        gate.open()
        user.wait(by_hand)
        assert with_runs(user, 2)["next"] is None
        time.sleep(1)  # in which it would start a run, were it not paused
        assert (series(user)["unfinished"], len(gate.visits)) == ([], 2)

        gate = Gate()
        user.ok("POST", "series.json", name="weekly", paused=False)
        gate.reached()
        user.ok("POST", "series.json", name="weekly", every="1d")
        gate.open()
        user.wait(with_runs(user, 3)["latest"]["job"])
        service.kill()
        move_into_the_past(service, days=3)
        service.start()
        user.wait(with_runs(user, 4)["latest"]["job"])
        assert (len(gate.visits), len(series(user)["runs"])) == (2, 4)
        assert datetime.fromisoformat(series(user)["next"]).timestamp() > time.time() + 80_000
        assert gate.visits[-1].headers["x-token"] == "sesame"

        assert [path.name for path in service.files_with("sesame")] == ["secrets.json"]
        user.ok("POST", "series.json", name="weekly", every="never")
        assert not service.files_with("sesame")
        again = {"name": "weekly", "every": "1d"}
        assert refused(user.post("series.json", data=again)) == (400, "header")
        assert user.ok("POST", "series.json", **again, header="X-Token: fresh")["next"]
        service.admin.ok("POST", "revoke.json", client=user.id)
        wait_for(lambda: not any((service.data / "series").iterdir()))


def test_series_count_towards_the_quotas_and_expire(tmp_path, serve):
    job = {**listed(serve(PAGES)), "series": "weekly"}
    with Service(tmp_path, "--max-series", "1", "--min-interval", "1s") as service:
        user = service.register()
        user.wait(first := user.schedule(**job))
        assert refused(user.try_schedule(**job | {"series": "second"})) == (429, "series")
        user.delete(f"results/{first}")
        (client,) = service.admin.ok("GET", "listclients.json")["clients"]
        assert client["disk"] == series(user)["disk"] > 1000

        service.stop()
        service.words += ["--max-disk", "1kB"]
        service.start()
        assert user.try_schedule(**job).status_code == 429
        user.ok("POST", "series.json", name="weekly", every="1s")
        assert "disk quota" in wait_for(lambda: series(user)["waiting"])
        user.ok("POST", "series.json", name="weekly", paused=True)

        service.stop()
        service.words += ["--keep-series", "1s"]
        service.start()
        wait_for(lambda: user.ok("GET", "series.json")["series"] == [])
        # Not the three letters alone, which a random secret may have.
        assert not service.files_with('"tea"') + service.files_with(" tea")


def test_options_are_changed_and_kept_from_a_retry_with_the_login(service, user, serve):
    site = serve({**PAGES, "/b": Reply(status=403)})
    given = {**listed(site), "skip": "nav", "accept": ["robots"], "header": "X-Token: sesame"}
    user.wait(job := user.schedule(**given, series="weekly", every="7d"))

    def change(**options):
        return user.post("series.json", json={"name": "weekly", **options})

    assert change(skip="", match="word", keyword=["tea", "gin"], accept=["robots", "part"]).ok
    assert refused(change(match="fuzzy")) == (400, "match")
    assert refused(change(urls="http://127.0.0.1:1/")) == (400, "urls")
    user.ok("POST", "retry.json", job=job, accept="blocked", header="X-Token: once")
    assert user.ok("GET", "arguments.json", series="weekly")["arguments"] == {
        **listed(site),
        **{"keyword": ["tea", "gin"], "match": "word", "accept": ["blocked", "part"]},
    }
    user.wait(job)
    joined = user.wait(user.schedule(**listed(site), keep_for_comparing=True))
    assert (joined["series"], joined["gaps"]) == ("weekly", {})
    now = change(accept=[]).json()
    assert (now["every"], now["keyword_count"], now["secrets"]) == ("7d", 2, ["header"])
    assert "accept" not in now["args"]
    assert [path.name for path in service.files_with("X-Token: sesame")] == ["secrets.json"]


def test_runs_follow_the_last_usable_one_in_order_of_time(user, serve):
    site = serve(dict(PAGES))
    user.wait(first := user.schedule(**listed(site)))
    kept = {**listed(site), "keep_for_comparing": True}
    site.pages.update(dict.fromkeys(PAGES, Reply(status=403)))
    down = user.wait(user.schedule(**kept))
    site.pages.update(PAGES | {"/a": "<p>Coffee.</p>"})
    last = user.wait(user.schedule(**kept))
    name = site.url("/a").removeprefix("http://").replace("/", " ")
    assert (down["matches"], down["series"], last["series"]) == (None, name, name)
    assert last["changes"] == {"since": 1, "fixed": 0, "new": 0, "left": 0, "unknown": 2}

    runs = user.ok("POST", "series.json", name=name, job=first)["runs"]
    assert [(run["job"], run["flaw"], run["complete"], run["passages"]) for run in runs] == [
        (first, None, True, 3),
        (down["id"], "read nothing", False, None),
        (last["id"], None, True, 2),
    ]
    counts = {"fixed": 1, "new": 0, "left": 2, "unknown": 0}
    assert runs[2]["changes"] == user.status(last["id"])["changes"] == {**counts, "since": 3}
    assert user.ok("GET", "changes.json", series=name)["counts"] == counts

    for job in (first, down["id"], last["id"]):
        user.delete(f"results/{job}")
    assert "We sell tea." in user.get(f"series/{name}/passages.csv?run=3").text
    assert "Incomplete" in user.get(f"series/{name}/passages.csv?run=1").text
    assert user.get(f"series/{name}/keywords.json").status_code == 404
    for path in ("changes.json?file=compare.html&series={}", "series/{}/trend.html"):
        reply = user.get(path.format(name))
        assert re.search(r'"127.0.0.1-\d+_20\d\d-', reply.headers["Content-Disposition"])
        assert re.search(r"<h1>.*127.0.0.1:\d+/a and 2 more</h1>", reply.text)
