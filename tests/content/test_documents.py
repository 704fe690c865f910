import io
from email.message import EmailMessage
from pathlib import Path

import olefile
import pytest
import xlsxwriter

from spidersvc.content.criteria import Criteria
from spidersvc.content.errors import NotText, UnknownFormat, Unreadable
from spidersvc.content.formats import why_unwanted
from tests.support.documents import UNLABELLED, blocks, docx, relations, run, zipped
from tests.support.reading import read
from tests.support.site import Reply

RULES = Criteria(("tea",))
SCRIPTS = "Müller чай 緑茶 😀"
LETTER = {
    "heading": ["Heading tea"],
    "text": [
        *("Split tea", SCRIPTS, "Noted twice", "Boxed tea", "Shaped tea", "Linked tea"),
        *("Tabbed tea two lines", "green", "tea cell", "Listed tea"),
    ],
    "footnote": ["Footnote tea", "Endnote tea"],
    "comment": ["Remark tea"],
    "header": ["Top tea"],
    "footer": ["Bottom tea"],
}
BUDGET = {
    "sheet Budget": [
        *("Budget", "Boxed tea", "green", "Split tea", "12345", "Formula tea"),
        *["Repeated tea"] * 4,
    ],
    "sheet Budget, comment": ["Remark tea"],
    "sheet Old tea": ["Old tea", SCRIPTS],
}
SHEET_MARGINS = {
    f"sheet {sheet}, {margin}": LETTER[margin]
    for sheet in ("Budget", "Old tea")
    for margin in ("header", "footer")
}
DECK = {
    "slide 1": ["Title tea"],
    "slide 2": [SCRIPTS, "Grouped tea", "x"],
    "slide 2, comment": ["Remark tea"],
    "slide 3": ["Split tea", "green", "tea cell"],
    "slide master": ["Master tea"],
}
EXPECTED = {
    **dict.fromkeys(("letter.docx", "letter.doc", "letter.odt"), LETTER),
    "letter.rtf": {**LETTER, "heading": [], "text": LETTER["heading"] + LETTER["text"]},
    "budget.xlsx": BUDGET | SHEET_MARGINS,
    "budget.xls": BUDGET | {"sheet Budget": [t for t in BUDGET["sheet Budget"] if "Box" not in t]},
    "budget.ods": BUDGET | {margin: LETTER[margin] for margin in ("header", "footer")},
    **dict.fromkeys(("deck.pptx", "deck.odp"), DECK | {"slide 3, notes": ["Spoken tea"]}),
    "deck.ppt": DECK | {"slide 2, comment": []},
}
PASSED_OVER = {
    "budget.xls": ["Boxed", "Top tea", "Bottom"],
    "deck.ppt": ["Remark", "Spoken"],
    "letter.doc": ["Deleted"],
}


@pytest.fixture(params=EXPECTED)
def saved(request, convert):
    stem, extension = request.param.split(".")
    [source] = (Path(__file__).parent / "documents").glob(f"{stem}.*")
    return request.param, convert(source, extension)


def test_all_text_of_what_libreoffice_saved_and_nothing_else(saved):
    name, data = saved
    assert why_unwanted(RULES, UNLABELLED, data[:1024]) is None
    assert blocks(data) == sorted(
        (w, text) for w, texts in EXPECTED[name].items() for text in texts
    )
    assert ("title", "Named tea") in blocks(data, look_in="all")
    for word in ("Split", "Müller", "чай", "Repeated", "Master", "Linked", "target", "absent"):
        assert not read(data, word, type=UNLABELLED).unread, word
    for word in PASSED_OVER.get(name, ()):
        assert "old format" in read(data, word, type=UNLABELLED, match="word").unread


