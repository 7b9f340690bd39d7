from tests.support import shop


def test_a_red_attempt_becomes_nodes_a_revert_and_a_graph_commit(pr):
    pr.started()
    root = pr.head
    attempt = pr.push(shop.USE_PAYMENTS | {"shop/scratch.py": ""})
    pr.expect("nodes", "1. Create", f"/blob/{attempt}/shop/orders.py#L1", "the only true leaf")
    red = pr.check("build")
    assert red.conclusion == "failure"
    assert [(note["path"], note["start_line"]) for note in red.annotations] == [
        ("shop/orders.py", 1)
    ]
    pr.refused("level 1", "red attempt is pending")
    pr.refused("approve 2", "no node 2")

    pr.say("ok", "reply", "saved", "N1")
    assert pr.log()[-2:] == [
        "revert: attempt at goal",
        "mikado-graph: goal requires N1 in shop/orders.py:1",
    ]
    assert pr.is_saved(attempt)
    assert "shop/scratch.py" not in pr.files()
    node = pr.graph.nodes["N1"]
    assert root.startswith(node.discovered_by)
    assert "No module named 'shop.payments'" in node.error
    assert pr.check("graph").conclusion == pr.check("build").conclusion == "success"


def test_the_node_comes_from_trailer_prefix_or_try_and_else_is_asked_for(pr):
    pr.with_nodes("alpha", "beta")
    pr.push(shop.needing("gamma"))
    pr.expect("problem", "Which node", "N1", "N2")
    pr.refused("approve", "no proposal")
    pr.refused("try N7", "no node", "N1")
    pr.say("try {n2}", "nodes", "attempt at **N2**", "as you said")
    pr.push(shop.needing("delta"), "N1: more")
    pr.expect("nodes", "attempt at **N1**", "as its subject says")
    pr.push(shop.NOTES, "Even more\n\nMikado-Node: N2")
    pr.expect("nodes", "attempt at **N2**", "as its trailer says")
    pr.say("/mikado try N1\n/mikado approve 2")
    assert pr.graph.nodes["N1"].children == ("N3",)
    assert "gamma" in pr.graph.nodes["N3"].title


def test_a_known_cause_becomes_an_edge_then_nothing_new_then_gate_three(pr):
    pr.with_nodes("alpha", "beta")
    pr.push(shop.needing("alpha") | shop.module("beta"), "N2: try")
    pr.expect("nodes", "**N2** requires **N1**")
    pr.say("approve")
    assert pr.graph.nodes["N2"].requires == ("N1",)
    pr.push(shop.needing("alpha") | shop.module("beta"), "N2: again")
    pr.expect("nodes", "nothing new")
    pr.say("approve")
    assert pr.log()[-1] == "revert: attempt at N2"

    pr.push(shop.module("alpha"))
    pr.expect("green", "attempt at **N1**", "/mikado level", "/mikado approve")
    pr.say("approve", "level", "```mermaid", "**N1**")
    pr.refused("approve", "needs a level")
    assert "shop/alpha.py" not in pr.files()


def test_a_cycle_is_answered_with_parallel_change(pr):
    pr.with_nodes("alpha", "beta")
    pr.say("link N2 requires N1")
    pr.push(shop.needing("beta"), "N1: try")
    pr.expect("nodes", "parallel change", "expand", "contract")
    pr.say("approve")
    assert pr.graph.valid
    assert pr.graph.nodes["N1"].requires == ()
    assert pr.graph.nodes["N3"].requires == ("N2",)


def test_a_syntax_error_is_no_node(pr):
    pr.started().push(shop.SYNTAX_ERROR)
    pr.expect("problem", "syntax error", "more errors may be hidden")
    pr.refused("approve", "no proposal")
    pr.push(shop.USE_PAYMENTS)
    pr.expect("nodes", "payments")


def test_a_rejected_attempt_stays_until_it_is_discarded(pr):
    pr.at_gate_two()
    attempt = pr.head
    pr.say("reject not like this", "reply", "stays on the branch")
    pr.refused("approve", "rejected")
    pr.say("retry", "nodes")
    pr.say("discard", "reply", "No node")
    assert pr.is_saved(attempt)
    assert list(pr.graph.nodes) == ["goal"]
    assert pr.read("shop/orders.py") == shop.ORDERS
    pr.refused("discard", "No attempt")


def test_an_attempt_reverted_by_hand_is_over(pr):
    pr.at_gate_two()
    pr.push({"shop/orders.py": shop.ORDERS}, "Never mind")
    assert pr.check("build").conclusion == "success"
    pr.refused("approve", "Nothing is waiting")


def test_level_keeps_a_green_attempt_and_names_what_was_never_tried(pr):
    pr.with_nodes("alpha", "beta")
    pr.push(shop.module("alpha") | {"tests/test_orders.py": "import unittest\n"}, "N1: add it")
    pr.expect("green", "Fewer tests ran")
    pr.say("level 1", "problem", "Never tried: **N2**", "Fewer tests ran")
    pr.ticked("N1")
    assert "shop/alpha.py" in pr.files()


def test_an_attempt_that_breaks_the_graph_can_be_discarded(pr):
    pr.with_nodes("alpha")
    path = pr.graph_path
    sound = pr.read(path)
    pr.push({path: sound.replace("[ ] {N1}", "[?] {N1}")} | shop.NOTES)
    pr.expect("problem", "graph is invalid", f"{path}#L")
    assert pr.check("graph").conclusion == "failure"
    pr.say("discard")
    assert pr.read(path) == sound
