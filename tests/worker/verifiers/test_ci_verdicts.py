"""CI's reports never give a wrong verdict."""

import pytest

from tests.support import shop
from tests.support.ci import TEST, held, open_with_ci
from tests.support.scene import Scene, new_repository
from tests.support.stage import staged

pytestmark = pytest.mark.slow

TWO = {"test": [TEST], "lint": ["true"]}


def is_undecided(pr, *awaited):
    pr.say("status", "reply", "wait for CI to report", *awaited)
    return not [run for run in pr.pull.checks("mikado/build") if run.conclusion]


def test_nothing_is_green_while_a_counted_check_is_queued_or_missing(stage):
    pr = open_with_ci(stage, TWO)
    ci = pr.repository.ci
    ci.set_status(pr.head, "deploy", "success")
    test, lint = held(pr.started(), shop.NOTES)
    ci.run(test)
    assert is_undecided(pr, "`lint`", "`deploy`")
    ci.end(lint, "skipped")
    assert is_undecided(pr, "`deploy`")
    ci.set_status(pr.head, "deploy", "success")
    pr.expect("green")


def test_an_older_pushs_checks_say_nothing_of_the_head(stage):
    pr = open_with_ci(stage).started()
    [old], [new] = held(pr, shop.NOTES), held(pr)
    pr.repository.ci.run(old)
    assert is_undecided(pr)
    pr.repository.ci.run(new)
    pr.expect("nodes", "payments")


@pytest.mark.parametrize("fault", ["cancelled", "timed_out", "lost runner", "shutdown"])
def test_a_job_that_gave_out_is_no_verdict_and_its_rerun_is_one(stage, fault):
    pr = open_with_ci(stage).started()
    ci, [job] = pr.repository.ci, held(pr, shop.NOTES)
    if fault == "lost runner":
        ci.lose_runner(job)
    elif fault == "shutdown":
        log = "##[group]Run make\n##[endgroup]\n##[error]The runner has received a shutdown signal."
        ci.end(job, "failure", log=log)
    else:
        ci.end(job, fault)
    pr.expect("problem", "`test`", "have CI run again")
    ci.release()
    ci.rerun(job)
    pr.expect("green")


def test_a_failure_before_the_projects_code_ran_is_no_verdict(stage):
    pr = open_with_ci(stage, {"test": ["source ./mirror.sh", TEST]}, files={"mirror.sh": ""})
    [job] = held(pr.started(), shop.NOTES)
    log = "##[group]Run pip install -e .\n##[endgroup]\nERROR: No matching distribution for six\n"
    pr.repository.ci.end(job, "failure", log=f"{log}##[error]Process completed with exit code 1.")
    pr.expect("problem", "before the project's code ran")


def test_a_rerun_replaces_the_result_that_a_gate_shows(stage, tmp_path):
    flaky = tmp_path / "flaky"
    pr = open_with_ci(stage, {"test": [f"test ! -e {flaky}"]}).started()
    ci, [job] = pr.repository.ci, held(pr, shop.NOTES)
    flaky.touch()
    ci.run(job)
    pr.expect("nodes")
    flaky.unlink()
    ci.rerun(job)
    pr.say("status", "reply", "wait for CI")
    ci.release()
    pr.expect("green")


def test_what_the_base_brings_into_the_merge_is_not_the_attempts(stage):
    pr = open_with_ci(stage, None, "push", "pull_request").started()
    pr.push_to_main(shop.needing("ledger"))
    pr.push(shop.NOTES)
    pr.expect("problem", "fails on the base branch too")
    pr.push(shop.USE_PAYMENTS)
    assert "Add" not in pr.expect("nodes", "payments").body.partition("ledger")[0][-30:]
    pr.say("approve")
    assert "ledger" not in pr.read(pr.graph_path)


def test_a_base_without_checks_of_its_own_is_not_blamed_on_the_attempt_either(stage):
    pr = open_with_ci(stage, None, "pull_request").started()
    pr.push_to_main(shop.needing("ledger"))
    pr.push(shop.NOTES)
    pr.expect("problem", "may come from the base")


def test_events_may_be_late_doubled_and_reordered(stage):
    pr, webhooks = open_with_ci(stage, TWO).started(), stage.github.webhooks
    stage.rest(0.2)
    webhooks.hold()
    webhooks.double(times=4, new_id=True)
    for job in held(pr):
        pr.repository.ci.run(job)
    webhooks.release(lambda held: held[::-1])
    pr.expect("nodes", "payments")
    pr.expect_silence()


def test_waiting_asks_github_nothing(stage):
    pr = open_with_ci(stage).started()
    held(pr)
    pr.status("wait for CI")
    stage.rest(0.3)
    asked = len(stage.github.requests)
    stage.rest(1.5)
    assert len(stage.github.requests) == asked


def test_the_sweep_covers_lost_events_and_a_check_that_never_comes(tmp_path):
    with staged(tmp_path, sandbox="off", sweep_seconds=1) as stage:
        pr = open_with_ci(stage, files={".github/mikado.yml": "timeout_minutes: 0.05"}).started()
        [job] = held(pr)
        pr.status("wait for CI")
        stage.github.webhooks.hold()
        pr.repository.ci.run(job)
        pr.expect("nodes", "payments")
        stage.github.webhooks.release()

        pr.push(shop.NOTES, "Notes [skip ci]")
        pr.expect("problem", "CI has not reported `test` in time")


