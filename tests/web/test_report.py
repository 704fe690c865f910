"""report.html and compare.html, opened from disk in Chromium."""

from playwright.sync_api import expect

from spidersvc.protocol.rows import BrokenLink
from spidersvc.results import report
from spidersvc.results.compare.changes import Comparison
from spidersvc.results.compare.output import write_comparison
from tests.results.folders import SITE, page, passage, saying, unread, write
from tests.results.test_verdict import CASES
from tests.web.pages import MARKUP, PHONE, assert_accessible, column, tile

ROWS = [
    page("/", {"tea": 2}, title="Home", seconds=0.3, depth=0),
    page("/b", {"tea": 1, "constructor": 9}, title="about", seconds=0.1, depth=1),
    page("/app", title="Zone", needs_scripts=True, seconds=0.9, depth=1),
    page("/orphan", title="Orphan", sitemap_only=True, depth=1),
    unread("/gone", "http_error", status=404, found_on="/", depth=1),
]
LINK = BrokenLink(f"{SITE}/gone", "http_error", 404, None, f"{SITE}/", "Old prices")


def open_report(tabs, folder, **options):
    return tabs.open((folder / "report.html").as_uri(), **options)


def urls(*paths):
    return [SITE + path for path in paths]


def test_totals_sorting_and_filters(tabs, tmp_path):
    write(tmp_path, ROWS, keyword=["tea", "constructor"], broken=[LINK])
    tab = open_report(tabs, tmp_path)
    listed = column(tab, ".main > .url")

    expect(listed).to_have_text(urls("/b", "/", "/app", "/orphan", "/gone"))
    expect(tile(tab, "Matches")).to_have_text("12")
    expect(column(tab, "[data-label=Count]")).to_have_text(["10", "2", "0", "0", "–"])
    expect(tab.locator(".columns > span")).to_have_count(4)
    expect(tab.locator(".broken")).to_contain_text("Old prices")
    for title, path in ("without scripts", "/app"), ("Only in the sitemap", "/orphan"):
        card = tab.locator("section", has=tab.get_by_role("heading", name=title))
        expect(card.get_by_role("link")).to_have_text(urls(path))

    tab.get_by_role("button", name="Time").click()
    expect(listed).to_have_text(urls("/app", "/", "/orphan", "/b", "/gone"))
    tab.keyboard.press("Enter")
    expect(listed).to_have_text(urls("/b", "/orphan", "/", "/app", "/gone"))
    tab.get_by_label("Matches only").check()
    expect(listed).to_have_text(urls("/b", "/"))
    tab.get_by_label("Filter by").fill("HOME")
    expect(listed).to_have_text(urls("/"))
    tab.get_by_role("button", name="constructor").click()
    expect(column(tab, "mark")).to_have_text(["constructor"])
    expect(column(tab, "[data-label=Count]")).to_have_text(["9"])
    tab.get_by_label("Keyword", exact=True).select_option("")
    tab.get_by_label("Failures only").check()
    expect(listed).to_have_text(urls("/gone"))


def test_crawled_text_stays_text(tabs, tmp_path):
    snippet = {"snippets": {MARKUP: [f"🍵🍵 {MARKUP}!"]}, "highlights": {MARKUP: [(3, 12)]}}
    rows = [page("/", {MARKUP: 1}, title=MARKUP, **snippet), unread("javascript://%0A1", "bad_url")]
    broken = [LINK._replace(url="javascript:alert(1)", text=MARKUP)]
    write(tmp_path, rows, keyword=[MARKUP], urls="<i>", broken=broken, record={"error": MARKUP})
    tab = open_report(tabs, tmp_path)

    expect(column(tab, ".title")).to_have_text(MARKUP)
    expect(column(tab, "mark")).to_have_text("</script>")
    expect(tab.locator(".broken q")).to_have_text(MARKUP)
    expect(tab.locator("img, i, a:not([href^=http])")).to_have_count(0)
    policy = tab.locator("meta[http-equiv=Content-Security-Policy]").get_attribute("content")
    assert policy.startswith("default-src 'none'; script-src 'sha256-")


def test_an_incomplete_job_says_so_even_without_scripts(tabs, tmp_path):
    write(tmp_path, ROWS[:1], record={"ending": "interrupted", "pending": 4})
    for enabled in (True, False):
        tab = open_report(tabs, tmp_path, java_script_enabled=enabled)
        expect(tab.locator(".notice").first).to_contain_text("Incomplete")
        expect(tab.locator(".notice").first).to_be_in_viewport()


