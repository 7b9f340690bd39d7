"""Whatever GitHub lists at any moment of a commit's runs, the verdict is right or there is none."""

import itertools
import random

import pytest

from mikado.ci import counting
from mikado.ci.verifier import CiVerifier
from mikado.diagnostics.values import Diagnostic, Reading
from mikado.model.ci import Failure
from mikado.model.jobs import Build, Checks
from tests.support.world import NoCi, World
from worker.verifiers.ci_runs import standing

ERROR = Failure(reading=Reading((Diagnostic("a.py", 1, "broken", tool="mypy"),)), command="mypy")


class Listings(NoCi):
    """What the API would list for the head."""

    def __init__(self, world, *, may_read_actions=True):
        self.world, self.may_read_actions = world, may_read_actions
        self.workflows, self.jobs, self.statuses, self.ids = [], [], [], itertools.count(1)

    def start(self, workflow=1, event="push", status="completed", **jobs):
        number = next(self.ids)
        run = {"id": number, "check_suite_id": number, "workflow_id": workflow, "event": event}
        run |= {"name": "CI", "status": status, "run_attempt": 1, "run_started_at": "1"}
        self.workflows.append(run)
        for name, conclusion in jobs.items():
            self.job(run, name, conclusion)
        return run

    def job(self, run, name, conclusion=None):
        job = {"id": next(self.ids), "name": name, "suite": run["id"], "conclusion": conclusion}
        job |= {"status": "completed" if conclusion else "queued", "completed_at": "1"}
        self.jobs.append(job | {"html_url": "", "title": "", "annotated": False})
        return self.jobs[-1]

    def status(self, name, state, said=""):
        status = {"id": next(self.ids), "context": name, "state": state, "description": said}
        self.statuses.append(status | {"target_url": ""})

    def runs(self, commit=None):
        if commit not in (None, self.world.head):
            return super().runs(commit)
        return standing(self.jobs, self.statuses, self.workflows if self.may_read_actions else [])

    def failures(self, commit, checks):
        return [Failure(command="exit 1") if one.name == "all" else ERROR for one in checks]

    def is_overdue(self, commit):
        return False

    def counted(self, *required):
        return counting.candidates(self.runs(), (), required)

    def result(self, counted=None):
        world = self.world
        verifier = CiVerifier(self, world.git, counted or self.counted(), world.head, world.base)
        return verifier.outcome(Build(world.head, control=world.base))

    def outcome(self, counted=None):
        return "waiting" if isinstance(found := self.result(counted), Checks) else found.outcome


@pytest.fixture(scope="module")
def world(tmp_path_factory):
    return World(tmp_path_factory.mktemp("runs"))


@pytest.fixture
def ci(world):
    return Listings(world)


def life(ci, workflow, event, results):
    """A run, one change at a time. Each job needs the one before it, and is listed only then."""
    run = ci.start(workflow, event, "queued")
    yield
    run["status"], has_passed = "in_progress", True
    for name, conclusion in results.items():
        job = ci.job(run, name)
        yield
        job["status"] = "in_progress"
        yield
        job.update(status="completed", conclusion=conclusion if has_passed else "skipped")
        has_passed &= conclusion == "success"
        yield
    run["status"] = "completed"
    yield


@pytest.mark.parametrize("required", [(), ("test",)])
@pytest.mark.parametrize("seed", range(40))
def test_no_moment_gives_a_wrong_verdict(world, seed, required):
    chance = random.Random(seed)
    runs = chance.sample([(1, "push"), (1, "pull_request"), (2, "push")], chance.randint(1, 3))
    baseline, ci = Listings(world), Listings(world)
    for run in runs:
        baseline.start(*run, build="success", test="success")
    endings = ["success"] * 6 + ["failure", "timed_out"]
    plans = [{"build": chance.choice(endings), "test": chance.choice(endings)} for _ in runs]
    firsts = {next((e for e in plan.values() if e != "success"), "success") for plan in plans}
    truth = "red" if "failure" in firsts else "unjudged" if "timed_out" in firsts else "green"
    lives = [life(ci, *run, plan) for run, plan in zip(runs, plans, strict=True)]
    for one in lives:
        next(one)
    while lives:
        if next(one := chance.choice(lives), "over") == "over":
            lives.remove(one)
        chance.shuffle(ci.jobs)
        chance.shuffle(ci.workflows)
        assert ci.outcome(baseline.counted(*required)) in ("waiting", truth)
    assert ci.outcome(baseline.counted(*required)) == truth


