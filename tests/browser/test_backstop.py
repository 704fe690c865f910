"""Keywords in what a rendered page has loaded, or had in its markup."""

import json

import pytest

from tests.support.commands import read_rows
from tests.support.site import Reply

pytestmark = pytest.mark.usefixtures("has_browser")

APP = "sale = 'The Northfield sale is on'; if (location.pathname == '/p0') out.append(sale);"
APP += "later = 'Welcome to Northfield'"
ROWS = [{"shop": "Northfield" if n == 25 else "Town"} for n in range(30)]
TABLE = "fetch('/get_rows', {method: 'POST'}).then(r => r.json()).then(r => out.append(r[0].shop))"
SLIDE = "setTimeout(() => out.innerHTML = '<a href=/be' + 'hind>on</a>', 1000);"
SLIDE += "setTimeout(() => out.remove(), 2000)"


def typed(body, content_type):
    return Reply(body=body, headers={"Content-Type": content_type})


def page(name, inside="", code=""):
    scripts = f"<script src=/app></script><script>{code}</script>"
    return f"<title>{name}</title><p>The page {name}</p><div id=out>{inside}</div>{scripts}"


def shop():
    pages = {f"/p{n}": page(n) for n in range(7)}
    pages["/table"] = page("table", code=TABLE)
    pages["/more"] = page("more", "<p>More of Northfield</p>", "out.textContent = 'Read more'")
    pages["/slides"] = page("slides", code=SLIDE)
    return pages | {
        "/": "".join(f"<a href={path}>page</a> " for path in pages),
        "/behind": "A page that only a slide links to",
        "/app": Reply(status=302, headers={"Location": "/app.js?v=1"}),
        "/app.js?v=1": typed(APP, "text/javascript"),
        "/get_rows": typed(json.dumps(ROWS), "application/json"),
    }


def listed(result, site):
    return {
        each["passage"]: (each["possible"], each["file"].removeprefix(site.url("")), each["pages"])
        for each in read_rows(result.out / "passages.jsonl")
    }


@pytest.mark.parametrize("login", [{}, {"header": "Authorization: Bearer 1"}])
def test_loaded_files_and_lost_markup_are_searched_and_a_recount_agrees(serve, crawl, login):
    site = serve(shop())
    options = {"urls": site.url("/"), "render": "always", "accept": "login"}
    first = crawl("links", keyword="northfield", keep_pages=True, **options, **login)
    assert listed(first, site) == {
        "The Northfield sale is on": (False, "", 1),
        "Welcome to Northfield": (True, "/app.js", 10),
        "Northfield": (True, "/get_rows", 1),
        "More of Northfield": (True, "", 1),
    }
    assert (first.summary["gaps"], first.summary["pages"]) == ({"possible": 3}, 12)

    options["archive"] = first.out / "pages.warc.gz"
    assert listed(crawl("links", keyword="northfield", **options), site) == listed(first, site)
    other = crawl("links", keyword="welcome", **options)
    assert other.summary["gaps"] == ({"scripts": 10} if login else {"possible": 1})
