"""The form's fields for a site's login."""

import pytest

from tests.support.intranet import PASSWORD, Intranet, written_in
from tests.web.pages import assert_accessible, axe_source, fill_in, press, stored

expect = pytest.importorskip("playwright.sync_api").expect

DROP = """(place, text) => {
    const dataTransfer = new DataTransfer();
    dataTransfer.items.add(new File([text], "export.txt"));
    place.dispatchEvent(new DragEvent("drop", {dataTransfer, bubbles: true, cancelable: true}));
}"""


def test_a_name_and_a_password_are_used_once_and_not_dropped_unasked(tabs, service, serve):
    axe_source()
    site, hook = serve(Intranet(), host="127.0.0.31"), serve({"*": ""}, host="127.0.0.32")
    tab = tabs.open(service.url)
    form, jobs = tab.locator("#new"), tab.locator("#job-list li")
    fill_in(tab, site.url("/p1"), "tea")
    tab.get_by_text("This site needs a login").click()
    form.get_by_label("User name").fill("ann")
    form.get_by_label("Password").fill(PASSWORD)
    form.get_by_label("Log-in page").fill(site.url("/login"))
    tab.get_by_text("More options").click()
    form.get_by_label("Webhook").fill(hook.url())
    assert_accessible(tab)
    press(tab, "Start", within="#new")
    expect(jobs).to_contain_text(["Found · 1 match"])

    tab.reload()
    expect(form.get_by_label("User name")).to_have_value("ann")
    press(tab, "Start", within="#new")
    press(tab, "Enter it again", within="#question")
    expect(form.get_by_label("Password")).to_be_visible()
    press(tab, "Start", within="#new")
    press(tab, "Run without", within="#question")
    expect(jobs).to_contain_text(["Clear", "Found"])
    assert len(site.pages.tries) == 1 and hook.log.visits
    kept = written_in(service.folder) + str([visit.body for visit in hook.log.visits])
    assert "hunter" not in tab.content() + stored(tab) + kept


def test_a_useless_file_is_refused_at_its_field_and_can_be_taken_out(tabs, service):
    tab = tabs.open(service.url)
    field = tab.locator("#new .field", has=tab.get_by_label("Cookies"))
    fill_in(tab, "http://127.0.0.1:9/", "tea")
    for text, cause in (
        ("other.test\tFALSE\t/\tFALSE\t0\tsid\t1", "no cookie for a listed site"),
        ("127.0.0.1\tFALSE\t/\tFALSE\t1000\tsid\t1", "have expired"),
        ("", "is empty"),
    ):
        (tab.locator("#new h2") if text else field).evaluate(DROP, text)
        expect(field.get_by_role("alert")).to_have_count(0)
        expect(field.get_by_role("button", name="Take out")).to_be_visible()
        press(tab, "Start", within="#new")
        expect(field.get_by_role("alert")).to_contain_text(cause)
    expect(tab.get_by_label("URLs", exact=True)).to_have_value("http://127.0.0.1:9/")
    field.get_by_role("button", name="Take out").click()
    expect(tab.get_by_label("Cookies")).to_have_value("")

    tab.get_by_label("Headers").fill("X-Key: 1")
    tab.context.clear_cookies()  # as when this browser's code is withdrawn
    press(tab, "Start", within="#new")
    expect(tab.get_by_label("Headers")).to_have_value("")


def test_run_now_uses_the_login_that_a_series_holds(tabs, service, serve):
    site = serve({"/": lambda visit: "tea" * ("x-key" in visit.headers)}, host="127.0.0.33")
    tab = tabs.open(service.url)
    expect(tab.locator("#welcome")).to_be_visible()
    job = {"spider": "search", "urls": site.url(), "keyword": "tea", "header": "X-Key: 1"}
    form = {"project": "spidersvc", **job, "series": "members", "every": "7d"}
    tab.evaluate(
        "form => import('./web/api.js').then((api) => api.post('schedule.json', form))", form
    )
    expect(tab.locator("#series-list")).to_contain_text("1 run")
    tab.locator("#series-list a").click()
    press(tab, "Run now")
    expect(tab.locator("#job-list li")).to_contain_text(["Found · 1 match"] * 2)
