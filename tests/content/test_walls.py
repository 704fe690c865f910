import pytest

from spidersvc.content.criteria import Criteria
from spidersvc.content.reader import Reader
from tests.support.reading import read
from tests.support.site import Reply, links

MENU = "<nav>" + "<a href=/x>Ein Eintrag im Menü</a>" * 60 + "</nav>"
PROSE = "<p>" + "Some sites are checking your browser to verify you are human. " * 15
LOGIN = "<form><input name=u><input type=password><input type=submit></form>"
LOCK = "<form><p>Dieser Inhalt ist geschützt.<input type=PASSWORD><button>OK</button></form>"


def wall(html):
    return Reader(Criteria()).read(html.encode(), "text/html; charset=utf-8", "http://a.test/").wall


@pytest.mark.parametrize(
    ("html", "expected"),
    [
        ("<h1>Checking your browser before accessing a.test</h1>", walls.BOT_CHECK),
        ("<h1>少々お待ちください</h1><div class=cf-turnstile></div>", walls.BOT_CHECK),
        ("<script id=anubis_challenge></script><p>Einen Moment", walls.BOT_CHECK),
        (f"{MENU}<h1>Anmelden</h1>{LOGIN}", walls.LOG_IN),
        (f"{MENU}<main><article><h1>Protokoll</h1>{LOCK}</article></main>", walls.PASSWORD),
        ("<form method=post><input type=email autocomplete=username></form>", walls.LOG_IN),
        (f"{MENU}<h1>ログイン</h1><form><input name=identifier></form>", walls.LOG_IN),
        ("<title>Sign in - Acme</title><a href=/oauth/start>Use your account</a>", walls.LOG_IN),
        ("<form method=post><input type=hidden name=SAMLRequest></form>", walls.LOG_IN),
        (f"{MENU}<h1>Zugriff verweigert</h1>Ihnen fehlt die Berechtigung.", walls.NOTICE),
        ("<h1>Error establishing a database connection</h1>", walls.NOTICE),
        (f"<h1>Access denied</h1>{PROSE}", None),
        ("<h1>Maintenance</h1>We service kettles.", None),
        ("<h1>Anmelden</h1>Zum Newsletter<form><input type=email name=email></form>", None),
        (f"<article><h1>On bot checks</h1>{PROSE}<code>_cf_chl_opt</code></article>", None),
        (f"{MENU}<h1>Are you a robot?</h1><p>A short quiz.", None),
        ("<h1>Write to us</h1><form><textarea></textarea><p class=g-recaptcha></form>", None),
        (f"<aside>{LOGIN}</aside><main><p>A short page about tea.</main>", None),
        (f"<div class=login-widget>{LOGIN}</div><p>A short page about tea.", None),
        (f"<main>{PROSE}{LOGIN}</main>", None),
        (f"<main><article>Tea</article><article>{LOCK}</article></main>", None),
        ("<form><input><input type=password><input type=password></form>", None),
    ],
)
def test_walls_and_pages_that_only_look_like_them(html, expected):
    assert wall(html) == expected


def test_no_public_page_is_a_wall(outside_data):
    pages = list(outside_data.glob("pages/**/*.html"))
    assert len(pages) > 40
    assert [page.name for page in pages if wall(page.read_text())] == []


def test_a_refusal_is_blocked_and_no_broken_link(serve, crawl):
    check = "<script src=/cdn-cgi/challenge-platform/h/b/orchestrate/v1></script>"
    refusals = {
        **{f"/{status}": Reply("", status) for status in (401, 403, 999)},
        "/waf": Reply("", 202, headers={"x-amzn-waf-action": "challenge"}),
        "/check": Reply(check, 503),
    }
    other = serve(refusals, host="127.0.0.2")
    site = serve(
        {"/": links(*refusals, "/locked", *map(other.url, refusals)), "/locked": LOCK, **refusals}
    )
    result = crawl("links", urls=site.url(), keyword="tea", check_external=True, fail_on="broken")
    assert result.summary["outcomes"] == {"ok": 1, "blocked": 11}
    assert (result.code, result.summary["broken_links"]) == (0, 0)


def test_a_page_that_ends_with_the_error_that_stopped_it_is_read_in_part():
    error = "<br />\n<b>Fatal error</b>:  Out of memory in <b>/a.php</b> on line <b>7</b><br />\n"
    assert read(f"<nav>Home</nav>{error}", "tea").missed == "part"
    assert read(f"<p>If you see this:{error}<p>raise the limit.", "tea").missed is None


def test_an_error_page_is_a_wall_unless_it_says_not_found():
    assert read("<h1>Error</h1><p>Please try again later.").wall == walls.NOTICE
    for body in ("<h1>Error</h1><p>That page was not found.", "<title>404 Error</title>Sorry."):
        page = read(body)
        assert (page.wall, "not_found" in page.identity) == (None, True)
