"""One refactoring in many pull requests, with the whole bot. Its rules: tests/mikado/tracker."""

import json
import random
import subprocess
from pathlib import Path

import pytest

from tests.standin.conformance import assert_conforms
from tests.support import shop
from tests.support.scene import marker, new_repository
from tests.support.stage import staged
from tests.support.team import METHODS, Team
from tests.worker.agent.model_server import ModelServer
from tests.worker.reconcile.test_agent import writing

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def own_stage(tmp_path_factory):
    """The tests count its requests."""
    with staged(tmp_path_factory.mktemp("teams")) as stage:
        yield stage
        assert_conforms(stage.github)


@pytest.fixture
def stage(own_stage):
    before = len(own_stage.logs)
    yield own_stage
    assert "Traceback" not in own_stage.logs[before:], own_stage.logs[before:]
    moved = [push for push in own_stage.github.pushes if push.by.endswith("[bot]")]
    assert [u for push in moved for u in push.updates if u.ref == "refs/heads/main"] == []


def cost(stage, act):
    stage.rest()
    before = len(stage.github.requests)
    act()
    stage.rest()
    return len(stage.github.requests) - before


def test_people_finish_the_graph_leaf_by_leaf_and_the_home_closes(stage):
    team = Team(stage.github).explored("alpha", "beta", "gamma")
    team.first.say("level 1")
    unrelated = cost(stage, lambda: team.open("notes", shop.NOTES, "fix: notes"))
    assert cost(stage, lambda: team.merge_first(squash=True, delete_branch=True)) <= 15
    home = team.home
    assert (home.pull.labels, home.pull.title) == (["mikado"], f"{shop.GOAL} (0/3)")
    assert cost(stage, lambda: team.open("more", {"MORE.md": ""}, "docs: more")) == unrelated

    named = team.open("one", shop.module("alpha"), "N1: add alpha")
    titled = team.open("two", shop.module("beta"), "Add beta", by="bob", title="N2: beta")
    answer = home.say("take N3", "reply", "saved attempt is applied", by="cy")
    [taken] = team.bots(1)
    assert f"#{taken.pull.number}" in answer.body
    assert (taken.pull.draft, taken.pull.assignees) == (True, ["cy"])
    for scene, node in ((named, "N1"), (titled, "N2"), (taken, "N3")):
        scene.ticked(node)
    home.say("take N2", "problem", f"bob in #{titled.pull.number}")
    home.status(f"ada in #{named.pull.number}", f"cy in #{taken.pull.number}")
    team.leaves("N1", "N2", "N3")

    for scene, method in zip((taken, named, titled), METHODS, strict=True):
        assert scene.check("graph").conclusion == "success"
        assert cost(stage, lambda: scene.pull.merge(**method)) <= 15  # noqa: B023
        assert team.graph.valid
    team.leaves("goal")
    assert home.pull.title.endswith("(3/3)")
    home.say("take goal")
    [last] = team.bots(1)
    last.expect("finished")
    last.pull.merge(squash=True)
    home.expect("finished", *(f"#{one.pull.number}" for one in (named, titled, taken, last)))
    team.wait(lambda: home.pull.state == "closed")
    assert len(team.repository.issues) == 1


def test_level_three_keeps_some_green_leaves_open_and_respects_a_closed_one(stage):
    team = Team(stage.github, {".github/mikado.yml": f"{shop.CONFIG}parallel_leaves: 2\n"})
    home = team.explored("alpha", "beta", "gamma").merge_first(rebase=True)
    assert marker(home.status())["phase"] == "exploring"
    home.say("level 3")
    one, two = team.bots(2)
    assert [(s.pull.draft, s.check("build").conclusion) for s in (one, two)] == [
        (False, "success")
    ] * 2
    two.pull.close()
    home.expect("reply", "closed without a merge")
    _, three = team.bots(2)
    three.pull.merge(squash=True, delete_branch=True)
    one.pull.merge(rebase=True)
    team.leaves("N2")
    stage.rest()
    assert len(team.repository.pull_requests) == 4
    two.pull.reopen()
    two.pull.merge()
    [goal] = team.bots(1)
    goal.pull.merge()
    home.expect("finished")
    team.wait(lambda: home.pull.state == "closed")


def test_a_merge_takes_fifteen_requests_with_the_next_leafs_pull_request(stage):
    team = Team(stage.github).explored("alpha", "beta")
    team.merge_first().say("level 2")
    [leaf] = team.bots(1)
    assert cost(stage, lambda: (leaf.pull.merge(squash=True), team.bots(1)[0].status())) <= 15
    [leaf] = team.bots(1)
    leaf.pull.review("/mikado help")
    leaf.pull.close()
    leaf.expect("reply", "Commands")


