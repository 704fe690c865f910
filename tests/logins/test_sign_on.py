"""A site whose short sessions come from a real OpenID Connect server, over https."""

import json
import os
import secrets
import shutil
import socket
import stat
import subprocess
import time
from urllib.parse import parse_qsl, urlencode

import pytest
import requests

from tests.support.certificates import PEM, Certified
from tests.support.commands import BIN, ROOT, environment, free_port, wait_for
from tests.support.intranet import cookies_of, written_in
from tests.support.site import Reply, links, redirect

PAGES = 25


class Members:
    """A session lasts 12 requests. The way to the sign-on host leads through /auth/start."""

    def __init__(self, issuer, authority):
        self.issuer, self.authority, self.sessions, self.callback = issuer, authority, {}, None

    def get(self, path):
        return Reply("", 404) if path in ("/robots.txt", "/favicon.ico") else self._answer

    def _answer(self, visit):
        path, _, query = visit.path.partition("?")
        given, cookies = dict(parse_qsl(query)), cookies_of(visit)
        if path == "/auth/start":
            state = f"{secrets.token_hex(4)}{given['next']}"
            asked = {"client_id": "intranet", "response_type": "code", "scope": "openid"}
            query = urlencode({**asked, "state": state, "redirect_uri": self.callback})
            return redirect(f"{self.issuer}/auth?{query}", **cookie("state", state))
        if path == "/auth/back":
            if cookies.get("__Host-state") != given["state"] or not self._is_good(given["code"]):
                return Reply("", 400)
            self.sessions[session := f"hunter{secrets.token_hex(8)}"] = 12
            return redirect(given["state"][8:], **cookie("sid", session))
        if not self.sessions.get(session := cookies.get("__Host-sid")):
            return redirect(f"/auth/start?next={path}")
        self.sessions[session] -= 1
        menu = links(f"{self.issuer}/me", *(f"/p{n}" for n in range(PAGES)))
        return f"<title>Intranet</title>Members drink tea on {path} {menu * (path == '/')}"

    def _is_good(self, code):
        grant = {"grant_type": "authorization_code", "code": code, "redirect_uri": self.callback}
        with requests.Session() as http:
            http.trust_env, http.verify, http.auth = False, self.authority, ("intranet", "shh")
            return http.post(f"{self.issuer}/token", grant).ok


def cookie(name, value):
    return {"Set-Cookie": f"__Host-{name}={value}; Secure; HttpOnly; Path=/"}


@pytest.fixture
def members(serve, tmp_path, has_browser):
    modules = os.environ.get("SPIDERSVC_LIBRARIES")
    if not (modules and shutil.which("node")):
        pytest.skip("it needs node, and oidc-provider in SPIDERSVC_LIBRARIES")
    authority, port = Certified("authority"), free_port("127.0.0.2")
    (tmp_path / "ca.pem").write_bytes(authority.certificate.public_bytes(PEM))
    pages = Members(f"https://127.0.0.2:{port}", str(tmp_path / "ca.pem"))
    site = serve(pages, tls=Certified("site", authority, "127.0.0.1").server_context(tmp_path))
    pages.callback = site.url("/auth/back")
    pem = Certified("sign-on", authority, "127.0.0.2").saved(tmp_path)
    script = ROOT / "tests/support/sign_on_server.mjs"
    with (tmp_path / "sign-on.log").open("w") as log:
        words = ["node", script, modules, pages.issuer, pem, pages.callback]
        server = subprocess.Popen(words, stdout=log, stderr=subprocess.DEVNULL)

    def listens():
        with socket.socket() as probe:
            return not probe.connect_ex(("127.0.0.2", port))

    try:
        wait_for(listens)
        yield site
    finally:
        server.kill()
        server.wait()


def asked_of_sign_on(folder):
    lines = (folder / "sign-on.log").read_text().splitlines()
    return [json.loads(line) for line in lines if line.startswith("{")]


def read(crawl, site, **options):
    env = {"SSL_CERT_FILE": site.pages.authority}
    return crawl("links", "-LDEBUG", urls=site.url(), keyword="tea", env=env, **options)


