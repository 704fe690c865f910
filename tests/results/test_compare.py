import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from spidersvc.protocol import recheck
from spidersvc.results.compare.changes import Comparison
from spidersvc.results.trend import run_totals, trend_lines
from tests.results.folders import SITE, page, passage, saying, unread, write

HOME = page("/")
TEA = {"tea": 3}


@pytest.fixture
def compare(tmp_path):
    def run(old_rows, new_rows, old=None, new=None, **both):
        write(tmp_path / "old", old_rows, **both, **old or {})
        write(tmp_path / "new", new_rows, **both, **new or {})
        return Comparison(tmp_path / "old", tmp_path / "new")

    return run


def verdicts(comparison):
    return {c.url.removeprefix(SITE): (c.kind, *c.counts()) for c in comparison.changes}


def child(path, counts=TEA, parent="/", **fields):
    return page(path, counts, found_on=parent, **fields)


def test_pages_that_came_went_and_changed(compare):
    old = [HOME, child("/fixed"), child("/unlinked"), child("/deleted"), child("/same")]
    new = [HOME, child("/fixed", {}), child("/fresh", {"tea": 1}), child("/same")]
    comparison = compare(old, [*new, unread("/deleted", "http_error", status=404)])

    assert verdicts(comparison) == {
        "/fixed": ("changed", 3, 0),
        "/fresh": ("added", None, 1),
        "/unlinked": ("removed", 3, None),
        "/deleted": ("removed", 3, None),
    }
    (tea,) = comparison.keywords
    assert (tea.old, tea.new, tea.change, tea.on_added, tea.on_removed) == (12, 4, -8, 1, 6)
    assert (comparison.unchanged, comparison.warnings) == (2, [])


@pytest.mark.parametrize(
    "hub",
    [
        unread("/hub", "http_error", status=503),
        unread("/hub", "http_error", status=403),
        *(unread("/hub", o) for o in ("timeout", "robots", "too_deep", "excluded", "unreadable")),
        unread("/hub", "redirect", final_url="https://elsewhere.example/"),
        child("/hub", {}, needs_scripts=True),
    ],
    ids=lambda row: row["outcome"],
)
def test_an_unread_page_and_those_behind_it_are_unknown(compare, hub):
    whole = [HOME, child("/hub"), child("/a", parent="/hub"), child("/b", parent="/a")]

    dropped = compare(whole, [HOME, hub])
    assert verdicts(dropped) == dict.fromkeys(["/hub", "/a", "/b"], ("unknown", 3, None))
    assert (dropped.keywords[0].change, dropped.keywords[0].unknown_old) == (0, 9)
    risen = compare([HOME, hub], whole)
    assert verdicts(risen) == dict.fromkeys(["/hub", "/a", "/b"], ("unknown", None, 3))


@pytest.mark.parametrize("ending", ["interrupted", "over_budget", "failed"])
def test_what_an_incomplete_run_did_not_reach_is_unknown(compare, ending):
    comparison = compare([HOME, child("/a")], [HOME], new={"record": {"ending": ending}})

    assert verdicts(comparison) == {"/a": ("unknown", 3, None)}
    assert "new run is incomplete" in comparison.warnings[0]


def test_a_page_that_neither_run_read_is_unknown(compare):
    rows = [HOME, unread("/slow", "timeout"), unread("/gone", "http_error", status=404)]
    rows.append(unread("https://partner.example/", "dns", found_on="/", kind="external"))
    assert verdicts(compare(rows, rows, check_external=True)) == {"/slow": ("unknown", None, None)}


def test_a_page_that_has_become_empty_is_no_drop(compare):
    empty = page("/", words=0, title=None)
    assert verdicts(compare([page("/", TEA)], [empty])) == {"/": ("unknown", 3, None)}
    assert not verdicts(compare([empty], [empty]))


def test_a_selector_that_no_longer_matches_is_no_drop(compare):
    bare = page("/", words=0, detail="No part matches.")
    assert verdicts(compare([page("/", TEA)], [bare], select="main")) == {"/": ("unknown", 3, None)}


def test_redirects(compare):
    def leads(path, target):
        return unread(path, "redirect", final_url=target, found_on="/")

    old = [HOME, *map(child, ["/moved", "/merged", "/x", "/y", "/end"]), leads("/via", "/end")]
    new = [HOME, leads("/moved", "/here"), child("/here", {"tea": 1}), leads("/merged", "/")]
    new += [leads("/x", "/login"), leads("/y", "/login"), child("/login", {})]

    assert verdicts(compare(old, [*new, unread("/via", "timeout")])) == {
        "/here": ("moved", 3, 1),
        "/merged": ("removed", 3, None),
        "/x": ("removed", 3, None),
        "/y": ("removed", 3, None),
        "/login": ("added", None, 0),
        "/end": ("unknown", 3, None),
    }


def test_listed_urls_are_matched_by_where_they_lead(compare):
    old = [page("site.example", TEA, final_url="/en/"), page("/a", TEA), page("/dropped", TEA)]
    new = [unread("SITE.example/", "dns"), page("/to-a", TEA, final_url="/a"), page("/a", TEA)]

    assert verdicts(compare(old, new, spider="search")) == {
        "/en/": ("unknown", 3, None),
        "/dropped": ("unknown", 3, None),
    }


