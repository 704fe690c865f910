"""A host that was answering fails for a while, or for good."""

import os
import signal
import subprocess
import threading
import time
from itertools import pairwise

import pytest

from spidersvc.engine.outages import OutageWatch
from tests.support.commands import (
    BIN,
    ROOT,
    crawl_words,
    environment,
    free_port,
    read_rows,
    wait_for,
    without_times,
)
from tests.support.outage import Flaky, large_site
from tests.support.site import Reply, links, redirect

CHECK = "<title>Einen Moment</title><script>window._cf_chl_opt = {}</script>Bitte warten"
# Walls of no known make.
BRIEF = "<title>Hetkinen</title>Odota hetki"
LONG = "<title>Hetkinen</title>" + "Odota hetki. " * 200 + links(*(f"/help/{n}" for n in range(5)))


@pytest.mark.parametrize(
    "trouble",
    [Reply("", 502), Reply("", 403), Reply("", 404), redirect("/closed"), Reply(CHECK), None, LONG],
    ids=["502", "403", "404", "redirect", "bot-check", "no-answer", "unknown-wall"],
)
def test_a_short_outage_is_waited_out(serve, crawl, trouble):
    pages = Flaky(large_site(200), trouble, after=20, seconds=2.5)
    site = serve(pages)
    result = crawl("links", urls=site.url(), keyword="tea")
    assert {row["outcome"] for row in result.rows} == {"ok"}
    assert (result.code, len(result.rows), result.summary["matches"]) == (0, 201, 100)
    assert pages.refused < 60


@pytest.mark.parametrize(
    "trouble", [Reply("", 403), Reply(CHECK), LONG], ids=["403", "bot-check", "unknown-wall"]
)
@pytest.mark.parametrize("is_slow", [False, True], ids=["overtaken", "answered-after-its-end"])
def test_an_early_request_that_meets_the_outage_is_made_again(serve, crawl, trouble, is_slow):
    """Requests that were sent after it have succeeded, which says nothing about its own URL."""
    flaky = Flaky(large_site(60), trouble, after=20, seconds=1)

    def answer(visit):
        if visit.path == "/p/0" and site.log.paths.count("/p/0") == 1:
            wait_for(lambda: "/p/59" in site.log.paths if is_slow else flaky.refused)
            return trouble
        reply = flaky.get(visit.path)(visit)
        time.sleep(0.2 if reply is trouble else 0)  # The early request's trouble comes first.
        return reply

    site = serve({"*": answer})
    rows = crawl("links", urls=site.url(), keyword="tea").rows
    assert {(row["outcome"], row["title"]) for row in rows} == {("ok", None)}


@pytest.mark.parametrize("status", [403, 404])
def test_an_outage_is_noticed_on_a_chain_of_single_pages(serve, crawl, status):
    chain = {f"/{number}": links(f"/{number + 1}") for number in range(4)} | {"/4": "tea"}
    site = serve(Flaky(chain, Reply("", status), after=2, seconds=2))
    rows = crawl("links", urls=site.url("/0"), keyword="tea").rows
    assert [row["count"] for row in rows] == [0, 0, 0, 0, 1]


@pytest.mark.parametrize(
    "trouble", [Reply("", 404), redirect("/"), BRIEF], ids=["404", "redirect", "wall"]
)
def test_an_outage_that_takes_only_a_small_level_is_noticed(serve, crawl, trouble):
    sections = {f"/{number}": links(f"/{number}/page") for number in range(4)}
    pages = {"/": links(*sections), **sections, **{f"{path}/page": "tea" for path in sections}}
    site = serve(Flaky(pages, trouble, after=1, seconds=1.5))
    assert crawl("links", urls=site.url(), keyword="tea").summary["matches"] == 4


def test_a_page_that_needs_a_redirects_cookie_is_not_what_probes_ask_for(serve, crawl):
    def guarded(visit):
        return "Inside" if "seen=" in visit.headers.get("cookie", "") else redirect("/set")

    site = serve(
        {
            "/": "<title>Home</title>Welcome",
            "/guarded": guarded,
            "/set": redirect("/guarded", **{"Set-Cookie": "seen=1"}),
        }
    )
    urls = list(map(site.url, ["/", "/guarded", "/gone"]))
    one_by_one = {"CONCURRENT_REQUESTS": 1, "DOWNLOAD_DELAY": 0.1}
    crawl("search", urls=urls, keyword="tea", settings=one_by_one)
    assert site.log.paths.count("/guarded") == 2


