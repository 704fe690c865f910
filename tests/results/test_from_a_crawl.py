"""The result files of real jobs."""

import openpyxl

from tests.results.folders import read_csv
from tests.support.site import Reply, links, redirect

APP = '<title>App</title><main id="root"></main><script src="/app.js"></script>'


def test_a_search_with_doubtful_pages(serve, crawl):
    site = serve(
        {
            "/": "<title>=cmd()</title><main>🍵 Green TEA</main>",
            "/old": redirect("/"),
            "/bare": "<p>tea",
            "/app": APP,
        }
    )
    urls = [site.url(path) for path in ("/old", "/", "/bare", "/app")]
    result = crawl(
        "search",
        urls=urls,
        keyword="tea",
        select="main",
        render="never",
        xlsx=True,
        fail_on="match",
    )

    summary = result.summary
    assert result.code == summary["exit_code"] == 4
    assert (summary["rows"], summary["pages"], summary["matches"]) == (4, 2, 1)
    assert summary["nothing_selected"]["urls"] == [site.url("/bare")]
    assert summary["needs_scripts"]["urls"] == [site.url("/app")]
    assert read_csv(result.out / "results.csv")[0]["title"] == "'=cmd()"
    passages = list(openpyxl.load_workbook(result.out / "results.xlsx")["Passages"].values)
    expected = ("tea", "TEA", "🍵 Green TEA", site.url(), "text", 1, 1)
    assert [line[:7] for line in passages[1:]] == [expected]
    repeated = read_csv(result.out / "results.csv")[1]
    assert (repeated["same_as"], "counted once" in repeated["detail"]) == (site.url("/old"), True)


def test_a_crawl_that_runs_out_of_budget(serve, crawl):
    site = serve({"/": '<a href="/a">Prices</a>' + links("/b", "/c"), "/b": "", "/c": ""})
    result = crawl("links", urls=site.url(), max_pages=3)

    assert (result.code, result.summary["complete"]) == (3, False)
    assert "leaving 1 URL unread" in result.summary["notices"][0]
    (link,) = read_csv(result.out / "broken-links.csv")
    assert (link["url"], link["page"], link["text"]) == (site.url("/a"), site.url(), "Prices")


def test_a_selector_to_skip_that_matches_on_no_page_is_named(serve, crawl):
    site = serve({"/": "<nav>tea</nav>" + links("/a"), "/a": "<p>milk"})
    result = crawl("links", urls=site.url(), keyword="tea", skip="nav, .foter")

    (notice,) = result.summary["notices"]
    assert ".foter, matched nothing" in notice


def test_broken_assets_have_their_kind_and_a_refusal_is_not_broken(serve, crawl):
    site = serve({"/": '<img src="/a.png" alt="Logo">' + links("/no"), "/no": Reply(status=403)})
    result = crawl("links", urls=site.url(), check_assets=True, fail_on="broken", xlsx=True)

    (line,) = read_csv(result.out / "broken-links.csv")
    assert (line["url"], line["kind"], result.code) == (site.url("/a.png"), "image", 4)
    assert result.summary["gaps"] == {"blocked": 1}
    assert [line["url"] for line in read_csv(result.out / "pages.csv")] == [site.url()]


def test_each_thing_that_pages_offer_is_named_once(serve, crawl):
    form = "<form><input name=q></form>"
    home = f"""<p>milk</p>{form}<a href=/two>2</a><a href=/a.png>large</a>
        <img src=/a.png srcset="/a2.png 2x"><img src=/pixel.gif width=1>
        <video><source src=/film.mp4></video><div class=ad><img src=/ad.png></div>
        <iframe src="{serve({}).url("/map")}"></iframe>"""
    picture = Reply(b"\x89PNG\0", headers={"Content-Type": "image/png"})
    site = serve({"/": home, "/two": f"<p>sugar</p>{form}", "/a.png": picture})
    result = crawl("links", urls=site.url(), keyword="tea", skip=".ad")

    assert result.summary["not_examined"] == {"picture": 1, "video": 1, "form": 1, "other_site": 1}
    assert site.url("/film.mp4") in (result.out / "not-examined.csv").read_text()
