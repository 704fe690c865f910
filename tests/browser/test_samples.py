"""`auto` renders a few pages that have the same scripts, and learns whether to render the rest."""

import sqlite3
import subprocess
from contextlib import closing, suppress

import pytest

from spidersvc.content.criteria import Criteria
from spidersvc.content.html.traits import show_the_same
from spidersvc.content.reader import Reader
from spidersvc.journal.database import FILE_NAME
from tests.browser.pages import long
from tests.support.cluster import Cluster, sees_workers
from tests.support.commands import (
    BIN,
    ROOT,
    Result,
    crawl_words,
    environment,
    read_rows,
    run,
    wait_for,
    without_times,
)
from tests.support.service import Gate
from tests.support.site import Reply, links

MENU = "document.querySelector('#menu').innerHTML = '&#9776;'"
APP = """
if (window.staff) fetch('/staff.txt').then(r => r.text()).then(text => staff.append(text));
if (location.pathname == '/p7') document.body.append('Welcome to Northfield')
"""
URL = "http://site.test/"
PATHS = [f"/p{n}" for n in range(8)]


def page(name, more="", code=MENU):
    return long(f"<p>{name}</p>{more}<b id=menu>-</b><script src=/app.js></script>", code)


def manual():
    pages = {path: page(path) for path in PATHS}
    pages["/staff"] = page("Staff", "<div id=staff></div>")
    pages["/p2/"] = pages["/p2"]
    pages |= {f"/w{n}": page(n, code="document.body.append('Staff')") for n in range(4)}
    return pages | {
        "/": links(*reversed(pages)),
        "/app.js": Reply(APP, type="text/javascript"),
        "/staff.txt": "The staff of Northfield",
    }


def rendered(result, site):
    return {path for path, is_so in result.by_path(site, "rendered").items() if is_so}


def possible(result):
    passages = read_rows(result.out / "passages.jsonl")
    return {each["passage"]: each["pages"] for each in passages if each["possible"]}


def is_read(folder, url):
    address = f"file:{folder / FILE_NAME}?mode=ro"
    with suppress(sqlite3.Error), closing(sqlite3.connect(address, uri=True)) as db:
        query = "SELECT 1 FROM urls JOIN evidence USING (id) WHERE url = ?"
        return db.execute(query, [url]).fetchone()


def test_every_run_has_the_same_samples(has_browser, serve, crawl, tmp_path):
    site = serve(manual())
    job = {"urls": site.url(), "keyword": "Northfield"}
    site.pages["/p0"] = Reply(site.pages["/p0"], delay=0.5)  # The first answers last.
    first = crawl("links", keep_pages=True, **job)
    assert rendered(first, site) == {"/p0", "/p1", "/p2", "/staff", "/w0", "/w1", "/w2", "/w3"}
    assert first.by_path(site, "count")["/staff"] == 1
    assert first.by_path(site, "outcome")["/p2/"] == "duplicate"
    # That /p7 shows it was missed, but not in silence.
    assert possible(first) == {"Welcome to Northfield": 14}
    assert first.summary["scripts_not_run"] == first.summary["not_examined"]["scripts"] == 5

    pages, out = first.out / "pages.warc.gz", tmp_path / "recount"
    recount = Result(run("spidersvc", "recount", pages, "--out", out), out)

    # Killed after its samples, so that it goes on without their script.
    site.pages["/p7"] = gate = Gate(site.pages["/p7"])
    words = crawl_words("links", out=tmp_path / "killed", **job)
    with subprocess.Popen([BIN / "scrapy", *words], cwd=ROOT, env=environment()) as killed:
        try:
            wait_for(lambda: is_read(tmp_path / "killed", site.url("/p6")))
        finally:
            killed.kill()
    gate.open()
    resumed = crawl("links", out=tmp_path / "killed", **job)
    for other in (recount, resumed):
        assert without_times(other.rows) == without_times(first.rows)
        assert possible(other) == possible(first)


