import pytest

from tests.support.desk import Desk


@pytest.fixture
def exploring(tmp_path):
    desk = Desk(tmp_path)
    with desk.world.git:
        yield desk


@pytest.fixture
def desk(exploring):
    exploring.say("level 1")
    return exploring


@pytest.fixture
def unstarted(tmp_path):
    desk = Desk(tmp_path, started=False)
    with desk.world.git:
        yield desk
