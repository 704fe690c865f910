"""From a job's results on: retrying, logins, recounting, comparing and repeating."""

import re

from playwright.sync_api import expect

from tests.support.service import Service
from tests.support.site import Reply, links
from tests.web.pages import (
    PHONE,
    assert_accessible,
    axe_source,
    download,
    fill_in,
    press,
    start,
    state,
    stored,
    tile,
)


def cookies_file(site, value):
    line = f"{site.host}\tFALSE\t/\tFALSE\t0\tsession\t{value}\n"
    return {"name": "cookies.txt", "mimeType": "text/plain", "buffer": line.encode()}


def test_an_audit_is_retried_deeper_and_counted_again(tabs, service, serve):
    pages = {"/": links("/a"), "/a": links("/b"), "/b": "<p>Old Name sells coffee and coffee."}
    site = serve(pages, host="127.0.0.10")
    tab = tabs.open(service.url)
    dialog = tab.locator("#request")
    tab.get_by_label("Depth").fill("1")
    start(tab, site.url(), "Old Name", "Audit")
    expect(tab.locator("#job-list")).to_contain_text("Unknown · 1 gap · 0 matches")

    press(tab, "Retry the gaps")
    dialog.get_by_label("Depth").fill("0")
    press(tab, "Retry", within="#request")
    expect(dialog.get_by_label("Depth")).to_have_attribute("aria-invalid", "true")
    dialog.get_by_label("Depth").fill("5")
    press(tab, "Retry", within="#request")
    expect(tab.locator("#job-list li")).to_have_text([re.compile("Found · 1 match")])
    expect(tile(tab, "Matches")).to_have_text("1")
    expect(tab.get_by_role("button", name="Retry the gaps")).to_have_count(0)
    assert site.log.paths.count("/a") == 1

    visits = len(site.log.visits)
    press(tab, "Count other words")
    dialog.get_by_label("Keywords").fill("coffee")
    press(tab, "Count", within="#request")
    expect(tab.locator("#job-list .badge")).to_have_text(["Done", "Done"])
    expect(tile(tab, "Matches")).to_have_text("2")
    assert len(site.log.visits) == visits


def test_a_login_is_sent_never_kept_and_asked_for_again(tabs, service, serve):
    def private(visit):
        given = visit.headers.get("cookie"), visit.headers.get("x-key")
        return "tea" if given == ("session=fresh-sesame", "key-sesame") else Reply(status=403)

    site = serve({"/": "Welcome", "/private": private}, host="127.0.0.11")
    tab = tabs.open(service.url)
    form, dialog = tab.locator("#new"), tab.locator("#request")
    fill_in(tab, f"{site.url()}\n{site.url('/private')}", "tea")
    tab.get_by_text("More options").click()
    tab.get_by_text("This site needs a login").click()
    form.get_by_label("Headers").fill("X-Key: key-sesame")
    form.get_by_label("Cookies").set_input_files(cookies_file(site, "stale-sesame"))
    webhook = serve({"*": ""}, host="127.0.0.21").url()
    form.get_by_label("Webhook").fill(with_password := webhook.replace("//", "//me:sesame@"))
    press(tab, "Start", within="#new")
    expect(tab.locator("#job-list")).to_contain_text("Unknown · 2 gaps")
    expect(form.get_by_label("Headers")).to_have_value("")
    expect(form.get_by_label("Cookies")).to_have_value("")

    for tool, yes, jobs in ("Retry the gaps", "Retry", 1), ("Run again", "Start", 2):
        press(tab, tool)
        expect(dialog.get_by_label("Headers")).to_have_value("")
        dialog.get_by_label("Headers").fill("X-Key: key-sesame")
        expect(dialog.get_by_label("Webhook")).to_have_value(webhook)
        dialog.get_by_label("Webhook").fill(with_password)
        dialog.get_by_label("Cookies").set_input_files(cookies_file(site, "fresh-sesame"))
        press(tab, yes, within="#request")
        expect(tab.locator("#job-list li")).to_have_text([re.compile("Found · 1 match")] * jobs)
    assert "sesame" not in tab.content() + stored(tab)


def test_runs_are_compared_kept_and_repeated(tabs, service, serve):
    axe_source()
    pages = {"/a": "<p>Tea is fixed soon.", "/b": "<p>Tea stays.", "/c": "<p>Tea hides."}
    site = serve(pages, host="127.0.0.12")
    tab = tabs.open(service.url, viewport=PHONE)
    dialog, changes = tab.locator("#request"), tab.locator(".changed")
    start(tab, "\n".join(map(site.url, pages)), "tea")
    expect(state(tab)).to_have_text("Done")
    expect(changes).to_be_hidden()

    pages |= {"/a": "<p>Now coffee.", "/c": Reply(status=403)}
    press(tab, "Run again")
    expect(changes.locator(".segments span")).to_have_text(
        ["Fixed 1", "New 0", "Left 1", "Unknown 1"]
    )
    expect(changes.locator(".places")).to_contain_text("Tea is fixed soon.")
    changes.get_by_label("Unknown").check()
    expect(changes.locator(".places")).to_contain_text("Tea hides.")

    press(tab, "Keep or repeat")
    dialog.get_by_label("Name").fill("Thé watch")
    dialog.get_by_label("Repeat").select_option(label="Weekly")
    assert_accessible(tab)
    press(tab, "Keep", within="#request")
    expect(tab.locator(".job h2")).to_have_text("Thé watch")
    expect(tab.locator(".rhythm")).to_contain_text("Weekly, next on")

    for run, text in (2, "<p>Tea is back."), (3, "<p>Tea is back."):
        pages["/a"] = text
        press(tab, "Run now")
        expect(tab.locator("#series-list")).to_contain_text(f"{run} runs")
        press(tab, "All runs")
    tab.reload()
    expect(changes.get_by_label("New 0")).to_be_attached()
    changes.get_by_label("Since").select_option(index=1)
    expect(changes.get_by_label("New 1")).to_be_checked()
    expect(changes.locator(".places")).to_contain_text("Tea is back.")
    expect(tab.locator(".trend-run")).to_have_count(3)
    assert download(tab, "As CSV").count(b",tea,") == 3
    assert b"back" in download(tab, "Download the comparison")
    assert_accessible(tab)

    press(tab, "Pause")
    expect(tab.locator(".rhythm")).to_have_text("Weekly, paused")
    press(tab, "Resume")
    expect(tab.locator(".rhythm")).to_contain_text("Weekly, next on")
    press(tab, "Repeat")
    dialog.get_by_label("Repeat").select_option(label="Monthly")
    press(tab, "Save", within="#request")
    expect(tab.locator(".rhythm")).to_contain_text("Monthly, next on")
    press(tab, "Delete")
    press(tab, "Delete", within="#question")
    expect(tab.locator("#series")).to_be_hidden()
    expect(state(tab)).to_have_text("Done")


