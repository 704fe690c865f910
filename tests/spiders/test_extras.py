"""An audit follows every way to a page, and reads what lies around the site's pages."""

from tests.spiders.test_files import not_examined
from tests.support import documents
from tests.support.commands import Result, read_rows, run, without_times
from tests.support.pdfs import pdf
from tests.support.site import Reply, links, redirect


def document(text, link=None):
    annotation = link and b"/Subtype/Link/A<</S/URI/URI(%s)>>" % link.encode()
    return Reply(pdf(text, annotation=annotation), type="application/pdf")


def test_each_way_leads_to_its_passage(serve, tmp_path):
    site = serve({})
    cdn = serve({"/a.pdf": document("Northfield CDN", site.url("/from-cdn"))}, host="127.0.0.2")
    framed = {"/frame": "<p>Northfield frame<p>" + links("/further"), "/locked": Reply("", 403)}
    other = serve(framed, host="127.0.0.3")
    form = documents.docx(f"<w:p>{documents.run('Northfield form')}</w:p>")
    site.pages.update(
        {
            "/": Reply(
                "<link rel=alternate hreflang=de href=/de><footer>Northfield footer</footer>"
                "<link rel=alternate type=application/json href=/api>"
                f"<script src={cdn.url('/a.js')}></script>"
                f"<iframe src={other.url('/frame')}></iframe>"
                f"<iframe src={other.url('/locked')}></iframe>"
                f"<iframe hidden src={other.url('/hidden')}></iframe>"
                + links("/a.pdf", "/a.zip", cdn.url("/a.pdf"), other.url("/b.odt")),
                headers={"Link": '</api>; rel="https://api.w.org/", </fr>; rel="alternate"'},
            ),
            "/sitemap.xml": Reply(
                f"<urlset><url><loc>{site.url()}</loc>"
                f'<xhtml:link rel="alternate" href="{site.url("/it")}"/></url></urlset>',
                type="text/xml",
            ),
            "/a.pdf": document("Annual report", "/from-pdf"),
            "/a.zip": Reply(
                documents.zipped({"jobs/form.docx": form, "a.exe": b"MZ\0"}), type="application/zip"
            ),
            **{f"/{n}": f"Northfield {n}" for n in ("de", "fr", "it", "from-pdf", "from-cdn")},
            "/404": Reply("<p>Northfield 404<footer>Northfield footer</footer>", 404),
            "*": redirect("/404"),
        }
    )
    words = [site.url(), "-k", "Northfield", "--render", "never", "--fail-on", "broken"]
    audit = Result(run("spidersvc", "audit", *words, "--out", tmp_path / "a"), tmp_path / "a")

    found = read_rows(audit.out / "passages.jsonl")
    places = {p["passage"].split()[1]: (p["page"], p["where"], p["file"]) for p in found}
    assert len(found) == len(places)
    assert places == {
        **{n: (site.url(f"/{n}"), "text", "") for n in ("de", "fr", "it", "from-pdf", "404")},
        "footer": (site.url(), "footer", ""),
        "form": (site.url("/a.zip"), "jobs/form.docx", ""),
        "frame": (site.url(), "text", other.url("/frame")),
        "CDN": (cdn.url("/a.pdf"), "page 1", cdn.url("/a.pdf")),
        "from-cdn": (site.url("/from-cdn"), "text", site.url("/from-cdn")),
    }
    summary = audit.summary
    assert (audit.code, summary["gaps"], summary["broken_urls"]) == (0, {}, 0)
    assert summary["sites"][0]["counts"] == {"Northfield": summary["matches"]} == {"Northfield": 9}
    assert not_examined(audit) == {
        ("other_site", "locked"),
        ("other_site", "b.odt"),
        ("scripts", ""),
        ("file", "a.zip"),
        ("frame", "hidden"),
    }
    assert f"follow links to: {other.origin.removeprefix('http://')}." in summary["asides"][-1]
    assert sorted(other.log.paths) == ["/frame", "/locked"]
    assert not {"/api", "/404"} & audit.by_path(site).keys()

    again = Result(run("spidersvc", "recount", audit.out, "--out", tmp_path / "b"), tmp_path / "b")
    assert without_times(again.rows) == without_times(audit.rows)
    assert read_rows(again.out / "passages.jsonl") == found
