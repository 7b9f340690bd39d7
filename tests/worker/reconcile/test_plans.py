"""A proposal is a plan that works: its nodes land green in order, and then so does the goal."""

from typing import NamedTuple

import psutil
import pytest

PRICES = """\
RATE = 2


def tax(amount):
    return amount * RATE // 100


# Prices are whole cents.
def total(amount):
    return amount + tax(amount)
"""
TILL = """\
from abc import ABC, abstractmethod

from shop.prices import total


class Printer(ABC):
    @abstractmethod
    def show(self, text): ...


class Screen(Printer):
    def show(self, text):
        return text


class Till:
    def __init__(self, printer):
        self.printer = printer

    def ring(self, amount):
        return self.printer.show(total(amount))
"""
COUNTER = """\
from shop import prices
from shop.till import Screen, Till


def open_till():
    return Till(Screen())


def sign():
    return f"{prices.RATE}% tax: {prices.tax(100):d}"
"""
TESTS = """\
import unittest

from shop.counter import open_till, sign
from shop.till import Screen, Till


class TillTest(unittest.TestCase):
    def test_ring(self):
        self.assertEqual(Till(Screen()).ring(100), 102)

    def test_counter(self):
        self.assertEqual(open_till().ring(50), 51)

    def test_sign(self):
        self.assertEqual(sign(), "2% tax: 2")
"""
FILES = {
    ".github/mikado.yml": (
        "setup: []\nbuild: PYTHONPATH=$(cat requirements.txt) python3 -BS -m unittest\n"
    ),
    "requirements.txt": "",
    "wheels/coins/coins.py": "def whole(amount):\n    return amount\n",
    "shop/prices.py": PRICES,
    "shop/till.py": TILL,
    "shop/counter.py": COUNTER,
    "tests/test_till.py": TESTS,
}
TAX = "def tax(amount):\n    return amount * RATE // 100\n"


class Row(NamedTuple):
    """Each edit is a file, some text in it, and what replaces that."""

    attempt: list[tuple[str, str, str]]
    nodes: dict[str, list[tuple[str, str, str]]]
    # A step that rewrites the attempt's own lines conflicts with it, and people resolve conflicts.
    conflicts: bool = False


def edit(module, *pairs):
    path = module if "." in module else f"shop/{module}.py"
    return [(path, old, new) for old, new in zip(pairs[::2], pairs[1::2], strict=True)]


CLOCK = "from shop.clock import Clock\n"
ROWS = {
    "adds a parameter": Row(
        edit("till", "from shop", f"{CLOCK}from shop", "printer):", "printer, clock: Clock):"),
        {
            "Create Clock in shop.clock": edit("clock", "", "class Clock: ...\n"),
            "Let Till accept an optional clock": edit("till", "printer):", "printer, clock=None):"),
            "Pass clock to Till in shop/counter.py": edit(
                "counter", "from shop.", f"{CLOCK}from shop.", "Screen()", "Screen(), Clock()"
            ),
            "Pass clock to Till in tests": edit(
                "tests/test_till.py", "from", f"{CLOCK}from", "Screen()", "Screen(), Clock()"
            ),
        },
        conflicts=True,
    ),
    "renames": Row(
        edit("prices", "def total", "def gross"),
        {
            "Add gross beside total": edit(
                "prices", "RATE = 2\n", "RATE = 2\ngross = lambda amount: total(amount)\n"
            ),
            "Replace total with gross in shop/till.py": edit("till", *("total", "gross") * 2),
        },
    ),
    "moves": Row(
        edit("prices", "RATE = 2\n", "from shop import taxes\n\nRATE = 2\n", TAX, "")
        + edit("prices", "+ tax(", "+ taxes.tax(")
        + edit("taxes", "", TAX.replace("RATE", "2")),
        {
            "Move tax to shop.taxes, re-exported from shop.prices": edit(
                "prices", TAX, "from shop.taxes import tax\n"
            )
            + edit("taxes", "", TAX.replace("RATE", "2")),
            "Import tax from shop.taxes in shop/counter.py": edit(
                "counter", "import prices", "import prices, taxes", "prices.tax", "taxes.tax"
            ),
        },
        conflicts=True,
    ),
    "changes a result": Row(
        edit("prices", "amount + tax(amount)", "amount + tax(amount), 'EUR'"),
        {
            "Add a variant of total that returns a tuple of 2": edit(
                "prices",
                TAX,
                f"{TAX}\n\ndef priced(amount):\n    return amount + tax(amount), 'EUR'\n",
            ),
            "Switch shop/till.py to the variant of total that returns a tuple of 2": edit(
                "till", "import total", "import priced", "total(amount)", "priced(amount)[0]"
            ),
        },
    ),
    "adds a member to an interface": Row(
        edit("till", "text): ...\n", "text): ...\n\n    @abstractmethod\n    def cut(self): ...\n"),
        {
            "Implement cut in Screen": edit(
                "till", "return text\n", "return text\n\n    def cut(self):\n        pass\n"
            )
        },
    ),
    "imports a library": Row(
        edit("prices", "RATE = 2", "import coins\n\nRATE = coins.whole(2)"),
        {"Add coins to the dependencies": edit("requirements.txt", "", "wheels/coins\n")},
    ),
    "deletes a global": Row(
        edit("prices", "RATE = 2\n", "", "* RATE", "* 2"),
        {
            "Stop using RATE in shop/counter.py": edit(
                "counter", "{prices.RATE}", "{prices.tax(100)}"
            )
        },
    ),
    "removes the last use of a field": Row(
        edit("till", "self.printer.show", "self.display.show")
        + edit("counter", "from", '"""The front of the shop."""\nfrom'),
        {
            "Add display to Till": edit(
                "till", "class Till:\n", "class Till:\n    display = Screen()\n\n"
            ),
            "Remove printer from Till, with any last use of it": edit(
                "till", "self.printer = printer", "pass", "self.printer.", "self.display."
            ),
        },
    ),
    "changes behaviour": Row(
        edit("counter", "% tax:", " per cent tax:"),
        {
            "Keep test_sign passing after the change to sign": edit(
                "tests/test_till.py", 'assertEqual(sign(), "2% tax: 2")', 'assertIn("x: 2", sign())'
            )
        },
    ),
}


