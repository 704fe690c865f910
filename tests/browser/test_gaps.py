"""A page whose scripts could not do their work is a gap, never a zero."""

import pytest

from spidersvc.protocol.programs import INSTALL_BROWSER
from tests.browser.pages import REACT, filled, js, loads, long, text
from tests.support.commands import free_port, read_rows
from tests.support.site import Reply


def states(result, site):
    return {
        path: (row["outcome"], row["missed"], row["count"])
        for path, row in result.by_path(site).items()
    }


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"render": "never"}, "render is never"),
        ({"render": "always", "settings": {"BROWSER_PATH": "/no/browser"}}, INSTALL_BROWSER),
        ({"settings": {"BROWSER_PATH": "false"}}, "did not start"),
    ],
)
def test_without_a_browser(serve, crawl, options, cause):
    pages = {
        "/empty": REACT,
        "/part": filled(loads("/data")) + "tea",
        "/menu": long("tea", "document.body.className = 'js'"),
    }
    site = serve(pages)
    result = crawl("search", urls=list(map(site.url, pages)), keyword="tea", **options)
    assert states(result, site) == {
        "/empty": ("needs_scripts", None, None),
        "/part": ("ok", "scripts", 1),
        "/menu": ("ok", None, 1),
    }
    assert all(cause in row["detail"] for row in result.rows[:2])
    assert sorted(site.log.paths) == sorted(pages)


@pytest.mark.usefixtures("has_browser")
def test_a_failed_request_is_a_gap_if_the_page_needed_it(serve, crawl):
    closed = serve({"/robots.txt": text("User-agent: *\nDisallow: /")}, host="127.0.0.2")
    chats = "new WebSocket('ws://127.0.0.4:9/'); fetch(document.currentScript.src + '/api'); a.b"
    chat = serve({"/chat.js": js(chats)}, host="127.0.0.4")
    dead = f"http://127.0.0.3:{free_port('127.0.0.3')}"
    others = f'<script src="{closed.url("/chat.js")}"></script><script src="{dead}/a.js"></script>'
    gaps = {
        "/no-data": filled(loads("/gone")),
        "/broken-data": filled(loads("/broken")),
        "/forbidden": filled(loads("/private/data")),
        "/too-large": filled(loads("/large")),
        "/no-library": long(others, "library.start()"),
        "/reloads": filled("location.reload(); out.append('a')"),
    }
    whole = {
        "/chat": long(f'<div id="chat"></div>{others}'),
        "/live-chat": long(f'<div id="chat"></div><script src="{chat.url("/chat.js")}"></script>'),
        "/chat-and-word": filled("out.append('word')") + others,
        "/chat-and-data": filled(loads("/data")) + others,
        "/stale-script": long('<script src="/gone.js"></script>'),
        "/counted": filled("out.append('a')") + '<script src="/matomo.js"></script>',
    }
    site = serve(
        {
            **gaps,
            **whole,
            "/empty": '<div id="root"></div><script src="/gone.js"></script>',
            "/robots.txt": text("User-agent: *\nDisallow: /private"),
            "/broken": Reply(status=500),
            "/large": text("x" * 200_000),
            "/data": text("word " * 20),
            "/matomo.js": js(""),
        }
    )
    urls = list(map(site.url, [*gaps, *whole, "/empty"]))
    settings = {"DOWNLOAD_MAXSIZE": 100_000}
    result = crawl("search", urls=urls, keyword="tea", render="always", settings=settings)
    assert states(result, site) == {
        **dict.fromkeys(gaps, ("ok", "scripts", 0)),
        **dict.fromkeys(whole, ("ok", None, 0)),
        "/empty": ("needs_scripts", None, None),
    }
    assert site.url("/gone") in result.by_path(site, "detail")["/no-data"]
    needs = result.by_path(site, "needs")
    assert needs["/no-data"] == [site.url("/gone")]
    assert needs["/empty"] == [site.url("/gone.js")]
    assert needs["/no-library"] == [closed.url("/chat.js"), f"{dead}/a.js"]
    assert needs["/reloads"] is needs["/chat"] is None
    rules = result.by_path(site, "rule")
    assert (rules["/broken-data"], rules["/no-data"]) == ("scripts_failed", "scripts_lacking")
    retried = [n["urls"] for n in result.summary["gap_notes"] if "retry" in n["advice"]["command"]]
    assert retried == [[site.url("/broken-data"), site.url("/no-library")]]
    [hosts] = [
        n["things"] for n in result.summary["not_examined_notes"] if n["kind"] == "other_site"
    ]
    assert {host for host, _ in hosts} == {closed.origin, dead, chat.origin, "ws://127.0.0.4:9"}
    assert not closed.log.paths
    assert not {"/private/data", "/matomo.js"} & set(site.log.paths)
    assert site.log.paths.count("/gone.js") == 1


