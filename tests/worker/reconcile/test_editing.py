from tests.support import shop


def shape(graph):
    return {node.id: (node.parent, set(node.requires)) for node in graph.nodes.values()}


def test_edits_change_a_pending_proposal_by_its_numbers(pr):
    pr.started().push(shop.needing("alpha", "beta", "gamma"))
    pr.expect("nodes", "3 new nodes")
    head = pr.head
    pr.say(
        "/mikado rename 1 Create the first module\n/mikado drop 2\n"
        "/mikado add Keep retries under control\n/mikado link 4 requires 3",
        "nodes",
        "1. Create the first module",
        "4. Keep retries under control",
    )
    pr.refused("link 3 requires 4", "cycle")
    assert pr.head == head
    pr.say("/mikado move 1 under 3\n/mikado approve")
    assert shape(pr.graph) == {
        "goal": (None, set()),
        "N2": ("goal", set()),
        "N1": ("N2", set()),
        "N3": ("goal", {"N2"}),
    }
    assert pr.graph.nodes["N3"].error == "anticipated by maintainer"


def test_an_eight_node_graph_is_reachable_by_comments_alone(pr):
    pr.started()
    under = ["goal", "goal", "N1", "N1", "N3", "N1", "N4", "N7"]
    requires = {2: [1], 3: [5], 4: [3, 5, 7], 6: [3, 5], 7: [5, 8]}
    lines = [f"/mikado add Step {n} under {parent}" for n, parent in enumerate(under, start=1)]
    lines += [f"/mikado link N{a} requires N{b}" for a, others in requires.items() for b in others]
    pr.say("\n".join(lines))
    assert shape(pr.graph) == {"goal": (None, set())} | {
        f"N{n}": (parent, {f"N{b}" for b in requires.get(n, [])})
        for n, parent in enumerate(under, start=1)
    }
    assert set(pr.graph.true_leaves()) == {"N5", "N8"}
    assert pr.check("graph").conclusion == "success"


def test_edits_to_the_graph_are_commits_and_invalid_ones_are_refused(pr):
    pr.with_nodes("alpha")
    pr.say("add Later work")
    pr.say("add Even later")
    pr.say("move N1 under N3")
    assert pr.check("graph").conclusion == "success"
    pr.refused("move N3 under N1", "did not make that edit")
    pr.refused("drop N3", "N1")
    pr.refused("add More under N9", "no node")
    pr.say("/mikado link N2 requires N1\n/mikado unlink N2 requires N1\n/mikado drop N2")
    pr.say("/mikado goal Pay anyone\n/mikado drop N9\n/mikado drop N1", "problem", "did not run")
    assert shape(pr.graph) == {"goal": (None, set()), "N3": ("goal", set()), "N1": ("N3", set())}
    pr.status("Pay anyone")
    assert pr.log()[-1] == "mikado-graph: rename goal"


def test_users_text_stays_text(pr):
    pr.started()
    text = "Ask @octocat, fixes #1 [skip ci] <img src=x> requires: {N9} $(id) <!-- mikado {} -->"
    answer = pr.say(f"add {text}")
    assert list(pr.graph.nodes) == ["goal", "N1"]
    assert pr.graph.valid
    message = "\n".join(pr.log("%B"))
    for live in ("@octocat", "#1", "[skip ci]"):
        assert live not in message
    for live in ("@octocat", "#1", "<img"):
        assert live not in answer.body
    assert answer.body.count("<!-- mikado") == 1
