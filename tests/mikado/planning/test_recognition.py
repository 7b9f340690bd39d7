"""A node that the graph already has is known again, whoever worded it."""

import pytest

from tests.mikado.planning.samples import Workshop, attempted, titles

TOO_FEW = "TS2554: Expected 3 arguments, but got 2."


@pytest.mark.parametrize(
    ("title", "error", "matching"),
    [
        ("Create IdSource interface with next", "anticipated", [0]),
        ("Add an ids parameter to the Desk constructor", "anticipated", [1]),
        ("Wire it up", f"src/mailbox.ts:80: {TOO_FEW} (calling Desk)", [2]),
        ("Pass stub ids to Desk in the tests", "anticipated", [3]),
        (
            "Add ids to Desk",
            "src/desk.ts:9: TS2339: Property 'ids' does not exist on type 'Desk'.",
            [],
        ),
        ("Let Desk accept a clock", f"src/mailbox.ts:8: {TOO_FEW} (expand: Desk clock=)", []),
    ],
)
def test_a_step_is_recognised_in_what_people_or_the_first_release_wrote(
    tmp_path, title, error, matching
):
    workshop, attempt = attempted(tmp_path, "ts-inject-ids")
    nodes = workshop.plan(attempt["log"]).nodes
    assert [at for at, node in enumerate(nodes) if node.matches(title, error)] == matching


def test_wiring_in_an_unfinished_adapter_finds_the_port_and_the_parameter_again(tmp_path):
    root = 'import { Till } from "./till";\nexport const till = new Till(1);\n'
    workshop = Workshop(tmp_path, {"till.ts": "export class Till {}\n", "root.ts": root})
    wired = 'import { CardPayments } from "./card";\n' + root.replace("1", "1, new CardPayments()")
    adapter = (
        'import { Payments } from "./payments";\n'
        "export class CardPayments implements Payments {\n  pay() { throw new Declined(); }\n}\n"
    )
    planned = workshop.write({"root.ts": wired, "card.ts": adapter}).plan(
        "card.ts(1,26): error TS2307: Cannot find module './payments'.\n"
        "card.ts(3,21): error TS2304: Cannot find name 'Declined'.\n"
        "root.ts(3,33): error TS2554: Expected 1 arguments, but got 2.\n"
    )

    port, _, parameter, sketch = planned.nodes
    assert titles(planned)[1::2] == ["Create Declined", "Create CardPayments"]
    assert planned.requirements(sketch) == [0, 1]
    assert port.matches("A port", "till.ts:1: TS2307: Cannot find module './payments'.")
    assert parameter.matches("Make room", f"root.ts:2: {TOO_FEW} (expand: Till payments=)")
