from tests.support import shop

PLAN = "## Plan\r\n- [ ] Extract a port\r\n  - [x] Cover the mailer\r\n- [ ] Drop SMTP\r\n"


def test_the_description_s_plan_is_imported_and_passes_the_graph_check(stage):
    scene = stage.open(body=PLAN)
    scene.started()
    scene.say("import", "reply", "3 nodes from the description")
    assert scene.check("graph").conclusion == "success"
    scene.close()


def test_an_issue_s_plan_is_imported_on_its_pull_request(stage):
    scene = stage.open()
    repository = scene.repository
    issue = type(scene)(stage.github, repository, repository.open_issue("Payments", PLAN))
    issue.say(f"start {shop.GOAL}", "goal")
    issue.say("approve", "reply", "I opened")
    pull = type(scene)(stage.github, repository, repository.pull_requests[-1])
    pull.say("import", "reply", "3 nodes")
    for each in (issue, pull, scene):
        each.close()
