"""Lists from spreadsheets: shown values, links, other programs' files, and our own results."""

import datetime
import io
import shutil
import subprocess

import pytest
import xlsxwriter
from openpyxl import Workbook

from spidersvc.lists import read_list
from spidersvc.protocol.errors import BadInput
from tests.results.folders import SITE, unread, write
from tests.support.site import Reply, links, redirect

SHOWN = {
    "50%": (0.5, "0%"),
    "007": (7, "000"),
    "1 Mar 2024": (datetime.date(2024, 3, 1), "d mmm yyyy"),
    "$19.90": (19.9, '"$"0.00'),
    "1,234.50 €": (1234.5, "#,##0.00\\ [$€-409]"),
    "30:15": (datetime.timedelta(hours=30, minutes=15), "[h]:mm"),
    "15.03.2023": (datetime.date(2023, 3, 15), "dd.mm.yyyy"),
    "4006381333931": (4006381333931, "General"),
    "0.3": (0.1 + 0.2, "General"),
    "Smith, John": ("Smith, John", "General"),
    "café": ("café", "@"),
}
URLS = [f"https://a.example/{path}" for path in ("1?a=1&b=2", "2#/route", "3", "4", "5", "6")]


def entries(kind, path, encoding=None):
    return list(read_list(kind, path.read_bytes(), path.name, encoding).entries)


@pytest.fixture(scope="module")
def books(tmp_path_factory):
    folder = tmp_path_factory.mktemp("books")
    book = Workbook()
    book.active.append(["Keyword", "Owner"])
    for value, code in SHOWN.values():
        book.active.append([value, "Al"])
        book.active.cell(book.active.max_row, 1).number_format = code
    book.save(folder / "keywords.xlsx")

    sheet = (book := Workbook()).active
    for row in (
        ["Page", "Owner", "Path"],
        ["First", "Al"],
        ["https://shown.example/", "Bo"],
        [URLS[2]],
        [f'=HYPERLINK("{URLS[3]}","Fourth, ""new""")'],
        ['=HYPERLINK("https://a.example/" & C6, "Fifth")', None, 5],
        ['=HYPERLINK(CONCATENATE("https://a.example/",$C$7),"Sixth")', None, "6"],
    ):
        sheet.append(row)
    sheet["A2"].hyperlink, sheet["A3"].hyperlink = URLS[:2]
    sheet["B2"].hyperlink = "mailto:al@a.example"
    book.save(folder / "urls.xlsx")
    return folder


def test_a_cell_is_what_excel_shows(books):
    assert entries("keywords", books / "keywords.xlsx") == list(SHOWN)


def test_a_linked_cell_is_its_target(books):
    assert entries("urls", books / "urls.xlsx") == URLS


def test_a_link_that_cannot_be_followed_is_named():
    with xlsxwriter.Workbook(file := io.BytesIO()) as book:
        sheet = book.add_worksheet()
        sheet.write("A1", URLS[0])
        sheet.write_formula("A2", '=HYPERLINK(VLOOKUP(1,D:E,2),"Home")', value="Home")
    with pytest.raises(BadInput, match="cell A2"):
        read_list("urls", file.getvalue(), "a.xlsx")


def test_lists_saved_by_libreoffice(books, tmp_path):
    if not shutil.which("soffice"):
        pytest.skip("LibreOffice is not on PATH")

    def save_as(target, *names):
        profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
        words = ["soffice", profile, "--headless", "--convert-to", target, "--outdir", tmp_path]
        subprocess.run([*words, *(books / name for name in names)], check=True, timeout=120)

    save_as("xlsx", "keywords.xlsx", "urls.xlsx")
    assert entries("keywords", tmp_path / "keywords.xlsx") == list(SHOWN)
    assert entries("urls", tmp_path / "urls.xlsx") == URLS
    # Semicolons, double quotes and windows-1252, as in much of Europe.
    save_as("csv:Text - txt - csv (StarCalc):59,34,1", "keywords.xlsx")
    with pytest.raises(BadInput, match="line 6 "):
        entries("keywords", tmp_path / "keywords.csv")
    assert entries("keywords", tmp_path / "keywords.csv", "windows-1252") == list(SHOWN)


def test_our_own_results_give_the_pages_alone(crawl, serve):
    other = serve({"/": "tea"}, host="127.0.0.2")
    targets = "/a", "/old", "/gone", "/logo.png", other.url(), other.url("/gone")
    site = serve(
        {
            "/": "<title>Tea | Shop; more</title>" + links(*targets),
            "/a": "tea",
            "/old": redirect("/a"),
            "/logo.png": Reply(b"\x89PNG", type="image/png"),
        }
    )
    out = crawl("links", urls=site.url(), keyword="Word", xlsx=True, check_external=True).out
    for name in ("pages.csv", "results.csv", "results.xlsx"):
        assert sorted(entries("urls", out / name)) == [site.url(), site.url("/a")], name
    assert entries("keywords", out / "results.xlsx") == ["Word"]


def test_a_document_that_a_job_without_keywords_left_unread_is_a_page(tmp_path):
    rows = [
        unread("/prices", "not_text", content_type="application/pdf", rule="no_keywords"),
        unread("/logo", "not_text", content_type="image/png"),
        unread("/app", "not_text", content_type="application/x-msi"),
    ]
    write(tmp_path, rows, keyword=[], xlsx=True)
    for name in ("pages.csv", "results.csv", "results.xlsx"):
        assert entries("urls", tmp_path / name) == [f"{SITE}/prices"], name


@pytest.fixture
def samples(outside_data):
    if not (folder := outside_data.parent / "lists").is_dir():
        pytest.skip("there is no folder of sample lists beside SPIDERSVC_TEST_DATA")
    return folder


@pytest.mark.parametrize(
    ("name", "encoding", "expected"),
    [
        ("keywords-windows-1252.csv", "windows-1252", "green tea|£5 off"),
        ("keywords-windows-1251.txt", "windows-1251", "чай|кофе"),
        (
            "keywords-like-a-heading.txt",
            None,
            "link building|meta description|search terms|backlink",
        ),
        ("keywords-formatted.xlsx", None, "50%|007|1 Mar 2024|$19.90|tea"),
        ("urls-linked-and-plain.xlsx", None, "a.html|b.html|k.html|n/4"),
        ("urls-hyperlink-formulas.xlsx", None, "a.html|b.html"),
    ],
)
def test_sample_lists(samples, name, encoding, expected):
    read = entries(kind := name.partition("-")[0], samples / name, encoding)
    assert "|".join(entry.split("/", 3)[-1] for entry in read) == expected
    if encoding:
        with pytest.raises(BadInput, match=r"line \d .*encoding"):
            entries(kind, samples / name)
