"""The sites: nginx for speed, and a small server of our own for latency."""

import asyncio
import contextlib
import resource
import shutil
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Iterator, Sequence
from ipaddress import IPv4Address
from pathlib import Path

import uvloop

TEXT = "<p>Green tea and black tea come from <b>one plant</b>, picked and dried in two ways." * 20
_HEAD = "<!doctype html><title>Page</title>"
_CHILDREN = "".join(f'<li><a href="${{uri}}{digit}">Page {digit}</a>' for digit in range(10))
_MENU = "".join(f'<li><a href="/$height/{digit}">Part {digit}</a>' for digit in range(10))

# /N/ is a tree of pages N levels high, in which each page links to ten new ones and to a menu.
GENERATED = (
    "".join(
        rf"""location ~ "^/(?<height>{height})/\d{{0,{height - 1}}}$" {{
        return 200 '{_HEAD}<ul>{_MENU}</ul>{TEXT}<ul>{_CHILDREN}</ul>'; }}"""
        for height in (3, 4, 5)
    )
    + rf"""location ~ "^/(?<height>\d)/\d+$" {{ return 200 '{_HEAD}<ul>{_MENU}</ul>{TEXT}'; }}
    location / {{ return 404; }}"""
)

_CONFIG = """
daemon off; master_process off; pid nginx.pid; error_log stderr;
events {{ worker_connections {connections}; }}
http {{
    types {{ text/html html; text/plain txt; text/css css; text/javascript js;
        image/png png; application/octet-stream py; }}
    default_type {default_type};
    log_format pages '$status $server_addr$request_uri $sent_http_content_type';
    access_log access.log pages;
    log_not_found off; sendfile on; tcp_nopush on; keepalive_requests 1000000;
    client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .; uwsgi_temp_path .;
    scgi_temp_path .;
    server {{ {listen} {site} }}
}}
"""


def loopback_hosts(number: int) -> list[str]:
    return [str(IPv4Address("127.0.0.1") + n) for n in range(number)]


def _free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


class Nginx:
    def __init__(self, folder: Path) -> None:
        self.port = _free_port()
        self.origin = f"http://127.0.0.1:{self.port}"
        self.requests = 0
        self._log = folder / "access.log"

    def take_pages(self) -> set[str]:
        time.sleep(0.05)  # nginx logs a request after answering it
        lines = [line.split(" ") for line in self._log.read_text().splitlines()]
        self._log.write_text("")
        self.requests = len(lines)
        return {line[1] for line in lines if line[0] == "200" and line[2] == "text/html"}


@contextlib.contextmanager
def nginx(folder: Path, root: Path | None = None, hosts: int = 1) -> Iterator[Nginx]:
    """Serve the files under `root`, or else the generated pages."""
    program = shutil.which("nginx") or shutil.which("nginx", path="/usr/sbin")
    if not program:
        sys.exit("nginx is not installed")
    most_files = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    server, addresses = Nginx(folder), loopback_hosts(hosts)
    (folder / "access.log").write_text("")
    (folder / "nginx.conf").write_text(
        _CONFIG.format(
            connections=hosts + 1024,
            default_type="application/octet-stream" if root else "text/html",
            listen="\n".join(f"listen {address}:{server.port};" for address in addresses),
            site=f"root {root};" if root else GENERATED,
        )
    )
    process = subprocess.Popen([program, "-p", folder, "-c", "nginx.conf", "-e", "stderr"])
    try:
        while not (folder / "nginx.pid").exists():
            if process.poll() is not None:
                sys.exit("nginx did not start")
            time.sleep(0.02)
        yield server
    finally:
        process.kill()  # without a master process, nginx can sleep through SIGTERM
        process.wait()


class Delayed:
    """Answers each request, robots.txt too, after a fixed time."""

    def __init__(self, seconds: float) -> None:
        self.port = _free_port()
        self._seconds = seconds
        self._pages: set[str] = set()
        self.requests = self._answered = 0

    def take_pages(self) -> set[str]:
        pages, self._pages = self._pages, set()
        self.requests, self._answered = self._answered, 0
        return pages

    async def talk(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        host = writer.get_extra_info("sockname")[0]
        with contextlib.suppress(asyncio.IncompleteReadError, OSError):
            while True:
                path = (await reader.readuntil(b"\r\n\r\n")).split(b" ", 2)[1].decode()
                await asyncio.sleep(self._seconds)
                status, body = (404, "") if path == "/robots.txt" else (200, _HEAD + TEXT)
                self._answered += 1
                if body:
                    self._pages.add(host + path)
                head = f"Content-Type: text/html\r\nContent-Length: {len(body)}"
                writer.write(f"HTTP/1.1 {status} Status\r\n{head}\r\n\r\n{body}".encode())
        writer.close()


@contextlib.contextmanager
def delayed(seconds: float, hosts: Sequence[str]) -> Iterator[Delayed]:
    server, loop = Delayed(seconds), uvloop.new_event_loop()
    listening = loop.run_until_complete(asyncio.start_server(server.talk, hosts, server.port))
    thread = threading.Thread(target=loop.run_forever)
    thread.start()
    try:
        yield server
    finally:
        loop.call_soon_threadsafe(listening.close)
        loop.call_soon_threadsafe(loop.stop)
        thread.join()
        loop.close()
