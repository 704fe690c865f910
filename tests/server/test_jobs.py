"""A job from schedule.json to its receipt."""

import hashlib
import io
import json
import time

import openpyxl
import psutil

from tests.support.commands import wait_for, without_times
from tests.support.service import Gate, Service, held_job
from tests.support.site import Reply, links, redirect

PAGES = {"/": "<title>Home</title>tea " + links("/a", "/gone"), "/a": "tea, tea"}


def test_a_job_gives_the_rows_of_a_local_run(user, serve, crawl):
    site = serve(PAGES)
    job = user.schedule("links", urls=site.url(), keyword="tea")
    status = user.wait(job)
    assert (status["outcome"], status["exit_code"], status["error"]) == ("succeeded", 0, None)
    assert status["progress"]["matches"] == 3
    assert 10_700 < status["expires_in"] <= 10_800
    local = crawl("links", urls=site.url(), keyword="tea")
    assert without_times(user.rows(job)) == without_times(local.rows)
    assert {"results.csv", "report.html", "summary.json"} < {f["name"] for f in status["files"]}
    for file in status["files"]:
        reply = user.get(f"results/{job}/{file['name']}")
        assert hashlib.sha256(reply.content).hexdigest() == file["sha256"]
        assert len(reply.content) == file["size"]
        assert reply.headers["Content-Disposition"].startswith("attachment")
        assert "sandbox" in reply.headers["Content-Security-Policy"]
    for name in ("journal.sqlite", "job.log", "..%2Farguments.json"):
        assert user.get(f"results/{job}/{name}").status_code == 404


def test_outcomes_and_exit_codes(user, serve):
    site = serve(PAGES)
    jobs = [
        user.schedule("links", urls=site.url(), max_pages=1),
        user.schedule(urls=site.url("/gone"), keyword="tea"),
        user.schedule(urls=site.url(), keyword="tea", fail_on="match"),
    ]
    ends = [(end["outcome"], end["exit_code"], bool(end["error"])) for end in map(user.wait, jobs)]
    assert ends == [("incomplete", 3, True), ("failed", 1, True), ("succeeded", 4, False)]


def test_another_clients_job_does_not_exist(service, user, serve):
    site, other = serve(PAGES), service.register()
    user.wait(user.schedule(urls=site.url(), keyword="tea", jobid="mine"))

    def answers(job):
        replies = [
            *(other.get(path, params={"job": job, "client": user.id}) for path in paths),
            other.post("cancel.json", data={"job": job, "client": user.id}),
            other.get(f"results/{job}/summary.json?client={user.id}"),
            other.delete(f"results/{job}?client={user.id}"),
        ]
        return [(reply.status_code, reply.text) for reply in replies]

    paths = ("status.json", "rows.json", "arguments.json", "events")
    assert answers("mine") == answers("nobodys")
    assert other.ok("GET", "listjobs.json", client=user.id)["finished"] == []
    assert other.ok("GET", "daemonstatus.json")["finished"] == 0

    other.wait(other.schedule(urls=site.url("/a"), keyword="tea", jobid="mine"))
    assert [each.rows("mine")[0]["count"] for each in (user, other)] == [1, 2]
    everyones = service.admin.ok("GET", "listjobs.json")["finished"]
    assert {user.id, other.id} <= {job["client"] for job in everyones if job["id"] == "mine"}
    assert service.admin.get("status.json?job=mine").status_code == 409
    assert "Spider closed" in service.admin.get(f"results/mine/job.log?client={user.id}").text


def test_the_receipt_deletes_everything_and_frees_the_name(service, user, serve):
    site = serve({"*": "<title>Darjeeling</title>oolong"})
    fields = {"urls": site.url("/confidential"), "keyword": "oolong", "jobid": "nightly"}
    user.wait(user.schedule(**fields))
    assert user.try_schedule(**fields).status_code == 409
    assert user.get("results/nightly/results.xlsx").ok
    assert service.files_with("confidential")

    assert user.delete("results/nightly").ok
    for trace in ("confidential", "oolong", "Darjeeling"):
        assert not service.files_with(trace)
        assert trace not in service.log.read_text()
    status = user.status("nightly")
    assert (status["results"], status["outcome"]) == ("received", "succeeded")
    assert (status["files"], status["args"], status["expires"]) == ([], {}, None)
    for path in ("results/nightly/urls.txt", "rows.json", "arguments.json", "events"):
        assert user.get(path, params={"job": "nightly"}).status_code == 410
    assert user.delete("results/nightly").status_code == 410
    assert user.wait(user.schedule(**fields))["results"] == "available"


