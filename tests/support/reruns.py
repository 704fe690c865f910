"""What must hold for a service whether or not it has a cluster."""

import json
from base64 import b64encode
from contextlib import suppress
from hashlib import sha256

import psutil

from tests.support.commands import wait_for, without_times
from tests.support.service import Gate
from tests.support.site import Reply, links


def _rows_after(user, job, position):
    reply = user.ok("GET", "rows.json", job=job, after=position)
    return reply["rows"], reply["next"]


def retry_ends_with_the_rows_of_an_undisturbed_run(service, user, serve):
    pages = {"/": links("/a", "/b"), "/a": Reply(status=403), "/b": links("/c"), "/c": "tea"}
    sites = [serve(dict(pages), host=f"127.0.0.{number}") for number in (1, 2)]
    hook = serve({"/": Reply(status=204)})
    given = {"urls": [site.url() for site in sites], "keyword": "tea"}
    job = user.schedule("links", **given, depth=1, series="site", webhook=hook.url())
    ended = user.wait(job)
    assert (ended["verdict"], ended["gaps"]) == ("unknown", {"blocked": 2, "too_deep": 2})
    early, position = _rows_after(user, job, 0)

    for bad in ({"depth": 0}, {"keyword": "coffee"}, {"urls": "http://elsewhere.test/"}):
        reply = user.post("retry.json", data={"job": job, **bad})
        assert (reply.status_code, [reply.json()["argument"]]) == (400, list(bad))
    assert service.register().post("retry.json", data={"job": job}).status_code == 404

    assert user.post("retry.json", data={"job": job, "depth": 9, "webhook": "x"}).status_code == 400
    assert user.ok("GET", "arguments.json", job=job)["arguments"]["depth"] == 1

    gate = Gate(links("/d"))
    for site in sites:
        site.pages.update({"/a": gate, "/d": "tea and tea"})
        site.log.visits.clear()
    user.ok("POST", "retry.json", job=job, depth=2, webhook=hook.url())
    gate.reached()
    assert user.post("retry.json", data={"job": job}).status_code == 409
    assert (user.status(job)["verdict"], user.status(job)["files"]) == (None, [])
    gate.open()
    ended = user.wait(job)
    assert (ended["verdict"], ended["gaps"], ended["matches"]) == ("found", {}, 6)
    assert [sorted(site.log.paths) for site in sites] == [["/a", "/c", "/d"]] * 2

    followed = {row["url"]: row for row in [*early, *_rows_after(user, job, position)[0]]}
    assert followed == {row["url"]: row for row in user.rows(job)}
    user.wait(fresh := user.schedule("links", **given, depth=2))
    assert without_times(user.rows(job)) == without_times(user.rows(fresh))
    assert [run["matches"] for run in user.ok("GET", "series.json", name="site")["runs"]] == [6]
    wait_for(lambda: len({visit.headers["webhook-id"] for visit in hook.log.visits}) == 2)
    user.delete(f"results/{job}")
    assert user.post("retry.json", data={"job": job}).status_code == 410


def retry_takes_a_fresh_login(service, user, serve):
    def private(visit):
        return "tea" if visit.headers.get("x-token") == "renewed" else Reply(status=401)

    site = serve({"/": "open", "/private": private})
    job = user.schedule(urls=[site.url(), site.url("/private")], keyword="tea", header="X-Token: 1")
    assert (user.wait(job)["verdict"], user.status(job)["secrets"]) == ("unknown", ["header"])
    assert user.post("retry.json", data={"job": job}).json()["argument"] == "header"
    user.ok("POST", "retry.json", job=job, header="X-Token: renewed")
    assert user.wait(job)["verdict"] == "found"
    assert not service.files_with("renewed")


