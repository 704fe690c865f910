"""Verdicts, gaps and their advice."""

import re

import pytest

from spidersvc.judging.rules import RULES
from spidersvc.protocol.gaps import CAUSES
from spidersvc.results import advice
from spidersvc.results.compare.changes import Comparison
from spidersvc.results.trend import run_totals, trend_lines
from tests.results.folders import SITE, page, passage, read_csv, saying, unread, write
from tests.support.site import Reply, links


def sitemap(rule):
    return 0, {"url": f"{SITE}/map.xml.gz", "urls": 0, "problem": "It failed.", "rule": rule}


ADVICE = {(rule.gap.cause, rule.gap.advice) for rule in RULES.values() if rule.gap}
HOME = page("/")
WALL = unread("/wall", "blocked", status=200, passages=[passage("Log in to tea")])
# Each row, and why it is a gap.
CASES = [
    (HOME, None),
    (page("/scan.pdf", missed="part"), "part"),
    (page("/app", needs_scripts=True), "scripts"),
    *((unread(f"/{o}", o), o) for o in ("blocked", "robots", "too_deep", "timeout", "too_large")),
    *((unread(f"/{o}", o), None) for o in ("excluded", "offsite", "not_text")),
    (unread("no URL", "bad_url"), "bad_url"),
    (unread("http://", "bad_url", found_on="/"), None),
    *((unread(f"/{o}", o), None) for o in ("duplicate", "view", "action")),
    (unread("/gone", "http_error", status=410), None),
    (unread("/ill", "http_error", status=502), "http_error"),
    (unread("/book.epub", "not_text", missed="format"), "format"),
    (unread("/a/a/a/", "over_budget", missed="trap"), "trap"),
    (unread("/logo.PNG?v=2", "too_deep"), None),
    (unread("/wiki/File:Logo.png", "too_deep"), "too_deep"),
    (unread("/show?file=logo.png", "too_deep"), "too_deep"),
    (unread("https://files.zip", "dns"), "dns"),
    (unread("/film", "too_large", status=200, content_type="video/mp4"), None),
    (unread("/about.png", "truncated", status=200, content_type="text/html"), "truncated"),
    (unread("https://far.example/", "timeout", kind="external"), None),
    (unread("/app.js", "http_error", status=500, kind="script"), None),
]


@pytest.mark.parametrize(("row", "cause"), CASES, ids=[row["url"] for row, _ in CASES])
def test_what_a_gap_is(row, cause):
    assert row["gap"] == cause


@pytest.mark.parametrize(
    ("rows", "more", "verdict", "code"),
    [
        ([page("/", {"tea": 1}), unread("/a", "robots")], {}, "found", 4),
        ([HOME, unread("/a", "robots")], {}, "unknown", 3),
        ([HOME, unread("/a", "robots")], {"accept": "robots"}, "clear", 0),
        ([HOME, unread("/a", "http_error", status=404)], {}, "clear", 0),
        ([HOME, {**page("/a"), "count": None, "counts": None}], {}, "unknown", 3),
        ([HOME], {"pending": ["/a.png"], "record": {"ending": "finished"}}, "unknown", 3),
        ([WALL], {}, "found", 4),
        ([HOME, {**WALL, "outcome": "view", "rule": "view", "gap": None}], {}, "clear", 0),
        ([HOME], {"pending": ["/a"]}, "unknown", 3),
        ([HOME], {"record": {"ending": "incomplete", "error": "Damaged."}}, "unknown", 3),
        ([HOME], {"record": {"unread_sitemaps": [sitemap("sitemap")]}}, "unknown", 3),
        ([unread("/", "blocked", status=403)], {}, "unknown", 3),
        ([unread("/", "http_error", status=404)], {}, "unknown", 1),
    ],
)
def test_verdict_and_exit_code(tmp_path, rows, more, verdict, code):
    summary = write(tmp_path, rows, fail_on="match", **more)

    assert (summary["verdict"], summary["exit_code"]) == (verdict, code)
    assert summary["conclusion"].startswith(verdict.title())
    assert [line["verdict"] for line in read_csv(tmp_path / "sites.csv")] == [verdict]


