from collections import Counter

import pytest

from tests.support.proxy import ProxyPages
from tests.support.site import Log, Reply, links, redirect


def placed(result, site):
    return {
        path: (row["outcome"], row["depth"], (row["found_on"] or "").removeprefix(site.origin))
        for path, row in result.by_path(site).items()
    }


def test_depth_is_the_shortest_distance_however_slow_that_way_is(serve, crawl):
    site = serve(
        {
            "/": links("/slow", "/a"),
            "/slow": Reply(links("/t"), delay=0.5),
            "/a": links("/b"),
            "/b": links("/t"),
            "/t": links("/leaf"),
            "/leaf": links("/beyond"),
        }
    )
    result = crawl("links", urls=site.url(), depth=3)
    assert list(placed(result, site).items()) == [
        ("/", ("ok", 0, "")),
        ("/a", ("ok", 1, "/")),
        ("/slow", ("ok", 1, "/")),
        ("/b", ("ok", 2, "/a")),
        ("/t", ("ok", 2, "/slow")),
        ("/leaf", ("ok", 3, "/t")),
        ("/beyond", ("too_deep", 4, "/leaf")),
    ]
    assert "/beyond" not in site.log.paths


def test_urls_are_requested_as_written_and_each_has_a_row(serve, crawl):
    odd = ["/i.php?/t/7", "/w?Home", "/?a=1&a=2", "/?a=2&a=1", "/?a", "/?a=", "/%2B", "/+", "/[|]"]
    too_long = "/" + "x" * 20_000
    site = serve(
        {
            "/": links(*odd, "\n /a\n ", "http://[your-site]/", "mailto:a@b.example", too_long)
            + links("/r.pdf", "/a.zip", "/#top", "/based"),
            "/based": f'<!--{"x" * 5000}--><base href="/v2/"><a href="a">',
            "/r.pdf": Reply(b"%PDF-1.4", type="application/pdf"),
            "/a.zip": Reply(b"PK\x03\x04", type="application/zip"),
            "*": "page",
        }
    )
    result = crawl("links", urls=site.url(), all_urls=True)
    assert sorted(site.log.paths) == sorted(
        ["/", *odd, "/a", "/r.pdf", "/a.zip", "/based", "/v2/a"]
    )
    outcomes = result.by_path(site, "outcome")
    assert outcomes["/r.pdf"] == outcomes["/a.zip"] == "not_text"
    assert outcomes["http://[your-site]/"] == "bad_url"
    assert Counter(outcomes.values()) == {"ok": 13, "not_text": 2, "bad_url": 2}


def test_redirects(serve, crawl):
    def with_cookie(otherwise):
        return lambda visit: "tea" if "ok=1" in visit.headers.get("cookie", "") else otherwise

    sets_cookie = {"Set-Cookie": "ok=1"}
    other = serve({}, host="127.0.0.2")
    site = serve(
        {
            "/": links("/", "/docs", "/old", "/new", "/away", "/p", "/q", "/in", "/ping", "/soon"),
            "/docs": redirect("/docs/"),
            "/docs/": links("intro"),
            "/docs/intro": "tea",
            "/old": redirect("/older", 301),
            "/older": redirect("/new", 308),
            "/new": "tea",
            "/away": redirect(other.url("/x")),
            "/p": with_cookie(redirect("/p", **sets_cookie)),
            "/q": with_cookie(redirect("/gate")),
            "/gate": redirect("/q", **sets_cookie),
            "/in": redirect("/members", **sets_cookie),
            "/members": with_cookie(Reply("no", 403)),
            "/ping": redirect("/pong"),
            "/pong": redirect("/ping"),
            "/soon": '<meta http-equiv=refresh content="0; url=/new">tea',
        }
    )
    result = crawl("links", urls=site.url(), keyword="tea")
    assert placed(result, site) == {
        "/": ("ok", 0, ""),
        "/docs": ("redirect", 1, "/"),
        "/docs/": ("ok", 1, "/docs"),
        "/docs/intro": ("ok", 2, "/docs/"),
        "/old": ("redirect", 1, "/"),
        "/older": ("redirect", 1, "/old"),
        "/new": ("ok", 1, "/"),
        "/away": ("redirect", 1, "/"),
        other.url("/x"): ("offsite", 1, "/away"),
        "/p": ("ok", 1, "/"),
        "/q": ("ok", 1, "/"),
        "/gate": ("redirect", 1, "/q"),
        "/in": ("redirect", 1, "/"),
        "/members": ("ok", 1, "/in"),
        "/ping": ("too_many_redirects", 1, "/"),
        "/pong": ("too_many_redirects", 1, "/ping"),
        "/soon": ("redirect", 1, "/"),
    }
    assert result.by_path(site, "final_url")["/old"] == site.url("/new")
    assert result.summary["keywords"]["tea"]["count"] == 5

    # With so few redirects, no page is asked for again as a probe.
    site.pages["/"] = links("/", "/old", "/new", "/soon")
    site.log.visits.clear()
    crawl("links", urls=site.url(), keyword="tea")
    assert sorted(site.log.paths) == ["/", "/new", "/old", "/older", "/soon"]
    assert not other.log.connections


