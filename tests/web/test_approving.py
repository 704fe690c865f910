"""“This can stay” and “Check again”, on a job's page and then on its series'."""

from playwright.sync_api import expect

from tests.support.site import Reply, links
from tests.web.pages import assert_accessible, download, press, start


def test_from_found_to_clear_and_back(tabs, service, serve):
    many = "".join(f"<p>Shop {number} is on Old Name Road." for number in range(11))
    typed = "<p>Run by Old Name.</p>"
    pages = {"/": many + typed + links("/a", "/b"), "/a": typed, "/b": Reply(status=403)}
    site, tab = serve(pages, host="127.0.0.26"), tabs.open(service.url)
    start(tab, site.url(), "Old Name", "Audit")
    verdict, dialog = tab.locator(".verdict"), tab.locator("#request")
    listed = tab.locator(".findings").first.locator(".todo > li")

    def approve(line, reason, phrase=None):
        line.get_by_role("button", name="This can stay").click()
        dialog.get_by_label("Why it can stay").fill(reason)
        if phrase:
            dialog.get_by_label("Approve a phrase instead").fill(phrase)
            assert_accessible(tab)
        press(tab, "Approve", within="#request")

    tab.get_by_label("Search the passages").fill(site.url("/a"))
    expect(listed).to_have_count(1)
    tab.get_by_label("Search the passages").fill("")
    expect(tab.locator(".rows tbody tr")).to_have_count(3)
    excel = tab.get_by_role("link", name="Download Excel")
    assert listed.last.bounding_box()["y"] < excel.bounding_box()["y"]

    site.log.visits.clear()
    approve(listed.last, "<i>a street</i>", "old name road")
    expect(verdict).to_contain_text("11 passages are approved")
    approve(tab.locator(".gaps"), "read by hand")
    expect(verdict).to_contain_text("11 passages and 1 gap are approved")
    approve(listed, "for now")
    expect(verdict).to_contain_text("Clear")
    expect(tab.locator("#job")).to_contain_text("<i>a street</i>")
    assert_accessible(tab)
    table = download(tab, "Download approvals")
    assert table.count(b"\n") == 4

    press(tab, "All runs")
    tab.locator(".series li", has_text="for now").get_by_role("button", name="Undo").click()
    expect(verdict).to_contain_text("Found: 1 passage")
    press(tab, "Add from a file")
    file = {"name": "a.csv", "mimeType": "text/csv", "buffer": b"phrase\nOld Name Lane\n"}
    dialog.get_by_label("File").set_input_files(file)
    press(tab, "Add", within="#request")
    expect(tab.locator("#job")).to_contain_text("1 approval no longer matches anything")
    assert not site.log.visits

    site.pages.update({"/": many, "/a": "<p>Run by us."})
    press(tab, "Check again")
    expect(verdict).to_contain_text("Checked again: 1 fixed, 0 left")
    expect(tab.locator(".card", has_text="Not found again")).to_contain_text("Run by Old Name.")
