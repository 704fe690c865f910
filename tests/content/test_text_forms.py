"""Other ways of writing the same text."""

import unicodedata

import pytest

from spidersvc.content.criteria import Criteria
from spidersvc.content.reader import Reader
from spidersvc.protocol.letters import fold_keyword
from spidersvc.protocol.patterns import check_keywords
from tests.support.reading import URL, count, highlighted, read


@pytest.mark.parametrize("match", ["substring", "word", "regex"])
@pytest.mark.parametrize(
    ("body", "keyword", "shown"),
    [
        ("ＩＳＯ９００１", "ISO9001", "ＩＳＯ９００１"),
        ("ISO9001", "ＩＳＯ９００１", "ISO9001"),
        ("İletişim", "iletişim", "İletişim"),
        ("iletişim", "İLETİŞİM", "iletişim"),
        ("新ｶﾞｲﾄﾞ本", "ガイド", "ｶﾞｲﾄﾞ"),
        ("a 𝐓𝐞𝐚 b", "tea", "𝐓𝐞𝐚"),
        ("CO₂", "co2", "CO₂"),
        ("ﺳﻼﻡ", "سلام", "ﺳﻼﻡ"),
        ("سـلام", "سلام", "سـلام"),
        ("an ally™", "ally", "ally"),
        ("an ally™", "ally™", "ally™"),
        ("<ruby>時<rt>と</rt>計<rt>けい</rt></ruby>を直す", "時計を直す", "時計を直す"),
        ("<p><ruby>時<rp>(<rt>と<rp>)</rp>計<rt>けい</rt></ruby>を直す", "とけい", "とけい"),
        ("green<input type=submit value='Order tea'>pot", "order tea", "Order tea"),
        ('green<iframe srcdoc="<title>tea</title><p>tea">tea</iframe>pot', "tea", "tea"),
        ("""<iframe srcdoc="<iframe srcdoc='t&amp;amp;#101;a'>">""", "tea", "tea"),
    ],
)
def test_found_once(body, keyword, shown, match):
    page = read(body, keyword, match=match)
    assert page.counts == {keyword: 1}
    assert highlighted(page, keyword) == [shown]


def test_accents_stay_apart():
    assert count("ｃａｆé sık", "cafe") == count("sık", "sik") == 0
    assert count("IŞIK", "ışık", ignore_accents=True) == 1


def test_capitals_that_drop_a_mark_are_found():
    assert count("IŞIK ışık işik", "ışık") == 2
    assert count("ΟΛΥΜΠΟΣ Όλυμπος ολυμπος", "Όλυμπος") == 2


@pytest.mark.parametrize(
    ("body", "type", "keyword", "expected"),
    [
        (r'{"a": "M\u00fcller", "b": "\\u00fc"}', "application/json", "Müller", 1),
        (r'["green\ntea", "a\/b", "cut \"', "application/feed+json", "green tea", 1),
        ("<a b='AT&amp;T'>AT&#38;T <![CDATA[AT&T AT&amp;T]]></a>", "application/xml", "AT&T", 3),
        ("<a>AT&amp;T</a>", "text/plain", "AT&T", 0),
    ],
)
def test_json_and_xml_are_decoded(body, type, keyword, expected):
    assert count(body, keyword, type=type) == expected


@pytest.mark.parametrize(
    ("body", "type", "snippet"),
    [
        ("<p>Old<p>Our t<b>ea</b><a href=/x></a>", "application/octet-stream", "Our tea"),
        ("Our tea", "application/force-download", "Our tea"),
        ('a,b\n1,"Our\ntea"\n2,milk', "text/csv", '1,"Our tea"'),
        (
            "BEGIN:VEVENT\r\nSUMMARY:Our t\r\n ea\\, hot\r\nEND",
            "text/calendar",
            "SUMMARY:Our tea, hot",
        ),
        ('{"a":1,"b":"Our tea, hot","c":2}', "application/json", '"b":"Our tea, hot",'),
        ("<list><item>Our tea</item><item>milk</item></list>", "text/xml", "Our tea"),
        ("<rss><d><![CDATA[<p>Jo&#8217;s t<b>ea</b></p>]]></d></rss>", "text/xml", "Jo’s tea"),
        ("<feed><d>&lt;p&gt;Our &lt;i&gt;tea&lt;/i&gt;</d></feed>", "text/xml", "Our tea"),
    ],
)
def test_data_and_downloads_are_quoted_by_the_item(body, type, snippet):
    page = read(body, "tea", type=type)
    assert (page.snippets, page.links) == ({"tea": [snippet]}, ())


def test_each_form_of_a_letter_that_chromium_finds(browser):
    forms = {}
    for letter in map(chr, range(0xA0, 0x30000)):
        plain = unicodedata.normalize("NFKC", letter)
        if plain != letter and plain.isalnum():
            forms[letter] = plain
    tab = browser.new_page()
    found = tab.evaluate(
        """pairs => pairs.filter(([form, plain]) => {
            document.body.textContent = form;
            getSelection().removeAllRanges();
            return window.find(plain);
        })""",
        list(forms.items())[::5],
    )
    tab.close()
    assert len(found) > 500
    assert [
        f for f, p in found if fold_keyword(f, True, False) != fold_keyword(p, True, False)
    ] == []


@pytest.mark.parametrize(
    ("body", "is_gap"),
    [
        ("<frameset><frame src=http://other.test/a></frameset>", True),
        ("<iframe src=//www.site.test/a></iframe>", True),
        ("<iframe src=//video.test/a></iframe><iframe src=about:blank></iframe>", False),
        ("<iframe src=/pixel width=1></iframe><iframe src=/a srcdoc=x></iframe>", False),
    ],
)
def test_a_frame_is_a_gap_if_no_links_are_followed(body, is_gap):
    page = Reader(Criteria(("tea",))).read(body.encode(), "text/html", URL)
    assert bool(page.unread) == is_gap
    assert read(body, "tea").unread is None


def test_the_selectors_of_skip_that_match_nothing_are_named():
    page = read("<nav>tea</nav>", "tea", skip="nav, .a:is(b, i), [title='x,y']")
    assert page.unmatched_skip == [".a:is(b, i)", "[title='x,y']"]
    assert read("<nav>tea</nav>", "tea").unmatched_skip is None


@pytest.mark.parametrize(
    ("pattern", "words"),
    [
        ("tea(?!pot)", "cannot look ahead"),
        ("(?<=green )tea", "cannot look"),
        (r"(a)\1", "cannot refer back"),
        ("(tea", "never closed"),
        ("tea)", "closes nothing"),
        ("[tea", "never closed"),
        ("*tea", "nothing before it"),
        ("C++", "repeats a repetition"),
        ("a{2000}", "at most 1000"),
        ("[z-a]", "low to high"),
        ("tea\\", "ends with a backslash"),
    ],
)
def test_a_bad_pattern_is_explained(pattern, words):
    with pytest.raises(ValueError, match=words):
        check_keywords([pattern], "regex")
