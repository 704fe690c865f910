import csv
from collections import Counter

from tests.support.site import Reply

IMAGE = Reply(b"\x89PNG" + bytes(50_000), type="image/png")
PARTS = """
<link rel=stylesheet href=/gone.css>
<img src=/logo.png srcset="/logo.png 1x, /gone@2x.png 2x"><img src=/fallback.png><img src=/logout>
<video src=/film.mp4></video><img src={other}/gone.png>
"""
ANCHORS = [
    "#top",
    "#",
    "/b#here",
    "/b#caf%C3%A9",
    "/old#here",
    "/b#:~:text=x",
    "/b#nowhere",
    "/b?utm_source=a#neither",
    "#lost",
    "/c#by-script",
]


def broken(result, site):
    with (result.out / "broken-links.csv").open(encoding="utf-8-sig") as file:
        return Counter(
            (row["url"].removeprefix(site.origin), row["kind"]) for row in csv.DictReader(file)
        )


def test_assets_and_anchors_are_checked_once_each(serve, crawl):
    other = serve({}, host="127.0.0.2")
    parts = PARTS.format(other=other.origin)
    ranged = Reply(bytes(1024), 206, "video/mp4", {"Content-Range": "bytes 0-1023/9000000"})
    site = serve(
        {
            "/": parts + "".join(f"<a href={href}>link</a>" for href in ANCHORS),
            "/b": parts + "<h2 id=here>B</h2><a name=café></a>",
            "/old": Reply(status=301, headers={"Location": "/b"}),
            "/c": "<script src=/gone.js></script>" + "Some words. " * 99,
            "/logo.png": IMAGE,
            "/fallback.png": "<!doctype html><title>Home</title>",
            "/film.mp4": lambda visit: ranged if "range" in visit.headers else None,
        }
    )
    job = {"urls": site.url(), "keyword": "tea", "render": "never", "fail_on": "broken"}
    assert crawl("links", **job).code == 0

    site.log.visits.clear()
    result = crawl("links", **job, check_assets=True)
    assert (result.code, result.summary["verdict"], result.summary["pages"]) == (4, "clear", 3)
    assert broken(result, site) == {
        ("/gone.css", "stylesheet"): 2,
        ("/gone@2x.png", "image"): 2,
        ("/fallback.png", "image"): 2,
        ("/gone.js", "script"): 1,
        ("/b#nowhere", "anchor"): 1,
        ("/b?utm_source=a#neither", "anchor"): 1,
        ("/#lost", "anchor"): 1,
    }
    # Not the pages: after several failures in a row, one of them is asked for as a probe.
    assert set(Counter(path for path in site.log.paths if "." in path).values()) == {1}
    assert "/logout" not in site.log.paths and not other.log.visits
    assert result.by_path(site, "bytes")["/film.mp4"] == 9_000_000

    result = crawl("links", **job, check_assets=True, check_external=True)
    assert broken(result, site)[other.url("/gone.png"), "image"] == 2
