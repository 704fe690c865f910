"""The pages that a job's parts have kept become one file on the service."""

import gzip
import signal
import threading

from tests.support.cluster import sees_workers, streamed_rows
from tests.support.commands import Result, run, wait_for, without_times
from tests.support.site import links


def test_the_file_has_the_pages_of_a_lost_worker(cluster, sites, tmp_path):
    both, go_on = sites(2, 5), threading.Event()
    for site in both:
        site.pages["/0"] = links("/held")
        site.pages["/held"] = lambda visit: links("/last") if go_on.wait(90) else None
    lost, _ = cluster.add_worker(slots=1), cluster.add_worker(slots=1)
    service = cluster.serve()
    sees_workers(service, 2)
    user = service.register()
    job = user.schedule("links", urls=[site.url() for site in both], keyword="tea", keep_pages=1)
    wait_for(lambda: len(user.ok("GET", "rows.json", job=job)["rows"]) >= 12, 60)
    lost.process.send_signal(signal.SIGKILL)
    go_on.set()
    assert len(streamed_rows(user, job)) == 16
    user.wait(job)

    (pages := tmp_path / "pages.warc.gz").write_bytes(
        user.get(f"results/{job}/pages.warc.gz").content
    )
    assert gzip.decompress(pages.read_bytes()).startswith(b"WARC/1.1")
    assert run("warcio", "check", pages).returncode == 0
    out = tmp_path / "again"
    again = Result(run("spidersvc", "recount", pages, "--out", out), out)
    assert without_times(again.rows) == without_times(user.rows(job))
