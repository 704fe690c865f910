"""The files in deploy/ and the commands in docs/reference/api.md."""

import re
import shutil
import socket
import subprocess
from pathlib import Path

import pytest

from spidersvc.client import Client
from tests.support.commands import BIN, ROOT, environment, free_port, read_rows, wait_for
from tests.support.service import ADMIN_PASSWORD, Service, User, held_job

NGINX = """\
daemon off;
master_process off;
pid nginx.pid;
events {}
http {
    access_log off;
    client_body_temp_path temp;
    proxy_temp_path temp;
    fastcgi_temp_path temp;
    uwsgi_temp_path temp;
    scgi_temp_path temp;
    include site.conf;
}
"""


def need(name):
    return shutil.which(name) or shutil.which(name, path="/usr/sbin") or pytest.skip(f"no {name}")


def listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def test_the_curl_examples(tmp_path, serve):
    need("curl"), need("jq")
    site = serve({"/": "Green tea"})
    blocks = re.findall(r"```sh\n(.*?)```", (ROOT / "docs/reference/api.md").read_text(), re.S)
    with Service(tmp_path) as service:
        variables = {"SERVER": service.url, "SITE": site.url()}
        process = subprocess.run(
            ["bash", "-euo", "pipefail", "-c", "\n".join(blocks)],
            cwd=tmp_path,
            env=environment(**variables, SPIDERSVC_ADMIN_PASSWORD=ADMIN_PASSWORD),
            capture_output=True,
            text=True,
            timeout=90,
        )
    assert process.returncode == 0, process.stderr
    assert read_rows(tmp_path / "results.jsonl")[0]["count"] == 1
    for expected in ('"outcome": "succeeded"', f'"items": ["{site.url()}"]', f"\n{site.url()}\n"):
        assert expected in process.stdout


def test_a_job_through_nginx_with_tls(tmp_path, serve, monkeypatch):
    nginx, port = need("nginx"), free_port()
    subprocess.run(
        f"{need('openssl')} req -x509 -newkey rsa:2048 -nodes -days 2 -subj /CN=localhost "
        "-addext subjectAltName=DNS:localhost -keyout privkey.pem -out fullchain.pem".split(),
        cwd=tmp_path,
        check=True,
        capture_output=True,
    )
    monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(tmp_path / "fullchain.pem"))
    monkeypatch.setenv("no_proxy", "*")
    with Service(tmp_path, "--config", ROOT / "deploy/scrapyd.conf") as service:
        example = (ROOT / "deploy/nginx.conf").read_text()
        example = example.replace("listen 443", f"listen 127.0.0.1:{port}")
        example = example.replace("/etc/ssl/crawl.example.org", str(tmp_path))
        (tmp_path / "site.conf").write_text(example.replace(":6800", f":{service.port}"))
        (tmp_path / "nginx.conf").write_text(NGINX)
        proxy = subprocess.Popen([nginx, "-p", tmp_path, "-c", "nginx.conf", "-e", "stderr"])
        try:
            wait_for(lambda: listening(port))
            browser = User(f"https://localhost:{port}")
            browser.verify = str(tmp_path / "fullchain.pem")
            browser.headers["Origin"] = browser.url
            assert browser.post("register.json").status_code == 403
            invite = (service.data / "invite-code").read_text()
            reply = browser.post("register.json", data={"invite": invite, "session": "true"})
            assert "Secure" in reply.headers["Set-Cookie"]

            # More than nginx takes by default.
            job, _, gate = held_job(browser, serve, select=" " * 2_000_000)
            client = Client(browser.url, reply.json()["client"], reply.json()["secret"])
            # The job ends only once an event has come through.
            client.wait(job, on_progress=lambda _: gate.open())
            client.fetch(job, tmp_path / "out")
        finally:
            proxy.terminate()
            proxy.wait()
    assert len(read_rows(tmp_path / "out/results.jsonl")) == 4


def test_the_systemd_unit_is_valid(tmp_path):
    unit = Path(tmp_path, "spidersvc.service")
    example = (ROOT / "deploy/spidersvc.service").read_text()
    unit.write_text(example.replace("/opt/spidersvc/bin", str(BIN)))
    words = [need("systemd-analyze"), "verify", unit]
    process = subprocess.run(words, capture_output=True, text=True)
    assert process.returncode == 0, process.stderr
    assert unit.name not in process.stderr
