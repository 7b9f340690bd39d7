"""What people decided outlasts pushes, force pushes, renames and `tidy`."""

import subprocess

import pytest

from mikado.graph import edit
from mikado.graph.reader import parse
from mikado.history import Author
from tests.support.world import PATH


@pytest.mark.parametrize("event", ["formatter", "merge", "rebase", "amend", "no verdict", "try"])
def test_edits_outlast_whatever_leaves_the_errors_the_same(desk, event):
    desk.work("N1: work", "needs/Gamma", "needs/Delta")
    desk.say("rename 2 Make the port", "drop 1", "add Clean up", "link 3 requires 2")
    match event:
        case "formatter":
            desk.by("formatter").commit("Format", "needs/Gamma=tidy")
        case "merge":
            desk.merge_main()
        case "rebase":
            world = desk.world
            world.base = world.commit(world.base, {"base/news": ""}, "Elsewhere", by="grace")
            desk.git("rebase", world.base)
        case "amend":
            desk.commit("N1: better words", amend=True)
        case "no verdict":
            desk.world.outcome_of = lambda files: "setup"
            assert desk.work("More", "more") == ["attempt_not_built"]
            desk.world.outcome_of = lambda files: None
    assert (desk.say("try N1") if event == "try" else desk.push()) == ["gate_two"]
    assert desk.say("approve") == ["approved"]
    nodes = desk.graph.nodes
    assert [nodes[id].title for id in nodes["N1"].children] == ["Make the port", "Clean up"]
    assert nodes["N4"].requires == ("N3",)


def test_edits_follow_their_nodes_when_the_errors_change(desk):
    desk.work("N1: work", "needs/Gamma", "needs/Delta")
    desk.say("rename 1 Make delta", "rename 2 Make gamma")
    desk.work("Less to do", "has/Delta")
    assert "1 edit of yours" in desk.said[-1]
    desk.say("approve")
    assert [desk.graph.nodes[id].title for id in desk.graph.nodes["N1"].children] == ["Make gamma"]


def test_an_edit_and_a_rejection_do_not_ask_again(desk):
    desk.work("N1: work", "needs/Gamma")
    assert desk.say("rename 1 Make the port", "reject") == ["rejected"]


@pytest.mark.parametrize("first", [None, "add Another"])
def test_a_force_push_from_a_stale_clone_is_healed(desk, first):
    desk.say("add Retire the client", "rename N2 Make beta", "link N3 requires N1", "done N2")
    desk.commit("N1: alpha", "has/Alpha")
    said = desk.push(seen=not first) or desk.say(first)
    assert said[0] == "graph_restored"
    graph = desk.graph
    assert (graph.nodes["N3"].title, graph.nodes["N3"].requires) == ("Retire the client", ("N1",))
    assert (graph.nodes["N2"].title, graph.done) == ("Make beta", {"N1", "N2"})
    assert desk.look() == []


def test_an_attempt_amended_after_its_approval_loses_no_node(desk):
    desk.work("N1: work", "needs/Gamma")
    desk.say("rename 1 Make the port", "approve")
    desk.commit("N1: work", "more", amend=True)
    assert desk.push() == ["graph_restored", "not_a_leaf"]
    desk.say("discard")
    assert [desk.graph.nodes[id].title for id in desk.graph.nodes["N1"].children] == [
        "Make the port"
    ]


def test_a_force_push_with_edits_of_its_own_is_pointed_out(desk):
    desk.say("add Retire the client")
    graph = parse((desk.tree / PATH).read_bytes())
    (desk.tree / PATH).write_text(edit.rename(graph, "N1", "Mine").text)
    desk.commit("Reword N1")
    assert desk.push() == ["nodes_dropped"]
    assert "Retire the client" in desk.said[-1]
    assert desk.graph.nodes["N1"].title == "Mine"


def test_a_tick_whose_work_is_dropped_stays_dropped(desk):
    before = desk.world.head
    desk.work("N1: alpha", "has/Alpha")
    desk.git("reset", "--hard", before)
    assert desk.push() == []
    assert desk.graph.done == set()


