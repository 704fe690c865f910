import threading
import time
from collections import Counter
from email.utils import formatdate
from itertools import pairwise

from tests.support.commands import free_port
from tests.support.site import Log, Reply, Site, links, redirect


def outcomes(result):
    return [row["outcome"] for row in result.rows]


def test_robots_txt_as_the_rfc_says(serve, crawl):
    closed = "User-agent: *\nDisallow: /"
    elsewhere = serve({"/rules": closed}, host="127.0.0.99")
    cases = [
        (Reply(closed, delay=0.3), "robots"),
        (Reply("\ufeffUser-agent: *\nDisallow: /*sort="), "robots"),
        (Reply(f"{closed}\nUser-agent: SpiderSvc\nAllow: /"), "ok"),
        (Reply(f"{closed}\n" + "# filler\n" * 200_000), "robots"),
        (Reply(f"User-agent: spider\nAllow: /\n\n{closed}"), "robots"),
        (Reply(f"User-agent: spidersvc/0.1.0\nAllow: /\n\n{closed}"), "ok"),
        (redirect(f"http://127.0.0.98:{free_port()}/robots.txt"), "robots"),
        (Reply(closed, 404), "ok"),
        (Reply(closed, 403), "ok"),
        (Reply("", 503), "robots"),
        (redirect(elsewhere.url("/rules")), "robots"),
        (redirect("/robots.txt"), "ok"),
        (Reply("User-agent: *\nCrawl-delay: 86400"), "robots"),
    ]
    sites = [
        serve({"/robots.txt": reply, "*": "tea"}, host=f"127.0.0.{number + 1}")
        for number, (reply, _) in enumerate(cases)
    ]
    urls = [site.url(f"/?sort={number}") for site in sites for number in range(10)]
    result = crawl("search", urls=urls, keyword="tea")
    assert outcomes(result) == [outcome for _, outcome in cases for _ in range(10)]
    assert [len(site.log.paths) for site in sites] == [10 * (to == "ok") for _, to in cases]
    assert [visit.path for visit in sites[0].log.visits] == ["/robots.txt"]


def test_many_large_robots_txt_are_all_obeyed_and_fetched_once(serve, crawl):
    rules = "User-agent: *\nDisallow: /private\nSitemap: /map.txt\n" + "# filler\n" * 7000
    log, sites = Log(), []
    for number in range(100):
        pages = {"/robots.txt": rules, "*": links("/private", "/a")}
        sites.append(serve(pages, host=f"127.0.1.{number + 1}", log=log))
        pages["/map.txt"] = Reply(sites[-1].url("/mapped"), type="text/plain")
    crawl("links", urls=[site.url() for site in sites], sitemaps=True)
    asked = Counter(visit.path for visit in log.visits)
    assert (asked["/private"], asked["/mapped"], asked["/robots.txt"]) == (0, 100, 100)


def test_a_redirect_cannot_lead_past_robots_txt(serve, crawl):
    other = serve({"/robots.txt": "User-agent: *\nDisallow: /"}, host="127.0.0.2")
    site = serve({"/": redirect(other.url("/private"))})
    assert outcomes(crawl("search", urls=site.url(), keyword="tea")) == ["robots"]
    assert not other.log.paths


def test_the_user_agent_is_honest_and_a_new_one_gets_its_own_rules(serve, crawl):
    site = serve({"/robots.txt": "User-agent: auditbot\nDisallow: /", "/": "tea"})
    assert outcomes(crawl("search", urls=site.url(), keyword="tea")) == ["ok"]
    assert all(visit.headers["user-agent"].startswith("spidersvc/") for visit in site.log.visits)

    settings = {"USER_AGENT": "AuditBot/2 (it@example.com)"}
    assert outcomes(crawl("search", urls=site.url(), keyword="tea", settings=settings)) == [
        "robots"
    ]
    assert site.log.visits[-1].headers["user-agent"] == settings["USER_AGENT"]

    settings["ROBOTSTXT_OBEY"] = False
    assert outcomes(crawl("search", urls=site.url(), keyword="tea", settings=settings)) == ["ok"]


