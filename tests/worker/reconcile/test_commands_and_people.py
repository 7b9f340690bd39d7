"""What counts as a command, and whose."""

import pytest

from tests.support import shop
from tests.support.scene import marker
from tests.support.stage import staged


def test_quotes_code_and_replies_by_mail_are_nothing_and_cost_no_request(stage, pr):
    pr.at_gate_two()
    gate = pr.pull.comments[-1].body
    pr.check("build")
    pr.status("/mikado approve")
    stage.rest()
    head, before = pr.head, len(pr.github.requests)
    for body in (
        "> /mikado approve",
        "```\n/mikado approve\n```",
        "`/mikado approve`",
        "    /mikado approve",
        "/mikadobot approve",
        f"thanks\n\n{gate}",
        gate,
    ):
        pr.pull.comment(body)
    stage.rest()
    assert {delivery.status for delivery in pr.github.webhooks.log[-8:]} == {202}
    assert [each for each in pr.github.requests[before:] if each.method == "GET"] == []
    pr.expect_silence()
    assert pr.head == head
    own = [comment.body for comment in pr.pull.comments if marker(comment)]
    assert not [line for body in own for line in body.splitlines() if line.startswith("/mikado")]


def test_commands_are_read_as_people_type_them(pr):
    pr.say("help", "reply", "/mikado approve [1 3]", "/mikado start <goal>")
    pr.say("status", "reply", "No refactoring")
    pr.refused("aprove", "Did you mean `/mikado approve")
    pr.refused("level 7", "/mikado level 1|2|3")
    pr.refused("approve", "/mikado start")
    pr.refused("start " + "x" * 400, "limit of 300")
    pr.with_nodes("alpha")
    pr.refused("explore", "No agent")
    pr.say("/Mikado  Level 1 \r\nI will take it from here.\r\n/mikado stop", "reply", "Level 1")
    pr.status("level 1")


def test_permission_comes_from_the_api_and_not_from_the_association(pr):
    pr.repository.set_role("writer", "write", association="CONTRIBUTOR")
    pr.repository.set_role("reader", "read", association="MEMBER")
    pr.at_gate_two()
    pr.refused("approve", "**write** permission", by="reader")
    pr.refused("stop", "**write** permission", by="stranger")
    pr.say("status", by="stranger")
    pr.say("approve", by="writer")
    assert "Approved by writer" in "\n".join(pr.log("%b"))


def test_approvers_can_be_narrowed_to_maintainers(stage):
    pr = stage.open({".github/mikado.yml": shop.CONFIG + "approvers: maintain\n"})
    pr.repository.set_role("writer", "write", custom_name="release-manager")
    pr.repository.set_role("keeper", "maintain")
    pr.refused(f"start {shop.GOAL}", "**maintain**", by="writer")
    pr.say(f"start {shop.GOAL}", "goal", by="keeper")


def test_edited_and_deleted_comments_never_count(pr):
    pr.started()
    old_approval = pr.pull.comments[-2]
    remark, review = pr.pull.comment("Nice"), pr.pull.review("Fine")
    pr.push(shop.USE_PAYMENTS)
    pr.expect("nodes")
    head = pr.head
    pr.pull.edit_comment(old_approval, "/mikado approve ")
    pr.pull.edit_comment(remark, "/mikado discard")
    pr.pull.edit_review(review, "/mikado discard")
    pr.pull.delete_comment(old_approval)
    pr.github.webhooks.flush()
    pr.expect_silence()
    assert pr.head == head


def test_a_review_body_counts_as_a_comment_does(pr):
    pr.at_gate_two()
    review = pr.pull.review("/mikado approve\n\nGood nodes.", state="APPROVED")
    assert marker(pr.expect("reply", "N1"))["command"] == review.id
    pr.expect_silence()


def test_a_push_after_the_proposal_makes_the_approval_stale(pr):
    pr.at_gate_two()
    late = pr.push(shop.NOTES, "One more thing", deliver=False)
    pr.say("approve", "problem", "pushed since", "One more thing")
    assert pr.head == late
    pr.expect("nodes", late[:7])


def test_an_approval_that_came_before_the_proposal_does_not_count(pr):
    pr.started().push(shop.USE_PAYMENTS, deliver=False)
    pr.say("approve", "problem", "stale")
    pr.expect("nodes")
    assert pr.log()[-1] == "Work"


