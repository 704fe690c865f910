"""A web server for tests that records what it saw.

    site = serve({"/": '<a href="/a">', "/a": Reply("tea", delay=1), "/b": redirect("/a")})

A page is a string, a Reply, or a function from the Visit to either. A function may also write to
`visit.socket` itself and return None, which closes the connection. The page "*" answers all
other paths except /robots.txt. One Log can be shared by several sites.
"""

import contextlib
import socket
import threading
import time
from collections import Counter
from dataclasses import dataclass, field
from html import escape


@dataclass
class Reply:
    body: str | bytes = ""
    status: int = 200
    type: str | None = "text/html; charset=utf-8"
    headers: dict = field(default_factory=dict)
    delay: float = 0

    def encode(self):
        body = self.body.encode() if isinstance(self.body, str) else self.body
        headers = {"Content-Type": self.type, "Content-Length": len(body), **self.headers}
        head = "".join(
            f"{name}: {value}\r\n" for name, value in headers.items() if value is not None
        )
        return f"HTTP/1.1 {self.status} Status\r\n{head}\r\n".encode() + body


def redirect(location, status=302, delay=0, **headers):
    return Reply(status=status, delay=delay, headers={"Location": location, **headers})


def links(*hrefs):
    return " ".join(f'<a href="{escape(href)}">link</a>' for href in hrefs)


@dataclass
class Visit:
    host: str
    method: str
    path: str
    headers: dict  # with lower-case names
    body: bytes
    socket: socket.socket
    start: float
    end: float | None = None


@dataclass
class Connection:
    host: str
    start: float
    end: float | None = None


def peak(spans, key=id, slack=0.0):
    """The most spans (or distinct keys of spans) open at once, ignoring overlaps below `slack`."""
    edges = []
    for span in spans:
        end = (span.end or float("inf")) - slack
        if end > span.start:
            edges += [(span.start, 1, key(span)), (end, -1, key(span))]
    now, most = Counter(), 0
    for _, step, name in sorted(edges):
        now[name] += step
        if not now[name]:
            del now[name]
        most = max(most, len(now))
    return most


@dataclass
class Log:
    visits: list = field(default_factory=list)
    connections: list = field(default_factory=list)

    @property
    def paths(self):
        """The paths asked for, in order, without /robots.txt."""
        return [visit.path for visit in self.visits if not visit.path.endswith("/robots.txt")]

    @property
    def peak(self):
        """The most requests that were open at once."""
        return peak(self.visits)


class Site:
    def __init__(self, pages, host="127.0.0.1", port=0, log=None, tls=None):
        self.pages, self.host, self.tls = pages, host, tls
        self.log = log or Log()
        self._listener = socket.create_server((host, port), backlog=512)
        self._sockets = set()
        self.port = self._listener.getsockname()[1]
        self.origin = f"{'https' if tls else 'http'}://{host}:{self.port}"
        threading.Thread(target=self._accept, daemon=True).start()

    def url(self, path="/"):
        return self.origin + path

    def close(self):
        for open_socket in [self._listener, *self._sockets]:
            with contextlib.suppress(OSError):
                open_socket.shutdown(socket.SHUT_RDWR)
        self._listener.close()

    def _accept(self):
        with contextlib.suppress(OSError):
            while True:
                client, _ = self._listener.accept()
                connection = Connection(self.host, time.monotonic())
                self.log.connections.append(connection)
                threading.Thread(target=self._talk, args=(client, connection), daemon=True).start()

    def _talk(self, client, connection):
        with contextlib.suppress(OSError, ValueError):
            client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            if self.tls:
                client = self.tls.wrap_socket(client, server_side=True)
            self._sockets.add(client)
            with client.makefile("rb") as stream:
                while (visit := self._read(client, stream)) and self._answer(visit):
                    pass
        connection.end = time.monotonic()
        self._sockets.discard(client)
        client.close()

    def _read(self, client, stream):
        if not (line := stream.readline()):
            return None
        method, path, _ = line.decode("latin-1").split(" ")
        headers = {}
        while header := stream.readline().strip():
            name, _, value = header.decode("latin-1").partition(":")
            headers[name.lower()] = value.strip()
        body = stream.read(int(headers.get("content-length", 0)))
        return Visit(self.host, method, path, headers, body, client, time.monotonic())

    def _answer(self, visit):
        self.log.visits.append(visit)
        page = self.pages.get(visit.path)
        if page is None and not visit.path.endswith("/robots.txt"):
            page = self.pages.get("*")
        try:
            if callable(page) and (page := page(visit)) is None:
                return False
            if not isinstance(page, Reply):
                page = Reply("not found", 404) if page is None else Reply(page)
            time.sleep(page.delay)
        finally:
            # Before the reply is sent, so that the client's next request cannot seem to overlap.
            visit.end = time.monotonic()
        visit.socket.sendall(page.encode())
        return True
