"""The commands in docs/audit.md, on a site that is cleaned between the runs."""

import json
import os
import re
import subprocess

from spidersvc.journal.stand_ins import MADE_UP
from tests.support.commands import BIN, ROOT, environment
from tests.support.pdfs import pdf
from tests.support.site import Reply, links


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


def test_from_the_first_run_to_a_clear(serve, tmp_path):
    first, retry, approve, recheck, last, recount, gate = re.findall(
        r"```sh\n(.*?)```", (ROOT / "docs/audit.md").read_text(), re.S
    )
    site = serve({})
    env = environment(SITE=site.url(), PATH=f"{BIN}:{os.environ['PATH']}")

    def shell(script):
        return subprocess.run(["bash", "-ec", script], cwd=tmp_path, env=env).returncode

    def summary(folder):
        return json.loads((tmp_path / folder / "summary.json").read_text())

    def totals(folder):
        return [total["count"] for total in summary(folder)["keywords"].values()]

    site.pages.update(pages(site, "Brewster's", "brewsters.example"), **{"/orphan": Reply("", 403)})
    assert shell(first) == 0
    assert totals("first") == [5, 1]
    site.pages.update(pages(site, "Brewster's", "brewsters.example"))
    assert shell(retry) == 0
    assert totals("first") == [6, 1]
    assert site.url("/gone") in (tmp_path / "first/broken-links.csv").read_text()
    assert (tmp_path / "first/results.xlsx").exists()
    assert shell(approve) == 0
    assert shell("spidersvc recount approved --no-xlsx --out again") == 0
    assert (summary("again")["approved_gaps"], totals("again")) == (1, [6, 1])

    site.pages.update(pages(site, "Leaf and Kettle", "leaf.example"))
    assert shell(recheck) == 0
    assert summary("monday")["conclusion"].startswith("Checked again: 6 fixed, 0 left.")
    assert shell(last) == 0
    assert (summary("last")["verdict"], totals("last")) == ("clear", [1, 0])
    compared = (tmp_path / "last/compare-passages.csv").read_text()
    assert (compared.count(",fixed,"), compared.count(",unknown,")) == (6, 0)

    site.close()
    assert shell(recount) == 0
    assert totals("blend") == [1]
    (tmp_path / "public").mkdir()
    (tmp_path / "public/index.html").write_text("<p>We were founded as Brewster's.")
    assert shell(gate) == 4