def test_a_document_that_is_cut_short_is_unreadable(saved):
    data = saved[1]
    with pytest.raises(Unreadable, match="damaged"):
        read(data[: len(data) // 2], "tea", type=UNLABELLED)


@pytest.mark.parametrize(
    ("inside", "expected"),
    [
        (f"<w:sdt><w:sdtContent>{run('e')}</w:sdtContent></w:sdt>", "tea"),
        (f"<w:smartTag>{run('e')}</w:smartTag>", "tea"),
        (f"<w:ins>{run('e')}</w:ins><w:del><w:r><w:delText>x</w:delText></w:r></w:del>", "tea"),
        (f"<w:fldSimple w:instr='AUTHOR'>{run('e')}</w:fldSimple>", "tea"),
        (f"<w:r><w:softHyphen/></w:r><w:proofErr w:type='spellStart'/>{run('e')}", "tea"),
        (f"<w:r><w:ruby><w:rt>{run('x')}</w:rt><w:rubyBase>{run('e')}</w:rubyBase></w:ruby></w:r>",
         "tea"),
        ("<w:r><w:noBreakHyphen/></w:r>", "t-a"),
        ("<f xmlns='x:/math'><num><t>1</t></num><den><t>2</t></den></f>", "t 1 2 a"),
        ('<w:r><w:ptab w:alignment="right"/></w:r>', "t a"),
        ('<w:r><w:sym w:font="Symbol" w:char="F0D2"/></w:r>', "t®a"),
        ('<w:r><w:sym w:font="Wingdings" w:char="F04A"/></w:r>', "t a"),
        ("<w:r><w:instrText> MACROBUTTON NoMacro [e] </w:instrText></w:r>", "[e]"),
        ('<w:r><w:pict><v:shape><v:textpath string="e"/></v:shape></w:pict></w:r>', "t e a"),
    ],
)  # fmt: skip
def test_what_word_puts_inside_a_word(inside, expected):
    data = docx(f"<w:p>{run('t')}{inside}{run('a')}</w:p>")
    assert read(data, expected, type=UNLABELLED).counts == {expected: 1}


def test_a_drop_cap_is_part_of_its_word():
    cap = f'<w:p><w:pPr><w:framePr w:dropCap="drop" w:lines="3"/></w:pPr>{run("T")}</w:p>'
    rest = f'<w:p w:rsidR="1"><w:pPr><w:keepNext/></w:pPr>{run("ea")}</w:p><w:p>{run("s")}</w:p>'
    assert blocks(docx(cap + rest)) == [("text", "Tea"), ("text", "s")]


def test_a_macro_button_in_two_runs_brings_no_markup_into_the_text():
    piece = '<w:r><w:instrText xml:space="preserve">{}</w:instrText></w:r>'.format
    body = f"<w:p>{run('tea')}{piece('MACROBUTTON No')}{piece('Macro')}</w:p>"
    assert blocks(docx(body)) == [("text", "tea")]


def test_a_content_control_is_part_of_its_line():
    line = "<p>t<content-control><list-item value='x'/>e</content-control>a</p>"
    content = f"<d><body><text>{line}</text></body></d>"
    assert blocks(zipped({"content.xml": content})) == [("text", "tea")]


@pytest.mark.parametrize("label", ["application/msword", "message/rfc822", UNLABELLED])
def test_a_page_that_was_exported_for_word_as_mime(label):
    message = EmailMessage()
    message.set_content("<p title=tea>" + "thé green tea " * 30, "html", cte="quoted-printable")
    message.add_related(b"tea", "image", "png")
    data = message.as_bytes()
    assert why_unwanted(RULES, label, data[:1024]) is None
    assert read(data, "thé green tea", "tea", type=label).counts == {"thé green tea": 30, "tea": 30}
    with pytest.raises(Unreadable, match="damaged"):
        read(data[:600], "tea", type=label)


def test_word_s_xml_is_counted_as_it_is_and_is_a_gap():
    data = '<?xml version="1.0"?><?mso-application progid="Word.Document"?><w:t>tea</w:t>'
    page = read(data, "tea", type="application/msword")
    assert (page.counts, bool(page.unread)) == ({"tea": 1}, True)


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        (rb"\ansicpg1251 \'f7\'e0\'e9", "чай"),
        (rb"{\fonttbl{\f1\fcharset128 Mincho;}}{\f1 \'92\'83\'95\\}", "茶表"),
        (rb"\uc2\u33590\'92\'83 a\{b", "茶 a{b"),
        (b"te\r\na{\\pict\\bin2 }}}{\\*\\bkmkstart x}", "tea"),
    ],
)
def test_rtf(source, expected):
    assert blocks(rb"{\rtf1" + source + b"}") == [("text", expected)]


def test_an_embedded_file_is_a_gap():
    others = {"word/_rels/document.xml.rels": relations(package="old.xlsx"), "word/old.xlsx": ""}
    page = read(docx(f"<w:p>{run('tea')}</w:p>", **others), "tea", type=UNLABELLED)
    assert (page.counts, bool(page.unread)) == ({"tea": 1}, True)


def test_a_file_that_is_embedded_in_an_old_deck_is_a_gap(convert):
    buffer = io.BytesIO(convert(Path(__file__).parent / "documents/deck.fodp", "ppt"))
    file = olefile.OleFileIO(buffer, write_mode=True)
    stream = file.openstream("PowerPoint Document").read()
    # The record of the comment becomes that of a file.
    file.write_stream("PowerPoint Document", stream.replace(b"\x0f\0\xe0\x2e", b"\x10\0\x11\x10"))
    assert "embedded" in read(buffer.getvalue(), "absent", type=UNLABELLED).unread


@pytest.mark.parametrize("extension", ["docx", "doc", "odt", "rtf"])
def test_rare_parts_of_a_text_are_counted_or_are_a_gap(convert, extension):
    data = convert(Path(__file__).parent / "documents/rare.fodt", extension)
    for keyword in ("Initial", "漢字", "Chosen", "Clause", "clause 1"):
        page = read(data, keyword, type=UNLABELLED, match="word")
        assert page.counts or page.unread, keyword
    assert extension == "rtf" or not read(data, "santa clause", type=UNLABELLED).unread


