"""One page under many URLs, views and traps, through real crawls."""

import itertools
import re
import secrets
from urllib.parse import parse_qsl

import pytest

from tests.support.commands import read_rows
from tests.support.pdfs import pdf
from tests.support.proxy import ProxyPages
from tests.support.site import Reply, links, redirect

NOINDEX = '<meta name="robots" content="noindex, nofollow">'
TREES = ["oak", "elm", "ash", "fir"]


def canonical(href):
    return f'<link rel="canonical" href="{href}">'


def pages_of(result, site):
    return {path for path, outcome in result.by_path(site, "outcome").items() if outcome == "ok"}


def test_one_page_under_many_urls_is_counted_once(serve, crawl, tmp_path):
    document = Reply(pdf("tea"), type="application/pdf")
    pages = {
        "/a": "tea a",
        "/a?from=menu": "tea a",
        "/alias": canonical("/a") + "tea a",
        "/copy": "tea a",
        "/item?id=1": "tea one",
        "/item?id=2": "tea two",
        "/item?page=2": "tea three",
        "/item?page=2&size=s": "tea four",
        "/file.pdf": document,
        "/file.pdf?download=1": document,
        "/other.pdf": document,
    }
    home = "tea" + links(*pages, "/a?utm_source=x", "/index.html", "/gone?gclid=1")
    site = serve({"/": home, "/index.html": home, **pages})
    result = crawl("links", "-o", tmp_path / "feed.jsonl", urls=site.url(), keyword="tea")
    same_as = {path: url for path, url in result.by_path(site, "same_as").items() if url}
    assert same_as == {
        "/index.html": site.url("/"),
        "/a?utm_source=x": site.url("/a"),
        "/a?from=menu": site.url("/a"),
        "/alias": site.url("/a"),
        "/file.pdf?download=1": site.url("/file.pdf"),
        "/gone?gclid=1": site.url("/gone"),
    }
    assert [result.summary[name] for name in ("pages", "matches", "broken_links")] == [9, 9, 1]
    assert all(row["detail"] and row["count"] is None for row in result.rows if row["same_as"])
    fed = sorted(read_rows(tmp_path / "feed.jsonl"), key=lambda row: (row["depth"], row["url"]))
    assert fed == result.rows

    site.pages["/a?utm_source=x"] = "tea a"
    every = crawl("links", urls=site.url(), keyword="tea", all_urls=True)
    assert every.summary["outcomes"] == {"ok": 14, "http_error": 1}


def test_pages_with_and_without_www_are_one(serve, crawl):
    home = "tea" + links("/a", "http://www.shop.test/a", "http://www.shop.test/")
    hosts = "http://shop.test", "http://www.shop.test"
    pages = {host + path: page for host in hosts for path, page in (("/", home), ("/a", "tea a"))}
    result = crawl("links", urls=hosts[0], keyword="tea", proxy=serve(ProxyPages(pages)).origin)
    read = [row["url"] for row in result.rows if row["outcome"] == "ok"]
    assert read == ["http://shop.test/", "http://shop.test/a"]
    assert result.summary["outcomes"] == {"ok": 2, "duplicate": 2}


@pytest.mark.parametrize("form", [";jsessionid={}", "?besuch={}"])
def test_session_ids_give_the_same_five_pages_in_every_run(serve, crawl, form):
    paths = ["/", *(f"/{tree}" for tree in TREES)]

    def page(visit):
        session = form.format(secrets.token_hex(12))
        return f"tea {re.split('[;?]', visit.path)[0]}" + links(*(path + session for path in paths))

    site = serve({"*": page})
    result = crawl("links", urls=site.url(), keyword="tea")
    assert result.by_path(site, "count") == dict.fromkeys(paths, 1)
    assert len(site.log.paths) <= 6


def test_what_only_looks_like_a_session_or_a_view_is_a_page(serve, crawl):
    same = "?book=0123456789abcdef"
    pages = {
        f"/read{same}": "tea read",
        f"/buy{same}": "tea buy",
        "/shelf": "tea" + links(f"/read{same}", f"/buy{same}"),
        "/thank-you": NOINDEX + "tea thanks",
        "/blog": "tea" + links("/blog?page=2", "/blog?tab=authors"),
        "/blog?tab=authors": NOINDEX + "tea authors",
        "/blog?page=2": NOINDEX + "tea" + links("/old-post"),
        "/old-post": "tea old",
        "/about/history": "tea history",
        "/feed/": "tea for horses",
        "/?action=history": "tea since 1900",
        "/?q=node/1": "tea node",
    }
    pages["/"] = links("/shelf", "/thank-you", "/blog", *list(pages)[8:])
    head = "<title>Shop</title>" + canonical("/")
    site = serve({path: head + page for path, page in pages.items()})
    assert pages_of(crawl("links", urls=site.url(), keyword="tea"), site) == set(pages)