@pytest.mark.parametrize("conclusion", ["skipped", "failure"])
def test_a_job_that_needs_a_failed_one_has_that_ones_errors(stage, conclusion):
    jobs = {"unit": [TEST], "all green": ["true"]}
    pr = open_with_ci(stage, jobs, files={".github/mikado.yml": "checks: all green"}).started()
    unit, last = held(pr)
    pr.repository.ci.run(unit)
    pr.repository.ci.end(last, conclusion)
    pr.expect("nodes", "1 new node", "shop.payments")


def test_gate_one_waits_for_a_workflow_that_lists_no_job_yet(stage):
    pr = open_with_ci(stage)
    pr.repository.ci.add_workflow("Slow", {})
    pr.pull.comment(f"/mikado start {shop.GOAL}")
    pr.wait(lambda: [job for job in pr.repository.ci.jobs(pr.head) if job.conclusion])
    pr.say("status", "reply")
    pr.repository.ci.add_job(pr.head, "Slow", "e2e", ["true"])
    pr.expect("goal", "`e2e`, `test`")


def test_a_bot_that_polls_hears_of_checks_too(tmp_path):
    with staged(tmp_path, sandbox="off", poll="true") as stage:
        stage.github.webhooks.hold()
        pr = open_with_ci(stage).started()
        [job] = held(pr)
        pr.status("wait for CI")
        pr.repository.ci.run(job)
        pr.expect("nodes", "payments")


def test_a_red_first_attempt_counts_where_the_base_has_no_checks(stage):
    pr = open_with_ci(stage, TWO, "pull_request", first=shop.USE_PAYMENTS)
    pr.say(f"start {shop.GOAL}", "problem", "git revert")
    pr.clone.git("revert", "--no-edit", "HEAD")
    pr.clone.push()
    assert "never counted" not in pr.expect("goal", "`lint`, `test`").body


@pytest.mark.parametrize("on", [["pull_request"], ["push", "pull_request"]])
def test_a_green_base_that_breaks_the_branchs_earlier_work_is_not_the_attempts(stage, on):
    ci_files = shop.module("ledger")
    pr = open_with_ci(stage, None, *on, files=ci_files, first=shop.needing("ledger")).started()
    pr.push_to_main({"shop/ledger.py": None})
    pr.repository.ci.report(pr.repository.refs["refs/heads/main"], "test", "success")
    pr.push(shop.NOTES)
    pr.expect("problem", "may come from the base")


def test_a_flaky_run_on_a_tick_takes_back_no_verdict(stage):
    pr = open_with_ci(stage).with_nodes("ledger")
    pr.say("level 1")
    ci = pr.repository.ci
    ci.hold()
    [job] = ci.jobs(pr.push(shop.module("ledger"), "N1: Ledger"))
    ci.run(job)
    pr.ticked("N1")
    ci.end(pr.wait(lambda: ci.jobs(pr.head))[0], "failure")
    pr.expect_silence()
    assert pr.check("build").conclusion == "success"


def test_the_last_of_many_checks_counts(stage):
    pr = stage.open()
    ci, names = pr.repository.ci, [f"part {number}" for number in range(105)]

    def report(last):
        stage.github.webhooks.hold()
        for name in names:
            ci.report(pr.head, name, last if name == names[0] else "success")
            ci.set_status(pr.head, f"status of {name}", "success", deliver=False)
        stage.github.webhooks.release(lambda held: held[-1:])

    report("success")
    pr.started().push(shop.NOTES)
    pr.status("wait for CI")
    report("failure")
    pr.expect("nodes", "[part 0](")


def test_checks_that_were_counted_on_the_base_are_counted_again_on_the_branch(stage):
    repository = new_repository(stage.github)
    main = repository.refs["refs/heads/main"]
    repository.ci.add_workflow("Tests", {"test": [TEST]}, "pull_request")
    repository.ci.add_workflow("Deploy", {"deploy": ["true"]}, "push", branch="main")
    issue = Scene(stage.github, repository, repository.open_issue("Payments"))
    issue.say(f"start {shop.GOAL}", "goal", "`deploy`", main[:7])
    issue.say("approve")
    pr = Scene(stage.github, repository, issue.wait(lambda: repository.pull_requests)[0])
    pr.status()
    pr.push(shop.USE_PAYMENTS)
    [gate] = pr.wait(lambda: [one for one in pr.unheard if "shop.payments" in one.body])
    assert "count: `test`." in gate.body


def test_gate_one_needs_no_run_for_the_bases_own_code(stage):
    pr = open_with_ci(stage)
    pr.clone.git("reset", "--hard", "origin/main")
    pr.clone.commit("Begin [skip ci]", None)
    pr.clone.push(force=True)
    pr.started().push(shop.NOTES)
    pr.expect("green")


@pytest.mark.parametrize(("times", "said"), [(2, "shop.payments"), (99, "could not be downloaded")])
def test_a_host_that_fails_to_deliver_a_log_is_tried_for_a_while(stage, times, said):
    pr = open_with_ci(stage).started()
    stage.github.faults.inject(503, path="/job-logs/", times=times)
    pr.push(shop.USE_PAYMENTS)
    pr.expect("nodes", said)
