"""The files that pages load are fetched once, read once, and listed with their pages."""

import csv

import pytest

from tests.support.commands import Result, read_rows, run, without_times
from tests.support.site import Reply, links, redirect

PAGES = ("/", "/a", "/b")


def svg(text):
    source = f'<svg xmlns="http://www.w3.org/2000/svg"><text>{text}</text></svg>'
    return Reply(source, type="image/svg+xml")


def css(source):
    return Reply(source, type="text/css")


def behind_a_key(page):
    return lambda visit: page if "x-key" in visit.headers else Reply("", 401)


def passages(result):
    """By the last part of their file's URL."""
    found = read_rows(result.out / "passages.jsonl")
    return {each["file"].rpartition("/")[2]: each for each in found}


def not_examined(result):
    with (result.out / "not-examined.csv").open(encoding="utf-8-sig") as file:
        return {(line["kind"], line["thing"].rpartition("/")[2]) for line in csv.DictReader(file)}


@pytest.fixture
def sites(serve):
    other = serve(
        {
            "/robots.txt": Reply("User-agent: *\nDisallow: /private", type="text/plain"),
            "/nested.css": css("@import 'nested.css'; p { background: url(deep.svg) }"),
            "/deep.svg": svg("Northfield, three files deep"),
        },
        host="127.0.0.2",
    )
    head = f"""<link rel=stylesheet href=/site.css><link rel=manifest href=/app.json>
    <link rel=stylesheet href={other.url("/private.css")}><img src=/logo.svg alt="Northfield Trust">
    """
    cues = "WEBVTT\n\nNOTE Northfield\n\n00:01.000 --> 00:02.000\nHello, <b>North</b>field.\n"
    site = serve(
        {
            "/": head + links("/a", "/b") + "Home",
            "/a": head + "Film <video src=/a.mp4><track src=/a.vtt></video><img src=/moved.svg>",
            "/b": head + "<img src=/gone.svg><img src=/late.svg><img src=/shapes.svg>Pictures",
            "/site.css": css(
                f"@import url({other.url('/nested.css')}); /* Northfield */"
                r".northfield { @media print { &::after { content: 'By North\66ield' } } }"
            ),
            "/app.json": Reply('{"name": "Northfield app", "id": "northfield"}', type=None),
            "/a.vtt": Reply(cues, type="application/octet-stream"),
            "/a.mp4": Reply(bytes(99), type="video/mp4"),
            "/logo.svg": svg("Northfield Trust"),
            "/moved.svg": redirect("/logo-2.svg"),
            "/logo-2.svg": svg("Moved from Northfield"),
            "/shapes.svg": svg(""),
            "/late.svg": Reply("", 403),
        }
    )
    return site, other


@pytest.mark.parametrize("spider", ["search", "links"])
def test_each_file_is_read_once_and_again_only_if_it_was_a_gap(sites, tmp_path, spider):
    site, other = sites
    for path in PAGES:
        site.pages[path] = behind_a_key(site.pages[path])

    def spidersvc(*words, out="first"):
        return Result(run("spidersvc", *words), tmp_path / out)

    starts = [site.url(), "--check-assets"] if spider == "links" else map(site.url, PAGES)
    options = ["-k", "Northfield", "--look-in", "all", "--keep-pages", "--out"]
    first = spidersvc(spider, *starts, "--header", "X-Key: secret", *options, tmp_path / "first")

    found = passages(first)
    assert {name: (p["passage"], p["pages"], p["occurrences"]) for name, p in found.items()} == {
        "": ("Northfield Trust", 3, 3),
        "logo.svg": ("Northfield Trust", 3, 1),
        "site.css": ("By Northfield", 3, 1),
        "deep.svg": ("Northfield, three files deep", 3, 1),
        "app.json": ("Northfield app", 3, 1),
        "a.vtt": ("Hello, Northfield.", 1, 1),
        "moved.svg": ("Moved from Northfield", 1, 1),
    }
    assert (found["a.vtt"]["page"], found["a.vtt"]["where"]) == (
        site.url("/a"),
        "subtitles at 00:01",
    )
    summary = first.summary
    assert (summary["pages"], summary["matches"], summary["gaps"]) == (3, 9, {"blocked": 1})
    assert (summary["sites"][0]["counts"], summary["sites"][0]["gaps"]) == ({"Northfield": 9}, 1)
    left = {("video", "a.mp4"), ("picture", "shapes.svg"), ("stylesheet", "private.css")}
    assert not_examined(first) == left
    asked = [visit.path for visit in site.log.visits]
    # Pages are asked for again after a refusal, and without the key, to check the login.
    files = [path for path in asked if path not in PAGES]
    assert sorted(files) == sorted(set(files))
    assert sorted(v.path for v in other.log.visits) == ["/deep.svg", "/nested.css", "/robots.txt"]
    for server, key in ((site, "secret"), (other, None)):
        files_asked = [
            visit for visit in server.log.visits if visit.path not in ("/robots.txt", *PAGES)
        ]
        assert {visit.headers.get("x-key") for visit in files_asked} == {key}
    assert set(asked[: asked.index(files[1])]) == {"/robots.txt", *PAGES}

    site.log.visits.clear()
    site.pages["/late.svg"] = svg("Northfield at last")
    retried = spidersvc("retry", first.out, "--header", "X-Key: secret")
    assert [visit.path for visit in site.log.visits] == ["/robots.txt", "/late.svg"]
    assert passages(retried).keys() == {*found, "late.svg"}
    assert (retried.summary["matches"], retried.summary["gaps"]) == (10, {})

    site.log.visits.clear()
    again = spidersvc("recount", first.out, "--out", tmp_path / "again", out="again")
    assert without_times(again.rows) == without_times(retried.rows)
    assert passages(again) == passages(retried)
    assert not site.log.visits