@pytest.mark.usefixtures("has_browser")
def test_hung_and_greedy_pages_end_as_rows(serve, crawl):
    gaps = {
        "/hangs": filled("out.append('a'); while (true) {}"),
        "/greedy": filled(
            "out.append('a'); const all = [];"
            "for (let n = 0; n < 30; n++) all.push(new Uint8Array(5e7).fill(1)); while (true) {}"
        ),
        "/endless": filled(
            "onscroll = () => out.insertAdjacentHTML('beforeend', '<p style=height:900px>more');"
            "onscroll()"
        ),
        "/hungry": filled("let n = 0; setInterval(() => { " + loads("/data?' + n++ + '") + "}, 9)"),
    }
    whole = {
        "/asks": filled(
            "alert(1); confirm(2); prompt(3); open('/data'); history.back(); out.append('tea')"
        ),
        "/slides": filled(
            "let n = 0; setInterval(() => out.textContent = 'tea ' + 'abc'[n++ % 3], 3000)"
        ),
        "/preloads": filled("i = new Image; i.onload = () => out.append('tea'); i.src = '/i'"),
        "/last": filled("out.append('tea')"),
    }
    site = serve({**gaps, **whole, "*": text("word")})
    urls = list(map(site.url, gaps | whole))
    result = crawl("search", urls=urls, keyword="tea", settings={"RENDER_TIMEOUT": 5})
    assert states(result, site) == {
        **dict.fromkeys(gaps, ("ok", "scripts", 0)),
        **dict.fromkeys(whole, ("ok", None, 1)),
    }
    assert "RENDER_TIMEOUT" in result.by_path(site, "detail")["/hangs"]
    assert len(site.log.paths) < 220


@pytest.mark.usefixtures("has_browser")
def test_text_that_comes_late_or_goes_again_is_no_clean_zero(serve, crawl):
    shown = "out.textContent = 'Free t' + 'ea';"
    pages = {
        "/notice": filled(shown + "setTimeout(() => out.remove(), 3000)"),
        "/slide": filled(shown + "setTimeout(() => out.firstChild.data = 'milk', 3000)"),
        "/on-mouse": filled(f"onmousemove = () => {{ {shown.replace('Free', 'Our')} }}"),
        "/field": long("<textarea id=out></textarea>", "out.value = 't' + 'ea'"),
    }
    site = serve(pages)
    result = crawl("search", urls=list(map(site.url, pages)), keyword="tea", render="always")
    assert states(result, site) == {
        **dict.fromkeys(["/notice", "/slide"], ("ok", None, 0)),
        **dict.fromkeys(["/on-mouse", "/field"], ("ok", None, 1)),
    }
    [passage] = [p for p in read_rows(result.out / "passages.jsonl") if p["possible"]]
    assert (passage["passage"], passage["pages"]) == ("Free tea", 2)


@pytest.mark.usefixtures("has_browser")
def test_what_routers_do(serve, crawl):
    about = long("<p>tea", "history.replaceState(null, '', '/about')")
    links = '<a href="/about">a</a> <a href="/old">b</a> <a href="/#/gone">c</a>'
    route = "fetch('/gone.md').then(r => out.innerHTML = '<h1>Not found</h1>')"
    ahead = "fetch('/next.txt', {headers: {'Next-Router-Prefetch': 1}}).catch(() => {})"
    home = long(f"<div id=out></div>{links}", f"location.hash ? {route} : {ahead}")
    site = serve({"/": home, "/about": about, "/old": about})
    result = crawl("links", urls=site.url("/"), keyword="tea", render="always")
    assert states(result, site) == {
        "/": ("ok", None, 0),
        "/about": ("ok", None, 1),
        "/old": ("duplicate", None, None),
        "/#/gone": ("http_error", None, None),
    }
    assert (result.summary["gaps"], result.summary["broken_urls"]) == ({}, 1)
    assert "/next.txt" not in site.log.paths


@pytest.mark.usefixtures("has_browser")
def test_a_held_back_write_is_no_gap_if_nothing_waits_for_its_answer(serve, crawl):
    post = "fetch('/update', {method: 'POST'})"
    xhr = "x = new XMLHttpRequest; x.open('POST', '%s'); x.send(); out.append('');"
    shows = "x.onload = () => out.append(x.response)"
    pages = {
        "/forgets": filled(f"{post}; out.append('')"),
        "/xhr": filled(xhr % "/update"),
        "/counter": filled(xhr % "/views" + shows),
        "/xhr-waits": filled(xhr % "/update" + shows),
        "/then": filled(f"{post}.then(r => r.text()).then(t => out.append(t))"),
        "/awaits": filled(f"(async () => out.append(await (await {post}).text()))(); {post}"),
    }
    other = serve({}, host="127.0.0.2")
    pages["/elsewhere"] = filled(xhr % other.url("/update") + shows)
    site = serve(pages)
    result = crawl("search", urls=list(map(site.url, pages)), keyword="tea")
    assert f"other_site,{other.origin}," in (result.out / "not-examined.csv").read_text()
    assert result.by_path(site, "gap") == {
        **dict.fromkeys(["/forgets", "/xhr", "/counter", "/elsewhere"]),
        **dict.fromkeys(["/xhr-waits", "/then", "/awaits"], "scripts"),
    }
    assert f"action,{site.url('/views')}," in (result.out / "not-examined.csv").read_text()
    assert {visit.method for visit in site.log.visits} == {"GET"}
