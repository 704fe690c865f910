"""Kept pages, and counting again from them."""

import gzip
import random
import re
import resource
import shutil
import signal
import subprocess

import pytest
from warcio.archiveiterator import ArchiveIterator

from spidersvc.browser.program import find_browser
from spidersvc.journal.tail import rows_after
from tests.support.commands import BIN, environment, free_port, run, wait_for, without_times
from tests.support.pdfs import pdf
from tests.support.site import Reply, links, redirect

QUICK = ("-s", "RETRY_TIMES=0", "-s", "OUTAGE_WAIT=0.1", "-s", "RETRY_AFTER_MAX=0.1")


def answers_in(folder):
    """The URLs of the answers, once `warcio check` has accepted the file."""
    path = folder / "pages.warc.gz"
    checked = run("warcio", "check", path)
    assert (checked.returncode, checked.stdout, checked.stderr) == (0, "", "")
    gzip.decompress(path.read_bytes())  # warcio does not notice a torn end.
    with path.open("rb") as file:
        return [
            record.rec_headers["WARC-Target-URI"]
            for record in ArchiveIterator(file)
            if record.rec_type == "response"
        ]


def behind_a_cookie(visit):
    return "tea and coffee" if "seen=" in visit.headers.get("cookie", "") else redirect("/set")


@pytest.fixture
def varied_site(serve):
    other = serve({"/": "tea " * 9000}, host="127.0.0.2")
    site = serve(
        {
            "/robots.txt": Reply("User-agent: *\nDisallow: /private", type="text/plain"),
            "/packed": Reply(gzip.compress(b"coffee"), headers={"Content-Encoding": "gzip"}),
            "/moved": redirect("/café"),
            "/caf%C3%A9": "<title>Café</title>Coffee, coffees " + links("/deep"),
            "/deep": links("/deeper"),
            "/report.pdf": Reply(pdf("coffee " * 300), type="application/pdf"),
            "/film": Reply(bytes(200_000), type="video/mp4"),
            "/busy": Reply("later " * 900, 503, headers={"Retry-After": "9999"}),
            "/short": lambda visit: visit.socket.sendall(Reply("coffee " * 99).encode()[:-9]),
            "/guarded": behind_a_cookie,
            "/set": redirect("/guarded", **{"Set-Cookie": "seen=1"}),
            "/round": redirect("/about"),
            "/about": redirect("/round"),
            "/refresh": '<meta http-equiv="refresh" content="0; url=/packed">',
            "/private": "coffee",
            "/skipped": "coffee",
        }
    )
    paths = [path for path in site.pages if path not in ("/deep", "/set", "/robots.txt")]
    site.listed = [*map(site.url, paths), site.url("/gone"), f"http://127.0.0.3:{free_port()}/"]
    site.pages["/"] = "coffee <img src=/logo.png><img src=/film><link rel=stylesheet href=/a.css>"
    site.pages["/a.css"] = Reply("a { background: url(/lost.png) }" * 99, type="text/css")
    site.pages["/"] += links("/packed#nowhere") + links(*site.listed, other.url())
    site.pages["/mapped"] = "coffee"
    site.pages["/sitemap.xml"] = Reply(
        f"<urlset><url><loc>{site.url('/mapped')}</loc></url></urlset>", type="text/xml"
    )
    site.logs = (site.log, other.log)
    return site


@pytest.mark.parametrize("spider", ["links", "search"])
def test_a_recount_gives_the_rows_of_a_fresh_crawl(varied_site, command, tmp_path, spider):
    site = varied_site
    if spider == "links":
        job = (site.url(), "--depth", 2, "--exclude", "skipped", "--sitemaps")
        job, old_rules = (*job, "--check-external", "--check-assets"), ()
    else:
        job, old_rules = (*site.listed, *(site.url(f"/{n}") for n in range(100))), ("-k", "tea")
    rules = ("-k", "coffee", "--match", "word", "--look-in", "all")
    kept = command(spider, *job, *old_rules, *QUICK, "--keep-pages")
    fresh = command(spider, *job, *rules, *QUICK)
    outcomes = fresh.by_path(site, "outcome")
    assert outcomes["/guarded"] == outcomes["/report.pdf"] == "ok"
    assert {"robots", "truncated", "connection", "too_many_redirects"} <= {*outcomes.values()}
    assert site.url("/robots.txt") in answers_in(kept.out)

    # As from a service: there is no journal.
    (fetched := tmp_path / "fetched").mkdir()
    shutil.copy(kept.out / "pages.warc.gz", fetched)
    connections = [len(log.connections) for log in site.logs]
    again = command("recount", fetched, *rules)
    rows, expected = without_times(again.rows), without_times(fresh.rows)
    if spider == "links":  # The new rules read the stylesheet, which the first job only checked.
        place = [row["url"] for row in expected].index(site.url("/a.css"))
        assert (rows.pop(place)["outcome"], expected.pop(place)["outcome"]) == (
            "not_archived",
            "ok",
        )
        assert again.summary["not_examined"]["stylesheet"] == 1
    assert rows == expected
    assert again.code == fresh.code
    assert [len(log.connections) for log in site.logs] == connections


