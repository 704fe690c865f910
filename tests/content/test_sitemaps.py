import gzip

import pytest
from hypothesis import given
from hypothesis import strategies as st
from lxml import etree

from spidersvc.content.sitemaps import MAX_BYTES, MAX_ENTRIES, Sitemap, parse_sitemap

URL = "http://site.test/map.xml?p=2"
PAGES = ["http://site.test/?a=1&b=2", "http://site.test/é"]
XML = """<?xml version="1.0" encoding="UTF-8"?>
<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">
<url><loc> http://site.test/?a=1&amp;b=2 </loc><image:image><image:loc>x</image:loc></image:image>
</url><!-- <url><loc>y</loc></url> --><url><loc>http://site.test/é</loc></url></urlset>"""
RSS = "<rss><channel><link>x</link>{}</channel></rss>".format(
    "".join(f"<item><link><![CDATA[{page}]]></link></item>" for page in PAGES)
)


@pytest.mark.parametrize(
    "body",
    [
        XML.encode(),
        f"\n\n{XML}".encode(),
        f"<b>Warning</b>: headers already sent\n{XML}".encode(),
        XML.encode("utf-8-sig"),
        XML.replace("UTF-8", "UTF-16").encode("utf-16"),
        XML.replace("UTF-8", "ISO-8859-1").encode("latin-1"),
        XML.replace("&amp;", "&").encode(),
        XML.replace("é", "&#233;").encode(),
        gzip.compress(XML.encode()),
        gzip.compress(gzip.compress(XML.encode())),
        RSS.encode(),
        "\r\n \r\n".join(PAGES).encode(),
    ],
    ids=range(12),
)
def test_forms_of_one_sitemap(body):
    assert parse_sitemap(body, URL) == Sitemap(PAGES)


def test_the_public_sitemaps(outside_data):
    folder = outside_data / "sitemaps"

    def parsed(name):
        return parse_sitemap((folder / name).read_bytes(), URL)

    for path in [*folder.glob("extension/*"), *folder.glob("*ns.xml"), folder / "xmlSitemap.gz"]:
        data = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
        expected = [loc.text.strip() for loc in etree.fromstring(data).findall("{*}url/{*}loc")]
        assert expected
        assert parsed(path) == Sitemap(expected), path.name
    listed = ["http://www.domain.com/page1.html", "http://www.domain.com/page2.html"]
    assert parsed("sitemap.txt") == parsed("sitemap-with-bom.txt") == Sitemap(listed)
    unpacked = gzip.decompress((folder / "sitemap.txt.gz").read_bytes()).decode().split()
    assert parsed("sitemap.txt.gz") == Sitemap(unpacked)
    assert parsed("atom.xml").pages[0] == "http://example.org/2003/12/13/atom03"
    index = [entry.text.strip() for entry in etree.parse(folder / "sitemap.index.xml").getroot()]
    assert parsed("sitemap.index.xml") == Sitemap(sitemaps=index)


def test_an_index():
    body = b"<sitemapindex><sitemap><loc>/a.xml</loc><lastmod>1</lastmod></sitemap></sitemapindex>"
    assert parse_sitemap(body, URL) == Sitemap(sitemaps=["/a.xml"])


@pytest.mark.parametrize(
    ("body", "pages", "problem"),
    [
        (XML.encode()[:-25], PAGES[:1], "breaks off"),
        (gzip.compress(XML.encode())[:-8], PAGES, "gzip"),
        (b"<!doctype html><p>Not found", [], "not a sitemap"),
        (b"<html><body>Not found</body></html>", [], "not a sitemap"),
        (b"Not found", [], "not a sitemap"),
        (b"", [], "empty"),
        (b"<urlset>" + b"<url>" * 100_000, [], "nested"),
    ],
    ids=range(7),
)
def test_what_can_be_read_is_kept(body, pages, problem):
    sitemap = parse_sitemap(body, URL)
    assert sitemap.pages == pages
    assert problem in sitemap.problem


def test_entities_are_not_expanded(tmp_path):
    (tmp_path / "private").write_text("private")
    body = f"""<!DOCTYPE urlset [<!ENTITY a "aaaa"><!ENTITY b "&a;&a;">
    <!ENTITY c SYSTEM "file://{tmp_path}/private">]><urlset><url><loc>/&b;&c;</loc></url></urlset>"""
    sitemap = parse_sitemap(body.encode(), URL)
    assert sitemap.pages == ["/&b;&c;"]
    assert "entities" in sitemap.problem


def test_the_limit_on_urls():
    lines = [f"http://site.test/{n}" for n in range(MAX_ENTRIES + 1)]
    assert parse_sitemap("\n".join(lines[:-1]).encode(), URL) == Sitemap(lines[:-1])
    sitemap = parse_sitemap("\n".join(lines).encode(), URL)
    assert sitemap.pages == lines[:-1]
    assert "50,000" in sitemap.problem


def test_a_gzip_bomb_is_read_up_to_the_limit():
    start = gzip.compress(b"<urlset><url><loc>/a</loc></url>")
    sitemap = parse_sitemap(start + gzip.compress(b" " * (MAX_BYTES // 50)) * 5000, URL)
    assert sitemap.pages == ["/a"]
    assert "50 MiB" in sitemap.problem


@given(st.integers(0, len(XML)), st.binary(max_size=5), st.booleans())
def test_damage_never_raises(position, junk, zipped):
    data = gzip.compress(XML.encode(), mtime=0) if zipped else XML.encode()
    sitemap = parse_sitemap(data[:position] + junk + data[position:], URL)
    assert sitemap.pages or sitemap.problem
