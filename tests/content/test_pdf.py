import pytest

from spidersvc.content.errors import Unreadable
from tests.support.pdfs import LOGO, SCAN, lines, pdf
from tests.support.reading import highlighted, read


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
    assert tally.detail is None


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
    assert "1 of 3 pages (2)" in tally.detail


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
