"""The web page in Chromium, against the real service."""

import io
import re
from contextlib import closing
from html import escape

import openpyxl
from playwright.sync_api import expect

from tests.support.commands import wait_for
from tests.support.service import Service
from tests.support.site import Reply, links, redirect
from tests.web.pages import LAPTOP, MARKUP, column, download, press, start, state, tile
from tests.web.relay import Relay


def test_from_a_first_visit_to_the_spreadsheet(tabs, service, serve, held):
    home = f"<title>{escape(MARKUP)}</title><p>Green tea, or {escape(MARKUP)} tea?"
    site = serve({"/": home, "/old": redirect("/"), "/slow": held})
    tab = tabs.open(service.url)
    start(tab, " ".join(map(site.url, ["/", "/old", "/slow", "/gone"])), " tea \n\ncoffee\ntea")

    expect(tab.locator("progress")).to_have_attribute("value", "3")
    expect(tab.locator("progress")).to_have_attribute("max", "4")
    expect(tab.locator(".job")).to_contain_text("pages/s")
    expect(tab.locator(".downloads li")).to_contain_text(["/slow25%"])
    expect(column(tab, ".title")).to_have_text([MARKUP, MARKUP])
    expect(tile(tab, "Matches")).to_have_text("2")
    tab.get_by_label("Matches only").check()
    held.go.set()

    expect(state(tab)).to_have_text("Done")
    expect(column(tab, "[data-label=Count]")).to_have_text(["2", "2", "1"])
    expect(column(tab, "mark")).to_have_text(["tea"] * 5)
    expect(tab.get_by_label("Totals by keyword").locator("tbody tr")).to_have_text(
        ["tea32", "coffee00"]
    )
    expect(tab.locator("main img")).to_have_count(0)

    tab.reload()
    expect(tab.locator("#job-list")).to_contain_text("3 matches · expires in 3 h")
    book = openpyxl.load_workbook(io.BytesIO(download(tab, "Download Excel")))
    assert list(book["Keywords"].values)[1][:3] == ("tea", 3, 2)
    assert service.files_with(site.url("/slow"))
    press(tab, "Remove from server", within=".offer")
    press(tab, "Remove", within="#question")
    expect(state(tab)).to_have_text("Removed")
    expect(tab.locator(".rows")).to_have_count(0)

    press(tab, "Run again")
    expect(tab.locator("#job-list .badge")).to_have_text(["Done", "Removed"])
    expect(tile(tab, "Matches")).to_have_text("3")


def test_a_whole_site_with_further_options(tabs, service, serve):
    other = serve({"/hook": ""}, host="127.0.0.2")
    broken = f'<a href="/gone">=Prices, "old"</a> <a href="{other.url("/x")}">Partner</a>'
    site = serve(
        {
            "/": "<nav>cafe</nav> Café cafeteria " + links("/a", "/private"),
            "/a": f"cafe {broken} " + links("/b"),
            "/b": links("/too-deep"),
            "/orphan": "cafe",
            "/sitemap.xml": lambda visit: Reply(site.url("/orphan"), type="text/plain"),
        }
    )
    tab = tabs.open(service.url)
    tab.get_by_label("Whole site").check()
    tab.get_by_label("Depth").fill("2")
    tab.get_by_text("More options").click()
    tab.get_by_label("Match", exact=True).select_option("word")
    tab.get_by_label("Leave out").fill("nav")
    tab.get_by_label("Not addresses like").fill("private")
    tab.get_by_label("Webhook").fill(other.url("/hook"))
    for option in ("Ignore accents", "from the sitemap", "Check links"):
        tab.get_by_label(option).check()
    start(tab, site.url(), "cafe", "Whole site")

    expect(state(tab)).to_have_text("Done")
    expect(tile(tab, "Matches")).to_have_text("3")
    for option in ("Depth: 2", "Match: Whole words only", "Leave out: nav", "Check links to other"):
        expect(tab.locator(".job").get_by_label("Options")).to_contain_text(option)
    expect(tab.locator("#job-list")).to_contain_text(re.compile(r"\b20\d\d, \d+:\d\d"))
    expect(tab.locator(".broken q")).to_have_text(['=Prices, "old"', "Partner"])
    expect(tab.locator(".broken .sources .url")).to_have_text([site.url("/a")] * 2)
    expect(tab.get_by_label("Totals by depth").locator("tbody th")).to_have_count(4)
    expect(tab.get_by_role("heading", name="Only in the sitemap")).to_be_visible()
    assert not {"/private", "/too-deep"} & set(site.log.paths)
    wait_for(lambda: "/hook" in other.log.paths)
    assert b"Partner" in download(tab, "Broken links")

    press(tab, "Run again")
    expect(tab.locator("#job-list .badge")).to_have_text(["Done", "Done"])
    expect(tile(tab, "Matches")).to_have_text("3")
    press(tab, "Remove", within="#job-list")
    press(tab, "Remove", within="#question")
    expect(tab.locator("#job-list .badge")).to_have_text(["Done", "Removed"])


