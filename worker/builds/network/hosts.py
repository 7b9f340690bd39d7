"""Hosts as an operator writes them, and which addresses are not the public internet."""

import re
import socket
from collections.abc import Iterable
from contextlib import suppress
from ipaddress import (
    IPv4Address,
    IPv4Network,
    IPv6Address,
    IPv6Network,
    ip_address,
    ip_network,
)
from typing import NamedTuple

import psutil

Address = IPv4Address | IPv6Address
Network = IPv4Network | IPv6Network

_HOST = r"(\w[\w.-]{0,252}|\[[0-9a-f:.]+\])(?::(\d{1,5}))?"
_PORTS = {"http": 80, "https": 443, "ssh": 22, "git": 9418}
_PORTS |= dict.fromkeys(("socks4", "socks4a", "socks5", "socks5h"), 1080)
_URL = re.compile(rf"\b({'|'.join(_PORTS)})://(?:[^\s/]*@)?{_HOST}", re.IGNORECASE | re.ASCII)

# The ranges kept for documentation are not here: they are nobody's LAN.
_PRIVATE = tuple(
    map(
        ip_network,
        (
            *("0.0.0.0/8", "10.0.0.0/8", "100.64.0.0/10", "127.0.0.0/8", "169.254.0.0/16"),
            *("172.16.0.0/12", "192.0.0.0/24", "192.168.0.0/16", "198.18.0.0/15", "224.0.0.0/3"),
            "168.63.129.16/32",  # Azure's host agent, at a public address
            "2001::/32",  # Teredo, which can carry any IPv4 address
        ),
    )
)
_GLOBAL_IPV6, _NAT64 = ip_network("2000::/3"), ip_network("64:ff9b::/96")


class Host(NamedTuple):
    name: str  # in lower case; an address in its shortest form
    port: int | None = None  # None: any

    def __str__(self) -> str:
        name = f"[{self.name}]" if ":" in self.name else self.name
        return f"{name}:{self.port}" if self.port else name

    def covers(self, name: str, port: int | None) -> bool:
        return name == self.name and (None in (port, self.port) or port == self.port)


def literal(name: str) -> Address | None:
    with suppress(ValueError):
        return ip_address(name)
    return None


def parse_host(text: str, port: int | None = None) -> Host:
    """`port` is for a text that has none."""
    if address := "%" not in text and literal(text):
        return Host(str(address), port)
    found = re.fullmatch(_HOST, text.lower(), re.ASCII)
    address = literal(found[1].strip("[]")) if found else None
    if not found or not 0 < int(found[2] or 1) < 65536 or ("[" in text and not address):
        raise ValueError("list hosts such as index.internal or 10.0.0.5:8080, separated by commas")
    return Host(str(address or found[1].rstrip(".")), int(found[2]) if found[2] else port)


def servers_in(texts: Iterable[str]) -> dict[Host, str]:
    """The server of each URL in the texts, and its scheme."""
    servers = {}
    for scheme, name, port in _URL.findall("\n".join(texts)):
        with suppress(ValueError):
            servers[parse_host(f"{name}:{port or _PORTS[scheme.lower()]}")] = scheme.lower()
    return servers


def is_private(address: Address, own: Iterable[Network] = ()) -> bool:
    if isinstance(address, IPv6Address):
        translated = IPv4Address(address.packed[12:]) if address in _NAT64 else None
        if carried := address.ipv4_mapped or address.sixtofour or translated:
            return is_private(carried, own)
        if address not in _GLOBAL_IPV6:
            return True
    return any(address in network for network in (*_PRIVATE, *own))


def surroundings(address: Address) -> Network:
    """What having an address makes private. An IPv6 LAN has public addresses, in one /64."""
    return ip_network((address.packed, 64 if address.version == 6 else 32), strict=False)


def own_networks() -> list[Network]:
    return [
        surroundings(ip_address(entry.address))
        for entries in psutil.net_if_addrs().values()
        for entry in entries
        if entry.family in (socket.AF_INET, socket.AF_INET6)
    ]


def networks_in(tables: str) -> list[Network]:
    """The same, from the text of another network's /proc/net/fib_trie and if_inet6."""
    addresses = re.findall(r"-- ([\d.]+)\s+(?:/.*\s+)*?/32 host LOCAL", tables)
    addresses += [bytes.fromhex(digits) for digits in re.findall(r"(?m)^[0-9a-f]{32}", tables)]
    return [surroundings(ip_address(address)) for address in addresses]
