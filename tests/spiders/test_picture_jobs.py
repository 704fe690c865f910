"""Whole jobs with `read_images`. Each loads the engine, so they are few."""

import re
import shutil
import subprocess
import zipfile
from base64 import b64encode
from collections import Counter

import pytest
from PIL import Image

from tests.support.commands import (
    BIN,
    ROOT,
    Result,
    crawl_words,
    environment,
    read_rows,
    run,
    wait_for,
)
from tests.support.documents import docx
from tests.support.documents import run as words
from tests.support.pictures import OUTLINES, lettering, saved, served, svg
from tests.support.site import Reply, Site, links

LOGO = lettering("Halifax Trust", "white", None)


def scan(*texts, angle=0):
    first, *others = (lettering(t, size=(400, 140)).rotate(angle, expand=True) for t in texts)
    return Reply(saved(first, "PDF", save_all=True, append_images=others), type="application/pdf")


def passages_in(out):
    return {each["passage"]: each for each in read_rows(out / "passages.jsonl")}


@pytest.fixture(scope="module")
def audit(tmp_path_factory):
    """One audit of pictures of all kinds. Its connections are traced, if strace is there."""
    folder = tmp_path_factory.mktemp("pictures")
    other = Site({"/preview": served(lettering("Halifax preview"), "AVIF")}, host="127.0.0.2")
    inline = b64encode(saved(lettering("Halifax inline"), "GIF")).decode()
    header = '<img src="/logo.png"><p>Halifax Trust</p>'
    pages = {
        "/": f"""<meta property="og:image" content="{other.url("/preview")}">{header}
            <img src="/s.jpg" srcset="/s.jpg 300w, /m.jpg 1024w, /l.jpg 2048w">
            <img src="/near.png"><img src="/icon.png"><img src="/cut.png"><img src="/down.png">
            <div style="background: url(/ground.webp)">More</div>
            {links("/a", "/minutes.pdf", "/letter.docx", "/poster.tif")}""",
        "/a": f'{header}<img src="/logo.png?v=2">{svg(OUTLINES)}'
        f'<img src="data:image/gif;base64,{inline}">',
        "/logo.png": served(LOGO),
        "/logo.png?v=2": served(LOGO),
        "/m.jpg": served(lettering("Halifax banner"), "JPEG"),
        "/ground.webp": served(lettering("Halifax ground"), "WEBP"),
        "/poster.tif": served(lettering("Halifax poster"), "TIFF"),
        "/near.png": served(lettering("Halifex Fund")),
        "/icon.png": served(Image.effect_noise((16, 16), 50)),
        "/cut.png": Reply(saved(lettering("Halifax cut"))[:300], type="image/png"),
        "/down.png": Reply(status=403),
        "/minutes.pdf": scan("Minutes of the Halifax\nboard in May", angle=90),
        "/letter.docx": Reply(
            docx(f"<w:p>{words('Dear all')}</w:p>", **{"word/media/1.png": saved(LOGO)}),
            type="application/octet-stream",
        ),
    }
    site = Site(pages)
    tracer = ["strace", "-f", "--seccomp-bpf", "-e", "trace=connect,sendto", "-o", folder / "trace"]
    command = [BIN / "spidersvc", "audit", site.url("/"), "-k", "Halifax", "--render", "never"]
    command += ["--no-check-assets", "--out", folder / "out"]
    process = subprocess.run(
        [*tracer * bool(shutil.which("strace")), *command],
        env=environment(),
        capture_output=True,
        text=True,
        timeout=200,
    )
    site.close()
    other.close()
    return site, other, Result(process, folder / "out")


def test_each_picture_is_one_passage_with_its_pages(audit):
    site, other, result = audit
    found = Counter(
        (p["passage"], p["where"], p["file"].removeprefix(site.origin), p["pages"], p["possible"])
        for p in read_rows(result.out / "passages.jsonl")
    )
    assert found == Counter(
        [
            ("Halifax Trust", "text", "", 2, False),
            ("Halifax Trust", "picture", "/logo.png", 2, False),
            ("Halifax Trust", "picture", "", 1, False),  # in the letter
            ("Halifax banner", "picture", "/m.jpg", 1, False),
            ("Halifax ground", "picture", "/ground.webp", 1, False),
            ("Halifax poster", "picture", "/poster.tif", 1, False),
            ("Halifax preview", "picture", other.url("/preview"), 1, False),
            ("Halifax inline", "picture", "", 1, False),
            ("HALIFAX", "picture", "", 1, False),
            ("Minutes of the Halifax board in May", "page 1", "", 1, False),
            ("Halifex Fund", "picture", "/near.png", 1, True),
        ]
    )
    gaps = {path: gap for path, gap in result.by_path(site, "gap").items() if gap}
    assert gaps == {"/cut.png": "unreadable", "/down.png": "blocked"}
    assert (result.summary["pictures"], result.summary["not_examined"]) == (9, {})
    asked = Counter(visit.path for visit in site.log.visits if "." in visit.path)
    assert set(asked.values()) == {1}
    assert not {"/s.jpg", "/l.jpg"} & asked.keys()


