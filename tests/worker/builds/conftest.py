import os

import pytest

from tests.worker.builds.bench import Bench

CONTAINER = pytest.param("container", marks=pytest.mark.deploy)


@pytest.fixture(autouse=True)
def _plain_worker(request, monkeypatch, tmp_path):
    for name in [name for name in os.environ if name.startswith("MIKADO_")]:
        if not name.startswith("MIKADO_TEST_"):
            monkeypatch.delenv(name)
    if request.node.get_closest_marker("deploy"):
        missing = {"DOCKER_HOST", "MIKADO_TEST_IMAGE"} - os.environ.keys()
        assert not missing, f"set {missing}: an engine for tests, and an image with python3"
    else:
        monkeypatch.setenv("DOCKER_HOST", f"unix://{tmp_path}/no-engine")


@pytest.fixture
def bench(tmp_path):
    return Bench(tmp_path, "bubblewrap")


@pytest.fixture(params=["bubblewrap", CONTAINER])
def confined(request, tmp_path):
    return Bench(tmp_path, request.param)


@pytest.fixture(params=["bubblewrap", "none", CONTAINER])
def anywhere(request, tmp_path):
    return Bench(tmp_path, request.param)
