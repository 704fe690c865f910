"""The commands of the guides, as they are printed. tests/logins has the ways to log in."""

import json
import os
import re
import subprocess

from spidersvc.journal.stand_ins import MADE_UP
from tests.support.commands import BIN, ROOT, environment
from tests.support.pdfs import pdf
from tests.support.service import Service
from tests.support.site import Reply, links


def commands(guide):
    return re.findall(r"```sh\n(.*?)```", (ROOT / "docs" / guide).read_text(), re.S)


class Terminal:
    def __init__(self, folder, **variables):
        self.folder = folder
        path = f"{BIN}:{os.environ['PATH']}"
        self.env = environment(PATH=path, XDG_CONFIG_HOME=folder / "config", **variables)

    def run(self, script, code=0):
        words = ["bash", "-ec", script]
        done = subprocess.run(words, cwd=self.folder, env=self.env, capture_output=True, text=True)
        assert done.returncode == code, done.stderr
        return done

    def summary(self, out):
        return json.loads((self.folder / out / "summary.json").read_text())

    def totals(self, out):
        return [total["count"] for total in self.summary(out)["keywords"].values()]


def pages(site, name, address):
    return {
        "/": "<link rel=alternate type=application/rss+xml href=/feed/><nav>Teas</nav>"
        + links("/about", "/prices.pdf", "/gone", "/history/", "/trustees/"),
        "/feed/": Reply(f"<rss><title>{name} news</title></rss>", type="application/rss+xml"),
        f"/{MADE_UP}": Reply(f"<p>Search {name} again.", 404),
        "/history/": "<p>We were founded as Brewster's.",
        "/trustees/": Reply("", 403),
        "/about": f'<title>{name}</title>{name} <a href="mailto:a@{address}">Write</a>',
        "/prices.pdf": Reply(pdf("Prices", f"{name} breakfast blend"), type="application/pdf"),
        "/orphan": f"<p>{name}",
        "/sitemap.xml": Reply(site.url("/orphan"), type="text/plain"),
    }


def test_from_the_first_audit_to_a_clear_that_is_kept(serve, tmp_path):
    first, retry, recount = commands("audit.md")
    approve, recheck, last = commands("sign-off.md")
    gate, _, trend = commands("keep-at-zero.md")
    site = serve({})
    terminal = Terminal(tmp_path, SITE=site.url())

    site.pages.update(pages(site, "Brewster's", "brewsters.example"), **{"/orphan": Reply("", 403)})
    terminal.run(first)
    assert terminal.totals("first") == [5, 1]
    site.pages.update(pages(site, "Brewster's", "brewsters.example"))
    terminal.run(retry)
    assert terminal.totals("first") == [6, 1]
    assert site.url("/gone") in (tmp_path / "first/broken-links.csv").read_text()
    assert (tmp_path / "first/results.xlsx").exists()
    terminal.run(approve)
    terminal.run("spidersvc recount approved --out again")
    assert (terminal.summary("again")["approved_gaps"], terminal.totals("again")) == (1, [6, 1])

    site.pages.update(pages(site, "Leaf and Kettle", "leaf.example"))
    terminal.run(recheck)
    assert terminal.summary("monday")["conclusion"].startswith("Checked again: 6 fixed, 0 left.")
    terminal.run(last)
    assert (terminal.summary("last")["verdict"], terminal.totals("last")) == ("clear", [1, 0])
    compared = (tmp_path / "last/compare-passages.csv").read_text()
    assert (compared.count(",fixed,"), compared.count(",unknown,")) == (6, 0)

    site.close()
    terminal.run(recount)
    assert terminal.totals("blend") == [1]
    terminal.run(trend)
    assert (tmp_path / "last/trend.html").exists()
    (tmp_path / "public").mkdir()
    (tmp_path / "public/index.html").write_text("<p>Brewster's is back.")
    assert "Brewster's is back." in terminal.run(gate, code=4).stderr


def test_counting_on_a_list(serve, tmp_path):
    typed, files, retry, pipe, no_list = commands("count-on-a-list.md")
    site = serve({"/": "Coffee " + links("/about"), "/about": Reply("", 403)})
    terminal = Terminal(tmp_path, SITE=site.url().rstrip("/"))
    terminal.run(files)
    site.pages["/about"] = "Green tea"
    terminal.run(retry)
    assert terminal.totals("counts") == [1, 1]
    assert terminal.run(pipe).stdout == site.url("/about") + "\n"
    for script in typed, no_list:
        assert "Found: " in terminal.run(script).stderr


def test_using_the_service(serve, tmp_path):
    _, remote, detached, _ = commands("run-the-service.md")
    _, weekly, _ = commands("keep-at-zero.md")
    site = serve({"/": "Brewster's"})
    (tmp_path / "approvals.csv").write_text("phrase,reason\nBrewster's Road,a street")
    with Service(tmp_path / "service") as service:
        terminal = Terminal(tmp_path, SITE=site.url(), SERVER=service.url)
        terminal.run(remote + detached)
        assert "found" in terminal.run(weekly).stdout
    assert terminal.totals("remote") == [1]
    assert terminal.summary("results/map")["pages"] == 1