def test_a_password_for_the_sign_on_host_lasts_the_whole_crawl(members, crawl, tmp_path):
    login = {"login_user": "ann", "login_password": "hunter2", "login_host": members.pages.issuer}
    result = read(crawl, members, scope="any", keep_pages=True, **login)
    assert (result.summary["matches"], result.summary["gaps"]) == (PAGES + 1, {})
    asked = asked_of_sign_on(tmp_path)
    assert {each["url"].split("?")[0].split("/")[1] for each in asked} == {
        "auth",
        "interaction",
        "token",
    }
    assert "hunter" not in str(asked) and "_session" not in str(
        [v.headers for v in members.log.visits]
    )
    everything = written_in(result.out) + result.process.stderr
    assert "hunter" not in everything and "code=" not in everything


@pytest.fixture
def screen():
    if not all(map(shutil.which, ("Xvfb", "xdotool", "chromium"))):
        pytest.skip("it needs Xvfb, xdotool and chromium")
    with subprocess.Popen(["Xvfb", "-displayfd", "1"], stdout=subprocess.PIPE, text=True) as server:
        yield f":{server.stdout.readline().strip()}"
        server.terminate()


def test_a_recorded_login_is_renewed_through_the_host_that_took_part(
    members, screen, crawl, tmp_path
):
    browser, saved = tmp_path / "browser", tmp_path / "login.json"
    rules = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.*"
    browser.write_text(f'#!/bin/sh\nexec chromium "{rules}" --ignore-certificate-errors "$@"')
    browser.chmod(0o700)
    env = environment(DISPLAY=screen, BROWSER_PATH=browser)

    def user(*words):
        return subprocess.run(["xdotool", *words], env=env, capture_output=True).returncode == 0

    words = [BIN / "spidersvc", "record-login", members.url(), "--out", saved]
    with subprocess.Popen(words, env=env, stdin=subprocess.DEVNULL) as recording:
        try:
            wait_for(lambda: user("search", "--name", "Sign-in", "windowfocus"), 60)

            def has_logged_in():
                user("mousemove", "100", "600", "click", "1", "key", "F5", "sleep", "1")
                user("type", "ann\thunter2\n")
                time.sleep(1)
                return members.pages.sessions

            wait_for(has_logged_in, 60)
            wait_for(lambda: user("search", "--name", "Intranet"))
            user("key", "ctrl+w")
            assert recording.wait(60) == 0
        finally:
            recording.kill()
    assert stat.S_IMODE(saved.stat().st_mode) == 0o600
    login, host = json.loads(saved.read_text()), members.pages.issuer.removeprefix("https://")
    assert login.pop("login_hosts") == [host]

    stopped = read(crawl, members, cookies=json.dumps(login), accept="blocked").summary
    assert stopped["pages"] < 12 and set(stopped["gaps"]) == {"login"}
    assert f"--login-host {host}" in stopped["gap_notes"][0]["advice"]["command"]
    whole = read(crawl, members, cookies_file=saved).summary
    assert (whole["matches"], whole["gaps"], whole["login"]) == (PAGES + 1, {}, "accepted")


def test_a_sign_on_host_may_hand_back_by_a_form(serve, crawl):
    def page(visit):
        if visit.body == b"SAMLResponse=signed":
            return redirect("/", **{"Set-Cookie": "sid=fresh"})
        return "tea" if cookies_of(visit).get("sid") == "fresh" else redirect(host.url("/saml"))

    def hand_back(visit):
        field = "<input type=hidden name=SAMLResponse value=signed>"
        is_known = visit.headers["cookie"] == "idp=1" and "x-key" not in visit.headers
        return f"<form method=post action={site.url('/acs')}>{field * is_known}</form>"

    site, host = serve({"*": page}), serve({"*": hand_back}, host="127.0.0.2")
    lines = "127.0.0.1 FALSE / FALSE 0 sid old\n127.0.0.2 FALSE / FALSE 0 idp 1"
    login = {"cookies": lines, "header": "X-Key: 1", "login_host": "127.0.0.2"}
    summary = crawl("search", urls=site.url(), keyword="tea", **login).summary
    assert (summary["matches"], summary["login"], host.log.paths) == (1, "accepted", ["/saml"])
