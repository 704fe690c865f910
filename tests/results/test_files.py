import csv
import io
import json
import re

import orjson
import pytest
from hypothesis import given
from hypothesis import strategies as st

from spidersvc.protocol.errors import BadInput
from spidersvc.protocol.rows import BrokenLink
from spidersvc.protocol.summary import RESULT_FILES
from spidersvc.protocol.text import printable, unguarded
from spidersvc.results.csvfiles import CsvFile
from spidersvc.results.lines import brief_row
from spidersvc.results.opening import read_summary
from tests.results.folders import SITE, page, read_csv, unread, write
from tests.support.commands import read_rows

NOT_WRITTEN = {"approvals.csv", "recheck.csv", "pending.txt", "pages.warc.gz", "pictures.jsonl"}
NOT_FOUND = unread("/gone", "http_error", status=404, seconds=0.5)


def test_every_file_has_every_row_in_order(tmp_path):
    rows = [page("/b", {"tea": 2}), NOT_FOUND, page("/a", {"milk": 1})]
    summary = write(tmp_path, rows, keyword=["tea", "milk", "rum"], xlsx=True)

    assert {path.name for path in tmp_path.iterdir()} == set(RESULT_FILES) - NOT_WRITTEN
    assert read_rows(tmp_path / "results.jsonl") == json.loads(json.dumps(rows))
    assert (tmp_path / "urls.txt").read_text().split() == [row["url"] for row in rows]
    assert [
        (line["count"], line["count: tea"], line["count: milk"], line["count: rum"])
        for line in read_csv(tmp_path / "results.csv")
    ] == [("2", "2", "0", "0"), ("", "", "", ""), ("1", "0", "1", "0")]
    assert read_summary(tmp_path) == summary
    assert summary["outcomes"] == {"ok": 2, "http_error": 1}
    assert summary["keywords"]["rum"] == {"count": 0, "pages": 0}
    assert (summary["elapsed_seconds"], summary["page_seconds"]) == (2, 1)


@pytest.mark.parametrize("keywords", [[], ["tea"], ["url", "title"]])
def test_csv_lines_are_as_wide_as_the_header(tmp_path, keywords):
    write(tmp_path, [page("/", title='Thé, "vert"\r\n茶'), NOT_FOUND], keyword=keywords)
    data = (tmp_path / "results.csv").read_bytes()
    header, *lines = csv.reader(io.StringIO(data.decode("utf-8-sig")))

    assert data.startswith(b"\xef\xbb\xbfurl,")
    assert [len(line) for line in lines] == [len(set(header))] * 2
    assert lines[0][1] == 'Thé, "vert"  茶'


def test_totals_count_a_page_once(tmp_path):
    rows = [
        page("/old", {"tea": 3}, final_url="/new"),
        page("/new", {"tea": 3}),
        page("/new#top", {"tea": 3}),
        page("/other", {"tea": 1}),
    ]
    summary = write(tmp_path, rows, spider="search")

    assert summary["keywords"] == {"tea": {"count": 4, "pages": 2}}
    assert (summary["rows"], summary["pages"], summary["matches"]) == (4, 2, 4)


@pytest.mark.parametrize(
    ("ending", "rows", "fail_on", "code"),
    [
        ("finished", [page("/", {"tea": 1}), NOT_FOUND], [], 0),
        ("finished", [NOT_FOUND], ["broken"], 1),
        ("failed", [page("/")], [], 1),
        ("interrupted", [], [], 3),
        ("interrupted", [page("/", {"tea": 1})], ["match"], 3),
        ("over_budget", [page("/"), unread("/a", "over_budget")], ["match"], 3),
        ("over_budget", [page("/", {"tea": 1})], ["match"], 4),
        ("finished", [page("/"), NOT_FOUND], ["match"], 0),
        ("finished", [page("/"), NOT_FOUND], ["broken"], 4),
        ("finished", [page("/"), unread("/big", "too_large")], ["broken"], 0),
    ],
)
def test_exit_code(tmp_path, ending, rows, fail_on, code):
    summary = write(tmp_path, rows, record={"ending": ending}, fail_on=fail_on)

    assert summary["exit_code"] == code
    assert summary["complete"] == (ending == "finished")
    assert summary["complete"] or summary["notices"][0].startswith("Incomplete")


