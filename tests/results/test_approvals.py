"""What approvals cover and what they do not, and the places that are left to edit."""

import json
import re

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from spidersvc.job.finalize import phrase_finder
from spidersvc.judging.approvals import Approvals
from spidersvc.lists import read_approvals
from spidersvc.protocol.approvals import Approval, approvals_in
from spidersvc.protocol.errors import BadInput
from spidersvc.protocol.passages import PagePassage
from spidersvc.results import passages as passage_list
from spidersvc.results.recheck import recheck_arguments
from tests.results.folders import SITE, page, read_csv, saying, unread, write

NAME = "Northfield"
ROAD, MOVED = "We are on Northfield Road.", "Northfield has moved to Northfield Road."


def said(text, where="text", prominence=40, **more):
    spans = [found.span() for found in re.finditer(NAME, text, re.I)]
    return PagePassage(NAME, text, spans, where, len(spans), prominence, **more)


def audit(out, rows, *approvals, **arguments):
    return write(out, rows, keyword=[NAME], approvals=json.dumps(approvals), **arguments)


def lines(out):
    return {(p["passage"], p["approved"], p["pages"]) for p in read_csv(out / "passages.csv")}


@pytest.mark.parametrize(
    ("text", "approval", "arguments", "verdict"),
    [
        (ROAD, {"phrase": "northfield\xa0ROAD"}, {}, "clear"),
        (ROAD, {"phrase": "northfield road"}, {"case_sensitive": True}, "found"),
        ("Œuvre: Northfield’s café", {"phrase": "Northfield's cafe"}, {}, "found"),
        ("ﬁ: Northfield’s café", {"phrase": "Northfield's cafe"}, {"ignore_accents": 1}, "clear"),
        ("Northfield Roadhouse", {"phrase": "Northfield Road"}, {}, "found"),
        (ROAD, {"phrase": "Northfield.*"}, {"match": "regex"}, "found"),
        (MOVED, {"phrase": "Northfield Road"}, {}, "found"),
        (ROAD, {"phrase": "field Road"}, {}, "found"),
        (ROAD, {"phrase": "Northfield Road", "url": "site.example/a/é#top"}, {}, "clear"),
        (ROAD, {"phrase": "Northfield Road", "url": "/a/*"}, {}, "clear"),
        (ROAD, {"phrase": "Northfield Road", "url": f"{SITE}/a/"}, {}, "found"),
        (ROAD, {"phrase": "Northfield Road", "url": f"{SITE}/?/*"}, {}, "found"),
        (ROAD, {"passage": ROAD}, {}, "clear"),
        (ROAD, {"passage": NAME}, {}, "found"),
        (ROAD, {"passage": ROAD, "keyword": "Road"}, {}, "found"),
        ("We are on Northfield […]", {"passage": ROAD}, {}, "clear"),
        (ROAD, {"gap": "possible", "url": "*"}, {}, "found"),
    ],
)
def test_an_approval_covers_only_what_it_says(tmp_path, text, approval, arguments, verdict):
    summary = audit(tmp_path, [saying("/a/%C3%A9", said(text))], approval, **arguments)
    assert summary["verdict"] == summary["sites"][0]["verdict"] == verdict
    assert summary["approved_passages"] == (verdict == "clear") == 1 - summary["passages"]
    assert summary["matches"] == text.count(NAME)


@given(st.lists(st.sampled_from([NAME, "NORTHFIELD", "Road", "Straße", "ﬁne"]), max_size=8))
def test_a_match_stays_open_unless_its_phrase_is_around_it(words):
    arguments = {"approve": [f"{NAME} road"], "match": "word"}
    arguments |= {"case_sensitive": False, "ignore_accents": False}
    approvals = Approvals(approvals_in(arguments), phrase_finder(arguments))
    passage = said(" ".join([*words, NAME, "Road"]))
    outside = [span for span in passage.spans if not passage.text.startswith(" Road", span[1])]
    covering, left = approvals.of_passage(passage, SITE)
    assert (bool(covering), left) == (not outside, outside)


def test_matches_that_are_not_listed_are_not_approved(tmp_path, monkeypatch):
    street = {"phrase": "Northfield Road"}
    cut_short = page("/", {NAME: 2}, passages=[said(ROAD)])
    summary = audit(tmp_path, [cut_short], street)
    assert summary["verdict"] == summary["sites"][0]["verdict"] == "found"
    monkeypatch.setattr(passage_list, "MAX_PASSAGES", 2)
    many = [said(f"{number} Northfield Road") for number in range(3)]
    assert audit(tmp_path, [saying("/", *many)], street)["verdict"] == "found"
    on_a_wall = unread("/gone", "http_error", status=404, passages=many)
    assert audit(tmp_path, [page("/"), on_a_wall], street)["verdict"] == "unknown"


