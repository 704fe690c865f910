import csv
import io
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st
from openpyxl import Workbook

from spidersvc.lists import read_list, with_files_read
from spidersvc.protocol import limits
from spidersvc.protocol.arguments import SearchArguments
from spidersvc.protocol.errors import BadInput

A, B, C = URLS = ["https://a.example/", "https://b.example/é?x=1,2;3", "c.example/page"]
KEYWORDS = ["green tea", "Smith, John", "café"]


def read_urls(*file):
    return list(read_list("urls", *file).entries)


def read_keywords(*file):
    return list(read_list("keywords", *file).entries)


def workbook(**sheets):
    book = Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        sheet.sheet_state = "hidden" if name == "hidden" else "visible"
        for row in rows:
            sheet.append(row)
    return saved(book)


def saved(book):
    book.save(file := io.BytesIO())
    return file.getvalue()


@pytest.mark.parametrize("name", ["list.txt", "list.csv", ""])
@pytest.mark.parametrize(
    "text",
    [
        f"{A}\n{B}\n{C}",
        f"\r\n  {A}\xa0\r\n\r\n\t{B} \r\n{C}\r\n{A}\r\n",
        f"{A}\r{B}\r{C}\r",
        f"URL\n{A}\n{B}\n{C}\n",
        f"Pages to check, March\n\nAddress\n{A}\n{B}\n{C}\n",
        f'"url"\n"{A}"\n"{B}"\n"{C}"\n',
        f'name,url,note\nOne,{A},"two\nlines"\n"Two, too","{B}",\n,,\nThree,{C},x\n',
        f'sep=;\nAudit;;\n\nNr;Seite;Preis\n1;{A};1,5\n2;"{B}";2,5\n3;{C};3,5\n',
        f"{A}\tOne\n{B}\tTwo\n{C}\tThree\n",
        f'{A}\tOne\n"{B}"\n{C}',
        f'1,{A}\n2,"{B}"\n3,{C}\n',
        f'Referrer,URL\n{C},{A}\n{A},"{B}"\n{A},{C}\n',
        f'Site,Full URL,Mail\na.example,{A},a@a.example\nb.example,"{B}",\nc.example,{C},\n',
        f"{A} {B}, {C}",
        f"```text\n{A}\n{B}\n{C}\n```\n",
        f"Page\tAdresse\nNode.js\t{A}\nTwo\t{B}\nThree\t{C}\n",
        f"- {A}\n- {B}\n- {C}\n",
        f"{A},\n{B},\n{C}\n",
    ],
)
def test_url_lists_as_people_save_them(text, name):
    assert read_urls(text.encode(), name) == URLS


@pytest.mark.parametrize(
    ("encoding", "named"),
    [
        ("utf-8-sig", None),
        ("utf-16", None),
        ("utf-16", "windows-1252"),
        ("utf-16-le", "utf-16-le"),
        ("cp1252", "Windows-1252"),
    ],
)
def test_encodings(encoding, named):
    assert read_urls("\r\n".join(URLS).encode(encoding), "a.txt", named) == URLS
    assert read_keywords("\r\n".join([*KEYWORDS, ""]).encode(encoding), "a.txt", named) == KEYWORDS


@pytest.mark.parametrize(
    ("read", "data", "named", "cause"),
    [
        (read_keywords, b"Keyword\n\ntea\n\xa35 off", None, "line 4 .* UTF-8.*windows-1252"),
        (read_keywords, b"\xef\xbb\xbfcaf\xe9\n", None, "line 1 .*UTF-8"),
        (read_urls, b"m\xfcller.example\nb.example", None, "line 1 "),
        (read_urls, b'note;url\n"a\nb";a.example\nc;b.example/\xe9', None, "line 4 "),
        (read_urls, b"\x89PNG\0\0", None, "not text"),
        (read_keywords, b"tea", "klingon", "no known encoding"),
        (read_keywords, b"tea", "base64", "no known encoding"),
    ],
)
def test_an_encoding_is_never_guessed(read, data, named, cause):
    with pytest.raises(BadInput, match=f"a.csv: .*{cause}") as refusal:
        read(data, "a.csv", named)
    assert refusal.value.argument == "list_encoding"


def test_the_encoding_of_other_columns_does_not_matter():
    assert read_urls(f"Société;URL\nCafé;{A}\nThé;{C}".encode("cp1252"), "a.csv") == [A, C]


def test_the_note_says_what_was_read_and_skipped():
    text = "Audit,\n\nKeyword,Hits\ntea,1\n,2\nbun,3\ntea,4\nTotal,10"
    assert read_list("keywords", text.encode(), "a.csv").note() == (
        "Read 2 keywords from a.csv: “tea”, “bun”. Skipped line 1 (“Audit”), "
        "line 3 (“Keyword, Hits”), line 5 (“2”), line 8 (“Total, 10”). Dropped 1 repeat."
    )
    data = workbook(a=[["URL"], [A]], notes=[[f"note {n}"] for n in range(9)])
    note = read_list("urls", data, "a.xlsx").note()
    assert note.startswith("Read 1 URL from a.xlsx. Skipped row 1 of sheet a (“URL”), row 1 of")
    assert note.endswith("(“note 3”) and 5 more.")


