"""The whole way on a real Wagtail site: audit, approve, edit, check again, and a clear."""

import re

import openpyxl

from tests.results.folders import read_csv
from tests.support.commands import Result, run
from tests.support.real_site import RealSite

BY_HAND = ("/about/trustees/", "/admin/")


def renamed(script):
    """All but the history and the street."""
    script = re.sub(r"(?<!founded as )Northfield(?! Road)", "Riverside", script)
    return re.sub(r"(?<!/news/)northfield(?!':)", "riverside", script)


def test_from_the_first_list_to_a_clear(browser, tmp_path):
    def spidersvc(out, *words):
        process = run("spidersvc", *words, "--out", out, cwd=tmp_path, env=site.env, timeout=600)
        return Result(process, tmp_path / out)

    with RealSite("wagtail", tmp_path / "site") as site:
        audit = "audit", site.url(), "-k", "Northfield", "--fail-on", "match"
        first = spidersvc("first", *audit)
        assert first.code == 4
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
