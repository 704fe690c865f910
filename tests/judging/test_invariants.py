"""What holds whatever the rules say: no false `clear`, no hidden match, and one set of rows."""

import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from spidersvc.evidence.fetch import Answer, Asked, Evidence, Failure
from spidersvc.evidence.page import PageContent
from spidersvc.evidence.rendering import FailedRequest, Rendering
from spidersvc.journal.evidence import pack, unpack
from spidersvc.judging.page import judge
from spidersvc.judging.rows import row_of
from spidersvc.judging.rules import RULES, Judgement
from spidersvc.protocol.gaps import CAUSES
from tests.results.folders import page, passage, write
from tests.support.commands import read_rows, without_times
from tests.support.faults import STAGES
from tests.support.frontier import last_of_each
from tests.support.reading import read
from tests.support.site import Reply, links

URL = "https://site.example/a"
FORM = "<form><input name=u><input type=password></form>"
PAGES = ["tea", "", f"tea {FORM}", "<div id=app></div><script></script>"]
FAILED = FailedRequest(f"{URL}.json", "data", True, 500, "")
EVIDENCE = st.tuples(
    st.just(Asked(URL)),
    st.sampled_from([Answer(URL, status) for status in (None, 200, 304, 403, 404, 500)]),
    st.sampled_from([None, *(Failure(kind, "") for kind in ("timeout", "interrupted", "?"))]),
    st.none(),
    st.sampled_from([None, *(read(html, "tea", url=URL) for html in PAGES)]),
    st.sampled_from(
        [None, Rendering(True), Rendering(False, "no_browser"), Rendering(True, failures=[FAILED])]
    ),
).map(lambda parts: Evidence(*parts))


@given(EVIDENCE)
def test_a_url_is_a_gap_unless_it_was_read_or_is_not_there(evidence):
    row = row_of(URL, judge(evidence), evidence)
    rendering, status = evidence.rendering or Rendering(), evidence.answer.status or 200
    is_whole = not (evidence.failure or rendering.trouble or rendering.failures)
    assert row["gap"] or (evidence.page and status == 200 and is_whole) or status == 404
    assert row["gap"] or row["count"] is not None or row["rule"] == "not_there"
    assert judge(unpack(pack(evidence))) == judge(evidence)


def test_every_gap_has_a_cause_that_users_can_name():
    assert {rule.gap.cause for rule in RULES.values() if rule.gap} == set(CAUSES)


# The pages of these have rows of their own, or are listed apart.
APART = ("duplicate", "view")


@given(st.sampled_from([name for name in RULES if RULES[name].outcome not in APART]))
def test_no_rule_hides_a_match(tmp_path_factory, rule):
    evidence = Evidence(Asked(URL), Answer(URL, 200), page=PageContent(counts={"tea": 1}))
    row = {**row_of(URL, Judgement(rule), evidence), "passages": [passage("Our tea.")]}
    if rule != "pending":  # That is the rule of a URL without a row.
        summary = write(out := tmp_path_factory.mktemp("out"), [page("/"), row], accept=CAUSES)
        assert summary["verdict"] == "found"
        assert [each["urls"] for each in read_rows(out / "passages.jsonl")] == [[URL]]


def test_a_fault_at_any_stage_leaves_a_gap_and_retry_fills_it(serve, crawl, tmp_path):
    """Each site has its one match on a page that meets one fault. Others cannot make up for it."""
    pick, sites = random.Random(21), {}
    for number, stage in enumerate(STAGES, 1):
        paths = pick.sample(["/a", "/b", "/c", f"/fails-in-{stage}"], 4)
        pages = {"/": links(*paths), f"/fails-in-{stage}": "tea", "*": "milk"}
        sites[stage] = serve(pages, host=f"127.0.0.{number}")
    settings = {"ADDONS": '{"tests.support.faults.Faults": 0}'}
    urls, feed = [site.url() for site in sites.values()], tmp_path / "feed.jsonl"
    result = crawl(
        "links", "-o", feed, urls=urls, keyword="tea", settings=settings, env={"PYTHONPATH": "."}
    )
    verdicts = dict(zip(STAGES, (site["verdict"] for site in result.summary["sites"]), strict=True))
    # What was counted before a fault stays.
    assert verdicts == {stage: "found" if STAGES[stage] else "unknown" for stage in STAGES}
    assert [site["gaps"] for site in result.summary["sites"]] == [1] * len(STAGES)
    assert last_of_each(read_rows(feed)) == result.rows

    retried = crawl("links", retry=True, out=result.out).summary
    assert (retried["matches"], retried["gaps"]) == (len(STAGES), {})


def test_a_fault_in_the_journal_fails_the_job(serve, crawl):
    site = serve({"/": links("/fails-in-journal"), "*": "tea"})
    settings = {"ADDONS": '{"tests.support.faults.Faults": 0}'}
    result = crawl(
        "links", urls=site.url(), keyword="tea", settings=settings, env={"PYTHONPATH": "."}
    )
    assert (result.code, (result.out / "summary.json").exists()) == (1, False)


@pytest.mark.parametrize("spider", ["search", "links"])
def test_walls_and_error_pages_have_passages_and_feeds_agree(serve, crawl, tmp_path, spider):
    members = [f"/story{number}" for number in range(12)]
    menu = f"<nav>{links('/', '/report', '/gone', *members)}</nav>"
    site = serve(
        {
            "/": f"Welcome{menu}",
            "/report": f"<h1>Log in to Northfield</h1>{FORM}",
            "/gone": Reply("<p>Northfield has no such page.", 404),
            "*": f"<title>Members</title>{menu}This page is only for those who have joined us.",
        }
    )
    paths = ["/", "/report", "/gone", *members] if spider == "search" else ["/"]
    feed = tmp_path / "feed.jsonl"
    result = crawl(spider, "-o", feed, urls=[*map(site.url, paths)], keyword="Northfield")
    passages = {each["passage"] for each in read_rows(result.out / "passages.jsonl")}
    assert passages == {"Log in to Northfield", "Northfield has no such page."}
    assert (result.summary["verdict"], result.summary["gaps"]) == ("found", {"blocked": 13})
    fed = {row["url"]: row for row in without_times(read_rows(feed))}
    assert fed == {row["url"]: row for row in without_times(result.rows)}


def test_gates_a_template_and_an_outage(serve, crawl, browser):
    consent = "<form method=post><button>Jatka</button></form><a href=/privacy>Lisää</a>"
    fill = "<script>a.href = '/goods/pot'</script>"
    answers = iter(["Welcome" + links(*(f"/{number}" for number in range(9)))])
    sites = [
        {"/": Reply(status=302, headers={"Location": "/ok"}), "/ok": consent, "/privacy": "None."},
        {"/": "<h1>Are you 18?</h1><button>Yes</button> <button>No</button>"},
        {"/": "<a id=a href='/goods/{{item.slug}}'>Our pot</a> is new" + fill, "/goods/pot": "Pot"},
        {"*": lambda _: next(answers, Reply(status=502))},
    ]
    urls = [serve(pages, host=f"127.0.0.{n}").url() for n, pages in enumerate(sites, 1)]
    summary = crawl("audit", urls=urls, keyword="tea", settings={"OUTAGE_WAIT": 1}).summary
    assert [site["verdict"] for site in summary["sites"]] == [
        "unknown",
        "unknown",
        "clear",
        "unknown",
    ]
    assert (summary["gaps"], summary["broken_links"]) == ({"blocked": 3, "http_error": 9}, 0)
    assert any("record" in note["advice"]["command"] for note in summary["gap_notes"])
