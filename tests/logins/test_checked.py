"""A login is checked, and a job says when a site did not take it."""

import json
from urllib.parse import quote

import pytest
from openpyxl import load_workbook

from spidersvc.connections.credentials import Credentials
from spidersvc.content.html.shown import PageWords
from spidersvc.judging.logins import differs
from spidersvc.protocol.arguments import Arguments
from spidersvc.protocol.urls import origin_of
from tests.support.commands import Result, run
from tests.support.intranet import Intranet, state, written_in
from tests.support.proxy import self_signed
from tests.support.site import Reply, links, redirect


def test_a_dead_session_is_a_gap_and_fixes_nothing(serve, crawl, tmp_path):
    site = serve(Intranet())
    job = {"urls": site.url(), "keyword": "tea", "keep_pages": True, "render": "never"}
    alive = crawl("links", cookies=state(), **job)
    assert [alive.summary[name] for name in ("login", "matches", "gaps")] == ["accepted", 3, {}]
    assert "hunter" not in written_in(alive.out)
    assert len([visit for visit in site.log.visits if "cookie" not in visit.headers]) == 8

    dead = crawl("links", cookies=state("old"), accept="blocked", **job)
    counted = Result(run("spidersvc", "recount", dead.out, "--out", tmp_path / "r"), tmp_path / "r")
    for summary in (dead.summary, counted.summary):
        assert (summary["verdict"], summary["login"]) == ("unknown", "refused")
        assert summary["gaps"] == {"login": 1}
    assert "did not take the login" in dead.process.stderr
    assert "but 1 site may not have taken the login." in dead.summary["conclusion"]
    compared = run("spidersvc", "compare", alive.out, dead.out, "--out", tmp_path / "c").stderr
    assert "differ in their login" in compared and "Fixed" not in compared

    (tmp_path / "fresh.json").write_text(state())
    run("spidersvc", "retry", dead.out, "--cookies-file", tmp_path / "fresh.json")
    assert [dead.summary[name] for name in ("login", "matches", "gaps")] == ["accepted", 3, {}]


@pytest.mark.parametrize("text", ["", "log  OUT"])
def test_a_session_that_ends_without_a_refusal_is_a_gap(serve, crawl, text):
    site = serve(Intranet(requests=8, pages=10))
    options = {"cookies": state(), "logged_in_text": text, "accept": "blocked"}
    summary = crawl("links", urls=site.url(), keyword="cocoa", **options).summary
    assert (summary["verdict"], summary["login"]) == ("unknown", "refused")
    assert summary["gaps"]["login"] >= (6 if text else 1)


def test_a_session_that_ends_without_any_sign_is_a_gap(serve, crawl):
    def answer(visit):
        is_member = "cookie" in visit.headers and "/b" not in site.log.paths
        return f"Page {visit.path} {'for staff' * is_member}" + links("/a", "/b")

    site = serve({"/robots.txt": Reply("", 404), "*": answer})
    summary = crawl("links", urls=site.url(), keyword="cocoa", cookies=state()).summary
    assert (summary["verdict"], summary["gaps"]) == ("unknown", {"login": 1})


def test_the_workbook_keeps_the_approval_of_a_sites_login_gap(serve, crawl, tmp_path):
    site = serve({"/": "<p>The same for all."})
    table = tmp_path / "approvals.csv"
    table.write_text(f"url,gap,reason\n{site.url()},login,all is public\n")
    job = {"urls": site.url(), "keyword": "tea", "cookies": state(), "xlsx": True}
    result = crawl("links", approvals_file=table, **job)
    assert result.summary["approved_gaps"] == 1
    _, *gaps = load_workbook(result.out / "results.xlsx")["Gaps"].values
    assert [(gap[0], gap[1], gap[5]) for gap in gaps] == [(site.url(), "login", "all is public")]


