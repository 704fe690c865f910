"""Progress and shared limits, as a service sees them on a job's socket."""

import gzip
import json
import random
import socket
import subprocess
import threading
from pathlib import Path

import psutil
import pytest

from tests.support.commands import BIN, ROOT, crawl_words, environment


@pytest.fixture
def supervised(tmp_path):
    ours, theirs = socket.socketpair()
    ours.settimeout(60)
    processes = []

    def messages():
        with ours.makefile("rb") as stream:
            for line in stream:
                message = json.loads(line)
                if message["type"] == "acquire":
                    ours.sendall(b'{"type": "grant", "host": "%s"}\n' % message["host"].encode())
                yield message

    def start(**arguments):
        words = crawl_words("search", {"SUPERVISOR_FD": theirs.fileno()}, out=tmp_path, **arguments)
        with theirs:
            processes.append(
                subprocess.Popen(
                    [BIN / "scrapy", *words],
                    cwd=ROOT,
                    env=environment(),
                    pass_fds=[theirs.fileno()],
                )
            )
        return processes[0], messages(), ours

    yield start
    ours.close()
    processes[0].kill()
    processes[0].wait()


def stalling(head, body, go_on):
    def send(visit):
        visit.socket.sendall(b"HTTP/1.1 200 OK\r\n" + head + b"\r\n" + body[: len(body) // 2])
        go_on.wait(60)
        visit.socket.sendall(body[len(body) // 2 :])

    return send


def test_progress_shows_each_download_and_the_job_listens_on_no_port(serve, supervised):
    page = b"<p>tea " + random.Random(1).randbytes(20_000).hex().encode()
    packed, go_on = gzip.compress(page), threading.Event()
    head = b"Content-Encoding: gzip\r\nContent-Length: %d\r\n" % len(packed)
    site = serve({"/sized": stalling(head, packed, go_on), "/open": stalling(b"", page, go_on)})
    process, messages, _ = supervised(
        urls=[site.url("/sized"), site.url("/open"), "?"], keyword="tea"
    )

    for message in messages:
        downloads = message.get("progress", {}).get("downloads", [])
        if sum(each["bytes"] for each in downloads) >= len(packed) // 2 + len(page) // 2:
            break
    assert {item["url"]: (item["bytes"], item["percent"]) for item in downloads} == {
        site.url("/sized"): (len(packed) // 2, 50.0),
        site.url("/open"): (len(page) // 2, None),
    }
    sockets = psutil.Process(process.pid).net_connections()
    assert {one.status for one in sockets} == {psutil.CONN_ESTABLISHED}

    go_on.set()
    rest = list(messages)
    assert [message["type"] for message in rest].count("release") == 2
    last = rest[-1]["progress"]
    assert (last["done"], last["found"], last["failed"], last["matches"]) == (3, 3, 1, 2)


def test_a_job_stops_when_its_supervisor_has_gone(serve, supervised, tmp_path: Path):
    site = serve({"/": stalling(b"", b"tea", threading.Event())})
    process, messages, channel = supervised(urls=site.url(), keyword="tea")
    next(messages)
    channel.shutdown(socket.SHUT_RDWR)
    assert process.wait(30) == 3
    assert not json.loads((tmp_path / "summary.json").read_text())["complete"]
