"""A Site that speaks HTTP/2, and makes each answer in a thread of its own. All have trailers."""

import contextlib
import threading
import time

from h2.config import H2Configuration
from h2.connection import H2Connection
from h2.events import RequestReceived

from tests.support.site import Site, Visit


class Http2Site(Site):
    def __init__(self, pages, tls):
        tls.set_alpn_protocols(["h2"])
        super().__init__(pages, tls=tls)

    def _talk(self, client, connection):
        with contextlib.suppress(OSError), self.tls.wrap_socket(client, server_side=True) as client:
            client.settimeout(0.01)
            h2 = H2Connection(H2Configuration(client_side=False, header_encoding="latin-1"))
            h2.initiate_connection()
            lock = threading.Lock()
            while True:
                with lock:
                    client.sendall(h2.data_to_send())
                try:
                    if not (data := client.recv(65536)):
                        break
                except TimeoutError:
                    continue
                with lock:
                    events = h2.receive_data(data)
                for event in events:
                    if isinstance(event, RequestReceived):
                        threading.Thread(target=self._reply, args=(h2, lock, event)).start()
        connection.end = time.monotonic()

    def _reply(self, h2, lock, event):
        headers = dict(event.headers)
        visit = Visit(self.host, "GET", headers[":path"], headers, b"", None, time.monotonic())
        self.log.visits.append(visit)
        reply = self.pages.get(visit.path, self.pages["*"])
        time.sleep(reply.delay)
        visit.end = time.monotonic()
        with lock:
            head = [(":status", str(reply.status)), ("content-type", reply.type)]
            h2.send_headers(event.stream_id, head)
            if reply.body:
                h2.send_data(event.stream_id, reply.body.encode())
            h2.send_headers(event.stream_id, [("server-timing", "all;dur=1")], end_stream=True)
