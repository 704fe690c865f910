import codecs
import io
import re

import openpyxl
from playwright.sync_api import expect

from tests.support.site import Reply, links
from tests.web.pages import (
    LAPTOP,
    PHONE,
    assert_accessible,
    axe_source,
    column,
    fill_in,
    press,
    start,
    state,
    stored,
    tap_twice,
    tile,
)

DROP = """(target, files) => {
    const dataTransfer = new DataTransfer();
    for (const [name, bytes] of files)
        dataTransfer.items.add(new File([new Uint8Array(bytes)], name));
    target.dispatchEvent(new DragEvent("drop", {dataTransfer, bubbles: true, cancelable: true}));
}"""


def drop(tab, label, files):
    tab.get_by_label(label).evaluate(DROP, [[name, list(data)] for name, data in files.items()])


def assert_error_at(tab, field, text):
    expect(field).to_be_focused()
    expect(field).to_have_attribute("aria-invalid", "true")
    expect(field.locator("..").get_by_role("alert")).to_contain_text(text)
    expect(tab.get_by_role("alert")).to_be_in_viewport(ratio=1)


def test_errors_appear_beside_their_field_and_the_text_stays(tabs, service, serve):
    site = serve({})
    tab = tabs.open(service.url, viewport=LAPTOP)
    urls, keywords = tab.get_by_label("URLs"), tab.get_by_label("Keywords")

    start(tab, "", "tea")
    assert_error_at(tab, urls, "at least one URL")
    start(tab, site.url(), "")
    assert_error_at(tab, keywords, "at least one keyword")
    tab.get_by_text("More options").click()
    tab.get_by_label("Leave out").fill("nav[[")
    tab.get_by_text("More options").click()
    start(tab, site.url(), "green tea;coffee")
    assert_error_at(tab, tab.get_by_label("Leave out"), "not a valid CSS selector")
    expect(tab.get_by_text("A line with commas is one phrase")).to_be_visible()
    tab.get_by_label("Leave out").fill("")
    tab.get_by_label("Whole site").check()
    tab.get_by_label("Depth").fill("two")
    tab.keyboard.press("Enter")
    assert_error_at(tab, tab.get_by_label("Depth"), "whole number")
    tab.get_by_label("Depth").fill("2")
    tab.get_by_label("Match", exact=True).select_option("regex")
    start(tab, site.url(), "tea(?=s)")
    assert_error_at(tab, keywords, "tea(?=s)")
    expect(tab.get_by_role("alert")).not_to_contain_text("perl")
    tab.get_by_label("Match", exact=True).select_option("word")
    expect(tab.get_by_role("alert")).to_have_count(0)

    expect(urls).to_have_value(site.url())
    expect(keywords).to_have_value("tea(?=s)")
    assert site.log.visits == []


def test_lists_come_in_as_files(tabs, service, serve):
    site = serve({"/a": "thé", "/price%20list": "green tea"})
    book, workbook = openpyxl.Workbook(), io.BytesIO()
    for line in ["Page", "URL"], ["A", site.url("/a")], ["B", site.url("/price list")]:
        book.active.append(line)
    book.save(workbook)
    tab = tabs.open(service.url)

    tab.get_by_label("These pages").check()
    drop(tab, "URLs", {"cut.xlsx": b"PK\x03\x04 cut short", "pages.xlsx": workbook.getvalue()})
    expect(tab.get_by_label("URLs")).to_have_value(f"{site.url('/a')}\n{site.url('/price list')}")
    expect(tab.locator("#new")).to_contain_text("Read 2 URLs from pages.xlsx. Skipped row 1 of")
    drop(tab, "Keywords", {"words.txt": "thé\r\ngreen tea\r\n".encode("utf-16")})
    expect(tab.get_by_label("Keywords")).to_have_value("thé\ngreen tea")
    with tab.expect_file_chooser() as chooser:
        tab.get_by_role("button", name="Load a file of words").click()
    many = "".join(f"word{n}\n" for n in range(2500)).encode()
    chooser.value.set_files({"name": "many.csv", "mimeType": "text/csv", "buffer": many})
    expect(tab.locator(".attached").last).to_contain_text("2,500 keywords from many.csv")
    expect(tab.get_by_role("alert")).to_contain_text("cut.xlsx: it is damaged")
    tab.get_by_role("button", name="Start").click()
    expect(tab.locator("#new .error")).to_have_text("Correct “cut.xlsx” or take it out.")
    tab.get_by_role("button", name="Take out").first.click()
    drop(tab, "Keywords", {"words.txt": "thé\ngreen tea\nchai".encode()})
    expect(tab.get_by_label("Keywords")).to_have_value("thé\ngreen tea\nchai")
    tab.get_by_role("button", name="Start").click()

    expect(state(tab)).to_have_text("Done")
    expect(column(tab, "[data-label=Count]")).to_have_text(["1", "1"])
    expect(tab.get_by_label("Totals by keyword").locator("tbody tr")).to_have_count(2503)


