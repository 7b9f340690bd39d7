"""The method on CI alone."""

import re

import pytest
from markdown_it import MarkdownIt

from tests.standin.conformance import assert_conforms
from tests.support import shop
from tests.support.ci import TEST, held, open_with_ci
from tests.support.scene import Scene
from tests.support.stage import staged
from worker.github.actions import MAX_LOG_MB


@pytest.mark.parametrize("event", ["push", "pull_request"])
def test_the_whole_loop_needs_no_build_of_the_bots(stage, event):
    pr = open_with_ci(stage, None, event)
    pr.say(f"start {shop.GOAL}", "goal", "Verdicts come from your CI", "runs no builds", "`test`")
    pr.say("approve")
    pr.push(shop.USE_PAYMENTS)
    pr.expect("nodes", "payments", "shop/orders.py", "**CI:** [test](")
    assert pr.check("build").conclusion == "failure"

    pr.repository.ci.hold()  # a revert and a graph commit wait for nothing
    pr.say("approve")
    assert pr.read("shop/orders.py") == shop.ORDERS
    assert pr.check("build").conclusion == "success"
    pr.repository.ci.release()
    pr.push(shop.PAYMENTS)
    pr.expect("green")
    pr.say("approve", "level")
    pr.say("level 1")

    pr.push(shop.PAYMENTS, "N1: Add payments")
    pr.ticked("N1")
    pr.push(shop.USE_PAYMENTS, "goal: Use payments")
    pr.expect("finished")
    pr.say("tidy")
    assert not [subject for subject in pr.log() if subject.startswith("Revert")]
    assert pr.check("build").conclusion == "success"
    assert_conforms(stage.github)


def proposal(pr, files):
    pr.started().push(files)
    pr.expect("nodes")
    pr.say("approve")
    return re.sub(r"discovered-by: \w+", "", pr.read(pr.graph_path))


def test_a_matrix_of_six_jobs_gives_the_graph_that_the_sandbox_gives(stage, tmp_path):
    attempt = shop.USE_PAYMENTS | shop.needing("ledger")
    jobs = {f"test ({os}, {n})": ["echo Ready", TEST] for os in ("a", "b") for n in (1, 2, 3)}
    from_ci = proposal(open_with_ci(stage, jobs), attempt)
    with staged(tmp_path) as other:
        assert from_ci == proposal(other.open(), attempt)
    assert from_ci.count("{N") == 2


def test_leaves_in_one_push_are_judged_together(stage):
    pr = open_with_ci(stage).with_nodes("ledger", "payments")
    pr.say("level 1")
    pr.commit(shop.module("ledger"), "N1: Ledger")
    pr.push(shop.module("payments"), "N2: Payments")
    pr.expect("reply", "judged N1, N2 together")
    pr.ticked("N1", "N2")


def test_a_check_that_is_red_on_the_baseline_never_counts(stage):
    pr = open_with_ci(stage, {"test": [TEST], "lint": ["false"]})
    pr.say(f"start {shop.GOAL}", "goal", "never counted:** `lint`")
    pr.say("approve")
    pr.push(shop.NOTES)
    pr.expect("green")


@pytest.mark.parametrize("by", ["ruleset", "protection", "configuration"])
def test_only_the_checks_that_are_asked_for_count(stage, by):
    jobs = {"test (3.12)": [TEST], "notes": ["test ! -e NOTES.md"]}
    files = {".github/mikado.yml": "checks: [test]"} if by == "configuration" else {}
    pr = open_with_ci(stage, jobs, files=files)
    if not files:
        pr.repository.ci.require("test (3.12)", "mikado/build", by_ruleset=by == "ruleset")
    pr.started().push(shop.NOTES)
    pr.expect("green")


def test_a_status_counts_and_gives_one_node_that_names_it(stage):
    pr = stage.open()
    ci = pr.repository.ci
    ci.set_status(pr.head, "jenkins", "success")
    pr.started()
    ci.set_status(pr.push(shop.NOTES), "jenkins", "pending")
    pr.status("wait for CI to report `jenkins`")
    ci.set_status(pr.head, "jenkins", "failure")
    pr.expect("nodes", "[jenkins](")
    pr.say("approve")
    [node] = [node for name, node in pr.graph.nodes.items() if name != "goal"]
    assert "jenkins" in node.title


def test_another_cis_annotations_are_its_errors(stage):
    pr = stage.open()
    pr.repository.ci.report(pr.head, "types", "success")
    pr.started().push(shop.USE_PAYMENTS)
    error = "tests/test_orders.py", 8, 'Name "Ledger" is not defined'
    pr.repository.ci.report(pr.head, "types", "failure", "1 error", error)
    pr.expect("nodes", "Ledger", "tests/test_orders.py")


