"""Users' own components, and Scrapy's stock ones, keep working."""

import json
import re
from itertools import pairwise

from spidersvc.journal.tail import rows_after
from tests.support.commands import ROOT, read_rows, run
from tests.support.components import Listener
from tests.support.site import Reply, links

ENV = {"PYTHONPATH": ROOT}


def using(**components):
    return {
        setting: json.dumps({f"tests.support.components.{name}": 500})
        for setting, name in components.items()
    }


def test_middlewares_pipelines_extensions_and_feeds(serve, crawl, tmp_path):
    site = serve(
        {
            "/": "<title>Home</title>coffee "
            + links("/ignored", "/logout", "/dropped", "/crash", "/lost"),
            "/lost": "<p class=swallow>tea " + links("/behind"),
            "*": "tea",
        }
    )
    settings = using(
        DOWNLOADER_MIDDLEWARES="Stamp",
        SPIDER_MIDDLEWARES="NoLogout",
        ITEM_PIPELINES="Label",
        EXTENSIONS="Listener",
    )
    feed = tmp_path / "feed.jsonl"
    result = crawl("links", "-o", feed, urls=site.url(), keyword="tea", settings=settings, env=ENV)

    assert result.code == 0
    assert result.by_path(site, "count") == {
        "/": 1, "/crash": 1, "/dropped": 1, "/lost": 1, "/behind": 1,
        "/ignored": None, "/logout": None,
    }  # fmt: skip
    assert result.rows[0]["label"] == "Home: 1"
    assert result.by_path(site, "outcome")["/logout"] == "excluded"
    assert sorted(site.log.paths) == ["/", "/behind", "/crash", "/dropped", "/lost"]
    assert all(visit.headers["x-team"] == "audit" for visit in site.log.visits)
    fed = sorted(row["url"].removeprefix(site.origin) for row in read_rows(feed))
    assert fed == ["/", "/behind", "/ignored", "/logout"]
    heard = dict(re.findall(r"'heard/(\w+)': (\d+)", result.process.stderr))
    assert set(heard) == set(Listener.SIGNALS.split())
    assert (heard["response_received"], heard["item_scraped"]) == ("5", "4")


def test_a_row_that_is_committed_is_in_the_feed(serve, crawl, tmp_path):
    site, feed = serve({"/": "tea"}), tmp_path / "feed.jsonl"
    settings = {"ITEM_PIPELINES": json.dumps({"tests.support.components.KillAfterCommit": 2000})}
    killed = crawl("search", "-o", feed, urls=site.url(), keyword="tea", settings=settings, env=ENV)
    assert (killed.code, len(rows_after(killed.out, 0, 9)[0])) == (9, 1)
    assert [row["count"] for row in read_rows(feed)] == [1]


def test_a_page_that_a_middleware_fails_on_is_a_gap(serve, crawl):
    site = serve({"/": links("/crash", "/a"), "/crash": "tea", "/a": "coffee"})
    settings = using(DOWNLOADER_MIDDLEWARES="Faulty")
    result = crawl("links", urls=site.url(), keyword="tea", settings=settings, env=ENV)
    assert result.by_path(site, "outcome") == {"/": "ok", "/a": "ok", "/crash": "unreadable"}
    assert "a bug" in result.by_path(site, "detail")["/crash"]
    assert result.summary["verdict"] == "unknown"


def test_requests_made_past_the_scheduler_keep_the_limits(serve, crawl):
    site = serve({"*": Reply("tea", delay=0.05)})
    urls = [site.url(f"/{number}") for number in range(3)]
    result = crawl(
        "search", urls=urls, keyword="tea", settings=using(ITEM_PIPELINES="SideTrips"), env=ENV
    )
    assert [row["trips"] for row in result.rows] == [[200] * 8] * 3
    assert site.log.peak == 2


def test_download_delay_autothrottle_cache_and_closespider(serve, crawl, tmp_path):
    site = serve({"*": "tea"})
    arguments = {"urls": [site.url(f"/{number}") for number in range(5)], "keyword": "tea"}
    cache = {"HTTPCACHE_ENABLED": True, "HTTPCACHE_DIR": tmp_path / "cache"}
    throttle = {
        "AUTOTHROTTLE_ENABLED": True,
        "AUTOTHROTTLE_START_DELAY": 0.3,
        "DOWNLOAD_DELAY": 0.3,
    }

    slowly = crawl(
        "search", settings={**cache, **throttle, "DOWNLOAD_DELAY_JITTER": 0}, **arguments
    )
    assert sum(b.start - a.start for a, b in pairwise(site.log.visits)) > 1.2
    cached = crawl("search", settings=cache, **arguments)
    assert len(site.log.paths) == 5
    assert [row["count"] for row in cached.rows] == [row["count"] for row in slowly.rows] == [1] * 5

    cut = crawl(
        "search", settings={"CLOSESPIDER_PAGECOUNT": 1, "CONCURRENT_REQUESTS": 1}, **arguments
    )
    assert (cut.code, cut.summary["complete"]) == (3, False)


def test_the_spiders_run_from_a_script(serve, tmp_path):
    site = serve({"/": "tea tea"})
    script = f"""
from scrapy.crawler import CrawlerProcess
from scrapy.utils.project import get_project_settings
process = CrawlerProcess(get_project_settings())
process.crawl("search", urls={site.url()!r}, keyword="tea", out={str(tmp_path)!r})
process.start()
"""
    assert run("python", "-c", script).returncode == 0
    assert read_rows(tmp_path / "results.jsonl")[0]["count"] == 2


def test_other_spiders_and_commands_get_stock_scrapy(serve):
    site = serve({"/": "tea"})
    assert run("scrapy", "fetch", site.url()).stdout.strip() == "tea"
    assert run("scrapy", "list").stdout.split() == ["audit", "links", "search"]
