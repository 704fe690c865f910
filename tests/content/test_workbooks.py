"""Spreadsheets as documents."""

import datetime
import io

import openpyxl
import pytest
import xlsxwriter

from spidersvc.protocol.passages import unpack
from tests.support.documents import UNLABELLED, blocks
from tests.support.reading import read


@pytest.mark.parametrize("date_1904", [False, True])
def test_a_cell_counts_as_it_is_shown(convert, tmp_path, date_1904):
    day = datetime.date(2023, 3, 15)
    cells = {
        "(212) 555-1234": (2125551234, "[<=9999999]###-####;(###) ###-####"),
        "2.68": (2.675, "0.00"),
        "12.3%": (0.1234, "0.0%"),
        "01234": (1234, "00000"),
        "ACME-0012": (12, '"ACME-"0000'),
        "1,234.50 €": (1234.5, "#,##0.00 [$€-407]"),
        "15.03.2023": (day, "dd.mm.yyyy"),
        "15 March 2023": (day, "d mmmm yyyy"),
        "Mittwoch, 15 März": (day, "[$-407]dddd, d mmmm"),
        "3/15/2023": (day, 14),
        "36:00": (1.5, "[h]:mm"),
        "4006381333931": (4006381333931, "General"),
        "TRUE": (True, "General"),
        "007": ("007", "General"),
        "NF-0042": ("0042", '"NF-"@'),
        "two lines": ("two\r\nlines", "General"),
    }
    path = tmp_path / f"shown-{date_1904}.xlsx"
    with xlsxwriter.Workbook(path, {"date_1904": date_1904}) as book:
        sheet = book.add_worksheet("Cells")
        for row, (value, code) in enumerate(cells.values()):
            sheet.write(row, 0, value, book.add_format({"num_format": code}))
    expected = sorted(("sheet Cells", text) for text in ["Cells", *cells])
    for data in (path.read_bytes(), convert(path, "xls"), convert(path, "ods")):
        assert blocks(data) == expected


def test_every_row_of_a_long_sheet_counts(convert, tmp_path):
    with xlsxwriter.Workbook(path := tmp_path / "long.xlsx") as book:
        book.add_worksheet("First").write("A1", "tea")
        sheet = book.add_worksheet("Long")
        sheet.write_column("A1", [f"tea {n}" for n in range(12_000)])
        sheet.write_comment("A1", "tea", {"author": "Tea Lady"})
        sheet.write("B11999", 1234, book.add_format({"num_format": "00000"}))
        sheet.write_url("B12000", "http://127.0.0.1/last", string="link")
        book.add_worksheet("Last").write("A1", "tea")
    for data in (path.read_bytes(), convert(path, "xls")):
        page = read(data, "tea", "shown", "truncated", type=UNLABELLED)
        assert (page.counts, page.unread) == ({"tea": 12_003}, None)
        assert unpack(page.passages)[-1].where == "sheet Last"
        page = read(data, "01234", "1/last", type=UNLABELLED, look_in="all")
        assert page.counts == {"01234": 1, "1/last": 1}


@pytest.mark.parametrize(
    ("formula", "result", "missed"),
    [
        ('="tea "&B1', 0, "part"),
        ('="tea "&B1', "tea 1", None),
        ("=B1+1", 0, None),
        ("=CONCATENATE(B1,C1)", 0, "part"),
    ],
)
def test_a_formula_with_text_and_no_result_is_a_gap(formula, result, missed):
    with xlsxwriter.Workbook(file := io.BytesIO()) as workbook:
        workbook.add_worksheet().write_formula("A1", formula, None, result)
    assert bool(read(file.getvalue(), "tea", type=UNLABELLED).unread) == bool(missed)


def test_a_sheet_that_is_mostly_one_column_of_sentences_still_has_cells():
    sentence = "A sentence that is long enough to pass for prose"
    with xlsxwriter.Workbook(file := io.BytesIO()) as book:
        sheet = book.add_worksheet("S")
        sheet.write_column("A1", [sentence] * 9)
        sheet.write_row("A10", ["green", "tea", 7], code := book.add_format({"num_format": "000"}))
        sheet.write_column("A11", [""] * 11_000, code)  # Empty cells do not make it a long sheet.
    assert {text for _, text in blocks(file.getvalue())} == {"S", sentence, "green", "tea", "007"}


def test_a_date_that_is_written_out():
    book = openpyxl.Workbook(iso_dates=True)
    book.active["A1"] = datetime.date(2024, 3, 15)
    book.active["A1"].number_format = "d mmmm yyyy"
    book.save(file := io.BytesIO())
    assert ("sheet Sheet", "15 March 2024") in blocks(file.getvalue())


def test_each_text_of_a_chart_counts_once(convert, tmp_path):
    with xlsxwriter.Workbook(path := tmp_path / "chart.xlsx") as book:
        sheet, chart = book.add_worksheet("S"), book.add_chart({"type": "column"})
        sheet.write_row("A1", ["Spring", 1, 2])
        for column in "BC":
            chart.add_series(
                {"categories": "=S!$A$1:$A$1", "values": f"=S!${column}$1:${column}$1"}
            )
        chart.set_title({"name": "Sales"})
        chart.set_y_axis({"name": "Tonnes"})
        sheet.insert_chart("A3", chart)

    def texts(data):
        return [text for where, text in blocks(data) if where == "chart"]

    assert texts(path.read_bytes()) == ["Sales", "Spring", "Tonnes"]
    assert read(convert(path, "xls"), "Tonnes", type=UNLABELLED).unread


def test_choices_prompts_buttons_and_the_dates_of_an_axis(convert, tmp_path):
    with xlsxwriter.Workbook(path := tmp_path / "form.xlsx") as book:
        sheet, chart = book.add_worksheet("S"), book.add_chart({"type": "line"})
        rule = {"validate": "list", "source": ["green", "black"], "input_message": "Choose"}
        sheet.data_validation("C1", rule)
        sheet.insert_button("C3", {"caption": "Brew & pour"})
        sheet.write_row("A1", [45000, 1], book.add_format({"num_format": "yyyy-mm"}))
        chart.add_series({"categories": "=S!$A$1:$A$1", "values": "=S!$B$1:$B$1"})
        chart.set_x_axis({"date_axis": True, "num_format": "mmm yyyy"})
        sheet.insert_chart("A9", chart)
    words = ["black", "Choose", "Brew & pour"]
    assert read(path.read_bytes(), *words, type=UNLABELLED).counts == dict.fromkeys(words, 1)
    assert read(convert(path, "ods"), *words[:2], type=UNLABELLED).counts == {
        "black": 1,
        "Choose": 1,
    }
    assert ("chart", "Mar 2023") in blocks(path.read_bytes())
