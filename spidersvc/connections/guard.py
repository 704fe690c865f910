"""Which addresses a service's jobs may connect to."""

from collections.abc import Iterable
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

from spidersvc.protocol.errors import BadInput

_NAT64 = ip_network("64:ff9b::/96")
# Outside this block IPv6 has no public unicast addresses.
_PUBLIC_IPV6 = ip_network("2000::/3")
# Special ranges that not every Python version knows.
_SPECIAL = [ip_network(cidr) for cidr in ("192.0.0.0/24", "192.88.99.0/24", "3fff::/20")]


def _unwrapped(address: IPv4Address | IPv6Address) -> IPv4Address | IPv6Address:
    """The IPv4 address that an IPv6 address stands for, if any."""
    if isinstance(address, IPv4Address):
        return address
    if address in _NAT64:
        return IPv4Address(int(address) & 0xFFFFFFFF)
    return address.ipv4_mapped or address.sixtofour or address


class AddressGuard:
    """Admits public addresses, and those in the networks that the operator allows."""

    def __init__(self, allowed: Iterable[str] = ()) -> None:
        try:
            self._allowed = [ip_network(cidr, strict=False) for cidr in allowed]
        except ValueError as error:
            raise BadInput(f"--allow-network: {error}") from None

    def admits(self, address: str) -> bool:
        ip = _unwrapped(ip_address(address))
        if any(ip in network for network in self._allowed):
            return True
        if ip.is_multicast or any(ip in network for network in _SPECIAL):
            return False
        return ip.is_global and (ip.version == 4 or ip in _PUBLIC_IPV6)