def test_two_jobs_of_one_name_both_count_without_the_permission_for_actions(world):
    ci = Listings(world, may_read_actions=False)
    ci.start(1, test="failure")
    ci.start(2, test="success")
    assert ci.outcome() == "red"


def test_a_check_and_a_status_of_one_name_must_both_pass(world, ci):
    baseline = Listings(world)
    for one in (baseline, ci):
        one.start(test="success")
    baseline.status("test", "success")
    assert ci.outcome(baseline.counted("test")) == "waiting"
    ci.status("test", "success")
    assert ci.outcome(baseline.counted("test")) == "green"


@pytest.mark.parametrize(
    ("older", "newer", "event", "outcome"),
    [
        ("failure", "success", "pull_request", "green"),
        ("success", None, "pull_request", "waiting"),
        ("success", "cancelled", "pull_request", "unjudged"),
        ("failure", "skipped", "pull_request", "red"),
        ("failure", "success", "push", "red"),
        ("cancelled", "success", "push", "green"),
        ("cancelled", "skipped", "push", "unjudged"),
    ],
)
def test_what_a_later_run_of_a_workflow_replaces(ci, older, newer, event, outcome):
    ci.start(event="pull_request", test=older)
    ci.start(event=event, test=newer)
    assert ci.outcome() == outcome


@pytest.mark.parametrize(
    ("test", "outcome", "errors"), [("cancelled", "unjudged", 0), ("failure", "red", 1)]
)
def test_a_job_that_sums_up_others_adds_nothing(ci, test, outcome, errors):
    ci.start(test=test, all="failure")
    assert (ci.outcome(), len(ci.result().reading.diagnostics)) == (outcome, errors)


def test_fail_fast_leaves_the_first_failure(ci):
    ci.start(**{"test (1)": "cancelled", "test (2)": "failure", "test (3)": "cancelled"})
    assert [name for name, _ in ci.result().links] == ["test (2)"]


@pytest.mark.parametrize(
    ("before", "now", "outcome"),
    [
        ({"test (1)": "success"}, {"test (1)": "success", "test (2)": "failure"}, "red"),
        ({"test (1)": "success"}, {"test (1)": "success", "other": "failure"}, "green"),
        ({"test (1)": "success", "test (2)": "success"}, {"test (1)": "success"}, "waiting"),
        ({"test (1)": "success"}, {"test": "skipped"}, "green"),
        ({"test": "skipped"}, {"test (1)": "success"}, "green"),
        ({"test": "skipped"}, {"test (1)": "failure"}, "red"),
    ],
)
def test_a_matrix_may_grow_or_be_skipped(world, ci, before, now, outcome):
    baseline = Listings(world)
    baseline.start(**before)
    ci.start(**now)
    assert ci.outcome(baseline.counted()) == outcome


@pytest.mark.parametrize(
    ("state", "said", "outcome"),
    [
        ("error", "", "unjudged"),
        ("error", "This commit cannot be built", "red"),
        ("failure", "Build #4 canceled", "unjudged"),
        ("failure", "", "red"),
    ],
)
def test_a_status_is_read_with_its_description(ci, state, said, outcome):
    ci.status("ci", state, said)
    assert ci.outcome() == outcome


def test_logs_that_are_left_unread_are_counted(ci):
    ci.start(**{f"test ({shard})": "failure" for shard in range(20)})
    assert "12 of the 20" in ci.result().reason
