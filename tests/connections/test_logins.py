"""`header` and `cookies_file`: where they go, and where they never show."""

import json
import subprocess

import psutil
import pytest

from spidersvc.browser.program import find_browser
from tests.connections.test_proxy import everything_written
from tests.support.commands import BIN, ROOT, Result, environment, run, wait_for
from tests.support.proxy import ProxyPages, self_signed
from tests.support.site import Reply, links, redirect


def cookies_txt(folder, value, host="127.0.0.1", expires=0):
    lines = [
        "# Netscape HTTP Cookie File",
        f"#HttpOnly_{host}\tFALSE\t/\tFALSE\t{expires}\tsid\t{value}",
    ]
    lines.append(".other.test\tTRUE\t/\tFALSE\t0\tstranger\thunter9")
    (folder / "cookies.txt").write_text("\r\n".join(lines))
    return folder / "cookies.txt"


def test_secrets_go_to_the_listed_site_alone_and_are_written_nowhere(serve, crawl, tmp_path):
    other = serve({"*": "tea"})  # the same host, but another port
    pages = {"/": links("/a", "/away", other.url("/linked")), "/a": redirect("/b"), "/b": "tea"}
    site = serve({**pages, "/away": redirect(other.url("/moved"))})
    secrets = {
        "header": "Authorization: Bearer hunter2",
        "cookies_file": cookies_txt(tmp_path, "hunter3"),
        "settings": {"DEFAULT_REQUEST_HEADERS": json.dumps({"X-Token": "hunter4"})},
    }
    results = [
        crawl("links", "-LDEBUG", urls=site.url(), keyword="tea", check_external=True, **secrets),
        crawl("search", "-LDEBUG", urls=site.url("/away"), keyword="tea", **secrets),
    ]
    # The requests without the cookie check that it makes a difference.
    names = "authorization", "cookie", "x-token"
    assert {tuple(map(visit.headers.get, names)) for visit in site.log.visits} == {
        ("Bearer hunter2", cookie, "hunter4") for cookie in ("sid=hunter3", None)
    }
    assert len(other.log.paths) == 3
    assert "hunter" not in str([visit.headers for visit in other.log.visits])
    assert not any("hunter" in everything_written(result) for result in results)


def test_secrets_do_not_go_down_from_https_to_http(serve, crawl, tmp_path):
    context, certificate = self_signed(tmp_path, "in.test")
    secure = serve({"/": redirect("http://in.test/plain")}, tls=context)
    proxy = serve(ProxyPages({"http://in.test/plain": "tea"}, {"in.test:443": secure.port}))
    result = crawl(
        "links",
        urls="https://in.test/",
        keyword="tea",
        header=["X-Token: hunter2", "Cookie: sid=hunter3; theme=dark"],
        proxy=proxy.origin,
        env={"SSL_CERT_FILE": certificate},
    )
    assert result.summary["matches"] == 1
    assert set(secure.log.visits[-1].headers["cookie"].split("; ")) == {"sid=hunter3", "theme=dark"}
    assert "hunter" not in str([visit.headers for visit in proxy.log.visits])


@pytest.mark.parametrize(
    ("renewing", "refusing"), [(0, 0.1), (0.1, 0)], ids=["renewal-first", "refusal-first"]
)
def test_a_session_that_the_site_renews_each_time_is_kept_up(
    serve, crawl, tmp_path, renewing, refusing
):
    valid = [0]

    def private(visit):
        if visit.headers.get("cookie") != f"sid=hunter{valid[0]}":
            return Reply("", 403, delay=refusing)
        valid[0] += 1
        cookies = f"sid=hunter{valid[0]}; Path=/; HttpOnly\r\nSet-Cookie: lang=fr; Path=/"
        if visit.path == "/old":
            return redirect("/", delay=renewing, **{"Set-Cookie": cookies})
        body = f"tea {visit.path} " + links("/old", *(f"/{number}" for number in range(9)))
        return Reply(body, headers={"Set-Cookie": cookies}, delay=renewing)

    site = serve({"*": private})
    state = {"cookies": [{"name": "sid", "value": "hunter0", "domain": "127.0.0.1", "expires": -1}]}
    (tmp_path / "state.json").write_text(json.dumps(state))
    result = crawl("links", urls=site.url(), keyword="tea", cookies_file=tmp_path / "state.json")
    assert result.summary["outcomes"] == {"ok": 10, "redirect": 1}
    assert "hunter" not in everything_written(result)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("sid=hunter2", "line 1 is not a cookie"),
        ('{"hunter2": 1}', "not a list of cookies"),
        ("else.test\tFALSE\t/\tFALSE\t0\tsid\thunter2", "no cookie for a listed site"),
        ("127.0.0.1 FALSE / FALSE 1000 sid hunter2", "have expired"),
    ],
)
def test_a_file_that_cannot_log_in_is_refused(serve, tmp_path, content, cause):
    site = serve({})
    (tmp_path / "file").write_text(content)
    process = run("spidersvc", "links", site.url(), "--cookies-file=file", cwd=tmp_path)
    assert (process.returncode, site.log.visits) == (2, [])
    assert cause in process.stderr and "hunter" not in process.stderr


def test_the_process_list_and_the_resume_command_show_no_secret(serve, tmp_path):
    site = serve({"/": Reply(delay=60)})
    url = site.url().replace("//", "//me:hunter2@")
    words = [BIN / "spidersvc", "links", url, "--header", "X-Token: hunter3", "--out", tmp_path]
    words += ["--login-user=ann", "--login-password", "hunter4"] if find_browser() else []
    with subprocess.Popen(
        words, cwd=ROOT, env=environment(), stderr=subprocess.PIPE, text=True
    ) as job:
        wait_for(lambda: site.log.paths)
        ours = [psutil.Process(job.pid), *psutil.Process(job.pid).children()]
        shown = str([process.cmdline() for process in ours])
        job.terminate()
        shown += job.stderr.read()
    assert "--header SECRET" in shown and "hunter" not in shown
    assert Result(job, tmp_path).summary["arguments"]["header"] == "(secret)"
