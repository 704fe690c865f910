import pickle
import re
import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from spidersvc.content.errors import Unreadable
from spidersvc.content.matching import literals
from spidersvc.protocol.arguments import SearchArguments
from spidersvc.protocol.errors import BadInput
from tests.support.reading import count, highlighted, read


@pytest.mark.parametrize("match", ["substring", "word", "regex"])
@pytest.mark.parametrize(
    ("body", "keyword", "expected"),
    [
        ("<p>tea</p><script>tea()</script><style>.tea{}</style><!--tea--><img alt=tea>", "tea", 1),
        ("<title>tea</title><b>T</b>ea", "tea", 1),
        ("<div>tea<h4>pot</h4></div>", "teapot", 0),
        ("tea&shy;pot", "teapot", 1),
        ("teapot", "tea\xadpot", 1),
        ("tea<meta itemprop=x>pot", "teapot", 1),
        ("green&nbsp;tea, green<br>tea, green <i> tea</i>", "green tea", 3),
        ("green &zwj; &#x200b; tea <pre>green\n\ttea</pre>", "green tea", 2),
        ("<ul><li>green<li>tea</ul>", "green tea", 0),
        ("<details><p>tea</details><p hidden>tea</p><template>tea</template>", "tea", 2),
        ("<p>tea</p></body></html><p>tea", "tea", 2),
        ("STRASSE Straße STRAẞE", "straße", 3),
        ("STRASSE Straße", "strasse", 2),
        ("cafe&#769; café CAFÉ cafe", "café", 3),
        ("cafe&#769; café", "cafe\u0301", 2),
        ("cafe&#769; café", "cafe", 0),
        ("don&rsquo;t don't", "don't", 2),
        ('“don’t” "don\'t"', "“don’t”", 2),
        ("e&#x2011;mail", "e-mail", 1),
        ("ΟΔΟΣ οδος", "οδοσ", 2),
        ("İSTANBUL İstanbul", "İstanbul", 2),
        ("oﬃce", "office", 1),
        (unicodedata.normalize("NFD", "한국"), "한국", 1),
        ("我喜欢绿茶和红茶", "茶", 2),
        ("ha ha ha", "ha ha", 1),
        ("", "tea", 0),
    ],
)
def test_what_counts(body, keyword, expected, match):
    assert count(body, keyword, match=match) == expected


@pytest.mark.parametrize(
    ("body", "keyword", "expected"),
    [
        ("tea, teapot, steam, tea_pot, tea2, (tea) tea-time tea's teaé", "tea", 4),
        ("C++ and C, C++11, ObjC++", "C++", 2),
        ("ASP.NET .NET .NETS", ".net", 2),
        ("green-tea green tea green teas", "green tea", 1),
        ("买iPhone手机", "iphone", 1),
        ("ฉันชอบชาเขียว", "ชา", 1),
        ("чай чайник", "чай", 1),
        ("कम कमी", "कम", 1),
        ("tea—tea…tea", "tea", 3),
        ("xa a a", "a a", 1),
    ],
)
def test_whole_words(body, keyword, expected):
    assert count(body, keyword, match="word") == expected


@pytest.mark.parametrize(
    ("body", "pattern", "expected"),
    [
        ("café cafés décafé", r"\bcafé\b", 1),
        ("café caf", r"\bcaf\b", 1),
        ("чай, кофе и ЧАЙ", r"\b\w+\b", 4),
        ("tea teapot teas", r"\b(tea|teapot)\b", 2),
        ("green, tea", r"\bgreen.{2}tea$", 1),
        ("买iPhone手机", r"\biphone\b", 1),
        ("a-b", r"\b[a-z-]\b", 3),
        ("<li>green<li>tea", r"green\s*tea|green[^x]tea|(?s)green.tea", 0),
        ("<li>tea<li>tea pot<li>a tea", "^tea", 2),
        ("ét xx t", "x*", 1),
        ("tea", r"\b|^|$", 0),
        ("Straße", "stra[ßx]e", 1),
        ("don’t", "don[’`]t", 1),
        ("don’t", r"don\x{2019}t", 1),
        ("NASA nasa", "(?-i)[A-Z]{4}", 1),
        ("a+b ]-", r"\Qa+b\E|[]-]{2}", 2),
        ("2024 ٢٠٢٤", r"(?P<year>\d{4})", 2),
        ("é1_", r"[^\W\d_]", 1),
        ("a" * 5000, "(a+)+b", 0),
    ],
)
def test_regexes(body, pattern, expected):
    assert count(body, pattern, match="regex") == expected


def test_a_pattern_that_rereads_the_page_for_every_match_is_given_up():
    with pytest.raises(Unreadable, match="takes too long"):
        read("a" * 200_000, "a.*b|a", match="regex")


@pytest.mark.parametrize("match", ["substring", "word", "regex"])
def test_case_and_accents(match):
    body = "Café cafe CAFE cafe&#769; Łódź"
    assert count(body, "cafe", match=match) == 2
    assert count(body, "cafe", match=match, case_sensitive=True) == 1
    assert count(body, "café", match=match, ignore_accents=True) == 4
    assert count(body, "cafe", match=match, ignore_accents=True, case_sensitive=True) == 2
    assert count(body, "lodz", match=match, ignore_accents=True) == 1
    assert count("がき", "かき", match=match, ignore_accents=True) == 0


