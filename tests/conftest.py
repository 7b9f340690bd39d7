import pytest

from tests.support.clone import Clone

pytest.register_assert_rewrite("tests.support.scene", "tests.support.stage")


@pytest.fixture
def clone(tmp_path):
    return Clone(tmp_path / "clone")
