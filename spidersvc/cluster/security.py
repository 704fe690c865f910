"""Whoever can speak Dask's protocol can run code, so beyond loopback it needs TLS."""

import ipaddress
from pathlib import Path
from typing import Literal

from distributed.comm.addressing import parse_address, parse_host_port
from distributed.security import Security

from spidersvc.protocol.errors import BadInput

_FLAGS = "--tls-ca-file, --tls-cert and --tls-key"


def host_of(address: str) -> str:
    return str(parse_host_port(parse_address(address)[1])[0])


def is_safe(address: str) -> bool:
    """A name other than localhost may resolve to anything, so it is not taken for loopback."""
    if address.startswith("tls://") or (host := host_of(address)) == "localhost":
        return True
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


def checked_address(given: str) -> str:
    try:
        scheme, place = parse_address(given)
        host, port = parse_host_port(place)
    except (ValueError, AttributeError):
        scheme, host, port = "", "", 0
    if scheme not in ("tcp", "tls") or not host or not 0 < port < 65536:
        raise BadInput(f"{given!r} is no scheduler's address; write it like tcp://127.0.0.1:8786")
    if not is_safe(address := f"{scheme}://{place}"):
        raise BadInput(
            f"{address} is beyond loopback, where Dask needs TLS: use tls://{place} with {_FLAGS}"
        )
    return address


def security_for(
    role: Literal["client", "worker"],
    address: str,
    ca_file: Path | None,
    cert: Path | None,
    key: Path | None,
) -> Security:
    """Files that are not given are taken from Dask's own configuration."""
    files = {"tls_ca_file": ca_file, f"tls_{role}_cert": cert, f"tls_{role}_key": key}
    given = {name: str(path) for name, path in files.items() if path}
    if not address.startswith("tls://"):
        if given:
            raise BadInput(f"{_FLAGS} need an address that starts with tls://")
        return Security()
    for path in given.values():
        try:
            Path(path).open("rb").close()
        except OSError as error:
            raise BadInput(f"cannot read {path}: {error.strerror}") from None
    security = Security(require_encryption=True, **given)
    try:
        context = security.get_connection_args(role)["ssl_context"]
    except OSError as error:
        raise BadInput(
            f"{_FLAGS} must be PEM files, and the key must be the certificate's: {error}"
        ) from None
    if not context:
        raise BadInput(f"{address} needs {_FLAGS}")
    return security
