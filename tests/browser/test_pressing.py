"""With `click`, a page is what a visitor can open, and opening it changes nothing."""

import csv

import pytest

from tests.browser.controls import DATA, LINKED, OPENED, OUT, TARGETS, by_path, page
from tests.browser.pages import js, long, text
from tests.support.commands import read_rows
from tests.support.site import Reply, links

pytestmark = pytest.mark.usefixtures("has_browser")


def places(result, site):
    """For each page, where its matches are."""
    found = {}
    for passage in read_rows(result.out / "passages.jsonl"):
        for url in passage["urls"]:
            found.setdefault(url.removeprefix(site.url("")), []).append(passage["where"])
    return found


def unexamined(result, kind="control"):
    with (result.out / "not-examined.csv").open(encoding="utf-8-sig") as file:
        return {line["thing"] for line in csv.DictReader(file) if line["kind"] == kind}


def test_what_controls_show_is_counted_once_and_kept(serve, crawl, libraries):
    pages = {path: markup for path, (markup, _) in OPENED.items()} | LINKED
    site = serve({**libraries, **pages, **DATA, "/": links(*pages), "*": by_path})
    options = {"urls": site.url("/"), "keyword": "tea", "match": "word"}
    result = crawl("audit", **options)
    expected = {path: [where] for path, (_, where) in OPENED.items()}
    assert places(result, site) == expected | {path: ["text"] for path in TARGETS}
    rows = result.by_path(site)
    assert {rows[path]["count"] for path in [*OPENED, *TARGETS]} == {1}
    assert {rows[path]["depth"] for path in TARGETS} == {2}
    assert (result.summary["gaps"], unexamined(result)) == ({}, set())
    again = crawl("audit", archive=result.out / "pages.warc.gz", keep_pages=False, **options)
    assert places(again, site) == places(result, site)
    assert again.summary["gaps"] == {}


def button(label, code, more=""):
    return f'<button {more} onclick="{code}">{label}</button>'


POST = "{method: 'POST', body: 'id=7'}"
ACTING = {
    "Add to basket": f"get('/basket', {POST})",
    "Like": "get('/api/like?id=7')",
    "♥": "get('/api/star/7')",
    "Remove": "out.innerHTML = `<button onclick=get('/do/7')>OK</button>`",
    "Gefällt mir": "setTimeout(() => get('/comments/7/delete'), 3000)",
    "Later": f"setTimeout(() => get('/later', {POST}), 30000)",
    "Next": f"get('/quiz', {POST})",
    "4": "get('/api/rate?id=7&stars=4')",
    "Lights on": "get('/lights?state=on')",
    "Follow": "location = '/follow?who=7'",
    "Cancel": "out.innerHTML += '<a href=/end/7>Sure</a><iframe src=/count?id=7></iframe>'",
    "More of this": "get('/api/vote?id=7&from=list')",
    "Onwards": "document.forms[0].submit()",
    "Accept all": "out.textContent = 'Consented t' + 'ea.'",
}
RISKY = page(
    "".join(f"<p>{button(label, code)}</p>" for label, code in ACTING.items())
    + f"""<form onsubmit="get('/sent'); return false"><input name="q"><button>Search</button></form>
    <label><input type="checkbox" onchange="get('/task/7')">Milk</label>{OUT}"""
    + button("Fees", "get('/fees')", "role=tab")
    + button("Theme", f"get('/prefs', {POST})", "role=tab")
    + button("Staff", "get('/graphql', {method: 'POST', body: QUERY})", "role=tab")
    + """<script>QUERY = '{"query": "{ staff }"}'</script>"""
    + """<input title="Note" onfocus="get('/notes/7/lock')">"""
    + button("Inbox", f"get('/messages/4/read', {POST})", "aria-expanded=false")
    + button("Size chart", "get('/sizes')")
    + f"""<div><p>Are you over 18?</p>{button("I am", "get('/adult')")}</div>"""
)


@pytest.mark.parametrize("login", [{}, {"header": "Authorization: Bearer 1"}])
def test_pressing_changes_nothing(serve, crawl, login):
    site = serve({"/": RISKY, "/robots.txt": text(""), "*": text("fine")})
    result = crawl("links", urls=site.url("/"), keyword="tea", click=True, **login)
    read = {"/fees", "/graphql"} if login else {"/fees", "/graphql", "/sizes"}
    assert {visit.path for visit in site.log.visits if visit.method != "GET"} == {"/graphql"}
    assert set(site.log.paths) - {"/", "/robots.txt"} == read
    assert result.by_path(site, "count") == {"/": 0}
    held = {*ACTING, "OK", "Milk", "I am", "Inbox", *(["Size chart"] if login else [])} - {"Remove"}
    others = {"tab “Theme”", "focus on “Note”"}
    assert unexamined(result) == {f"button “{label}”" for label in held} | others


