"""The web page and the report in Firefox, driven through Marionette."""

import re
import shutil

import pytest

from tests.support.commands import free_port, wait_for
from tests.support.service import Service
from tests.support.site import links

SITE = {
    "/": "<title>Home</title><p>Old Name makes tea. " + links("/caf%C3%A9", "/gone"),
    "/caf%C3%A9": "<title>Café</title><p>Visit Old Name today.<p>Köln",
}


class Firefox:
    """Finds elements by XPath, and waits up to 30 seconds for each."""

    def __init__(self, driver, downloads):
        self.driver, self.downloads = driver, downloads

    def find(self, path):
        return self.driver.find_element("xpath", path)

    def press(self, label, within=""):
        self.find(f"{within}//*[self::button or self::a][.='{label}'][not(@aria-disabled)]").click()

    def sees(self, text):
        wait_for(lambda: text in self.find("//body").text)

    def script_errors(self):
        with self.driver.using_context("chrome"):
            lines = self.driver.execute_script(
                "return Services.console.getMessageArray().map((line) => line.message)"
            )
        ours = re.compile(r'JavaScript Error: .*\{file: "(http://127|file:)', re.DOTALL)
        return [line for line in lines if ours.search(line)]


@pytest.fixture(scope="module")
def firefox(tmp_path_factory):
    if not (path := shutil.which("firefox-esr") or shutil.which("firefox")):
        pytest.skip("Firefox is not on PATH")
    from marionette_driver.marionette import Marionette

    downloads, workspace = tmp_path_factory.mktemp("downloads"), tmp_path_factory.mktemp("firefox")
    prefs = {
        "browser.download.dir": str(downloads),
        "browser.download.folderList": 2,
        "browser.download.alwaysOpenPanel": False,
        # Every name is this machine, so that Firefox cannot call home.
        "network.dns.forceResolve": "127.0.0.1",
    }
    driver = Marionette(
        bin=path,
        app="fxdesktop",
        port=free_port(),
        headless=True,
        prefs=prefs,
        workspace=str(workspace),
        gecko_log=str(workspace),
    )
    try:
        driver.start_session({"strictFileInteractability": False})
        driver.timeout.implicit = 30
        driver.set_window_rect(width=1280, height=900)
        yield Firefox(driver, downloads)
    finally:
        driver.cleanup()


def test_the_page_from_a_list_file_to_a_series(firefox, serve, tmp_path):
    pages = dict(SITE)
    site = serve(pages)
    (keywords := tmp_path / "words.txt").write_bytes("Old Name\r\nKöln".encode("cp1252"))
    (data := tmp_path / "service").mkdir()
    with Service(data) as service:
        firefox.driver.navigate(service.url)
        firefox.sees("Your results will appear here")
        firefox.find("//*[@id='urls']").send_keys(site.url())
        firefox.find("//*[@data-list='keywords']/input").send_keys(str(keywords))
        firefox.sees("Choose the encoding")
        firefox.find("//option[@value='windows-1252']").click()
        firefox.sees("Read 2 keywords")
        firefox.driver.refresh()
        firefox.sees("Your results will appear here")
        firefox.press("Start")
        firefox.sees("Found · 3 matches")
        firefox.sees("Visit Old Name today.")

        firefox.press("CSV")
        (file,) = wait_for(lambda: list(firefox.downloads.glob("127.0.0.1-*_results.csv")))
        wait_for(lambda: "count: Köln" in file.read_text())

        pages["/caf%C3%A9"] = "<p>Visit New Name today.<p>Köln"
        firefox.press("All runs")
        firefox.press("Run now")
        firefox.sees("Fixed 1")
        firefox.find("//*[@id='series-list']//a").click()
        firefox.sees("latest: 1")
        assert firefox.script_errors() == []
        firefox.driver.navigate("about:blank")


def test_the_report_works_from_a_file(firefox, crawl, serve):
    site = serve(SITE)
    result = crawl("links", urls=site.url(), keyword="Old Name")
    firefox.driver.navigate((result.out / "report.html").as_uri())
    firefox.sees(result.summary["conclusion"])
    assert firefox.find("//mark").text == "Old Name"

    def rows():
        return firefox.driver.find_elements("css selector", ".rows tbody tr")

    assert len(rows()) == 3
    firefox.find("//section[.//table[contains(@class, 'rows')]]//*[@type='search']").send_keys(
        "café"
    )
    wait_for(lambda: len(rows()) == 1)
    assert firefox.script_errors() == []
    # Such an error would have been seen.
    (faulty := result.out / "faulty.html").write_text("<script>missing()</script>")
    firefox.driver.navigate(faulty.as_uri())
    assert "missing" in wait_for(firefox.script_errors)[0]
