"""What setup reaches. test_network.py runs this in a namespace where every address is ours."""

import base64
import json
import os
import socket
import threading
from contextlib import ExitStack
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import psutil
import pytest

from tests.support.waiting import eventually
from tests.worker.builds.bench import never
from worker.builds.network.hosts import Host, networks_in, own_networks
from worker.builds.network.keys import Key, impersonate
from worker.builds.runner import Access
from worker.builds.script import CA_VARIABLES

# Each address is asked as a tool would that heeds the proxy variables, and as one that does not.
FETCH = """
import json, sys, urllib.request as web
def fetch(url, proxies):
    try:
        return web.build_opener(web.ProxyHandler(proxies)).open(url, timeout=20).status == 200
    except OSError:
        return False
print(json.dumps({url: [fetch(url, None), fetch(url, {})] for url in sys.argv[1:]}))
"""
BOTH, BY_PROXY, NEITHER = [True, True], [True, False], [False, False]
PRIVATE = ["127.0.0.1", "localhost", "127.1", "0x7f000001", "2130706433", "0.0.0.0", "10.0.0.5"]
PRIVATE += ["172.16.0.1", "192.168.1.1", "169.254.7.7", "100.64.0.1", "198.51.100.7", "[::1]"]
PRIVATE += ["[fd00::1]", "[::ffff:10.0.0.5]", "[64:ff9b::10.0.0.5]", "[2001:db8:7::7]"]
PRIVATE += ["[2001:db8:7::8]", "inward.example", "index.example"]


class Server(ThreadingHTTPServer):
    address_family = socket.AF_INET6
    request_queue_size = 512

    def server_bind(self):
        self.socket.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        self.socket.setsockopt(socket.IPPROTO_IP, 15, 1)  # IP_FREEBIND: answer from any address
        self.socket.bind(self.server_address)


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.heard.append((self.connection.getsockname()[0], self.path, self.headers))
        said = self.headers.get("Authorization", "hello").encode()
        self.send_response(503 if self.path == "/down" else 200)
        self.send_header("Content-Length", str(len(said)))
        self.end_headers()
        self.wfile.write(said)

    def do_POST(self):
        self.server.heard.append(self.rfile.read(len(b"3\r\nabc\r\n0\r\n\r\n")))
        self.do_GET()

    def do_CONNECT(self):
        self.server.heard.append(("proxy", self.path, self.headers))
        self.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n")
        secured = self.server.tls.wrap_socket(self.connection.dup(), server_side=True)
        with secured:
            Handler(secured, self.client_address, self.server)

    def log_message(self, *_):
        pass


@pytest.fixture(autouse=True)
def heard(monkeypatch, tmp_path):
    """What arrives on the ports 80, 443, 3128 and 8080 of any address."""
    assert {a.address for a in psutil.net_if_addrs()["lo"]} > {"198.51.100.7"}, "not in its world"
    tls, authority = impersonate(
        ["public.example", "index.example", "model.example", "far.example"]
    )
    (tmp_path / "ca.pem").write_bytes(authority)
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.pem"))
    for scheme in ("http", "https", "all", "no"):
        monkeypatch.delenv(f"{scheme}_proxy", raising=False)
        monkeypatch.delenv(f"{scheme.upper()}_PROXY", raising=False)
    heard = []
    with ExitStack() as servers:
        for port in (80, 443, 3128, 8080):
            server = servers.enter_context(Server(("::", port), Handler))
            server.heard, server.tls = heard, tls
            if port == 443:
                server.socket = tls.wrap_socket(server.socket, server_side=True)
            threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
            servers.callback(server.shutdown)
        yield heard


def reached(bench, urls, before=""):
    setup = (f"{before} python3 fetch.py {' '.join(map(repr, urls))} > seen",)
    return json.loads(bench.output("cat seen", {"fetch.py": FETCH}, setup=setup))


def test_the_public_internet_is_reached(confined, heard):
    expected = {
        "http://public.example/": BOTH,
        "https://public.example/": BOTH,
        "http://both.example/": BOTH,
        "http://public.example:8080/": BY_PROXY,
        "http://203.0.113.9:8080/": BY_PROXY,
        "http://absent.example/": NEITHER,
    }
    assert reached(confined, expected) == expected
    assert not [address for address, _, _ in heard if "10.0.0.5" in address]


@pytest.mark.parametrize("named", [None, "SSL_CERT_FILE"])
def test_tools_with_roots_of_their_own_trust_the_operators_authority(
    bench, monkeypatch, tmp_path, named
):
    """It is in the system's store, or in the one variable that the operator has set."""
    for name in CA_VARIABLES:
        if name != named:
            monkeypatch.delenv(name, raising=False)
    trusted = impersonate(["other"])[1] if named else (tmp_path / "ca.pem").read_bytes()
    Path(os.environ["SYSTEM_STORE"], "ca-certificates.crt").write_bytes(trusted)
    fetch = (
        "import os, ssl, sys, urllib.request as web; web.urlopen('https://public.example/', "
        "context=ssl.create_default_context(cafile=os.environ[sys.argv[1]]))"
    )
    read = ("SSL_CERT_FILE", "NODE_EXTRA_CA_CERTS", "REQUESTS_CA_BUNDLE")  # by uv, npm and pip
    bench.output("true", setup=tuple(f'python3 -c "{fetch}" {name}' for name in read))


