"""What is particular to the container sandbox. Its isolation is tested with bubblewrap's."""

import os
import socket
import sys
import sysconfig
from pathlib import Path

import docker
import pytest

from tests.worker.builds.bench import Bench

IN_A_CONTAINER = """
from pathlib import Path
from tests.worker.builds.bench import Bench
from worker.runtime import logs
logs.configure("warning")
bench = Bench(Path("/volume/nested"), "container")
print(bench.builder.self_test(), bench.output("cat README made", setup=("echo made > made",)))
"""


@pytest.fixture
def containers(tmp_path):
    return Bench(tmp_path, "container")


def test_without_an_engine_nothing_is_built(bench):
    bench.configure(sandbox="container")
    assert "DOCKER_HOST" in bench.builder.self_test()
    assert bench.build("true").outcome == "unavailable"
    bench.builder.evict()


@pytest.mark.deploy
def test_the_operator_can_restrict_images(containers):
    name = containers.image.rpartition(":")[0]
    containers.configure(allowed_images=f"other/*,{name}:*")
    assert containers.build("true").green
    for image in (f"{name}-else:1", f"{name}:1/x"):
        refused = containers.build("true", image=image)
        assert refused.outcome == "setup"
        assert "MIKADO_ALLOWED_IMAGES" in refused.reason


@pytest.mark.deploy
def test_a_tag_that_moves_is_a_new_toolchain(containers):
    client, name = docker.from_env(), "localhost/mikado-test-moving"
    client.images.get(containers.image).tag(name)
    first = containers.build("true", image=name)
    assert first.toolchain == containers.builder.toolchain(name)
    changed = client.containers.create(containers.image, ["true"], network_mode="none")
    changed.commit(name, "latest")
    changed.remove()
    try:
        assert containers.builder.toolchains() == {containers.build("true", image=name).toolchain}
        assert containers.builder.toolchain(name) != first.toolchain
    finally:
        client.images.remove(name)


@pytest.mark.deploy
def test_a_registry_that_is_down_gives_no_verdict(containers):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        result = containers.build("true", image=f"127.0.0.1:{closed.getsockname()[1]}/absent:1")
    assert result.outcome == "unavailable"
    assert "could not be pulled" in result.reason


@pytest.mark.deploy
def test_the_self_test_notices_a_wrong_host_path(containers, tmp_path):
    containers.configure(host_data_dir=tmp_path / "elsewhere")
    assert "MIKADO_HOST_DATA_DIR" in containers.builder.self_test()


@pytest.mark.deploy
def test_a_build_has_limits_and_no_socket_and_leaves_no_container(containers):
    containers.configure(build_memory_mb=128, build_cpus=0.5, build_processes=50)
    client, seen = docker.from_env(), {}

    def inspect():
        for container in client.containers.list(
            filters={"label": "mikado.slot"}, ignore_removed=True
        ):
            if str(containers.folder) in str(container.attrs["Mounts"]):
                seen.update(container.attrs)
        return False

    assert containers.builder.build(
        containers.commit({"a": ""}), containers.plan("sleep 2"), inspect
    ).green
    limits = seen["HostConfig"]
    assert (limits["Memory"], limits["PidsLimit"], limits["NanoCpus"]) == (128 << 20, 50, 5 * 10**8)
    assert all(mount["Source"].startswith(str(containers.folder)) for mount in seen["Mounts"])
    assert not client.containers.list(all=True, filters={"id": seen["Id"]})


@pytest.mark.deploy
def test_a_worker_in_a_container_builds_from_a_volume(containers):
    """The worker's container borrows this machine's /usr and Python, so it needs no image."""
    client = docker.from_env()
    project, packages = Path(__file__).parents[3], sysconfig.get_path("purelib")
    borrowed = {"/usr", sys.base_prefix, packages, str(project)}
    volume = client.volumes.create()
    worker = client.containers.create(
        containers.image,
        [os.path.realpath(sys.executable), "-c", IN_A_CONTAINER],
        environment={
            "DOCKER_HOST": "unix:///engine.sock",
            "MIKADO_TEST_IMAGE": containers.image,
            "PYTHONPATH": f"{project}:{packages}",
        },
        volumes=[
            f"{volume.name}:/volume",
            f"{os.environ['DOCKER_HOST'].removeprefix('unix://')}:/engine.sock",
            *(f"{folder}:{folder}:ro" for folder in borrowed),
        ],
        network_mode="none",
    )
    try:
        worker.start()
        worker.wait()
        assert worker.logs().decode().split() == ["None", "hello", "made"]
    finally:
        worker.remove(force=True)
        volume.remove()
