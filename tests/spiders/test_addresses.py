"""With `look_in=all`, addresses and documents' properties are counted too."""

import pytest

from spidersvc.results.compare.changes import Comparison
from tests.results.folders import read_csv
from tests.support import commands
from tests.support.commands import read_rows
from tests.support.documents import docx, run
from tests.support.pdfs import pdf
from tests.support.site import Reply, links, redirect


def download(body, disposition):
    return Reply(body=body, headers={"Content-Type": "x/y", "Content-Disposition": disposition})


@pytest.mark.rules
def test_they_are_found_at_their_own_page_and_fixed_there(serve, crawl):
    core = "<core><creator>Tea Ltd</creator><revision>tea</revision></core>"
    pages = {
        "/": links("/tea-fair/", "/alias", "/go", "/out", "/1", "/2", "/3", "/4"),
        "/tea-fair/": "The fair",
        "/alias": "<link rel=canonical href=/tea-fair/>Another",
        "/go": redirect("/tea-partners"),
        "/tea-partners": "Our partners",
        "/out": redirect("http://127.0.0.9:1/tea/"),
        "/1": download(b"\0\1", "attachment; filename=x.bin; filename*=UTF-8''tea%20%C3%A9.bin"),
        "/2": download(docx(f"<w:p>{run('Hi')}</w:p>", **{"docProps/core.xml": core}), "inline"),
        "/3": download(pdf("Hi", title="x").replace(b"/Title<FEFF0078>", b"/Author(Tea Inc)"), ""),
        "/4": download(rb"{\rtf1{\info{\*\company Tea Co}}Hi}", "inline"),
    }
    site = serve(pages)
    options = {"urls": site.url("/"), "keyword": "tea", "look_in": "all"}
    before = crawl("links", **options)
    passages = read_rows(before.out / "passages.jsonl")
    assert {p["passage"]: (p["where"], p["page"]) for p in passages} == {
        "/tea-fair/": ("address", site.url("/tea-fair/")),
        "/tea-partners": ("address", site.url("/tea-partners")),
        "http://127.0.0.9:1/tea/": ("redirect", site.url("/out")),
        "tea é.bin": ("download name", site.url("/1")),
        "Tea Ltd": ("document properties", site.url("/2")),
        "Tea Inc": ("document properties", site.url("/3")),
        "Tea Co": ("document properties", site.url("/4")),
    }
    assert before.by_path(site, "count")["/tea-partners"] == 1
    assert not before.summary["unlisted_matches"]

    pages |= {
        "/": links("/fair/", "/alias", "/go", "/out", "/1", "/2", "/3", "/4"),
        "/tea-fair/": redirect("/fair/", 301),
        "/fair/": "The fair",
        "/alias": "Another",
        "/go": redirect("/"),
        "/tea-partners": Reply(status=404, body="Cannot GET /tea-partners"),
        "/out": "It is a page now",
    }
    options["urls"] = [site.url(path) for path in ("/", "/tea-fair/", "/tea-partners")]
    changes = Comparison(before.out, crawl("links", **options).out).passages
    assert (
        {each.passage["passage"] for each in changes if each.change != "left"}
        == {each.passage["passage"] for each in changes if each.change == "fixed"}
        == {"/tea-fair/", "/tea-partners", "http://127.0.0.9:1/tea/"}
    )


def test_a_linked_feeds_own_title_is_listed_and_its_items_are_possible(serve, crawl):
    feed = (
        "<rss><channel><title>Tea news</title><item><title>Tea post</title></item></channel></rss>"
    )
    pages = {
        "/": links("/news"),
        "/news": Reply(body=feed, headers={"Content-Type": "application/rss+xml"}),
    }
    site = serve(pages)
    options = {"urls": site.url("/"), "keyword": "tea", "look_in": "all"}
    before = crawl("links", **options)
    passages = read_rows(before.out / "passages.jsonl")
    assert {p["passage"]: p["possible"] for p in passages} == {"Tea news": False, "Tea post": True}
    assert before.summary["verdict"] == "found"

    pages["/news"] = Reply(body=feed.replace("Tea", "Our"), headers=pages["/news"].headers)
    after = crawl("links", **options)
    assert after.summary["verdict"] == "clear"
    assert Comparison(before.out, after.out).fates == {"fixed": 2}


