"""The service beside stock scrapyd, and under many clients: python -m benchmarks.service

Both servers run here as whole processes with their default options, and the same egg, against a
site on loopback. Every job's rows are checked.
"""

import argparse
import statistics
import subprocess
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import psutil
import requests

from spidersvc.client import Client
from tests.support.commands import BIN, environment, free_port, read_rows, run, wait_for
from tests.support.eggs import checkout, deploy
from tests.support.service import Service, User, held_job
from tests.support.site import Site


def report(what, seconds):
    middle, worst = statistics.median(seconds), max(seconds)
    print(f"{what:52}median {middle:7.3f} s   worst {worst:7.3f} s   n={len(seconds)}", flush=True)
    return middle


def one_page_jobs(user, site, runs, pause, out=None):
    """From schedule.json until status.json says finished, which is asked every 20 ms."""
    times = []
    for number in range(runs):
        # Spread over stock scrapyd's poll interval, or else back to back.
        time.sleep(pause * (number + 0.5) / runs)
        more = {"out": tempfile.mkdtemp(dir=out)} if out else {}
        began = time.perf_counter()
        job = user.schedule(urls=site.url(), keyword="tea", **more)
        user.wait(job)
        times.append(time.perf_counter() - began)
        rows = read_rows(Path(more["out"], "results.jsonl")) if out else user.rows(job)
        assert [row["count"] for row in rows] == [1]
    return times


@contextmanager
def stock_scrapyd(folder, egg):
    folder.mkdir()
    port = free_port()
    env = environment(HOME=folder, SCRAPYD_HTTP_PORT=port)
    process = subprocess.Popen([BIN / "scrapyd"], cwd=folder, env=env, stdout=subprocess.DEVNULL)
    user = User(f"http://127.0.0.1:{port}")

    def deployed():
        with suppress(requests.ConnectionError):
            fields = {"project": "spidersvc", "version": "1"}
            return user.post("addversion.json", data=fields, files={"egg": egg}).ok

    try:
        wait_for(deployed)
        yield user
    finally:
        process.terminate()
        process.wait()


def latency(folder, site, runs):
    project = checkout(folder / "project", "benchmark")
    run("scrapyd-deploy", "--build-egg", folder / "egg", cwd=project, check=True)
    egg, ways = (folder / "egg").read_bytes(), {"when idle": 5, "back to back": 0}
    stock = {}
    with stock_scrapyd(folder / "stock", egg) as user:
        for way, pause in ways.items():
            times = one_page_jobs(user, site, runs, pause, folder)
            stock[way] = report(f"one page, stock scrapyd, {way}", times)
    with Service(folder / "ours") as service:
        user = service.register()
        for code in ("installed", "egg"):
            if code == "egg":
                deploy(service, "1", egg).raise_for_status()
            one_page_jobs(user, site, 1, 0)
            for way, pause in ways.items():
                ours = report(f"one page, {code}, {way}", one_page_jobs(user, site, runs, pause))
                print(f"    {stock[way] / ours:.0f} times as fast as stock")
        times = []
        for _ in range(runs):
            job, held, _ = held_job(user, Site)
            with closing(held):
                began = time.perf_counter()
                user.cancel(job)
                user.wait(job)
                times.append(time.perf_counter() - began)
        report("cancel, until the rows so far are files", times)


def crowd(folder, site, clients, jobs):
    """Every client listens on its own stream, submits its jobs, and collects each on its `done`."""
    connected, stop, probes = threading.Barrier(clients + 1), threading.Event(), []

    def act(number):
        with Client.register(service.url) as client:
            events = client.events()
            next(events)
            connected.wait()
            urls = [site.url(f"/{number}/{each}") for each in range(jobs)]
            left = {client.search(url, "tea"): url for url in urls}
            while left:
                name, job = next(events)
                if name == "done":
                    out = folder / "collected" / job["id"]
                    client.fetch(job["id"], out)
                    (row,) = read_rows(out / "results.jsonl")
                    assert (row["url"], row["count"]) == (left.pop(job["id"]), 1)
            return len(urls)

    def probe():
        while not stop.wait(0.1):
            began = time.perf_counter()
            service.admin.ok("GET", "daemonstatus.json")
            probes.append(time.perf_counter() - began)

    options = ("--max-registrations", clients)
    with Service(folder / "crowd", *options) as service, ThreadPoolExecutor(clients + 1) as pool:
        results = pool.map(act, range(clients))
        connected.wait(120)
        began = time.perf_counter()
        pool.submit(probe)
        try:
            delivered = sum(results)
        finally:
            stop.set()
        seconds = time.perf_counter() - began
        memory = psutil.Process(service.process.pid).memory_info().rss
        left = len(list((service.data / "jobs").iterdir()))
    print(
        f"{clients} connected clients: {delivered} of {clients * jobs} results delivered to their "
        f"owners in {seconds:.1f} s ({delivered / seconds:.1f} jobs/s), {left} left on the server, "
        f"whose own process ends at {memory / 1e6:.0f} MB"
    )
    report("daemonstatus.json meanwhile", probes)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--runs", type=int, default=7, help="one-page jobs of each kind; 0 for none"
    )
    parser.add_argument("--clients", type=int, default=200, help="0 for none")
    parser.add_argument("--jobs", type=int, default=5, help="per client")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, closing(Site({"*": "tea"})) as site:
        if options.runs:
            latency(Path(folder), site, options.runs)
        if options.clients:
            crowd(Path(folder), site, options.clients, options.jobs)


if __name__ == "__main__":
    main()