def test_the_page_says_when_the_service_has_no_browser(tabs, service, tmp_path):
    with Service(tmp_path, env={"BROWSER_PATH": str(tmp_path / "none")}) as without:
        expect(tabs.open(without.url).get_by_text("This server has no browser")).to_be_visible()
    tab = tabs.open(service.url)
    expect(tab.locator("#welcome")).to_be_visible()
    expect(tab.get_by_text("This server has no browser")).to_be_hidden()


def test_a_gap_is_accepted_in_a_retry_and_in_the_form(tabs, service, serve):
    robots = Reply("User-agent: *\nDisallow: /private", type="text/plain")
    site = serve({"/": "Coffee " + links("/private"), "/robots.txt": robots}, host="127.0.0.13")
    tab = tabs.open(service.url)
    box = "Pages that robots.txt forbids"
    start(tab, site.url(), "tea", "Whole site")
    press(tab, "Retry the gaps")
    tab.locator("#request").get_by_label(box).check()
    press(tab, "Retry", within="#request")
    expect(tab.locator("#job-list")).to_contain_text("Clear")
    expect(tab.locator(".job .chips li")).to_have_text([f"Accept as no gap: {box}"])

    tab.get_by_text("More options").click()
    tab.locator("#new").get_by_label(box).check()
    tab.reload()
    expect(tab.locator("#options-set")).to_have_text("1 set")
    press(tab, "Start", within="#new")
    expect(tab.locator("#job-list li")).to_have_text([re.compile("Clear")] * 2)


def test_a_pattern_that_makes_up_most_of_a_crawl_is_named(tabs, service, serve, held):
    copies = [f"/list?colour={n}" for n in range(120)]
    pages = {path: f"Colour number {n}" + links("/held") for n, path in enumerate(copies)}
    site = serve({"/": links(*copies), **pages, "/held": held}, host="127.0.0.14")
    tab = tabs.open(service.url)
    start(tab, site.url(), "", "Whole site")
    expect(tab.locator(".job .notice code")).to_contain_text("colour")


def test_an_audit_is_followed_on_one_page_after_its_jobs_are_gone(tabs, service, serve):
    pages = {"/": "<p>Tea stays. <p>Tea goes.</p>" + links("/a"), "/a": Reply(status=403)}
    site = serve(pages, host="127.0.0.15")
    tab = tabs.open(service.url)
    expect(tab.get_by_label("Keep for comparing")).to_be_checked()
    start(tab, site.url(), "tea", "Audit")
    download(tab, "Passages")
    press(tab, "Remove from server")
    press(tab, "Remove", within="#question")
    expect(tab.locator(".gone")).to_contain_text("kept under All runs")
    pages["/"] = "<p>Tea stays.</p>" + links("/a")
    press(tab, "Run again")
    expect(tab.locator(".changed .places")).to_contain_text("Tea goes.")
    press(tab, "All runs")
    expect(tab.locator(".findings .passage")).to_have_text(["Tea stays."])

    beside = tabs.beside(tab)
    tab.locator("#job").get_by_role("button", name="Run now").dblclick()
    counts = beside.locator(".changed .segments span")
    expect(counts).to_have_text(["Fixed 0", "New 0", "Left 1", "Unknown 0"])
    expect(beside.locator(".runs li")).to_have_count(3)
    download(tab, "Passages")
    expect(tab.locator(".offer")).to_be_visible()
    pages["/a"] = "<p>Tea was hidden."
    press(tab, "Retry the gaps")
    press(tab, "Retry", within="#request")
    expect(counts).to_have_text(["Fixed 0", "New 0", "Left 1", "Unknown 1"])
    expect(beside.locator(".findings .passage")).to_have_text(["Tea stays.", "Tea was hidden."])
    expect(state(tab)).to_have_text("Done")
    expect(tab.locator(".offer")).to_have_count(0)
    expect(tab.locator("#job-list li")).to_have_count(3)

    press(beside, "Options")
    beside.locator("#request").get_by_label("Leave out").fill("nav")
    press(beside, "Save", within="#request")
    expect(beside.locator(".job .chips li")).to_have_text(["Leave out: nav"])
    assert b"Tea goes." in download(beside, "Passages", within=".runs li:last-child")
    assert_accessible(beside)
