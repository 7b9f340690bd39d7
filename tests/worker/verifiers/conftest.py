import pytest

from tests.support.stage import staged


@pytest.fixture(scope="session")
def stage_without_sandbox(tmp_path_factory):
    with staged(tmp_path_factory.mktemp("ci"), sandbox="off") as stage:
        yield stage


@pytest.fixture
def stage(stage_without_sandbox):
    """One bot that runs no builds serves these tests, each in a repository of its own."""
    yield from stage_without_sandbox.lend()
