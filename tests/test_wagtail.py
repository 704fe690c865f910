"""One default audit of a real Wagtail site lists each place that has the old name, or names it."""

import csv
import re

from tests.support.commands import Result, read_rows, run

# Most places have their ID in the same sentence. These are known by their text.
WITHOUT_ID = {
    "W17": "northfield-summer-fair",
    "W18": "northfield-partners",
    "W29": "northfield-appeal",
}
BEHIND_FORMS, BEHIND_A_PASSWORD = {"W15", "W22"}, {"W23"}


def test_an_audit_lists_31_of_34_places_and_names_the_rest(browser, wagtail, tmp_path):
    words = ["audit", wagtail.url(), "-k", "Northfield", "--out", tmp_path]
    audit = Result(run("spidersvc", *words, env=wagtail.env, timeout=600), tmp_path)

    passages = read_rows(tmp_path / "passages.jsonl")
    shown = " ".join(each["passage"] for each in passages if not each["possible"])
    listed = {*re.findall(r"W\d\d", shown), *(n for n, text in WITHOUT_ID.items() if text in shown)}
    places = set(re.findall(r"^W\d\d", (wagtail.folder / "truth.tsv").read_text(), re.MULTILINE))
    assert len(places) == 34
    assert places - listed == BEHIND_FORMS | BEHIND_A_PASSWORD
    assert len(passages) <= 42
    (logo,) = [each for each in passages if "W12" in each["passage"]]
    assert (logo["file"], logo["occurrences"]) == (wagtail.url("/static/logo.svg"), 1)
    assert logo["pages"] > 20

    summary = audit.summary
    gaps = {url: note["cause"] for note in summary["gap_notes"] for url in note["urls"]}
    assert gaps == {wagtail.url("/about/trustees/"): "blocked", wagtail.url("/admin/"): "robots"}
    with (tmp_path / "not-examined.csv").open(encoding="utf-8-sig") as file:
        things = {line["thing"]: line["kind"] for line in csv.DictReader(file)}
    assert things[wagtail.url("/static/film.mp4")] == "video"
    forms = {name.rpartition(" with ")[2] for name, kind in things.items() if kind == "form"}
    assert forms == {"query", "m"}
    assert re.fullmatch("Found: .* Not examined: 1 video, 2 forms.", summary["conclusion"])