def test_a_feeds_items_are_possible_unless_a_page_shows_them(serve, crawl):
    item = "<item><title>{}</title><link>http://tea.test/</link></item>"
    items = "".join(map(item.format, ["Our tea is here.", "Our tea has gone."]))
    wiki = f"<feed><generator>MediaWiki</generator>{item.format('Old tea')}</feed>"
    pages = {
        "/": "<link rel=alternate type=application/rss+xml href=/rss><p>Our tea is here."
        "<link rel=alternate type=application/atom+xml href=/atom>"
        "<link rel=alternate type=application/atom+xml href=/comments>",
        "/rss": Reply(f"<rss><channel>{items}</channel></rss>", type="application/rss+xml"),
        "/atom": Reply(wiki, type="application/atom+xml"),
    }
    site = serve(pages)
    result = crawl("search", urls=site.url(), keyword="tea", look_in="all", read_extras=True)
    passages = {p["passage"]: p["possible"] for p in read_rows(result.out / "passages.jsonl")}
    assert passages == {"Our tea is here.": False, "Our tea has gone.": True}
    assert result.summary["not_examined"] == {"feed": 2}  # the wiki's items, and the comments
    assert "/comments" not in site.log.paths

    pages["/rss"] = Reply(status=403)
    assert recheck(result) == {"Our tea is here.": "left", "Our tea has gone.": "unknown"}


def recheck(result):
    commands.run("spidersvc", "recheck", result.out, "--out", result.out / "again")
    return {line["passage"]: line["change"] for line in read_csv(result.out / "again/recheck.csv")}


@pytest.mark.parametrize(("spider", "look_in"), [("links", "text"), ("search", "all")])
def test_a_page_that_redirects_at_once_hides_no_match(serve, crawl, browser, spider, look_in):
    pages = {
        "/a": "<p>Tea by meta</p><meta http-equiv=refresh content='0;url=/new'>",
        "/b": "<p>Tea by script</p><script>location.replace('/new')</script>",
        "/c": Reply("<p>Tea by header<p>Tea on both", headers={"Refresh": "0;url=/new"}),
        "/new": Reply("Tea on both", headers={"Refresh": "9;url=/later"}),
    }
    site = serve(pages)
    options = {"urls": [*map(site.url, ("/a", "/b", "/c"))], "keyword": "tea", "look_in": look_in}
    result = crawl(spider, **options)
    assert {p["passage"]: set(p["places"]) for p in read_rows(result.out / "passages.jsonl")} == {
        "Tea by meta": {site.url("/a")},
        "Tea by script": {site.url("/b")},
        "Tea by header": {site.url("/c")},
        "Tea on both": {site.url("/c"), site.url("/new")},
    }
    assert (result.summary["matches"], "/later" in site.log.paths) == (1, spider == "links")
    if spider == "search":
        pages |= {"/b": redirect("/new"), "/new": "The new page"}
        fates = recheck(result)
        assert (fates.pop("Tea by script"), set(fates.values())) == ("fixed", {"left"})
        assert Comparison(result.out, result.out / "again").fates == {"fixed": 1, "left": 3}


def test_another_sites_match_explains_no_possible_passage(serve, crawl):
    holds = serve({"/": "Hello <script>a = 'Tea'; b = 'We sell tea here'</script>"})
    shows = serve({"/": "<p>Tea<p>Yes, we sell tea here."}, host="127.0.0.2")
    summary = crawl("search", urls=[holds.url(), shows.url()], keyword="tea").summary
    assert [site["verdict"] for site in summary["sites"]] == ["unknown", "found"]
    assert (summary["passages"], summary["possible_passages"]) == (2, 2)
