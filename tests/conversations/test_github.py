"""GitHub as it really behaves: lag, races, refusals, forks, odd names and size limits."""

import re
import threading

import pytest

from tests import shop
from tests.scene import PATIENCE, Scene, new_repository

pytestmark = pytest.mark.slow


def before_the_bots_next_branch_push(pr, act):
    def hook(effect):
        if effect.moment == "before" and f"refs/heads/{pr.pull.branch}" in effect.refs:
            pr.github.faults.on_effect = None
            act()

    pr.github.faults.on_effect = hook


def test_the_real_head_is_built_while_the_api_shows_the_previous_one(pr):
    pr.started()
    old = pr.head
    pr.check("build")
    with pr.pull.lagging():
        new = pr.push(shop.USE_PAYMENTS)
        pr.say("status")
        pr.expect("nodes", new[:7])
        assert pr.check("build", new).conclusion == "failure"
    assert [run.conclusion for run in pr.pull.checks("mikado/build", old)] == ["success"]


def test_a_commit_that_arrives_during_the_bots_push_is_not_overwritten(pr):
    pr.at_gate_two()
    before_the_bots_next_branch_push(pr, lambda: pr.push(shop.NOTES, "Just in time", deliver=False))
    pr.say("approve", "problem", "Just in time")
    pr.expect("nodes")
    assert pr.log()[-1] == "Just in time"


def test_a_branch_that_is_rewound_or_deleted_meanwhile_stays_so(pr):
    root = pr.started().head
    pr.push(shop.USE_PAYMENTS)
    pr.expect("nodes")
    rewind = f"+{root}:refs/heads/payments"
    before_the_bots_next_branch_push(pr, lambda: pr.clone.push_refs(rewind, deliver=False))
    pr.say("approve", "problem", "rewritten")
    assert pr.head == root

    before_the_bots_next_branch_push(pr, lambda: pr.repository.delete_branch("payments"))
    pr.say("add Something", "problem", "branch is gone")
    assert "refs/heads/payments" not in pr.repository.refs


def test_a_fork_gets_the_graph_check_only(stage):
    repository = new_repository(stage.github)
    main = repository.refs["refs/heads/main"]
    fork = repository.fork(by="visitor")
    clone = fork.clone(by="visitor")
    clone.commit("A graph", {"docs/mikado/x.mikado.md": "[ ] Goal: One\n[ ] Goal: Two\n"})
    clone.push()
    pr = Scene(stage.github, repository, repository.open_pull_request("main", fork=fork))
    check = pr.check("graph")
    assert (check.conclusion, check.annotations[0]["start_line"]) == ("failure", 2)
    pr.refused(f"start {shop.GOAL}", "fork", "push the branch to this repository")
    fork.delete()
    pr.refused(f"start {shop.GOAL}", "fork")
    assert repository.refs == {"refs/heads/main": main}
    assert pr.pull.checks("mikado/build") == []
    pr.close()


def test_the_default_branch_is_never_pushed_to(stage):
    repository = new_repository(stage.github)
    repository.clone().push_refs("HEAD:refs/heads/release")
    main = repository.clone()
    main.commit("News", shop.NOTES)
    main.push()
    pr = Scene(stage.github, repository, repository.open_pull_request("main", base="release"))
    pr.refused(f"start {shop.GOAL}", "default branch")
    pr.close()


def test_a_refused_push_is_explained_and_not_repeated(stage):
    workflow = ".github/workflows/ci.yml"
    pr = stage.open(first={workflow: "on: push\n"}).started()
    attempt = pr.push(shop.USE_PAYMENTS | {workflow: "on: pull_request\n"})
    pr.expect("nodes")
    pr.say("approve", "problem", "`workflows` permission", "still on the branch")
    pr.repository.require_signatures()
    pr.push({workflow: "on: push\n"})
    pr.expect("nodes")
    pr.say("discard", "problem", "signed commits", "still on the branch")
    pushes = len(pr.github.pushes)
    pr.expect_silence()
    assert len(pr.github.pushes) == pushes
    assert pr.is_saved(attempt)


