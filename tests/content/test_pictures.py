"""Which pictures a body has, how they are decoded, and how their text is counted. No engine."""

from base64 import b64decode, b64encode
from io import BytesIO

import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from spidersvc.content.criteria import Criteria
from spidersvc.content.errors import Unreadable
from spidersvc.content.pictures.in_files import picture_of
from spidersvc.content.pictures.in_pdf import rendered
from spidersvc.content.pictures.layout import Line, blocks_of
from spidersvc.content.pictures.looking import look
from spidersvc.content.pictures.near import NearMisses
from spidersvc.content.reader import Reader
from spidersvc.evidence.pictures import Sight
from spidersvc.protocol.alphabets import beyond_ocr
from spidersvc.protocol.passages import unpack
from tests.support.commands import run
from tests.support.documents import zipped
from tests.support.pdfs import LOGO, SCAN, lines, pdf
from tests.support.pictures import OUTLINES, lettering, saved, svg

SITE = "http://example.test"


def reader(*keywords, **rules):
    return Reader(Criteria(keywords or ("tea",), read_images=True, **rules))


def read(body, label="text/html", **rules):
    body = body.encode() if isinstance(body, str) else body
    return reader(**rules).read(body, label, f"{SITE}/")


def shades(data):
    """The darkest and the lightest of its thumbnail, or None if it has none."""
    thumbnail = look(picture_of(data), with_text=False).thumbnail
    return (
        Image.open(BytesIO(b64decode(thumbnail))).convert("L").getextrema() if thumbnail else None
    )


@pytest.mark.parametrize(
    ("markup", "files"),
    [
        ('<img src=a srcset="s 300w, l 2400w, m,1 1200w">', ["m,1"]),
        ('<img src=a srcset="s 300w,m 600w">', ["m"]),
        ('<img src=a srcset="b 1.5x, c 2x, d 3x">', ["c"]),
        ('<img src="data:image/gif;base64,R0lG" data-src=late>', ["late"]),
        (
            '<picture><source type=image/avif srcset=a><source media="(x)" srcset=dark>'
            '<source media="(x)" srcset=dark2><img src=b></picture>',
            ["b", "dark2"],
        ),
        ("<video poster=p></video><input type=image src=i>", ["p", "i"]),
        ("<style>p{background:url(a)}</style><p style='background:url(b)'>", ["a", "b"]),
        (
            "<meta name=twitter:image content=t><div data-bg=red></div><p data-bg=b.jpg>",
            ["t", "b.jpg"],
        ),
        ("<a href=a.JPG>a</a><a href=File:b.png>b</a><a href=c.html>c</a>", ["a.JPG"]),
        ('<svg><use href="sprite.svg#logo"/></svg><img src=pixel width=1>', ["sprite.svg"]),
        ("<nav><img src=skipped></nav><img src=a>", ["a"]),
    ],
)
def test_the_files_of_a_page(markup, files):
    page = read(markup, skip="nav")
    assert [name for kind, name in page.unexamined if kind == "picture"] == [
        f"{SITE}/{name}" for name in files
    ]
    assert not page.to_read


def test_an_inline_drawing_borrows_from_a_sprite_and_an_icon_is_skipped():
    page = read(
        f'<svg><symbol id=logo viewBox="0 0 240 60">{OUTLINES}</symbol></svg>'
        '<svg @click="a&nbsp;"><use xlink:href="#logo"/></svg>'
        f"{svg(OUTLINES, 'width=24 height=24')}{svg('<text>tea</text>')}"
    )
    (picture,) = page.to_read
    assert shades(picture.data) == (0, 255)


def test_what_is_decoded(tmp_path):
    deep = lettering("tea", "gray").convert("L").point(lambda v: v * 256, "I").convert("I;16")
    sprite = svg(f'<symbol id="a" viewBox="0 0 240 60">{OUTLINES}</symbol>', "")
    for ink in ("white", "black", "gray"):
        darkest, lightest = shades(saved(lettering("tea", ink, None)))
        assert lightest - darkest > 100
    (exif := Image.Exif())[0x112] = 6  # It was taken with the camera on its side.
    sideways = look(picture_of(saved(lettering("tea time"), "JPEG", exif=exif)), with_text=False)
    assert Image.open(BytesIO(b64decode(sideways.thumbnail))).height == 120
    assert shades(saved(deep))[0] < 140
    assert shades(sprite.encode()) == (0, 255)
    assert shades(saved(Image.effect_noise((32, 32), 50))) is None

    (private := tmp_path / "private.png").write_bytes(saved(lettering("tea")))
    inline = f"data:image/png;base64,{b64encode(private.read_bytes()).decode()}"
    embedding, prying = (
        svg(f'<image width="240" height="60" href="{href}"/>').encode()
        for href in (inline, private)
    )
    assert shades(embedding)
    assert shades(prying) is None

    for data, cause in [
        (saved(Image.new("1", (8000, 8000))), "more than 50 million pixels"),
        (saved(lettering("tea"), "JPEG")[:900], "damaged"),
        (b"\0\0\0\x18ftypheic", "format that cannot be read"),
        (b"<svg", "damaged"),
    ]:
        with pytest.raises(Unreadable, match=cause):
            shades(data)


def test_the_pictures_of_a_pdf_and_a_tiff():
    letter = LOGO + lines("A letter with more than a few words in it")
    searchable = SCAN + b"3 Tr " + lines("The scanner has read all of these words already")
    page = read(pdf("only text", letter, letter, SCAN, searchable), "application/pdf")
    assert [each.where for each in page.to_read] == ["page 2, picture", "page 3, picture", "page 4"]
    assert page.to_read[0].key == page.to_read[1].key
    assert not page.unread
    assert rendered(page.to_read[0]).convert("L").getextrema() == (128, 255)  # without the text
    fax = saved(lettering("1"), "TIFF", save_all=True, append_images=[lettering("2")])
    first, second = (look(each, with_text=False) for each in read(fax, "image/tiff").to_read)
    assert first.thumbnail != second.thumbnail