def edited(pr, edits):
    files = {}
    for path, old, new in edits:
        text = files.get(path) or (pr.read(path) if old else "")
        assert old in text
        files[path] = text.replace(old, new, 1)
    return files


@pytest.mark.parametrize(
    "row",
    [
        pytest.param(row, id=name, marks=[pytest.mark.slow] * (name != "renames"))
        for name, row in ROWS.items()
    ],
)
def test_the_nodes_land_green_in_order_and_then_the_goal(stage, row):
    pr = stage.open(FILES).started()
    attempt = pr.push(edited(pr, row.attempt))
    pr.expect("nodes")
    pr.say("/mikado approve\n/mikado level 1")
    nodes = [node for node in pr.graph.nodes.values() if node.id != "goal"]
    assert [node.title for node in nodes] == list(row.nodes)

    for node in nodes:
        pr.push(edited(pr, row.nodes[node.title]), f"{node.id}: {node.title}")
        pr.ticked(node.id)

    if row.conflicts:
        pr.refused("replay goal", "conflicts")
        pr.clone.pull()
        pr.clone.git("cherry-pick", "--no-commit", "--strategy-option=theirs", attempt)
        pr.push({}, "goal: the attempt again")
        pr.expect("finished")
    else:
        pr.say("replay goal", "finished")
    assert "goal" in pr.graph.done


def test_a_reworded_step_is_recognised_and_the_bot_holds_no_grammar(stage):
    row = ROWS["renames"]
    pr = stage.open(FILES).started()
    pr.push(edited(pr, row.attempt))
    pr.expect("nodes", "You renamed `total` to `gross`.", "shop/till.py:3", "requires **1**")
    pr.say("/mikado approve\n/mikado rename N1 Offer both names", "reply")
    assert pr.graph.nodes["N2"].requires == ("N1",)

    pr.push(edited(pr, row.nodes["Replace total with gross in shop/till.py"]), "N2: too early")

    pr.expect("nodes", "**nothing new**", "**N1**")
    for process in stage.launcher.processes:
        loaded = [mapped.path for mapped in psutil.Process(process.pid).memory_maps()]
        assert loaded and not [path for path in loaded if "tree_sitter" in path]


MOVED_FILE = {"shop/prices.py": None, "shop/money/__init__.py": "", "shop/money/prices.py": PRICES}


@pytest.mark.parametrize(
    "attempt",
    [
        pytest.param({"shop/prices.py": PRICES.replace("def tax", "def levy")}, id="rename"),
        pytest.param(MOVED_FILE, id="move", marks=pytest.mark.slow),
    ],
)
def test_exact_steps_need_only_an_approval_and_a_level(stage, attempt):
    pr = stage.open(FILES).started()
    pr.push(attempt)
    pr.expect("nodes")
    pr.say("approve")
    titles = [pr.graph.nodes[node].title for node in ("N1", "N2", "goal")]

    pr.say("level 3")

    pr.expect("finished")
    assert pr.log()[-3:] == titles
    code = [pr.read(path) for path in pr.files() if path.endswith(".py")]
    assert not [text for text in code if "mikado: until" in text]
    assert ("shop/prices.py" in pr.files()) == (attempt is not MOVED_FILE)


@pytest.mark.slow
def test_a_derived_step_that_is_red_goes_to_people_and_lands_nothing(stage):
    by_name = COUNTER.replace("prices.tax(100)", "prices.__dict__['tax'].__name__ == 'tax' and 2")
    pr = stage.open(FILES | {"shop/counter.py": by_name}).started()
    pr.push({"shop/prices.py": PRICES.replace("def tax", "def levy")})
    pr.expect("nodes")
    pr.say("approve")
    head = pr.head

    pr.say("level 3")
    pr.expect("problem", "Over to you")

    assert pr.head == head
