import json
import re
from html import escape

import pytest
from hypothesis import given
from hypothesis import strategies as st

from spidersvc.content.criteria import Criteria
from spidersvc.content.formats import format_of
from spidersvc.content.html.refresh import parse_refresh
from spidersvc.content.reader import Reader
from spidersvc.content.urls import Resolver, resolve
from tests.support.reading import URL, read


def test_links_are_distinct_in_order_and_named():
    page = read(
        "<a href='/b#x'><h3>First</h3>\n<p>link<script>x</script></p></a><a href=/b>Second</a>"
        "<a href='http://[your-site]/'>Broken</a><a href='tel:1'>Call</a><a href='ftp://['>x</a>"
        f"<a href=/a><img alt='A picture'></a><a href=#top>{'long ' * 50}</a>"
    )
    assert page.links == [
        ("http://site.test/b", "First link"),
        ("http://site.test/a", "A picture"),
        (URL, "long " * 20),
    ]
    assert page.bad_links == [("http://[your-site]/", "Broken")]


def test_an_embedded_document_is_like_a_frame():
    body = "<embed src=a.PDF#page=2><object data=/b type=application/pdf>old</object>"
    body += "<embed src=film.mp4><object data=logo.svg></object>"
    page = read(body, "old")
    assert ([url.rpartition("/")[2] for url, _ in page.links], page.counts) == (["a.PDF", "b"], {})
    listed = Reader(Criteria(("tea",)))
    assert listed.read(body.encode(), "text/html", "http://a.test/").unread
    assert listed.read(b"<embed src=film.mp4>", "text/html", "http://a.test/").unread is None


def test_a_frame_that_a_script_loads_late_is_a_link():
    page = read("<iframe src=about:blank data-src=/late></iframe>")
    assert [url.rpartition("/")[2] for url, _ in page.links] == ["late"]


def test_no_links_unless_asked_for():
    body = b"<meta http-equiv=refresh content='0;url=/new'><a href=/a>"
    page = Reader(Criteria()).read(body, "text/html", URL)
    assert (page.links, page.redirect) == ([], "http://site.test/new")


@pytest.mark.parametrize("base", ["http://[", "data:text/html,x", "javascript:x"])
def test_a_base_that_browsers_ignore_is_ignored(base):
    assert read(f"<base href='{base}'><a href=a>").links == [("http://site.test/docs/a", "")]


def test_the_web_platform_tests(outside_data):
    cases = json.loads((outside_data / "urls" / "urltestdata.json").read_bytes())
    reader, wrong, checked = Reader(Criteria(links=True)), [], 0
    for case in cases:
        # HTML cannot carry a NUL or half a surrogate pair.
        if isinstance(case, str) or re.search("[\0\ud800-\udfff]", case["input"]):
            continue
        href = escape(case["input"]).replace("\r", "&#13;")
        base = escape(case["base"] or "about:blank")
        if base.startswith(("data:", "javascript:")):
            continue
        body = f'<base href="{base}"><a href="{href}">'.encode()
        found = [url for url, _ in reader.read(body, "text/html; charset=utf-8", URL).links]
        web = case.get("protocol") in ("http:", "https:")
        checked += 1
        if found != ([case["href"].partition("#")[0]] if web else []):
            wrong.append((case["input"], case["base"], found))
    assert checked > 800
    assert wrong == []


HREFS = st.lists(st.sampled_from([*"/\\?#. a\t", "..", "http:", "https://", "é"]), max_size=4)
BASES = ["http://a.test/", "http://a.test/x?q/r", "http://a.test/y", "http://a.test/x/y"]


@given(st.lists(HREFS.map("".join), max_size=8))
def test_remembered_links_are_right_on_every_page(hrefs):
    resolver = Resolver()
    for base in [*BASES, "https://a.test/x", "http://u:p@a.test/x"]:
        for charset in ("utf-8", "cp1252"):
            remembering = resolver.against(base, charset)
            assert list(map(remembering, hrefs)) == [resolve(h, base, charset) for h in hrefs]


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        ("0;url=/a", (0, "http://site.test/a")),
        (" 1.9 , URL = '/a b' x", (1, "http://site.test/a%20b")),
        ('5 "/a#b', (5, "http://site.test/a")),
        (".5;/a", (0, "http://site.test/a")),
        ("30", (30, URL)),
        ("url=/a", None),
        ("-1;url=/a", None),
        ("0x;url=/a", None),
        ("0;url=javascript:x", None),
        ("", None),
    ],
)
def test_refresh_values(value, expected):
    assert parse_refresh(value, URL) == expected


@pytest.mark.parametrize(
    ("head", "redirect", "links"),
    [
        ("<meta http-equiv=Refresh content='1; url=/a'>", "/a", []),
        ("<base href=/v/><meta http-equiv=refresh content='0;a'>", "/v/a", []),
        ("<meta http-equiv=refresh content='60; url=/a'>", None, ["/a"]),
        ("<noscript><meta http-equiv=refresh content='0; url=/a'></noscript>", None, ["/a"]),
        ("<meta http-equiv=refresh content='0; url=?q=1#x'>", None, ["/docs/page.html?q=1"]),
        ("<base href=/v/><meta http-equiv=refresh content=0>", None, []),
    ],
)
def test_only_a_prompt_refresh_to_another_url_is_a_redirect(head, redirect, links):
    page = read(head)
    assert page.redirect == (redirect and f"http://site.test{redirect}")
    assert [url for url, _ in page.links] == [f"http://site.test{path}" for path in links]


@pytest.mark.parametrize(
    ("content_type", "head", "kind"),
    [
        ("Text/HTML; charset=x", b"anything", "html"),
        ("text/plain, text/html", b"", "html"),
        ("application/xhtml+xml", b"<?xml", "html"),
        ("", b"\n <!DOCTYPE html>", "html"),
        ("nonsense", b"<p>tea", "html"),
        ("", b"tea", "text"),
        ("", b"\x89PNG\r\n\x1a\n\0", "picture"),
        ("text/plain", b"<html>", "text"),
        ("text/plain", b"\x00\x03\x04", None),
        ("text/plain", "tea".encode("utf-16"), "text"),
        ("application/ld+json", b"{}", "text"),
        ("application/pdf", b"", "pdf"),
        ("application/octet-stream", b"%PDF-1.7", "pdf"),
        ("application/octet-stream", b"<html>", "download"),
        ("application/yaml", b"a: tea", "download"),
        ("application/octet-stream", b"\x7fELF\x02", None),
        ("application/zip", b"PK", None),
        ("application/postscript", b"%!PS-Adobe", None),
        ("image/svg+xml", b"<svg", "svg"),
        ("image/png", b"\x89PNG", "picture"),
    ],
)
def test_kinds(content_type, head, kind):
    found = format_of(content_type, head)
    nouns = {"html": "A web page", "text": "A text file", "pdf": "A PDF", None: None}
    nouns |= {"download": "A download", "svg": "An SVG image", "picture": "A picture"}
    assert (found and found.noun) == nouns[kind]
