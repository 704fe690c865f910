"""Sitemaps, external links and PDFs, through a whole crawl."""

import csv
import gzip

import pytest

from tests.support.commands import free_port
from tests.support.site import Log, Reply, links, redirect


def sitemap(site, *paths, kind="urlset", tag="url"):
    entries = "".join(f"<{tag}><loc>{site.url(path)}</loc></{tag}>" for path in paths)
    space = "http://www.sitemaps.org/schemas/sitemap/0.9"
    return f'\n<?xml version="1.0"?><{kind} xmlns="{space}">{entries}</{kind}>'


def test_sitemaps_add_pages_and_mark_those_that_nothing_links_to(serve, crawl):
    site = serve(
        {
            "/": links("/linked"),
            "/linked": links("/deep"),
            "/deep": links("/deeper"),
            "/orphan": links("/orphan", "/child"),
            "/moved": redirect("/moved/"),
            "*": "page",
            "/sitemap.xml": Reply("", 404),
            "/lost.xml": Reply("", 404),
        }
    )
    index = sitemap(site, "/a.xml.gz", "/b.txt", "/lost.xml", kind="sitemapindex", tag="sitemap")
    listed = sitemap(site, "/", "/linked", "/deep", "/deeper", "/orphan", "/q?a=1&amp;b=2")
    site.pages.update(
        {
            "/robots.txt": f"Sitemap: {site.url('/map.xml?p=2')}",
            "/map.xml?p=2": index,
            "/a.xml.gz": Reply(gzip.compress(listed.encode()), type="application/gzip"),
            "/b.txt": Reply(site.url("/moved"), type="text/plain"),
        }
    )
    result = crawl("links", urls=site.url(), depth=1, sitemaps=True)
    rows = result.by_path(site)
    assert {path: (row["depth"], row["sitemap_only"]) for path, row in rows.items()} == {
        "/": (0, False),
        "/linked": (1, False),
        "/deep": (2, False),
        "/deeper": (0, False),
        "/orphan": (0, True),
        "/q?a=1&b=2": (0, True),
        "/moved": (0, True),
        "/moved/": (0, True),
        "/child": (1, False),
    }
    assert [path for path, row in rows.items() if row["outcome"] != "ok"] == ["/moved"]
    assert rows["/orphan"]["found_on"] == site.url("/a.xml.gz")
    assert len(site.log.paths) == len(set(site.log.paths))
    problems = [note["url"] for note in result.summary["sitemaps"] if note["problem"]]
    assert problems == [site.url("/lost.xml")]


@pytest.mark.rules
def test_the_usual_place_is_tried_and_only_on_request(serve, crawl):
    site = serve({"*": "page"})
    site.pages["/sitemap.xml"] = sitemap(site, "/orphan")
    assert list(crawl("links", urls=site.url()).by_path(site)) == ["/"]
    assert list(crawl("links", urls=site.url(), sitemaps=True).by_path(site)) == ["/", "/orphan"]


def test_external_links_are_checked_politely_and_broken_ones_listed_with_their_pages(serve, crawl):
    fine = [f"/{number}" for number in range(6)]
    other = serve(
        {
            "/robots.txt": "User-agent: *\nDisallow: /private",
            "/moved": redirect("/gone"),
            "/gone": Reply("", 410),
            "*": Reply(links("/followed"), delay=0.1),
        },
        host="127.0.0.2",
        log=Log(),
    )
    dead = f"http://127.0.0.3:{free_port()}/"
    site = serve(
        {
            "/": links(*map(other.url, [*fine, "/private"]), "/a", dead)
            + '<a href="/missing">First</a><a href="/old">Old</a>',
            "/a": f'<a href="/missing">Second</a><a href="{other.url("/moved")}">Partner</a>',
            "/old": redirect("/missing"),
        }
    )
    result = crawl("links", urls=site.url(), check_external=True, fail_on="broken")

    assert result.code == 4
    rows = result.by_path(other)
    assert {(rows[path]["outcome"], rows[path]["status"]) for path in fine} == {("offsite", 200)}
    assert rows["/private"]["outcome"] == "robots"
    assert sorted(other.log.paths) == [*fine, "/gone", "/moved"]
    assert other.log.peak == 2
    with (result.out / "broken-links.csv").open(encoding="utf-8-sig") as table:
        broken = {(row["url"], row["page"], row["text"]) for row in csv.DictReader(table)}
    assert broken == {
        (site.url("/missing"), site.url(), "First"),
        (site.url("/missing"), site.url("/a"), "Second"),
        (site.url("/old"), site.url(), "Old"),
        (other.url("/moved"), site.url("/a"), "Partner"),
        (dead, site.url(), "link"),
    }
