"""What workers add, and what a page costs each process: python -m benchmarks.cluster

The scheduler, the service and the workers run here as whole processes. A worker has one slot unless
the line says otherwise, so that it stands for one core. Every job's rows are checked.
"""

import argparse
import json
import os
import platform
import statistics
import tempfile
import time
from collections import defaultdict
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

from benchmarks.crawl.servers import delayed, loopback_hosts, nginx
from spidersvc.cluster.parts import tasks
from spidersvc.execution.disk import size_of
from tests.support.cluster import Cluster, sees_workers
from tests.support.service import Service

PAGES = Path("/usr/share/doc/postgresql-doc-15/html")
LATENCY, HOSTS, PAGES_PER_HOST = 0.5, 200, 10
A_DAY = 100_000_000 / 86_400  # pages a second


@contextmanager
def service_with(workers, slots=1):
    """Without workers, the service runs its jobs itself."""
    with tempfile.TemporaryDirectory() as folder:
        if not workers:
            with Service(folder) as service:
                yield service, None
            return
        with Cluster(folder) as cluster:
            for _ in range(workers):
                cluster.add_worker(slots)
            sees_workers(service := cluster.serve(), workers)
            yield service, cluster


def family(each):
    top = psutil.Process(each.process.pid)
    return [top, *top.children(recursive=True)]


def cpu_seconds(service, cluster):
    used = defaultdict(float)
    roles = [(service, "service's loop", "service's forks")]
    if cluster:
        roles += [(worker, "workers' loops", "parts") for worker in cluster.workers]
        roles += [(cluster.scheduler, "scheduler", "scheduler")]
    for each, own, others in roles:
        for place, process in enumerate(family(each)):
            with suppress(psutil.NoSuchProcess):
                used[others if place else own] += sum(process.cpu_times()[:4])
    return used


def timed(service, cluster, spider, urls):
    """One job's seconds, rows and costs."""
    user, before = service.register(), cpu_seconds(service, cluster)
    began, disk, memory, look = time.perf_counter(), 0, 0, 0.0
    # Without a match, the equal pages of `search`'s server would be taken for a wall.
    job = user.schedule(
        spider, urls="\n".join(urls), keyword="tea" if spider == "search" else "index"
    )
    with user.events(job=job, rows="false") as events:
        for name, _ in events:
            if name == "done":
                break
            if name == "progress" and time.perf_counter() > look:
                look = time.perf_counter() + 0.5
                disk = max(disk, size_of(service.data))
                for process in family(cluster.workers[0])[1:] if cluster else ():
                    with suppress(psutil.NoSuchProcess):
                        memory = max(memory, process.memory_info().rss)
    seconds = time.perf_counter() - began
    used = {role: now - before[role] for role, now in cpu_seconds(service, cluster).items()}
    rows, kept = [{**row, "seconds": None} for row in user.rows(job)], size_of(service.data)
    user.delete(f"results/{job}")
    return seconds, rows, {"cpu": used, "disk": max(disk, kept), "memory": memory}


def compare(title, setups, spider, urls, runs):
    """The costs of the last setup's median run, and its pages."""
    print(f"\n{title}")
    expected = one_worker = None
    for workers, slots in setups:
        with service_with(workers, slots) as (service, cluster):
            # Each worker loads the egg.
            timed(service, cluster, "search", urls[:: max(1, len(urls) // 8)])
            results = [timed(service, cluster, spider, urls) for _ in range(runs)]
        expected = expected or results[0][1]
        assert all(rows == expected for _, rows, _ in results), "the rows differ"
        seconds, rows, costs = sorted(results, key=lambda result: result[0])[runs // 2]
        pages = sum(row["outcome"] == "ok" for row in rows)
        name = f"{workers} x {slots} slots" if workers else "no cluster"
        one_worker = one_worker or (workers and seconds)
        gain = f"{one_worker / seconds:5.2f}x" if workers else ""
        print(
            f"  {name:14}{pages:8,} pages {seconds:7.2f} s {pages / seconds:7.0f} a second {gain}"
        )
    return costs, pages, rows


def cpu_bound(runs, sites):
    with tempfile.TemporaryDirectory() as folder, nginx(Path(folder), PAGES, sites) as server:
        urls = [f"http://{host}:{server.port}/index.html" for host in loopback_hosts(sites)]
        title = f"CPU-bound: links with one keyword on {sites} copies of postgresql-doc-15"
        costs, pages, rows = compare(title, [(0, 0), (1, 1), (2, 1)], "links", urls, runs)
    print("\nCost of a page in the last of these, and of 100 million a day")
    for role, seconds in costs["cpu"].items():
        each = seconds / pages
        print(f"  {role:18}{each * 1000:8.3f} ms {each * A_DAY:8.2f} cores")
    size = sum(row["bytes"] or 0 for row in rows) / pages
    print(f"  {'page':18}{size / 1000:8.1f} kB {size * A_DAY * 8 / 1e6:8.0f} Mbit/s")
    disk = costs["disk"] / pages
    print(f"  {'disk, at its peak':18}{disk / 1000:8.1f} kB {disk * 1e8 / 1e9:8.0f} GB")
    print(f"  {'memory of a part':18}{costs['memory'] / 1e6:8.0f} MB")


def latency_bound(runs):
    hosts = loopback_hosts(HOSTS)
    with delayed(LATENCY, hosts) as server:
        urls = [f"http://{at}:{server.port}/{n}" for at in hosts for n in range(PAGES_PER_HOST)]
        title = f"Latency-bound: search on {HOSTS} hosts that answer in {LATENCY} s"
        compare(title, [(0, 0), (1, 1), (2, 1), (4, 1), (1, 4)], "search", urls, runs)


def overheads(sites):
    print("\nOverheads")
    with delayed(0, loopback_hosts(1)) as server:
        for workers in (0, 1):
            with service_with(workers) as (service, cluster):
                url = f"http://127.0.0.1:{server.port}/"
                times = [timed(service, cluster, "search", [url])[0] for _ in range(10)]
            where = "on a cluster" if workers else "without one"
            print(f"  a job of one page, {where}: {statistics.median(times):.2f} s")
    with tempfile.TemporaryDirectory() as folder:
        # Nothing is fetched.
        urls = [f"https://site{number}.invalid/" for number in range(sites)]
        Path(folder, "arguments.json").write_text(json.dumps({"urls": urls}))
        for what, regroup in (("splitting", False), ("merging and splitting again", True)):
            began = time.perf_counter()
            parts = tasks.advance(folder, "links", None, 16, regroup)["parts"]
            seconds = time.perf_counter() - began
            print(f"  {what}, {sites:,} sites in {len(parts)} parts: {seconds:.1f} s")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=3, help="of which the median counts")
    parser.add_argument("--sites", type=int, default=16, help="in the CPU-bound job")
    parser.add_argument("--only", choices=["cpu", "latency", "overheads"])
    options = parser.parse_args()
    print(f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}")
    if options.only in (None, "cpu"):
        cpu_bound(options.runs, options.sites)
    if options.only in (None, "latency"):
        latency_bound(options.runs)
    if options.only in (None, "overheads"):
        overheads(100_000)


if __name__ == "__main__":
    main()