def test_only_the_bots_own_status_comment_is_edited_and_it_is_made_again_once(pr):
    for number in range(150):
        pr.pull.comment(f"Remark {number}", deliver=False)
    forged = pr.pull.comment('Mine <!-- mikado {"kind": "status"} -->', by="stranger")
    pr.started()
    status = pr.status("exploring")
    pr.pull.delete_comment(status)
    assert pr.status("exploring").id != status.id
    pr.expect_silence()
    pr.status("exploring")
    assert forged.body.startswith("Mine")


def test_a_command_whose_answer_is_deleted_does_not_run_again(pr):
    pr.pull.delete_comment(pr.refused("resume"))
    pr.github.webhooks.flush()
    pr.expect_silence()


def test_a_new_comment_counts_even_if_its_two_timestamps_differ(pr):
    comment = pr.pull.comment("/mikado help", deliver=False)
    delivery = pr.github.webhooks.log[-1]
    comment.created_at -= 1
    delivery.payload["comment"]["created_at"] = "2020-01-01T00:00:00Z"
    pr.github.webhooks.redeliver(delivery)
    pr.expect("reply", "Commands")


def test_a_command_after_prose_is_answered_and_does_not_run(pr):
    head = pr.at_gate_two().head
    asked = pr.pull.comment("Looks right. /mikado approve")
    assert marker(pr.expect("problem", "Nothing ran", "`/mikado approve`"))["command"] == asked.id
    assert pr.head == head


def test_an_edit_is_no_command_even_if_no_webhook_tells_of_it(stage, pr):
    head = pr.at_gate_two().head
    stage.rest(0.5)
    remark, review = pr.pull.comment("Nice"), pr.pull.review("Fine")
    pr.pull.edit_comment(remark, "/mikado discard", deliver=False)
    remark.updated_at = remark.created_at  # as within the first second
    pr.pull.edit_review(review, "/mikado discard", deliver=False)
    with_webhook = pr.pull.comment("/mikado status", deliver=False)
    delivery = pr.github.webhooks.log[-1]
    pr.pull.edit_comment(with_webhook, "/mikado discard", deliver=False)
    with_webhook.updated_at = with_webhook.created_at
    pr.github.webhooks.redeliver(delivery)
    pr.github.webhooks.flush()
    pr.expect_silence()
    assert pr.head == head


def test_a_refused_command_never_runs_later_though_nothing_remembers_it(tmp_path):
    with staged(tmp_path) as stage:
        pr, start = stage.open(), f"/mikado start {shop.GOAL}"
        pr.repository.set_role("newcomer", "read")
        comment = pr.pull.comment(start, by="newcomer")
        delivery = next(d for d in pr.github.webhooks.log if d.event == "issue_comment")
        pr.pull.review(start, by="newcomer")
        refusals = [pr.expect("problem"), pr.expect("problem")]
        stage.launcher.processes[0].kill()
        for refusal in refusals:
            pr.pull.delete_comment(refusal, deliver=False)
        pr.repository.set_role("newcomer", "write")
        stage.launcher.serve()
        pr.github.webhooks.redeliver(delivery)
        for _ in refusals:  # this is all that a crash between the reaction and the answer leaves
            pr.expect("problem", "Say it again")
        pr.expect_silence()
        assert {reaction.content for reaction in comment.reactions} == {"eyes", "confused"}
        assert not [push for push in pr.github.pushes if push.by.endswith("[bot]")]


def test_a_refusal_that_github_loses_is_still_posted(pr):
    pr.github.faults.inject(502, method="POST", path=r"/issues/\d+/comments$", times=2)
    pr.refused("approve", "/mikado start")


@pytest.mark.parametrize("name", ["mikado.yml", "mikado.yaml"])
def test_a_configuration_that_is_a_link_or_misnamed_is_not_passed_over(stage, name):
    pr = stage.open({".github/mikado.yml": None, ".github/ci.yml": "approvers: admin\n"})
    for clone in (pr.repository.clone(), pr.clone):
        (clone.path / ".github" / name).symlink_to("ci.yml")
        clone.commit("Configure")
        clone.push()
    pr.refused(f"start {shop.GOAL}", "regular file" if name == "mikado.yml" else "Rename it")
    assert pr.check("graph").annotations[0]["path"] == f".github/{name}"