def test_noindex_means_nothing_on_a_staging_site(serve, crawl):
    pages = {"/": links("/a", "/a/history"), "/a": links("/a?skin=b"), "/a?skin=b": "b"}
    site = serve(
        {path: f"{NOINDEX}tea {page}" for path, page in {**pages, "/a/history": ""}.items()}
    )
    assert crawl("links", urls=site.url(), keyword="tea").summary["matches"] == 4


def test_views_of_unknown_software_are_sampled_and_their_matches_kept_apart(serve, crawl):
    names = [f"/note{number}" for number in range(40)]

    def page(visit):
        path, _, query = visit.path.partition("?")
        if query == "zeige=alt":
            return NOINDEX + "It was green tea." + links(*["/orphan"] * (path == "/note0"))
        views = (f"{path}?zeige=alt", f"{path}?print=1") if path in names and not query else ()
        return f"<title>{path}</title>{path} {query}" + links(*views)

    site = serve({"/": links(*names), "*": page})
    result = crawl("links", urls=site.url(), keyword="tea")
    assert pages_of(result, site) == {"/", "/orphan", *names}
    assert result.summary["outcomes"] == {"ok": 42, "view": 80}
    assert (result.summary["matches"], result.summary["view_matches"]) == (0, 22)
    assert len(site.log.paths) == 42 + 22 + 20


def test_a_sorted_listing_is_read_where_it_alone_has_later_parts(serve, crawl):
    def listing(visit):
        path, _, query = visit.path.partition("?")
        is_sorted = "sort" in query
        hrefs = [f"?{'sort=date&' * is_sorted}page={number}" for number in range(2, 31)]
        hrefs = [*hrefs * (is_sorted or path == "/both"), "?sort=date"]
        last = ["/old"] * (visit.path == "/sorted?sort=date&page=9")
        return f"<title>List</title>{visit.path}" + links(*hrefs, *last)

    site = serve({"/": links("/sorted", "/both"), "/old": "tea", "*": listing})
    result = crawl("links", urls=site.url(), keyword="tea")
    assert (result.summary["matches"], result.summary["gaps"]) == (1, {})
    assert not any("/both?sort" in path for path in pages_of(result, site))
    assert sum("/both?sort" in path for path in site.log.paths) < 25


def test_a_wikis_versions_exports_and_forms_are_views_by_general_signs(serve, crawl):
    views = {
        "/wiki/A/history": '<form action="/wiki/A/diff"><input type=radio name=v></form>'
        + links("/wiki/A/1", "/users/1"),
        "/wiki/A/1": "old tea",
        "/wiki/A?format=txt": Reply("tea", type="text/plain"),
        "/wiki/B?version=1": NOINDEX + "old tea",
        "/wiki/A/edit": "<form method=post><textarea>tea</textarea></form>",
        "/wiki/B/edit": redirect("/login"),
        "/docs?action=edit": Reply("", 403),
        "/login": "<form><input name=user><input type=password></form>",
    }
    pages = {
        "/wiki/A": "tea" + links("/wiki/A/history", "/wiki/A?format=txt", "/wiki/A/edit"),
        "/wiki/B": links("/wiki/B/edit", "/wiki/B?format=csv"),
        "/wiki/B?format=csv": Reply("tea, which the page does not show", type="text/csv"),
        "/users/1": "Ann",
        "/docs": links("/docs/edit", "/docs?action=edit", "/docs?version=2"),
        "/docs/edit": "The edit command <form method=post><textarea> </textarea></form>",
        "/docs?version=2": canonical("/docs") + "What is new",
        "/book": '<form action="/cardiff"><input type=radio name=seat></form>',
        "/": links("/wiki/A", "/wiki/B", "/wiki/B?version=1", "/docs", "/book"),
    }
    site = serve(views | pages)
    outcomes = crawl("links", urls=site.url(), keyword="tea").by_path(site, "outcome")
    assert outcomes == dict.fromkeys(views, "view") | dict.fromkeys(pages, "ok")


def endless(visit):
    path, _, query = visit.path.partition("?")
    if path.startswith("/a/"):
        return f"You are at {path}" + links("next/")
    if path == "/calendar":
        year, month = map(int, query.removeprefix("month=").split("-"))
        around = (divmod(year * 12 + month - 1 + step, 12) for step in (-1, 1))
        return f"Nothing in {month}/{year}" + links(*(f"?month={y}-{m + 1}" for y, m in around))
    chosen = dict(parse_qsl(query))
    more = itertools.product(sorted({"size", "colour", "brand", "age"} - set(chosen)), "abcd")
    shown = [tree for tree in TREES if not chosen or tree[0] not in chosen.values()]
    filters = (f"?{query}{'&' * bool(query)}{name}={value}" for name, value in more)
    return " ".join(shown) + links(*filters, *(f"/{tree}" for tree in shown))


