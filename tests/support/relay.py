"""A TCP relay that cuts or spoils chosen replies, to stand for a bad network."""

import contextlib
import socket
import threading


class Relay:
    """`tamper(request, chunk)` gives what to pass on of a reply, and whether to cut it there."""

    def __init__(self, port, tamper):
        self.requests, self._port, self._tamper = [], port, tamper
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.url = f"http://127.0.0.1:{self._listener.getsockname()[1]}"
        threading.Thread(target=self._accept, daemon=True).start()

    def close(self):
        with contextlib.suppress(OSError):
            self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()

    def _accept(self):
        with contextlib.suppress(OSError):
            while True:
                near, _ = self._listener.accept()
                far, asked = socket.create_connection(("127.0.0.1", self._port)), []
                for direction in (self._up, self._down):
                    threading.Thread(target=direction, args=(near, far, asked), daemon=True).start()

    def _up(self, near, far, asked):
        with contextlib.suppress(OSError):
            while data := near.recv(65536):
                if data.startswith((b"GET ", b"POST ", b"HEAD ", b"DELETE ")):
                    asked.append(data)
                    self.requests.append(data)
                far.sendall(data)
            far.shutdown(socket.SHUT_RDWR)

    def _down(self, near, far, asked):
        with near, far, contextlib.suppress(OSError):
            cut = False
            while not cut and (data := far.recv(65536)):
                data, cut = self._tamper(asked[-1], data)
                near.sendall(data)
            near.shutdown(socket.SHUT_RDWR)