def with_gaps():
    chat, news = "https://chat.example/a.js", f"{SITE}/api/news"
    scripts = {"rule": "scripts_failed", "missed": "scripts", "detail": "It failed."}
    return [
        saying("/", said(ROAD), said("=Northfield; -1"), said(NAME)),
        saying("/history", said(ROAD)),
        page("/app", passages=[said("Ask Northfield.", possible=True, file=f"{SITE}/a.js")]),
        unread("/board*", "blocked", status=403),
        unread("/boardroom", "blocked", status=403),
        page("/chat", needs=[chat], **scripts),
        page("/news", needs=[chat, news], **scripts),
    ]


APPROVED = [
    {"phrase": "Northfield Road", "url": "/history", "reason": "a street"},
    {"phrase": "ask northfield", "reason": "<b>a quote</b>"},
    {"phrase": "Northfield Lane"},
    {"url": f"{SITE}/boardroom", "gap": "blocked", "reason": "read by hand"},
    {"url": f"{SITE}/news", "gap": "blocked"},
    {"url": "https://chat.example/*", "gap": "scripts", "reason": "a widget"},
]


def test_nothing_approved_is_hidden(tmp_path):
    summary = audit(tmp_path, with_gaps(), *APPROVED)
    assert summary["gaps"] == {"blocked": 1, "scripts": 1}
    assert "; 2 passages and 2 gaps are approved." in summary["conclusion"]
    assert {(ROAD, "a street", "1"), (ROAD, "", "1")} < lines(tmp_path)
    assert summary["notices"] == [
        f"2 approvals no longer match anything: “Northfield Lane”, the gap blocked at {SITE}/news."
    ]
    assert all("approve it" in note["advice"]["command"] for note in summary["gap_notes"])
    markdown = (tmp_path / "summary.md").read_text()
    assert all(text in markdown for text in ("a street", "a widget", r"\<b\>a quote\</b\>"))
    assert len(read_approvals((tmp_path / "approvals.csv").read_bytes(), "")) == len(APPROVED)


def test_our_own_files_are_given_back_with_reasons(tmp_path):
    first, second = tmp_path / "first", tmp_path / "second"
    before = audit(first, with_gaps(), *APPROVED, xlsx=True)

    def given_back(name):
        return audit(second, with_gaps(), approvals_file=str(first / name))

    assert given_back("results.xlsx")["conclusion"] == before["conclusion"]
    assert lines(second) == lines(first)

    book = openpyxl.load_workbook(first / "results.xlsx")
    typed = {NAME: "a surname", ROAD: "fixed", f"{SITE}/board*": "by hand"}
    for sheet, column in ((book["Passages"], 2), (book["Gaps"], 0)):
        header, *rows = sheet.rows
        for row in rows:
            row[[cell.value for cell in header].index("Approved")].value = typed.get(
                row[column].value
            )
    book.save(first / "typed.xlsx")
    summary = given_back("typed.xlsx")
    assert summary["gaps"] == {"blocked": 1, "scripts": 2, "possible": 1}
    assert {line for line in lines(second) if line[1]} == {(NAME, "a surname", "1")}

    text = (first / "passages.csv").read_text()
    (first / "typed.csv").write_text(re.sub(r"(?m)(=Northfield; -1.*),,$", r"\1,a formula,", text))
    assert given_back("typed.csv")["approved_passages"] == 3
    for name in ("results.csv", "places.csv"):
        with pytest.raises(BadInput, match="no header"):
            given_back(name)


def test_tables_as_people_save_them():
    table = "Our list\n\nReason;URL;Phrases;Gap\na street;;Northfield Road\n;a.org/b;;Blocked\n"
    assert read_approvals(table.encode("utf-16"), "") == [
        Approval("Northfield Road", reason="a street"),
        Approval(url="https://a.org/b", gap="blocked", reason="no reason given"),
    ]
    assert read_approvals(b"phrase,url,gap,reason\n", "") == []


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        (b"phrase,reason\nNorthfield, Vermont,a town", "line 2: it has more cells"),
        (b"phrase,Seite\nNorthfield,https://a.org/", "column 2 has a URL"),
        (b"phrase,url\nNorthfield,history", "'history' is not a URL"),
        (b"url,gap\n,blocked", "a gap needs its url"),
        (b"url,gap\n/a,locked", "no cause of a gap"),
        (b"phrase,url,gap\n,/a,", "give either a phrase"),
        (b"phrase\nCaf\xe9 Northfield", "another encoding"),
    ],
)
def test_a_line_that_could_cover_more_than_was_meant_is_refused(table, cause):
    with pytest.raises(BadInput, match=cause):
        read_approvals(table, "a.csv")


