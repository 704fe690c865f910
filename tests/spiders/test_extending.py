"""Subclasses of our spiders, and the examples in docs/development.md."""

import json
import re

from tests.support.commands import ROOT, read_rows, run
from tests.support.site import Reply, links, redirect

ENV = {"PYTHONPATH": ROOT}
PROJECT = {"SPIDER_MODULES": "tests.support.project"}


def test_a_pipeline_may_change_the_url_or_return_a_copy_at_any_order(serve, crawl):
    site = serve({"/": links("/a?x=1", "/a?x=2"), "/a?x=1": "tea", "/a?x=2": "tea tea"})
    for order in (1, 500):
        pipelines = {"ITEM_PIPELINES": json.dumps({"tests.support.components.CutQuery": order})}
        result = crawl("links", urls=site.url(), keyword="tea", settings=pipelines, env=ENV)
        found = [(row["url"].removeprefix(site.origin), row["count"]) for row in result.rows]
        assert found == [("/", 0), ("/a", 1), ("/a", 2)]


def test_a_subclass_has_its_own_name_and_settings(serve, crawl):
    site = serve({"/": links("/a"), "/a": "tea"})
    result = crawl("renamed", urls=site.url(), keyword="tea", settings=PROJECT, env=ENV)
    assert (result.code, result.summary["spider"]) == (0, "renamed")
    assert result.by_path(site, "count") == {"/": 0, "/a": 1}
    assert {visit.headers["user-agent"] for visit in site.log.visits} == {"renamed/1"}


def test_a_subclass_starts_follows_and_adds_fields_as_in_any_spider(serve, crawl):
    site = serve({"/": "<h1>One</h1>tea <a class=next href=/2></a>", "/2": "<h1>Two</h1>tea tea"})
    result = crawl("own-start", home=site.url(), keyword="tea", settings=PROJECT, env=ENV)
    assert [(row["heading"], row["count"]) for row in result.rows] == [("One", 1), ("Two", 2)]
    assert site.log.visits[1].headers["x-team"] == "audit"


def test_a_callback_that_yields_only_its_own_items_leaves_no_gap(serve, crawl, tmp_path):
    site = serve({"/": links("/old"), "/old": redirect("/a"), "/a": "tea"})
    feed = tmp_path / "feed.jsonl"
    result = crawl("silent", "-o", feed, urls=site.url(), keyword="tea", settings=PROJECT, env=ENV)
    assert result.by_path(site, "count") == {"/": 0, "/old": None, "/a": 1}
    assert {"own": site.url("/a")} in read_rows(feed)


def test_scrapy_parse_shows_a_row(serve, tmp_path):
    site = serve({"/": Reply("tea")})
    arguments = ("-a", "keyword=tea", "-a", f"out={tmp_path}")
    shown = run("scrapy", "parse", "--spider=search", "--nocolour", *arguments, site.url())
    assert f"'url': '{site.url()}'" in shown.stdout, shown.stderr
    assert "'status': 200" in shown.stdout


def test_the_examples_in_the_docs(serve, crawl, tmp_path):
    manual = (ROOT / "docs/development.md").read_text()
    for name, code in re.findall(r"```python\n# (\w+\.py)\n(.*?)```", manual, re.DOTALL):
        (tmp_path / name).write_text(code)
    site = serve({"/": "<h1>Home</h1>tea " + links("/blog/a"), "/blog/a": "<h1>Post</h1>tea tea"})
    env = {"PYTHONPATH": tmp_path, "SCRAPY_SETTINGS_MODULE": "my_settings"}
    result = crawl("headings", urls=site.url(), keyword="tea", env=env)
    assert [(row["heading"], row["section"], row["count"]) for row in result.rows] == [
        ("Home", "", 1),
        ("Post", "blog", 2),
    ]
