"""One command finds every place where a real WordPress site has the old name."""

import csv
import re
from collections import Counter

import pytest

from tests.support.commands import Result, read_rows, run
from tests.support.real_site import RealSite

# The page to edit, and how many places it has.
PLACES = {
    **{f"story-{number}": 1 for number in (3, 60, 110, 118)},
    "story-90": 7,
    **dict.fromkeys(("about", "campaign", "staff", "contact", "team", "brand"), 1),
    **dict.fromkeys(("donate", "seo"), 2),
    **dict.fromkeys(("annual.pdf", "form.docx", "budget.xlsx", "deck.pptx"), 1),
}


def table(path):
    with path.open(encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def name_of(url):
    return re.search(r"([^/]*)/?$", url)[1]


@pytest.mark.long
def test_an_audit_lists_each_place_and_then_what_was_fixed(browser, tmp_path):
    def audit(name, *words):
        words = ["audit", site.url(), "-k", "Northfield", "--out", tmp_path / name, *words]
        return Result(run("spidersvc", *words, env=site.env, timeout=900), tmp_path / name)

    with RealSite("wordpress", tmp_path / "site") as site:
        first = audit("first")
        site.run("week2")
        second = audit("second")

    passages = [p for p in read_rows(first.out / "passages.jsonl") if not p["only_in_views"]]
    (footer,) = [passage for passage in passages if "Registered charity" in passage["passage"]]
    assert footer["pages"] > 120
    found = Counter(
        name_of(passage["page"])
        for passage in passages
        for _ in passage["where"].split(", ")  # One text in two places of a page is one line.
        if passage is not footer
    )
    assert not Counter(PLACES) - found
    assert len(passages) <= 35

    gaps = [name_of(url) for note in first.summary["gap_notes"] for url in note["urls"]]
    assert (first.summary["verdict"], gaps) == ("found", ["board-minutes"])
    broken = {name_of(line["url"]) for line in table(first.out / "broken-links.csv")}
    assert broken == {"gone-page", "missing.pdf", "missing.png", "#no-such-anchor"}

    run("spidersvc", "compare", first.out, second.out)
    changes = Counter(line["change"] for line in table(second.out / "compare-passages.csv"))
    assert (changes["fixed"], changes["new"]) == (1, 0)
