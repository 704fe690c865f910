"""Workers, the scheduler and the service come and go in the middle of a job."""

import signal
import threading
import time
from collections import Counter

import pytest

from tests.support.cluster import sees_workers, streamed_rows
from tests.support.commands import wait_for
from tests.support.site import links, redirect


class Held:
    """Sites that stall at a page in their middle until they are let go."""

    def __init__(self, sites):
        self.sites, self.log, self.go_on = sites, sites[0].log, threading.Event()
        self.urls = [site.url() for site in sites]
        for site in sites:
            site.pages["/0"] = links("/held")
            site.pages["/held"] = lambda visit: self.go_on.wait(90) and links("/last")

    def asked(self, path="/held"):
        return self.log.paths.count(path)

    def until_all_wait(self, user, job, rows):
        wait_for(lambda: len(user.ok("GET", "rows.json", job=job)["rows"]) >= rows, 60)
        wait_for(lambda: self.asked() >= len(self.sites))

    def check(self, user, job, rows):
        """Each row came once, and only the pages that were cut off were asked for again."""
        self.go_on.set()
        streamed = streamed_rows(user, job)
        status, in_file = user.status(job), user.rows(job)
        assert (status["outcome"], status["restarts"]) == ("succeeded", 0)
        assert len({row["url"] for row in in_file}) == len(in_file) == rows
        assert sorted(streamed, key=lambda row: (row["depth"], row["url"])) == in_file
        assert {row["outcome"] for row in in_file} == {"ok"}
        asked = Counter((visit.host, visit.path) for visit in self.log.visits)
        again = {path for (_, path), times in asked.items() if times > 1}
        assert again <= {"/held", "/robots.txt"}


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGSTOP], ids=["killed", "frozen"])
def test_the_parts_of_a_lost_worker_go_on_elsewhere(cluster, sites, how):
    held = Held(sites(2, 5))
    lost, other = cluster.add_worker(slots=1), cluster.add_worker(slots=1)
    # With one request per host, nothing moves until the lost worker's lease is free.
    service = cluster.serve("--per-host", 1)
    sees_workers(service, 2)
    user = service.register()
    job = user.schedule("links", urls=held.urls, keyword="tea")
    held.until_all_wait(user, job, 12)
    assert len(lost.parts) == len(other.parts) == 1

    lost.process.send_signal(how)
    began = time.monotonic()
    wait_for(lambda: held.asked() == 3)
    assert time.monotonic() - began < 15
    held.check(user, job, 16)

    if how == signal.SIGSTOP:
        lost.process.send_signal(signal.SIGCONT)
        sees_workers(service, 2)
        wait_for(lambda: not lost.parts)
    else:
        wait_for(lambda: not list(lost.folder.iterdir()))


def test_restarts_keep_what_is_done(cluster, sites):
    quick, *slow = sites(3, 5)
    held = Held(slow)
    worker = cluster.add_worker(slots=3)
    service = cluster.serve()
    user = service.register()
    job = user.schedule("links", urls=[quick.url(), *held.urls], keyword="tea")
    held.until_all_wait(user, job, 18)
    wait_for(lambda: len(worker.parts) == 2)

    def restart(process, stop, meanwhile=lambda: None):
        asked = held.asked()
        stop()
        wait_for(lambda: not worker.parts)
        meanwhile()
        process.start()
        wait_for(lambda: held.asked() == asked + 2, 60)

    def waits_for(what):
        return lambda: user.until(job, lambda status: what in (status["waiting"] or ""))

    restart(service, service.kill)
    restart(cluster.scheduler, cluster.scheduler.kill, waits_for("cannot reach"))
    restart(cluster.scheduler, cluster.scheduler.stop)
    restart(service, service.stop)
    restart(worker, worker.stop, waits_for("No worker"))
    held.check(user, job, 22)
    assert [visit.host for visit in quick.log.visits].count(quick.host) == 7


def test_a_job_waits_for_a_worker_and_spreads_to_one_that_joins(cluster, sites):
    both = sites(2, 400, delay=0.4)  # too slow to end before the second worker has joined
    service = cluster.serve()
    user = service.register()
    never = user.schedule(urls=both[0].url(), keyword="tea")
    assert user.until(never, lambda status: "No worker" in (status["waiting"] or ""))
    user.cancel(never)
    assert user.wait(never)["outcome"] == "cancelled"

    job = user.schedule("links", urls=[site.url() for site in both], keyword="tea")
    first = cluster.add_worker(slots=1)
    assert user.wait_for_rows(job, 5)["waiting"] is None
    second = cluster.add_worker(slots=1)
    wait_for(lambda: len(first.parts) == len(second.parts) == 1)
    for site in both:
        site.pages["*"] = "green tea"

    assert len(streamed_rows(user, job)) == len(user.rows(job)) == 802
    assert sum(row["count"] for row in user.rows(job)) == 800
    assert len(both[0].log.paths) == 802


def test_a_replacement_worker_relieves_the_survivor(cluster, sites):
    both = sites(2, 2000, delay=0.1)
    lost, survivor = cluster.add_worker(slots=1), cluster.add_worker(slots=1)
    sees_workers(service := cluster.serve(), 2)
    service.register().schedule("links", urls=[site.url() for site in both])
    wait_for(lambda: len(lost.parts) == len(survivor.parts) == 1)
    lost.kill()
    wait_for(lambda: len(survivor.parts) == 2)
    sees_workers(service, 1)
    replacement = cluster.add_worker(slots=1)
    wait_for(lambda: len(replacement.parts) == len(survivor.parts) == 1, 60)


def test_a_site_that_moved_does_not_wait_for_a_slow_one(cluster, sites):
    slow, old, new = sites(3, 2000, delay=0.1)
    old.pages["/"], new.pages["/"] = redirect(new.url()), links("/far")
    cluster.add_worker(slots=2)
    user = cluster.serve().register()
    job = user.schedule("links", urls=[slow.url(), old.url()])
    wait_for(lambda: "/far" in new.log.paths, 60)
    assert user.status(job)["currstate"] == "running"