def test_gaps_alone_fail_no_job_and_need_keywords_for_a_verdict(tmp_path):
    summary = write(tmp_path, [HOME, unread("/a", "too_deep")], keyword=[])
    assert (summary["verdict"], summary["gaps"], summary["exit_code"]) == (None, {"too_deep": 1}, 0)


def test_an_outage_is_incomplete_and_not_broken(tmp_path):
    rows = [HOME, unread("/a", "connection", missed="outage")]
    summary = write(tmp_path, rows, fail_on="broken")

    assert (summary["ending"], summary["exit_code"]) == ("incomplete", 3)
    assert summary["gaps"] == {"connection": 1}
    assert "stopped answering" in summary["gap_notes"][0]["what"]


def test_advice_is_in_the_words_of_each_place(tmp_path):
    rows = [HOME, *(unread(f"/{n}", "over_budget") for n in range(2))]
    rows.append(unread("/private", "blocked", status=401))
    budget, login = write(tmp_path, rows, max_pages=1000)["gap_notes"]

    assert budget["what"] == "2 URLs lie beyond the limit of 1,000 per site"
    assert budget["advice"]["command"].startswith("raise --max-pages")
    assert budget["advice"]["scrapy"].startswith("raise -a max_pages")
    assert budget["advice"]["web"] == "raise “Most pages per site”."
    assert login["what"] == "1 URL asks for credentials (401)"
    assert "--header" in login["advice"]["command"]


def test_only_a_local_job_is_told_to_add_an_archive(tmp_path):
    (note,) = write(tmp_path, [HOME, unread("/a", "not_archived")])["gap_notes"]
    places = {place for place, words in note["advice"].items() if "add an archive" in words}
    assert places == {"command", "scrapy"}


def test_every_cause_has_advice_that_names_no_option_in_the_web_page():
    assert set(CAUSES) <= dict(ADVICE).keys()
    for _, template in ADVICE:
        assert not re.search(r"--|-[as] |_|[{`]", advice.in_words(template, "robots", "web"))


def test_a_stopped_job_shows_what_is_missing(tmp_path):
    summary = write(tmp_path, [HOME], pending=["/a", "/logo.png"])

    assert summary["gaps"] == {"pending": 1}
    lines = read_csv(tmp_path / "results.csv")
    assert [(line["outcome"], line["count: tea"]) for line in lines] == [
        ("ok", "0"),
        *[("pending", "")] * 2,
    ]
    assert "ended before" in read_csv(tmp_path / "pages.csv")[1]["note"]


def test_a_pattern_that_matches_nothing_is_named(tmp_path):
    rows = [HOME, unread("/tag/a", "excluded")]
    (notice,) = write(tmp_path, rows, exclude=["/tag/", "/tgs/"])["notices"]
    assert "/tgs/, matched no URL" in notice


def test_each_listed_site_has_its_own_verdict(serve, crawl):
    robots = Reply("Sitemap: /named.xml", headers={"Content-Type": "text/plain"})
    sites = [
        serve({"/": "tea"}),
        serve({"/": Reply(status=401)}),
        serve({"/": "milk"}),  # It has no /sitemap.xml, which was only a guess.
        serve({"/": "milk", "/robots.txt": robots}),
        serve({"/": links("/a"), "/a": links("/b"), "/b": "tea"}),
    ]
    urls = [site.url() for site in sites]
    result = crawl("links", urls=urls, keyword="tea", depth=1, sitemaps=True)

    lines = read_csv(result.out / "sites.csv")
    assert [f"http://{line['site']}/" for line in lines] == urls
    assert [(line["verdict"], line["gaps"], line["count: tea"]) for line in lines] == [
        ("found", "0", "1"),
        ("unknown", "1", ""),
        ("clear", "0", "0"),
        ("unknown", "1", "0"),
        ("unknown", "1", "0"),
    ]
    assert "401" in lines[1]["note"]
    assert result.summary["gaps"] == {"blocked": 1, "sitemap": 1, "too_deep": 1}