def test_search_takes_its_samples_in_the_order_of_its_list(has_browser, serve, tmp_path):
    site = serve(manual())
    answers = iter([Reply(status=503), site.pages["/p7"]])
    site.pages["/p6"] = lambda _: next(answers)
    urls = [site.url(path) for path in ("/p6", "/p5", "/p4", "/p3", "/p2")]
    with Cluster(tmp_path / "cluster") as cluster:
        cluster.add_worker(slots=1)
        sees_workers(service := cluster.serve(), 1)
        user = service.register()
        user.wait(job := user.schedule("search", urls=urls, keyword="Northfield"))
        assert [row["rendered"] for row in user.rows(job)] == [True, True, True, False, False]


def traits(html, url="http://site.test/a/"):
    reader = Reader(Criteria(render="auto"))
    return set(reader.read(html.encode(), "text/html", url).traits)


@pytest.mark.parametrize(
    "more",
    [
        "<div id=staff></div>",
        "<div class=box data-src=/b.json></div>",
        "<div id=staff><noscript>Turn scripts on.</noscript></div>",
        "<script>var own</script>",
        "<script src=/own.js></script>",
        "<script type=application/json>[1]</script>",
        "<template>More</template>",
        "<price-list>soon</price-list>",
        "<p x-text=price>0</p>",
        "<p>Loading the prices…</p>",
        "<i id=menu data-page=2>-</i>",
        "<p data-feed=/b.json>Offers</p>",
    ],
)
def test_a_script_or_a_place_of_its_own_is_a_new_trait(more):
    box = "<div class=box data-src=/a.json></div>"
    usual = traits(page("One", box))
    assert traits(page("Two", "<h2 id=two>Two</h2>"), "http://site.test/b") < usual
    assert traits(page("One", "<div style='height: 1em'></div>")) == traits(
        page("One", "<div></div>")
    )
    assert traits(page("One", box + more)) - usual


def test_a_selector_is_read_as_its_script_would_read_it():
    code = MENU + r"; $('.c\\+\\+').text('A')"
    assert traits(page("One", "<i class=c++>-</i>", code)) > traits(page("Two", "", code))


@pytest.mark.parametrize(
    ("after", "is_same"),
    [
        ("<a href=/a><b>two</b></a> <a href=#top>☰</a> one", True),
        ("one <a href=/a>six</a>", False),
        ("one <a href=/b>two</a>", False),
        ("one <a href=/a>two</a> one", False),
        ("one <a href=/a>two</a><a href=#/route></a>", False),
        ("one <a href=/a>two</a><img src=/logo.png>", False),
        ("<title>New</title>one <a href=/a>two</a>", False),
    ],
)
def test_only_words_and_addresses_are_a_change(after, is_same):
    before = b"one <a href=/a>two</a><noscript>Turn on scripts</noscript>"
    assert show_the_same(Criteria(), before, "text/html", URL, after.encode()) == is_same


@pytest.mark.parametrize("more", [{}, {"leaves_sites": True}, {"look_in": "all"}])
def test_a_link_to_another_site_matters_only_if_the_job_looks_at_it(more):
    criteria = Criteria(render="auto", **more)
    pages = [
        page("One", f"<a id=menu href=http://b.test/{n} data-to=http://b.test/{n}>b</a>")
        for n in "12"
    ]
    one, other = (each.encode() for each in pages)
    assert show_the_same(criteria, one, "text/html", URL, other) == (not more)
    traits = [Reader(criteria).read(each, "text/html", URL).traits for each in (one, other)]
    assert (traits[0] == traits[1]) == (not more)


@pytest.mark.parametrize(("home", "spared"), [("<div id=staff></div>", 3), ("", 0)])
def test_one_busy_sample_is_explained_by_a_place_of_its_own(
    has_browser, serve, crawl, home, spared
):
    code = MENU + "; if (location.pathname == '/') document.body.append('Hello')"
    pages = {path: page(path, code=code) for path in PATHS[:5]}
    site = serve({**manual(), **pages, "/": page(links(*pages), home, code)})
    assert crawl("links", urls=site.url(), keyword="tea").summary["scripts_not_run"] == spared


def test_a_list_of_urls_says_how_many_pages_scripts_were_not_run(serve, crawl):
    site = serve({"/": page("One")})
    (aside,) = crawl("links", urls=site.url(), render="never").summary["asides"]
    assert aside.startswith("The scripts of 1 page were not run")
