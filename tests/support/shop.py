"""A tiny project to refactor, and changes to it whose builds are known."""

CONFIG = "build: python3 -B -S -m unittest -q\n"

ORDERS = """\
class Orders:
    def __init__(self):
        self.placed = []

    def place(self, amount):
        self.placed.append(amount)
        return amount
"""
TESTS = """\
import unittest

from shop.orders import Orders


class OrdersTest(unittest.TestCase):
    def test_place(self):
        self.assertEqual(Orders().place(3), 3)
"""
FILES = {
    ".github/mikado.yml": CONFIG,
    "README.md": "A shop\n",
    "shop/__init__.py": "",
    "shop/orders.py": ORDERS,
    "tests/__init__.py": "",
    "tests/test_orders.py": TESTS,
}

GOAL = "Orders can be placed without knowing who takes the payment"

# The goal needs shop.payments, which needs shop.ledger.
USE_PAYMENTS = {
    "shop/orders.py": "from shop.payments import charge\n\n\n"
    + ORDERS.replace("return amount", "return charge(amount)")
}
PAYMENTS = {"shop/payments.py": "def charge(amount):\n    return amount\n"}
PAYMENTS_ON_LEDGER = {
    "shop/payments.py": "from shop.ledger import book\n\n\ndef charge(amount):\n"
    "    return book(amount)\n",
    "tests/test_payments.py": "import unittest\n\nfrom shop.payments import charge\n\n\n"
    "class PaymentsTest(unittest.TestCase):\n    def test_charge(self):\n"
    "        self.assertEqual(charge(2), 2)\n",
}
LEDGER = {"shop/ledger.py": "def book(amount):\n    return amount\n"}
SYNTAX_ERROR = {"shop/orders.py": ORDERS + "\n    def broken(:\n"}
NOTES = {"NOTES.md": "Unrelated\n"}


def needing(*modules):
    """A change whose only faults are that these modules are missing."""
    return {f"tests/test_uses_{name}.py": f"import shop.{name}\n" for name in modules}


def module(name):
    return {f"shop/{name}.py": f"NAME = {name!r}\n"}
