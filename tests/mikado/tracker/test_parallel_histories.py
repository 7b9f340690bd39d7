"""Random merges, closes and reopenings of parallel pull requests, and what must hold throughout."""

import random

import pytest

from mikado.tracker import combining
from tests.support.office import METHODS
from tests.support.world import PATH

CAUSES = ("Ledger", "Clock", "Queue")


def passes(office, pull):
    """As `mikado/graph` and the build, which the team requires."""
    head, base = office.head(pull), office.branches["main"]
    is_valid = office.graph(pull).valid and not combining.problems(office.git, PATH, head, base)
    return is_valid and not office.world.missing(head)


def act(office, rng, step):
    graph, pulls = office.graph(), office.open_pulls
    closed = [topic for topic in office.topics if topic.status == "closed"]
    ready = [pull for pull in pulls if passes(office, pull)]
    node = rng.choice([node for node in graph.nodes if node not in graph.done])
    leaf = rng.choice(graph.true_leaves())
    match rng.choice(
        ["leaf", "leaf", "red", "red", "edit", "take", "close", "reopen", *["merge"] * 4]
    ):
        case "leaf":
            office.open(f"leaf-{step}", f"{rng.choice([leaf, node])}: work", f"done/{step}")
        case "red":
            causes = (f"needs/{name}" for name in rng.sample(CAUSES, rng.randint(1, 2)))
            office.say(office.open(f"red-{step}", f"{leaf}: try", *causes), "approve")
        case "edit":
            edits = f"add Step {step} under {node}", f"link {leaf} requires {node}", f"drop {leaf}"
            office.say(office.home, rng.choice([*edits, f"rename {node} Name {step}"]))
        case "take":
            office.say(office.home, rng.choice([f"take {leaf}", "level 3", "level 1"]))
        case "close" if pulls:
            office.close(rng.choice(pulls))
        case "reopen" if closed:
            office.reopen(rng.choice(closed))
        case "merge" if ready:
            pull = rng.choice(ready)
            assert office.can_merge(pull), "only the graph can conflict, and that is the bot's"
            office.merge(pull, rng.choice([m for m in METHODS if office.can_merge(pull, m)]))
            assert graph.done <= office.graph().done
            assert (
                set(office.shared.pull(pull.number).ticks) & {*office.graph().nodes}
                <= office.graph().done
            )


@pytest.mark.parametrize(
    "seed", [0, 1, *(pytest.param(seed, marks=pytest.mark.exhaustive) for seed in range(2, 40))]
)
def test_the_base_stays_valid_and_green_and_no_id_is_used_twice(explored, seed):
    office, rng, reasons = explored, random.Random(seed), {}
    for step in range(30):
        if "goal" in office.graph().done:
            break
        act(office, rng, step)
        assert office.graph().valid and not office.world.missing(office.branches["main"])
        for graph in (office.graph(), *map(office.graph, office.open_pulls)):
            for node in graph.nodes.values():
                assert reasons.setdefault(node.id, node.error) == node.error
        still_open = (node for node in office.graph().nodes.values() if not node.done)
        found = [node.error for node in still_open if "needs/" in f"{node.error}"]
        assert len(found) == len(set(found))
        own = [pull.nodes for pull in office.shared.pulls if pull.kind == "leaf"]
        assert len(own) == len(set(own))


@pytest.mark.parametrize(
    "seed", [0, *(pytest.param(seed, marks=pytest.mark.exhaustive) for seed in range(1, 12))]
)
def test_a_node_is_ticked_just_if_its_work_is_there_however_branches_are_made(empty, seed):
    office, rng, names = empty, random.Random(seed), [f"Part{n}" for n in range(1, 6)]
    office.merge(office.begin(*names, attempts=True), rng.choice(METHODS))

    def work(node):
        return f"{node}: work", f"has/Part{node[1:]}"

    for step in range(20):
        pull, main = rng.choice(office.open_pulls or [None]), office.branches["main"]
        free = [n for n in office.graph().true_leaves() if not office.shared.holders(n)]
        node = rng.choice([node for node in free if node != "goal"] or [None])
        old = rng.choice([office.head(topic) for topic in office.topics if topic.last])
        match rng.choice(["open", "go on", "go on", "push", "amend", "rebase", "close", "merge"]):
            case "open" | "go on" as how if node:
                office.open(f"b{step}", *work(node), start=main if how == "open" else old)
            case "push" if pull and node:
                office.push(pull, *work(node))
            case "amend" if pull and node:
                office.branches[pull.branch] = main
                office.push(pull, *work(node))
            case "rebase" if pull and office.can_merge(pull, "rebase"):
                office.branches[pull.branch] = office.merged(pull, "rebase")
                office.look(pull)
            case "close" if pull:
                office.close(pull)
            case "merge" if pull:
                office.merge(pull, rng.choice([m for m in METHODS if office.can_merge(pull, m)]))
        for topic in (office.home, *office.open_pulls):
            files = office.git.files(office.head(topic))
            there = {f"N{path[-1]}" for path in files if path.startswith("has/")}
            assert office.graph(topic).done == there, step


@pytest.mark.parametrize("level", [1, 3])
def test_nine_nodes_merge_in_any_order_by_any_method(empty, level):
    office, rng, names = empty, random.Random(level), [f"Part{n}" for n in range(1, 10)]
    first = office.begin(*names, attempts=True)
    office.say(first, "link N7, N8 requires N1, N2", "link N9 requires N7", "move N6 under N5")
    office.merge(first, rng.choice(METHODS))
    office.say(office.home, f"level {level}")
    while "goal" not in office.graph().done:
        free = [n for n in office.graph().true_leaves() if not office.shared.holders(n)]
        for node in free[: 3 - len(office.open_pulls)] if level == 1 else ():
            office.say(office.home, f"take {node}", by=rng.choice(["ada", "bob", "cy"]))
        assert 0 < len(office.open_pulls) <= 3
        office.merge(rng.choice(office.open_pulls), rng.choice(METHODS))
        assert office.graph().valid and not office.world.missing(office.branches["main"])
    assert office.home.heard[-1] == "all_merged" and len(office.topics) == 12
    assert all(
        f"#{topic.number}" in [*office.home.said.values()][-1] for topic in office.topics[2:]
    )