@pytest.mark.parametrize("level", [1, 3])
def test_nine_nodes_are_finished_by_three_people_or_by_a_reviewer_alone(stage, level):
    names, rng = [f"part{number}" for number in range(1, 10)], random.Random(level)
    team = Team(stage.github)
    team.first.with_nodes(*names)
    for number, name in enumerate(names if level == 3 else (), start=1):
        team.first.push(shop.module(name), f"N{number}: add {name}")
        team.first.expect("green")
        team.first.say("approve", "reply" if number < len(names) else "level")
    team.first.say("/mikado link N7, N8 requires N1, N2\n/mikado move N6 under N5\n/mikado level 1")
    home, scenes, people = team.merge_first(**rng.choice(METHODS)), {}, ["ada", "bob", "cy"]
    home.say(f"level {level}")

    def begin(node, by):
        files = shop.needing(*names) if node == "goal" else shop.module(f"part{node[1:]}")
        if by == "ada":
            return team.open(f"leaf-{node}", files, f"{node}: add it", by=by)
        if by == "bob":
            return team.open(f"leaf-{node}", files, "Add it", by=by, title=f"{node}: add it")
        home.say(f"take {node}", by=by)
        taken = team.bots(1)[-1]
        if node != "goal":  # which has its saved attempt
            taken.push(files)
        return taken

    while leaves := team.graph.true_leaves():
        if level == 3:
            scenes = {s.pull.title.partition(":")[0]: s for s in team.bots(min(3, len(leaves)))}
            assert len(scenes) <= 3 and not any(s.pull.draft for s in scenes.values())
        for node in [n for n in leaves if n not in scenes][: 3 - len(scenes)]:
            scenes[node] = begin(node, by := people.pop(0))
            scenes[node].by = by
        for node, scene in scenes.items():
            scene.ticked(node)
            assert {scene.check(name).conclusion for name in ("graph", "build")} == {"success"}
        done, scene = team.graph.done, scenes.pop(node := rng.choice(sorted(scenes)))
        scene.pull.merge(**METHODS[len(done) % 3], delete_branch=len(done) % 2 == 1)
        people += [scene.by] if level == 1 else []
        assert (team.graph.valid, team.graph.done) == (True, done | {node})
        main = team.repository.clone().path
        subprocess.run(shop.CONFIG.split()[1:], cwd=main, check=True, capture_output=True)
    leaves = team.repository.pull_requests[1:]
    home.expect("finished", *(f"#{pull.number}" for pull in leaves))
    team.wait(lambda: home.pull.state == "closed")
    assert (len(leaves), len(team.repository.issues), home.pull.title[-5:]) == (10, 1, "(9/9)")


def test_a_red_leaf_tells_everyone_and_the_bot_resolves_the_graphs_conflict(stage):
    team = Team(stage.github)
    team.first.with_nodes("alpha", "beta").say("level 1")
    home = team.merge_first(squash=True)
    green = team.open("two", shop.module("beta"), "N2: add beta", by="bob")
    green.ticked("N2")
    red = team.open("one", shop.needing("ledger"), "N1: add alpha")
    red.expect("nodes", "False leaf")
    red.say("approve", "reply", "**N3**")
    for scene in (home, green):
        scene.status("N3", f"#{red.pull.number}")
    home.say("add Clean up\n/mikado add Document it", "reply", "**N4**", "**N5**")
    [edits] = team.bots(1)

    for scene in (green, red, edits):
        team.wait(lambda: scene.pull.mergeable)  # noqa: B023
        assert scene.check("graph").conclusion == "success"
        scene.pull.merge(squash=True)
        stage.rest()
        assert team.graph.valid
    team.leaves("N3", "N4", "N5")
    assert team.graph.done == {"N2"}


def test_ship_and_leaves_into_the_refactorings_own_branch(stage):
    team = Team(stage.github).explored("alpha", "beta", "gamma")
    first = team.first
    first.say("level 1")
    first.push(shop.module("alpha"), "N1: add alpha")
    first.ticked("N1")
    inner = team.open("two", shop.module("beta"), "Add beta", base="payments", title="N2: beta")
    inner.ticked("N2")
    inner.pull.merge()
    first.say("ship", "reply", "**N1** and **N2**")
    [shipped] = team.bots(1)
    assert [s for s in shipped.log() if "mikado-graph:" not in s] == ["N1: add alpha", "Add beta"]
    assert shipped.check("graph").conclusion == "success"
    first.say("take N3", by="cy")
    _, taken = team.bots(2)
    taken.ticked("N3")
    shipped.pull.merge(squash=True, delete_branch=True)
    team.wait(lambda: first.pull.mergeable)
    assert (team.graph.done, team.repository.issues) == ({"N1", "N2"}, [])

    home = team.merge_first(squash=True, delete_branch=True)
    team.wait(lambda: taken.pull.base == "main" and taken.pull.mergeable)
    assert taken.check("graph").conclusion == "success"
    taken.pull.merge(squash=True)
    team.leaves("goal")
    home.status(f"#{inner.pull.number}", f"#{taken.pull.number}")


def test_without_issues_the_merged_pull_request_names_the_way_on(stage):
    team = Team(stage.github)
    team.first.with_nodes("alpha").say("level 1")
    team.repository.disable_issues()
    team.first.pull.merge()
    team.first.expect("problem", "Issues are switched off", "/mikado resume")
    team.open("one", shop.module("alpha"), "N1: add alpha").ticked("N1")
    team.repository.disable_issues(False)
    team.first.say("resume", "problem", "goes on in #3")