def test_downloads_resume_and_delete_nothing(user, serve):
    job = user.schedule("links", urls=serve(PAGES).url(), keyword="tea")
    user.wait(job)
    path = f"results/{job}/report.html"
    whole = user.get(path)
    rest = user.get(path, headers={"Range": "bytes=100-", "If-Range": whole.headers["ETag"]})
    assert (rest.status_code, rest.content) == (206, whole.content[100:])
    other = user.get(path, headers={"Range": "bytes=100-", "If-Range": '"another"'})
    assert (other.status_code, other.content) == (200, whole.content)
    assert user.get(path, headers={"Range": "bytes=999999999-"}).status_code == 416
    assert user.head(path).headers["Content-Length"] == str(len(whole.content))

    workbook = user.get(f"results/{job}/results.xlsx").content
    assert openpyxl.load_workbook(io.BytesIO(workbook)).sheetnames
    assert user.status(job)["files"][-1]["sha256"] == hashlib.sha256(workbook).hexdigest()
    assert user.get(f"results/{job}/results.xlsx").content == workbook


def test_rows_and_progress_so_far_then_cancel(user, serve):
    job, site, _ = held_job(user, serve, "127.0.5.2")
    status = user.until(job, lambda status: status["progress"]["downloads"])
    assert status["progress"]["downloads"][0]["url"] == site.url("/held")
    first = user.ok("GET", "rows.json", job=job, limit=2)
    rest = user.ok("GET", "rows.json", job=job, after=first["next"])
    assert (first["more"], rest["more"]) == (True, False)
    urls = [site.url(f"/{number}") for number in range(3)]
    assert sorted(row["url"] for row in first["rows"] + rest["rows"]) == urls
    assert user.delete(f"results/{job}").status_code == 409

    assert user.cancel(job) == "running"
    end = user.wait(job)
    assert (end["outcome"], end["exit_code"]) == ("cancelled", 3)
    assert [row["url"] for row in user.rows(job)] == urls
    assert user.get(f"results/{job}/summary.json").json()["complete"] is False
    assert not psutil.pid_exists(status["pid"])
    assert user.cancel(job) is None


def test_a_long_list_with_credentials_stays_out_of_sight(service, user, serve):
    gate = Gate()
    site = serve({"*": gate}, host="127.0.5.3")
    urls = [site.url(f"/{n}").replace("//", "//ann:hunter2@") for n in range(100_000)]
    job = user.schedule(urls="\n".join(urls), keyword="tea")
    gate.reached()
    status = user.status(job)
    assert gate.visits[0].headers["authorization"] == "Basic YW5uOmh1bnRlcjI="
    assert status["url_count"] == 100_000
    assert status["args"]["urls"].splitlines() == [site.url(f"/{n}") for n in range(5)]
    process = psutil.Process(status["pid"])
    log = service.admin.get(f"results/{job}/job.log").text
    seen = [process.cmdline(), process.environ(), service.log.read_text(), log]
    assert "hunter2" not in json.dumps([*seen, service.admin.ok("GET", "listjobs.json")])
    assert service.admin.secret not in json.dumps(seen)
    plain = [url.replace("ann:hunter2@", "") for url in urls]
    assert user.ok("GET", "arguments.json", job=job)["arguments"]["urls"] == plain


def test_the_admin_may_give_settings(service, serve):
    site = serve(PAGES)
    job = service.admin.schedule(urls=site.url(), keyword="tea", setting="USER_AGENT=a=b")
    assert service.admin.wait(job)["settings"] == {"USER_AGENT": "a=b"}
    assert site.log.visits[-1].headers["user-agent"] == "a=b"
    for bad in ({"setting": "USER_AGENT"}, {"priority": "nan"}):
        assert service.admin.try_schedule(urls=site.url(), keyword="a", **bad).status_code == 400
    limit = "CONCURRENT_REQUESTS=0"
    end = service.admin.wait(service.admin.schedule(urls=site.url(), keyword="a", setting=limit))
    assert (end["outcome"], end["restarts"]) == ("failed", 0)
    assert "CONCURRENT_REQUESTS" in end["error"]