@pytest.mark.rules
def test_scopes(serve, crawl):
    everywhere = [
        "http://www.a.test/docs/x",
        "http://a.test/docs/y",
        "http://a.test/docs-old/",
        "http://blog.a.test/",
        "http://a.test:81/",
        "http://nota.test/",
    ]
    pages = dict.fromkeys(everywhere, "page")
    pages["http://old.test/"] = redirect("http://www.a.test/docs/")
    pages["http://www.a.test/docs/"] = links(*everywhere)
    proxy = serve(ProxyPages(pages))

    def read(**arguments):
        rows = crawl("links", urls="http://OLD.test", proxy=proxy.origin, **arguments).rows
        outcomes = {row["url"]: row["outcome"] for row in rows}
        assert {outcomes[url] for url in everywhere} <= {"ok", "offsite"}
        return [number for number, url in enumerate(everywhere) if outcomes[url] == "ok"]

    assert read() == [0, 1, 2]
    assert read(scope="path") == [0, 1]
    assert read(scope="subdomains") == [0, 1, 2, 3]
    assert read(domains="nota.test") == [0, 1, 2, 5]
    assert read(scope="any") == [0, 1, 2, 3, 4, 5]


@pytest.mark.rules
def test_patterns_spare_the_start_page(serve, crawl):
    site = serve({"/": links("/blog/a", "/blog/b?sort=up", "/blog/c.txt", "/shop"), "*": "page"})
    result = crawl("links", urls=site.url(), include="/blog/", exclude=[r"[?&]sort=", "*.txt"])
    assert site.log.paths == ["/", "/blog/a"]
    assert Counter(row["outcome"] for row in result.rows) == {"ok": 2, "excluded": 3}


def test_the_budget_is_exact_per_site_and_takes_the_nearest_pages(serve, crawl):
    pages = {
        "/robots.txt": "User-agent: *\nDisallow: /b",
        "/": redirect("/home"),
        "/home": links("/d", "/c", "/b", "/a"),
        "/a": Reply(links("/a3", "/a2"), delay=0.3),
        "/c": links("/c1", "/a1"),
        "*": "page",
    }
    sites = [serve(pages, host=f"127.0.0.{number}") for number in (1, 2)]
    result = crawl("links", urls=[site.url() for site in sites], max_pages=6)
    assert result.code == 3
    for site in sites:
        assert sorted(site.log.paths) == ["/", "/a", "/a1", "/a2", "/c", "/d", "/home"]
        outcomes = result.by_path(site, "outcome")
        assert (outcomes["/a3"], outcomes["/c1"]) == ("over_budget", "over_budget")


def test_a_slow_site_holds_back_no_other_and_each_url_has_one_row(serve, crawl):
    log = Log()
    slow, quick = serve({}, log=log), serve({}, host="127.0.0.2", log=log)
    slow.pages.update({"/": Reply(links(quick.url("/3"), quick.url("/unlinked")), delay=2)})
    quick.pages.update({"/": links("/1"), "/1": links("/2"), "/2": links("/3"), "/3": "end"})
    result = crawl("links", urls=[slow.url(), quick.url()])

    ends = {(visit.host, visit.path): visit.end for visit in log.visits}
    assert ends[quick.host, "/3"] < ends[slow.host, "/"]
    rows = placed(result, quick)
    assert len(rows) == len(result.rows) == 6
    assert rows["/3"] == ("ok", 3, "/2")
    assert rows["/unlinked"] == ("offsite", 1, slow.url())
    assert "only another site links" in result.summary["notices"][0]


@pytest.mark.rules
def test_a_folder_may_have_a_dot_in_its_name(serve, crawl):
    site = serve({"/3.11": redirect("/3.11/"), "/3.11/": links("a.html", "/3.12/"), "*": "page"})
    crawl("links", urls=site.url("/3.11"), scope="path")
    assert site.log.paths == ["/3.11", "/3.11/", "/3.11/a.html"]


def test_a_start_that_redirects_late_into_another_site_changes_its_depths(serve, crawl, tmp_path):
    new = serve({"/": links("/1"), "/1": links("/2"), "/2": links("/3"), "/3": links("/4")})
    old = serve({"/": redirect(new.url("/2"), delay=1)}, host="127.0.0.2")
    feed = tmp_path / "feed.jsonl"
    result = crawl("links", f"-o{feed}", urls=[old.url(), new.url()], depth=2)
    assert {path: row["depth"] for path, row in result.by_path(new).items()} == {
        old.url(): 0, "/": 0, "/2": 0, "/1": 1, "/3": 1, "/4": 2,
    }  # fmt: skip
    assert sorted(new.log.paths) == ["/", "/1", "/2", "/3", "/4"]
    assert sorted(feed.read_text().replace(" ", "").split()) == sorted(
        (result.out / "results.jsonl").read_text().replace(" ", "").split()
    )
