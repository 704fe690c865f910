"""The whole way on a real Wagtail site: audit, approve, edit, check again, and a clear."""

import re

import openpyxl
import pytest

from tests.results.folders import read_csv
from tests.support.commands import Result, read_rows, run
from tests.support.real_site import RealSite

# Most places have their ID in the same sentence. These are known by their text.
WITHOUT_ID = {
    "W17": "northfield-summer-fair",
    "W18": "northfield-partners",
    "W29": "northfield-appeal",
}
BEHIND_FORMS, BEHIND_A_PASSWORD = {"W15", "W22"}, {"W23"}
BY_HAND = ("/about/trustees/", "/admin/")


def renamed(script):
    """All but the history and the street."""
    script = re.sub(r"(?<!founded as )Northfield(?! Road)", "Riverside", script)
    return re.sub(r"(?<!/news/)northfield(?!':)", "riverside", script)


def assert_lists_31_of_34_places_and_names_the_rest(audit, site):
    passages = read_rows(audit.out / "passages.jsonl")
    shown = " ".join(each["passage"] for each in passages if not each["possible"])
    listed = {*re.findall(r"W\d\d", shown), *(n for n, text in WITHOUT_ID.items() if text in shown)}
    places = set(re.findall(r"^W\d\d", (site.folder / "truth.tsv").read_text(), re.MULTILINE))
    assert len(places) == 34
    assert places - listed == BEHIND_FORMS | BEHIND_A_PASSWORD
    assert len(passages) <= 42
    (logo,) = [each for each in passages if "W12" in each["passage"]]
    assert (logo["file"], logo["occurrences"]) == (site.url("/static/logo.svg"), 1)
    assert logo["pages"] > 20

    summary = audit.summary
    gaps = {url: note["cause"] for note in summary["gap_notes"] for url in note["urls"]}
    assert gaps == {site.url("/about/trustees/"): "blocked", site.url("/admin/"): "robots"}
    things = {line["thing"]: line["kind"] for line in read_csv(audit.out / "not-examined.csv")}
    assert things[site.url("/static/film.mp4")] == "video"
    forms = {name.rpartition(" with ")[2] for name, kind in things.items() if kind == "form"}
    assert forms == {"query", "m"}
    assert re.fullmatch("Found: .* Not examined: 1 video, 2 forms.", summary["conclusion"])


@pytest.mark.long
def test_from_the_first_list_to_a_clear(browser, tmp_path):
    def spidersvc(out, *words):
        process = run("spidersvc", *words, "--out", out, cwd=tmp_path, env=site.env, timeout=600)
        return Result(process, tmp_path / out)

    with RealSite("wagtail", tmp_path / "site") as site:
        audit = "audit", site.url(), "-k", "Northfield", "--fail-on", "match"
        first = spidersvc("first", *audit)
        assert first.code == 4
        assert_lists_31_of_34_places_and_names_the_rest(first, site)
        places = [
            (re.findall(r"W\d\d|$", p["passage"])[0], p["section"])
            for p in read_csv(first.out / "places.csv")
        ]
        assert sorted(s for n, s in places if n == "W31") == ["/about/", "/news/", "/services/"]
        assert [n for n, _ in places if n in ("W01", "W12", "W20")] == ["W01", "W12", "W20"]

        book = openpyxl.load_workbook(first.out / "results.xlsx")
        for sheet, text in (("Passages", "founded as"), *(("Gaps", path) for path in BY_HAND)):
            header, *lines = book[sheet].rows
            (line,) = [line for line in lines if text in f"{line[0].value} {line[2].value}"]
            line[[cell.value for cell in header].index("Approved")].value = "seen by Kim"
        book.save(tmp_path / "reviewed.xlsx")
        (tmp_path / "ours.csv").write_text("phrase,reason\nNorthfield Road,a street\n")
        files = "--approvals-file", "reviewed.xlsx", "--approvals-file", "ours.csv"
        signed = spidersvc("signed", "recount", "first", *files).summary
        assert (signed["approved_passages"], signed["approved_gaps"], signed["gaps"]) == (3, 2, {})
        assert signed["passages"] == first.summary["passages"] - 3

        before = spidersvc("before", "recheck", "signed").summary["recheck"]["counts"]
        assert (before["fixed"], before["new"], before["unknown"]) == (0, 0, 0)
        site.edit(renamed)
        after = spidersvc("after", "recheck", "signed").summary
        assert (after["verdict"], after["recheck"]["counts"]["left"]) == ("unknown", 0)
        assert after["recheck"]["counts"]["fixed"] == before["left"] >= signed["passages"]

        last = spidersvc("last", *audit, "--approvals-file", "signed/approvals.csv")
    assert (last.code, last.summary["unused_approvals"]) == (0, [])
    assert re.match(r"Clear: .*; 3 passages and 2 gaps are approved\.", last.summary["conclusion"])
    assert "seen by Kim" in (last.out / "summary.md").read_text()
