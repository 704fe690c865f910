"""With `look_in=all`, addresses and documents' properties are counted too."""

import pytest

from spidersvc.results.compare.changes import Comparison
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


def test_a_linked_feeds_own_title_is_listed_and_its_items_stay_a_view(serve, crawl):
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
    assert {p["passage"]: p["only_in_views"] for p in passages} == {
        "Tea news": False,
        "Tea post": True,
    }
    assert before.summary["verdict"] == "found"

    pages["/news"] = Reply(body=feed.replace("Tea news", "News"), headers=pages["/news"].headers)
    after = crawl("links", **options)
    assert after.summary["verdict"] == "clear"
    assert Comparison(before.out, after.out).fates == {"fixed": 1}


@pytest.mark.parametrize("spider", ["links", "search"])
def test_a_page_that_redirects_at_once_hides_no_match(serve, crawl, browser, spider):
    pages = {
        "/a": "<title>Tea title</title><meta http-equiv=refresh content='0;url=/new'>",
        "/b": "<p>Tea has moved</p><script>location.replace('/new')</script>",
        "/new": "The new page",
    }
    site = serve(pages)
    result = crawl(spider, urls=[site.url("/a"), site.url("/b")], keyword="tea", look_in="all")
    passages = read_rows(result.out / "passages.jsonl")
    assert {p["passage"]: p["where"] for p in passages} == dict.fromkeys(
        ["Tea title", "Tea has moved"], "page that redirects"
    )
    assert result.summary["verdict"] == "found"