def test_commas_belong_to_the_urls_of_a_plain_list():
    urls = ["https://a.example/@1,2", "https://a.example/@3,4"]
    assert read_urls("\n".join(urls).encode(), "a.txt") == urls
    assert read_urls("\n".join(["url", *urls]).encode(), "a.csv") == urls
    assert read_urls(f"{A},One\n{C},Two".encode(), "a.csv") == [A, C]


def test_a_line_that_is_no_url_is_kept_whole():
    lines = ["htp://typo.example", A, "not a url", "https://a.example/my file.pdf"]
    assert read_urls("\n".join(lines).encode(), "a.txt") == lines
    assert read_urls(f"n,url\n1,soon\n2,{A}\n3,to do".encode(), "a.csv") == ["soon", A, "to do"]


def test_urls_in_workbooks():
    data = workbook(
        notes=[["Read me"]],
        pages=[["Audit"], [], ["Nr", "URL"], [1, A], [2, None], [3, B]],
        more=[[C]],
        hidden=[["https://hidden.example"]],
    )
    assert read_urls(data, "a.xlsx") == URLS
    book = Workbook()
    book.active["B2"], book.active["B2"].hyperlink = "Home", A
    assert read_urls(saved(book), "a.xlsx") == [A]


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("green tea\nSmith, John\ncafé", "a.txt"),
        ("\r\n green tea \r\n\r\nSmith, John\t\r\ncafé\r\ncafé", "a.txt"),
        ("Keywords\ngreen tea\nSmith, John\ncafé", "a.txt"),
        ("Spring audit\n\nKeyword\ngreen tea\nSmith, John\ncafé", "a.txt"),
        ("Keyword\tOwner\ngreen tea\tAl\nSmith, John\t\ncafé\tBo", "a.txt"),
        ("green tea\t1\nSmith, John\t2\ncafé\t3", "a.txt"),
        ("green tea\t1200\nSmith, John\ncafé", "a.txt"),
        ("green tea\nSmith, John\ncafé", "a.csv"),
        ('term,n\ngreen tea,1\n"Smith, John",2\ncafé,3', "a.csv"),
        ('green tea,,\n"Smith, John",,\ncafé,,', "a.csv"),
        ('green tea,"Smith, John",café', "a.csv"),
        ('Audit,\n,\nowner,keyword\nAl,green tea\nBo,"Smith, John"\nAl,\n,café', "a.csv"),
        ("Keyword;Hits\ngreen tea;1\nSmith, John;2\ncafé;3\nTotal;6", "a.csv"),
        ("Nr;Begriff\n1;green tea\n2;Smith, John\n3;café", "a.csv"),
    ],
)
def test_keyword_lists_as_people_save_them(text, name):
    assert read_keywords(text.encode(), name) == KEYWORDS


@pytest.mark.parametrize(
    "lines",
    [["Smith, John", "Doe, Jane"], ["word", "term"], ["tea", "keyword"], ['"tea"', "a|b", "#1"]],
)
def test_every_line_of_a_text_file_is_a_keyword(lines):
    assert read_keywords("\n".join(lines).encode(), "a.txt") == lines


@pytest.mark.parametrize("name", ["a.txt", "a.csv"])
@pytest.mark.parametrize(
    ("text", "keywords"),
    [
        ("link building\nsearch terms\nseo", ["link building", "search terms", "seo"]),
        ("link building\n\nkeywords\n\nseo", ["link building", "keywords", "seo"]),
        ("link building\t1\nsearch terms\t2\nseo\t3", ["link building", "search terms", "seo"]),
        ("Word\t12\nExcel\t3", ["Word", "Excel"]),
        ("# Exported: today\nKeyword\nseo", ["seo"]),
        ("Keyword\nWord\nExcel", ["Word", "Excel"]),
        ("Keyword\nkeyword\nseo", ["keyword", "seo"]),
    ],
)
def test_a_line_that_can_be_a_keyword_is_no_heading(text, keywords, name):
    assert read_keywords(text.encode(), name) == keywords


@pytest.mark.parametrize("first", ["intranet/news", "wiki:8080", "/about", f"Home: {A}"])
def test_a_line_that_can_be_a_url_is_no_heading(first):
    assert read_urls(f"Page/URL\n{first}\n{C}".encode(), "a.txt") == [first, C]


def test_keywords_in_workbooks():
    rows = [["Audit"], [], ["Owner", "Search term"], ["Al", "green\ntea"], ["Bo", 2024.0]]
    assert read_keywords(workbook(notes=[["Read me"]], a=rows), "a") == ["green tea", "2024"]
    assert read_keywords(workbook(a=[[None, k] for k in KEYWORDS], b=[]), "a") == KEYWORDS