def test_jobs_reach_only_admitted_addresses(tmp_path, serve):
    inner = serve({"*": "tea"}, host="127.0.0.1")
    outer = serve({"/": "tea", "/hop": redirect(inner.url())}, host="127.0.0.2")
    by_name = f"http://localhost:{inner.port}/"
    with Service(tmp_path, allow="127.0.0.2/32") as service:
        user = service.register()
        job = user.schedule(
            urls=[outer.url(), outer.url("/hop"), inner.url(), by_name], keyword="a"
        )
        user.wait(job)
        ok, *refused = user.rows(job)
    assert ok["outcome"] == "ok"
    assert [row["outcome"] for row in refused] == ["forbidden_address"] * 3
    assert all("--allow-network" in row["detail"] for row in refused)
    assert not inner.log.connections


def test_jobs_use_the_operators_proxy_and_settings(tmp_path, serve):
    target = "http://127.0.0.9:1/page"
    proxy = serve({target: Reply("tea")})
    with_login = proxy.url("").replace("//", "//op:hunter2@")
    options = ("--proxy", with_login, "--setting", "USER_AGENT=ours")
    with Service(tmp_path, *options, allow="127.0.0.9/32") as service:
        user = service.register()
        job = user.schedule(urls=target, keyword="tea")
        user.wait(job)
        assert user.rows(job)[0]["count"] == 1
        assert proxy.log.visits[-1].headers["user-agent"] == "ours"
        assert not service.files_with("hunter2")


def test_results_expire_also_while_the_service_is_down(tmp_path, serve):
    site = serve(PAGES)
    with Service(tmp_path, "--keep", "1s") as service:
        user = service.register()
        with user.events() as events:
            first = user.schedule(urls=site.url(), keyword="tea")
            next(data for name, data in events if name == "state" and data["results"] == "expired")
        assert not service.files_with(site.origin)

        service.stop()
        service.words += ["--keep", "1h"]
        service.start()
        promised = user.schedule(urls=serve(PAGES, host="127.0.0.2").url(), keyword="tea")
        user.wait(promised)
        service.stop()
        service.words += ["--keep", "4s"]
        service.start()
        second = user.schedule(urls=site.url(), keyword="tea")
        left = user.wait(second)["expires_in"]
        service.kill()
        assert service.files_with(site.origin)
        time.sleep(left + 0.1)
        service.start()
        assert user.status(promised)["results"] == "available"
        assert not service.files_with(site.origin)
        for job in (first, second):
            assert user.status(job)["results"] == "expired"
            assert user.get(f"results/{job}/results.csv").status_code == 410


def test_metrics(service, user, serve):
    from prometheus_client.parser import text_string_to_metric_families as parse

    def read():
        families = parse(service.admin.get("metrics").text)
        return {(s.name, *s.labels.values()): s.value for f in families for s in f.samples}

    before = read()
    user.wait(user.schedule("links", urls=serve(PAGES).url()))
    succeeded = ("spidersvc_jobs_ended_total", "succeeded")
    after = wait_for(lambda: (now := read())[succeeded] > before[succeeded] and now)
    assert after["spidersvc_pages_total",] >= before["spidersvc_pages_total",] + 3
    assert after["spidersvc_jobs", "finished"] >= 1
    assert after["spidersvc_slots",] == 16


def test_cookies_for_another_site_are_refused_at_once(user):
    cookies = "other.test\tFALSE\t/\tFALSE\t0\tsession\tsesame\n"
    refused = user.try_schedule(urls="http://127.0.0.1:9/", keyword="tea", cookies=cookies)
    assert (refused.status_code, "no cookie for a listed site" in refused.text) == (400, True)


def test_a_cancelled_job_shows_the_matches_of_pages_that_waited_to_be_compared(user, serve):
    notice = "<title>Notice</title>Our tea room is open." + " Come and see us soon." * 5
    site = serve({"/": notice + links("/held"), "/held": (gate := Gate())}, host="127.0.0.31")
    job = user.schedule("links", urls=site.url(), keyword="tea")
    gate.reached()
    user.cancel(job)
    end = user.wait(job)
    gate.open()
    assert (end["verdict"], end["matches"], end["gaps"]) == ("found", 1, {"pending": 1})
