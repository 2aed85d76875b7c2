"""Keeps the crawler out of private networks. The check is made on the address of each new socket."""

import asyncio
import contextlib
import ipaddress
import socket
from typing import Any

_NAT64 = ipaddress.ip_network("64:ff9b::/96")
_FAKE_IP = ipaddress.ip_network("198.18.0.0/15")
_LOCAL_NAMES = (".localhost", ".local", ".internal", ".lan", ".home.arpa")
_LOOK_UP_SECONDS = 3


class PrivateAddress(OSError):
    """Its text follows the host's name. It is the same for all of a host's addresses of one kind, or the
    connector would merge the errors into a plain one."""

    def __init__(self, address: str = "127.0.0.1") -> None:
        if _is_fake(address):
            super().__init__(
                "resolves into 198.18.0.0/15, as all names do behind a VPN or proxy with fake-IP DNS (Clash, "
                "Surge, sing-box); give that program's HTTP port as --proxy, or add --allow-private"
            )
        else:
            super().__init__("is a loopback or private address; add --allow-private to crawl it")


def _is_fake(text: str) -> bool:
    return ipaddress.ip_address(text.partition("%")[0]) in _FAKE_IP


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
        raise PrivateAddress(address)
    return socket.socket(family, kind, protocol)


async def vet_for_proxy(host: str) -> None:
    """The proxy makes the connection, so its target is checked beforehand, as far as we can see it."""
    host = host.strip("[]").rstrip(".")
    with contextlib.suppress(ValueError):
        if not is_public(host):
            raise PrivateAddress
        return
    if "." not in host or host.endswith(_LOCAL_NAMES):
        raise PrivateAddress
    try:
        async with asyncio.timeout(_LOOK_UP_SECONDS):
            found = await asyncio.get_running_loop().getaddrinfo(host, None, type=socket.SOCK_STREAM)
    except (OSError, UnicodeError):
        return  # behind a proxy, often only the proxy can resolve public names
    if any(not is_public(str(address)) and not _is_fake(str(address)) for *_, (address, *_) in found):
        raise PrivateAddress
