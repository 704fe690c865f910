"""Walls and missing pages that only comparing pages reveals."""

import secrets
from urllib.parse import urlsplit

import pytest

from tests.results.folders import read_csv
from tests.support.commands import read_rows
from tests.support.site import Reply, links, redirect

SPIDERS = pytest.mark.parametrize(
    ("spider", "more"), [("search", {}), ("links", {}), ("links", {"all_urls": True})]
)
FORM = 'Your tea account <form><input name="user"><input type="password"></form>'


def wall(visit):
    text = "Odota hetki, tarkistamme selaimesi ennen kuin pääset sivustolle. Tunnus:"
    return f"<title>Hetkinen</title><p>{text} 7{secrets.token_hex(10)}, {visit.path}"


def article(visit):
    return f"<title>{visit.path}</title>This is one of many long stories about tea and its makers."


def run(crawl, spider, site, paths, *words, **more):
    site.pages["/"] = links(*paths)
    urls = [site.url(path) for path in paths] if spider == "search" else site.url()
    return crawl(spider, *words, urls=urls, keyword="tea", **more)


@SPIDERS
def test_a_page_given_for_many_urls_is_a_wall_from_its_first(serve, crawl, tmp_path, spider, more):
    paths = [f"/story?id={number}" for number in range(40)]
    site = serve({**dict.fromkeys(paths[:25], article), "*": wall})
    result = run(crawl, spider, site, paths, "-o", tmp_path / "feed.jsonl", **more)
    outcomes = result.by_path(site, "outcome")
    assert [outcomes[path] for path in paths] == ["ok"] * 25 + ["blocked"] * 15
    fed = {row["url"]: row for row in read_rows(tmp_path / "feed.jsonl")}
    assert sorted(fed.values(), key=str) == sorted(result.rows, key=str)
    assert not any("no-such-page" in path for path in site.log.paths)


@SPIDERS
def test_not_found_with_status_200_is_broken(serve, crawl, spider, more):
    site = serve(
        {
            "/errors": "<title>What 404 Not Found means</title>tea",
            "*": lambda visit: f"<title>Seite nicht gefunden</title>{visit.path} gibt es nicht.",
        }
    )
    result = run(crawl, spider, site, ["/errors", "/gone"], **more)
    outcomes = result.by_path(site, "outcome")
    assert (outcomes["/errors"], outcomes["/gone"]) == ("ok", "http_error")
    assert len(outcomes) == 2 + (spider == "links")
    assert sum("no-such-page" in path for path in site.log.paths) == 1
    assert result.summary["broken_links"] == (spider == "links")


@SPIDERS
def test_a_log_in_form_is_a_wall_anywhere_but_at_its_own_address(serve, crawl, spider, more):
    site = serve({"/members": redirect("/login?next=/members"), "/a": "tea", "*": FORM})
    result = run(crawl, spider, site, ["/a", "/members", "/report", "/login"], **more)
    outcomes = result.by_path(site, "outcome")
    assert (outcomes["/members"], outcomes["/report"]) == ("blocked", "blocked")
    expected = "blocked" if spider == "search" else "ok" if more else "view"
    assert outcomes["/login"] == expected
    assert bool(result.summary["view_matches"]) == (expected == "view")
    assert result.by_path(site, "count")["/login"] == (1 if expected == "ok" else None)


@pytest.mark.parametrize("spider", ["search", "links"])
def test_walls_without_known_words_are_gaps_and_hide_no_match(serve, crawl, spider):
    asks = "<title>{}</title>Sinun täytyy <a href=/login>kirjautua</a> nähdäksesi sivun."
    kinds = {
        "moved": (4, redirect("/portti")),
        "empty": (10, ""),
        "menus": (10, "<nav>" + "<a href=/>Kaikki osastot</a> " * 200 + "</nav>Vain jäsenille."),
        "json": (10, Reply('{"error": "slow down"}', type="application/json")),
        "long": (10, lambda _: "Odota hetki, ole hyvä. " * 100 + f"7{secrets.token_hex(4)}000"),
        "quoting": (4, lambda visit: f"<title>Seis</title>Sivu {visit.path} on vain jäsenille."),
        "same": (4, "<title>Soon</title>" + "Our shop opens soon. " * 6 + "tea"),
        "private": (1, asks.format("Virhe")),
        "teaser": (1, asks.format("") + " tea"),
    }
    pages = {f"/{kind}{n}": page for kind, (many, page) in kinds.items() for n in range(many)}
    gate = "<title>Portti</title>Palvelu ei ole juuri nyt käytettävissä."
    site = serve({**pages, "/portti": gate, "/login": FORM})
    rows = run(crawl, spider, site, pages).by_path(site)
    assert {(p.strip("/0123456789"), rows[p]["outcome"], rows[p]["count"]) for p in pages} == {
        *((kind, "blocked", None) for kind in kinds if kind not in ("same", "teaser")),
        ("same", "ok", 1),
        ("teaser", "ok", 1),
    }
    assert (rows["/same0"]["missed"], rows["/teaser0"]["missed"]) == ("part", "part")


