from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from spidersvc.protocol.passages import MOST_PASSAGES, beginning, unpack
from tests.support.pdfs import pdf
from tests.support.reading import read


def passages(body, keyword="tea", **options):
    return unpack(read(body, keyword, **options).passages)


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("One. We like tea. Two.", "We like tea."),
        ("Why? “We like tea!” Two", "“We like tea!”"),
        ("<p>One<p>We <b>like</b> tea<p>Two", "We like tea"),
        ("No. Ask Dr. J. Leaf of Tea Inc. Kenya, e.g. Monday. Two", None),
        (
            "In 3. Tea costs 1.50 at leaf.test etc. and more. Two",
            "Tea costs 1.50 at leaf.test etc. and more.",
        ),
        ("一。「teaが好き。」二。", "「teaが好き。」"),
        ("एक। हमें tea पसंद है। दो", "हमें tea पसंद है।"),
        ("لماذا؟ نحب tea كثيرا. اثنان", "نحب tea كثيرا."),
        ("Раз. Пьём tea и т. д. весь день. Два", "Пьём tea и т. д. весь день."),
        ("One. Große ﬁne tea… Continue reading", "Große ﬁne tea…"),
    ],
)
def test_a_passage_is_the_sentence(body, expected):
    [passage] = passages(body)
    assert passage.text == (expected or body.removesuffix(" Two"))
    assert [passage.text[a:b].lower() for a, b in passage.spans] == ["tea"]


def test_a_keyword_may_span_sentences():
    [passage] = passages("One. Ask Yahoo! Mail now. Two.", "yahoo! mail")
    assert passage.text == "Ask Yahoo! Mail now."


def test_a_long_sentence_gives_the_same_part_wherever_it_starts():
    tail = "before " * 80 + "tea " + "after " * 80
    [one], [other] = passages(tail), passages("So " + tail)
    assert one.text == other.text
    assert set(one.text.split()) == {"…before", "before", "tea", "after", "after…"}
    assert len(one.text) < 250


def test_a_repeated_sentence_is_one_passage_for_each_place():
    found = passages("<p>Tea and tea<p>Tea and tea<footer>Tea and tea</footer>")
    assert [(p.where, p.occurrences) for p in found] == [("text", 4), ("footer", 2)]
    assert found[0].spans == [[0, 3], [8, 11]]


def test_a_link_that_repeats_a_headline_has_the_headline_as_its_passage():
    body = "<h2><a href=/a>Big tea fair</a></h2>"
    body += "<a href=/a title='To “Big tea fair”'>Read Big tea fair"
    found = passages(body, look_in="all")
    assert [(p.text, p.spans) for p in found] == [("Big tea fair", [[4, 7]])] * 3


@pytest.mark.parametrize(
    ("body", "where", "text"),
    [
        ("<header><h1>tea</h1></header>", "header", "tea"),
        ("<div class='wide site-footer'><nav>tea</nav></div>", "footer", "tea"),
        ("<div><main>x</main></div><aside>tea</aside><footer></footer>", "footer", "tea"),
        ("<main>x</main><aside>tea</aside><footer></footer>", "sidebar", "tea"),
        ("<div role=navigation><a href=x>tea</a></div>", "menu", "tea"),
        ("<article><footer>tea</footer></article>", "text", "tea"),
        ("<nav>x</nav><h2>x</h2>tea", "text", "tea"),
        ("<div id=comments><article>tea</article></div>", "comment", "tea"),
        ("<p><a href=x>Buy tea</a>", "link", "Buy tea"),
        ("<button>tea</button>", "button", "tea"),
        ("x<input type=submit value=tea>y", "button", "tea"),
        ("<title>Tea fair – Leaf</title>", "title", "Tea fair"),
        ("<title>News | Tea Trust</title>", "title", "Tea Trust"),
        ("<meta name=description content='One. Our tea.'>", "description", "Our tea."),
        ("<img alt=tea>", "alt", "tea"),
        ("<b data-bs-original-title=tea>x</b>", "tooltip", "tea"),
        ("<abbr title=tea>x</abbr>", "tooltip", "tea"),
        ("<input placeholder=tea><input type=hidden value=tea>", "placeholder", "tea"),
        ("<input value=tea>", "form field", "tea"),
        ("<button aria-label=tea></button>", "aria-label", "tea"),
        ("<a href='mailto:?body=Green%20tea'>x</a>",
         "link target", "mailto:?body=Green tea"),
        ("<link rel=alternate title='tea feed' href=/tea.xml>", "feed title", "tea feed"),
        ("<link rel=canonical href=//tea.test/a>", "canonical link", "//tea.test/a"),
        ("<a href=../tea/>x</a>", "link target", "/tea/"),
        ("<a href=mailto:%74ea>x</a>", "link target", "mailto:tea"),
        ("<a href=/7 download=tea.pdf>x</a>", "download name", "tea.pdf"),
        ("<form action=https://x.test/tea></form>", "form action", "https://x.test/tea"),
        ("<meta name=DC.creator content=tea>", "metadata", "tea"),
        ("<meta name=application-name content=tea>", "metadata", "tea"),
        ("<video><source src=/tea/tea.mp4></video>", "file name", "tea.mp4"),
        ("<b style='background: url(/tea/tea.png)'>x</b>", "image file name", "tea.png"),
        ("<style>.tea::after { content: 'Our tea' }</style>", "CSS content", "Our tea"),
        ("<meta property=og:title content=tea>", "social preview", "tea"),
        ("<meta name=twitter:image content=http://x.test/tea.png>", "image file name", "tea.png"),
        ("<img src=/tea/tea.png?v=tea srcset='tea-30x20.png 1x,tea@2x.png 2x'>",
         "image file name", "tea.png"),
        ("<picture><source data-srcset='a.png 1x,tea.png 2x'>", "image file name", "tea.png"),
        ("<link rel=preload imagesrcset='tea.png 2x'>", "image file name", "tea.png"),
        ("<q cite=//tea.test/a>x</q>", "link target", "//tea.test/a"),
        ("<img src='/image?url=%2Fa%2Ftea.jpg&w=64'>", "image file name", "tea.jpg"),
        ('<script type=application/ld+json>{"@type":"Tea","tea":["t\\u0065a"]}</script>',
         "JSON-LD", "tea"),
    ],
)  # fmt: skip
def test_where_a_passage_sits(body, where, text):
    found = passages(f"{body}<p>Other words.", look_in="all")
    assert [(p.where, p.text, p.occurrences) for p in found] == [(where, text, 1)]