def test_a_leaf_that_landed_by_try_keeps_its_tick_through_a_rebase(desk):
    desk.say("try N1")
    desk.work("Work", "has/Alpha")
    world = desk.world
    world.base = world.commit(world.base, {"base/news": ""}, "Elsewhere", by="grace")
    desk.git("rebase", world.base)
    desk.push()
    assert desk.graph.done == {"N1"}


def test_a_renamed_graph_is_followed(desk):
    desk.work("N1: alpha", "has/Alpha")
    desk.pull()
    desk.git("mv", PATH, "docs/pay.mikado.md")
    desk.commit("Rename the graph")
    assert desk.push() == []
    assert desk.work("N2: beta", "needs/Gamma") == ["gate_two"]
    desk.say("approve")
    assert desk.say("tidy") == ["tidied"]
    assert desk.world.git.graph_paths(desk.world.head) == ["docs/pay.mikado.md"]
    assert (desk.graph.done, desk.graph.nodes["N2"].children) == ({"N1"}, ("N3",))


def test_each_way_of_breaking_the_graph_is_told(desk):
    good = (desk.tree / PATH).read_text()
    for broken in (good.replace("[ ] {N1}", "[?] {N1}"), good.replace("{N2}", "{N1}")):
        (desk.tree / PATH).write_text(broken)
        desk.commit("Edit the graph")
        assert desk.push() == ["graph_invalid"]


def test_tidy_changes_no_author_or_message(desk):
    world, author = desk.world, Author("Zoë Smith Jr.", "zoe@example.com", "1700000500 +0230")
    message = "N1: für Zoë\n\n  Indented, with a trailing space \n\n\n# and no comment\n"
    lines = [f"tree {world.git.write(world.head, 'has/Alpha', b'')}", f"parent {world.head}"]
    lines += [
        f"{role} {author.name} <{author.email}> {author.date}" for role in ("author", "committer")
    ]
    raw = "\n".join([*lines, "encoding ISO-8859-1", "", message]).encode("latin-1")
    store = ["git", "hash-object", "-w", "-t", "commit", "--stdin"]
    world.head = subprocess.check_output(store, input=raw, cwd=desk.tree).decode().strip()
    desk.look()
    code = world.git.code(world.head)
    assert desk.say("tidy") == ["tidied"]
    assert desk.git("log", "-1", "--format=%an", world.head) == author.name
    last = world.git.commit(world.head)
    assert (last.author, last.message, world.git.code(last.sha)) == (author, message, code)


@pytest.mark.parametrize(
    ("history", "written", "tidied"),
    [
        ("Mend it", "N1: Add alpha", "N1: Add alpha"),
        ("fix: mend it", "N1: Add alpha", "refactor: add alpha"),
        ("fix: mend it", "N1: HTTPClient goes", "refactor: HTTPClient goes"),
        ("fix: mend it", "perf(a): b\n\nMikado-Node: N1", "perf(a): b"),
    ],
)
def test_tidy_keeps_the_authors_subject_in_the_repositorys_convention(
    unstarted, history, written, tidied
):
    desk, world = unstarted, unstarted.world
    world.base = world.commit(world.base, {"base/news": ""}, history)
    world.rebase()
    desk.git("reset", "--hard", world.head)
    desk.start()
    desk.say("level 1")
    desk.work(written, "has/Alpha")
    desk.say("tidy")
    assert desk.subjects[-1] == tidied
    assert desk.say("tidy") == ["tidy_already"]


def test_tidy_leaves_an_earlier_refactoring_alone(desk):
    desk.work("N1: alpha", "has/Alpha")
    desk.say("done N2", "done goal")
    first = desk.world.head
    desk.say("start Mail goes out at night")
    desk.say("approve")
    desk.say("add Extract the mailer", "level 1")
    desk.work("N1: mailer", "mailer")
    assert desk.say("tidy") == ["tidied"]
    assert desk.world.git.is_ancestor(first, desk.world.head)
    assert desk.subjects[-1] == "N1: mailer"
