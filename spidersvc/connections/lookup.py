"""DNS lookups for the address guard and for error messages. libcurl makes its own."""

import asyncio
import socket
import threading
from concurrent.futures import Future

from spidersvc.connections.errors import LookupFailed, UnknownHost


def look_up(host: str) -> asyncio.Future[list[str]]:
    """Fails with UnknownHost."""
    answer: Future[list[str]] = Future()
    answer.set_running_or_notify_cancel()

    def ask() -> None:
        try:
            # As bytes, the name is not put through IDNA a second time.
            found = socket.getaddrinfo(host.encode(), None, type=socket.SOCK_STREAM)
            answer.set_result([str(address[0]) for *_, address in found])
        except OSError as error:
            answer.set_exception(no_address(host, passing=error.errno == socket.EAI_AGAIN))

    # A thread of its own, since a stuck lookup in the event loop's pool would hold up Ctrl-C.
    threading.Thread(target=ask, daemon=True).start()
    return asyncio.wrap_future(answer)


def no_address(host: str, passing: bool) -> UnknownHost:
    if passing:
        return LookupFailed(f"The name server gave no answer for {host}.")
    return UnknownHost(f"No address was found for {host}.")
