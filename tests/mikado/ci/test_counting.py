import random
from fnmatch import fnmatchcase

import pytest

from mikado.ci.counting import matches


@pytest.mark.parametrize(
    ("name", "pattern", "fits"),
    [
        ("test (3.12, macos)", "test", True),
        ("test-e2e", "test", False),
        ("lint / ruff", "lint*", True),
        ("build [arm]", "build [arm]", True),
        ("build a", "build [arm]", False),
        ("a" * 299 + "b", "*a" * 100 + "c", False),
    ],
)
def test_a_pattern_knows_stars_and_matrices_and_nothing_else(name, pattern, fits):
    assert matches(name, [pattern]) == fits


def test_a_star_is_any_text():
    chance = random.Random(1)
    for _ in range(3000):
        name, pattern = ("".join(chance.choices(of, k=chance.randrange(7))) for of in ("ab", "ab*"))
        assert matches(name, [pattern]) == fnmatchcase(name, pattern), (name, pattern)
