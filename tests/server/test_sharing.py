"""Many jobs and clients on one machine, judged by what the sites saw."""

import itertools
import time
from contextlib import ExitStack

from tests.support.commands import wait_for
from tests.support.service import Gate, Service
from tests.support.site import Reply, links


def test_ten_jobs_on_one_host_make_two_requests_at_a_time(service, serve):
    site = serve({"*": Reply("tea", delay=0.04)}, host="127.0.6.1")
    users = [service.register() for _ in range(5)] * 2
    jobs = [
        (user, user.schedule(urls=[site.url(f"/{job}/{n}") for n in range(5)], keyword="tea"))
        for job, user in enumerate(users)
    ]
    assert {user.wait(job)["outcome"] for user, job in jobs} == {"succeeded"}
    assert len(site.log.paths) == 50
    assert site.log.peak == 2


def test_a_small_job_gets_its_turn_at_a_busy_host(service, user, serve):
    site = serve({"*": Reply("tea", delay=0.05)}, host="127.0.6.2")
    large = user.schedule(urls=[site.url(f"/{n}") for n in range(5000)], keyword="tea")
    user.wait_for_rows(large)
    other = service.register()
    other.wait(other.schedule(urls=[site.url(f"/small{n}") for n in range(5)], keyword="tea"))
    assert user.status(large)["currstate"] == "running"


def test_one_jobs_retry_after_pauses_the_host_for_all(service, user, serve):
    replies = iter([Reply(status=429, headers={"Retry-After": "2"})])
    site = serve({"/busy": lambda _: next(replies, "tea"), "*": "tea"}, host="127.0.6.3")
    other = service.register()
    job = user.schedule(urls=site.url("/busy"), keyword="tea")
    wait_for(lambda: site.log.paths)
    # Its next progress comes after its word about the pause.
    seen = (user.status(job)["progress"] or {}).get("elapsed", 0)
    user.until(job, lambda s: s["outcome"] or (s["progress"] or {}).get("elapsed", 0) > seen + 0.3)
    other.wait(other.schedule(urls=site.url("/other"), keyword="tea"))
    _, refused, *later = site.log.visits
    assert min(visit.start for visit in later) - refused.start >= 1.9


def test_crawl_delay_holds_between_the_requests_of_different_jobs(service, user, serve):
    robots = Reply("User-agent: *\nCrawl-delay: 0.3", type="text/plain")
    site = serve({"/robots.txt": robots, "*": "tea"}, host="127.0.6.4")
    urls = [[site.url(f"/{job}/{n}") for n in range(3)] for job in range(3)]
    began = time.monotonic()
    for job in [user.schedule(urls=some, keyword="tea") for some in urls]:
        user.wait(job)
    starts = [visit.start for visit in site.log.visits if visit.path != "/robots.txt"]
    # Load can delay a request, but never bring it forward.
    assert len(starts) == 9
    assert all(start - began >= 0.3 * number for number, start in enumerate(starts))


def test_jobs_start_in_turn_by_client(tmp_path, serve):
    gate = Gate()
    site = serve({"/held": gate, "*": "tea"})
    with Service(tmp_path, "--max-proc", 1) as service:
        many, one = service.register(), service.register()
        many.schedule(urls=site.url("/held"), keyword="tea")
        gate.reached()
        jobs = [many.schedule(urls=site.url(f"/many{n}"), keyword="tea") for n in range(4)]
        one.schedule(urls=site.url("/one"), keyword="tea")
        service.admin.schedule(urls=site.url("/urgent"), keyword="tea", priority=1)
        assert many.status(jobs[0])["waiting"]

        assert many.cancel(jobs[1]) == "pending"
        end = many.wait(jobs[1])
        assert (end["outcome"], end["files"]) == ("cancelled", [])
        gate.open()
        many.wait(jobs[-1])
    assert site.log.paths == ["/held", "/urgent", "/one", "/many0", "/many2", "/many3"]


def test_long_jobs_of_one_client_leave_room_and_queues_have_a_limit(tmp_path, serve):
    site = serve({"*": Gate()}, host="127.0.0.2")
    with Service(tmp_path, "--max-proc", 4, "--max-queued-jobs", 6, "--max-streams", 2) as service:
        many, one = service.register(), service.register()
        replies = [many.try_schedule(urls=site.url(), keyword="tea") for _ in range(7)]
        assert [reply.status_code for reply in replies] == [200] * 6 + [429]
        counts = many.ok("GET", "daemonstatus.json")
        assert (counts["running"], counts["pending"]) == (3, 3)
        job = one.schedule(urls=serve({"/": "tea"}).url(), keyword="tea")
        assert one.wait(job)["outcome"] == "succeeded"

        with ExitStack() as streams:
            for _ in range(2):
                streams.enter_context(many.events())
            assert many.get("events").status_code == 429
            streams.enter_context(one.events())
        wait_for(lambda: many.head("events").ok)


def test_quotas_of_pages_and_disk_keep_the_rows_so_far(tmp_path, serve):
    numbers = itertools.count()
    endless = serve({"*": lambda _: Reply(links(f"/{next(numbers)}"), delay=0.01)})
    heavy = serve({"/": links("/held", *(f"ftp://x/{n}" for n in range(3)))}, host="127.0.0.2")
    heavy.pages["/"] += links(*(f"http://127.0.0.3/{'x' * 5000}{n}" for n in range(1000)))
    heavy.pages["/held"] = Gate()
    with Service(tmp_path, "--max-pages", 10, "--max-disk", "4MB") as service:
        user = service.register()
        refused = user.try_schedule(urls=[endless.url(f"/{n}") for n in range(11)], keyword="a")
        assert (refused.status_code, refused.json()["argument"]) == (429, "urls")

        job = user.schedule("links", urls=endless.url(), depth=1_000_000)
        end = user.wait(job)
        assert (end["outcome"], end["exit_code"]) == ("incomplete", 3)
        assert "10 pages" in end["error"]
        assert (read := len(user.rows(job))) > 10
        user.ok("POST", "retry.json", job=job)
        assert "10 pages" in user.wait(job)["error"]
        assert len(user.rows(job)) > read + 10

        job = user.schedule("links", urls=heavy.url())
        assert "4 MB of disk" in user.wait(job)["error"]
        assert user.try_schedule("links", urls=endless.url()).status_code == 429
        assert service.register().try_schedule("links", urls=endless.url(), depth=0).ok
        user.delete(f"results/{job}")
        assert user.try_schedule("links", urls=endless.url(), depth=0).ok


def test_run_time_has_a_quota(tmp_path, serve):
    with Service(tmp_path, "--max-run-time", "1s") as service:
        user = service.register()
        end = user.wait(user.schedule(urls=serve({"/": Gate()}).url(), keyword="tea"))
    assert end["outcome"] == "incomplete"
    assert "run time" in end["error"]


def test_a_cancelled_job_frees_its_hosts(user, serve):
    gate = Gate()
    site = serve({"/a": gate, "/b": gate, "*": "tea"}, host="127.0.6.5")
    holder = user.schedule(urls=[site.url("/a"), site.url("/b")], keyword="tea")
    gate.reached(2)
    waiter = user.schedule(urls=site.url("/c"), keyword="tea")
    user.until(waiter, lambda status: status["progress"])
    assert "/c" not in site.log.paths
    user.cancel(holder)
    assert user.wait(waiter)["outcome"] == "succeeded"