def test_a_recount_has_the_gaps_of_its_job_until_a_retry_fills_them(serve, command, crawl):
    site = serve({"/": "tea" + links("/a", "/b", "/c", "/d"), "/a": "tea" + links("/deep")})
    site.pages["*"] = Reply("slow down", 429, headers={"Retry-After": "9999"})
    kept = command(
        "links", site.url(), "-k", "tea", "--depth", 1, "--per-host", 1, "--keep-pages", *QUICK
    )
    assert "outage" in kept.by_path(site, "missed").values()
    assert without_times(command("recount", kept.out).rows) == without_times(kept.rows)

    site.pages["*"] = "tea"
    assert run("spidersvc", "retry", kept.out, "--depth", 2).returncode == 0
    assert kept.summary["matches"] == 6
    assert without_times(command("recount", kept.out).rows) == without_times(kept.rows)
    visits = len(site.log.visits)
    everything = crawl("search", archive=kept.out / "pages.warc.gz", keyword="tea")
    assert (everything.summary["matches"], len(site.log.visits)) == (6, visits)
    assert len(set(answers_in(kept.out))) == 7


def test_no_secret_is_kept(serve, command, tmp_path):
    echo = {"Set-Cookie": "id=SECRET1", "X-Pass": "SECRET2", "X-Csrf-Token": "SECRET3"}
    page = "<body>tea<script>fetch('/session')</script>"
    site = serve({"/page": Reply(page, headers=echo), "/session": "SECRET7"})
    site.pages["/"] = redirect(site.url("/page").replace("//", "//me:SECRET4@"), **echo)
    (cookies := tmp_path / "cookies.txt").write_text("127.0.0.1\tFALSE\t/\tFALSE\t0\tid\tSECRET5")
    start = site.url().replace("//", "//me:SECRET6@")
    login = ("--header", "X-Pass: SECRET2", "--cookies-file", cookies)
    kept = command("search", start, "-k", "tea", "--keep-pages", "--render", "always", *login)
    text = gzip.decompress((kept.out / "pages.warc.gz").read_bytes())
    assert site.url("/page") in answers_in(kept.out)
    assert b"SECRET" not in text and b"Basic " not in text
    assert without_times(command("recount", kept.out).rows) == without_times(kept.rows)


def test_the_file_stays_whole_through_kills(serve, command, tmp_path):
    site = serve({"/": links(*map(str, range(150))), "*": Reply("tea " * 9000, delay=0.03)})
    out = tmp_path / "killed"
    words = ["links", site.url(), "-k", "tea", "--keep-pages", "--out", out]
    for rows in (20, 80):
        process = subprocess.Popen([BIN / "spidersvc", *words], env=environment())
        wait_for(lambda rows=rows: len(site.log.paths) > rows and rows_after(out, 0, 1)[0])
        process.send_signal(signal.SIGKILL)
        process.wait()
        with (out / "pages.warc.gz").open("ab") as file:  # as if it was killed while it wrote
            file.write(gzip.compress(b"WARC/1.1\r\n" + bytes(range(256)), mtime=0)[:-40])
    assert run("spidersvc", *words).returncode == 0
    assert len(set(answers_in(out))) == 152
    assert command("recount", out).summary["matches"] == 150 * 9000


def test_a_full_disk_stops_the_job_and_it_resumes(serve, command, tmp_path):
    noise = random.Random(1).randbytes(100_000).hex()
    site = serve({"/": links(*map(str, range(30))), "*": f"tea {noise}"})
    words = ["links", site.url(), "-k", "tea", "--keep-pages", "--out", out := tmp_path / "full"]
    full = run(
        "spidersvc",
        *words,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1_500_000, 1_500_000)),
    )
    assert full.returncode == 1 and "cannot write to" in full.stderr
    assert len(answers_in(out)) < 30
    assert run("spidersvc", *words).returncode == 0
    assert command("recount", out).summary["matches"] == 30


def test_a_folder_without_kept_pages_is_refused(command, tmp_path):
    result = command("recount", tmp_path, "-k", "tea")
    assert result.code == 2 and "--keep-pages" in result.process.stderr
    assert not result.out.exists()


@pytest.mark.skipif(not find_browser(), reason="no Chromium, Chrome or Edge was found")
def test_rendered_pages_are_recounted_without_a_browser(serve, command):
    script = "document.body.innerHTML = 'tea, coffee, coffee <a href=/away>away</a>'"
    site = serve(
        {
            "/": "<body><script src=/app.js></script>",
            "/app.js": Reply(script, type="text/javascript"),
            "/away": "<body><script>location.replace('/there')</script>",
            "/there": "coffee",
        }
    )
    kept = command("links", site.url(), "-k", "tea", "--render", "always", "--keep-pages")
    assert site.url("/app.js") in answers_in(kept.out)
    without_browser = {"env": {"PATH": ""}}
    same = command("recount", kept.out, **without_browser)
    assert without_times(same.rows) == without_times(kept.rows)
    other = command("recount", kept.out, "-k", "coffee", **without_browser)
    assert other.by_path(site, "count") == {"/": 2, "/away": None, "/there": 1}


def test_a_job_that_keeps_no_pages_does_not_load_warcio(serve, command):
    done = command("search", serve({"/": "tea"}).url(), "-k", "tea", env={"PYTHONVERBOSE": "1"})
    assert "spidersvc.archive" in done.process.stderr
    assert "import 'warcio" not in done.process.stderr


def test_a_trend_has_a_recount_on_the_day_of_its_pages(serve, command, tmp_path):
    site = serve({"/": "tea" + links("/a"), "/a": Reply(status=403)})
    pages = command("links", site.url(), "--keep-pages").out / "pages.warc.gz"
    text = gzip.decompress(pages.read_bytes())
    pages.write_bytes(re.sub(rb"WARC-Date: .{19}", b"WARC-Date: 2020-03-01T09:30:00", text))
    again = command("recount", pages, "-k", "tea")
    assert run("spidersvc", "trend", again.out).stdout.startswith("2020-03-01T09:30:00Z\ttea\t1")
    assert "retry the crawl that kept these pages" in again.process.stderr