def test_a_hundred_thousand_rows(tabs, tmp_path):
    rows = (page(f"/{n}", {"tea": n % 1000} if n % 1000 else {}) for n in range(100_000))
    write(tmp_path, rows)
    assert (tmp_path / "report.html").stat().st_size < 10_000_000
    tab = open_report(tabs, tmp_path)

    expect(tab.locator(".listing .pager")).to_contain_text("1–25 of 100,000")
    tab.locator(".listing").get_by_role("button", name="Last").click()
    expect(column(tab, ".url").last).to_have_text(f"{SITE}/99000")
    tab.get_by_label("Filter by").fill("/54321")
    expect(column(tab, "[data-label=Count]")).to_have_text(["321"])
    assert tab.locator("*").count() < 1000


def test_past_its_limits_the_report_keeps_what_matters(tabs, tmp_path, monkeypatch):
    monkeypatch.setattr(report, "MAX_ROWS", 1)
    monkeypatch.setattr(report, "FULL_ROWS_BYTES", 1)
    write(tmp_path, ROWS, keyword=["tea", "constructor"])
    tab = open_report(tabs, tmp_path)

    expect(column(tab, ".main > .url")).to_have_text(urls("/b", "/", "/app", "/gone"))
    expect(column(tab, "mark")).to_have_text(["tea", "tea"])
    expect(tab.get_by_text("holds 4 of 5 rows")).to_be_visible()
    expect(tile(tab, "Pages read")).to_have_text("4")


def test_report_and_comparison_are_accessible_on_a_phone(tabs, tmp_path):
    old, new = tmp_path / "old", tmp_path / "new"
    write(old, ROWS, keyword=["tea", "constructor"], broken=[LINK])
    write(new, [page("/", title=MARKUP)], record={"ending": "interrupted"})
    write_comparison(Comparison(old, new), new)

    tab = open_report(tabs, old, viewport=PHONE)
    expect(tab.locator(".broken")).to_be_visible()
    assert_accessible(tab)
    tab = tabs.open((new / "compare.html").as_uri(), viewport=PHONE)
    expect(column(tab, ".title").first).to_have_text(MARKUP)
    assert_accessible(tab)


def test_the_gaps_are_one_filter(tabs, tmp_path):
    summary = write(tmp_path, [row for row, _ in CASES], pending=["/later"], accept="robots")
    tab = open_report(tabs, tmp_path)

    expect(tab.locator(".results > :first-child")).to_contain_text("Unknown: no match")
    expect(tab.locator(".gaps")).to_contain_text("3 URLs lie beyond depth 5: raise “Depth”")
    tab.get_by_role("button", name="Show their URLs").click()
    gaps = [row["url"] for row, cause in CASES if cause not in (None, "robots")] + urls("/later")
    expect(column(tab, ".main > .url")).to_have_count(sum(summary["gaps"].values()))
    assert sorted(column(tab, ".main > .url").all_inner_texts()) == sorted(gaps)


def test_passages_are_found_and_all_are_printed(tabs, tmp_path):
    footer = passage("🍵 tea house", where="footer")
    rows = [saying(f"/{n}", footer, passage(f"tea number {n}")) for n in range(60)]
    write(tmp_path, [*rows, saying("/caf%C3%A9-th%C3%A9", passage("iced tea"))])
    tab = open_report(tabs, tmp_path)
    lines = tab.locator(".findings .todo > li")

    expect(lines).to_have_count(40)
    expect(lines.first.locator("mark")).to_have_text("tea")
    lines.first.get_by_text("On 60 pages").click()
    expect(lines.first.locator(".sources li")).to_have_count(20)
    tab.evaluate("dispatchEvent(new Event('beforeprint'))")
    expect(lines).to_have_count(62)
    tab.evaluate("dispatchEvent(new Event('afterprint'))")
    expect(lines).to_have_count(40)

    tab.get_by_label("Search the passages").fill("café")
    link = f"{SITE}/caf%C3%A9-th%C3%A9#:~:text=iced%20tea&text=tea"
    expect(lines.get_by_role("link")).to_have_attribute("href", link)
    tab.get_by_label("Filter by").fill("café")
    expect(column(tab, ".main > .url")).to_have_text(urls("/café-thé"))


def test_a_second_row_of_one_page_says_so(tabs, tmp_path):
    rows = [page("/about", {"tea": 1}), page("/old", {"tea": 1}, final_url="/about")]
    write(tmp_path, [*rows, unread("https://down.example/", "dns", detail="No host.")], "search")
    tab = open_report(tabs, tmp_path, viewport=PHONE)

    expect(column(tab, "tr").filter(has_text="counted once")).to_contain_text("/old")
    down = tab.locator(".sites tbody tr").last.locator("td")
    expect(down).to_have_text(["unknown", "", "0", "1", "Not read. No host."])
    assert_accessible(tab)
