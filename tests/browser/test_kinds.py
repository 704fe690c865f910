"""What is counted is what a plain browser shows to a patient visitor."""

import pytest

from tests.browser.pages import KINDS, PARTS, PROSE, SHADOW, filled, long, text
from tests.support.site import Reply

pytestmark = pytest.mark.usefixtures("has_browser")

SHOWN = """() => [document.body.innerText, ...[...document.querySelectorAll("*")]
    .map(element => element.shadowRoot?.textContent ?? "")].join(" ")"""
DOCSIFY = {
    "/": '<div id="app"></div><script>$docsify = {loadSidebar: true}</script>'
    '<script src="/docsify.js"></script>',
    "/_sidebar.md": text("- [Green](green.md)"),
    "/README.md": text("# Start\n\nAll about our tea.\n\n## Shops"),
    "/green.md": text("# Green\n\nGreen tea is tea. [More](more/sencha.md)"),
    "/more/sencha.md": text("# Sencha\n\nThis tea is a tea among teas."),
}


def plain_counts(browser, site, paths, ours):
    """After three seconds. While they differ from `ours`, the browser gets up to thirty."""
    context = browser.new_context()
    tabs = {path: context.new_page() for path in paths}
    for path, tab in tabs.items():
        tab.goto(site.url(path), wait_until="commit")
    for seconds in range(1, 31):
        tab.wait_for_timeout(1000)
        for tab in tabs.values():
            tab.evaluate("scrollTo(0, 100000)")
        if seconds >= 3:
            counts = {path: tab.evaluate(SHOWN).count("tea") for path, tab in tabs.items()}
            if counts == ours:
                break
    context.close()
    return counts


def test_each_kind_of_page_counts_as_in_a_plain_browser(serve, crawl, libraries, browser):
    site = serve(KINDS | PARTS | libraries)
    result = crawl("search", urls=[site.url(path) for path in KINDS], keyword="tea")
    asked = site.log.paths
    assert result.by_path(site, "detail") == dict.fromkeys(KINDS)
    expected = plain_counts(browser, site, KINDS, result.by_path(site, "count"))
    assert all(expected.values())
    assert result.by_path(site, "count") == expected
    assert [path for path, ran in result.by_path(site, "rendered").items() if not ran] == ["/goes"]
    assert result.by_path(site, "final_url")["/goes"] == site.url("/home")
    assert asked.count("/htmx.js") == asked.count("/react") == 1
    assert sum(path.startswith("/data?at=") for path in asked) == 3


def test_routes_are_pages(serve, crawl, libraries):
    site = serve(DOCSIFY | libraries)
    rows = crawl("links", urls=site.url(), keyword="tea", depth=5).by_path(site)
    assert {path: (row["depth"], row["count"], row["detail"]) for path, row in rows.items()} == {
        "/": (0, 1, None),
        "/#/green": (1, 2, None),
        "/#/more/sencha": (2, 3, None),
    }


def test_the_rendered_page_is_read_like_any_other(serve, crawl):
    site = serve(
        {
            "/shop/slide": "<p>tea",
            "/": filled(
                "history.replaceState(null, '', '/shop/');"
                "out.insertAdjacentHTML('afterend', '<a id=slide href=slide>Sale</a>');"
                "setTimeout(() => slide.remove(), 3000);"
                "out.innerHTML = '<a href=added>tea</a> <i>tea</i> <img alt=tea src=/i.png>'"
            ),
            "/shop/added": '<script>location.replace("/end")</script>',
            "/end": long(
                '<div id="out"><x-note></x-note></div>',
                SHADOW % "closed" + ";setTimeout(() => location = '/later', 4000)",
            ),
            "/later": Reply(
                filled("out.textContent = 'thé tea'").encode("latin-1"),
                type="text/html; charset=iso-8859-1",
            ),
        }
    )
    keywords = ["tea", "thé"]
    result = crawl(
        "links", urls=site.url(), keyword=keywords, depth=5, select="#out", skip="i", look_in="all"
    )
    assert {
        path: (row["outcome"], row["depth"], row["count"])
        for path, row in result.by_path(site).items()
    } == {
        "/": ("ok", 0, 2),
        "/shop/added": ("redirect", 1, None),
        "/end": ("ok", 1, 1),
        "/shop/slide": ("ok", 1, 0),
        "/later": ("ok", 2, 2),
    }


def test_always_renders_pages_without_a_sign(serve, crawl):
    site = serve(
        {
            "/": long('<script src="/more.js"></script>'),
            "/more.js": Reply("document.body.append('tea')", type="text/javascript"),
            "/plain": PROSE,
        }
    )
    urls = [site.url(), site.url("/plain")]
    for render, count in (("auto", 0), ("always", 1)):
        rows = crawl("search", urls=urls, keyword="tea", render=render).rows
        found = [(row["count"], row["has_scripts"], row["rendered"]) for row in rows]
        assert found == [(count, True, bool(count)), (0, False, False)]