def test_no_token_goes_to_the_logs_host_and_its_text_stays_text(stage):
    said = "shop/orders.py:1: error: @everyone ``` <img src=x> <!-- mikado {} -->"
    script = f"if [ -e NOTES.md ]; then echo '{said}'; echo '/mikado approve'; false; fi"
    pr = open_with_ci(stage, {"<b>@everyone</b> [x](y)": [script]}).started()
    pr.push(shop.NOTES)
    shown = MarkdownIt("commonmark").render(pr.expect("nodes").body)
    assert "<img" not in shown and "<b>@" not in shown and 'href="y"' not in shown
    assert stage.github.downloads
    assert not [one for one in stage.github.downloads if "Authorization" in one.headers]
    assert "/job-logs/" not in stage.logs


def test_a_log_past_the_limit_is_named(stage):
    pr = open_with_ci(stage).started()
    [job] = held(pr)
    pr.repository.ci.end(job, "failure", log="x" * ((MAX_LOG_MB << 20) + 1))
    pr.expect("nodes", f"is over {MAX_LOG_MB} MB", "[test](")


@pytest.mark.slow
def test_an_installation_without_the_new_permissions_is_told_where_to_accept_them(tmp_path):
    with staged(tmp_path) as stage:
        app = stage.github.app
        del app.permissions["actions"], app.permissions["statuses"]
        app.events.remove("status")
        before = open_with_ci(stage, files=shop.FILES).at_gate_two()
        assert not [c for c in before.pull.comments if "Actions" in c.body]

        before.say("use ci", "nodes", "Verdicts come from your CI", "settings/installations/")
        app.permissions |= {"actions": "read", "statuses": "read"}
        before.push(shop.USE_PAYMENTS | shop.NOTES)
        assert "settings/installations/" not in before.expect("nodes", "shop.payments").body
        assert not [one for one in stage.github.requests if one.status == 403]


@pytest.mark.parametrize(
    ("config", "why"),
    [('build: test -n "$CI_SECRET"', "not wholly green in my sandbox"), (None, "cannot tell how")],
)
def test_auto_falls_to_ci_unasked(tmp_path, config, why):
    with staged(tmp_path) as stage:
        files = {".github/mikado.yml": config, "tests/test_orders.py": None}
        pr = open_with_ci(stage, {"notes": ["test ! -e NOTES.md"]}, files=files)
        pr.say(f"start {shop.GOAL}", "goal", "Verdicts come from your CI", why)
        pr.say("approve")
        pr.push(shop.NOTES)
        pr.expect("nodes", "[notes](")


@pytest.mark.slow
def test_a_refactoring_can_leave_ci_while_it_waits_for_it(tmp_path):
    with staged(tmp_path) as stage:
        pr = open_with_ci(stage, files={".github/mikado.yml": f"verdicts: ci\n{shop.CONFIG}"})
        held(pr.started())
        pr.status("wait for CI")
        assert '"event": "built"' not in stage.logs
        pr.say("use sandbox", "reply", "my own sandbox")
        assert "**CI:**" not in pr.expect("nodes", "payments").body


def test_a_red_first_attempt_does_not_make_its_check_one_that_never_counts(stage):
    pr = open_with_ci(stage, {"test": [TEST], "lint": ["true"]}, first=shop.USE_PAYMENTS)
    assert "never counted" not in pr.say(f"start {shop.GOAL}", "goal", "`lint`, `test`").body
    pr.say("approve", "nodes", "shop.payments")


def test_the_goals_test_is_refused_where_nothing_can_run_it(stage):
    pr = open_with_ci(stage).started()
    pr.refused("prove test -e shop/payments.py", "MIKADO_SANDBOX=off")


def test_a_refactoring_begins_on_an_issue(stage):
    repository = open_with_ci(stage).repository
    issue = Scene(stage.github, repository, repository.open_issue("Payments"))
    issue.say(f"start {shop.GOAL}", "goal", "Verdicts come from your CI")
    issue.say("approve")
    pr = Scene(stage.github, repository, issue.wait(lambda: repository.pull_requests[1:])[0])
    pr.status()
    pr.push(shop.USE_PAYMENTS)
    pr.wait(lambda: [comment for comment in pr.unheard if "shop.payments" in comment.body])


@pytest.mark.slow
def test_any_worker_takes_cis_report(tmp_path):
    with staged(tmp_path, workers=2, sandbox="off") as stage:
        pr = open_with_ci(stage).at_gate_two()
        pr.say("approve")
        assert len(stage.github.downloads) == 1
        assert "Traceback" not in stage.logs


@pytest.mark.slow
def test_the_goals_test_runs_in_the_sandbox_beside_cis_verdicts(tmp_path):
    with staged(tmp_path) as stage:
        pr = open_with_ci(stage, {"a": ["true"]}, files={"tests/test_orders.py": None}).started()
        pr.say("prove test -e shop/payments.py", "reply", "fails on the baseline")
        assert "Traceback" not in stage.logs


def test_a_goals_test_is_refused_where_the_bot_runs_no_builds(stage):
    pr = open_with_ci(stage, None, "push").started()
    pr.say("prove test -f shop/payments.py", "problem", "cannot run")
