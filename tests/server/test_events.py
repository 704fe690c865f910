import itertools
import socket

import psutil

from tests.support.service import held_job
from tests.support.site import links


def until(events, last):
    seen = []
    for name, data in events:
        seen.append((name, data))
        if name == last:
            return seen
    raise AssertionError(f"the stream closed before {last}")


def urls_in(events):
    return [row["url"] for name, data in events if name == "rows" for row in data["rows"]]


def test_every_row_comes_once_before_done_and_to_its_owner_only(service, user, serve):
    site = serve({"/": links(*(f"ftp://x/{n}" for n in range(3)), *map(str, range(1500)))})
    with user.events() as events, service.register().events() as others:
        assert next(events) == next(others) == ("ping", {})
        job = user.schedule("links", urls=site.url(), depth=0)
        seen = until(events, "done")
        assert {"state", "progress", "rows"} <= {name for name, _ in seen}
        assert sorted(urls_in(seen)) == sorted(row["url"] for row in user.rows(job))
        assert len(urls_in(seen)) == 1501
        pieces = [data for name, data in seen if name == "rows"]
        assert all(one["next"] == two["after"] for one, two in itertools.pairwise(pieces))
        assert seen[-1][1]["files"] == user.status(job)["files"]

        user.delete(f"results/{job}")
        assert until(events, "state")[-1][1]["results"] == "received"


def test_a_stream_shows_no_other_clients_jobs(service, user, serve):
    site, other = serve({"/": "tea"}), service.register()
    with user.events() as events:
        other.wait(other.schedule(urls=site.url(), keyword="tea"))
        job = user.schedule(urls=site.url(), keyword="tea")
        named = {data.get("id") or data.get("job") for _, data in until(events, "done")}
    assert named == {None, job}


def test_done_is_sent_again_until_the_receipt(user, serve):
    job = user.schedule(urls=serve({"/": "tea"}).url(), keyword="tea")
    user.wait(job)
    for _ in range(2):
        with user.events() as events:
            assert [name for name, _ in until(events, "ping")] == ["done", "ping"]
    with user.events(job=job) as events:
        assert [name for name, _ in events] == ["rows", "done"]
    user.delete(f"results/{job}")
    with user.events() as events:
        assert next(events)[0] == "ping"


def test_rows_go_on_from_a_position(user, serve):
    job, site, gate = held_job(user, serve, "127.0.5.4")
    position = user.ok("GET", "rows.json", job=job)["next"]
    with user.events(after=f"{job}:{position}") as events, user.events(rows="false") as plain:
        assert next(events)[1]["currstate"] == "running"
        gate.open()
        assert urls_in(until(events, "done")) == [site.url("/held")]
        assert urls_in(until(plain, "done")) == []


def test_stalled_listeners_cost_bounded_memory(service, user, serve):
    long = "x" * 8000
    site = serve({"/": links(*(f"/{long}{number}" for number in range(2500)))})
    job = user.schedule("links", urls=site.url(), depth=0)
    size = user.wait(job)["files"][0]["size"]
    assert size > 20e6
    server = psutil.Process(service.process.pid)
    before = server.memory_info().rss
    login = user.get("session.json").request.headers["Authorization"]
    request = f"GET /events?job={job} HTTP/1.1\r\nHost: localhost\r\nAuthorization: {login}\r\n\r\n"
    stalled = [socket.create_connection(("127.0.0.1", service.port)) for _ in range(10)]
    for each in stalled:
        each.sendall(request.encode())
    with user.events(job=job) as events:
        assert len(urls_in(events)) == 2501
    assert server.memory_info().rss - before < len(stalled) * size / 2
    for each in stalled:
        each.close()