def test_a_thorough_job_believes_a_404_only_when_it_comes_twice(serve, crawl):
    """The page between the two shows that the host is well."""
    site = serve({"/": "tea" + links("/gone")})
    crawl("links", urls=site.url(), keyword="tea", read_extras=True)
    assert site.log.paths[:4] == ["/", "/gone", "/", "/gone"]


@pytest.mark.parametrize("spider", ["search", "links"])
def test_the_first_answers_of_an_outage_are_fetched_again(serve, crawl, spider):
    """With a delay, each 404 has its row before the next request is made."""
    pages = large_site(8)
    site = serve(Flaky(pages, Reply("", 404), after=2, seconds=1.5))
    urls = list(map(site.url, pages)) if spider == "search" else site.url()
    result = crawl(spider, urls=urls, keyword="tea", settings={"DOWNLOAD_DELAY": 0.05})
    assert (result.summary["outcomes"], result.summary["matches"]) == ({"ok": 9}, 4)


@pytest.mark.parametrize("spider", ["search", "links"])
def test_no_url_keeps_an_outages_redirect_to_its_notice(serve, crawl, spider):
    """It begins with the last URL of a level, and the notice answers well while it lasts."""
    pages = {"/": links("/a", "/b"), "/a": links(*(f"/a/{n}" for n in range(6))), "/b": "tea"}
    pages |= {f"/a/{n}": f"Page {n}" for n in range(6)}
    flaky = Flaky(pages, redirect("/notice"), after=2, seconds=2)
    site = serve({"/notice": "Back soon", "*": lambda visit: flaky.get(visit.path)(visit)})
    site.pages["/robots.txt"] = Reply("", 404)
    urls = list(map(site.url, pages)) if spider == "search" else site.url()
    result = crawl(spider, urls=urls, keyword="tea", settings={"CONCURRENT_REQUESTS_PER_DOMAIN": 1})
    assert (result.summary["outcomes"], result.summary["matches"]) == ({"ok": 9}, 1)


def test_a_redirect_that_was_followed_across_an_outage_is_asked_for_again(serve, crawl):
    pages, slow, is_back = large_site(12), [True], threading.Event()
    flaky = Flaky(pages, Reply("", 502), after=3, seconds=1.5)

    def notice(visit):
        is_back.wait(30)
        return "Back soon"

    def answer(visit):
        if visit.path == "/p/2" and slow and slow.pop():
            return redirect("/notice")
        reply = flaky.get(visit.path)(visit)
        if visit.path == "/p/11" and isinstance(reply, str):
            is_back.set()
        return reply

    site = serve({"/robots.txt": Reply("", 404), "/notice": notice, "*": answer})
    rows = crawl("search", urls=list(map(site.url, pages)), keyword="tea").rows
    assert [row["final_url"] for row in rows] == list(map(site.url, pages))


def test_a_changed_home_page_is_no_sign_that_the_site_is_back(serve, crawl):
    pages = {**large_site(12), "/": "<title>Intranet</title>" + large_site(12)["/"]}

    def answer(visit):
        if len(site.log.paths) < 4:
            return pages.get(visit.path, Reply("", 404))
        return "<title>Welcome</title>Hello" if visit.path == "/" else Reply("", 404)

    site = serve({"*": answer})
    # No page has this word, so it does not matter which two are read before the outage.
    result = crawl("links", urls=site.url(), keyword="coffee", settings={"OUTAGE_WAIT": 3})
    assert (result.summary["verdict"], result.summary["broken_urls"]) == ("unknown", 0)


def test_an_unknown_wall_that_stays_is_given_up_from_its_first_page(serve, crawl):
    pages = Flaky(large_site(100), LONG + " tea", after=20)
    result = crawl("links", urls=serve(pages).url(), keyword="tea", settings={"OUTAGE_WAIT": 1})
    unread = {(row["outcome"], row["missed"]) for row in result.rows if row["outcome"] != "ok"}
    assert (unread, result.summary["pages"]) == ({("blocked", "outage")}, 20)
    assert (len(result.rows), pages.refused < 15) == (101, True)