def test_a_token_that_a_site_repeats_is_in_no_file_and_its_links_still_work(serve, crawl):
    bearer, cookie, renewed = (
        "hunter0123456789",
        "hunter1a2b3c4d5e6f7g8h9i0j/k=",
        "hunter9876543210",
    )
    other = serve({"*": "<p>Other"}, host="127.0.0.2")
    found = {
        f"/a?key={bearer}": "<p>The first tea",
        f"/b/{quote(cookie, safe='')}": "<p>The second tea",
        f"/d?next={quote(quote(cookie, safe=''))}": "<p>Nothing",
        f"/c?key={renewed}": "<p>The third tea",
    }
    home = f"<p>The tea room saw {bearer}" + links(*list(found)[:3], "/on", other.url(f"/{bearer}"))
    on = redirect(f"/c?key={renewed}", **{"Set-Cookie": f"session={renewed}; HttpOnly"})
    site = serve({"/": home, "/on": on, **found})
    headers = [f"Authorization: Bearer {bearer}", f"Cookie: id={cookie}"]
    job = {"urls": site.url(), "keyword": "tea", "domains": f"127.0.0.2:{other.port}"}
    result = crawl("links", header=headers, keep_pages=True, **job)
    assert result.summary["matches"] == 4
    assert "hunter" not in written_in(result.out) + result.process.stderr
    assert [("hunter" in path) for path in other.log.paths if path != "/sitemap.xml"] == [False]
    assert crawl("links", archive=result.out / "pages.warc.gz", **job).summary["matches"] == 4


def test_a_tokens_stand_in_outlasts_the_session_and_only_its_own_site_gets_the_token():
    def login(value):
        urls = ["http://127.0.0.1/", "http://b.test/"]
        return Credentials.of(Arguments(urls=urls, cookies=state(value)))

    first, second = login("hunter0123456789"), login("hunter9876543210")
    stored = first.tokens.blotted(b"/a?key=hunter0123456789").decode()
    assert second.with_tokens(stored, origin_of("http://127.0.0.1/")) == "/a?key=hunter9876543210"
    assert second.with_tokens(stored, origin_of("http://b.test/")) == stored


@pytest.mark.parametrize(
    ("ours", "theirs", "expected"),
    [
        (["<a>Log out</a>"] * 2, ["<a>Log in</a>"] * 2, True),
        (["Hello Ann"] * 2, ["Hello"] * 2, True),
        (["at 10:01 a1b2"] * 2, ["at 10:02 c3d4"] * 2, False),
        (["Tip: walk", "Tip: rest"], ["Tip: swim", "Tip: walk"], False),
        (
            ["Your session has ended. <a>Log in</a>"] * 2,
            ["<a>Log in</a> We use cookies"] * 2,
            False,
        ),
    ],
)
def test_what_counts_as_a_difference(ours, theirs, expected):
    sides = ([PageWords(html).shown() for html in side] for side in (ours, theirs))
    assert differs(*sides) == expected


def test_a_page_that_sends_us_elsewhere_to_log_in_is_a_gap(serve, crawl):
    host = serve({"*": "Sign in"}, host="127.0.0.2")
    away = f"<meta http-equiv=refresh content='0; url={host.url('/authorize')}'>"
    site = serve(
        {"/": lambda v: links("/a") if "cookie" in v.headers else Reply("", 403), "/a": away}
    )
    login = {"cookies": state(), "login_host": host.origin, "check_external": True}
    summary = crawl("links", urls=site.url(), keyword="tea", **login).summary
    assert (summary["gaps"], host.log.visits) == ({"login": 1}, [])


def test_prefixed_and_large_cookies_are_all_sent(serve, crawl, tmp_path):
    context, certificate = self_signed(tmp_path, "127.0.0.1")
    cookies = ["__Host-s=1", "__Secure-t=2", *(f"c{n}={'x' * 2200}" for n in range(4))]

    def private(visit):
        return "tea" if visit.headers.get("cookie") == "; ".join(cookies) else Reply("", 403)

    url, env = serve({"/": private}, tls=context).url(), {"SSL_CERT_FILE": certificate}
    result = crawl(
        "search", urls=url, keyword="tea", header=f"Cookie: {'; '.join(cookies)}", env=env
    )
    assert (result.summary["matches"], result.summary["login"]) == (1, "accepted")


