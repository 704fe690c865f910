"""What a page offers besides its text, and the readers of the files that it loads."""

import io
import zipfile
from base64 import b64encode

import pytest
from openpyxl import Workbook

from spidersvc.content import zips
from spidersvc.content.criteria import Criteria
from spidersvc.content.errors import Unreadable
from spidersvc.content.reader import Reader
from spidersvc.protocol.passages import unpack
from tests.support import documents
from tests.support.documents import zipped
from tests.support.pdfs import pdf
from tests.support.reading import read

WORD = documents.docx(f"<w:p>{documents.run('Green tea.')}</w:p>")


@pytest.mark.parametrize(
    ("markup", "things"),
    [
        ("<p style='color:red;background:url(a.png)'>", "picture a.png"),
        (
            "<style>@import 'a.css'; p{background:url(a.png)}</style>",
            "stylesheet a.css picture a.png",
        ),
        ("<style>@font-face{src:url(a.svg)} p{background:url(data:,x)}</style>", ""),
        (
            "<p data-bg=a.jpg><p data-bg=dark><table background=b.gif>",
            "picture a.jpg picture b.gif",
        ),
        (
            "<input type=image src=a.png><img hidden src=b><img width=1 src=c>",
            "picture a.png picture b",
        ),
        (
            "<picture><source media=print srcset=a><source srcset=b><img src=c>",
            "picture a picture c",
        ),
        ("<video poster=a><source src=b><track src=c></video>", "video b picture a subtitles c"),
        ("<object data=a.svg></object><embed src=b.swf>", "picture a.svg file b.swf"),
        ("<svg><use href=a.svg#b /><use href=#c /></svg>", "picture a.svg"),
        ("<canvas id=chart></canvas>", "picture a canvas of site.test chart"),
        ("<iframe src=//player.vimeo.com/video/1></iframe>", "video 1"),
        (
            "<iframe hidden src=//b.test/a></iframe><iframe src=//b.test/b></iframe>",
            "frame a other_site b",
        ),
        ("<a href=ftp://b.test/a>", "file a"),
    ],
)
def test_each_thing_is_named(markup, things):
    found = read(markup, "tea").unexamined
    assert " ".join(f"{kind} {name.rpartition('/')[2]}" for kind, name in found) == things


@pytest.mark.parametrize(
    ("kind", "source", "matches"),
    [
        ("stylesheet", r'a[title="tea"]::after { CONTENT : "t\65 " "a" }', 1),
        ("stylesheet", '/* content: "tea"; */ p { font-family: "tea"; --a: "tea" }', 0),
        ("stylesheet", 'p { background: url(data:;x,}); --a: "{tea;" } q { content: var(--a) }', 1),
        ("stylesheet", '\ufeffp { content: "tea" }'.encode("utf-16-le"), 1),
        ("subtitles", "1\r\n00:00:01,000 --> 00:00:02,000\r\n<i>t</i>ea\r\n\r\n2\r\n", 1),
        ("subtitles", "WEBVTT tea\n\ntea\n00:01.000 --> 00:02.000\n<v Tea>Hello", 1),
        ("stylesheet", 'p { background: url("data:image/svg+xml,<text>t%65a</text>") }', 1),
        ("feed", "<rss><title>Tea</title><link>http://tea.test</link><item>tea</item></rss>", 1),
        ("feed", '{"title": "Tea", "feed_url": "http://tea.test", "items": [{"a": "tea"}]}', 1),
        ("subtitles", "<tt><p>tea</p></tt>", 1),
        ("manifest", '\ufeff{"name_localized": {"de": "Tea"}, "scope": "/tea/"}', 1),
        ("manifest", '{"shortcuts": [{"name": "Tea", "icons": [{"src": "tea.png"}]}]}', 2),
    ],
)
def test_only_what_is_shown_counts(kind, source, matches):
    data = source.encode() if isinstance(source, str) else source
    content = Reader(Criteria(("tea",), look_in="all")).read(data, "", "http://a.test/a", kind)
    assert content.counts.get("tea", 0) == matches


def test_a_link_far_down_a_sheet_is_found_and_followed():
    book = Workbook()
    book.active.cell(12_000, 1, "More").hyperlink = "/tea"
    book.active.cell(1, 1, "Local").hyperlink = r"..\notes.docx"
    book.save(file := io.BytesIO())
    content = read(file.getvalue(), "tea", type="", look_in="all")
    assert (content.counts, content.links) == ({"tea": 1}, [("http://site.test/tea", "")])


