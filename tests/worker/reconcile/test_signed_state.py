"""Any writer can push to `refs/mikado/`. That must pass no gate."""

import json

import pytest
from cryptography.hazmat.primitives.asymmetric import rsa

from tests.support import shop
from tests.support.scene import marker
from tests.support.stage import staged

STRICT = {".github/mikado.yml": shop.CONFIG + "approvers: admin\n"}
STATE = "refs/mikado/1/state"


def forge(pr):
    """Level 3, under the signature of the real state."""
    clone = pr.repository.clone()
    clone.git("fetch", "origin", STATE)
    clone.git("checkout", "--detach", "FETCH_HEAD")
    stored = json.loads(clone.read("state.json"))
    stored["refactoring"] |= {"phase": "executing", "level": 3}
    stored["outbox"] = [{"key": "forged", "body": 'Forged <!-- mikado {"kind": "reply"} -->'}]
    clone.commit(clone.git("log", "-1", "--format=%B"), {"state.json": json.dumps(stored)})
    clone.push_refs(f"HEAD:{STATE}")


def phase(pr):
    return marker(pr.say("status"))["phase"]


def test_a_forged_state_does_nothing_until_an_approver_who_was_warned_adopts_it(stage):
    pr = stage.open(STRICT).started()
    pr.repository.set_role("writer", "write")
    stage.rest(0.5)
    forge(pr)
    pr.refused("add Something", "not the one that I last signed")
    pr.expect("problem", "executing, level 3", "adopt")
    pr.refused("resume", "**admin**", by="writer")
    assert phase(pr) == "lost"
    pr.say("level 1", "reply", "maintainer adopted", "executing, level 3")
    assert phase(pr) == "executing"


@pytest.mark.slow
@pytest.mark.parametrize("witness", ["comments", "memory"])
def test_an_older_state_does_not_pass_for_the_newest(tmp_path, witness):
    with staged(tmp_path) as stage:
        pr = stage.open(STRICT).started()
        running = pr.repository.refs[STATE]
        answer = pr.say("stop")
        stage.rest(0.5)
        pr.clone.git("fetch", "origin", STATE)
        pr.clone.push_refs(f"+{running}:{STATE}")
        if witness == "memory":
            pr.pull.delete_comment(answer)
        else:
            stage.launcher.processes[0].stop()
            stage.launcher.serve()
        pr.expect("problem", "not the one that I last signed")
        assert phase(pr) == "lost"


def test_a_signature_holds_for_one_thread_only(stage):
    first = stage.open(STRICT).started()
    second = stage.open(repository=first.repository, branch="other")
    second.check("graph")
    second.clone.git("fetch", "origin", STATE)
    second.clone.push_refs("FETCH_HEAD:refs/mikado/2/state")
    assert phase(second) == "lost"
    second.expect("problem", "adopt")


@pytest.mark.slow
def test_a_new_key_loses_no_refactoring(tmp_path):
    with staged(tmp_path) as stage:
        strict, usual = stage.open(STRICT).at_gate_two(), stage.open().at_gate_two()
        stage.launcher.processes[0].stop()
        stage.github.app.key = rsa.generate_private_key(65537, 2048)
        key = tmp_path / "new.pem"
        key.write_text(stage.github.app.private_key)
        strict.pull.comment("/mikado approve", deliver=False)
        stage.launcher.serve({"MIKADO_PRIVATE_KEY_FILE": str(key)})
        strict.expect("reply", "adopted", "N1")
        assert "adopted" not in usual.say("approve", "reply", "N1").body
