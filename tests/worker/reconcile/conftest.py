import pytest

from tests.support.stage import staged


@pytest.fixture(scope="session")
def shared_stage(tmp_path_factory):
    with staged(tmp_path_factory.mktemp("stage")) as stage:
        yield stage


@pytest.fixture
def stage(shared_stage):
    """One bot serves all these tests, each in a repository of its own."""
    before = len(shared_stage.logs)
    yield shared_stage
    shared_stage.github.faults.clear()
    logged = shared_stage.logs[before:]
    print(logged)
    shared_stage.close_scenes()
    assert "Traceback" not in logged


@pytest.fixture
def pr(stage):
    return stage.open()