def test_a_job_connects_only_to_the_sites(audit):
    site, other, result = audit
    if not shutil.which("strace"):
        pytest.skip("strace is not on PATH")
    trace = (result.out.parent / "trace").read_text()
    reached = set(re.findall(r'port=htons\((\d+)\).*?"([^"]+)"', trace))
    assert {f"http://{host}:{port}" for port, host in reached} == {site.origin, other.origin}


def test_the_report_and_the_workbook_show_the_pictures(audit, browser):
    result = audit[2]
    with browser.new_context(offline=True) as context:
        page = context.new_page()
        page.goto((result.out / "report.html").as_uri())
        beside = page.locator(".todo > li", has_text="Halifax banner").locator("img")
        assert beside.evaluate("async (img) => (await img.decode(), img.naturalWidth)") > 100
        sheet = page.locator(".pictures > li")
        assert sheet.count() == 9
        assert "/logo.png" in sheet.first.inner_text()
        assert "on 3 pages" in sheet.first.inner_text()
    with zipfile.ZipFile(result.out / "results.xlsx") as book:
        assert book.read("xl/drawings/drawing1.xml").count(b"<xdr:pic>") == 10


def test_a_recount_needs_no_engine(audit, tmp_path):
    (tmp_path / "rapidocr.py").write_text("raise ImportError")

    def recount(*keywords):
        out = tmp_path / keywords[-1]
        given = (f"--keyword={keyword}" for keyword in keywords)
        process = run(
            "spidersvc", "recount", audit[2].out, *given, "--out", out, env={"PYTHONPATH": tmp_path}
        )
        return Result(process, out)

    again = recount("board", "banner")
    assert set(passages_in(again.out)) == {"Minutes of the Halifax board in May", "Halifax banner"}
    assert again.summary["gaps"] == {"unreadable": 1, "blocked": 1}
    assert len(read_rows(again.out / "pictures.jsonl")) == 9

    mixed = recount("banner", "Галифакс")
    assert set(passages_in(mixed.out)) == {"Halifax banner"}
    assert mixed.by_path(audit[0], "gap")["/minutes.pdf"] == "part"
    assert mixed.summary["conclusion"].endswith(
        "Not examined: 9 pictures. The letters of “Галифакс” cannot be read in pictures and scans."
    )


def test_pages_do_not_wait_for_scans_and_a_kill_repeats_none(serve, crawl, tmp_path):
    """The engine is a stand-in, which notes each picture and stays on the second until told."""
    (tmp_path / "rapidocr").mkdir()
    (tmp_path / "rapidocr/__init__.py").write_text(
        f"""
import pathlib, time
notes, go = pathlib.Path({str(tmp_path / "notes")!r}), pathlib.Path({str(tmp_path / "go")!r})
def RapidOCR(params):
    def find(image, **_):
        with notes.open("a") as file:
            file.write("x")
        while notes.stat().st_size > 1 and not go.exists():
            time.sleep(0.05)
    return find
"""
    )
    site = serve(
        {"/": links("/scan.pdf", "/a"), "/scan.pdf": scan("1", "2", "3"), "/a": links("/b")}
    )
    site.pages["/b"] = "Deep down"
    env, out = {"PYTHONPATH": tmp_path}, tmp_path / "out"
    arguments = {"urls": site.url("/"), "keyword": "tea", "read_images": True, "out": out}
    command = [BIN / "scrapy", *crawl_words("links", {"LOGSTATS_INTERVAL": 0.1}, **arguments)]
    with (tmp_path / "log").open("w") as log:
        job = subprocess.Popen(command, cwd=ROOT, env=environment(**env), stderr=log)
    try:
        wait_for(lambda: "1 of 3 pictures read" in (tmp_path / "log").read_text())
        wait_for(lambda: any(visit.path == "/b" for visit in site.log.visits))
        wait_for(lambda: (tmp_path / "notes").read_text() == "xx")
    finally:
        job.kill()
        job.wait()
        (tmp_path / "go").touch()
    result = crawl("links", env=env, **arguments)
    assert result.summary["conclusion"] == "Clear: no match in 3 pages, 1 document and 3 pictures."
    assert (tmp_path / "notes").read_text() == "xxxx"  # The second was cut short.
