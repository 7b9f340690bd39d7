"""GitHub as it really behaves: lag, races, refusals, forks, odd names and size limits."""

import re
import threading

import pytest

from mikado.history import Author, Commit
from tests.support import shop
from tests.support.scene import PATIENCE, Scene, new_repository
from tests.support.stage import staged
from worker.git.objects import Objects
from worker.github.app import App
from worker.github.client import Client, Installation
from worker.github.pacing import Pacing
from worker.hints import Repository
from worker.metrics import Metrics
from worker.settings import Credentials
from worker.storage.store import Store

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
    assert not pr.is_saved(attempt)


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


def test_a_push_is_judged_when_a_transfer_overtakes_a_running_reconciliation(pr):
    pr.at_gate_two()
    held, overtaken = threading.Event(), threading.Event()

    def hold_it(effect):
        if (effect.kind, effect.moment) == ("check", "after"):
            held.set()
            overtaken.wait(PATIENCE)

    pr.check("graph")
    pr.check("build")
    pr.github.faults.on_effect = hold_it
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


def test_a_renamed_app_knows_its_old_comments_and_commits(tmp_path):
    with staged(tmp_path) as stage:
        pr = stage.open().with_nodes("alpha")
        pr.refused("level 7")
        pr.github.rename_app("Refactoring helper")
        pr.expect_silence()
        stage.launcher.processes[0].stop()
        stage.launcher.serve()
        pr.say("level 1")
        pr.push(shop.module("alpha"), "N1: alpha")
        pr.ticked("N1")
        assert pr.log("%an")[-1] == "refactoring-helper[bot]"


def test_a_commit_is_the_bots_under_any_of_its_names(pr):
    def by_bot(email):
        bot = Author("new[bot]", "7+new[bot]@users.noreply.github.com")
        with Objects(pr.clone.path / ".git", bot) as objects:
            commit = objects.new_commit(pr.clone.head, [], "x", Author("x", email))
            return objects.commit(commit).by_bot

    assert by_bot("7+old[bot]@users.noreply.github.com")
    assert not by_bot("77+new[bot]@users.noreply.github.com")
    assert not by_bot("7+old[bot]@example.com")


def test_a_permission_counts_as_soon_as_it_is_granted(pr, monkeypatch):
    pr.at_gate_two()
    pr.repository.time_out_workflow_checks()
    pr.say("approve", "problem", "runs out of time", "`workflows` permission")
    monkeypatch.setitem(pr.github.app.permissions, "workflows", "write")
    pr.say("approve", "reply", "N1")


def test_a_token_from_before_a_permission_is_replaced(stage, monkeypatch):
    seen = len(stage.github.requests)
    with monkeypatch.context() as before:
        before.setitem(stage.github.app.permissions, "checks", "read")
        pr = stage.open()
        pr.wait(lambda: [r for r in pr.github.requests[seen:] if r.status == 403])
    assert pr.check("graph").conclusion == "success"


def test_an_attempt_is_saved_with_its_revert_or_where_refs_are_limited_before_it(pr):
    attempt = pr.at_gate_two().head
    assert not pr.is_saved(attempt)
    pr.repository.limit_refs_per_push(2)
    pr.say("approve", "reply", "N1")
    assert pr.is_saved(attempt)


def test_a_locked_conversation_gets_its_checks_and_goes_on_when_unlocked(stage, pr):
    pr.started().pull.lock()
    first = pr.push(shop.USE_PAYMENTS)
    assert pr.check("build", first).conclusion == "failure"
    second = pr.push(shop.NOTES)
    assert pr.check("build", second).conclusion == "failure"
    assert "locked" in pr.check("graph", second).summary
    pr.pull.lock(False)
    pr.expect("nodes", first[:7])
    pr.expect("nodes", second[:7])
    pr.wait(lambda: "locked" not in pr.check("graph").summary)


def test_a_push_that_the_merge_queue_holds_up_follows_the_dequeuing(stage, pr):
    pr.with_nodes("alpha").say("level 1")
    stage.rest(0.5)
    pr.push(shop.module("alpha"), "N1: alpha", deliver=False)
    pr.pull.enqueue()
    pr.say("status")
    pr.expect("problem", "Remove it from the queue", "push by myself")
    pushes = len(pr.github.pushes)
    pr.say("status", by="stranger")
    pr.expect_silence()
    assert len(pr.github.pushes) == pushes
    pr.say("add Something", "problem", "Remove it from the queue", "repeat your command")
    pr.pull.dequeue()
    pr.ticked("N1")


def test_a_commit_is_credited_to_the_account_that_has_its_address(pr):
    pr.github.add_email("ann", "ann@example.com")
    credentials = Credentials(
        app_id=pr.github.app.id,
        private_key=pr.github.app.private_key,
        webhook_secret="x",
        github_url=pr.github.url,
        github_api_url=pr.github.api_url,
    )
    store, found = (
        Store(),
        Repository(pr.repository.installation_id, pr.repository.id, pr.repository.full_name),
    )
    parts = App(credentials), Pacing(store, enabled=False), Metrics(store), store
    client = Client(Installation(*parts, found.installation, found.id), found)

    def login(email):
        pr.clone.git("config", "user.email", email)
        return client.login_of(Commit(pr.push({}), "", (), Author("x", email), "", False))

    emails = [
        "Ann@example.com",
        "ann@example.com",
        "x@example.com",
        "1+bo@users.noreply.github.com",
    ]
    assert list(map(login, emails)) == ["ann", "ann", None, "bo"]
    asked = [r for r in pr.github.requests if re.search(f"{found.name}/commits/\\w+$", r.path)]
    assert len(asked) == 2
