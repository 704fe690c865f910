"""passages.csv, pages.csv, and the comparison of passages."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from spidersvc.protocol.summary import COMPARED_FILES
from spidersvc.results import passages
from spidersvc.results.compare.changes import Comparison
from spidersvc.results.compare.output import write_comparison
from tests.results.folders import SITE, page, passage, read_csv, saying, unread, write
from tests.support.commands import read_rows

FOOTER = passage("© The tea shop", where="footer")
NEWS = passage("We sell tea and cake.")


def listed(folder, *names):
    return [tuple(map(line.get, names)) for line in read_csv(folder / "passages.csv")]


def test_a_repeated_passage_is_one_line_that_points_to_its_source(tmp_path):
    rows = [
        saying("/", FOOTER, NEWS),
        saying("/?page=2", FOOTER, passage("We sell tea and […]", prominence=99)),
        saying("/post", FOOTER, NEWS._replace(prominence=9), NEWS._replace(where="title")),
    ]
    summary = write(tmp_path, rows)

    assert listed(tmp_path, "passage", "where", "page", "pages", "occurrences") == [
        (FOOTER.text, "footer", f"{SITE}/", "3", "3"),
        (NEWS.text, "text, title", f"{SITE}/post", "3", "4"),
    ]
    assert (summary["passages"], summary["matches"], summary["notices"]) == (2, 7, [])
    assert read_rows(tmp_path / "passages.jsonl")[0]["urls"] == [row["url"] for row in rows]


def test_views_are_shown_apart_and_duplicates_not_at_all(tmp_path):
    old = passage("It was tea once.", occurrences=2)
    rows = [
        unread("/?oldid=1", "view", passages=[old, NEWS._replace(prominence=99)]),
        unread("/index.html", "duplicate", same_as=f"{SITE}/", passages=[NEWS]),
        saying("/", NEWS),
        unread("/old", "redirect", final_url="/index.html"),
        unread("/a.pdf", "not_text", status=200, content_type="application/pdf"),
        unread("/a.png", "not_text", status=200, content_type="image/png"),
    ]
    summary = write(tmp_path, rows)

    assert listed(tmp_path, "page", "occurrences", "only_in_views") == [
        (f"{SITE}/", "1", "false"),
        (f"{SITE}/?oldid=1", "2", "true"),
    ]
    assert [summary[n] for n in ("matches", "passages", "view_matches", "folded")] == [1, 1, 3, 2]
    assert [(line["url"], line["other_urls"]) for line in read_csv(tmp_path / "pages.csv")] == [
        (f"{SITE}/", f"{SITE}/index.html {SITE}/old"),
        (f"{SITE}/a.pdf", ""),
    ]


def test_a_possible_passage_is_one_gap_and_in_no_count(tmp_path):
    maybe = passage("Free tea", where="script")._replace(possible=True, file=f"{SITE}/a.js")
    rows = [page(path, passages=[maybe]) for path in ("/", "/b")]
    summary = write(tmp_path, rows)

    assert listed(tmp_path, "passage", "pages", "possible", "file") == [
        (maybe.text, "2", "true", maybe.file)
    ]
    assert summary["conclusion"] == "Unknown: no match in 2 pages, but 1 passage is possible."
    assert [summary[n] for n in ("matches", "passages", "possible_passages")] == [0, 0, 1]
    assert (summary["gaps"], summary["sites"][0]["gaps"]) == ({"possible": 1}, 1)
    assert write(tmp_path, rows, accept=["possible"])["verdict"] == "clear"


def test_the_limit_is_for_each_keyword_and_is_said(tmp_path, monkeypatch):
    monkeypatch.setattr(passages, "MAX_PASSAGES", 2)
    many = [passage(f"tea {n}") for n in range(5)]
    summary = write(tmp_path, [saying("/", *many, passage("rum", "rum"))], keyword=["tea", "rum"])

    assert listed(tmp_path, "passage") == [("tea 0",), ("tea 1",), ("rum",)]
    assert summary["unlisted_matches"] == {"tea": 3}
    assert "passages was reached for “tea”" in summary["notices"][0]


SAID = st.builds(
    passage,
    st.sampled_from(["tea", "a tea", "tea for two or more", "tea for two or […]"]),
    where=st.sampled_from(["text", "alt"]),
    occurrences=st.integers(1, 3),
    prominence=st.integers(0, 80),
)


@settings(max_examples=30)
@given(st.lists(st.lists(SAID, max_size=4), max_size=4))
def test_every_occurrence_is_accounted_for(tmp_path_factory, pages):
    out = tmp_path_factory.mktemp("run")
    summary = write(out, [saying(f"/{n}", *said) for n, said in enumerate(pages)])

    lines = read_rows(out / "passages.jsonl")
    assert sum(line["occurrences"] for line in lines) == summary["matches"]
    assert all(line["page"] in line["urls"] for line in lines)
    assert all(passages.matched(line) == "tea" for line in lines)


@pytest.mark.parametrize(
    ("text", "fragment"),
    [
        ("Iced-tea, & more", "Iced%2Dtea%2C%20%26%20more&text=Iced%2Dtea"),
        ("…ong tea is go…", "tea%20is&text=tea"),
        ("(teapot)", "(teapot)&text=teapot"),
        ("tea", "tea"),
        (f"{'x' * 30} {'y' * 30} tea {'z' * 30} end", f"{'y' * 30}%20tea%20{'z' * 30}&text=tea"),
    ],
)
def test_a_link_names_whole_words(text, fragment):
    assert passages.link_to("/a", text, passage(text).spans) == f"/a#:~:text={fragment}"


def test_snippets_name_every_keyword_even_in_a_full_cell(tmp_path):
    words = [f"word{n}" for n in range(200)]
    long = {word: ["x" * 200] * 3 for word in words}
    rows = [page("/", {"word0": 1, "word1": 1}), page("/a", dict.fromkeys(words, 3), snippets=long)]
    write(tmp_path, rows, keyword=words)

    short, full = (line["snippets"] for line in read_csv(tmp_path / "results.csv"))
    assert short == "[word0] some word0 here | [word1] some word1 here"
    assert all(f"[{word}] xxx" in full for word in words)


def fates(tmp_path, old_rows, new_rows, **new):
    """From folders that hold only what `compare` needs."""
    folders = tmp_path / "old", tmp_path / "new"
    write(folders[0], old_rows)
    write(folders[1], new_rows, **new)
    for path in tmp_path.glob("*/*"):
        if path.name not in COMPARED_FILES:
            path.unlink()
    comparison = Comparison(*folders)
    write_comparison(comparison, tmp_path)
    lines = read_csv(tmp_path / "compare-passages.csv")
    data = json.loads(json.dumps(comparison.as_data()))
    assert [each["change"] for each in data["changes"]] == [line["change"] for line in lines]
    return {line["passage"]: line["change"] for line in lines}, comparison


def test_fixed_new_and_left(tmp_path):
    gone, fresh = passage("tea was here"), passage("tea is here")
    old = [saying("/", NEWS, gone), saying("/deleted", gone, found_on="/")]
    new = [saying("/", fresh), saying("/page/2", NEWS, found_on="/")]
    changes, comparison = fates(tmp_path, old, new)

    assert changes == {gone.text: "fixed", fresh.text: "new", NEWS.text: "left"}
    assert comparison.headline().startswith("Passages: 1 fixed, 1 new, 1 left, 0 unknown.")


def test_a_passage_that_went_with_its_page_says_so(tmp_path):
    edited, unlinked = passage("tea was here"), passage("tea was there")
    old = [saying("/", edited), saying("/a", unlinked, found_on="/")]
    comparison = fates(tmp_path, old, [page("/")])[1]
    assert {each.passage["passage"]: each.note for each in comparison.passages} == {
        edited.text: "",
        unlinked.text: "Its page has gone: no link leads to it",
    }


@pytest.mark.parametrize(
    ("now", "more", "change"),
    [
        ([unread("/a", "http_error", status=404)], {}, "fixed"),
        ([unread("/a", "duplicate", same_as=f"{SITE}/")], {}, "fixed"),
        ([unread("/a", "blocked", status=403)], {}, "unknown"),
        ([unread("/a", "robots")], {"accept": "robots"}, "unknown"),
        ([unread("/a", "excluded")], {}, "unknown"),
        ([page("/a", missed="part")], {}, "unknown"),
        ([page("/a", {"tea": 1}, passages=[])], {}, "unknown"),
        ([page("/a")], {"keyword": ["rum"]}, "unknown"),
        ([], {"pending": ["/a"]}, "unknown"),
    ],
)
def test_a_passage_is_fixed_only_if_all_its_pages_are(tmp_path, now, more, change):
    old = [saying("/", NEWS), saying("/a", NEWS, found_on="/")]
    assert fates(tmp_path, old, [page("/"), *now], **more)[0] == {NEWS.text: change}


def test_a_gap_of_both_runs_is_unknown(tmp_path):
    rows = [page("/"), unread("/deep", "too_deep"), page("/scan.pdf", missed="part")]
    _, comparison = fates(tmp_path, rows, rows)

    assert [change.kind for change in comparison.changes] == ["unknown"] * 2
    assert "cannot be called clear" in comparison.warnings[0]
    assert "1 URL lies beyond depth 5" in comparison.warnings[0]
