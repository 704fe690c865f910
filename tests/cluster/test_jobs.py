"""What clients and sites see of a cluster of two workers."""

import asyncio
import json
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

from distributed import Client

from spidersvc.client import Client as ServiceClient
from tests.support.cluster import listening, sees_workers, streamed_rows
from tests.support.commands import wait_for, without_times
from tests.support.eggs import agents, deploy, egg
from tests.support.rate_limits import Bucket, limited
from tests.support.site import Reply, links, peak, redirect

TOTALS = ("ending", "exit_code", "rows", "pages", "matches", "outcomes", "keywords", "url_count")


def two_workers(cluster, *words, **options):
    cluster.add_worker()
    cluster.add_worker()
    service = cluster.serve(*words, **options)
    sees_workers(service, 2)
    return service


def by_url(rows):
    return sorted(rows, key=lambda row: row["url"])


def run_beside_one_machine(user, crawl, log, spider, **arguments):
    """The requests that the cluster made, without those for robots.txt."""
    alone = crawl(spider, keyword="tea", **arguments)
    log.visits.clear()
    job = user.schedule(spider, keyword="tea", **arguments)
    streamed = streamed_rows(user, job)
    rows, summary = user.rows(job), user.get(f"results/{job}/summary.json").json()

    assert without_times(rows) == without_times(alone.rows)
    assert [row["url"] for row in by_url(streamed)] == [row["url"] for row in by_url(rows)]
    assert [summary[name] for name in TOTALS] == [alone.summary[name] for name in TOTALS]
    if spider == "links":
        broken = user.get(f"results/{job}/broken-links.csv").content
        assert broken == (alone.out / "broken-links.csv").read_bytes()
    progress = user.status(job)["progress"]
    assert progress["done"] == progress["found"] == len(rows)
    asked = Counter((visit.host, visit.path) for visit in log.visits)
    return {page: times for page, times in asked.items() if page[1] != "/robots.txt"}


def test_the_files_are_those_of_one_machine(cluster, sites, crawl):
    a, b, c, moved, other = sites(5, 4)
    a.pages["/0"] = links(b.url("/1"), b.url("/unlinked"), b.url("/gone"), other.url("/gone"))
    a.pages["/1"] = links("/deep", "/away", "http://[bad]/", other.url("/1"))
    a.pages["/away"] = redirect(b.url("/2"))
    b.pages["/0"] = links(a.url("/2"), "/gone", other.url("/1"), c.url("/hidden"))
    b.pages["/gone"] = other.pages["/gone"] = Reply(status=404)
    c.pages["/hidden"] = links("/0", "/only-from-hidden")
    moved.pages["/"] = redirect(c.url("/hidden"))
    user, log = two_workers(cluster).register(), a.log
    urls = [a.url(), "ftp://x/", b.url(), c.url()]

    asked = run_beside_one_machine(user, crawl, log, "links", urls=urls, check_external=True)
    assert set(asked.values()) == {1}
    assert (other.host, "/1") in asked
    # `moved` turns out to be one site with `c`.
    asked = run_beside_one_machine(user, crawl, log, "links", urls=[*urls, moved.url()], depth=1)
    assert set(asked.values()) == {1}
    assert (c.host, "/only-from-hidden") in asked
    run_beside_one_machine(user, crawl, log, "links", urls=urls, max_pages=3)
    run_beside_one_machine(user, crawl, log, "links", urls=urls, scope="any", depth=2)
    listed = [b.url("/1"), a.url("/away"), "ftp://x/", c.url("/2"), b.url("/1#again"), b.url("/2")]
    run_beside_one_machine(user, crawl, log, "search", urls=listed)


def test_politeness_and_the_guard_hold_across_workers(cluster, sites, serve):
    *fronts, hub, slow = sites(6, 0)
    hub.pages["*"] = Reply("tea", delay=0.1)
    slow.pages["/robots.txt"] = Reply("User-agent: *\nCrawl-delay: 0.3", type="text/plain")
    private = serve({"*": "tea"}, host="127.0.1.1")
    for front in fronts:
        front.pages["*"] = lambda visit: redirect(hub.url(f"/{visit.host}{visit.path}"))
        front.pages["/slow"] = redirect(slow.url(f"/{front.host}"))
        front.pages["/private"] = redirect(private.url())
    service = two_workers(cluster, allow="127.0.0.0/24")
    paths = ["/1", "/2", "/3", "/slow", "/private"]
    urls = [private.url(), *(front.url(path) for front in fronts for path in paths)]

    users = [service.register(), service.register()]
    for user, job in [(user, user.schedule(urls=urls, keyword="tea")) for user in users]:
        user.wait(job)
        outcomes = Counter(row["outcome"] for row in user.rows(job))
        assert outcomes == {"ok": 16, "forbidden_address": 5}
    assert not private.log.connections
    assert peak([visit for visit in hub.log.visits if visit.host == hub.host]) == 2
    pages = [v for v in slow.log.visits if v.host == slow.host and v.path != "/robots.txt"]
    assert len(pages) == 8
    assert min(after.start - before.start for before, after in pairwise(pages)) > 0.25


def test_a_pause_shows_in_the_progress_and_holds_for_other_parts(cluster, sites):
    tired, front = sites(2, 0)
    tired.pages["/busy"] = Reply(status=429, headers={"Retry-After": 100})
    front.pages["/away"] = redirect(tired.url("/other"))
    user = two_workers(cluster).register()
    first = user.schedule(urls=tired.url("/busy"), keyword="tea")
    status = user.until(first, lambda status: (status["progress"] or {}).get("pauses"))
    assert [pause["host"] for pause in status["progress"]["pauses"]] == [tired.host]

    second = user.schedule(urls=[front.url("/away"), front.url("/1")], keyword="tea")
    user.until(second, lambda status: (status["progress"] or {}).get("elapsed", 0) > 1)
    user.wait_for_rows(second)
    assert [v.path for v in tired.log.visits if v.host == tired.host] == ["/robots.txt", "/busy"]