def test_crawl_delay_spaces_one_hosts_requests_and_holds_no_place(serve, crawl):
    slow = serve({"/robots.txt": "User-agent: *\nCrawl-delay: 0.6", "*": "tea"})
    quick = serve({"*": "tea"}, host="127.0.0.2")
    urls = [site.url(f"/{number}") for site in (slow, quick) for number in range(4)]
    crawl("search", urls=urls, keyword="tea", settings={"CONCURRENT_REQUESTS": 1})
    assert len(slow.log.paths) == 4
    assert all(b.start - a.start >= 0.6 for a, b in pairwise(slow.log.visits))
    assert quick.log.visits[-1].end < slow.log.visits[-1].start


def test_retry_after_pauses_that_host_alone(serve, crawl):
    def busy_once(status, header):
        replies = [lambda: Reply("", status, headers={"Retry-After": header()})]
        return lambda visit: replies.pop()() if replies else "tea"

    busy = [
        serve({"*": busy_once(429, lambda: 2)}),
        serve({"*": busy_once(503, lambda: formatdate(time.time() + 3))}, host="127.0.0.2"),
    ]
    other = serve({"*": Reply("tea", delay=0.05)}, host="127.0.0.3")
    urls = [site.url(f"/{number}") for site in (*busy, other) for number in range(6)]
    result = crawl("search", urls=urls, keyword="tea", settings={"CONCURRENT_REQUESTS": 1})
    assert set(outcomes(result)) == {"ok"}
    for site in busy:
        _, refused, following, *_ = site.log.visits
        assert following.start - refused.end >= 1.9
        assert other.log.visits[-1].end < following.start


def test_retry_after_is_capped_and_other_retries_back_off(serve, crawl):
    site = serve({"/down": Reply("", 503, headers={"Retry-After": 86400}), "/next": "tea"})
    failing = serve({"/": Reply("", 500)}, host="127.0.0.2")
    result = crawl(
        "search",
        urls=[site.url("/down"), site.url("/next"), failing.url()],
        keyword="tea",
        settings={"RETRY_AFTER_MAX": 1, "CONCURRENT_REQUESTS_PER_DOMAIN": 1},
    )
    assert outcomes(result) == ["http_error", "ok", "http_error"]
    assert "86400 s" in result.rows[0]["detail"]
    _, down, following = site.log.visits
    assert following.start - down.end >= 1
    _, first, second, third = failing.log.visits
    assert second.start - first.end >= 0.5
    assert third.start - second.end >= 1


def test_dead_hosts_report_their_cause_and_cost_few_timeouts(serve, crawl):
    never = Reply(delay=60)
    silent = serve({"/robots.txt": never, "*": never})
    half_dead = serve({"*": never}, host="127.0.0.2")
    origins = [silent.origin, half_dead.origin, f"http://127.0.0.3:{free_port()}"]
    urls = [f"{origin}/{number}" for origin in origins for number in range(1000)]
    settings = {"DOWNLOAD_TIMEOUT": 0.25, "CONCURRENT_REQUESTS_PER_DOMAIN": 8}
    # An empty label is refused by the resolver itself, so no name server is asked.
    result = crawl("search", urls=[*urls, "http://no..name/"], keyword="tea", settings=settings)
    assert outcomes(result) == ["timeout"] * 2000 + ["connection"] * 1000 + ["dns"]
    assert result.code == 1
    assert len(silent.log.visits) == 2
    assert len(half_dead.log.visits) < 100


def test_a_host_that_restarts_loses_no_page(serve, crawl):
    def restart(visit):
        site.close()
        threading.Timer(2, lambda: serve({"*": "tea"}, port=site.port)).start()

    site: Site = serve({"/5": restart, "*": "tea"}, port=free_port())
    result = crawl("search", urls=[site.url(f"/{number}") for number in range(60)], keyword="tea")
    assert outcomes(result) == ["ok"] * 60