@pytest.mark.parametrize("depth", [5, 50])
def test_traps_are_cut_short_and_name_their_pattern(serve, crawl, depth):
    trees = {f"/{tree}": f"{tree} tea" for tree in TREES}
    site = serve({"/": links("/a/", "/calendar?month=2020-1", "/shop"), **trees, "*": endless})
    result = crawl("links", urls=site.url(), keyword="tea", depth=depth)
    cut = [row for row in result.rows if row["outcome"] not in ("ok", "duplicate")]
    assert {(row["outcome"], row["missed"]) for row in cut} == {("over_budget", "trap")}
    assert (result.summary["matches"], len(site.log.paths) < 130) == (4, True)
    patterns = sorted({row["detail"].split("'")[1] for row in cut})
    assert len(patterns) == 3
    if depth == 5:
        rest = crawl("links", urls=site.url(), keyword="tea", exclude=patterns)
        assert (rest.summary["matches"], rest.summary["gaps"]) == (4, {})


def test_sortings_of_no_known_name_are_cut_short_but_numbered_pages_are_not(serve, crawl):
    def page(visit):
        path, _, value = visit.path.partition("=")
        if path == "/story?n":
            return f"tea {value}" + links(*(f"?n={number}" for number in range(50)))
        columns = value.split(".")
        others = (name for name in "abcde" if name not in columns)
        return " ".join(columns) + links(*(f"?reihe={name}.{value}" for name in others))

    site = serve({"/": links("/list?reihe=f", "/story?n=0"), "*": page})
    result = crawl("links", urls=site.url(), keyword="tea", depth=9)
    assert (result.summary["matches"], set(result.summary["gaps"])) == (50, {"trap"})
    assert sum("reihe" in path for path in site.log.paths) < 60


def test_long_series_that_bring_something_new_are_no_traps(serve, crawl):
    def page(visit):
        if not (found := re.search(r"(\d+)$", visit.path)) or "post" in visit.path:
            return f"tea {visit.path}"
        following = visit.path.replace(f"={found[1]}", f"={int(found[1]) + 1}")
        return links(f"/post/{visit.path[1]}{found[1]}", *[following] * (int(found[1]) < 45))

    site = serve({"/": links("/list?a=x&b=y&page=1", "/calendar?week=1"), "*": page})
    result = crawl("links", urls=site.url(), keyword="tea", depth=50)
    assert (result.summary["matches"], result.summary["gaps"]) == (90, {})


def test_archives_of_known_posts_are_pages_and_their_share_is_told(serve, crawl):
    months = [f"/{2000 + number // 12}/{number % 12 + 1}/" for number in range(120)]
    posts = [f"/post{number}" for number in range(60)]
    pages = {month: links(posts[number // 2], *months) for number, month in enumerate(months)}
    site = serve({"/": links(months[0], *posts), **pages, "*": "tea"})
    summary = crawl("links", urls=site.url(), keyword="tea").summary
    assert (summary["pages"], summary["gaps"]) == (181, {})
    assert any(r"exclude /\d+/\d+/$" in notice for notice in summary["notices"])


@pytest.mark.parametrize(
    "filters",
    ["red blue small large wool silk", "colour/red colour/blue size/38 size/40 of/wool of/silk"],
)
def test_filters_in_the_path_are_a_trap(serve, crawl, filters):
    def shop(visit):
        more = [f"{name}/" for name in filters.split() if name not in visit.path]
        return f"Shop {visit.path}" + links(*more, "/hat")

    site = serve({"/hat": "tea", "*": shop})
    result = crawl("links", urls=site.url("/shop/"), keyword="tea")
    assert (result.summary["matches"], set(result.summary["gaps"])) == (1, {"trap"})
    assert len(site.log.paths) < 80


def test_a_session_that_every_request_is_redirected_to_is_in_no_row(serve, crawl):
    def page(visit):
        if "/(S(" not in visit.path:
            return redirect(f"/(S({secrets.token_hex(12)})){visit.path}")
        return f"tea {visit.path[30:]}" + links("oak", "/elm")

    site = serve({"/robots.txt": "", "*": page})
    result = crawl("links", urls=site.url(), keyword="tea")
    assert result.by_path(site, "final_url") == {p: site.url(p) for p in ("/", "/oak", "/elm")}
    assert result.summary["matches"] == 3


def test_a_session_of_no_known_name_that_a_redirect_adds_is_in_no_row(serve, crawl):
    def page(visit):
        path, _, query = visit.path.partition("?")
        if not query:
            return redirect(f"{path}?besuch=7{secrets.token_hex(8)}")
        return f"tea {path}" + links(f"/oak?{query}", f"/elm?{query}")

    site = serve({"*": page})
    result = crawl("links", urls=site.url(), keyword="tea")
    assert result.by_path(site, "count") == {"/": 1, "/oak": 1, "/elm": 1}


def test_a_site_that_redirects_to_add_a_session_is_read(serve, crawl):
    site = serve(
        {"/": redirect("/;jsessionid=A1"), "/;jsessionid=A1": "tea" + links("/a;jsessionid=A1")}
    )
    site.pages["/a"] = "tea a"
    assert crawl("links", urls=site.url(), keyword="tea").summary["matches"] == 2
