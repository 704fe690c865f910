"""The task that posts a webhook's notice, under the address guard."""

import socket
import ssl
from base64 import b64encode
from contextlib import suppress
from http.client import HTTPConnection, HTTPException

from ada_url import URL

from spidersvc import __version__
from spidersvc.connections.credentials import login_in
from spidersvc.connections.guard import AddressGuard
from spidersvc.protocol.errors import BadInput

CONNECT_SECONDS = 5


def _connect(host: str, port: int, guard: AddressGuard) -> socket.socket:
    """The name is resolved once, so the address that is judged is the one connected to."""
    found = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)
    addresses = [str(address[0]) for *_, address in found]
    admitted = list(filter(guard.admits, addresses))
    if not admitted:
        raise BadInput("its address is private; the operator can admit it with --allow-network")
    for address in admitted[:-1]:
        with suppress(OSError):
            return socket.create_connection((address, port), CONNECT_SECONDS)
    return socket.create_connection((admitted[-1], port), CONNECT_SECONDS)


def post_notice(url: str, body: str, headers: dict[str, str], allowed: list[str]) -> str | None:
    """What went wrong, if anything. BadInput means that another attempt is pointless."""
    target = URL(url)
    host, secure = target.hostname.strip("[]"), target.protocol == "https:"
    headers = {**headers, "Host": target.host, "User-Agent": f"spidersvc/{__version__}"}
    if login := login_in(url):
        headers["Authorization"] = f"Basic {b64encode(login).decode()}"
    connection = HTTPConnection("")
    try:
        stream = _connect(host, int(target.port or (443 if secure else 80)), AddressGuard(allowed))
        stream.settimeout(None)
        if secure:
            stream = ssl.create_default_context().wrap_socket(stream, server_hostname=host)
        connection.sock = stream
        connection.request("POST", target.pathname + target.search, body.encode(), headers)
        status = connection.getresponse().status
    except HTTPException:
        return "its answer was not HTTP"
    except OSError as error:
        return error.strerror or str(error)
    return None if 200 <= status < 300 else f"it answered {status}"