def test_a_document_s_pictures_are_named_unless_they_are_read():
    word = documents.docx(f"<w:p>{documents.run('tea')}</w:p>", **{"word/media/a.png": "x"})
    for data, things in ((WORD, 0), (word, 1), (pdf("tea"), 0), (pdf("tea", b"/Picture Do"), 1)):
        assert len(read(data, "tea", type="").unexamined) == things


def test_a_frame_of_the_same_host_may_be_outside_a_folder():
    assert not read("<iframe src=/a></iframe>", "tea").unexamined
    assert read("<iframe src=/a></iframe>", "tea", scope="path").unexamined


def read_zip(data):
    return read(data, "tea", type="application/zip", read_extras=True)


def test_each_file_in_a_zip_is_read_or_a_gap_or_not_examined():
    inner = zipped({"a.pdf": pdf("Black tea."), "a.html": "<p class=tea>White tea."})
    members = {"a.docx": WORD, "in.zip": inner, "a.mp4": bytes(9), "b.pdf": pdf("", locked=True)}
    content = read_zip(zipped({**members, "__MACOSX/._a.docx": bytes(9), "a.exe": b"MZ\0"}))
    assert {each.where: each.text for each in unpack(content.passages)} == {
        "a.docx": "Green tea.",
        "in.zip/a.pdf, page 1": "Black tea.",
        "in.zip/a.html": "White tea.",
    }
    assert content.unread == "b.pdf: The PDF is locked with a password."
    assert [(kind, name.split()[0]) for kind, name in content.unexamined] == [
        ("video", "a.mp4"),
        ("file", "a.exe"),
    ]


def test_a_zip_bomb_is_read_only_up_to_the_limits(monkeypatch):
    monkeypatch.setattr(zips, "MOST_UNPACKED", 1 << 20)
    monkeypatch.setattr(zips, "MOST_FILES", 10)
    large = read_zip(zipped({"a.txt": " " * 700_000, "b.txt": " " * 700_000, "c.txt": "tea"}))
    assert (large.counts, large.unread) == (
        {"tea": 1},
        "b.txt: The zip file unpacks to more than 1 MB.",
    )
    many = read_zip(zipped({f"{n}.txt": "tea" for n in range(11)}))
    assert (many.counts, many.unread) == ({"tea": 10}, "Only the first 10 files in it are read.")
    deep = zipped({"a.txt": "tea"})
    for _ in range(zips.MOST_NESTING):
        deep = zipped({"a.zip": deep})
    assert [kind for kind, _ in read_zip(deep).unexamined] == ["archive"]

    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("a.txt", " " * 2_000_000)
        archive.filelist[0].file_size = 10
    assert read_zip(file.getvalue()).unread == "a.txt: It is damaged."
    with pytest.raises(Unreadable, match="damaged"):
        read_zip(deep[:-30])


def test_pictures_and_links_that_only_metadata_has():
    markup = """<meta itemprop=image content=/a.png><meta name=file content=b.png>
    <script type=application/ld+json>{"logo": "http:\\/\\/site.test\\/c.png", "url": "/d"}</script>
    <link rel=me href=//social.test/@tea><link rel=alternate href=/tea.json>"""
    content = read(markup, "tea", read_images=True, look_in="all")
    assert [name.rpartition("/")[2] for _, name in content.unexamined] == ["a.png", "c.png"]
    assert content.counts == {"tea": 1}


@pytest.mark.parametrize(
    "markup",
    ["<img src='{}'>", "<p style='background:url({})'>", "<style>p{{mask:url({})}}</style>"],
)
def test_the_text_of_an_svg_image_in_an_address_counts(markup):
    address = "data:image/svg+xml;base64," + b64encode(b"<svg><text>Tea</text></svg>").decode()
    assert read(markup.format(address), "tea", look_in="all").counts == {"tea": 1}


def test_what_a_file_manager_leaves_in_a_zip_file_is_no_gap():
    data = zipped({"a.txt": "tea", "b/Thumbs.db": b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(600)})
    content = read(data, "tea", type="application/zip", read_extras=True)
    assert (content.counts, content.unread, content.unexamined) == ({"tea": 1}, None, [])


def test_a_word_with_a_block_for_each_letter_is_possible():
    markup = "<h1><div>T</div><div>e</div><div>a</div></h1><p>Cake"
    (passage,) = unpack(read(markup, "tea").passages)
    assert (passage.text, passage.possible) == ("Tea", True)
    assert not unpack(read(markup, "tea", skip="h1").passages or b"")