def a_cancelled_job_is_retried_to_a_larger_budget(service, user, serve):
    gate, outside = Gate(links("/b", "/c")), serve({"/": "elsewhere"}, host="127.0.0.3")
    site = serve({"/": links("/a", outside.url()), "/a": gate, "*": "tea"})
    given = {"urls": site.url(), "keyword": "tea", "check_external": True, "keep_pages": True}
    job = user.schedule("links", **given, max_pages=3)
    gate.reached()
    user.cancel(job)
    assert (user.wait(job)["outcome"], user.status(job)["verdict"]) == ("cancelled", "unknown")
    gate.open()
    user.ok("POST", "retry.json", job=job)
    assert (user.wait(job)["outcome"], user.status(job)["gaps"]) == (
        "incomplete",
        {"over_budget": 1},
    )
    user.ok("POST", "retry.json", job=job, max_pages=9)
    assert (user.wait(job)["outcome"], user.status(job)["retries"]) == ("succeeded", 2)
    assert (site.log.paths.count("/b"), outside.log.paths) == (1, ["/"])

    recount = user.ok("POST", "recount.json", job=job)["jobid"]
    user.wait(fresh := user.schedule("links", **given, max_pages=9))
    user.wait(recount)
    for other in (fresh, recount):
        assert without_times(user.rows(job)) == without_times(user.rows(other))


def an_audit_is_recounted_without_a_request(service, user, serve):
    site = serve({"/": "tea " + links("/a"), "/a": "<p>coffee and coffee</p>"})
    audit = user.schedule("audit", urls=site.url(), keyword="tea")
    files = {file["name"] for file in user.wait(audit)["files"]}
    assert files >= {"pages.warc.gz", "passages.csv", "pages.csv", "sites.csv", "results.xlsx"}
    site.log.visits.clear()
    job = user.ok("POST", "recount.json", job=audit, keyword="coffee")["jobid"]
    user.delete(f"results/{audit}")
    assert (user.wait(job)["verdict"], user.status(job)["matches"]) == ("found", 2)
    assert not site.log.visits
    assert len(_rows_after(user, job, 0)[0]) == 2

    user.wait(fresh := user.schedule("audit", urls=site.url(), keyword="coffee", keep_pages=False))
    assert without_times(user.rows(job)) == without_times(user.rows(fresh))
    assert user.post("recount.json", data={"job": fresh, "keyword": "tea"}).status_code == 409


def rules_can_be_changed_and_taken_back(service, user, serve):
    pages = {"/": "<nav>tea</nav> coffee" + links("/a"), "/a": Reply(status=403)}
    sites = [serve(pages, host=f"127.0.0.{number}") for number in (3, 1, 2)]
    urls = [site.url() for site in sites]
    job = user.schedule("links", urls=urls, keyword="tea", skip="nav", keep_pages=True)
    assert user.wait(job)["verdict"] == "unknown"
    listed = user.get(f"results/{job}/sites.csv").text.splitlines()[1:]
    assert [f"http://{line.split(',')[0]}/" for line in listed] == urls

    user.ok("POST", "retry.json", job=job, accept="blocked")
    assert user.wait(job)["verdict"] == "clear"
    for rules, expected in (
        ({}, ("clear", {})),
        ({"skip": "", "accept": ""}, ("found", {"blocked": 3})),
    ):
        ended = user.wait(user.ok("POST", "recount.json", job=job, **rules)["jobid"])
        assert (ended["verdict"], ended["gaps"]) == expected
        assert ended["recount_of"] == job


