import pytest

from tests.support.stage import staged


@pytest.fixture(scope="session")
def shared_stage(tmp_path_factory):
    with staged(tmp_path_factory.mktemp("stage")) as stage:
        yield stage


@pytest.fixture
def stage(shared_stage):
    """One bot serves all these tests, each in a repository of its own."""
    yield from shared_stage.lend()


@pytest.fixture
def pr(stage):
    return stage.open()