def test_jobs_on_different_workers_keep_to_one_pace(cluster, sites):
    (site,), refusals = sites(1, 0), []
    site.pages = {"*": limited(Bucket(5, 1), refusals)}
    user = two_workers(cluster).register()
    urls = [[site.url(f"/{job}/{n}") for n in range(15)] for job in range(2)]
    jobs = [user.schedule(urls=some, keyword="tea") for some in urls]
    user.until(jobs[0], lambda status: "'slowed'" in str(status["progress"]))
    assert [user.wait(job)["outcome"] for job in jobs] == ["succeeded"] * 2
    assert len(refusals) <= 5


async def all_the_scheduler_knows(address):
    async with Client(address, asynchronous=True) as client:
        return repr([await client.get_events(), await client.scheduler.dump_state(exclude=[])])


def test_workers_run_the_egg_and_keep_nothing(cluster, sites, tmp_path):
    a, b = sites(2, 2)
    go_on = threading.Event()
    a.pages["/1"] = lambda visit: go_on.wait(60) and redirect(b.url("/1"))
    service = two_workers(cluster)
    assert deploy(service, "1", egg("the-egg")).ok
    user = service.register()
    urls = [a.url("/1"), b.url("/0").replace("//", "//ann:s3cret@")]
    job = user.schedule(urls=urls, keyword="green")
    user.wait_for_rows(job)

    wait_for(lambda: "/1" in a.log.paths)
    assert any(worker.parts for worker in cluster.workers)
    for worker in cluster.workers:
        assert listening(worker.process) == [worker.address.removeprefix("tcp://")]
    assert listening(service.process) == [service.url.removeprefix("http://")]
    with ThreadPoolExecutor() as pool:  # Playwright may have a loop running in this thread.
        known = pool.submit(asyncio.run, all_the_scheduler_knows(cluster.address)).result()
    assert "part-" in known
    go_on.set()
    user.wait(job)
    assert not any(worker.parts for worker in cluster.workers)
    logs = [each.log.read_text() for each in (cluster.scheduler, *cluster.workers)]
    assert not [text for text in (known, *logs) if "s3cret" in text or a.origin in text]
    assert agents(a) == {"the-egg"}
    # Also for the redirect, which came from another part.
    # The first request for each URL: the check of the login asks again without it.
    sent = {v.path: v.headers.get("authorization") for v in b.log.visits[::-1] if v.host == b.host}
    assert "/1" in sent and set(sent.values()) == {"Basic YW5uOnMzY3JldA=="}

    with ServiceClient(service.url, user.id, user.secret) as client:
        client.fetch(job, tmp_path / "results")
    assert json.loads((tmp_path / "results/summary.json").read_bytes())["matches"] == 2
    assert not service.files_with(a.origin) + service.files_with("s3cret")

    crash = "\nimport os\nclass Crash:\n    def process_item(self, item):\n"
    crash += "        return os._exit(1) if item['count'] else item\n"
    crash += "ITEM_PIPELINES = {Crash: 500}\n"
    assert deploy(service, "2", egg("crashing", {"settings.py": crash})).ok
    status = user.wait(user.schedule(urls=b.url("/0"), keyword="green"))
    assert (status["outcome"], status["restarts"]) == ("failed", 3)
    assert "died 4 times" in status["error"]


def test_a_large_job_blocks_no_other_and_can_be_cancelled(cluster, sites):
    *busy, small = sites(7, 2000, delay=0.1)
    service = two_workers(cluster)
    one, another = service.register(), service.register()
    large = one.schedule("links", urls=[site.url() for site in busy], keyword="tea")
    status = one.until(large, lambda status: (status["progress"] or {}).get("downloads"))
    assert status["waiting"] is None
    wait_for(lambda: [len(worker.parts) for worker in cluster.workers] == [2, 2])

    quick = another.schedule(urls=small.url("/1"), keyword="tea")
    assert another.wait(quick)["outcome"] == "succeeded"

    so_far = wait_for(lambda: one.ok("GET", "rows.json", job=large)["rows"])
    assert one.cancel(large) == "running"
    assert one.wait(large)["outcome"] == "cancelled"
    asked, rows = len(small.log.visits), one.rows(large)
    assert by_url(streamed_rows(one, large)) == by_url(rows)
    assert all(row in rows for row in so_far)
    summary = one.get(f"results/{large}/summary.json").json()
    assert not summary["complete"]
    assert summary["pending"] > 2000
    assert not any(worker.parts for worker in cluster.workers)
    assert len(small.log.visits) == asked


EXCLAIM = """

class Exclaim:
    def process_item(self, item):
        item["title"] = item["title"] and item["title"] + "!"
        return item


ITEM_PIPELINES = {Exclaim: 500}
"""


def test_a_row_goes_through_a_pipeline_once_also_where_two_sites_join(cluster, serve):
    new = serve({"/": links("/1"), "*": "<title>Tea</title>" + links("/2")})
    old = serve({"/": redirect(new.url("/landing"), delay=2)}, host="127.0.0.2")
    service = two_workers(cluster)
    assert deploy(service, "1", egg("the-egg", append={"settings.py": EXCLAIM})).ok
    user = service.register()
    user.wait(job := user.schedule("links", urls=[new.url(), old.url()]))
    assert [(row["depth"], row["title"]) for row in user.rows(job) if row["title"]] == [
        (0, "Tea!"),
        (1, "Tea!"),
        (1, "Tea!"),
    ]