@pytest.mark.parametrize(
    ("new", "kind"),
    [
        ({"sitemaps": True}, "removed"),
        ({}, "unknown"),
        (
            {"sitemaps": True, "record": {"sitemaps": [{"url": "m", "urls": 0, "problem": "503"}]}},
            "unknown",
        ),
    ],
)
def test_a_page_from_a_sitemap_went_only_if_the_sitemaps_were_read(compare, new, kind):
    old = [HOME, page("/orphan", TEA, sitemap_only=True)]
    comparison = compare(old, [HOME], old={"sitemaps": True}, new=new)

    assert verdicts(comparison) == {"/orphan": (kind, 3, None)}


def test_keywords_of_one_run_only_are_not_compared(compare):
    comparison = compare(
        [page("/", {"tea": 1, "rum": 5})],
        [page("/", {"tea": 1, "gin": 2})],
        old={"keyword": ["tea", "rum"]},
        new={"keyword": ["tea", "gin"], "match": "word", "skip": "nav"},
    )

    assert comparison.changes == []
    totals = {k.keyword: (k.old, k.new, k.change) for k in comparison.keywords}
    assert totals == {"tea": (1, 1, 0), "rum": (5, None, None), "gin": (None, 2, None)}
    assert "match was substring, now word; skip was not set, now nav" in comparison.warnings[0]
    assert [warning.split()[-1] for warning in comparison.warnings[1:]] == ["rum.", "gin."]


PATHS = st.sampled_from([f"/{letter}" for letter in "abcde"])
FATES = st.sampled_from([0, 1, 2, "timeout", "http_error", "redirect"])
RUNS = st.dictionaries(PATHS, st.tuples(FATES, PATHS)).map(
    lambda plan: [
        page(path, {"tea": fate} if fate else {}, found_on=other)
        if isinstance(fate, int)
        else unread(path, fate, status=404, final_url=other if fate == "redirect" else None)
        for path, (fate, other) in plan.items()
    ]
)


@settings(max_examples=60)
@given(RUNS, RUNS)
def test_every_match_of_both_runs_is_accounted_for(tmp_path_factory, old_rows, new_rows):
    folder = tmp_path_factory.mktemp("runs")
    old, new = write(folder / "old", old_rows), write(folder / "new", new_rows)
    comparison = Comparison(folder / "old", folder / "new")

    (tea,) = comparison.keywords
    assert (tea.old + tea.unknown_old, tea.new + tea.unknown_new) == (
        old["matches"],
        new["matches"],
    )
    read = {row["url"] for row in new_rows if row["outcome"] == "ok"}
    assert all(change.new is None or change.url in read for change in comparison.changes)


@pytest.mark.parametrize(("language", "warnings"), [(None, 0), ("de", 1)])
def test_an_old_summary_and_a_renamed_spider_compare_by_what_they_did(tmp_path, language, warnings):
    write(tmp_path / "old", [HOME])
    write(tmp_path / "new", [HOME], language=language)
    summary = json.loads((tmp_path / "old/summary.json").read_bytes())
    del summary["arguments"]["language"], summary["arguments"]["match"]
    (tmp_path / "old/summary.json").write_text(json.dumps({**summary, "spider": "mine"}))
    found = Comparison(tmp_path / "old", tmp_path / "new").warnings
    assert len(found) == warnings
    assert all(warning.endswith(": language was not set, now de.") for warning in found)


def fates(comparison):
    return {each.passage["passage"]: (each.change, each.note) for each in comparison.passages}


def having(path, *texts):
    return saying(path, *map(passage, texts), found_on=None if path == "/" else "/")


@pytest.mark.parametrize(
    ("old", "new", "gone", "come"),
    [
        ({}, {}, "fixed", "new"),
        ({}, {"skip": "footer"}, "unknown", "unknown"),
        ({}, {"look_in": "all"}, "fixed", "unknown"),
        ({"look_in": "all"}, {}, "unknown", "new"),
        ({"look_in": "html"}, {"look_in": "all"}, "unknown", "unknown"),
        ({}, {"click": True}, "fixed", "unknown"),
        ({"read_images": True}, {}, "unknown", "new"),
        ({}, {"depth": 9}, "fixed", "new"),
    ],
)
def test_a_run_rules_a_passage_out_only_if_it_would_have_found_it(compare, old, new, gone, come):
    found = fates(compare([having("/", "Our tea")], [having("/", "tea is here")], old, new))
    assert (found["Our tea"][0], found["tea is here"][0]) == (gone, come)


