"""What servers are sent: the address, the language, cookies and logins."""

import hashlib
import re
from base64 import b64decode, b64encode

import pytest
import spnego

from tests.support.proxy import SocksProxy
from tests.support.site import Reply, links, redirect


def counts(result):
    return [row["count"] for row in result.rows]


def test_an_address_is_sent_as_it_is_written(serve, crawl):
    paths = ["/caf%c3%a9", "/caf%C3%A9", "/a?", "/%7e?x=|[]{}", "//twice"]
    site = serve(dict.fromkeys(paths, "tea"))
    assert counts(crawl("search", urls=list(map(site.url, paths)), keyword="tea")) == [1] * 5


def test_a_site_is_read_in_its_own_language_unless_one_is_asked_for(serve, crawl):
    site = serve({"/": lambda v: "tea" if "en" in v.headers.get("accept-language", "") else "Tee"})
    assert counts(crawl("search", urls=site.url(), keyword="Tee")) == [1]
    assert counts(crawl("search", urls=site.url(), keyword="Tee", language="en-GB")) == [0]


def test_a_repeated_content_type_keeps_its_charset(serve, crawl):
    koi8, again = "text/html; charset=koi8-r", "\r\nContent-Type: "
    pages = {
        "/kept": Reply("чай".encode("koi8-r"), type=f"{koi8}{again}text/html"),
        "/replaced": Reply("чай", type=f"{koi8}{again}text/html; charset=utf-8"),
    }
    site = serve(pages)
    assert counts(crawl("search", urls=list(map(site.url, pages)), keyword="чай")) == [1, 1]


@pytest.mark.parametrize("spider", ["search", "links"])
def test_sloppy_cookies_pass_a_cookie_check(serve, crawl, spider):
    def checking(attributes):
        cookie = {"Set-Cookie": f"seen=1; {attributes}"}
        return lambda v: (
            "tea" if v.headers.get("cookie") == "seen=1" else redirect(v.path, **cookie)
        )

    kinds = ('Path="/"', "Domain=", "Max-Age=3600.0")
    site = serve({f"/{number}": checking(kind) for number, kind in enumerate(kinds)})
    job = {"urls": list(map(site.url, site.pages)), "keyword": "tea"}
    assert counts(crawl(spider, **job)) == [1, 1, 1]
    result = crawl(spider, **job, settings={"COOKIES_ENABLED": False})
    assert {row["outcome"] for row in result.rows} == {"too_many_redirects"}


def test_a_socks_proxy_looks_names_up_and_carries_the_requests(serve, crawl):
    site = serve({"/": "tea " + links("/a"), "/a": "tea"})
    proxy = SocksProxy({"inside.test": site.port})
    address = f"socks5h://me:hunter2@127.0.0.1:{proxy.port}"
    result = crawl("links", urls="http://inside.test/", keyword="tea", proxy=address)
    proxy.close()
    assert counts(result) == [1, 1]


def test_digest_login(serve, crawl):
    def md5(*parts):
        return hashlib.md5(":".join(parts).encode()).hexdigest()

    def private(visit):
        given = dict(re.findall(r'(\w+)="?([^",]*)', visit.headers.get("authorization", "")))
        right = md5(md5("me", "staff", "hunter2"), "abc", md5("GET", visit.path))
        challenge = {"WWW-Authenticate": 'Digest realm="staff", nonce="abc"'}
        allowed = given.get("response") == right
        return "tea " + links("/a%c3") if allowed else Reply("who?", 401, headers=challenge)

    site = serve({"*": private})
    for password, expected in (("hunter2", [1, 1]), ("wrong", [None])):
        url = site.url().replace("//", f"//me:{password}@")
        assert counts(crawl("links", urls=url, keyword="tea")) == expected


def test_ntlm_login(serve, crawl, tmp_path, monkeypatch):
    (tmp_path / "users").write_text("OFFICE:me:hunter2")
    monkeypatch.setenv("NTLM_USER_FILE", str(tmp_path / "users"))
    handshakes = {}

    def private(visit):
        scheme, _, token = visit.headers.get("authorization", "").partition(" ")
        if scheme != "NTLM":
            return Reply("who?", 401, headers={"WWW-Authenticate": "Negotiate, NTLM"})
        server = handshakes.setdefault(visit.socket, spnego.server(protocol="ntlm"))
        try:
            challenge = server.step(b64decode(token))
        except spnego.exceptions.SpnegoError:
            return Reply("no", 401)
        if server.complete:
            return "tea " + links("/a", "/b", "/c")
        return Reply(
            "?", 401, headers={"WWW-Authenticate": f"NTLM {b64encode(challenge).decode()}"}
        )

    site = serve({"*": private})
    for password, expected in (("hunter2", [1] * 4), ("wrong", [None])):
        url = site.url().replace("//", f"//OFFICE%5Cme:{password}@")
        assert counts(crawl("links", urls=url, keyword="tea")) == expected
