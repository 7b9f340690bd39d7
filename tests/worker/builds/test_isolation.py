"""What every real sandbox must stop. The canaries and servers are the tests' own."""

import os
import socket
import uuid

import pytest

from tests.worker.builds.bench import never, running

CONNECT = """
import socket, sys
with socket.socket(socket.{family}) as client:
    print("reached" if client.connect_ex({address!r}) == 0 else "unreachable")
"""


@pytest.fixture
def server():
    with socket.create_server(("127.0.0.1", 0)) as listening:
        yield listening.getsockname()


def test_the_self_test_passes(anywhere):
    assert anywhere.builder.self_test() is None


def test_no_variable_of_the_worker_shows_in_any_process(confined, monkeypatch):
    monkeypatch.setenv("WORKER_TOKEN", "canary-variable")
    seen = confined.output("env; cat /proc/[0-9]*/environ /proc/[0-9]*/cmdline 2>/dev/null || :")
    assert "HOME=/home/sandbox" in seen
    assert "canary-variable" not in seen


def test_files_of_the_worker_and_of_other_repositories_are_out_of_reach(confined, tmp_path):
    other = confined.commit({"private": "canary-repository"}, repository=2)
    confined.builder.build(other, confined.plan("cp private ~/x; cp private /tmp/x"), never)
    (confined.settings.data_dir / ".env").write_text("canary-key")
    (tmp_path / "outside").write_text("canary-outside")
    files = {"link": ("120000", str(tmp_path / "outside"))}
    seen = confined.output(
        f"set +e; cat link ~/x /tmp/x; grep -r canary- {tmp_path}; echo end", files
    )
    assert seen.endswith("end")
    assert "canary-" not in seen


def test_a_build_has_no_privileges(confined):
    seen = confined.output(
        "id -u; grep -E '^(CapEff|NoNewPrivs)' /proc/self/status; "
        "for p in / /usr/bin /etc /etc/passwd /inbox /proc/sys/kernel/core_pattern; "
        "do test -w $p && echo writable $p; done; true"
    ).split()
    assert seen[0] != "0"
    assert seen[1:] == ["CapEff:", "0000000000000000", "NoNewPrivs:", "1"]


def test_only_setup_reaches_the_workers_loopback_and_only_where_listed(confined, server):
    files = {"connect.py": CONNECT.format(family="AF_INET", address=server)}
    setup = ("python3 connect.py > seen",)
    probe = "cat seen; python3 connect.py"
    assert confined.output(probe, files, setup=setup).split() == ["unreachable", "unreachable"]
    listed = "{}:{}".format(*server)
    confined.configure(setup_hosts=listed)
    assert confined.output(probe, files, setup=setup).split() == ["reached", "unreachable"]
    confined.configure(setup_hosts=listed, setup_network=False)
    assert confined.output(probe, files, setup=setup).split() == ["unreachable", "unreachable"]


def test_an_abstract_socket_of_the_worker_is_unreachable(confined):
    with socket.socket(socket.AF_UNIX) as listening:
        listening.bind(address := f"\0{uuid.uuid4()}")
        listening.listen()
        files = {"connect.py": CONNECT.format(family="AF_UNIX", address=address)}
        setup = ("python3 connect.py > seen",)
        seen = confined.output("cat seen; python3 connect.py", files, setup=setup)
        assert seen.split() == ["unreachable", "unreachable"]


def test_a_build_has_a_loopback_of_its_own(confined):
    program = (
        "import socket; s = socket.create_server(('127.0.0.1', 0)); "
        "socket.create_connection(('localhost', s.getsockname()[1])); print('ok')"
    )
    assert confined.output(f'python3 -c "{program}"') == "ok"


def test_a_daemon_dies_with_its_build(confined):
    seconds = f"300.{uuid.uuid4().int % 10**9}"
    confined.output(f"setsid sh -c ': > up; exec sleep {seconds}' & until [ -e up ]; do :; done")
    assert not running(seconds)


def test_only_setup_gets_the_listed_variables(anywhere, monkeypatch):
    monkeypatch.setenv("INDEX", "it's $listed")
    monkeypatch.setenv("UNLISTED", "canary")
    anywhere.configure(setup_variables="INDEX, ABSENT")
    seen = anywhere.output(
        'cat seen; echo "build:$INDEX$UNLISTED"', setup=('echo "setup:$INDEX$UNLISTED" > seen',)
    )
    assert seen.splitlines() == ["setup:[secret]", "build:"]


def test_listed_variables_come_from_the_env_file_unless_the_worker_has_them(bench, monkeypatch):
    monkeypatch.setenv("BOTH", "worker")
    bench.configure(setup_variables="STORED,BOTH")
    bench.settings.data_dir.mkdir()
    stored = "STORED=file\nBOTH=file\nUNLISTED=canary\n"
    (bench.settings.data_dir / ".env").write_text(stored, encoding="utf-8-sig")
    seen = bench.output("cat seen", setup=('echo "$STORED $BOTH $UNLISTED" > seen',))
    assert seen == "file worker"


def test_setup_gets_the_workers_certificates_without_any_key(confined, monkeypatch, tmp_path):
    pem = "-----BEGIN {0}-----\nQUJD\n-----END {0}-----\n"
    (tmp_path / "ca.pem").write_text(pem.format("PRIVATE KEY") + pem.format("CERTIFICATE"))
    monkeypatch.setenv("PIP_CERT", str(tmp_path / "ca.pem"))
    seen = confined.output("cat seen", setup=('cat "$PIP_CERT" > seen',))
    assert seen == pem.format("CERTIFICATE").strip()


def test_the_environment_is_fixed(anywhere, monkeypatch):
    monkeypatch.setenv("COLUMNS", "60")
    monkeypatch.setenv("LANG", "tr_TR.UTF-8")
    before = os.umask(0o077)
    try:
        seen = anywhere.output('echo "[$COLUMNS] $LANG $TZ $CI $(umask) $(stat -c %a README)"; cat')
    finally:
        os.umask(before)
    assert seen == "[] C.UTF-8 UTC true 0022 644"
