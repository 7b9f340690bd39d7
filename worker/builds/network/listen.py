"""A program that opens sockets inside a sandbox's network, hands them to the worker, and ends.

It also runs in a container, as text, so it uses nothing but Python's own library.

usage: HANDOVER_SOCKET JSON_LIST_OF_ADDRESS_AND_PORT [PID_IN_THAT_NETWORK]
"""

# ruff: noqa: PTH116 (pathlib would double the time that this takes)

import ctypes
import fcntl
import json
import os
import socket
import struct
import sys
import time

NS_GET_USERNS, SIOCGIFFLAGS, IFF_UP = 0xB701, 0x8913, 1
RTM_NEWADDR, CREATE_AND_ACKNOWLEDGE, IFA_LOCAL, IFA_F_NODAD = 20, 0x505, 2, 2


def enter(pid: str) -> None:
    """Whoever made a user namespace has every right in it, and so in the network that it owns."""
    network = os.open(f"/proc/{pid}/ns/net", os.O_RDONLY)
    user = fcntl.ioctl(network, NS_GET_USERNS)
    library = ctypes.CDLL(None, use_errno=True)
    for kind, namespace in (("user", user), ("net", network)):
        is_ours = os.path.samestat(os.fstat(namespace), os.stat(f"/proc/self/ns/{kind}"))
        if is_ours and kind == "net":
            raise OSError("the sandbox has no network of its own")
        if not is_ours and library.setns(namespace, 0):
            raise OSError(f"setns: {os.strerror(ctypes.get_errno())}")


def wait_for_loopback() -> None:
    with socket.socket() as asking:
        for _ in range(2000):
            answer = fcntl.ioctl(asking, SIOCGIFFLAGS, struct.pack("40s", b"lo"))
            if struct.unpack_from("H", answer, 16)[0] & IFF_UP:
                return
            time.sleep(0.002)
    raise OSError("the sandbox's loopback did not come up")


def add_to_loopback(family: int, address: str) -> None:
    packed = socket.inet_pton(family, address)
    body = struct.pack("BBBBI", family, 8 * len(packed), IFA_F_NODAD, 0, 1)
    body += struct.pack("HH", 4 + len(packed), IFA_LOCAL) + packed
    header = struct.pack("IHHII", 16 + len(body), RTM_NEWADDR, CREATE_AND_ACKNOWLEDGE, 0, 0)
    with socket.socket(socket.AF_NETLINK, socket.SOCK_RAW) as kernel:
        kernel.send(header + body)
        if error := -struct.unpack_from("i", kernel.recv(1024), 16)[0]:
            raise OSError(f"{address}: {os.strerror(error)}")


def listener(address: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in address else socket.AF_INET
    if not address.startswith("127.") and address not in ("0.0.0.0", "::1"):
        add_to_loopback(family, address)
        # With an IPv6 address and only 127.0.0.1 beside it, glibc would stop asking for IPv4.
        add_to_loopback(socket.AF_INET, "127.0.0.2")
    return socket.create_server((address, port), family=family, backlog=1024)


def main(handover: str, places: str, pid: str = "") -> None:
    with socket.socket(socket.AF_UNIX) as worker:
        worker.connect(handover)
        if pid:
            enter(pid)
        wait_for_loopback()
        names = socket.socket(type=socket.SOCK_DGRAM)
        names.bind(("127.0.0.1", 53))
        sockets = [names, *(listener(*place) for place in json.loads(places))]
        socket.send_fds(worker, [b"."], [one.fileno() for one in sockets])


if __name__ == "__main__":
    try:
        main(*sys.argv[1:])
    except OSError as error:
        sys.exit(str(error))
