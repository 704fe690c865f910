"""`spidersvc retry` ends with the rows of an undisturbed run, and asks only for the gaps."""

import signal
import subprocess

import pytest

from tests.support.commands import BIN, ROOT, Result, environment, run, wait_for, without_times
from tests.support.outage import Flaky, large_site
from tests.support.site import Reply, links, redirect

QUICK = {"OUTAGE_WAIT": 1, "RETRY_TIMES": 0}


def retry(result, *words):
    return Result(run("spidersvc", "retry", result.out, *words), result.out)


@pytest.mark.parametrize("spider", ["links", "search"])
def test_a_host_that_was_given_up_is_read_once_it_is_back(serve, crawl, spider):
    pages = Flaky(large_site(100), Reply("", 403), after=20)
    site = serve(pages)
    job = {
        "urls": list(map(site.url, pages.pages if spider == "search" else "/")),
        "keyword": "tea",
    }
    first = crawl(spider, **job, fail_on="match", settings=QUICK)
    assert (first.code, first.summary["verdict"], first.summary["complete"]) == (
        3,
        "unknown",
        False,
    )
    unread = {path for path, outcome in first.by_path(site, "outcome").items() if outcome != "ok"}

    pages.seconds = 0
    site.log.visits.clear()
    second = retry(first)
    assert (second.code, second.summary["matches"], second.summary["gaps"]) == (4, 50, {})
    assert sorted(site.log.paths) == sorted(unread)
    assert without_times(second.rows) == without_times(crawl(spider, **job).rows)


def test_a_gap_that_hid_a_shorter_way_gives_the_true_depths(serve, crawl):
    other = serve({"*": "elsewhere"}, host="127.0.0.2")
    pages = {
        "/": links("/long", "/short"),
        "/long": links("/longer"),
        "/longer": links("/old"),
        "/old": redirect("/far"),
        "/far": "tea <img src=/i.png>" + links(other.url(), "/beyond"),
        "/beyond": "more tea",
        "/i.png": Reply("PNG", type="image/png"),
        "/short": Reply("", 500),
    }
    site = serve(pages)
    job = {
        "urls": site.url(),
        "keyword": "tea",
        "depth": 3,
        "check_external": True,
        "check_assets": True,
    }
    first = crawl("links", **job, settings=QUICK)
    assert first.summary["gaps"] == {"too_deep": 1, "http_error": 1}

    pages["/short"] = "short " + links("/far")
    site.log.visits.clear()
    second = retry(first)
    assert (site.log.paths, other.log.paths) == (["/short", "/beyond"], ["/"])
    assert second.by_path(site, "depth")["/far"] == 2
    assert without_times(second.rows) == without_times(crawl("links", **job).rows)


def test_a_larger_depth_and_budget_and_a_kill_on_the_way(serve, crawl):
    chain = {f"/{n}": f"{n} {'tea' * (n > 6)} " + links(f"/{(n + 1) % 30}") for n in range(30)}
    site = serve({**chain, "/12": Reply(delay=60)})
    first = crawl("links", urls=site.url("/0"), keyword="tea", fail_on="match")
    assert (first.code, first.summary["verdict"]) == (3, "unknown")
    assert "already" in retry(first, "--depth=2").process.stderr
    assert (
        retry(first, "--depth=40", "--max-pages=200000", "--timeout=1", "-sOUTAGE_WAIT=1").code == 4
    )

    for number in (signal.SIGINT, signal.SIGKILL):
        site.log.visits.clear()
        words = [BIN / "spidersvc", "retry", first.out]
        with subprocess.Popen(words, cwd=ROOT, env=environment(), stderr=subprocess.DEVNULL) as job:
            wait_for(lambda: "/12" in site.log.paths)
            job.send_signal(number)
        assert first.summary["pages"] == 12
    site.pages["/12"] = chain["/12"]
    whole = crawl("links", urls=site.url("/0"), keyword="tea", depth=40)
    assert without_times(retry(first).rows) == without_times(whole.rows)


def test_a_session_that_ends_stops_the_site_and_fresh_cookies_go_on(serve, crawl):
    pages, valid = large_site(80), ["sid=old"]

    def private(visit):
        if len(site.log.paths) >= 20:
            valid[0] = "sid=new"
        if visit.path.startswith("/login"):
            return "<form><input name=u><input type=password></form>"
        allowed = visit.headers.get("cookie") == valid[0]
        return pages[visit.path] if allowed else redirect(f"/login?next={visit.path}")

    site = serve({"*": private})
    first = crawl("links", urls=site.url(), keyword="tea", header="Cookie: sid=old")
    assert (first.code, set(first.summary["gaps"])) == (3, {"login"})
    assert len(site.log.paths) < 55
    second = retry(first, "--header", "Cookie: sid=new")
    assert (second.summary["outcomes"], second.summary["matches"]) == ({"ok": 81}, 40)


def test_a_failed_robots_txt_is_not_accepted_with_forbidden_pages(serve, crawl):
    well = serve({"/": "milk"})
    ill = serve({"/": "tea", "/robots.txt": Reply("", 503)}, host="127.0.0.2")
    job = {"urls": [well.url(), ill.url()], "keyword": "tea", "accept": "robots"}
    first = crawl("search", **job, settings=QUICK)
    assert (first.summary["verdict"], first.summary["gaps"]) == ("unknown", {"robots_unread": 1})

    del ill.pages["/robots.txt"]
    (cookies := first.out / "cookies.txt").write_text("other.test\tFALSE\t/\tFALSE\t0\ta\tb\n")
    refused = run("spidersvc", "retry", first.out, "--cookies-file", cookies)
    assert (refused.returncode, "no cookie for a listed site" in refused.stderr) == (2, True)
    assert retry(first).summary["verdict"] == "found"


def test_a_folder_without_a_journal_is_refused(tmp_path):
    process = run("spidersvc", "retry", tmp_path)
    assert (process.returncode, list(tmp_path.iterdir())) == (2, [])
    assert "holds no job" in process.stderr