def test_a_host_that_stays_down_is_probed_gently_and_then_left_alone(serve, crawl):
    pages = Flaky(large_site(300), Reply("", 403), after=20)
    site = serve(pages)
    result = crawl("links", urls=site.url(), keyword="tea", settings={"OUTAGE_WAIT": 3})
    unread = [row for row in result.rows if row["outcome"] != "ok"]
    assert len(unread) == 301 - 20
    assert {(row["outcome"], row["missed"]) for row in unread} == {("blocked", "outage")}
    assert pages.refused < 15
    read = {row["url"] for row in result.rows if row["outcome"] == "ok"}
    probes = [visit for visit in site.log.visits if site.url(visit.path) in read][len(read) :]
    assert len(probes) > 1 and all(b.start - a.end > 0.9 for a, b in pairwise(probes))


def test_pages_that_fail_by_themselves_are_no_outage(serve, crawl):
    failing = {f"/{code}/{n}": Reply("", code) for code in (403, 404, 500) for n in range(12)}
    site = serve({"/": links(*failing, "/z"), "/z": "tea", **failing})
    result = crawl("links", urls=site.url(), keyword="tea")
    assert (result.summary["matches"], {row["missed"] for row in result.rows}) == (1, {None})
    assert result.summary["outcomes"] == {"ok": 2, "blocked": 12, "http_error": 24}
    assert site.log.paths.count("/") + site.log.paths.count("/z") < 12


def test_a_host_that_sends_us_away_for_an_hour_is_given_up_once(serve, crawl):
    site = serve({"*": Reply("", 429, headers={"Retry-After": 3600})})
    result = crawl("search", urls=[site.url(f"/{number}") for number in range(50)], keyword="tea")
    assert {row["outcome"] for row in result.rows} == {"blocked"}
    assert len(site.log.paths) <= 2


def test_a_host_that_is_down_when_the_job_resumes_is_waited_for(serve, crawl, tmp_path):
    pages = large_site(60)
    site = serve({**pages, "/p/30": Reply(delay=60)}, port=free_port())
    job = {"urls": site.url(), "keyword": "tea", "sitemaps": True, "out": tmp_path / "job"}
    words = [BIN / "scrapy", *crawl_words("links", **job)]
    with subprocess.Popen(words, cwd=ROOT, env=environment(), stderr=subprocess.DEVNULL) as first:
        wait_for(lambda: "/p/31" in site.log.paths)
        first.send_signal(signal.SIGINT)
    site.close()
    threading.Timer(4, lambda: serve(pages, port=site.port)).start()
    resumed = crawl("links", **job)
    assert without_times(resumed.rows) == without_times(
        crawl("links", urls=site.url(), keyword="tea", sitemaps=True).rows
    )


def test_a_host_that_a_long_list_has_pushed_out_of_memory_is_still_known():
    journal = {}
    watch = OutageWatch(60, None, None, None, lambda origin: journal.get(origin, []), False)
    watch.keep_page("http://a.test", "http://a.test/", ("Home", 9))
    journal["http://a.test"] = [(("Home", 9), "http://a.test/")]
    assert not any(watch.was_answering(f"http://{number}.test") for number in range(5000))
    assert watch.was_answering("http://a.test")


def test_time_spent_suspended_is_no_timeout(serve, tmp_path):
    site = serve({"*": Reply("tea " * 40_000, delay=0.2)})
    limits = {"DOWNLOAD_TIMEOUT": 2, "RETRY_TIMES": 0, "READ_TIMEOUT": 0.25}
    urls = [site.url(f"/{number}") for number in range(10)]
    words = crawl_words("search", limits, urls=urls, keyword="tea", out=tmp_path)
    with subprocess.Popen(
        [BIN / "scrapy", *words],
        cwd=ROOT,
        env=environment(),
        stderr=subprocess.DEVNULL,
        process_group=0,
    ) as job:
        wait_for(lambda: len(site.log.paths) > 4)
        os.killpg(job.pid, signal.SIGSTOP)
        time.sleep(3)
        os.killpg(job.pid, signal.SIGCONT)
    assert [row["count"] for row in read_rows(tmp_path / "results.jsonl")] == [40_000] * 10
