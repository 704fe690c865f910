import openpyxl
import pytest

from spidersvc.protocol.rows import BrokenLink
from spidersvc.results import sheets, workbook
from spidersvc.results.workbook import write_workbook
from tests.results.folders import SITE, page, unread, write


def load(folder):
    return openpyxl.load_workbook(write_workbook(folder))


def table(sheet, *names):
    header, *lines = sheet.values
    return [tuple(line[header.index(name)] for name in names) for line in lines]


def test_the_sheets_of_an_audit(tmp_path):
    rows = [
        page("/", {"tea": 2}),
        page("https://www.site.example/a", {"tea": 1, "milk": 4}),
        page("https://other.example/"),
        unread("https://down.example/", "timeout", detail="No answer.", found_on="/"),
        unread("https://far.example/", "offsite"),
    ]
    link = BrokenLink("https://down.example/", "timeout", None, "No answer.", f"{SITE}/", "-Shop")
    write(tmp_path, rows, keyword=["tea", "milk"], broken=[link])
    book = load(tmp_path)

    assert table(book["Pages"], "Outcome", "Matches", "tea", "milk") == [
        ("ok", 2, 2, 0),
        ("ok", 5, 1, 4),
        ("ok", 0, 0, 0),
        ("timeout", None, None, None),
        ("offsite", None, None, None),
    ]
    assert list(book["Keywords"].values)[1:] == [("tea", 3, 2, 1), ("milk", 4, 1, 1)]
    assert table(book["Sites"], "Site", "Verdict", "Pages read", "Gaps", "tea") == [
        ("site.example", "found", 2, 0, 3),
        ("other.example", "clear", 1, 0, 0),
        ("down.example", "unknown", 0, 1, None),
    ]
    assert table(book["Gaps"], "URL", "Gap") == [("https://down.example/", "timeout")]
    assert table(book["Passages"], "Match", "Passage")[-1] == ("milk", "some milk here")
    assert table(book["Failures"], "Cause", "Found on") == [("No answer.", f"{SITE}/")]
    assert table(book["Broken links"], "Linked from", "Link text") == [(f"{SITE}/", "-Shop")]
    assert book["Pages"]["A2"].hyperlink.target == f"{SITE}/"


def test_a_page_listed_twice_is_counted_once(tmp_path):
    rows = [page("/", {"tea": 2}), page("site.example", {"tea": 2}, final_url="/")]
    write(tmp_path, rows, spider="search")
    book = load(tmp_path)

    assert table(book["Sites"], "Pages read", "tea") == [(1, 2)]
    assert len(table(book["Passages"], "Passage")) == 1
    assert "counted once" in table(book["Pages"], "Note")[1][0]


@pytest.mark.parametrize("text", ["=1+1", "{=1+1}", "<r><t>a</r>", "007", "mailto:a@b", "_x0041_"])
def test_text_stays_text(tmp_path, text):
    write(tmp_path, [page("/", {text: 1}, title=text), unread(text, "bad_url")], keyword=[text])
    book = load(tmp_path)

    for cell in (
        book["Pages"]["B2"],
        book["Pages"]["A3"],
        book["Pages"]["K1"],
        book["Keywords"]["A2"],
    ):
        assert (cell.data_type, cell.hyperlink) == ("s", None)
        assert openpyxl.utils.escape.unescape(cell.value).strip() == text


def test_an_incomplete_job_says_so_first(tmp_path):
    write(tmp_path, [page("/")], pending=[f"/{n}" for n in range(7)])
    book = load(tmp_path)
    _, verdict, complete, gap, note, *_ = book.active.values

    assert verdict[1].startswith("Unknown")
    assert gap[1].startswith("7 URLs were not reached")
    assert table(book["Pages"], "Outcome") == [("ok",), *[("pending",)] * 7]
    assert complete == ("Complete", "NO")
    assert "7 URLs still to do" in note[1]


def test_excel_limits_lose_nothing(tmp_path, monkeypatch):
    monkeypatch.setattr(sheets, "MAX_ROWS", 4)
    monkeypatch.setattr(sheets, "MAX_LINKS", 1)
    monkeypatch.setattr(workbook, "MAX_ZEROS", 3)
    rows = [page("/" + "long" * 1000, title="t" * 40_000), *(page(f"/{n}") for n in range(4))]
    write(tmp_path, rows)
    book = load(tmp_path)

    lines = [line for name in ("Pages", "Pages 2") for line in table(book[name], "URL", "Matches")]
    assert lines == [(row["url"], 0) for row in rows]
    assert 30_000 < len(book["Pages"]["B2"].value) <= 32_767
    assert any("a blank is 0" in text for _, text in book["Summary"].values if text)