def test_the_site_s_own_address_in_metadata_is_no_match():
    body = "<meta property=og:url content=http://tea.test/a><img src=http://tea.test/a.png>"
    body += "<link rel=canonical href=https://www.tea.test/a><form action=//tea.test></form>"
    body += "<a href=http://tea.test/b>b</a><a href=//x.test/?u=http%3A%2F%2Ftea.test%2Fa>c</a>"
    assert not passages(body, look_in="all", url="http://tea.test/a")


def test_a_selected_part_knows_where_it_is():
    [passage] = passages("<footer><p>tea</footer>", select="p")
    assert passage.where == "footer"


def test_a_pdf_s_passages_name_their_page():
    data = pdf("One.", "Buy our e-\nmail tea.")
    found = unpack(read(data, "tea", "e-mail", type="application/pdf").passages)
    assert [(p.keyword, p.where) for p in found] == [("tea", "page 2"), ("e-mail", "page 2")]


@pytest.mark.parametrize(
    "quoting",
    [
        "<h1>May</h1><article><h2><a href=/post>Tea fair</a></h2><p>We sell tea.</article>",
        "<div><a href=/post><h1>Tea fair</h1></a><p>We sell tea.</div>",
        "<h1>Next post</h1><nav><a href=/post>Tea fair</a></nav><aside>We sell tea.</aside>",
    ],
)
def test_a_post_is_more_prominent_than_a_page_that_quotes_it(quoting):
    post = "<article><h1>Tea fair</h1><p>We sell tea.</article>" + "<article>Nice</article>" * 3
    for source, quote in zip(passages(post), passages(quoting), strict=True):
        assert source.text == quote.text
        assert source.prominence > quote.prominence


@pytest.mark.parametrize("ending", ["…", " […]", "...", " [...]"])
def test_an_excerpt_is_known_as_the_beginning_of_its_sentence(ending):
    [passage] = passages(f"One. We sell tea and{ending} <a href=/post>Read more</a>")
    assert beginning(passage.text) == "We sell tea and"
    assert beginning("We sell tea and cake.") is None


def test_a_page_with_too_many_passages_falls_short_of_its_count():
    page = read("".join(f"<p>tea {n}" for n in range(MOST_PASSAGES + 5)), "tea")
    assert page.counts == {"tea": MOST_PASSAGES + 5}
    assert sum(p.occurrences for p in unpack(page.passages)) == MOST_PASSAGES


PIECES = [
    *("tea", "Tea", " ", ". ", "! ", "ß", "…", "e\u0301", "。", " | ", "word " * 45, "x" * 130),
    *("<p>", "<footer>", "</footer>", "<h1>", "<a href=x>", "</a>", "<img alt='tea. Tea'>"),
    "<title>tea - tea. T</title>",
]


@given(st.lists(st.sampled_from(PIECES), max_size=40), st.sampled_from(["substring", "regex"]))
def test_every_occurrence_is_in_one_passage(pieces, match):
    page = read("".join(pieces), "tea", "a t", "ss", " tea", match=match, look_in="all")
    found = unpack(page.passages)
    totals = Counter()
    for passage in found:
        totals[passage.keyword] += passage.occurrences
        assert len(passage.text) <= 400
        assert "\n" not in passage.text
        for start, end in passage.spans:
            assert passage.text[start:end].casefold().strip() == passage.keyword.strip()
    assert totals == page.counts
    assert len({(p.keyword, p.text, p.where) for p in found}) == len(found)
