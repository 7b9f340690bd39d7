from tests.support import shop

PATH = "docs/mikado/by-hand.mikado.md"
ROOT = "[ ] Goal: Pay anyone\n"


def node(sha, mark=" "):
    return f"│ [{mark}] {{N1}} A port\n│   [discovered-by: {sha}]\n│   [parent-error: a.py:1: no]\n"


def test_a_pull_request_without_a_graph_and_its_merge_group_both_report(pr):
    assert (pr.check("graph").conclusion, pr.check("graph").title) == (
        "success",
        "No graph changed",
    )
    assert pr.check("graph", pr.pull.enqueue()).conclusion == "success"
    pr.push({PATH: "- [ ] one\n- [ ] two\n"})
    assert pr.check("graph", pr.pull.enqueue()).conclusion == "failure"
    assert pr.pull.comments == []
    assert not [ref for ref in pr.repository.refs if ref.startswith("refs/mikado/")]


def test_the_check_serves_those_who_never_start_the_bot(pr):
    root = pr.commit({PATH: ROOT}, "mikado-graph: initial graph")
    pr.push({PATH: ROOT + node(root)}, "mikado-graph: goal requires N1")
    assert pr.check("graph").conclusion == "success"
    code = pr.commit(shop.PAYMENTS, "feat: a port")
    pr.push({PATH: ROOT + node(root, "x")}, "Tick it")
    warned = pr.check("graph")
    assert warned.conclusion == "success"
    assert [note["annotation_level"] for note in warned.annotations] == ["warning"]
    pr.push({PATH: ROOT + node(code, "x")})
    note = pr.check("graph").annotations[0]
    assert (note["path"], note["annotation_level"]) == (PATH, "failure")
    assert "mikado-graph:" in note["message"]


def test_a_changed_configuration_and_a_linked_graph_are_checked(pr):
    (pr.clone.path / "linked.mikado.md").symlink_to("README.md")
    pr.push({".github/mikado.yml": "build: make\ngraph_dir: ../..\n"})
    notes = {note["path"]: note["message"] for note in pr.check("graph").annotations}
    assert "graph_dir" in notes[".github/mikado.yml"]
    assert "regular file" in notes["linked.mikado.md"]


def test_both_checks_can_be_run_again(pr):
    pr.started()
    for name in ("graph", "build"):
        pr.repository.rerun(pr.check(name))
        pr.wait(lambda name=name: len(pr.pull.checks(f"mikado/{name}")) == 2)
    pr.expect("reply", "again, and it is green")
    assert {run.status for run in pr.repository.checks} == {"completed"}


def test_a_re_run_needs_the_permission_that_retry_needs(stage):
    pr = stage.open({".github/mikado.yml": shop.CONFIG + "approvers: maintain\n"}).started()
    pr.repository.set_role("writer", "write")
    pr.repository.rerun(pr.check("build"), by="writer")
    pr.expect("problem", "maintain")
    pr.expect_silence()


def test_the_newest_graph_check_is_that_of_the_base_of_the_moment(pr):
    pr.push({PATH: "- [ ] one\n"})
    pr.clone.push_refs("HEAD:refs/heads/release")
    pr.push(shop.NOTES)
    assert pr.check("graph").conclusion == "failure"
    for base, conclusion in (("release", "success"), ("main", "failure")):
        pr.pull.change_base(base)
        pr.wait(lambda conclusion=conclusion: pr.check("graph").conclusion == conclusion)


def test_an_approval_costs_at_most_twelve_requests(stage, pr):
    pr.at_gate_two()
    pr.check("build")
    pr.status("Pending")
    stage.rest()
    before = len(pr.github.requests)
    pr.say("approve")
    pr.check("graph")
    pr.status("1 node")
    stage.rest()
    assert len(pr.github.requests) - before <= 12


def test_a_pass_hides_no_failure_of_another_pull_request_with_the_same_head(pr):
    pr.push({PATH: "- [ ] one\n"})
    pr.clone.push_refs("HEAD:refs/heads/release")
    pr.push(shop.NOTES)
    assert pr.check("graph").details_url.endswith(f"{pr.repository.full_name}/pull/1")
    pr.repository.open_pull_request(pr.pull.branch, base="release")
    pr.wait(lambda: pr.check("graph").title == "Fails in #1, which has the same head")
    pr.push({"more.md": ""})  # both are now checked at once
    pr.wait(lambda: {run.external_id[0] for run in pr.pull.checks("mikado/graph")} == {"1", "2"})
    assert pr.check("graph").conclusion == "failure"
    pr.pull.close()
    pr.wait(lambda: pr.check("graph").conclusion == "success")


def test_all_checks_of_a_fork_can_be_run_again(pr):
    fork = pr.repository.fork(by="visitor")
    clone = fork.clone(by="visitor")
    clone.commit("Notes", shop.NOTES)
    clone.push()
    pull = pr.repository.open_pull_request("main", fork=fork)
    pr.repository.rerun_all(pr.wait(lambda: pull.checks("mikado/graph"))[0])
    pr.wait(lambda: len(pull.checks("mikado/graph")) == 2)
