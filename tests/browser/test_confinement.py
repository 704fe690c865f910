"""The browser has no network and no memory of its own. The servers are the judges."""

import socket

import pytest

from tests.browser.pages import filled, js, loads, long, text
from tests.support.proxy import ProxyPages
from tests.support.site import Reply, redirect

pytestmark = pytest.mark.usefixtures("has_browser")


def test_nothing_gets_past_the_address_guard(serve, crawl, tmp_path):
    inner = serve({"*": text("tea", headers={"Access-Control-Allow-Origin": "*"})})
    (secret := tmp_path / "secret.js").write_text("document.body.append('tea')")
    with socket.socket(type=socket.SOCK_DGRAM) as udp:
        udp.bind(("127.0.0.1", 0))
        there, place = inner.url("/x"), f"127.0.0.1:{inner.port}"
        markup = f"""<link rel="preconnect" href="{there}"><link rel="prefetch" href="{there}">
        <iframe src="{there}"></iframe><object data="{there}"></object>
        <script src="{there}"></script>
        <script type="speculationrules">{{"prefetch": [{{"urls": ["{there}"]}}]}}</script>
        <script src="{secret.as_uri()}"></script><div id="out"></div>"""
        script = f"""{loads(there)} {loads("/away")} {loads(secret.as_uri())}
        new WebSocket("ws://{place}"); new EventSource("{there}"); new Worker("/worker.js");
        navigator.sendBeacon("{there}"); open("{there}");
        const call = new RTCPeerConnection({{iceServers: [
          {{urls: "stun:127.0.0.1:{udp.getsockname()[1]}"}},
          {{urls: "turn:{place}?transport=tcp", username: "a", credential: "b"}}]}});
        call.createDataChannel("a"); call.setLocalDescription(); {loads("/slow")}"""
        pages = {
            "/": long(markup, script),
            "/away": redirect(there),
            "/worker.js": js(f"fetch('{there}'); new WebSocket('ws://{place}')"),
            "/slow": text("done", delay=1),
        }
        site = serve(pages, host="127.0.0.2")
        settings = {"ADDRESS_GUARD": True, "ALLOWED_NETWORKS": "127.0.0.2/32"}
        [row] = crawl("search", urls=site.url(), keyword=["tea", "done"], settings=settings).rows
        assert row["counts"] == {"done": 1}
        assert sorted(site.log.paths) == sorted(pages)
        assert not inner.log.connections
        with pytest.raises(BlockingIOError):
            udp.recv(1, socket.MSG_DONTWAIT)


def test_only_scripts_and_data_are_fetched_and_through_the_proxy(serve, crawl):
    markup = """<link rel="stylesheet" href="/a.css"><link rel="icon" href="/a.ico">
    <style>@font-face { font-family: a; src: url(/a.woff) } p { font-family: a }</style>
    <img src="/a.png"><video src="/a.mp4" autoplay></video><div id="out"></div>
    <script src="http://www.google-analytics.com/analytics.js"></script>
    <script src="http://cdn.test/a.js"></script>"""
    cors = {"Access-Control-Allow-Origin": "*", "Access-Control-Allow-Headers": "*"}
    pages = {
        "http://site.test/": long(markup, "navigator.sendBeacon('/seen'); new Image().src = '/b'"),
        "http://cdn.test/a.js": js(loads("http://api.test/", "{headers: {'X-Key': '1'}}")),
        "http://api.test/": text("tea", headers=cors),
    }
    proxy = serve(ProxyPages(pages))
    [row] = crawl("search", urls="http://site.test/", keyword="tea", proxy=proxy.origin).rows
    assert (row["count"], row["missed"]) == (1, None)
    assert set(proxy.log.paths) == set(pages)
    assert all(visit.headers["user-agent"].startswith("spidersvc/") for visit in proxy.log.visits)


def test_no_page_sees_what_another_has_stored(serve, crawl):
    script = """
    const found = [document.cookie, localStorage.a, sessionStorage.a, name];
    const store = () => {
      document.cookie = "a=tea"; name = localStorage.a = sessionStorage.a = "tea";
    };
    store(); onpagehide = store; setInterval(store, 100);
    indexedDB.databases().then(all => {
      indexedDB.open("tea"); out.append(["done", ...found, ...all.map(one => one.name)].join(" "));
    });"""
    page = Reply(filled(script + loads("/data")), headers={"Set-Cookie": "b=1; HttpOnly"})
    data = {"/data": lambda visit: text(visit.headers["cookie"].replace("a=tea", ""), delay=0.05)}
    sites = [serve({"*": page, **data}, host=host) for host in ("127.0.0.1", "127.0.0.2")]
    urls = [site.url(f"/{number}") for number in range(10) for site in sites]
    rows = crawl("search", urls=urls, keyword=["tea", "done"]).rows
    assert [row["counts"] for row in rows] == [{"done": 1}] * 20
    assert max(site.log.peak for site in sites) <= 2


def test_a_login_reaches_its_own_site_alone_and_changes_nothing(serve, crawl):
    other = serve({"*": js("")}, host="127.0.0.2")

    def post(url, body):
        return loads(url, f"{{method: 'POST', body: '{body}'}}")

    pages = {
        "/reads": filled(
            "out.append(document.cookie);"
            + post("/graphql", '{"query": "{ a }"}')
            + post("/admin-ajax.php", "action=get_posts")
        )
        + f'<script src="{other.url("/a.js")}"></script>',
        "/writes": filled(
            post("/changed", "a=1")
            + post("/changed/graphql", '{"query": "mutation { a }"}')
            + loads("/changed", "{method: 'DELETE'}")
            + loads("/logout")
        ),
        "/submits": long(
            '<form method="post" action="/changed">Sending</form>', "document.forms[0].submit()"
        ),
    }
    site = serve({**pages, "*": lambda visit: text("tea" * ("secret" in str(visit.headers)))})
    result = crawl(
        "search",
        urls=list(map(site.url, pages)),
        keyword=["tea", "secret"],
        header="Cookie: id=secret",
        render="always",
    )
    rows = result.by_path(site)
    assert rows["/reads"]["counts"] == {"tea": 2}
    assert rows["/writes"]["missed"] == "scripts"
    assert set(site.log.paths) == {*pages, "/graphql", "/admin-ajax.php"}
    assert other.log.paths == ["/a.js"]
    assert not any("cookie" in visit.headers for visit in other.log.visits)
