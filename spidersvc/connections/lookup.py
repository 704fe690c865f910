"""Host names to addresses."""

import asyncio
import socket
import threading
from contextlib import suppress
from typing import Any

from spidersvc.connections.errors import LookupFailed, UnknownHost


async def look_up(host: str, port: int) -> list[Any]:
    """The results of getaddrinfo. As bytes, the name is not put through IDNA a second time."""
    name = host.encode()
    with suppress(socket.gaierror):
        return socket.getaddrinfo(name, port, type=socket.SOCK_STREAM, flags=socket.AI_NUMERICHOST)

    loop = asyncio.get_running_loop()
    answer: asyncio.Future[list[Any] | OSError] = loop.create_future()

    def deliver(result: list[Any] | OSError) -> None:
        if not answer.done():
            answer.set_result(result)

    def ask() -> None:
        result: list[Any] | OSError
        try:
            result = socket.getaddrinfo(name, port, type=socket.SOCK_STREAM)
        except OSError as error:
            result = error
        with suppress(RuntimeError):  # The job has ended.
            loop.call_soon_threadsafe(deliver, result)

    # A thread of its own: a wait for a pool's thread would count as the host's timeout, and a
    # pool's stuck lookup would hold up Ctrl-C.
    threading.Thread(target=ask, daemon=True).start()
    result = await answer
    if not isinstance(result, OSError):
        return result
    if result.errno == socket.EAI_AGAIN:
        raise LookupFailed(f"The name server gave no answer for {host}.")
    raise UnknownHost(f"No address was found for {host}.")