def test_a_zip_file_passes_its_pictures_on():
    files = {"logo.png": saved(lettering("tea")), "minutes.pdf": pdf(SCAN)}
    page = read(zipped(files), "application/zip", read_extras=True)
    assert [each.where for each in page.to_read] == ["logo.png, picture", "minutes.pdf, page 1"]


def test_the_pictures_of_office_files(convert, tmp_path):
    photo = saved(Image.effect_noise((150, 100), 50).convert("RGB"))  # longer than an xls record
    frame = (
        '<draw:frame svg:width="5cm" svg:height="3cm"><draw:image><office:binary-data>'
        f"{b64encode(photo).decode()}</office:binary-data></draw:image></draw:frame>"
    )
    names = {name: f"{name}:1.0" for name in ("office", "text", "table")}
    names |= {"draw": "drawing:1.0", "svg": "svg-compatible:1.0"}
    spaces = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{end}"' for name, end in names.items()
    )
    for kind, content, formats in [
        ("text", f"<text:p>Dear{frame}</text:p>", ["doc", "rtf", "odt"]),
        ("presentation", f"<draw:page>{frame}</draw:page>", ["ppt"]),
        (
            "spreadsheet",
            f"<table:table><table:shapes>{frame}</table:shapes></table:table>",
            ["xls"],
        ),
    ]:
        (source := tmp_path / f"{kind}.fod{kind[0]}").write_text(
            f'<?xml version="1.0"?><office:document {spaces} '
            f'office:mimetype="application/vnd.oasis.opendocument.{kind}"><office:body>'
            f"<office:{kind}>{content}</office:{kind}></office:body></office:document>"
        )
        for ending in formats:
            page = read(convert(source, ending), "application/octet-stream")
            sizes = [Image.open(BytesIO(each.data)).convert("L").size for each in page.to_read]
            assert sizes == [(150, 100)], ending


@pytest.mark.parametrize(
    ("keyword", "text", "counted", "possible"),
    [
        ("Northfield Trust", "NORTHFIELD TRUST", 1, []),
        ("Northfield Trust", "NorthfieldTrust 1902", 0, ["NorthfieldTrust"]),
        ("Northfield Trust", "Northfield\nTrust", 0, ["Northfield Trust"]),
        ("Northfield", "Northfield or Northfeld, not Southfield", 1, ["Northfeld"]),
        ("Akismet", "A·kis·met", 0, ["A·kis·met"]),
        ("Xojo", "X O J 0", 0, ["X O J 0"]),
        ("Müller", "Muller", 0, ["Muller"]),
        ("tea", "a white apple, the sea", 0, []),
    ],
)
def test_a_near_miss_is_possible(keyword, text, counted, possible):
    counter = reader(keyword)
    page = counter.read(b"GIF89a", "image/gif", SITE)
    page = counter.with_pictures(page, {page.to_read[0].key: Sight("x", text)})
    near = [p.text[slice(*span)] for p in unpack(page.passages) if p.possible for span in p.spans]
    assert (page.counts.get(keyword, 0), [" ".join(each.split()) for each in near]) == (
        counted,
        possible,
    )


@given(
    st.text("abcdefgh", min_size=7, max_size=14),
    st.integers(0, 14),
    st.sampled_from(["", "x"]),
    st.booleans(),
)
def test_any_one_slip_in_a_long_name_is_near(name, place, put, dropped):
    read_as = name[:place] + put + name[place + dropped :]
    assert any(NearMisses([name]).within(f"1 {read_as} 2"))


def test_an_illegible_or_failed_scan_stays_a_gap():
    page = read(pdf("tea and more than a few other words", SCAN, SCAN, SCAN), "application/pdf")
    seen = [Sight("x", "tea"), Sight("x", "t a", is_legible=False), "It crashes the reader."]
    page = reader().with_pictures(page, {p.key: s for p, s in zip(page.to_read, seen, strict=True)})
    assert page.counts == {"tea": 2}
    assert "2 could not be read (page 3; page 4)" in page.unread


def test_columns_stay_apart_and_a_broken_word_is_joined():
    def line(text, x, y):
        return Line(text, 1, [(x, y), (x + 90, y), (x + 90, y + 10), (x, y + 10)])

    found = [line("The North-", 0, 0), line("Other", 110, 0), line("field Trust", 0, 12)]
    assert blocks_of([*found, line("news", 110, 12)]) == ["The Northfield Trust", "Other news"]


def test_the_scripts_that_cannot_be_read():
    unknown = ["Сбер", "Αθήνα", "Việt", "서울", "دبي", r"\p{Cyrillic}+"]
    assert beyond_ocr(["Łódź & Söhne™", "東京タワー", r"\p{Lu}\d", *unknown]) == unknown


def test_telemetry_is_off_before_the_runtime_is_imported(tmp_path):
    """Stand-ins take the libraries' place, so nothing is sent even if this fails."""
    for name in ("rapidocr", "onnxruntime"):
        (tmp_path / f"{name}.py").write_text("import os; exit(os.environ['ORT_DISABLE_TELEMETRY'])")
    script = "from spidersvc.content.pictures import looking, engine; engine._engine()"
    process = run("python", "-c", script, env={"PYTHONPATH": tmp_path, "ORT_DISABLE_TELEMETRY": 0})
    assert process.stderr.strip() == "1"
