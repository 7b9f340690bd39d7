import pytest

from tests.worker.runtime.rig import lent, rigged


@pytest.fixture(scope="package")
def shared_embedded(tmp_path_factory):
    with rigged(tmp_path_factory.mktemp("embedded"), sweep_seconds=2) as rig:
        yield rig


@pytest.fixture
def embedded(shared_embedded):
    """One `serve` with two build slots."""
    yield from lent(shared_embedded)