def test_a_job_leads_with_what_to_fix_in_the_words_of_the_form(tabs, service, serve):
    site = serve({"/": "<p>Old Name is here.</p>" + links("/a", "/b"), "*": "<p>More"})
    tab = tabs.open(service.url, viewport=LAPTOP)
    tab.get_by_text("More options").click()
    tab.get_by_label("Leave out").fill(".foter")
    tab.get_by_label("Not addresses like").fill("/privat/")
    tab.get_by_label("Most pages per site").fill("2")
    start(tab, site.url(), "Old Name", "Audit")

    job = tab.locator("#job")
    expect(job.get_by_text("Found:")).to_be_in_viewport()
    expect(job.locator(".findings")).to_contain_text("Old Name is here.")
    expect(job).to_contain_text("raise “Most pages per site”")
    expect(job).not_to_contain_text("max_pages")
    for idle in (".foter", "/privat/"):
        expect(job.locator(".notice", has_text=idle)).to_contain_text("matched no")


def test_two_jobs_run_at_once_and_cancel_keeps_the_rows(tabs, service, serve, held):
    sites = [serve({"/": "tea", "/slow": held}, host=f"127.0.0.{n}") for n in (3, 4)]
    tab = tabs.open(service.url)
    for site in sites:
        start(tab, f"{site.url()}\n{site.url('/slow')}", "tea")
        expect(column(tab, ".url")).to_have_text([site.url()])
    expect(tab.locator("#job-list .badge")).to_have_text(["Running", "Running"])

    press(tab, "Cancel")
    expect(tab.locator("#job-list .badge")).to_have_text(["Cancelled", "Running"])
    expect(tab.locator(".notice.grave:visible")).to_contain_text("Incomplete")
    expect(column(tab, ".url")).to_have_text([sites[1].url(), sites[1].url("/slow")])
    expect(column(tab, ".badge")).to_have_text(["Read", "Not reached"])
    tab.go_back()
    expect(column(tab, ".url")).to_have_text([sites[0].url()])
    held.go.set()
    expect(state(tab)).to_have_text("Done")


def test_a_dropped_connection_loses_no_row(tabs, service, serve, held):
    site = serve({"/slow": held, "*": "tea"}, host="127.0.0.5")
    with closing(Relay(service.port)) as relay:
        tab = tabs.open(relay.url)
        start(tab, " ".join(map(site.url, ["/1", "/slow", "/2"])), "tea")
        expect(column(tab, "tr")).to_have_count(2)

        relay.cut()
        expect(tab.locator("#offline")).to_be_visible()
        tab.get_by_role("button", name="Start").click()
        expect(tab.locator("#new .error")).to_contain_text("cannot be reached")
        held.go.set()
        relay.is_up = True

        expect(state(tab)).to_have_text("Done")
        expect(column(tab, "tr")).to_have_count(3)
        expect(tab.locator("#offline")).to_be_hidden()


def test_a_reload_a_restart_and_expiry(tabs, tmp_path, serve, held):
    site = serve({"/slow": held, "*": "tea"})
    with Service(tmp_path, "--keep", "4s") as service:
        tab = tabs.open(service.url)
        start(tab, " ".join(map(site.url, ["/1", "/slow", "/2"])), "tea")
        expect(column(tab, "tr")).to_have_count(2)
        tab.reload()
        expect(column(tab, "tr")).to_have_count(2)

        service.kill()
        expect(tab.locator("#offline")).to_be_visible()
        service.start()
        expect(tab.locator("#offline")).to_be_hidden()
        expect(state(tab)).to_have_text("Running")
        expect(column(tab, "tr")).to_have_count(2)
        held.go.set()

        expect(state(tab)).to_have_text("Expired")
        expect(tab.locator("#job-list")).to_contain_text("3 matches")
        expect(tab.get_by_role("link", name="Download Excel")).to_have_count(0)
        expect(tab.get_by_role("button", name="Run again")).to_be_visible()