def approvals_apply_at_once_and_stay_with_the_series(service, user, serve):
    pages = {"/": "<p>We are on Tea Road.</p>" + links("/a", "/b"), "/a": "<p>We sell tea."}
    site = serve({**pages, "/b": Reply(status=403)})
    given = {"urls": site.url(), "keyword": "tea", "series": "shop", "fail_on": "match"}
    table = "phrase;reason\ntea road;a street\n"
    user.wait(job := user.schedule("links", **given, approvals_file=table))
    sentence, gap = [{"passage": "We sell tea."}], [{"url": site.url("/b"), "gap": "blocked"}]

    def change(**fields):
        texts = {name: json.dumps(v) if isinstance(v, list) else v for name, v in fields.items()}
        return user.ok("POST", "approvals.json", **texts)["verdict"]

    site.log.visits.clear()
    assert change(job=job, approvals=sentence) == "unknown"
    assert change(job=job, approvals=gap) == "clear"
    status, reply = user.status(job), user.get(f"results/{job}/summary.json")
    assert (status["verdict"], status["gaps"], status["exit_code"]) == ("clear", {}, 0)
    assert sha256(reply.content).hexdigest() in {file["sha256"] for file in status["files"]}
    assert reply.json()["conclusion"].endswith("; 2 passages and 1 gap are approved.")
    assert service.register().post("approvals.json", data={"job": job}).status_code == 404
    assert user.post("approvals.json", data={"job": job, "approvals": "[1]"}).status_code == 400

    user.ok("DELETE", f"results/{job}")
    assert change(series="shop", remove=sentence) == "found"
    assert user.ok("GET", "series.json", name="shop")["latest"]["verdict"] == "found"
    assert not site.log.visits

    site.pages["/a"] = "<p>We sell coffee."
    again = user.ok("POST", "recheck.json", series="shop")["jobid"]
    assert (user.wait(again)["verdict"], site.log.paths) == ("unknown", ["/a"])
    assert user.get(f"results/{again}/summary.json").json()["recheck"]["counts"]["fixed"] == 1
    job = user.schedule("links", **given)
    assert user.wait(job)["verdict"] == "clear"
    assert "a street" in user.get("approvals.json?series=shop&file=approvals.csv").text
    user.ok("POST", "retry.json", job=job, approvals="")
    assert user.wait(job)["verdict"] == "found"


CHECKS = [
    approvals_apply_at_once_and_stay_with_the_series,
    rules_can_be_changed_and_taken_back,
    retry_ends_with_the_rows_of_an_undisturbed_run,
    retry_takes_a_fresh_login,
    a_cancelled_job_is_retried_to_a_larger_budget,
    an_audit_is_recounted_without_a_request,
]


def _files_with(processes, secrets):
    found = set()
    for process in processes:
        for path in [process.log, *process.folder.rglob("*")]:
            with suppress(OSError):
                if any(secret.encode() in path.read_bytes() for secret in secrets):
                    found.add(path.name)
    return found


def _command_lines(processes):
    lines = []
    for top in (psutil.Process(each.process.pid) for each in processes):
        for member in [top, *top.children(recursive=True)]:
            with suppress(psutil.Error):
                lines += member.cmdline()
    return lines


def secrets_last_as_long_as_their_job(service, serve, others):
    """`others` are the cluster's processes."""
    basic = b64encode(b"ann:pw-sesame").decode()
    secrets, processes = ["pw-sesame", "header-sesame", "cookie-sesame", basic], [service, *others]
    gate, user = Gate(), service.register()
    sites = [serve({"/": "tea", "/held": gate}, host=f"127.0.0.{number}") for number in (1, 2)]
    urls = [site.url(path) for site in sites for path in ("/", "/held")]
    job = user.schedule(
        urls=[url.replace("//127.0.0.1", "//ann:pw-sesame@127.0.0.1") for url in urls],
        keyword="tea",
        header="X-Token: header-sesame",
        cookies="# Netscape HTTP Cookie File\n127.0.0.2\tFALSE\t/\tFALSE\t0\tid\tcookie-sesame\n",
    )
    gate.reached(2)
    user.wait_for_rows(job, 2)
    assert _files_with(processes, secrets) == {"secrets.json"}
    again = user.ok("GET", "arguments.json", job=job)
    assert (again["arguments"]["urls"], again["secrets"]) == (urls, ["cookies", "header", "urls"])
    assert "sesame" not in json.dumps([again, user.status(job), _command_lines(processes)])

    service.kill()
    service.start()
    gate.reached(4)
    gate.open()
    assert user.wait(job)["matches"] == 4
    for site, sent in zip(sites, (f"Basic {basic}", "id=cookie-sesame"), strict=True):
        held = [visit.headers.values() for visit in site.log.visits if visit.path == "/held"]
        assert sum({sent, "header-sesame"} <= set(headers) for headers in held) == 2
    assert not _files_with([service], secrets)
    wait_for(lambda: not _files_with(processes, secrets))