APP = """<main></main><script>
const open = indexedDB.open("auth", 1);
open.onupgradeneeded = () => open.result.createObjectStore("users");
open.onsuccess = () => {
  const asked = open.result.transaction("users").objectStore("users").get("me");
  asked.onsuccess = async () => {
    const seen = [localStorage.token, sessionStorage.tab, asked.result, document.cookie].join();
    await fetch("OTHER/ping", {credentials: "include", mode: "no-cors"}).catch(() => {});
    fetch("/api/shopping-list", {method: "POST"}).catch(() => {});
    const answer = await fetch("/api/getText", {method: "POST", headers: {"X-Seen": seen}});
    document.querySelector("main").innerHTML = await answer.text();
  };
};
</script>"""


def test_scripts_get_their_own_origins_cookies_and_storage(serve, crawl, has_browser):
    other = serve({"*": "pong"})

    def text(visit):
        is_known = visit.headers["x-seen"] == "hunter1,hunter2,hunter3,XSRF-TOKEN=hunter4"
        more = links("/b", other.url("/app"))
        return (
            f"Members drink tea in the afternoon. {more}" if is_known else "Nothing for you here."
        )

    site = serve({"/api/getText": text, "*": APP.replace("OTHER", other.origin)})
    other.pages["/app"] = (
        "<p>Other<script>fetch(`/saw?${localStorage.token}${document.cookie}`)</script>"
    )
    store = {"name": "users", "indexes": [], "records": [{"key": "me", "value": "hunter3"}]}
    stored = {
        "origin": site.origin,
        "localStorage": [{"name": "token", "value": "hunter1"}],
        "sessionStorage": [{"name": "tab", "value": "hunter2"}],
        "indexedDB": [{"name": "auth", "version": 1, "stores": [store]}],
    }
    login = json.loads(state(origins=[stored]))
    login["cookies"].append({"name": "XSRF-TOKEN", "value": "hunter4", "domain": "127.0.0.1"})
    options = {"cookies": json.dumps(login), "scope": "any", "render": "always", "keep_pages": True}
    result = crawl("links", "-LDEBUG", urls=site.url(), keyword="tea", **options)
    assert (result.summary["matches"], result.summary["login"]) == (2, "accepted")
    assert "/saw?undefined" in other.log.paths and "/ping" in other.log.paths
    assert "hunter" not in str([visit.headers for visit in other.log.visits])
    assert "hunter" not in written_in(result.out) + result.process.stderr
    assert "/api/shopping-list" not in site.log.paths
    assert "/api/shopping-list" in " ".join(result.summary["asides"])


def test_commands_are_held_back_and_listed_by_shape(serve, crawl, tmp_path):
    rows = "".join(
        f"<a href=/tickets/{n}>Remove old logo</a> <a href=/tickets/{n}/close>Done</a>"
        f"<a href=/tickets/{n}/kickoff>Kick-off</a>"
        f"<a href='/t.php?n={n}'><i class=fa-trash></i></a>"
        for n in (1, 2)
    )
    home = f"<meta http-equiv=refresh content='1800; url=/bye'>{rows}"
    site = serve({"*": lambda v: f"{v.path} {home}" if "cookie" in v.headers else Reply("", 403)})
    options = {"cookies": state(), "release": "*/kickoff", "keep_pages": True}
    result = crawl("links", urls=site.url(), keyword="tea", **options)
    read = {"/", "/tickets/1", "/tickets/2", "/tickets/1/kickoff", "/tickets/2/kickoff"}
    assert set(site.log.paths) == read
    assert result.summary["conclusion"].endswith("5 links that could change something.")
    assert "/bye, /t.php?n=*, /tickets/*/close. If" in result.summary["asides"][0]
    counted = Result(
        run("spidersvc", "recount", result.out, "--out", tmp_path / "r"), tmp_path / "r"
    )
    assert counted.summary["conclusion"] == result.summary["conclusion"]