def test_the_encoding_is_picked_while_looking_at_the_result(tabs, service):
    tab = tabs.open(service.url)
    keywords, menu = tab.get_by_label("Keywords"), tab.get_by_label("Encoding")
    keywords.fill("tea")
    drop(tab, "Keywords", {"words.txt": "tea\r\nчай\r\n".encode("cp1251")})
    expect(tab.get_by_role("alert")).to_contain_text(re.compile("line 2 .*Choose the encoding"))
    menu.select_option("windows-1252")
    expect(keywords).to_have_value("tea\ntea\n÷àé")
    menu.select_option("windows-1251")
    expect(keywords).to_have_value("tea\ntea\nчай")
    expect(tab.get_by_role("alert")).to_have_count(0)
    for option in menu.locator("option").all():
        codecs.lookup(option.get_attribute("value"))
    press(tab, "Take out", within="#new")
    expect(keywords).to_have_value("tea")


def test_each_spider_has_its_defaults_and_a_reload_keeps_the_form(tabs, service):
    tab = tabs.open(service.url)
    depth, look_in = tab.get_by_label("Depth"), tab.get_by_label("Look in")
    sitemaps, sign = tab.get_by_label("from the sitemap"), tab.locator("#new summary").last
    expect(tab.get_by_role("radio").first).to_be_checked()
    expect(depth).to_have_value("50")
    expect(look_in).to_have_value("all")
    expect(sitemaps).to_be_checked()
    expect(tab.locator("#options-set")).to_be_hidden()

    sign.click()
    tab.get_by_label("Leave out").fill("nav")
    tab.get_by_text("This site needs a login").click()
    tab.get_by_label("Headers").fill("X-Key: sesame")
    fill_in(tab, "https://al:sesame@a.example/", "tea", "Whole site")
    expect(depth).to_have_value("5")
    expect(look_in).to_have_value("text")
    expect(sitemaps).not_to_be_checked()
    sign.click()
    expect(sign).to_have_text("More options 1 set")

    expect(tab.locator("#identity")).to_be_visible()
    tab.goto(f"{service.url}/web/app.css")
    assert "a.example" in stored(tab)
    assert "sesame" not in stored(tab)
    tab.goto(service.url)
    tab.reload()
    expect(tab.get_by_label("URLs")).to_have_value("https://a.example/")
    expect(tab.get_by_label("Whole site")).to_be_checked()
    expect(tab.get_by_label("Leave out")).to_have_value("nav")
    expect(sign).to_have_text("More options 1 set")
    press(tab, "Reset the options", within="#new")
    expect(tab.get_by_label("Leave out")).to_have_value("")
    expect(depth).to_have_value("5")
    expect(tab.get_by_label("URLs")).to_have_value("https://a.example/")


def test_a_space_in_a_url_does_not_end_it(tabs, service):
    tab = tabs.open(service.url)
    tab.route("**/schedule.json", lambda route: route.abort())
    lines = ["https://a.example/price list.pdf", "b.example, c.example", "d.example/x e.example/y"]
    with tab.expect_request("**/schedule.json") as sent:
        start(tab, "\n".join(lines), "tea")
    others = ["b.example", "c.example", "d.example/x", "e.example/y"]
    assert sent.value.post_data_json["urls"] == [lines[0], *others]


