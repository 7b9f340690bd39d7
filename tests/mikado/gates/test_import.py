PLAN = "plan.md=Notes\n- [ ] Extract a port for @grace\n  - [x] Cover the mailer"


def test_a_plan_becomes_nodes_in_one_commit(desk):
    desk.work("Write the plan", PLAN)
    before = desk.subjects
    assert desk.say("import ./plan.md") == ["imported"]
    assert desk.subjects == [*before, "mikado-graph: import 2 nodes"]
    port, tests = desk.graph.nodes["N3"], desk.graph.nodes["N4"]
    assert (port.parent, port.done, tests.parent, tests.done) == ("goal", False, "N3", True)
    assert port.error == "anticipated by ada, in plan.md"
    assert desk.world.git.resolve(port.discovered_by)
    assert "2 nodes from `plan.md`, 1 of them ticked" in desk.said[-1]
    assert "- Line 1, `plan.md=Notes`: left out" in desk.said[-1]

    desk.say("import plan.md")
    assert len(desk.subjects) == len(before) + 1
    assert "had 2 items already" in desk.said[-1]


def test_what_cannot_be_imported_changes_nothing(desk):
    desk.work("Draw the plan", "plan.md=\ngraph TD\nA --> B")
    head = desk.world.head
    for path, reason in {"plan.md": "Which way", "../x": "no such file", "": "no plan"}.items():
        assert desk.say(f"import {path}") == ["not_imported"]
        assert reason in desk.said[-1]
    assert desk.world.head == head


def test_an_import_waits_for_a_pending_proposal(exploring):
    exploring.work("N1: Try it", "needs/Gamma", PLAN)
    assert exploring.say("import plan.md") == ["attempt_pending"]