def test_a_tick_that_is_refused_is_told_once_and_retry_tries_again(pr):
    pr.with_nodes("alpha").say("level 1")
    pr.repository.protect("payments")
    pr.push(shop.module("alpha"), "N1: alpha")
    pr.expect("problem", "GH006", "ruleset")
    pr.expect_silence()
    pr.repository.protect("payments", False)
    pr.say("retry")
    pr.ticked("N1")


@pytest.mark.parametrize("branch", ["#1-fix(x)-a$b'it's", "feat/機能", "+x"])
def test_odd_branch_names_work(stage, branch):
    pr = stage.open(branch=branch).started()
    assert re.fullmatch(r"docs/mikado/[\w-]+\.mikado\.md", pr.graph_path)
    assert pr.check("graph").conclusion == "success"


def test_a_huge_log_and_a_huge_graph_are_cut_to_size_and_ping_nobody(stage):
    noise = "echo '```'; echo '@octocat fixes #1 機能機能'; echo /mikado approve"
    script = f"[ -e red ] || exit 0\nfor i in $(seq 40000); do {noise}; done\n"
    script += "echo 'shop/orders.py:3: ask @octocat, fixes #1'; exit 1\n"
    pr = stage.open({".github/mikado.yml": "build: sh check.sh\n", "check.sh": script}).started()
    root, path = pr.head, pr.graph_path
    nodes = "".join(
        f"{'│ ' * depth}[ ] {{D{depth}}} Step {depth} 機能\n"
        f"{'│ ' * depth}  [discovered-by: {root}]\n{'│ ' * depth}  [parent-error: foreseen]\n"
        for depth in range(1, 150)
    )
    pr.push({path: pr.read(path).replace(f"{shop.GOAL}\n", f"{shop.GOAL}\n{nodes}"), "red": ""})
    gate = pr.expect("nodes")
    pr.say("approve")
    for body in (gate.body, pr.status("150 nodes").body):
        assert len(body.encode()) < 65_536
        prose = re.sub(r"(?ms)^(`{3,})\w*\n.*?^\1$|`[^`\n]+`", "", body)
        assert "**Next:**" in prose
        assert not re.search(r"```|@octocat|#1\b", prose)
        assert not re.search(r"(?m)^/mikado", body)
    assert not re.search(r"@octocat|#1\b", "\n".join(pr.log("%B")))


def test_a_refactoring_goes_on_after_a_rename_and_a_transfer(pr):
    pr.at_gate_two()
    pr.repository.rename(f"store-{pr.repository.id}")
    pr.say("approve")
    pr.repository.transfer("elsewhere")
    pr.push(shop.PAYMENTS)
    pr.expect("green")


def test_a_push_is_judged_when_a_transfer_overtakes_a_running_look(pr):
    pr.at_gate_two()
    held, overtaken = threading.Event(), threading.Event()

    def hold_the_look(effect):
        if (effect.kind, effect.moment) == ("check", "after"):
            held.set()
            overtaken.wait(PATIENCE)

    pr.check("graph")
    pr.check("build")
    pr.github.faults.on_effect = hold_the_look
    pr.say("approve")
    assert held.wait(PATIENCE)
    pr.repository.transfer("elsewhere")
    pr.push(shop.PAYMENTS)
    pr.github.webhooks.flush()
    overtaken.set()
    pr.expect("green")


def test_a_build_that_ends_after_a_transfer_gets_its_verdict(stage):
    pr = stage.open({".github/mikado.yml": "build: if [ -e slow ]; then sleep 2; fi\n"}).started()
    pr.push({"slow": ""})
    pr.status("wait for the build")
    pr.repository.transfer("elsewhere", deliver=False)
    pr.expect("green")


def test_git_fetches_only_when_a_ref_is_at_a_commit_that_the_bot_lacks(stage, pr):
    pr.started().check("build")
    stage.rest()
    fetching = pr.github.faults.inject(500, path="/info/refs", times=1)
    pr.say("status")
    assert fetching.times == 1
    fetching.times = 0
    pr.push(shop.USE_PAYMENTS, deliver=False)
    pr.say("status")
    pr.expect("nodes")
    stage.rest()
    listing = pr.github.faults.inject(500, path="/git-upload-pack", times=1)
    pr.say("approve")
    assert listing.times == 0