def other_zip():
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        archive.writestr("word/document.xml", "tea")
    return file.getvalue()


@pytest.mark.parametrize(
    ("read", "data", "cause"),
    [
        (read_urls, b"", "no URLs"),
        (read_urls, b"just\nsome words", "no URLs"),
        (read_urls, f"old,new\n{A},{A}new".encode(), "'old' and 'new' hold URLs"),
        (read_urls, f'url,note\n{A},"open\n{C},x'.encode(), "line 2 .* never closed"),
        (read_urls, b"\xd0\xcf\x11\xe0", "Office"),
        (read_urls, workbook(a=[[A]])[:-40], "damaged"),
        (read_keywords, other_zip(), "not an xlsx"),
        (read_keywords, b"{\\rtf1 tea}", "rich text"),
        (read_keywords, b"Spring audit\nKeyword\ntea", "line 2 .* heading or a keyword"),
        (read_keywords, b"term\ntea", "line 1 .* heading or a keyword"),
        (read_keywords, workbook(a=[["Word"], ["Excel"]]), "row 1 .* heading or a keyword"),
        (read_keywords, b"tea,ask Al\nbun,\ncake,", "headings or a keyword with a note"),
        (read_keywords, b"keyword\n", "no keywords"),
        (read_keywords, b"tea,drink\nbun,food", "heading 'keyword'"),
        (read_keywords, workbook(a=[["tea"]], b=[["bun"]]), "sheets 'a' and 'b'"),
        (read_keywords, b"x" * 1001, "longer than"),
        (read_keywords, b"\n".join(b"k%d" % n for n in range(5001)), "more than the limit"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_refusals_name_the_file_and_the_cause(read, data, cause):
    with pytest.raises(BadInput, match=f"list.csv: .*{cause}") as refusal:
        read(data, "list.csv")
    assert refusal.value.argument == ("urls_file" if read is read_urls else "keywords_file")


def test_files_add_to_the_arguments(tmp_path, monkeypatch):
    (urls := tmp_path / "urls.txt").write_text(f"{A}\n{C}\nnot a url")
    (keywords := tmp_path / "keywords.txt").write_text("tea\n(")
    given = {"urls": C, "keyword": "bun", "urls_file": str(urls), "keywords_file": str(keywords)}
    read = with_files_read(SearchArguments.parse(given))
    assert (read.urls, read.keyword) == ([C, A, "not a url"], ["bun", "tea", "("])
    assert (read.urls_file, read.keywords_file) == (None, None)
    for change, cause in [
        ({"match": "regex"}, "keywords.txt: .*RE2"),
        ({"urls_file": str(tmp_path / "none")}, "No such file"),
        ({"urls_file": str(tmp_path)}, "directory"),
    ]:
        with pytest.raises(BadInput, match=cause):
            with_files_read(SearchArguments.parse(given | change))
    monkeypatch.setattr(limits, "MAX_LIST_BYTES", 10)
    with pytest.raises(BadInput, match="larger than the limit"):
        with_files_read(SearchArguments.parse(given))


@given(
    st.lists(st.tuples(st.text('ab ,;"\n', max_size=6), st.text("ab,;=", max_size=5)), min_size=1),
    st.sampled_from(",;\t"),
    st.booleans(),
)
def test_any_table_with_a_header_gives_its_column(cells, separator, url_first):
    urls = [f"https://a.example/{path}{n}" for n, (_, path) in enumerate(cells)]
    rows = [("note", "url"), *((note, url) for (note, _), url in zip(cells, urls, strict=True))]
    csv.writer(file := io.StringIO(), delimiter=separator).writerows(
        row[::-1] if url_first else row for row in rows
    )
    assert read_urls(file.getvalue().encode(), "a.csv") == urls


def test_the_terminal_says_what_was_read(crawl, serve, tmp_path):
    site = serve({"/": "£5 off"})
    (keywords := tmp_path / "k.csv").write_bytes("Keyword\r\n£5 off\r\n".encode("cp1252"))
    refused = crawl("search", urls=site.url(), keywords_file=keywords)
    assert (refused.code, site.log.visits) == (2, [])
    assert "list_encoding: " in refused.process.stderr
    result = crawl("search", urls=site.url(), keywords_file=keywords, list_encoding="windows-1252")
    assert result.summary["matches"] == 1
    assert "k.csv: “£5 off”. Skipped line 1 (“Keyword”)." in result.process.stderr


def test_a_heading_is_found_below_a_row_that_groups_the_columns():
    rows = [["Details", "Figures"], ["Keyword", "Volume"], ["tea", 12], ["bun", 3]]
    assert read_keywords(workbook(Sheet=rows), "a.xlsx") == ["tea", "bun"]
