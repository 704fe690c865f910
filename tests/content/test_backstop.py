"""Possible passages: what a page holds, but does not show."""

import json
import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from spidersvc.content.backstop.code import strings_in
from spidersvc.content.criteria import Criteria
from spidersvc.content.matching.matcher import Matcher
from spidersvc.content.reader import Reader
from spidersvc.protocol.passages import unpack
from tests.support.reading import URL, read


def possible(body, keyword="northfield", **rules):
    return [p.text for p in unpack(read(body, keyword, **rules).passages) if p.possible]


def script(code, kind=""):
    return f'<script type="{kind}">{code}</script>'


def next_data(value):
    return script(json.dumps(value).replace("<", "\\u003c"), "application/json")


SAID = "Ask Northfield today"
HELD = [
    f"<template><p>{SAID}</p><p>More</p></template>",
    f"<template><template><img alt='{SAID}'></template></template>",
    script(f"<td>{SAID}</td><td>More</td>", "text/x-template"),
    next_data({"html": "<p class='northfield'>Ask <b>Northfield</b> today</p>"}),
    script(f"self.push([1, {json.dumps('7:' + json.dumps({'children': SAID}))}])"),
    script("""a = /["']/; b = 'Ask North' + 'field ' + "today" // it's so"""),
    script("a = `<ul>${b ? `<li>Ask Northfield today</li>` : ''}</ul>`"),
    script(r"a = 'Ask\u0020\x4eorth\u00adfield today'"),
    script(f"show(<p>{SAID}</p>)", "text/babel"),
    script("a = decodeURIComponent('Ask%20Northfield%20today')"),
    f"<div data-props='{json.dumps({'label': SAID})}'></div>",
    f"""<button onclick="alert('{SAID}')">Go</button>""",
    f"<datalist><option value='{SAID}'></datalist>",
    f"<style>p::after {{ content: '{SAID}' }}</style>",
    f"<title>{SAID}</title>",
]
NAMES = [
    '<p class="northfield Northfield" id="Northfield" data-theme="northfield">',
    '<link rel=stylesheet href="/themes/northfield/style.css"><!-- The Northfield theme -->',
    script('window.Northfield = {bucket: "northfield-prod", "Northfield": "northfield"}'),
    script("/* Made for Northfield Trust */ a = 1 // by the Northfield web team"),
    script("a = ['/img/Northfield.png', 'NorthfieldApp', 'NORTHFIELD_KEY', '.northfield > a']"),
    script("a.className = 'wide northfield'; b = 'btn-big northfield'; c = d === 'Northfield'"),
    script("export default class Northfield extends Base {}; console.log('Northfield is up')"),
    script("a = 'body { font-family: Northfield Sans; color: red }'"),
    "<style>/* Northfield Trust */ .northfield { font-family: 'Northfield Sans' }</style>",
]


@pytest.mark.parametrize("body", HELD)
def test_prose_that_is_not_shown_is_possible(body):
    assert possible(body) == possible(body, "Northfield", match="word") == [SAID]
    assert possible(body, r"north\w+ today", match="regex") == [SAID]
    assert not read(body, "northfield").counts


@pytest.mark.parametrize("body", NAMES)
def test_names_paths_and_comments_are_not(body):
    assert possible(body) == []


@pytest.mark.parametrize(
    ("keyword", "text"),
    [
        ("northfield", "Northfield"),
        ("northfield", "info@northfield.org"),
        ("tea", "green tea"),
        ("müller", "Frau MÜLLER"),
        ("чай", "Чай"),
        ("北野", "ようこそ北野へ"),
        ("at&t", "Call AT&T"),
    ],
)
def test_short_texts_in_any_script(keyword, text):
    assert possible(next_data({"rows": [{"name": text}]}), keyword) == [text]


@pytest.mark.parametrize("rules", [{}, {"skip": "footer"}, {"select": "main"}, {"look_in": "html"}])
def test_text_that_is_shown_and_also_data_is_not_possible(rules):
    data = next_data({"a": "**Ask** [Northfield](/n) today. It's free.", "b": "Northfield"})
    assert possible(f"<main>Hello</main><footer>{SAID}.</footer>{data}", **rules) == []


def test_letters_that_stand_apart_explain_nothing():
    letters = "".join(f"<div>{letter}</div>" for letter in "Northfield")
    assert possible(letters + next_data(["Northfield"])) == ["Northfield"]


def test_what_cannot_be_counted_is_a_gap_or_is_named():
    assert "too deeply" in read("<div>" * 9000 + "<main>tea", "tea", select="main").unread
    download = read("<!doctype html><script>a()</script>", "tea", type="application/octet-stream")
    pages = download, read("tea", "tea", select="main")
    assert [page.unexamined[0][0] for page in pages] == ["scripts", "unselected"]
    routed = read("<a href=#fees>a</a><a href='#here' id=here>b</a><script>a()</script>", "tea")
    assert routed.unexamined == [("route", "#fees of site.test")]


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.sampled_from(["Müller", "STRASSE", "Чай", "北野", "ﬁeld", "e\u0301te\u0301"]), st.data())
def test_the_quick_look_misses_no_escaped_keyword(word, data):
    forms = [
        str,
        lambda c: f"&#{ord(c)};",
        lambda c: f"&amp;#x{ord(c):x};",
        lambda c: f"\\\\u{ord(c):04x}",
        lambda c: "".join(f"%{byte:02X}" for byte in c.encode()),
        lambda c: f"{c}&shy;",
    ]
    source = "".join(data.draw(st.sampled_from(forms))(letter) for letter in word)
    matcher = Reader(Criteria((word.lower().replace("ss", "ß"),))).matcher
    assert matcher.may_match(f"<p>{source}</p>")
    assert not matcher.may_match("<p>Other &amp; words")


@settings(max_examples=200, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from([*"\"'`\\/{}<>\n=", "${", "/*", "<a ", "\\u{fffffe}", "\\ud83d"])))
def test_a_sentence_is_found_after_any_broken_code(pieces):
    source = "".join(pieces).replace("`", "``") + "\n*/\n'Ask the Northfield team today';"
    reader = Reader(Criteria(("northfield",)))
    assert reader.read(source.encode(), "text/javascript", URL, "script").passages


def test_players_side_by_side_and_within_each_other_are_all_searched():
    players = "<video>Our tea is hot.<video>Your tea is cold.</video></video>"
    page = read(f"{players}<p><video>Their tea is sweet.</video>", "tea")
    assert sorted(each.text for each in unpack(page.passages)) == [
        "Our tea is hot.",
        "Their tea is sweet.",
        "Your tea is cold.",
    ]


@pytest.mark.parametrize("seed", range(5))
def test_passing_over_stretches_of_a_script_loses_no_string(seed):
    pick, may_match = random.Random(seed), Matcher(Criteria(("Northfield",))).may_match
    filler = ["f(1, 'a');", "if (a) {", "}", "x = `b ${c} d`;", "// it's\n", "y = /'/;"]
    wanted = [
        "g('At North' + 'field %d');",
        "h(`${a} Northfield %d`);",
        r'i("\u004eorthfield %d");',
    ]
    pieces = (pick.choice(filler) if n % 300 else pick.choice(wanted) % n for n in range(30_000))
    found = [each for each in strings_in("".join(pieces), may_match) if "Northfield" in each]
    assert [int(each.split()[-1]) for each in found] == list(range(0, 30_000, 300))
