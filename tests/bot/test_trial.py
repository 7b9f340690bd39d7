import argparse
import sys

import pytest

from bot.cli import main
from bot.doctor.repository import full_name
from demo.github import BAD_GATEWAY, HANG_UP, Answer
from tests.standin.conformance import assert_conforms

TOPICS = (
    "fetch branch ref atomic lease rollback check pull comment marks ready people logs clean-up"
)


@pytest.fixture
def shop(github):
    return github.create_repository("acme/shop", {"a": ""}, deliver=False)


@pytest.fixture
def trial(with_app, configure, shop, capsys):
    """Runs it, and gives the trial's findings by topic."""
    configure(sandbox="none", allowed_owners="acme", poll="true")

    def trial(name="acme/shop"):
        main(["doctor", "--repo", name])
        trial.said = capsys.readouterr().out
        lines = trial.said.replace("\n     ", " ").splitlines()
        found = [line.split() for line in lines if line.startswith(("ok ", "FAIL", "warn", "skip"))]
        last = max(at for at, words in enumerate(found) if words[1] == "installed")
        return {words[1]: " ".join(words) for words in found[last + 1 :]}

    return trial


def failed(findings):
    return [topic for topic, line in findings.items() if line.startswith("FAIL")]


def with_a_job(shop):
    shop.ci.hold()
    shop.ci.add_workflow("CI", {"test": ["true"]})
    shop.ci.release()


def assert_clean(shop):
    assert [ref for ref in shop.refs if not ref.startswith("refs/pull/")] == ["refs/heads/main"]
    assert all((pull.state, pull.comments) == ("closed", []) for pull in shop.pull_requests)


def test_everything_is_announced_tried_and_removed(trial, shop, github):
    main_before = shop.refs["refs/heads/main"]
    with_a_job(shop)
    findings = trial()
    assert [line.split()[:2] for line in findings.values()] == [["ok", t] for t in TOPICS.split()]
    [pull] = shop.pull_requests
    assert pull.branch in trial.said.partition("ok    fetch")[0]
    assert [run.name for run in shop.checks] == ["test", "mikado/doctor"]
    assert any(push.atomic and len(push.updates) == 2 for push in github.pushes)
    assert shop.refs["refs/heads/main"] == main_before
    assert_clean(shop)
    assert_conforms(github)


@pytest.mark.parametrize(
    ("permission", "topics"),
    [("checks", ["check"]), ("pull_requests", ["pull"]), ("contents", ["branch", "ref"])],
)
@pytest.mark.slow
def test_a_missing_permission_is_named_and_the_rest_is_tried(
    trial, shop, github, permission, topics
):
    github.app.permissions[permission] = "read"
    findings = trial()
    assert failed(findings) == topics
    assert f"{permission.replace('_', ' ').capitalize()}: write" in findings[topics[0]]
    assert_clean(shop)


def test_a_rule_that_refuses_pushes_comes_with_the_way_on(trial, shop):
    shop.require_signatures()
    findings = trial()
    assert failed(findings) == ["branch"]
    assert "MIKADO_SIGNING_KEY_FILE" in findings["branch"]
    assert findings["atomic"].startswith("skip")
    assert_clean(shop)


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["push", "pull", "comment"])
def test_what_was_made_though_its_answer_was_lost_is_removed(trial, shop, github, kind):
    def lose_one(effect):
        if (effect.kind, effect.moment) == (kind, "after"):
            github.faults.on_effect = None
            return HANG_UP
        return None

    github.faults.on_effect = lose_one
    assert len(failed(trial())) == 1
    assert_clean(shop)


@pytest.mark.slow
def test_a_github_that_applies_half_a_push_is_found_out(trial, shop, github):
    def move_the_branch(effect):
        if effect.moment == "after" and any("refs/pull/" in ref for ref in effect.refs):
            [branch] = (ref for ref in effect.refs if ref.startswith("refs/heads/"))
            shop.git("update-ref", branch, f"{branch}~")

    github.faults.on_effect = move_the_branch
    findings = trial()
    assert failed(findings) == ["rollback"]
    assert "Do not use it here" in findings["rollback"]


@pytest.mark.slow
def test_a_github_that_hides_the_bots_own_reaction_is_found_out(trial, github):
    hidden = {"data": {"node": {"lastEditedAt": "2030-01-01T00:00:00Z", "reactionGroups": []}}}
    github.faults.inject(Answer(200, hidden), path="/graphql", times=3)
    assert failed(trial()) == ["marks"]


def test_what_cannot_be_removed_is_named(trial, shop, github):
    def refuse_later_pushes(effect):
        return BAD_GATEWAY if effect.kind == "push" and shop.pull_requests else None

    github.faults.on_effect = refuse_later_pushes
    trial()
    left = [ref for ref in shop.refs if "doctor-" in ref]
    assert len(left) == 2
    assert [pull.state for pull in shop.pull_requests] == ["closed"]
    assert all(f"git push origin --delete {ref}\n" in trial.said for ref in left)


def test_nothing_is_made_where_the_bot_does_not_belong(trial, github):
    github.create_repository("acme/other", {"a": ""}, installed=False)
    github.create_repository("stranger/shop", {"a": ""}, deliver=False)
    pushes = github.pushes
    assert "/installations/new" in trial("acme/other")["repository"]
    assert "MIKADO_ALLOWED_OWNERS" in trial("stranger/shop")["repository"]
    assert github.pushes == pushes


def test_at_a_terminal_it_asks_first(trial, github, monkeypatch):
    monkeypatch.setattr(sys.stdin, "isatty", lambda: True)
    monkeypatch.setattr("builtins.input", lambda _: "")
    pushes = github.pushes
    assert trial() == {"repository": "skip repository nothing was created"}
    assert github.pushes == pushes


def test_the_pull_requests_webhook_must_arrive(trial, configure, github):
    configure(poll="false")
    github.app.webhook_url = f"{github.url}/nobody"
    assert "The last delivery to the bot failed" in trial()["delivery"]


def test_the_name_is_taken_as_people_paste_it():
    pasted = ["acme/a.b", " https://github.com/acme/a.b/", "git@github.com:acme/a.b.git"]
    assert set(map(full_name, pasted)) == {"acme/a.b"}
    for wrong in ("shop", "acme/..", "acme/shop/pull/1", "acme/shop?x", "/shop", ""):
        with pytest.raises(argparse.ArgumentTypeError):
            full_name(wrong)


def test_logs_that_cannot_be_read_are_named_with_the_way_on(trial, shop, github):
    assert trial()["logs"].startswith("skip")
    with_a_job(shop)
    del github.app.permissions["actions"]
    assert trial()["logs"].startswith("warn")
    assert "the permission actions: read" in trial.said
    assert "/settings/installations/" in trial.said