@pytest.mark.parametrize(
    ("rule", "remedy"),
    [
        ("empty_no_browser", advice.INSTALL_BROWSER),
        ("empty_failed", "the rows say why"),
        ("empty_off", "--render"),
    ],
)
def test_the_advice_on_scripts_fits_their_cause(tmp_path, rule, remedy):
    summary = write(tmp_path, [unread("/", "needs_scripts", rule=rule)])
    assert remedy in summary["gap_notes"][0]["advice"]["command"]


def test_a_services_client_is_not_told_to_change_a_setting():
    for _, template in ADVICE:
        assert not re.search("-s |--per-host|--timeout", advice.in_words(template, "", "client"))


def test_an_error_page_hides_no_passage_and_adds_no_match(tmp_path):
    footer, own = passage("tea Ltd"), passage("No such tea", prominence=70)
    lost = unread("/lost", "http_error", status=404, depth=1, passages=[footer, own])
    runs = {"old": [lost], "unlinked": [], "edited": [{**lost, "passages": []}]}
    old, *_ = (write(tmp_path / n, [saying("/", footer), *rows]) for n, rows in runs.items())

    assert (old["passages"], old["matches"]) == (2, 1)
    assert "1 match on 1 page, and 1 more passage on pages that are not" in old["conclusion"]
    listed = read_csv(tmp_path / "old" / "passages.csv")
    assert [(p["page"], p["occurrences"]) for p in listed] == [
        (f"{SITE}/", "1"),
        (lost["url"], "1"),
    ]
    assert Comparison(tmp_path / "old", tmp_path / "unlinked").fates == {"left": 1, "unknown": 1}
    assert Comparison(tmp_path / "old", tmp_path / "edited").fates == {"left": 1, "fixed": 1}
    run = run_totals(tmp_path, write(tmp_path, [HOME, lost]))
    assert "found" in next(trend_lines([{**run, "job": "a", "differs_in": []}]))


def test_the_verdict_names_what_was_not_examined_and_what_is_not_there(tmp_path):
    things = [("picture", f"{SITE}/a.png"), ("picture", f"{SITE}/b.svg"), ("form", "search")]
    rows = [
        page("/", unexamined=things, has_scripts=True),
        page("/b.svg", unexamined=things[2:], content_type="image/svg+xml"),
        unread("/a.png", "not_text", found_on="/"),
        unread("/film.mp4", "too_deep", found_on="/"),
        unread("https://far.example/a.pdf", "offsite", found_on="/"),
        unread("https://far.example/", "offsite", found_on="/"),
        unread("/typo", "http_error", status=404, depth=0),
    ]
    rest = "1 picture, 1 video, 1 form, 1 page's scripts, 1 document on another site"
    assert write(tmp_path, rows)["conclusion"] == (
        f"Clear: no match in 1 page and 1 document. Not examined: {rest}. "
        f"Listed, but not there: {SITE}/typo."
    )
    assert read_csv(tmp_path / "sites.csv")[0]["note"] == f"Not examined: {rest}."
    assert [line["page"] for line in read_csv(tmp_path / "not-examined.csv")] == [f"{SITE}/"] * 5


@pytest.mark.parametrize("rows", [[], [unread("/a", "connection", missed="outage")]])
def test_a_sitemap_in_an_outage_leaves_one_gap(tmp_path, rows):
    record = {"unread_sitemaps": [sitemap("outage_connection")]}
    summary = write(tmp_path, [HOME, *rows], record=record)
    assert (summary["gaps"], summary["ending"]) == ({"connection": 1}, "incomplete")
    assert len(summary["sitemap_gaps"]) == 1 - len(rows)
