"""The limits, as the servers saw them."""

import pytest

from tests.support.proxy import ProxyPages
from tests.support.site import Log, Reply, peak, redirect


def many(serve, count, pages):
    log = Log()
    return [serve(pages, host=f"127.0.0.{number + 1}", log=log) for number in range(count)], log


def urls_of(sites, count):
    return [site.url(f"/{number}") for site in sites for number in range(count)]


def all_ok(result):
    return {row["outcome"] for row in result.rows} == {"ok"}


def test_a_host_gets_two_requests_at_once_over_two_connections(serve, crawl):
    site = serve({"*": Reply("tea", delay=0.05)})
    assert all_ok(crawl("search", urls=urls_of([site], 40), keyword="tea"))
    assert site.log.peak == 2
    assert len(site.log.connections) == 2


def test_the_limit_is_per_host_name_through_ports_redirects_retries_and_robots(serve, crawl):
    tried = set()

    def flaky(visit):
        first = visit.path not in tried
        tried.add(visit.path)
        return Reply("tea", 500 if first else 200, delay=0.05)

    log = Log()
    pages = {"*": flaky, "/robots.txt": Reply("", delay=0.1)}
    targets = [serve(pages, host="127.0.0.20", log=log) for _ in range(4)]
    sources, _ = many(
        serve, 6, {"*": lambda v: redirect(targets[int(v.path[1:])].url(f"/{v.host}{v.path}"))}
    )
    assert all_ok(crawl("search", urls=urls_of(sources, 4), keyword="tea"))
    assert len(log.paths) == 48
    assert log.peak == 2


def test_the_limits_hold_through_a_proxy(serve, crawl):
    urls = [f"http://{name}.test/{number}" for name in "abc" for number in range(8)]
    proxy = serve(ProxyPages(dict.fromkeys(urls, Reply("tea", delay=0.1))))
    settings = {"CONCURRENT_REQUESTS": 5}
    assert all_ok(crawl("search", urls=urls, keyword="tea", proxy=proxy.origin, settings=settings))
    assert proxy.log.peak == 5
    for name in "abc":
        assert peak([v for v in proxy.log.visits if v.headers["host"] == f"{name}.test"]) <= 2


def test_work_over_the_global_limit_waits_without_timing_out(serve, crawl):
    sites, log = many(serve, 6, {"*": Reply("tea", delay=0.3)})
    settings = {"CONCURRENT_REQUESTS": 3, "DOWNLOAD_TIMEOUT": 1.5, "RETRY_TIMES": 0}
    result = crawl("search", urls=urls_of(sites, 4), keyword="tea", settings=settings)
    assert all_ok(result)
    assert log.peak == 3
    assert result.summary["elapsed_seconds"] > 2.4
    assert max(row["seconds"] for row in result.rows) < 1.5


def test_an_idle_host_makes_way_for_another(serve, crawl):
    sites, log = many(serve, 8, {"*": Reply("tea", delay=0.2)})
    assert all_ok(
        crawl("search", urls=urls_of(sites, 4), keyword="tea", settings={"MAX_OPEN_HOSTS": 3})
    )
    assert peak(log.visits, key=lambda visit: visit.host) == 3
    # A server's thread notices a closed connection a moment late.
    assert peak(log.connections, key=lambda connection: connection.host, slack=0.15) == 3
    assert len(log.connections) <= 16


def test_an_idle_connection_is_closed_while_the_job_goes_on(serve, crawl):
    quick, slow = serve({"/": "tea"}), serve({"/": Reply("tea", delay=2.5)}, host="127.0.0.2")
    crawl(
        "search", urls=[quick.url(), slow.url()], keyword="tea", settings={"HOST_IDLE_TIMEOUT": 0.7}
    )
    (connection,) = quick.log.connections
    assert quick.log.visits[-1].end + 0.6 < connection.end < slow.log.visits[-1].end


@pytest.mark.parametrize("settings", [{"CONCURRENT_REQUESTS": 4}, {"MAX_OPEN_HOSTS": 2}])
def test_slow_hosts_do_not_starve_a_quick_one(serve, crawl, settings):
    slow, log = many(serve, 2, {"*": Reply("tea", delay=0.4)})
    quick = serve({"*": "tea"}, host="127.0.0.9")
    urls = urls_of(slow, 22) + urls_of([quick], 30)
    assert all_ok(crawl("search", urls=urls, keyword="tea", settings=settings))
    assert sum(visit.start > quick.log.visits[-1].end for visit in log.visits) >= 6


def test_fifty_hosts_are_asked_at_once(serve, crawl):
    sites, log = many(serve, 50, {"*": Reply("tea", delay=1.5)})
    assert all_ok(crawl("search", urls=urls_of(sites, 1), keyword="tea"))
    assert peak([visit for visit in log.visits if visit.path == "/0"]) == 50


def test_a_connection_that_the_server_dropped_costs_no_retry(serve, crawl):
    used = set()

    def once_per_connection(visit):
        fresh = visit.socket not in used
        used.add(visit.socket)
        return "tea" if fresh else None

    site = serve({"*": once_per_connection})
    assert all_ok(
        crawl("search", urls=urls_of([site], 6), keyword="tea", settings={"RETRY_TIMES": 0})
    )
