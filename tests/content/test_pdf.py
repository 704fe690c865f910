import pytest

from spidersvc.content.errors import Unreadable
from tests.support.pdfs import LOGO, SCAN, lines, pdf
from tests.support.reading import highlighted, read

HAS_FONT = """name => ["", " Regular"].reduce(
    (found, style) => found.catch(() => new FontFace("f", `local("${name}${style}")`).load()),
    Promise.reject(),
).then(() => true, () => false)"""


def read_pdf(data, *keywords, **rules):
    return read(data, *keywords, type="application/pdf", **rules)


def test_title_counts_and_page_numbers():
    data = pdf("Tea for two", "", "Café and green\ntea", title="Thé report")
    page = read_pdf(data, "tea", "green tea", "café", "report", select="main")
    tally = page
    assert page.title == "Thé report"
    assert (tally.counts, tally.words) == ({"tea": 2, "green tea": 1, "café": 1}, 7)
    assert tally.snippets["tea"][0].startswith("[page 1] Tea for two")
    assert tally.snippets["green tea"][0].startswith("[page 3] ")
    assert highlighted(tally, "green tea") == ["green tea"]
    assert tally.unread is None


def test_the_title_counts_only_when_looking_everywhere():
    tally = read_pdf(pdf("text", title="Thé"), "thé", look_in="all")
    assert tally.snippets == {"thé": ["[title] Thé"]}
    assert read_pdf(pdf("text")).title is None


@pytest.mark.parametrize("match", ["substring", "word", "regex"])
def test_words_broken_at_a_line_end_and_ligatures(match):
    text = "a tea-\npot is well-\nknown in long-term man-\nagement of COVID-\n19 by ﬁne e-\nmail"
    keywords = [
        "teapot",
        "well-known",
        "long-term management",
        "COVID-19",
        "fine",
        "email",
        "e-mail",
    ]
    tally = read_pdf(pdf(text), *keywords, match=match, case_sensitive=True)
    assert tally.counts == dict.fromkeys(keywords, 1)


def test_a_word_broken_at_the_end_of_a_page():
    tally = read_pdf(pdf("a big tea-", "pot of tea"), "teapot")
    assert tally.snippets == {"teapot": ["[page 1] a big teapot of tea"]}


