"""A job stays within its machine's open files and memory."""

import resource
import time
from itertools import pairwise
from statistics import median

from tests.support.commands import Result, run
from tests.support.site import Log, Reply, peak


def test_with_few_open_files_allowed_fewer_connections_are_used(serve, tmp_path):
    log = Log()
    sites = [
        serve({"*": Reply("tea", delay=0.1)}, host=f"127.0.2.{n + 1}", log=log) for n in range(150)
    ]
    urls = [site.url(path) for site in sites for path in ("/a", "/b")]
    words = ["search", *urls, "-k", "tea", "--connections=250", "--hosts=250", "--out", tmp_path]
    process = run(
        "spidersvc",
        *words,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (256, 256)),
    )
    assert [row["count"] for row in Result(process, tmp_path).rows] == [1] * 300
    assert "ulimit" in process.stderr
    assert peak(log.connections, slack=0.15) < 176


def test_downloads_wait_for_memory_and_that_is_no_timeout(serve, crawl):
    page, sent = b"<p>tea " + b"x" * 12_000_000, []

    def large(visit):
        visit.socket.sendall(Reply(page).encode())
        sent.append(time.monotonic())

    sites = [serve({"/": large}, host=f"127.0.0.{number + 1}") for number in range(6)]
    settings = {"MEMORY_BUDGET": 8_000_000, "RETRY_TIMES": 0}
    result = crawl("search", urls=[site.url() for site in sites], keyword="tea", settings=settings)
    assert [row["count"] for row in result.rows] == [1] * 6
    # Each is read before the next is let in, so the servers get rid of them one by one.
    assert median(later - earlier for earlier, later in pairwise(sent)) > 0.03