def test_each_keyword_is_counted_on_its_own():
    tally = read("green tea aaaaa", "tea", "TEA", "green  tea", "aa", "coffee")
    assert tally.counts == {"tea": 1, "TEA": 1, "green  tea": 1, "aa": 2}


@pytest.mark.parametrize("keyword", ["\u200b", "\xad \u200d", "\u0301", "caf\udce9"])
def test_a_keyword_that_can_match_nothing_is_refused(keyword):
    with pytest.raises(BadInput, match="keyword"):
        SearchArguments.parse({"urls": "a.test", "keyword": keyword})


@pytest.mark.parametrize("match", ["substring", "word", "regex"])
def test_snippets_are_spelled_as_on_the_page(match):
    body = (
        "<p>Große ﬁne İ STRAẞE here<p>Cafe&#769; &amp; <b>Straße</b>!<p>می‌خواهم strasse<p>strasse"
    )
    tally = read(body, "strasse", "café", match=match)
    assert tally.counts == {"strasse": 4, "café": 1}
    assert tally.snippets["strasse"] == [
        "Große ﬁne İ STRAẞE here",
        "Cafe\u0301 & Straße!",
        "می‌خواهم strasse",
    ]
    assert highlighted(tally, "strasse") == ["STRAẞE", "Straße", "strasse"]
    assert highlighted(tally, "café") == ["Cafe\u0301"]


def test_snippets_are_short_whole_words_and_do_not_repeat_each_other():
    tally = read("before " * 50 + "😀 tea and tea " + "afterwards " * 50 + "tea", "tea")
    first, second = tally.snippets["tea"]
    assert set(first.split()) == {"before", "😀", "tea", "and", "afterwards"}
    assert len(first) < 130
    assert second.endswith("afterwards tea")
    assert highlighted(tally, "tea") == ["tea", "tea"]


def test_words():
    assert read("<title>no</title><p>one t<b>w</b>o<p>three&nbsp;four").words == 4
    assert read("<p>绿茶 green tea绿").words == 5
    assert read("<p> </p>").words == 0


def test_plain_text_is_read_as_it_is():
    page = read("<script>green\r\n  tea</script> &amp;", "green tea", "&amp;", type="text/plain")
    assert page.counts == {"green tea": 1, "&amp;": 1}
    assert (page.title, page.links) == (None, ())


def test_a_finished_page_can_be_sent_to_another_process():
    page = read("<title>T</title><a href=/a>tea</a><a href=//[>x</a>", "tea")
    copy = pickle.loads(pickle.dumps(page))
    assert (copy.title, copy) == ("T", page)
    assert (copy.links, copy.bad_links) == ([("http://site.test/a", "tea")], [("//[", "x")])


def plainly_folded(text):
    text = re.sub("[\xad\u200d]", "", text).replace("’", "'")
    return unicodedata.normalize("NFC", " ".join(text.casefold().split()))


LETTERS = "aaAsSeß\u0301éÉﬁfi  \xa0\xad\u200d'’+😀"


@given(
    st.text(LETTERS, max_size=150),
    st.lists(st.text(LETTERS, min_size=1, max_size=3).filter(plainly_folded), max_size=5),
    st.sampled_from(["substring", "word"]),
)
def test_counts_and_highlights_agree_with_a_plain_reading(text, keywords, match):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(literals, "PIECE", 16)
        tally = read(text, *keywords, match=match)
    for keyword in keywords:
        needle, word = plainly_folded(keyword), "[\\w\u0301]"
        pattern = re.escape(needle)
        if match == "word":
            pattern = f"(?<!{word})" * bool(re.match(word, needle[0])) + pattern
            pattern += f"(?!{word})" * bool(re.match(word, needle[-1]))
        assert tally.counts.get(keyword, 0) == len(re.findall(pattern, plainly_folded(text)))
        for spelled in highlighted(tally, keyword) if keyword in tally.counts else []:
            assert needle in plainly_folded(spelled)


ATOMS = ["a", "b", " ", "-", ".", r"\w", r"\W", r"\s", r"\S", "[ab]", "[^a]", "(a|b-)"]
PIECES = st.builds(str.__add__, st.sampled_from(ATOMS), st.sampled_from(["", "", "+", "{2}", "+?"]))


@given(st.text("ab -", max_size=30), st.lists(PIECES, min_size=1, max_size=3), st.data())
def test_a_regex_treats_every_alphabet_as_python_does(text, pieces, data):
    edges = st.sampled_from(["", r"\b"])
    pattern = "".join(data.draw(edges) + piece for piece in pieces) + data.draw(edges)
    pattern, text = pattern.replace("a", "é"), " ".join(text.replace("a", "é").split())
    expected = [found[0] for found in re.finditer(pattern, text)]
    tally = read(text, pattern, match="regex")
    assert tally.counts.get(pattern, 0) == len(expected)
    assert not expected or highlighted(tally, pattern)[0] == expected[0]
