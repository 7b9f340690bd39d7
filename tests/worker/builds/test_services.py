import os
import socket
import threading

import docker
import pytest

from mikado.model.verdict import Inconclusive, Service, verdict_of
from tests.worker.builds.bench import never, running
from worker.builds.errors import Cancelled


@pytest.fixture
def port():
    """Free on this machine too, for the sandbox that has no network of its own."""
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def redis(port, more=""):
    return Service(port, f"redis-server --port {port} --set-proc-title no {more}")


def test_a_service_is_awaited_is_shared_by_the_commands_and_starts_empty(anywhere, port):
    slow = Service(port, f"sleep 0.3; {redis(port).run}")
    count = f"redis-cli -p {port} incr builds"
    for _ in range(2):
        result = anywhere.build(count, f"{count} && redis-cli -p {port} save", services=(slow,))
        assert result.green, (result.reason, result.log)
        assert [line for line in result.log.split("\n") if line.isdecimal()] == ["1", "2"]
        assert not running(str(port))


def test_a_service_that_detaches_itself_serves_and_is_stopped(anywhere, port):
    daemon = redis(port, "--daemonize yes --pidfile pid")
    assert anywhere.output(f"redis-cli -p {port} ping", services=(daemon,)) == "PONG"
    assert not running(str(port))


def test_a_service_that_does_not_start_gives_no_verdict_and_its_log(anywhere, port):
    services = redis(port), Service(port + 1, "redis-server --no-such-option 1")
    result = anywhere.build("true", services=services)
    assert isinstance(verdict_of(result), Inconclusive)
    assert "`redis-server --no-such-option 1` ended with status 1" in result.reason
    assert "no-such-option" in result.log
    assert not running(str(port))


def test_a_service_that_never_listens_gives_no_verdict_and_its_log(bench, port):
    result = bench.build("true", services=(Service(1, redis(port).run),), timeout_minutes=0.01)
    assert "did not listen on port 1 within 1.2 seconds" in result.reason
    assert result.outcome == "setup" and "Ready to accept connections" in result.log
    assert not running(str(port))


def test_tests_that_lose_their_service_give_no_verdict(bench, port):
    result = bench.build(
        "sleep 2; false", services=(Service(port, f"timeout 1 {redis(port).run}"),)
    )
    assert result.outcome == "setup" and "during the build" in result.reason


def test_services_stop_at_a_limit_and_when_the_build_is_cancelled(anywhere, port):
    services = (redis(port),)
    assert anywhere.build("sleep 60", services=services, timeout_minutes=0.04).outcome == "limit"
    assert not running(str(port))
    plan = anywhere.plan("sleep 60", services=services)
    with pytest.raises(Cancelled):
        anywhere.builder.build(anywhere.commit({"a": ""}), plan, lambda: bool(running(str(port))))
    assert not running(str(port))


def test_a_service_has_no_more_network_than_the_build(confined, port):
    with socket.create_server(("127.0.0.1", 0)) as ours:
        reach = f"import socket; socket.create_connection({ours.getsockname()}, 2)"
        look = f'python3 -c "{reach}" 2>&1 | tail -1 || true; grep -c : /proc/net/dev'
        service = Service(port, f"({look}) > /tmp/seen; {redis(port).run}")
        seen = confined.output(f"cat /tmp/seen; {look}", services=(service,)).split("\n")
    assert seen[:2] == seen[2:] and "refused" in seen[0]
    assert seen == confined.output(look).split("\n") * 2


def test_two_builds_at_once_have_a_service_each(anywhere, port):
    source, results = anywhere.commit({"a": ""}), []
    plan = anywhere.plan(f"redis-cli -p {port} incr n; sleep 0.5", services=(redis(port),))
    build = lambda: results.append(anywhere.builder.build(source, plan, never))  # noqa: E731
    threads = [threading.Thread(target=build) for _ in range(2)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert [result.log.strip() for result in results] == ["1", "1"]


def test_without_a_sandbox_the_machines_own_server_is_never_used(bench):
    bench.sandbox = "none"
    bench.configure()
    with socket.create_server(("127.0.0.1", 0)) as ours:
        result = bench.build("true", services=(redis(ours.getsockname()[1]),))
    assert result.outcome == "setup" and "address already in use" in result.reason


def test_an_image_needs_the_container_sandbox_unless_there_is_a_command_too(bench, port):
    result = bench.build("true", services=(Service(port, image="redis:7"),))
    assert result.outcome == "setup" and "give it `run:`" in result.reason
    assert bench.build("true", services=(Service(port, redis(port).run, "redis:7"),)).green


def test_variables_reach_setup_the_build_and_a_service(anywhere, port):
    service = Service(port, f'echo "$A $B" > served; {redis(port).run}', env=(("B", "own"),))
    fields = {"setup": ('echo "$A" > made',), "services": (service,)}
    for value in ("it's $(one)", "two"):
        said = anywhere.output(
            'cat made served; echo "$B"', env=(("A", value), ("B", "b")), **fields
        )
        assert said.split("\n") == [value, f"{value} own", "b"]


def test_an_agents_commands_get_fresh_services(bench, port):
    service = Service(port, f"mkdir /tmp/data && {redis(port, '--dir /tmp/data').run}")
    plan = bench.plan("true", services=(service,))
    with bench.builder.workspace(bench.commit({"a": ""}), plan, never) as space:
        for _ in range(2):
            ran = space.run(f"redis-cli -p {port} incr n", seconds=30, with_services=True)
            assert ran.output == "1\n"


TABLE = "psql -h localhost -U postgres -Atc 'create table t (n int); select 42'"
INITDB = "initdb -D /tmp/db -U postgres -A trust --no-sync"


@pytest.mark.deploy
@pytest.mark.parametrize(
    ("run", "database"),
    [
        (f"{INITDB} && postgres -D /tmp/db", "postgres"),
        (f"{INITDB} && pg_ctl -D /tmp/db start && sleep 1 && createdb -U postgres shop", "shop"),
    ],
)
def test_postgresql_as_a_command(bench, run, database):
    for _ in range(2):
        said = bench.output(f"{TABLE} {database}", services=(Service(5432, run),))
        assert said.endswith("42")
        assert not running("/tmp/db")


@pytest.mark.deploy
@pytest.mark.parametrize("confined", ["container"], indirect=True)
def test_postgresql_and_redis_as_images(confined):
    image = os.environ["MIKADO_TEST_SERVICE_IMAGE"]
    services = (
        Service(5432, image=image, env=(("SERVER", "postgres"),)),
        Service(6379, image=image, env=(("SERVER", "redis"),)),
    )
    confined.image = image
    for _ in range(2):
        said = confined.output(
            f"{TABLE}; redis-cli incr n; grep -c : /proc/net/dev", services=services
        )
        assert said.split("\n")[-3:] == ["42", "1", "1"]
    result = confined.build("true", services=(*services, Service(1, image=image)))
    assert result.outcome == "setup" and "Set SERVER" in result.log
    confined.configure(allowed_images=[confined.image])
    refused = confined.build("true", services=(Service(1, image="other"),))
    assert "does not run the image `other`" in refused.reason
    assert not docker.from_env().containers.list(all=True, filters={"label": "mikado.slot"})
