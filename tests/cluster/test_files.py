"""Files that pages load give the same results in one process, after a kill, and on a cluster."""

import subprocess

from tests.spiders.test_files import PAGES, sites, svg  # noqa: F401
from tests.support.cluster import sees_workers
from tests.support.commands import BIN, ROOT, crawl_words, environment, without_times
from tests.support.service import Gate
from tests.support.site import Reply


def test_a_file_of_several_sites_is_fetched_once(cluster, sites, serve, crawl, tmp_path):  # noqa: F811
    site, other = sites
    del site.pages["/late.svg"]
    pages = {"/": f"Two <img src={site.url('/logo.svg')}>", "*": Reply("Not at Northfield", 404)}
    second = serve(pages, host="127.0.0.3")
    other.pages["/deep.svg"] = gate = Gate(svg("Northfield, three files deep"))
    shared = {"keyword": "Northfield", "look_in": "all", "render": "never"}
    jobs = {
        "audit": {"urls": [site.url(), second.url()], **shared},
        "search": {"urls": [*map(site.url, PAGES), second.url()], **shared},
    }

    words = crawl_words("audit", out=tmp_path / "killed", **jobs["audit"])
    with subprocess.Popen([BIN / "scrapy", *words], cwd=ROOT, env=environment()) as killed:
        gate.reached()
        killed.kill()
    gate.open()
    local = {
        "audit": crawl("audit", out=tmp_path / "killed", **jobs["audit"]),
        "search": crawl("search", **jobs["search"]),
    }

    cluster.add_worker(slots=2)
    service = cluster.serve()
    sees_workers(service, 1)
    user = service.register()
    for spider, arguments in jobs.items():
        site.log.visits.clear()
        user.wait(job := user.schedule(spider, **arguments))
        assert without_times(user.rows(job)) == without_times(local[spider].rows)
        for name in ("passages.jsonl", "sites.csv", "not-examined.csv"):
            expected = (local[spider].out / name).read_bytes()
            assert user.get(f"results/{job}/{name}").content == expected
        as_files = [v.path for v in site.log.visits if v.headers["accept"] == "*/*"]  # no probes
        assert as_files.count("/logo.svg") == 1
        summary = local[spider].summary
        counts = [each["counts"]["Northfield"] for each in summary["sites"]]
        assert (summary["matches"], counts) == (9, [9, 1])
        assert summary["uncounted_passages"] == (spider == "audit")
