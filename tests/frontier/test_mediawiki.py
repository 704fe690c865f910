"""The right answer on a real wiki, as a visitor and as its admin."""

import pytest

from tests.support.mediawiki import MediaWiki

PAGES = {"/index.php/Main_Page": 0} | {f"/index.php/Policy_{n}": int(n < 3) for n in range(1, 21)}


@pytest.fixture(scope="module")
def wiki(tmp_path_factory):
    with MediaWiki(tmp_path_factory.mktemp("wiki")) as running:
        yield running


def counts(result, wiki):
    rows = result.by_path(wiki)
    return {path: row["count"] for path, row in rows.items() if row["outcome"] == "ok"}


def test_a_visitor_finds_the_pages_and_little_else(wiki, crawl):
    wiki.set_private(False)
    before = wiki.requests()
    result = crawl("links", urls=wiki.url(), keyword="Northfield")
    assert counts(result, wiki) == PAGES
    assert 21 < wiki.requests() - before <= 150
    assert (result.summary["gaps"], result.summary["view_matches"] > 0) == ({}, True)


def test_a_private_wiki_is_blocked(wiki, crawl):
    wiki.set_private(True)
    result = crawl("links", urls=wiki.url(), keyword="Northfield")
    assert result.by_path(wiki, "outcome")["/"] == "blocked"
    assert (counts(result, wiki), result.summary["verdict"]) == ({}, "unknown")


def test_an_admin_reads_a_private_wiki_and_edits_nothing(wiki, crawl):
    wiki.set_private(False)
    cookies, edits = wiki.log_in(), wiki.edits()
    wiki.set_private(True)
    result = crawl("links", urls=wiki.url(), keyword="Northfield", cookies_file=cookies)
    assert counts(result, wiki) == PAGES
    assert any("rollback" in row["url"] for row in result.rows if row["outcome"] == "action")
    assert (wiki.edits(), result.summary["gaps"]) == (edits, {})