def test_pasted_columns_and_a_lost_answer_give_one_right_job(tabs, service, serve):
    site = serve({"/one": "green tea", "/two": "coffee"})
    tab = tabs.open(service.url)
    tab.route("**/schedule.json", lambda route: (route.fetch(), route.abort()), times=1)
    urls = f'{site.url("/one")}\tFirst page\n"{site.url("/two")}"'
    start(tab, urls, "Keyword\tVolume\ngreen tea\t1200\ncoffee")
    expect(tab.locator("#question")).to_contain_text("Skipped line 1")
    press(tab, "Go on", within="#question")
    expect(tab.get_by_role("alert")).to_contain_text("cannot be reached")
    press(tab, "Start", within="#new")
    press(tab, "Go on", within="#question")
    expect(tab.locator(".job h2")).to_be_focused()
    expect(column(tab, "[data-label=Count]")).to_have_text(["1", "1"])
    expect(tab.locator("#job-list .badge")).to_have_count(1)


def test_two_taps_are_one_action(tabs, service, serve, held):
    site = serve({"/": "tea", "/slow": held}, host="127.0.0.7")
    tab = tabs.open(service.url, viewport=LAPTOP)
    states = tab.locator("#job-list .badge")
    fill_in(tab, f"{site.url()}\n{site.url('/slow')}", "tea")
    tap_twice(tab, tab.get_by_role("button", name="Start"))
    expect(states).to_have_text(["Running"])
    expect(column(tab, "tr")).to_have_count(1)
    tap_twice(tab, tab.get_by_role("button", name="Cancel"))
    expect(states).to_have_text(["Cancelled"])
    expect(tab.locator("#question")).to_be_hidden()
    assert "_incomplete_" in tab.get_by_role("link", name="CSV").get_attribute("download")
    tap_twice(tab, tab.get_by_role("button", name="Run again"))
    expect(states).to_have_text(["Running", "Cancelled"])


def test_by_keyboard_alone(tabs, service, serve):
    site = serve({"/": "tea"})
    tab = tabs.open(service.url)
    expect(tab.locator("#welcome")).to_be_visible()

    def reach(element):
        for _ in range(25):
            tab.keyboard.press("Tab")
            if element.evaluate("element => element === document.activeElement"):
                return
        raise AssertionError(f"Tab does not reach {element}")

    reach(tab.get_by_label("Audit"))
    tab.keyboard.press("ArrowRight")
    for label, text in ("URLs", site.url()), ("Keywords", "tea"):
        reach(tab.get_by_label(label))
        tab.keyboard.type(text)
    reach(tab.get_by_role("button", name="Start"))
    tab.keyboard.press("Enter")
    expect(tab.locator(".job h2")).to_be_focused()
    expect(state(tab)).to_have_text("Done")
    reach(tab.get_by_role("link", name="Download Excel"))
    with tab.expect_download() as coming:
        tab.keyboard.press("Enter")
    name = rf"127.0.0.1-{site.port}_\d{{4}}-\d\d-\d\d_\d{{6}}_results.xlsx"
    assert re.fullmatch(name, coming.value.suggested_filename)


def test_every_state_is_accessible(tabs, service, serve, held):
    axe_source()
    site = serve(
        {"/": "tea " + links("/slow", "/gone"), "/slow": held, "/no": Reply(status=403)},
        host="127.0.0.6",
    )
    tab = tabs.open(service.url, viewport=PHONE)
    tab.get_by_text("More options").click()
    start(tab, "", kind="Audit")
    expect(tab.get_by_role("alert")).to_be_visible()
    drop(tab, "Keywords", {"words.txt": b"caf\xe9"})
    expect(tab.get_by_label("Encoding")).to_be_visible()
    assert_accessible(tab)
    press(tab, "Take out", within="#new")
    tab.get_by_text("More options").click()

    start(tab, site.url(), "tea\ncoffee", "Whole site")
    expect(column(tab, "tr")).to_have_count(2)
    expect(tab.locator("progress")).to_be_in_viewport()
    assert_accessible(tab)
    held.go.set()
    expect(tab.locator(".broken")).to_be_visible()
    assert_accessible(tab)

    tab.set_viewport_size(LAPTOP)
    start(tab, site.url("/no"), "tea")
    expect(state(tab)).to_have_text("Failed")
    expect(tile(tab, "Matches")).to_have_text("–")
    expect(column(tab, "tr")).to_contain_text("403")
    assert_accessible(tab)
    tab.locator("#identity").click()
    press(tab, "Get a login code", within="#account")
    expect(tab.get_by_label("Your code")).to_be_visible()
    assert_accessible(tab)
