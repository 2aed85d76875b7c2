"""Keeps the crawler out of private networks. The check is made on the address of each new socket."""

import ipaddress
import socket
from typing import Any

_NAT64 = ipaddress.ip_network("64:ff9b::/96")


class PrivateAddress(OSError):
    pass


def is_public(text: str) -> bool:
    address = ipaddress.ip_address(text.partition("%")[0])
    if isinstance(address, ipaddress.IPv6Address):
        inner = ipaddress.IPv4Address(int(address) & 0xFFFF_FFFF) if address in _NAT64 else None
        address = address.ipv4_mapped or address.sixtofour or inner or address
    site_local = isinstance(address, ipaddress.IPv6Address) and address.is_site_local
    return address.is_global and not (address.is_multicast or address.is_reserved or site_local)


def public_socket(address_info: tuple[Any, ...]) -> socket.socket:
    family, kind, protocol, _, (address, *_) = address_info
    if not is_public(address):
        # One text for all of a host's addresses, or the connector would merge the errors into a plain one.
        raise PrivateAddress("a loopback or private address")
    return socket.socket(family, kind, protocol)