def test_a_recheck_calls_fixed_only_what_it_saw_gone(tmp_path):
    texts = {f"/{word}": f"Northfield {word}." for word in ("edited", "gone", "down", "kept")}
    texts["/dated"] = "Northfield wrote this 3 days ago."
    old, new = tmp_path / "old", tmp_path / "new"
    summary = audit(old, [page("/"), *(saying(url, said(text)) for url, text in texts.items())])
    arguments = recheck_arguments(old, summary, {})
    assert arguments["urls"] == [SITE + path for path in texts]
    rows = [
        page("/edited"),
        unread("/gone", "http_error", status=404),
        unread("/down", "http_error", status=503),
        saying("/kept", said(texts["/kept"]), said("Northfield again.")),
        saying("/dated", said("Northfield wrote this 4 days ago.")),
    ]
    counts = write(new, rows, "search", **arguments)["recheck"]["counts"]
    assert counts == {"left": 2, "new": 1, "unknown": 1, "fixed": 2}
    assert write(new, list(map(page, texts)), "search", **arguments)["verdict"] == "unknown"

    with pytest.raises(BadInput, match="give it again"):
        recheck_arguments(old, {**summary, "login": "accepted"}, {})
    elsewhere = {**summary, "sites": [{"site": "other.example"}]}
    assert not recheck_arguments(old, elsewhere, {"header": ["X-Key: 1"]})["urls"]


def test_a_place_for_each_edit(tmp_path):
    footer, author = said("© Northfield", "footer", 10), said("By Northfield", "author")
    typed, title = "Run by Northfield.", "Northfield fair"
    rows = [
        saying("/", footer, author, said(title, "heading", 15), said(ROAD, prominence=15)),
        saying("/news/fair/", footer, author, said(title, "heading", 75), said(ROAD)),
        saying("/news/next/", footer, author, said(title, "link", 35), said(typed, prominence=45)),
        saying("/news/page/2/", footer, author, said(ROAD)),
        saying("/shop/tea/", footer, author, said(title, "menu", 10), said(typed)),
        saying("/terms.pdf", said(typed, "page 2", 0), said("1 Northfield Lane")),
    ]
    audit(tmp_path, rows, {"phrase": "Northfield Lane"})
    found = read_csv(tmp_path / "places.csv")
    assert sorted((p["passage"], p["page"].removeprefix(SITE), p["section"]) for p in found) == [
        (author.text, "/", "/"),
        (title, "/news/fair/", "/news/"),
        (typed, "/news/next/", "/news/"),
        (typed, "/shop/tea/", "/shop/"),
        (typed, "/terms.pdf", "/"),
        (ROAD, "/news/fair/", "/news/"),
        (footer.text, "/", "/"),
    ]


def test_a_note_about_the_work_is_no_reason():
    notes = [
        "Fixed by Kim",
        "needs fixing",
        "TODO: Kim",
        "will be replaced",
        "not approved by legal",
    ]
    reasons = ["editorial quote", "not to be changed", "must stay", "no need to change"]
    table = "passage,approved\n" + "".join(f"{each}.,{each}\n" for each in notes + reasons)
    assert [each.reason for each in read_approvals(table.encode(), "")] == reasons


@pytest.mark.parametrize("given", ["/trustees", "/trustees/", SITE + "/trustees"])
def test_a_url_covers_its_page_with_or_without_the_last_slash_and_no_other(given):
    approvals = Approvals([Approval(url=given, passage=ROAD), Approval(url=given, gap="blocked")])
    same = ["/trustees", "/trustees/"]
    for path in [*same, "/trustees/ann", "/trustees//", "/trustees/?p=2", "/trustees-old", "/"]:
        assert bool(approvals.of_passage(said(ROAD), SITE + path)[0]) == (path in same)
        row = {"url": SITE + path, "gap": "blocked", "needs": None}
        assert bool(approvals.of_gap(row)) == (path in same)
