import pytest

from spidersvc.content.html.markup import could_balloon
from tests.support.reading import count, read

PAGE = """<title>tea title</title><meta name=Description content="tea description">
<meta name=keywords content=tea><nav><a href=/tea-menu title="tea tip">tea menu</a></nav>
<main class=part>green <span class=note>tea note</span> tea
<div class=part><img alt="tea picture"><p>tea <a href=/in>inside</a></div>
<script>tea</script></main><footer>tea footer</footer>"""


@pytest.mark.parametrize(
    ("rules", "expected"),
    [
        ({}, 5),
        ({"select": "main"}, 3),
        ({"select": ".part, main, p"}, 3),
        ({"select": "html"}, 5),
        ({"select": "nav, footer"}, 2),
        ({"select": "script"}, 0),
        ({"skip": "nav, footer, footer"}, 3),
        ({"skip": ".part"}, 2),
        ({"skip": "*"}, 0),
        ({"skip": "body"}, 0),
        ({"select": "main", "skip": ".note"}, 2),
        ({"select": "p", "skip": "main"}, 0),
        ({"look_in": "all"}, 11),
        ({"look_in": "all", "select": "main"}, 4),
        ({"look_in": "all", "skip": "nav"}, 8),
        ({"look_in": "html"}, 12),
        ({"look_in": "html", "select": ".part"}, 5),
        ({"look_in": "html", "skip": "head, nav"}, 6),
    ],
)
def test_where_to_look(rules, expected):
    page = read(PAGE, "tea", **rules)
    assert page.counts.get("tea", 0) == expected
    assert page.remark is None
    assert page.title == "tea title"
    assert page.links == [
        ("http://site.test/tea-menu", "tea menu"),
        ("http://site.test/in", "inside"),
    ]


def test_phrases_end_with_a_selected_part_and_at_a_skipped_block():
    assert count("<b>green</b> <b>tea</b>", "green tea", select="b") == 0
    assert count("green <div>x</div> tea", "green tea", skip="div") == 0
    assert count("green<sup>[1]</sup> tea", "green tea", skip="sup") == 1


def test_a_select_that_matches_nothing_says_so():
    tally = read(PAGE, "tea", select="article")
    assert (tally.counts, tally.remark) == ({}, "Nothing on this page matches 'article'.")


def test_links_to_an_address_are_found_however_they_are_written():
    body = "<a href=old>a</a><a href=/docs/old#x>b</a><a href=http://site.test/docs/old>c</a>"
    assert count(body, "site.test/docs/old", look_in="all") == 3
    assert count(body, "site", look_in="all") == 0
    assert count(body, "site.test", look_in="all") == 1
    assert count("<a href=mailto:me@old.test>", "old.test", look_in="all") == 1


SCRIPT = "<script src=app.js></script>"
MENU = "<nav>" + "<a href=x>Menu item</a> " * 10 + "</nav>"


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (f"<div id=root></div>{SCRIPT}", True),
        (f"<noscript>You need to enable JavaScript to run this app.</noscript>{SCRIPT}", True),
        (f"<app-root>Loading...</app-root>{SCRIPT}", True),
        (f"{MENU}<div id=app></div><footer>All rights reserved</footer>{SCRIPT}", True),
        ("<body><script>document.write('tea')</script>", True),
        (f"<h1>Shop</h1><div id=products></div>{SCRIPT}", True),
        ("<div id=root></div>", False),
        ("<div id=root></div><script type=application/ld+json>{}</script>", False),
        (f"<h1>Contact</h1><p>Call us.{SCRIPT}", False),
        (f"<img src=poster.png>{SCRIPT}", False),
        (f"<div id=root>{MENU}<p>Sold out.</div>{SCRIPT}", False),
        (
            f"<div id=app></div><p>{'word ' * 100}<noscript>Enable JavaScript</noscript>{SCRIPT}",
            False,
        ),
        (f"<div id=app></div><p>{'绿茶' * 100}{SCRIPT}", False),
    ],
)
def test_pages_that_need_scripts(body, expected):
    assert read(body).needs_scripts is expected
    assert read(body, select="h6").needs_scripts is expected


@pytest.mark.parametrize(
    ("opening", "closing"),
    [
        ("<div>", ""),
        ("<div>", "</div>"),
        ("<div></span>", ""),
        ("<ul><li>", ""),
        ("<b><p><span>", "</span>"),
        ("<table><tr><td>", "</table>"),
        ("<svg>", "</svg>"),
    ],
)
def test_a_page_nested_100_000_deep_is_read(opening, closing):
    times = 100_000 // opening.count("<")
    inner = "<p>green <b>tea</b></p>tea<script>tea</script><a href=/deep>down</a>"
    page = read(f"tea {opening * times}{inner}{closing * times} tea", "tea", "green tea")
    assert page.counts == {"tea": 4, "green tea": 1}
    assert page.links == [("http://site.test/deep", "down")]


def test_a_long_page_without_end_tags_is_not_taken_for_a_deep_one():
    body = "<table>" + "<tr><td><font>x<td><p>y" * 6000 + "</table><main>tea</main>"
    assert count(body, select="main") == 1


def test_a_small_page_that_could_balloon_is_told_from_an_ordinary_one():
    unclosed = "".join(f"<B title='>' id={n}>" for n in range(100))
    assert could_balloon(unclosed.encode())
    assert could_balloon(unclosed.encode("utf-16"))
    assert not could_balloon(b"<b class=price>1</b><br class=x><span id=y>" * 1000)
