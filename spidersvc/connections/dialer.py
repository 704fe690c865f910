"""Opening a connection: lookup, address guard, proxy tunnel and TLS."""

import asyncio
import os
import ssl
from contextlib import suppress
from functools import cached_property
from typing import Any

from aiohappyeyeballs import start_connection

from spidersvc.connections import errors
from spidersvc.connections.exchange import Exchange
from spidersvc.connections.guard import AddressGuard
from spidersvc.connections.lookup import look_up
from spidersvc.connections.pool import Connection
from spidersvc.connections.proxies import Proxy
from spidersvc.frontier.urls import Origin

# DOWNLOAD_TIMEOUT ends a handshake, not the event loop's own limit.
_NO_LIMIT = 1e6


class Dialer:
    def __init__(self, guard: AddressGuard | None, verify: bool, bind: str | None) -> None:
        self._guard = guard
        self._verify = verify
        self._bind = bind

    @cached_property
    def _tls(self) -> ssl.SSLContext:
        context = ssl.create_default_context()
        # On since Python 3.13, this refuses certificates that browsers accept.
        context.verify_flags &= ~ssl.VERIFY_X509_STRICT
        if not self._verify:
            context.check_hostname = False
            context.verify_mode = ssl.CERT_NONE
        return context

    async def dial(self, origin: Origin, proxy: Proxy | None) -> Connection:
        if not proxy:
            return await self._connect(origin, await self._admitted(origin), origin.authority)
        if self._guard:
            # The proxy connects, not we. A name that only it can look up is its to judge.
            with suppress(errors.UnknownHost):
                await self._admitted(origin, every=True)
        name = f"the proxy {proxy.origin.authority}"
        try:
            addresses = await look_up(proxy.origin.host, proxy.origin.port)
        except errors.UnknownHost:
            raise errors.ProxyRefused(f"No address was found for {name}.") from None
        connection = await self._connect(proxy.origin, addresses, name)
        if origin.scheme == "https":
            try:
                await self._tunnel(connection, origin, proxy)
                await self._secure(connection, origin)
            except BaseException:
                connection.close()
                raise
        return connection

    async def _admitted(self, origin: Origin, every: bool = False) -> list[Any]:
        addresses = await look_up(origin.host, origin.port)
        if not self._guard:
            return addresses
        admitted = [info for info in addresses if self._guard.admits(info[4][0])]
        if not admitted or (every and admitted != addresses):
            raise errors.ForbiddenAddress(
                f"{origin.host} is at a private or local address. "
                "The service's operator can admit it with --allow-network."
            )
        return admitted

    async def _connect(self, origin: Origin, addresses: list[Any], name: str) -> Connection:
        local = await look_up(self._bind, 0) if self._bind else None
        try:
            socket = await start_connection(
                addresses, local_addr_infos=local, happy_eyeballs_delay=0.25
            )
        except ConnectionRefusedError:
            raise errors.Refused(f"The connection was refused by {name}.") from None
        except OSError as error:
            cause = os.strerror(error.errno) if error.errno else "no address answered"
            raise errors.ConnectionFailed(f"Could not connect to {name}: {cause}.") from None
        _, connection = await asyncio.get_running_loop().create_connection(Connection, sock=socket)
        if origin.scheme == "https":
            await self._secure(connection, origin)
        return connection

    async def _tunnel(self, connection: Connection, origin: Origin, proxy: Proxy) -> None:
        host = f"[{origin.host}]" if ":" in origin.host else origin.host
        message = (
            f"CONNECT {host}:{origin.port} HTTP/1.1\r\nHost: {host}:{origin.port}\r\n".encode()
        )
        if proxy.authorization:
            message += b"Proxy-Authorization: " + proxy.authorization + b"\r\n"
        exchange = Exchange(origin.text, 0, None, bodyless=True)
        connection.send(message + b"\r\n", exchange)
        await exchange.done
        assert exchange.head
        if exchange.head.status // 100 != 2:
            raise proxy_refusal(exchange.head.status)

    async def _secure(self, connection: Connection, origin: Origin) -> None:
        try:
            transport = await asyncio.get_running_loop().start_tls(
                connection.transport,
                connection,
                self._tls,
                server_hostname=origin.host,
                ssl_handshake_timeout=_NO_LIMIT,
            )
        except ssl.SSLCertVerificationError as error:
            cause = error.verify_message.rstrip(".")
            raise errors.TlsFailed(f"The certificate is not valid: {cause}.") from None
        except (ssl.SSLError, ValueError) as error:
            cause = (getattr(error, "reason", None) or "error").replace("_", " ").lower()
            plain = cause in ("wrong version number", "record layer failure")
            hint = " The server may speak plain http://." if plain else ""
            raise errors.TlsFailed(f"The TLS handshake failed: {cause}.{hint}") from None
        except (OSError, RuntimeError):
            raise errors.ConnectionFailed("The connection broke in the TLS handshake.") from None
        assert transport
        connection.transport = transport


def proxy_refusal(status: int) -> errors.FetchError:
    if status == 407:
        return errors.ProxyRefused("The proxy wants other credentials (status 407).")
    kind = errors.ConnectionFailed if status >= 500 else errors.ProxyRefused
    return kind(f"The proxy did not connect to the host (status {status}).")