def test_a_partly_scanned_pdf_says_which_pages_are_not_counted():
    tally = read_pdf(pdf("tea", SCAN, LOGO + lines("tea")), "tea")
    assert tally.counts == {"tea": 2}
    assert "1 of 3 pages (2)" in tally.unread
    assert tally.unread


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (pdf(SCAN), "no text layer"),
        (pdf(SCAN + lines("Scanned with a phone")), "no text layer"),
        (pdf("A cover page", SCAN, SCAN), "no text layer on 2 of 3 pages"),
        (pdf("tea", locked=True), "password"),
        (pdf("tea", "tea")[:-200], "damaged"),
        (pdf("tea", "tea").replace(b"8 0 obj", b"8 0 xxx"), "damaged"),
        (b"%PDF-1.7 and nothing more", "damaged"),
        (b"", "damaged"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_unreadable_is_never_zero(data, cause):
    with pytest.raises(Unreadable, match=cause):
        read_pdf(data, "tea")


@pytest.mark.parametrize(
    ("shown", "expected"),
    [
        (rb"(Z)-111(\310)444(urich)", "Zürich"),
        (rb"(Zu)444(\310)-111(rich)", "Zürich"),
        (rb"(na)27(\310)305(\365ve gar)-83(\313)416(con)", "naïve garçon"),
        (rb"(x^2 it\302s)", "x^2 it´s"),
        (rb"(pro\256)278( t)", "profit"),
        (rb"(a pro)278( \256t b)", "a profit b"),
        (rb"(tight)130( text)", "tight text"),
    ],
)
def test_glyphs_count_where_they_are_drawn(shown, expected):
    font = b"<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>"
    data = pdf(b"BT /Font 12 Tf 72 720 Td [%s] TJ ET" % shown, font=font)
    assert read_pdf(data, expected).snippets == {expected: [f"[page 1] {expected}"]}


@pytest.mark.parametrize(
    ("text", "is_gap"),
    [("N O R T H F I E L D Trust", True), ("N O RT H F I E LD  T R U S T", True), ("a b c", False)],
)
def test_a_keyword_in_widely_spaced_letters_is_a_gap(text, is_gap):
    page = read_pdf(pdf(f"Northfield Trust\n{text}"), "northfield trust", match="word")
    assert (page.counts, bool(page.unread)) == ({"northfield trust": 1}, is_gap)


def test_a_line_end_is_no_space_in_a_script_without_spaces():
    font = (
        b"<</Type/Font/Subtype/Type1/BaseFont/Helvetica"
        b"/Encoding<</Differences[49/uni500B/uni4EBA/uni60C5/uni5831]>>"
        b"/FirstChar 49/LastChar 52/Widths[1000 1000 1000 1000]>>"
    )
    page = read_pdf(pdf("123\n41", font=font), "個人情報")
    assert page.counts == {"個人情報": 1}


@pytest.fixture
def printed(browser):
    """Has Chromium print a page in one font, which must be installed."""
    tab = browser.new_page()

    def run(font, html):
        if not tab.evaluate(HAS_FONT, font):
            pytest.skip(f"the font {font} is not installed")
        tab.set_content(f"<body style='font-family: {font}'>{html}")
        return tab.pdf()

    yield run
    tab.close()


SHADOW, OUTLINE = "text-shadow: 1px 1px gray;", "-webkit-text-stroke: 1px red;"


@pytest.mark.parametrize(
    ("font", "style", "text"),
    [
        *(
            (font, f"{style} font-size: 30px", "Northfield will offer all")
            for font in ("DejaVu Sans", "Noto Serif")
            for style in (SHADOW, OUTLINE, SHADOW + OUTLINE)
        ),
        ("Noto Sans Devanagari", "", "हम किसान मित्र कंपनी में काम करते हैं।"),
        ("Noto Sans Thai", "", "ยินดีต้อนรับสู่บริษัทของเรา"),
        ("Noto Serif", "", "Chào mừng đến Việt Tiến hôm nay."),
        ("DejaVu Serif", "", "Chào mừng đến Việt Tiến hôm nay."),
        ("Noto Naskh Arabic", "direction: rtl", "في شركة الأمل"),
        ("DejaVu Sans", "direction: rtl", "في شركة الأمل"),
    ],
)
def test_glyphs_that_chromium_drew_twice_or_in_pieces(printed, font, style, text):
    page = read_pdf(printed(font, f"<p style='{style}'>{text}" * 12), text)
    assert page.counts == {text: 12}
    assert not style or page.words == 12 * len(text.split())


def test_letters_side_by_side_are_one_line_where_pdfium_sees_vertical_writing():
    """It does so where each glyph is drawn by itself, and the page has more rows than columns."""
    font = b"<</Type/Font/Subtype/Type1/BaseFont/Courier>>"
    drawn = b"".join(
        b"BT /Font 10 Tf %d %d Td (%c) Tj ET " % (72 + 6 * place, 720 - 8 * row, letter)
        for row in range(40)
        for place, letter in enumerate(b"green    tea")
        if letter != 32
    )
    assert read_pdf(pdf(drawn, font=font), "green tea").counts == {"green tea": 40}


RIGHT_TO_LEFT = [
    "مرحبا بكم في موقع الشاي الأخضر للسلام، لا إله 2024 مع Leaf Trust هنا",
    "שלום עולם של תה ירוק",
    "We like to say الشاي الأخضر here",
]


@pytest.mark.parametrize("font", ["Noto Sans Arabic", "DejaVu Sans"])
def test_right_to_left_text_that_chromium_printed(printed, font):
    data = printed(font, "".join(f"<p dir=auto>{text}." for text in RIGHT_TO_LEFT))
    keywords = [*RIGHT_TO_LEFT, "للسلام"]
    assert read_pdf(data, *keywords).counts == dict.fromkeys(keywords, 1)


@pytest.mark.parametrize(
    ("catalog", "annotation", "where"),
    [
        (
            b"/AcroForm<</Fields[5 0 R]>>",
            b"/Subtype/Widget/FT/Tx/T(tea)/V(tea)",
            "page 1, form field",
        ),
        (b"", b"/Subtype/Widget/FT/Tx/T(name)/V(tea)", "page 1, form field"),
        (b"/Outlines<</First<</Title(tea)>>>>", None, "bookmark"),
        (b"", b"/Subtype/FreeText/Contents(tea)", "page 1, comment"),
        (b"", b"/Subtype/Link/A<</S/URI/URI(mailto:tea)>>", "link target"),
    ],
)
def test_fields_comments_and_links(catalog, annotation, where):
    page = read_pdf(pdf("Name:", catalog=catalog, annotation=annotation), "tea", look_in="all")
    assert (page.counts, page.unread) == ({"tea": 1}, None)
    assert page.snippets["tea"][0].startswith(f"[{where}] ")


@pytest.mark.parametrize(
    ("catalog", "cause"),
    [
        (b"/NeedsRendering true/AcroForm<</Fields[]/XFA 4 0 R>>", "XFA"),
        (b"/AcroForm<</Fields[]/XFA 4 0 R>>", "XFA"),
        (b"/Collection<<>>/Names<</EmbeddedFiles<</Names[(a)<</F(a.pdf)>>]>>>>", "portfolio"),
    ],
)
def test_a_pdf_whose_page_is_only_a_cover_is_a_gap(catalog, cause):
    page = read_pdf(pdf("Please use another viewer", catalog=catalog), "tea")
    assert page.unread
    assert cause in page.unread


def test_right_to_left_lines_that_pdfium_runs_together(printed):
    line = "مرحبا بكم في شركة الأمل للتجارة منذ 1990. "
    data = printed(
        "Noto Sans Arabic", f"<p dir=rtl style='width: 300px; line-height: 22px'>{line * 10}"
    )
    assert read_pdf(data, "شركة").counts == {"شركة": 10}