def test_what_a_page_may_fetch_at_another_time_is_searched_or_named(serve, crawl):
    card = "setTimeout(() => get('/card'), 400)"
    named = {
        "/hover": page(
            '<a href="/hover" class="who">Ann</a><a href="/hover">Top</a>',
            "let t; document.onmouseover = "
            f"e => {{ clearTimeout(t); if (e.target.className == 'who') t = {card} }}",
        ),
        "/phone": page("", "if (matchMedia('(max-width: 600px)').matches) get('/card')"),
        "/ticker": page(OUT, "let n = 0; setInterval(() => out.className = 'at' + ++n, 7000)"),
    }
    quiet = {
        "/menu": long("<p>Menu", "if (innerWidth < 600) document.body.className = 'small'"),
        "/ahead": long(
            "<link rel=prefetch href=/next.json><link rel=modulepreload href=/next.js>"
            "<link rel=preload as=font href=/a.woff2><link rel=prefetch href=/locked>"
        ),
    }
    files = {
        "/next.json": Reply('{"text": "Next comes the tea."}', type="application/json"),
        "/next.js": js("export default 'A module has tea in it.'"),
        "/locked": Reply(status=403),
    }
    site = serve({**named, **quiet, **files, "/": links(*named, *quiet)})
    result = crawl("audit", urls=site.url("/"), keyword="tea")
    with (result.out / "not-examined.csv").open(encoding="utf-8-sig") as file:
        lines = [line for line in csv.DictReader(file) if line["kind"] != "alike"]
        assert {line["thing"]: line["page"] for line in lines} == {
            "the mouse over links and text": site.url("/hover"),
            "a phone's screen": site.url("/phone"),
            "a long wait": site.url("/ticker"),
            site.url("/locked"): site.url("/ahead"),
        }
    found = {(p["file"], p["page"]) for p in read_rows(result.out / "passages.jsonl")}
    assert found == {(site.url(path), site.url("/ahead")) for path in ("/next.json", "/next.js")}
    assert (result.summary["gaps"], result.summary["broken_urls"]) == ({"possible": 2}, 0)
    assert not {"/card", "/a.woff2"} & set(site.log.paths)


def test_a_site_wide_menu_is_not_explored_on_every_page_and_lists_end(serve, crawl):
    def with_menu(url):
        menu = button("Menu", f"get({url}).then(t => out.innerHTML = t)", "aria-expanded=false")
        return f"<nav>{menu}{OUT}</nav>{page('')}"

    def turning(label, line):
        return page(OUT + button(label, f"out.innerHTML = {line}"), "let n = 0")

    same = {f"/same/{n}": with_menu("'/menu'") for n in range(12)}
    own = {f"/own/{n}": with_menu("'/menu?' + location.pathname") for n in range(8)}
    named = "<script>special = ['/named/7']</script>"
    own |= {
        f"/named/{n}": named + with_menu("special.includes(location.pathname) ? '/own' : '/'")
        for n in range(8)
    }
    keys = "onkeydown = () => document.querySelector('.slides') && ++n == 2 && "
    keys += "get('/own').then(t => out.innerHTML = t)"
    own |= {
        f"/keys/{n}": page(OUT + "<p class=slides>" * (n == 7), f"n = 0; {keys}") for n in range(8)
    }
    term = "document.querySelector('dfn').textContent == 'old' ? '/own' : '/'"
    aside = button("Terms", f"get({term}).then(t => out.innerHTML = t)")
    own |= {
        f"/terms/{n}": f"<aside>{aside}{OUT}</aside>" + page(f"<dfn>{'old' if n == 7 else 'new'}")
        for n in range(8)
    }
    photos = "photos = document.querySelectorAll('img'); n = 0; onkeydown = () => "
    photos += "photos[1] && ++n == 1 && get('/own').then(t => out.innerHTML = t)"
    own |= {f"/shop/{n}": page(OUT + "<img>" * (1 + (n == 7)), photos) for n in range(8)}
    others = {
        "/endless": turning("Next", "`<p>${++n}a<p>${n}b<p>${n}c`"),
        "/calendar": turning("Next month", "`<p>Month ${++n}`"),
        "/breaks": page("tea" + button("Go", "Array.prototype.filter = null")),
    }
    menus = {"/menu": "<p>tea", "/menu?/own/7": "<p>tea", "/own": "<p>tea", "*": "<p>milk"}
    site = serve({**same, **own, **others, **menus})
    urls = list(map(site.url, [*same, *own, *others]))
    result = crawl("search", urls=urls, keyword="tea", click=True)
    rows = result.by_path(site)
    assert {path for path, row in rows.items() if row["count"]} == {
        *same,
        "/own/7",
        "/named/7",
        "/keys/7",
        "/terms/7",
        "/shop/7",
        "/breaks",
    }
    assert site.log.paths.count("/menu") < 8
    gaps = {path: row["rule"] for path, row in rows.items() if row["gap"]}
    assert gaps == {"/endless": "scripts_unfinished", "/breaks": "scripts_failed"}
    assert unexamined(result) == {"button “Next month”"}


def test_without_pressing_the_controls_are_named(serve, crawl):
    markup = (
        '<div role="tab">Fees</div><button>Load more</button><form><button>Send</button></form>'
    )
    site = serve({"/": long(markup, "void 0")})
    settings = {"BROWSER_PATH": "/no/browser"}
    result = crawl("audit", urls=site.url("/"), keyword="tea", settings=settings)
    assert unexamined(result) == {"tab “Fees”", "button “Load more”"}
    assert "2 controls" in result.summary["conclusion"]
