import json
import re
import stat
import threading
from contextlib import ExitStack, closing

import pytest
from hypothesis import given
from hypothesis import strategies as st

from spidersvc.client import Client, ServiceError, Unreachable, downloads, logins, streams
from spidersvc.client.connection import server_url
from spidersvc.protocol.errors import BadInput
from tests.support.commands import ROOT, free_port, read_rows, run
from tests.support.relay import Relay
from tests.support.service import Gate, Service, held_job
from tests.support.site import links


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("no_proxy", "*")
    for name in ("XDG_CONFIG_HOME", "SPIDERSVC_LOGIN", "SPIDERSVC_SERVER"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture
def client(user):
    with Client(user.url, user.id, user.secret) as new:
        yield new


@pytest.fixture
def through(service, user):
    """A Client whose replies pass through `tamper`, and the relay."""
    with ExitStack() as stack:

        def connect(tamper):
            relay = stack.enter_context(closing(Relay(service.port, tamper)))
            return Client(relay.url, user.id, user.secret), relay

        yield connect


def test_the_example_in_the_docs_runs_without_scrapy_or_twisted(service, serve, tmp_path):
    site = serve({"/": "green tea"})
    (example,) = re.findall(
        r"```python\n(.*?)```", (ROOT / "docs/reference/client.md").read_text(), re.S
    )
    program = f"server, site = {service.url!r}, {site.url()!r}\n{example}"
    process = run("python", "-c", f"{program}\nimport sys; print(*sys.modules)", cwd=tmp_path)
    *said, modules = process.stdout.splitlines()
    assert said[-2:] == [f"{site.url()} 1", "succeeded found {}"], process.stderr
    assert read_rows(tmp_path / "results/tea/results.jsonl")[0]["counts"] == {"green tea": 1}
    assert not re.findall(r"\b(?:scrapy|twisted|spidersvc\.(?!client|protocol))", modules)


def test_collecting_puts_the_files_here_and_deletes_them_there(client, serve, tmp_path):
    job = client.links(serve({"/": links(*map(str, range(1200)))}).url(), depth=0)
    client.wait(job)
    assert len(list(client.rows(job))) == 1201
    status = client.collect(job, tmp_path / "out", xlsx=True)
    names = {path.name for path in (tmp_path / "out").iterdir()}
    assert names == {file["name"] for file in status["files"]} > {"results.xlsx", "summary.json"}
    assert [each["results"] for each in client.jobs()] == ["received"]
    with pytest.raises(ServiceError, match="already received"):
        client.fetch(job, tmp_path / "again")


def test_jobs_of_one_second_are_listed_oldest_first(client, serve):
    jobs = [client.search(serve({"/": Gate()}, host="127.0.8.3").url(), "tea")]
    jobs += [client.search("ftp://x", "tea") for _ in range(2)]
    for job in jobs[1:]:
        client.wait(job)
    assert [each["id"] for each in client.jobs()] == jobs


def test_refusals_name_their_argument(client):
    with pytest.raises(ServiceError, match="did you mean depth") as refusal:
        client.links("ftp://x", dept=1)
    assert (refusal.value.code, refusal.value.argument) == (400, "dept")
    with pytest.raises(ServiceError, match="no job named"):
        client.wait("unknown")
    with pytest.raises(Unreachable, match="refused"):
        Client(f"127.0.0.1:{free_port()}", "a", "b").jobs()


def test_the_login_is_saved_privately_and_once(service):
    clients = []
    threads = [
        threading.Thread(target=lambda: clients.append(Client.connect(service.url + "/")))
        for _ in range(4)
    ]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert [each.id for each in clients] == [Client.saved().id] * 4
    assert stat.S_IMODE(logins.path().stat().st_mode) == 0o600

    logins.path().write_text(json.dumps({"format_version": 2}))
    with pytest.raises(BadInput, match="format version 2"):
        Client.connect(service.url)


def test_a_broken_download_goes_on_where_it_stopped(client, through, serve, tmp_path):
    job = client.links(serve({"/": links(*map(str, range(2000)))}).url(), depth=0)
    client.wait(job)
    passed = [0]

    def cut_once(request, chunk):
        if b"results.jsonl" in request and b"Range" not in request:
            passed[0] += len(chunk)
            return chunk, passed[0] > 200_000
        return chunk, False

    flaky, relay = through(cut_once)
    flaky.fetch(job, tmp_path / "out")
    assert len(read_rows(tmp_path / "out/results.jsonl")) == 2001
    assert any(b"Range: bytes=" in request for request in relay.requests)


def test_a_damaged_download_gets_no_receipt(client, through, serve, tmp_path):
    job = client.search(serve({"/": "tea"}).url(), "tea")
    client.wait(job)
    spoiled, _ = through(lambda _, chunk: (chunk.replace(b'"count":1', b'"count":7'), False))
    with pytest.raises(ServiceError, match="damaged"):
        spoiled.fetch(job, tmp_path / "out")
    assert not (tmp_path / "out/summary.json").exists()
    client.fetch(job, tmp_path / "out")
    assert read_rows(tmp_path / "out/results.jsonl")[0]["count"] == 1


def test_a_workbook_that_cannot_be_made_gives_its_cause(service, client, tmp_path):
    client.wait(job := client.search("ftp://x/no-workbook", "tea"))
    for path in service.files_with("no-workbook"):
        if path.name == "results.jsonl":
            path.write_text("damaged")
    with pytest.raises(ServiceError, match="is damaged"):
        client.fetch(job, tmp_path / "out", xlsx=True)


def test_only_this_machine_is_reached_without_tls():
    plain = ["localhost", "localhost:6800/a", "127.0.0.2:1", "[::1]:1"]
    for name in [*plain, "localhost-test.example", "127.example"]:
        assert server_url(name) == f"{'http' if name in plain else 'https'}://{name}"


def test_a_lost_answer_starts_no_second_job(client, through):
    lost = []

    def lose_first(request, chunk):
        if b"schedule.json" in request and not lost:
            lost.append(chunk)
            return b"", True
        return chunk, False

    flaky, _ = through(lose_first)
    assert flaky.jobs() == []
    job = flaky.search("ftp://x", "tea")
    assert lost
    assert [each["id"] for each in client.jobs()] == [job]


def test_other_results_are_never_overwritten(client, serve, tmp_path):
    job = client.search(serve({"/": "tea"}).url(), "tea")
    (tmp_path / "results.csv").write_text("last month")
    with pytest.raises(BadInput, match="already holds"):
        client.collect(job, tmp_path)
    assert (tmp_path / "results.csv").read_text() == "last month"
    assert client.status(job)["results"] == "available"
    with pytest.raises(ServiceError, match="plain name"):
        downloads.prepare(tmp_path, [{"name": "../x", "size": 0, "sha256": ""}])


def test_events_go_on_across_a_restart_and_waiting_needs_no_stream(tmp_path, serve):
    with Service(tmp_path, "--max-streams", 1) as service:
        user = service.register()
        job, site, gate = held_job(user, serve)
        events = Client(user.url, user.id, user.secret).events(job, rows=True)
        rows = next(data["rows"] for name, data in events if name == "rows")
        service.kill()
        restart = threading.Thread(target=lambda: (service.start(), gate.open()))
        restart.start()
        rest = list(events)
        restart.join()
        rows += [row for name, data in rest if name == "rows" for row in data["rows"]]
        assert sorted(row["url"] for row in rows) == sorted(map(site.url, {*site.log.paths}))
        assert rest[-1].data["outcome"] == "succeeded"

        client = Client(user.url, user.id, user.secret)
        with user.events():
            assert client.wait(client.search(site.url(), "tea"))["outcome"] == "succeeded"


@given(st.lists(st.text()), st.integers(1, 30))
def test_events_are_parsed_however_they_are_split(texts, size):
    wire = "".join(f"event: rows\ndata: {json.dumps(t, ensure_ascii=False)}\n\n" for t in texts)
    data = wire.encode() + b"event: done\ndata: {"
    chunks = (data[start : start + size] for start in range(0, len(data), size))
    assert list(streams.parse(chunks)) == [("rows", text) for text in texts]
