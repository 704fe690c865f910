"""Which pages `auto` renders, and which of a script's requests count as reading."""

from pathlib import Path

import pytest

from spidersvc.browser.reads import purpose_of
from spidersvc.content.criteria import Criteria
from spidersvc.content.html.trackers import is_tracker
from spidersvc.content.reader import Reader
from tests.browser.pages import KINDS, long

FILE = '<script src="/site.js"></script>'
ANALYTICS = """<script async src="https://www.googletagmanager.com/gtag/js?id=G-1"></script>
<script>window.dataLayer = window.dataLayer || []; dataLayer.push("js", new Date())</script>"""


def use_of(page):
    body = page if isinstance(page, bytes) else getattr(page, "body", page).encode()
    content = Reader(Criteria()).read(body, "text/html", "http://site.test/")
    return "adding" if content.needs_scripts else content.scripts


@pytest.mark.parametrize(
    "page",
    [
        *KINDS.values(),
        long(f'<div id="prices"></div>{FILE}'),
        long(f'<div id="prices">\n</div>{FILE}'),
        long(f'<select id="shops"></select>{FILE}'),
        long(f'<div id="prices"> <noscript>Turn scripts on.</noscript> </div>{FILE}'),
        long(f'<div class="reviews"></div>{FILE}'),
        long(f'<section data-feed-url="/feed"></section>{FILE}'),
        long(f"<div><p>Loading the prices…</p></div>{FILE}"),
        long(f"<price-list>soon</price-list>{FILE}"),
        long(f"<p>{{{{ price }}}}</p>{FILE}"),
        long(f"<footer></footer>{FILE}"),
        long(f'<div class="site-header"></div>{FILE}'),
        long(f"<p x-text=price></p>{FILE}"),
        long(f"{FILE}<p>After the embed."),
        '<body onload="document.body.append(1)">' + long(),
        '<body onload="document.body.append(1)">' + long() + "</body><!-- cached -->",
    ],
    ids=lambda _: "",
)
def test_signs_that_scripts_add_to_a_page(page):
    assert use_of(page) == "adding"


@pytest.mark.parametrize(
    "page",
    [
        long(f'<div id="slot"></div>{ANALYTICS}'),
        long(script="""document.write(unescape("%3Cscript src='//stats.test/ga.js'%3E"))"""),
        long(script="fetch('/hit?location=' + location.href, {method: 'POST'})"),
        long(script="button.addEventListener('click', () => { button.textContent = 'Close' })"),
        long(script="$('.menu').click(function () { $(this).text('Close') })"),
        long(f'<div id="menu-overlay"></div><span id="part-2"></span>{FILE}'),
        long(f'<a href="#start">Skip</a><div id="start"></div>{FILE}'),
        long(f"<p>DROP TABLE <table-name>;</p>{FILE}"),
        long(f'<button hx-post="/like" hx-trigger="click">Like</button>{FILE}'),
    ],
    ids=lambda _: "",
)
def test_analytics_and_menus_are_no_sign(page):
    assert use_of(page) == "some"


def test_data_in_a_script_element_is_no_script():
    assert use_of(long('<div id="a"></div><script type="application/json">{}</script>')) is None


@pytest.mark.parametrize(
    ("manual", "rendered"), [("postgresql-doc-15", []), ("python3.11", ["search.html"])]
)
def test_manuals_need_no_browser(manual, rendered):
    if not (pages := list(Path("/usr/share/doc", manual, "html").rglob("*.html"))):
        pytest.skip(f"Debian's manual in /usr/share/doc/{manual} is not installed")
    assert [page.name for page in pages if use_of(page.read_bytes()) == "adding"] == rendered


def test_trackers_are_known_by_host_or_file():
    assert is_tracker("https://region1.google-analytics.com/x")
    assert is_tracker("https://site.test/stats/matomo.js?v=2")
    assert not is_tracker("https://site.test/?from=//google-analytics.com/")
    assert not is_tracker("https://notsegment.com/analytics.json")


@pytest.mark.parametrize(
    ("method", "target", "body", "purpose"),
    [
        ("GET", "/api/posts?page=2", "", "read"),
        ("GET", "/logout", "", "write"),
        ("GET", "/admin-ajax.php?action=delete_post&id=1", "", "write"),
        ("GET", "/admin-ajax.php?action=get_posts&_wpnonce=1f", "", "read"),
        ("DELETE", "/api/list", "", "write"),
        ("POST", "/graphql", '{"query": "query Posts { posts { title } }"}', "read"),
        ("POST", "/graphql", '[{"query": "{ a }"}, {"query": "mutation { b }"}]', "write"),
        ("POST", "/search", '{"query": "query A { a } mutation B { b }"}', "write"),
        ("POST", "/graphql", '{"extensions": {"persistedQuery": {}}}', "unknown"),
        ("POST", "/graphql", '{"operationName": "FeesQuery", "extensions": {}}', "read"),
        ("POST", "/graphql", "query { fees }", "read"),
        ("POST", "/graphql", "query=mutation+%7B+a+%7D", "write"),
        ("POST", "/admin-ajax.php", "action=load_more_posts&page=2", "read"),
        ("POST", "/admin-ajax.php", 'name="action"\r\n\r\ngetPosts\r\n', "read"),
        ("POST", "/admin-ajax.php?action=get_posts", "action=trash-post", "write"),
        ("POST", "/admin-ajax.php", "action=get_and_delete", "unknown"),
        ("POST", "/admin-ajax.php", "action=theme_thing", "unknown"),
        ("POST", "/api/search", '{"query": "tea"}', "read"),
        ("POST", "/notes/delete/5", "", "write"),
        ("POST", "/", "", "unknown"),
    ],
)
def test_what_a_request_is_for(method, target, body, purpose):
    assert purpose_of(method, f"http://site.test{target}", body.encode()) == purpose