def test_what_cannot_be_read_says_why():
    laughs = "".join(f"<!ENTITY a{n + 1} '{f'&a{n};' * 10}'>" for n in range(10))
    cell = "<table-cell number-columns-repeated='99999'><p>tea</p></table-cell>"
    row = f"<d><body><s><table-row number-rows-repeated='99999'>{cell}</table-row></s></body></d>"
    for data, cause in [
        (docx(" " * (257 << 20)), "unpacks to more than"),
        (docx(f"<w:p>{run('tea')}</w:tbl>"), "damaged"),
        (zipped({"content.xml": f"<!DOCTYPE d [<!ENTITY a0 'a'>{laughs}]><d>&a10;</d>"}),
         "damaged"),
        (zipped({"content.xml": row}), "more than 100,000,000 characters"),
        (zipped({"content.xml": "", "META-INF/manifest.xml": "<encryption-data/>"}), "password"),
        (b"\0\1\2 not a document", "damaged"),
    ]:  # fmt: skip
        with pytest.raises(Unreadable, match=cause):
            read(data, "tea", type="application/msword")


@pytest.mark.parametrize("label", [UNLABELLED, "application/zip"])
def test_a_plain_archive_is_not_downloaded_and_is_no_gap(label):
    head = zipped({"notes.txt": "tea", "report.docx": docx("")})[:1024]
    assert why_unwanted(RULES, label, head).kind == "not_text"


def test_a_document_is_not_downloaded_without_keywords():
    assert why_unwanted(Criteria(), UNLABELLED, docx("")).kind == "no_keywords"


@pytest.mark.parametrize(
    ("label", "head"),
    [
        (UNLABELLED, b"\xffWPC\0"),
        (UNLABELLED, zipped({"Index/Document.iwa": "x"})),
        ("application/epub+zip", zipped({"a": "x"})),
        ("application/vnd.apple.keynote", b"\0"),
    ],
)
def test_a_format_that_we_cannot_read_is_a_gap(label, head):
    assert why_unwanted(RULES, label, head).kind == "format"
    assert why_unwanted(Criteria(), label, head).kind == "no_keywords"


def test_a_zip_that_only_begins_like_a_document():
    with pytest.raises(UnknownFormat):
        read(zipped({"_rels/.rels": relations(), "Pages/1.fpage": ""}), "tea", type=UNLABELLED)
    with pytest.raises(NotText, match="archive"):
        read(zipped({"_rels/.rels": relations(), "lib/a.dll": ""}), "tea", type=UNLABELLED)


@pytest.mark.parametrize("body", ["name,drink\nAnn,tea", "<table><td title=tea>tea</table>"])
def test_an_export_that_is_only_labelled_as_excel_s(body):
    assert read(body, "tea", type="application/vnd.ms-excel").counts == {"tea": 1}


def test_a_locked_word_file_is_unreadable(convert):
    buffer = io.BytesIO(convert(Path(__file__).parent / "documents/letter.fodt", "doc"))
    file = olefile.OleFileIO(buffer, write_mode=True)
    stream = bytearray(file.openstream("WordDocument").read())
    stream[11] |= 1  # fEncrypted
    file.write_stream("WordDocument", bytes(stream))
    with pytest.raises(Unreadable, match="password"):
        read(buffer.getvalue(), "tea", type=UNLABELLED)


def test_each_kind_of_file_has_its_row_in_a_job(serve, crawl):
    files = {
        "/form": docx(f"<w:p>{run('tea')}</w:p>"),
        "/damaged": docx("")[:-50],
        "/archive": zipped({"notes.txt": "tea"}),
        "/package": zipped({"_rels/.rels": relations(), "lib/a.dll": "tea"}),
        "/wordperfect": b"\xffWPC\0tea",
        "/xps": zipped({"_rels/.rels": relations(), "Pages/1.fpage": "tea"}),
    }
    site = serve({path: Reply(data, type=UNLABELLED) for path, data in files.items()})
    result = crawl("search", urls=" ".join(site.url(path) for path in files), keyword="tea")
    rows = result.rows
    assert {r["url"].rpartition("/")[2]: (r["outcome"], r["count"], r["missed"]) for r in rows} == {
        "form": ("ok", 1, None),
        "damaged": ("unreadable", None, None),
        "archive": ("not_text", None, None),
        "package": ("not_text", None, None),
        "wordperfect": ("not_text", None, "format"),
        "xps": ("not_text", None, "format"),
    }


def test_a_chart_s_title_counts_without_the_library_s_label():
    with xlsxwriter.Workbook(buffer := io.BytesIO()) as book:
        sheet = book.add_worksheet("A")
        charts = [book.add_chart({"type": "bar"}) for _ in range(2)]
        for chart in charts:
            chart.add_series({"values": "=A!A1:A1"})
            chart.set_title({"name": "tea"})
        sheet.insert_chart("D1", charts[0])
        book.add_chartsheet("Tea sales").set_chart(charts[1])
    assert read(buffer.getvalue(), "tea", "title", "chart", type=UNLABELLED).counts == {"tea": 3}
