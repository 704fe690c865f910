"""Browser tabs that fail a test on any script error, policy violation or foreign request."""

import os
import threading
from pathlib import Path

import pytest

from tests.support.site import Reply

MARKUP = "</script><!--<script><img src=x onerror=\"alert(1)\"><b>&amp; 'x'"
LAPTOP = {"width": 1280, "height": 800}
PHONE = {"width": 360, "height": 740}


class Tabs:
    def __init__(self, browser):
        self.browser, self.contexts, self.faults = browser, [], []

    def open(self, url, **options):
        """A tab in a browser of its own, so with its own cookies."""
        context = self.browser.new_context(**options)
        context.set_default_timeout(30_000)
        self.contexts.append(context)
        return self._watched(context, url)

    def beside(self, tab):
        """A second tab in the same browser."""
        return self._watched(tab.context, tab.url)

    def _watched(self, context, url):
        home = url if url.startswith("file:") else "/".join(url.split("/")[:3])
        tab = context.new_page()
        tab.on("pageerror", lambda error: self.faults.append(error.stack or str(error)))
        tab.on("dialog", lambda dialog: (self.faults.append("a dialog"), dialog.dismiss()))
        tab.on("console", lambda line: "Security Policy" in line.text and self.faults.append(line))
        tab.on(
            "request",
            lambda asked: (
                asked.url.startswith((home, "blob:", "data:")) or self.faults.append(asked.url)
            ),
        )
        tab.goto(url)
        return tab

    def close(self):
        for context in self.contexts:
            context.close()
        assert not self.faults


def column(tab, selector):
    """The texts at a selector within the table's rows."""
    return tab.locator(f".rows tbody {selector}")


def tile(tab, name):
    return tab.locator(".tile", has=tab.locator("dt", has_text=name)).locator("dd").first


def axe_source():
    if not (path := os.environ.get("SPIDERSVC_AXE")):
        pytest.skip("SPIDERSVC_AXE does not name axe.min.js from npm's axe-core")
    return Path(path).read_text()


def assert_accessible(tab):
    """No axe-core finding in light or dark, and no sideways scrolling."""
    if not tab.evaluate("'axe' in window"):
        tab.evaluate(axe_source() + ";null")
    for scheme, rules in ("light", {}), ("dark", {"runOnly": ["color-contrast"]}):
        tab.emulate_media(color_scheme=scheme)
        options = {"resultTypes": ["violations"], "preload": False, **rules}
        found = tab.evaluate("async options => (await axe.run(options)).violations", options)
        assert [(rule["id"], rule["nodes"][0]["html"]) for rule in found] == []
    assert tab.evaluate("document.documentElement.scrollWidth <= innerWidth")


def fill_in(tab, urls, keywords="", kind="These pages"):
    tab.get_by_role("radio", name=kind).check()
    tab.get_by_label("URLs", exact=True).fill(urls)
    tab.get_by_label("Keywords", exact=True).fill(keywords)


def start(tab, *job, **kind):
    fill_in(tab, *job, **kind)
    tab.get_by_role("button", name="Start").click()


def state(tab):
    """The state of the job on screen."""
    return tab.locator(".job .badge")


def press(tab, name, within="#job"):
    tab.locator(within).get_by_role("button", name=name, exact=True).click()


# By the page's own timer, which keeps its order with the page's others on a busy machine too.
TAP_AGAIN = """() => {
    const first = new Promise((done) => addEventListener("click", done, {capture: true}));
    window.tappedAgain = first.then(async ({x, y}) => {
        await new Promise((done) => setTimeout(done, 300));
        const tap = new MouseEvent("click", {bubbles: true, cancelable: true});
        document.elementFromPoint(x, y).dispatchEvent(tap);
    });
}"""


def tap_twice(tab, button):
    """At one spot, 300 ms apart, whatever has moved there meanwhile."""
    tab.evaluate(TAP_AGAIN)
    button.click()
    tab.evaluate("tappedAgain")
    tab.wait_for_timeout(900)  # in which a second action would show


def stored(tab):
    return tab.evaluate("JSON.stringify([localStorage, sessionStorage])")


def download(tab, name, within="body"):
    with tab.expect_download() as coming:
        tab.locator(within).get_by_role("link", name=name, exact=True).click()
    return Path(coming.value.path()).read_bytes()


class Held:
    """A page that sends the first quarter of its body, and the rest when it is let go."""

    def __init__(self):
        self.go = threading.Event()

    def __call__(self, visit):
        reply = Reply("<p>tea".ljust(4000)).encode()
        visit.socket.sendall(reply[:-3000])
        self.go.wait(90)
        visit.socket.sendall(reply[-3000:])