def test_doubtful_pages_are_counted_and_named(tmp_path):
    rows = [page(f"/app{n}", needs_scripts=True) for n in range(150)]
    rows += [page("/orphan", sitemap_only=True), page("/bare", words=0, detail="No part matches.")]
    sitemaps = [
        {"url": f"{SITE}/map.xml", "urls": 0, "problem": "It is cut short.", "rule": "sitemap"}
    ]
    record = {"sitemaps": sitemaps, "unread_sitemaps": [(0, sitemaps[0])]}
    summary = write(tmp_path, rows, select="main", record=record)

    assert summary["needs_scripts"]["count"] == 150
    assert summary["needs_scripts"]["urls"] == [f"{SITE}/app{n}" for n in range(100)]
    assert summary["sitemap_only"] == {"count": 1, "urls": [f"{SITE}/orphan"]}
    assert summary["nothing_selected"] == {"count": 1, "urls": [f"{SITE}/bare"]}
    assert re.search("main matched nothing.*cut short", " ".join(summary["notices"]))
    assert summary["gaps"] == {"scripts": 150, "sitemap": 1}


def test_broken_links_list_each_page_and_text(tmp_path):
    links = [
        BrokenLink(f"{SITE}/gone", "http_error", 404, None, f"{SITE}/a", "Prices"),
        BrokenLink(f"{SITE}/gone", "http_error", 404, None, f"{SITE}/b", "=1+1"),
        BrokenLink("https://nowhere.example/", "dns", None, "No such host.", f"{SITE}/a", ""),
    ]
    summary = write(tmp_path, [page("/a")], broken=links)

    assert (summary["broken_urls"], summary["broken_links"]) == (2, 3)
    lines = read_csv(tmp_path / "broken-links.csv")
    assert [(line["url"], line["page"]) for line in lines] == [(k.url, k.page) for k in links]
    assert [line["text"] for line in lines] == ["Prices", "'=1+1", ""]


def test_a_failed_write_leaves_the_earlier_files(tmp_path):
    def rows():
        yield page("/new")
        raise OSError(28, "No space left on device")

    write(tmp_path, [page("/old")])
    before = {path.name: path.read_bytes() for path in tmp_path.iterdir()}
    with pytest.raises(OSError, match="No space"):
        write(tmp_path, rows())

    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_leftovers_of_an_earlier_run_are_removed(tmp_path):
    write(tmp_path, [page("/")], xlsx=True)
    (tmp_path / ".results.csv.123.part").touch()
    (tmp_path / ".sheets.123.part" / "sheet").mkdir(parents=True)
    (tmp_path / "notes.txt").touch()
    write(tmp_path, [page("/"), page("/more")])

    names = {path.name for path in tmp_path.iterdir()}
    assert names == {*RESULT_FILES, "notes.txt"} - {"results.xlsx", *NOT_WRITTEN}


@pytest.mark.parametrize(
    ("content", "cause"),
    [('{"format_version": 4}', "version 4"), ("[]", "damaged"), ('{"format_version": 1}', "lacks")],
)
def test_an_unknown_summary_is_refused(tmp_path, content, cause):
    (tmp_path / "summary.json").write_text(content)
    with pytest.raises(BadInput, match=cause):
        read_summary(tmp_path)


@given(st.text("=+-@'\" \t\r\n,;a\xa0", max_size=8))
def test_no_text_becomes_a_formula_and_none_is_lost(text):
    file = io.BytesIO()
    CsvFile(file, ["first", text, "last"])
    line = file.getvalue().decode("utf-8-sig")

    (cells,) = csv.reader([line])
    assert [unguarded(cell) for cell in cells] == ["first", printable(text), "last"]
    assert not cells[1].lstrip().startswith(tuple("=+-@"))
    (with_semicolons,) = csv.reader([line], delimiter=";")
    assert not any(cell.startswith(tuple("=+-@")) for cell in with_semicolons)


def test_a_csv_cell_fits_excel(tmp_path):
    write(tmp_path, [page("/", title="🍵" * 20_000)])
    (line,) = read_csv(tmp_path / "results.csv")

    assert 30_000 < len(line["title"].encode("utf-16-le")) // 2 <= 32_767


LOOKS_LIKE_JSON = st.lists(
    st.sampled_from(["snippets", "highlights", "depth", '"', ",", ":", "{", "}", "[", "]", "\\"]),
    min_size=1,
    max_size=6,
).map("".join)


@given(st.dictionaries(LOOKS_LIKE_JSON, st.integers(1, 9), min_size=1, max_size=5), LOOKS_LIKE_JSON)
def test_a_brief_row_loses_only_the_passages_of_later_keywords(counts, text):
    line = orjson.dumps(
        page("/", counts, title=text, found_on=text, detail="x" * 3000, own={"a": {}, "depth": 1})
    )
    row = orjson.loads(line)
    first = next(iter(counts))

    assert brief_row(line) == {
        **row,
        "snippets": {first: row["snippets"][first]},
        "highlights": {first: row["highlights"][first]},
    }
    assert brief_row(orjson.dumps(row, option=orjson.OPT_SORT_KEYS))["counts"] == counts