@pytest.mark.parametrize("spider", ["search", "links"])
def test_the_passages_of_other_urls_are_unknown(compare, spider):
    old, new = [HOME, having("/a", "Our tea")], [HOME, having("/b", "tea is here")]
    comparison = compare(old, new, new={"urls": [SITE + "/", SITE + "/b"]}, spider=spider)
    assert comparison.fates == {"unknown": 2}


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        (["Posted by tea 3 days ago"], ["Posted by tea 1 week ago"], {"left": 1}),
        (["Posted by tea yesterday"], ["Posted by tea 2 days ago"], {"left": 1}),
        (["tea (999 downloads)"], ["tea (1,001 downloads)"], {"left": 1}),
        (["Ann's tea Shop"], ["Ann’s tea shop"], {"left": 1}),
        (["tea, 3 days", "tea, 4 days"], ["tea, 4 days", "tea, 5 days"], {"left": 2}),
        (["tea, 3 weeks ago", "tea, 4 weeks ago"], ["tea, 1 month ago"], {"left": 1}),
        (["tea report 2019", "tea report 2020"], ["tea report 2020"], {"left": 1, "fixed": 1}),
        (["We sell tea"], ["We buy tea"], {"fixed": 1, "new": 1}),
        (["Since 1952 we sell tea"], ["tea is on floor 2"], {"fixed": 1, "new": 1}),
    ],
)
def test_what_moves_on_without_an_edit_is_left(compare, before, after, expected):
    assert compare([having("/", *before)], [having("/", *after)]).fates == expected


def test_a_passage_that_is_left_says_on_how_many_pages(compare):
    old = [HOME, *(having(f"/{n}", "Our tea") for n in range(5))]
    new = [*old[:2], *(having(f"/{n}") for n in range(1, 5))]
    assert fates(compare(old, new)) == {"Our tea": ("left", "5 → 1 pages")}
    new[-1] = unread("/4", "timeout")
    assert fates(compare(old, new)) == {"Our tea": ("left", "5 → 2 pages, 1 of them unknown")}
    assert fates(compare(old, old[:2], spider="search")) == {"Our tea": ("left", "")}


def trend_of(run):
    """The open passages and the verdict of the one keyword."""
    totals = run_totals(run.folder, run.summary) | {"job": "", "differs_in": []}
    return next(trend_lines([totals]))[4:6]


def test_approving_is_not_fixing_and_leaves_the_open_passages(compare):
    rows = [having("/", "On tea Road", "Our tea")]
    comparison = compare(rows, [having("/", "On tea Road")], new={"approve": ["tea Road"]})
    assert comparison.tally() == {"fixed": 1, "new": 0, "left": 0, "unknown": 0, "approved": 1}
    assert (trend_of(comparison.old), trend_of(comparison.new)) == ((2, "found"), (0, "clear"))


def test_a_passage_that_has_become_possible_is_unknown(compare):
    unseen = page("/", passages=[passage("Our tea")._replace(possible=True)])
    comparison = compare([having("/", "Our tea")], [unseen])
    assert (comparison.fates, trend_of(comparison.new)) == ({"unknown": 1}, (0, "unknown"))


def test_a_recheck_speaks_only_of_its_pages_and_is_never_clear(compare):
    old = [having("/", "Our tea", "tea footer"), having("/a", "tea footer")]
    expected = recheck.packed([("tea", "Our tea", [(4, 7)], "text", "", [SITE + "/"])])
    comparison = compare(old, [HOME], new={"spider": "search", "recheck": expected})
    assert comparison.fates == {"fixed": 1, "unknown": 1}
    assert trend_of(comparison.new) == (0, "unknown")


@pytest.mark.parametrize(
    ("logo", "fate"),
    [
        (page("/l.svg", kind="image"), "fixed"),
        (unread("/l.svg", "timeout", kind="image"), "unknown"),
    ],
)
def test_a_passage_in_a_file_is_fixed_only_if_that_was_read_again(compare, logo, fate):
    home = page("/", unexamined=[("picture", SITE + "/l.svg")])
    comparison = compare([home, saying("/l.svg", passage("Our tea"), kind="image")], [home, logo])
    (tea,) = comparison.keywords
    assert (comparison.fates, tea.change) == ({fate: 1}, -1 if fate == "fixed" else 0)


@pytest.mark.parametrize(
    ("name", "says", "expected"),
    [("/l.svg", [], {"fixed": 1, "left": 1}), ("/l2.svg", ["Our tea"], {"left": 2})],
)
def test_a_logo_and_a_text_of_the_same_words_each_have_a_fate(compare, name, says, expected):
    def site(logo, texts):
        home = page("/", passages=[passage("Our tea")], unexamined=[("picture", SITE + logo)])
        return [home, saying(logo, *map(passage, texts), kind="image")]

    assert compare(site("/l.svg", ["Our tea"]), site(name, says)).fates == expected


def test_a_run_that_read_nothing_shows_nothing_fixed(compare):
    comparison = compare([having("/", "Our tea")], [unread("/", "http_error", status=404)])
    assert (comparison.fates, trend_of(comparison.new)) == ({"unknown": 1}, (None, "unknown"))


def test_the_passages_of_a_job_that_gave_a_host_up_say_so(tmp_path):
    write(tmp_path, [having("/", "Our tea")], record={"ending": "incomplete"})
    assert "Incomplete" in (tmp_path / "passages.csv").read_text().splitlines()[-1]
