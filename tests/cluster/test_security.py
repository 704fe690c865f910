import re
import shutil
import subprocess

import pytest

from spidersvc.cluster.security import checked_address, security_for
from spidersvc.cluster.worker.storage import own_folder
from spidersvc.protocol.errors import BadInput
from tests.support.cluster import Cluster, listening, sees_workers
from tests.support.commands import ROOT, run
from tests.support.service import Service


def certificates(folder):
    """Made by the commands in the docs."""
    if not shutil.which("openssl"):
        pytest.skip("openssl is not on PATH")
    folder.mkdir()
    script = re.search(
        r"```sh\n(openssl .*?)```", (ROOT / "docs/reference/cluster.md").read_text(), re.S
    )[1]
    subprocess.run(["sh", "-ec", script], cwd=folder, check=True, capture_output=True)
    return folder


def tls(trusted, own):
    return [
        f"--tls-ca-file={trusted}/ca.pem",
        f"--tls-cert={own}/node.pem",
        f"--tls-key={own}/node.key",
    ]


def test_a_job_runs_over_tls_and_a_stranger_cannot_join(tmp_path, serve):
    ours, theirs = certificates(tmp_path / "ours"), certificates(tmp_path / "theirs")
    site = serve({"/": "tea"})
    with Cluster(tmp_path / "cluster", tls(ours, ours)) as cluster:
        stranger = cluster.add_worker(tls=tls(ours, theirs))
        user = (service := cluster.serve()).register()
        job = user.schedule(urls=site.url(), keyword="tea")
        stranger.says("Waiting for the scheduler")
        user.until(job, lambda status: "No worker" in (status["waiting"] or ""))

        worker = cluster.add_worker()
        assert worker.address.startswith("tls://127.0.0.1:")
        assert [worker.address.removeprefix("tls://")] == listening(worker.process)
        user.wait(job)
        assert [row["count"] for row in user.rows(job)] == [1]
        sees_workers(service, 1)

    with pytest.raises(BadInput, match="the key must be the certificate's"):
        security_for("worker", "tls://a:1", ours / "ca.pem", ours / "node.pem", theirs / "node.key")


@pytest.mark.parametrize("host", ["127.0.0.1", "127.9.9.9", "localhost", "[::1]"])
def test_loopback_needs_no_tls(host):
    assert checked_address(f"{host}:8786") == f"tcp://{host}:8786"


@pytest.mark.parametrize("host", ["10.0.0.1", "0.0.0.0", "[fd00::1]", "dask", "localhost.example"])
def test_any_other_host_does(host):
    with pytest.raises(BadInput, match="beyond loopback"):
        checked_address(f"tcp://{host}:8786")
    assert checked_address(f"tls://{host}:8786")


@pytest.mark.parametrize(
    "address", ["", "localhost", "ws://localhost:1", "tcp://:1", "tcp://localhost:x", "[::1"]
)
def test_a_bad_address_is_refused(address):
    with pytest.raises(BadInput, match="write it like"):
        checked_address(address)


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        # 0.0.0.0 would lead to the test's own server, but is no loopback address.
        ("serve --port=0 --data-dir=. --cluster=tcp://0.0.0.0:{}", "Dask needs TLS"),
        ("worker tcp://0.0.0.0:{}", "Dask needs TLS"),
        ("worker tcp://127.0.0.1:{} --host=0.0.0.0", "Dask needs TLS"),
        ("worker tls://127.0.0.1:{}", "needs --tls-ca-file"),
        ("worker tls://127.0.0.1:{} --tls-cert=none.pem", "none.pem: No such file"),
        ("worker tcp://127.0.0.1:{} --tls-cert=none.pem", "starts with tls://"),
    ],
)
def test_the_commands_refuse_in_one_line_without_connecting(tmp_path, serve, words, cause):
    server = serve({})
    words = words.format(server.port).split()
    process = run("spidersvc", *words, cwd=tmp_path, env={"XDG_CACHE_HOME": tmp_path})
    assert process.returncode == 2
    assert cause in process.stderr
    assert process.stderr.count("\n") == 1
    assert not server.log.connections


def test_a_worker_says_that_its_port_is_taken(cluster, serve, tmp_path):
    words = [cluster.address, f"--port={serve({}).port}", f"--work-dir={tmp_path}/work"]
    process = run("spidersvc", "worker", *words)
    assert process.returncode == 2
    assert "Address already in use" in process.stderr
    assert "Traceback" not in process.stderr
    assert not list((tmp_path / "work").iterdir())


def test_without_dask_all_but_the_cluster_works(tmp_path, serve):
    for name in ("dask", "distributed"):
        refusal = f"open({str(tmp_path / 'imported')!r}, 'w')\n"
        (tmp_path / f"{name}.py").write_text(f"{refusal}raise ModuleNotFoundError(name={name!r})")
    env, site = {"PYTHONPATH": tmp_path}, serve({"/": "tea"})
    with Service(tmp_path / "service", env=env) as service:
        user = service.register()
        job = user.schedule(urls=site.url(), keyword="tea")
        assert user.wait(job)["outcome"] == "succeeded"
    assert run("spidersvc", "worker", "--help", env=env).returncode == 0
    assert not (tmp_path / "imported").exists()

    process = run("spidersvc", "worker", f"tcp://127.0.0.1:{site.port}", env=env)
    assert process.returncode == 2
    assert "pip install '.[cluster]'" in process.stderr


def test_a_worker_clears_up_after_a_power_cut_but_not_after_the_living(tmp_path):
    (tmp_path / "spidersvc-worker-old/part-1").mkdir(parents=True)
    with own_folder(tmp_path) as first, own_folder(tmp_path) as second:
        assert set(tmp_path.iterdir()) == {first, second}
    assert not list(tmp_path.iterdir())
