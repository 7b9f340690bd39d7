"""Setup's network, as far as it can be tested without one."""

import os
import random
import subprocess
import sys
from ipaddress import ip_address
from pathlib import Path

import pytest
from pydantic import ValidationError

from worker.builds.network.hosts import is_private, parse_host, servers_in, surroundings
from worker.builds.network.names import Names

# In a namespace with no way out, every address is made to lead to the tests' own listeners.
SMALL_WORLD = """
ip link set lo up
ip address add 198.51.100.7/32 dev lo
ip address add 2001:db8:7::7/128 dev lo
ip route add local 0.0.0.0/0 dev lo
ip -6 route add local ::/0 dev lo
echo 0 >/proc/sys/net/ipv4/ip_unprivileged_port_start
mount --bind "$0" /etc/hosts
export SYSTEM_STORE="$0.certs"
mkdir "$SYSTEM_STORE"
mount --bind "$SYSTEM_STORE" /etc/ssl/certs
exec setpriv --inh-caps=-all --ambient-caps=-all "$@"
"""
HOSTS = """127.0.0.1 localhost inward.example
203.0.113.5 public.example model.example
10.0.0.5 index.example both.example
203.0.113.6 both.example
"""


def test_in_a_small_world(confined, tmp_path):
    (tmp_path / "hosts").write_text(HOSTS)
    user = ["--map-current-user", "--keep-caps"] if os.geteuid() else []
    unshare = ["unshare", *user, "--net", "--mount", "sh", "-ec", SMALL_WORLD, tmp_path / "hosts"]
    marks = "deploy" if confined.sandbox == "container" else "not deploy"
    tests = ["-m", "pytest", "-q", "-m", marks, Path(__file__).with_name("small_world.py")]
    variables = os.environ | {"PATH": f"{os.environ['PATH']}:/usr/sbin:/sbin"}
    done = subprocess.run(
        [*unshare, sys.executable, *tests, f"--basetemp={tmp_path}/in"],
        capture_output=True,
        text=True,
        env=variables,
    )
    assert done.returncode == 0, done.stdout + done.stderr


def test_which_addresses_are_private():
    own = [surroundings(ip_address(address)) for address in ("198.51.100.7", "2001:db8:7::7")]
    private = ["0.0.0.0", "127.9.9.9", "10.1.1.1", "172.31.0.1", "192.168.0.1", "169.254.1.1"]
    private += ["100.127.0.1", "198.51.100.7", "224.0.0.1", "255.255.255.255"]
    public = ["203.0.113.5", "198.51.100.8", "172.32.0.1", "100.128.0.1"]
    for addresses, expected in ((private, True), (public, False)):
        for address in addresses:
            digits = ip_address(address).packed.hex(":", 2)
            for form in (address, f"::ffff:{address}", f"64:ff9b::{address}", f"2002:{digits}::1"):
                assert is_private(ip_address(form), own) is expected, form
    for address in ("::", "::1", "::10.0.0.1", "fe80::1%eth0", "fd00::1", "2001:db8:7::8"):
        assert is_private(ip_address(address), own), address
    assert not is_private(ip_address("2001:db8:8::1"), own)


def test_hosts_are_read_as_people_write_them(bench):
    bench.configure(setup_hosts=" Index.Internal. ,10.0.0.5:8080,[FD00:0::1]:80, ::1,")
    listed = ("index.internal", "10.0.0.5:8080", "[fd00::1]:80", "[::1]")
    assert bench.settings.setup_hosts == listed
    found = servers_in(["sparse+https://u:p@ss@a.b/x,http://c:81|direct redis://d:6379"])
    assert list(map(str, found)) == ["a.b:443", "c:81"]


@pytest.mark.parametrize("text", ["https://a/", "a:0", "a:65536", "10.0.0.0/8", "*", "a b", "[1]"])
def test_what_is_no_host_is_refused(bench, text):
    with pytest.raises(ValidationError, match="list hosts such as"):
        bench.configure(setup_hosts=text)


def test_a_host_reads_back_as_it_is_shown():
    chance, read = random.Random(1), 0
    for _ in range(3000):
        text = "".join(chance.choices([*"aB1.:[]% \n", "::", "127.0.0.1"], k=chance.randint(1, 5)))
        try:
            host = parse_host(text)
        except ValueError:
            continue
        read += 1
        assert parse_host(str(host)) == host, text
    assert read > 100


def test_the_name_server_survives_any_query():
    chance, names = random.Random(2), Names()
    query = b"id\1\0\0\1" + bytes(6) + b"\1a\7example\0\0\1\0\1"
    assert names.name(str(ip_address(names.answer(query, str)[-4:]))) == "a.example"
    for _ in range(3000):
        torn = bytearray(query[: chance.randint(1, 40)])
        torn[chance.randrange(len(torn))] = chance.randrange(256)
        answer = names.answer(bytes(torn), str)
        assert answer is None or answer[:2] == torn[:2]


def test_setup_gets_no_network_where_the_worker_cannot_listen(bench, monkeypatch, tmp_path):
    (tmp_path / "python").write_text("#!/bin/sh\necho 'No module named _ctypes' >&2; exit 1")
    (tmp_path / "python").chmod(0o755)
    monkeypatch.setattr(sys, "executable", str(tmp_path / "python"))
    assert "setup gets no network" in bench.builder.self_test()
    assert bench.build("true", setup=("test $(wc -l </proc/net/route) = 1",)).green
    failed = bench.build("true", setup=("false",))
    assert "_ctypes" in failed.log
    assert "install Docker or podman" in failed.log
