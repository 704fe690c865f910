import io

import openpyxl
from playwright.sync_api import expect

from tests.support.site import Reply, links
from tests.web.pages import PHONE, assert_accessible, axe_source, column, press, start, state, tile

DROP = """(target, [name, bytes]) => {
    const dataTransfer = new DataTransfer();
    dataTransfer.items.add(new File([new Uint8Array(bytes)], name));
    target.dispatchEvent(new DragEvent("drop", {dataTransfer, bubbles: true, cancelable: true}));
}"""


def drop(tab, label, name, content):
    tab.get_by_label(label).evaluate(DROP, [name, list(content)])


def assert_error_at(tab, field, text):
    expect(field).to_be_focused()
    expect(field).to_have_attribute("aria-invalid", "true")
    expect(field.locator("..").get_by_role("alert")).to_contain_text(text)
    expect(tab.get_by_role("alert")).to_have_count(1)


def test_errors_appear_beside_their_field_and_the_text_stays(tabs, service, serve):
    site = serve({})
    tab = tabs.open(service.url)
    urls, keywords = tab.get_by_label("URLs"), tab.get_by_label("Keywords")

    start(tab, "", "tea")
    assert_error_at(tab, urls, "at least one URL")
    start(tab, site.url(), "")
    assert_error_at(tab, keywords, "at least one keyword")
    tab.get_by_text("More options").click()
    tab.get_by_label("Leave out").fill("nav[[")
    tab.get_by_text("More options").click()
    start(tab, site.url(), "tea, coffee")
    assert_error_at(tab, tab.get_by_label("Leave out"), "not a valid CSS selector")
    expect(tab.get_by_text("A line with commas is one phrase")).to_be_visible()
    tab.get_by_label("Leave out").fill("")
    tab.get_by_label("Whole site").check()
    tab.get_by_label("Depth").fill("two")
    tab.keyboard.press("Enter")
    assert_error_at(tab, tab.get_by_label("Depth"), "whole number")
    drop(tab, "URLs", "list.xlsx", b"PK\x03\x04 cut short")
    assert_error_at(tab, urls, "list.xlsx")

    expect(urls).to_have_value(site.url())
    expect(keywords).to_have_value("tea, coffee")
    assert site.log.visits == []


def test_lists_come_in_as_files(tabs, service, serve):
    site = serve({"/a": "thé", "/price%20list": "green tea"})
    book, workbook = openpyxl.Workbook(), io.BytesIO()
    for line in ["Page", "URL"], ["A", site.url("/a")], ["B", site.url("/price list")]:
        book.active.append(line)
    book.save(workbook)
    tab = tabs.open(service.url)

    drop(tab, "URLs", "pages.xlsx", workbook.getvalue())
    expect(tab.get_by_label("URLs")).to_have_value(f"{site.url('/a')}\n{site.url('/price list')}")
    drop(tab, "Keywords", "words.txt", "thé\r\ngreen tea\r\n".encode("utf-16"))
    expect(tab.get_by_label("Keywords")).to_have_value("thé\ngreen tea")
    with tab.expect_file_chooser() as chooser:
        tab.get_by_role("button", name="Load a file of words").click()
    many = "".join(f"word{n}\n" for n in range(2500)).encode()
    chooser.value.set_files({"name": "many.csv", "mimeType": "text/csv", "buffer": many})
    expect(tab.locator(".attached")).to_contain_text("many.csv: 2,500 keywords")
    tab.get_by_role("button", name="Start").click()

    expect(state(tab)).to_have_text("Done")
    expect(column(tab, "[data-label=Count]")).to_have_text(["1", "1"])
    expect(tab.get_by_label("Totals by keyword").locator("tbody tr")).to_have_count(2502)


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
    assert coming.value.suggested_filename == "results.xlsx"


def test_every_state_is_accessible(tabs, service, serve, held):
    axe_source()
    site = serve(
        {"/": "tea " + links("/slow", "/gone"), "/slow": held, "/no": Reply(status=403)},
        host="127.0.0.6",
    )
    tab = tabs.open(service.url, viewport=PHONE)
    tab.get_by_label("Whole site").check()
    tab.get_by_text("More options").click()
    start(tab, "")
    expect(tab.get_by_role("alert")).to_be_visible()
    assert_accessible(tab)
    tab.get_by_text("More options").click()

    start(tab, site.url(), "tea\ncoffee")
    expect(column(tab, "tr")).to_have_count(2)
    expect(tab.locator("progress")).to_be_in_viewport()
    assert_accessible(tab)
    held.go.set()
    expect(tab.locator(".broken")).to_be_visible()
    assert_accessible(tab)

    tab.set_viewport_size({"width": 1280, "height": 800})
    start(tab, site.url("/no"), "tea")
    expect(state(tab)).to_have_text("Failed")
    expect(tile(tab, "Matches")).to_have_text("–")
    expect(column(tab, "tr")).to_contain_text("403")
    assert_accessible(tab)
    tab.locator("#identity").click()
    press(tab, "Get a login code", within="#account")
    expect(tab.get_by_label("Your code")).to_be_visible()
    assert_accessible(tab)