def test_the_issue_that_began_it_is_its_home_even_if_the_merge_closes_it(stage):
    team = Team(stage.github)
    issue = team.scene(team.repository.open_issue("Payments"))
    issue.say(f"start {shop.GOAL}", "goal")
    issue.say("approve")
    [pr] = team.bots(1)
    pr.say("add Write it down")
    issue.pull.close()
    pr.pull.merge(squash=True)
    issue.status("Write it down", "nobody yet")
    team.wait(lambda: issue.pull.title == "Payments (0/1)")
    assert (issue.pull.state, issue.pull.labels) == ("open", ["mikado"])
    assert len(team.repository.issues) == 1


def test_a_refactoring_that_the_first_release_merged_goes_on_with_its_attempts(stage):
    samples = Path(__file__).parents[1] / "storage/format-1"
    case = json.loads((samples / "cases.json").read_text())["gate-3"]
    stored = (samples / "gate-3.json").read_text()
    repository = new_repository(stage.github)
    clone = repository.clone()
    clone.git("bundle", "unbundle", str(samples / "history.bundle"))
    clone.git("checkout", "--orphan", "state")
    clone.git("rm", "-rf", ".")
    clone.commit("Stored", {"state.json": stored})
    saved = (one["after"] for one in json.loads(stored)["refactoring"]["saved"].values())
    clone.push_refs(
        f"+{case['base']}:refs/heads/main",
        f"{case['head']}:refs/heads/work",
        "HEAD:refs/mikado/1/state",
        *(f"{sha}:refs/mikado/1/saved/{sha[:12]}" for sha in saved),
    )
    repository.open_pull_request("work", deliver=False).merge(squash=True, deliver=False)
    main = repository.clone()
    main.commit("Configure", {".github/mikado.yml": "build: ls\n"})
    main.push()

    team = Team(stage.github, repository=repository)
    team.open("one", {"has/Alpha": ""}, "N1: add it").ticked("N1")
    team.scene(team.wait(lambda: repository.issues)[0]).say("take N2")
    [taken] = team.bots(1)
    taken.ticked("N2")
    assert "has/Beta" in taken.files()


def test_a_writer_who_edits_the_shared_state_gets_no_work_out_of_the_bot(stage):
    team = Team(stage.github, {".github/mikado.yml": f"{shop.CONFIG}approvers: maintain\n"})
    team.repository.limit_refs_per_push(2)
    home = team.explored("alpha").merge_first()
    stage.rest()
    [ref] = [ref for ref in team.repository.refs if "/shared/" in ref]
    clone = team.repository.clone(by="bob")
    clone.git("fetch", "origin", ref)
    clone.git("checkout", "FETCH_HEAD")
    stored = json.loads(clone.read("state.json"))
    stored["shared"]["refactoring"] |= {"phase": "executing", "level": 3, "proof": "false"}
    clone.commit("By hand", {"state.json": json.dumps(stored)})
    clone.push_refs(f"HEAD:{ref}")
    home.say("status", "reply", "not the one that I last signed")
    stage.rest()
    assert len(team.repository.pull_requests) == 1
    assert "test" not in home.say("resume").body
    team.bots(1)


def test_an_agents_leaves_that_conflict_reach_the_goal_with_only_a_reviewer(tmp_path):
    changes = {
        node: shop.module(name) | {"shop/latest.py": f"NAME = {name!r}\n"}
        for node, name in (("N1", "alpha"), ("N2", "beta"))
    }
    with (
        ModelServer(writing(changes | {"goal": shop.needing("alpha", "beta")})) as model,
        staged(tmp_path, **model.settings("openai")) as stage,
    ):
        team = Team(stage.github)
        team.first.started().say("/mikado add Create alpha\n/mikado add Create beta")
        home = team.merge_first(squash=True)
        home.say("level 3")
        one, two = team.bots(2)
        one.pull.merge(squash=True)
        home.expect("reply", "made it anew", f"#{two.pull.number}")
        assert {two.check(name).conclusion for name in ("graph", "build")} == {"success"}
        two.expect_silence()
        two.pull.merge(rebase=True)
        team.bots(1)[0].pull.merge()
        home.expect("finished")
        assert len(team.repository.pull_requests) == 4 and "Traceback" not in stage.logs


def test_the_exact_steps_of_a_rename_reach_the_goal_with_only_a_reviewer(stage):
    files = {"shop/ledger.py": shop.LEDGER["shop/ledger.py"], **shop.PAYMENTS_ON_LEDGER}
    team = Team(stage.github, files)
    team.first.started().push({"shop/ledger.py": files["shop/ledger.py"].replace("book", "enter")})
    team.first.expect("nodes")
    team.first.say("approve")
    home = team.merge_first(squash=True)
    home.say("level 3")
    while "goal" not in team.graph.done:
        team.bots(1)[0].pull.merge(squash=True)
    home.expect("finished")
    assert len(team.graph.nodes) == 3
    assert "book" not in team.repository.git("show", "main:shop/ledger.py", "main:shop/payments.py")
