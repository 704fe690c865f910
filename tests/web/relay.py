"""A TCP relay in front of the service, to drop a browser's connections."""

import contextlib
import socket
import threading


class Relay:
    def __init__(self, port):
        self.target, self.is_up, self._sockets = ("127.0.0.1", port), True, []
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.url = f"http://127.0.0.1:{self._listener.getsockname()[1]}"
        threading.Thread(target=self._accept, daemon=True).start()

    def cut(self):
        """Drop all connections, and new ones until `is_up` is set again."""
        self.is_up = False
        _shut(self._sockets)

    def close(self):
        self.cut()
        _shut([self._listener])
        for open_socket in [self._listener, *self._sockets]:
            open_socket.close()

    def _accept(self):
        with contextlib.suppress(OSError):
            while True:
                client, _ = self._listener.accept()
                pair = [client, socket.create_connection(self.target)]
                self._sockets += pair
                if not self.is_up:
                    _shut(pair)
                for ends in (pair, pair[::-1]):
                    threading.Thread(target=_copy, args=ends, daemon=True).start()


def _copy(source, sink):
    with contextlib.suppress(OSError):
        while data := source.recv(65536):
            sink.sendall(data)
    _shut([source, sink])


def _shut(sockets):
    for open_socket in list(sockets):
        with contextlib.suppress(OSError):
            open_socket.shutdown(socket.SHUT_RDWR)