@pytest.mark.parametrize("spider", ["search", "links"])
def test_sites_that_show_next_to_nothing_are_not_clear(serve, crawl, spider):
    paths = [f"/story{number}" for number in range(12)]
    home, join = "Welcome" + links(*paths), "Join us" + links("/")

    def quoting(request):
        return f"<title>Not for you: {request.path}</title><p>Ask the office for a way in to it."

    sites = {
        "to home": ({"/": home, "*": redirect("/", 301)}, paths[:4], "unknown"),
        "to one page": ({"/": home, "/join": join, "*": redirect("/join", 301)}, paths, "unknown"),
        "empty": ({"/": "<title>Acme</title><div></div>"}, ["/"], "unknown"),
        "two walls": ({"/": links(*paths[:2]), "*": wall}, paths[:2], "unknown"),
        "moved": (
            {"/": links(*paths[:5]), "/new": wall, "*": redirect("/new", 301)},
            paths[:5],
            "clear",
        ),
        "one empty": ({"/": links("/a"), "/a": ""}, ["/", "/a"], "clear"),
        "two alike": ({"/": links("/a", "/b"), "/a": wall, "/b": wall}, ["/a", "/b"], "clear"),
        "two brief": ({"/": links("/a", "/b"), "/a": "Seis", "/b": "Seis"}, ["/a", "/b"], "clear"),
        "quoting": ({"/": links("/ann", "/bob"), "*": quoting}, ["/ann", "/bob"], "clear"),
        "as home": ({"*": "<title>A / B</title>Seis" + links("/a")}, ["/", "/a"], "clear"),
        "renamed": (
            {"/": links("/a", "/b"), "/a": redirect("/b", 301), "/b": wall},
            ["/a", "/b"],
            "clear",
        ),
    }
    urls, names = [], {}
    for number, (name, (pages, listed, _)) in enumerate(sites.items(), 1):
        site = serve(pages, host=f"127.0.0.{number}")
        urls += map(site.url, listed if spider == "search" else ["/"])
        names[site.host] = name
    result = crawl(spider, urls=urls, keyword="tea")
    rows = result.rows
    blocked = {names[urlsplit(row["url"]).hostname] for row in rows if row["outcome"] == "blocked"}
    assert blocked == {name for name, (*_, verdict) in sites.items() if verdict == "unknown"}
    # What no rule takes for a wall is named.
    assert result.summary["not_examined"] == {"alike": 13}
    named = (line["thing"] for line in read_csv(result.out / "not-examined.csv"))
    alike = {"moved", "two alike", "two brief", "quoting", "as home"}
    assert {names[urlsplit(url).hostname] for url in named} == alike


def test_only_temporary_redirects_of_a_part_of_a_list_are_a_wall(serve, crawl):
    kinds = {"story": article, "retired": redirect("/shop", 301), "members": redirect("/join")}
    pages = {f"/{kind}{number}": page for kind, page in kinds.items() for number in range(10)}
    site = serve({**pages, "/shop": "Our shop", "/join": "Join us"})
    outcomes = run(crawl, "search", site, pages).by_path(site, "outcome")
    assert outcomes == {path: "blocked" if "members" in path else "ok" for path in pages}


def test_a_brief_page_about_a_refusal_is_a_page_where_it_was_promised(serve, crawl):
    page = "<h1>Access denied</h1>If the tea room's door says so, ask for a new card."
    home = links("/help/access-denied", "/report", "/members") + "<a href=/kb/7>Access denied?</a>"
    site = serve({"/": home, "/members": redirect("/access-denied"), "*": page})
    rows = crawl("links", urls=site.url(), keyword="tea").by_path(site)
    assert {path for path in rows if rows[path]["count"]} == {"/help/access-denied", "/kb/7"}
    assert (rows["/report"]["outcome"], rows["/members"]["outcome"]) == ("blocked", "blocked")


def test_walls_under_one_name_or_one_menu_are_walls_and_empty_lists_are_not(serve, crawl):
    def with_menu(paths, text):
        return dict.fromkeys(paths, f"<title>Acme</title><nav>{links(*paths)}</nav>{text}")

    notice = "We are polishing a few things, and will be with you again very soon."
    kinds = [
        {f"/story{n}/index.html": wall for n in range(4)},
        {f"/story{n}/overview": wall for n in range(16)},
        with_menu([f"/story{n}" for n in range(10)], notice),
        with_menu([f"/tag/word{n}" for n in range(10)], "Nothing found. No post has this tag."),
    ]
    sites = [serve(pages, host=f"127.0.0.{n}") for n, pages in enumerate(kinds, 1)]
    urls = [site.url(path) for site in sites for path in site.pages]
    verdicts = [
        site["verdict"] for site in crawl("search", urls=urls, keyword="tea").summary["sites"]
    ]
    assert verdicts == ["unknown", "unknown", "unknown", "clear"]


def test_a_sitemap_of_another_host_counts_as_not_read(serve, crawl):
    site = serve({"/": "coffee", "/sitemap.xml": Reply("http://127.0.0.2:9/a", type="text/plain")})
    [note] = crawl("links", urls=site.url(), keyword="tea", sitemaps=True).summary["sitemaps"]
    assert (note["urls"], note["problem"]) == (0, "It lists only other hosts' URLs.")


@pytest.mark.parametrize("answer", [Reply("", 503), "<h1>Down for maintenance</h1>Back soon."])
def test_a_failing_sitemap_at_the_usual_place_is_a_gap(serve, crawl, answer):
    site = serve({"/": "coffee", "/sitemap.xml": answer})
    result = crawl("links", urls=site.url(), keyword="tea", sitemaps=True)
    assert result.summary["gaps"] == {"sitemap": 1}


def test_a_redirect_to_an_action_is_not_followed_in_search(serve, crawl):
    site = serve({"/bye": redirect("/logout"), "*": "tea"})
    result = run(crawl, "search", site, ["/bye"])
    assert (result.rows[0]["outcome"], site.log.paths) == ("action", ["/bye"])
