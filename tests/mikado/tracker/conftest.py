import pytest

from tests.support.office import Office


@pytest.fixture
def empty(tmp_path):
    office = Office(tmp_path)
    with office.git:
        yield office


@pytest.fixture
def office(empty):
    """A home with N1, N2 and N3 open, for Alpha, Beta and Gamma, and no attempts at them."""
    empty.merge(empty.begin("Alpha", "Beta", "Gamma"))
    return empty


@pytest.fixture
def explored(empty):
    """Each has a green attempt saved."""
    empty.merge(empty.begin("Alpha", "Beta", "Gamma", attempts=True))
    return empty
