"""The rules for one page, on evidence that the reader makes without a crawl."""

import pytest

from spidersvc.evidence.fetch import Answer, Asked, Evidence
from spidersvc.judging.page import judge
from tests.support.reading import read
from tests.support.site import Reply, links

MENU = "<nav>" + "<a href=/x>Ein Eintrag im Menü</a>" * 60 + "</nav>"
PROSE = "<p>" + "Some sites are checking your browser to verify you are human. " * 15
LOGIN = "<form><input name=u><input type=password><input type=submit></form>"
LOCK = "<form><p>Dieser Inhalt ist geschützt.<input type=PASSWORD><button>OK</button></form>"


CONSENT = "<h1>Hei</h1><form method=post><button>Hyväksy</button></form><a href=/privacy>Lisää</a>"


def wall(html, *keywords, url="http://a.test/", via=None):
    page = read(html, *keywords, url=url)
    return judge(Evidence(Asked(url, via=via), Answer(url, 200), page=page)).rule


@pytest.mark.parametrize(
    ("html", "expected"),
    [
        ("<h1>Checking your browser before accessing a.test</h1>", "bot_check"),
        ("<h1>少々お待ちください</h1><div class=cf-turnstile></div>", "bot_check"),
        ("<script id=anubis_challenge></script><p>Einen Moment", "bot_check"),
        (f"{MENU}<h1>Anmelden</h1>{LOGIN}", "log_in"),
        (f"{MENU}<main><article><h1>Protokoll</h1>{LOCK}</article></main>", "log_in"),
        ("<form method=post><input type=email autocomplete=username></form>", "log_in"),
        (f"{MENU}<h1>ログイン</h1><form><input name=identifier></form>", "log_in"),
        ("<title>Sign in - Acme</title><a href=/oauth/start>Use your account</a>", "log_in"),
        ("<form method=post><input type=hidden name=SAMLRequest></form>", "log_in"),
        (f"{MENU}<h1>Zugriff verweigert</h1>Ihnen fehlt die Berechtigung.", "refusal"),
        ("<h1>Error establishing a database connection</h1>", "refusal"),
        ("<p>One moment while we check that you are no bot. " + "It is quick. " * 30, "bot_check"),
        ("<div role=dialog><h2>Are you 18?</h2><button>Yes</button><button>No</button>", "gate"),
        ("<h1>Before you continue</h1><button>Accept all</button>", "gate"),
        (f"{MENU}<main>Please <a href=/login>log in</a> to read this page.</main>", "members_only"),
        (CONSENT, None),
        ("<h1>Kettle</h1>It costs you 18.50<button>Add to basket</button>", None),
        ("<h1>Tea</h1>We sell tea.<div>We use cookies.<button>OK</button></div>", None),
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


def test_a_form_that_a_redirect_leads_to_is_a_gate_in_any_language():
    assert wall(CONSENT, url="http://a.test/suostumus", via="http://a.test/") == "gate"
    assert wall(CONSENT, "hei", url="http://a.test/suostumus", via="http://a.test/") == "maybe_wall"


@pytest.mark.parametrize("holder", ['id="mobile-nav"', 'class="cover"'])
def test_no_public_page_is_a_wall_even_with_a_folded_log_in_form(outside_data, holder):
    pages = list(outside_data.glob("pages/**/*.html"))
    assert len(pages) > 40
    rules = {p.name: wall(f"{p.read_text()}<div {holder}>{LOGIN}</div>") for p in pages}
    assert [name for name, rule in rules.items() if rule in ("log_in", "refusal", "gate")] == []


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
    assert read(f"<nav>Home</nav>{error}", "tea").unread
    assert read(f"<p>If you see this:{error}<p>raise the limit.", "tea").unread is None


def test_an_error_page_is_a_wall_unless_it_says_not_found():
    assert wall("<h1>Error</h1><p>Please try again later.") == "refusal"
    for body in ("<h1>Error</h1><p>That page was not found.", "<title>404 Error</title>Sorry."):
        assert (wall(body), "not_found" in read(body).identity) == (None, True)
