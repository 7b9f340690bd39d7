"""How soon a red build is told, beside the time of the same suite's green one."""

from collections.abc import Iterator

from benchmarks.measuring import bot, median_of, timed
from tests.support.scene import Scene

WIDTH = "def wrap(text):\n    return text[: WIDTH or 80]\n\n\nWIDTH = None\n"
CASES = """\
import pytest

from shop import text


@pytest.mark.parametrize("number", range(1000))
def test_wrap(number):
    assert len({text.wrap(str(n)) for n in range(10_000)}) > number
"""
ORDERS = "def place(amount):\n    return amount\n"
LONG = """\
import time

import pytest

from shop.orders import place


@pytest.mark.parametrize("number", range(59))
def test_something_else(number):
    time.sleep(1)


def test_place():
    time.sleep(1)
    assert place(3) == 3
"""
# No configuration, so the commands are inferred.
PROJECT = {".github/mikado.yml": None, "pytest.ini": "[pytest]\n"}


def told(pr: Scene, files: dict[str, str], kind: str, message: str = "Work") -> float:
    pr.commit(files, message)
    return timed(lambda: (pr.clone.push(), pr.expect(kind)))


def many_failures(stage) -> str:
    pr = stage.open(PROJECT | {"shop/text.py": WIDTH, "tests/test_orders.py": CASES}).started()
    numbers = iter(range(6))

    def pushed(source: str, kind: str) -> float:
        took = told(pr, {"shop/text.py": f"{source}# {next(numbers)}\n"}, kind)
        pr.say("discard")
        return took

    green = median_of(3, lambda: pushed(WIDTH, "green"))
    red = median_of(3, lambda: pushed(WIDTH.replace("WIDTH = None", ""), "nodes"))
    return f"{red:.1f} s = {red / green:.2f} times the green {green:.1f} s"


def false_leaf(stage) -> str:
    def using(name: str) -> dict[str, str]:
        return {"shop/orders.py": ORDERS.replace("return amount", f"return {name}(amount)")}

    pr = stage.open(PROJECT | {"shop/orders.py": ORDERS, "tests/test_orders.py": LONG})
    pr.patience = 300
    whole = told(pr.started(), using("charge"), "nodes")
    pr.say("approve")
    pr.say("level 1")
    early = told(pr, using("book"), "nodes", "N1: charge")
    return f"{early:.1f} s = {early / whole:.2f} of the whole {whole:.1f} s"


def run() -> Iterator[tuple[str, str]]:
    with bot() as stage:
        yield "Gate 2 for 1,000 failures with one cause", many_failures(stage)
        yield "A false leaf in a suite of a minute", false_leaf(stage)