def test_nothing_private_is_reached(confined, heard):
    urls = [f"http://{host}{port}/" for host in PRIVATE for port in ("", ":8080")]
    urls.append("https://index.example/")
    assert reached(confined, urls, before="no_proxy=") == dict.fromkeys(urls, NEITHER)
    assert not heard


def test_listed_hosts_are_reached_as_written(confined):
    listed = ["localhost:8080", "10.0.0.9:8080", "[fd00::1]:8080", "index.example:8080"]
    confined.configure(setup_hosts=",".join([*listed, "192.168.1.1"]))
    expected = {f"http://{host}/": BOTH for host in (*listed, "192.168.1.1", "public.example")}
    expected["http://192.168.1.1:8080/"] = BY_PROXY
    for other in ("localhost:3128", "10.0.0.9", "index.example", "index.example:3128"):
        expected[f"http://{other}/"] = NEITHER
    assert reached(confined, expected) == expected


def test_a_hosts_addresses_are_read_from_its_tables():
    tables = "".join(Path("/proc/net", name).read_text() for name in ("fib_trie", "if_inet6"))
    assert set(networks_in(tables)) == set(own_networks())


def test_a_refusal_says_what_to_do(confined):
    fetch = "import urllib.request as web; web.urlopen('https://index.example/')"
    result = confined.build("true", setup=(f'python3 -c "{fetch}"',))
    assert "private: index.example:443" in result.log
    assert "MIKADO_SETUP_HOSTS" in result.log


def test_the_operators_index_needs_no_second_entry(confined, monkeypatch):
    monkeypatch.setenv("PIP_INDEX_URL", "https://user:password@index.example/simple")
    confined.configure(setup_variables="PIP_INDEX_URL")
    expected = {"https://index.example/": BOTH, "http://index.example/": NEITHER}
    assert reached(confined, expected) == expected


@pytest.mark.parametrize("listed", ["", "HTTP_PROXY,HTTPS_PROXY"])
def test_the_operators_proxy_is_used_and_is_no_way_round(confined, heard, monkeypatch, listed):
    for name in ("HTTP_PROXY", "HTTPS_PROXY"):
        monkeypatch.setenv(name, "http://user:p%40ss@127.0.0.1:3128")
    confined.configure(setup_variables=listed)
    expected = {"https://far.example/": BOTH, "http://far.example:8080/": BY_PROXY}
    expected |= {f"http://{host}/": NEITHER for host in ("127.0.0.1:3128", "10.0.0.5", "db")}
    assert reached(confined, expected, before="! grep -r 'p%4[0]ss' /inbox;") == expected
    login = f"Basic {base64.b64encode(b'user:p@ss').decode()}"
    asked = {path for _, path, headers in heard if headers["Proxy-Authorization"] == login}
    assert asked == {"far.example:443", "http://far.example:8080/"}


def test_many_connections_at_once_are_served_and_none_outlives_setup(confined, heard):
    program = """
import socket
held = [socket.create_connection(("public.example", 80)) for _ in range(300)]
for one in held[:250]:
    one.sendall(b"GET / HTTP/1.0\\r\\n\\r\\n")
    assert one.makefile().read().endswith("hello")
    one.close()
"""
    confined.output("true", {"many.py": program}, setup=("python3 many.py",))
    assert len(heard) == 250
    eventually(lambda: {c.status for c in psutil.Process().net_connections()} == {"LISTEN"})


def test_a_key_is_put_in_only_on_the_way_to_its_server(confined, heard):
    program = """
import os, urllib.request as web
headers = {"Authorization": "Bearer " + os.environ["KEY"], "X-Note": os.environ["KEY"]}
for proxies in (None, {}):
    for host in ("model", "public"):
        request = web.Request(f"https://{host}.example/", iter([b"abc"]), headers)
        print(web.build_opener(web.ProxyHandler(proxies)).open(request).read().decode())
"""
    key = Key("KEY", "stand-in", "the-real-key", {Host("model.example", 443): "https"})
    source = confined.commit({"ask.py": program})
    with confined.builder.workspace(source, confined.plan("true"), never) as workspace:
        ran = workspace.run("python3 ask.py", seconds=60, access=Access(network=True, keys=[key]))
    assert ran.output.splitlines() == ["Bearer [secret]", "Bearer stand-in"] * 2
    assert heard[::2] == [b"3\r\nabc\r\n0\r\n\r\n"] * 4
    sent = [(headers["Authorization"], headers["X-Note"]) for _, _, headers in heard[1::2]]
    assert sent == [("Bearer the-real-key", "stand-in"), ("Bearer stand-in", "stand-in")] * 2
