import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from bot.cli import main
from tests.mikado.graph.texts import SAMPLES, file, node
from tests.support.clone import PATH

PROJECT = Path(__file__).parents[2]
VALID = str(SAMPLES / "valid/plain.mikado.md")
INVALID = str(SAMPLES / "invalid/skipped-depth.mikado.md")


@pytest.fixture
def run(capsys, monkeypatch, tmp_path):
    monkeypatch.setenv("COLUMNS", "80")
    monkeypatch.setenv("GIT_CEILING_DIRECTORIES", str(tmp_path.parent))
    monkeypatch.delenv("FORCE_COLOR", raising=False)

    def run(*words):
        status = main([str(word) for word in words])
        return status, "".join(capsys.readouterr())

    return run


def in_a_new_process(*words, then="", **variables):
    program = f"import sys, bot.cli; status = bot.cli.main(); {then}\nsys.exit(status)"
    command = [sys.executable, "-c", program, *words]
    environment = os.environ | variables
    return subprocess.run(command, cwd=PROJECT, env=environment, capture_output=True, text=True)


def test_json_is_one_line_per_file(run):
    status, output = run("validate", "--no-git", "--json", VALID, INVALID)
    valid, invalid = map(json.loads, output.splitlines())
    assert status == 1
    assert valid == {"file": VALID, "valid": True, "nodes": 3, "leaves": ["N3"], "problems": []}
    assert [(each["line"], each["severity"]) for each in invalid["problems"]] == [(8, "error")]


def test_text_names_file_and_line(run):
    assert run("validate", "--no-git", VALID) == (0, f"{VALID}: valid, 3 nodes, true leaves: N3\n")
    assert run("validate", "--no-git", INVALID)[1].startswith(f"{INVALID}:8: error: {{N2}} skips")


def test_a_missing_file_is_bad_usage_and_the_rest_are_checked(run, tmp_path):
    status, output = run("validate", "--no-git", tmp_path / "none", tmp_path, VALID)
    assert (status, output.count("cannot read"), output.count("valid,")) == (2, 2, 1)


def test_validate_loads_no_slow_library():
    then = "print({'git', 'rich', 'pydantic'} & set(sys.modules))"
    assert in_a_new_process("validate", "--no-git", VALID, then=then).stdout.endswith("set()\n")


def test_without_git_or_unicode():
    done = in_a_new_process("validate", VALID, PATH="")
    assert (done.returncode, "git is not installed" in done.stdout) == (0, True)
    done = in_a_new_process("show", VALID, PYTHONIOENCODING="ascii")
    assert (done.returncode, "`-- [ ] N2" in done.stdout) == (0, True)


def test_what_the_terminal_cannot_show_is_escaped(tmp_path):
    log = tmp_path / "build.log"
    log.write_text("a.py:1: error: Name 'größe' is not defined  [name-defined]\n", encoding="utf-8")
    done = in_a_new_process("diagnose", log, PYTHONIOENCODING="ascii")
    assert (done.returncode, "gr\\xf6\\xdfe" in done.stdout) == (0, True)


def test_outside_a_repository_the_other_rules_still_hold(run, tmp_path):
    (tmp_path / "a.mikado.md").write_text(file(node("A")), encoding="utf-8")
    status, output = run("validate", tmp_path / "a.mikado.md")
    assert (status, "warning: The history rules were not checked" in output) == (0, True)


def test_uncommitted_nodes_are_checked_also_from_a_hook(run, clone, monkeypatch):
    monkeypatch.chdir(clone.root)
    monkeypatch.setenv("GIT_DIR", ".git")
    clone.write(file(node("A", sha=clone.first)))
    assert run("validate", PATH) == (0, f"{PATH}: valid, 1 node, true leaves: A\n")
    clone.write(file(node("A", sha=clone.start)))
    assert run("validate", PATH)[0] == 1


def test_the_base_is_found_or_given(run, clone, tmp_path):
    clone.commit("mikado-graph: goal requires A", file(node("A", sha=clone.first)))
    clone.squash_into_main()
    assert run("validate", clone.file)[0] == 0
    clone.git("switch", "--create", "next")
    assert run("validate", clone.file)[0] == 0
    assert run("validate", "--base", clone.start, clone.file)[0] == 1
    assert run("validate", "--base", "nowhere", clone.file)[0] == 2

    clone.git("branch", "--move", "release")
    clone.git("clone", ".", str(tmp_path / "other"))
    assert run("validate", tmp_path / "other" / PATH)[0] == 0


def test_work_on_the_default_branch_itself_is_checked(run, clone):
    clone.git("branch", "--move", "--force", "main")
    clone.commit("mikado-graph: goal requires A", file(node("A", sha="1234567")))
    assert run("validate", clone.file)[0] == 1


def test_a_shallow_clone_is_named_once_for_all_files(run, clone, tmp_path):
    clone.commit("mikado-graph: goal requires A", file(node("A", sha=clone.first)))
    clone.git("clone", "--depth=1", clone.root.as_uri(), str(tmp_path / "cut"))
    status, output = run("validate", tmp_path / "cut" / PATH, tmp_path / "cut" / PATH)
    assert (status, output.count("clone is shallow")) == (0, 1)


def test_the_hook_runs_validate_on_graphs(run):
    (hook,) = yaml.safe_load((PROJECT / ".pre-commit-hooks.yaml").read_text())
    assert re.search(hook["files"], PATH)
    assert not re.search(hook["files"], "README.md")
    assert run(*hook["entry"].split()[1:], "--no-git", INVALID)[0] == 1


def test_show_draws_the_tree_the_leaves_and_the_order(run):
    assert run("show", VALID) == (
        0,
        """\
[ ] Goal: Orders can be placed without knowing who takes the payment
├── [ ] N1 Charge through PaymentPort
│   └── [ ] N3 Create PaymentPort  (true leaf)
└── [ ] N2 Remove the Stripe client  requires N1

0 of 3 nodes done.
True leaves: N3

Order of execution
1. N3 Create PaymentPort
2. N1 Charge through PaymentPort
3. N2 Remove the Stripe client
4. Goal: Orders can be placed without knowing who takes the payment
""",
    )


def test_show_loses_no_node_of_a_deep_graph_and_no_markup(run, tmp_path):
    text = file(*(node(f"N{depth}", depth=depth) for depth in range(1, 60)))
    (tmp_path / "deep").write_text(text.replace("Do", "[/bold] :smile:"), encoding="utf-8")
    status, output = run("show", tmp_path / "deep")
    assert (status, output.count("[/bold] :smile:")) == (0, 2 * 59)


def test_show_mermaid(run, tmp_path):
    status, output = run("show", "--mermaid", VALID)
    assert (status, output.split("\n")[0]) == (0, "flowchart TD")
    assert run("show", "--mermaid", INVALID)[0] == 1
    (tmp_path / "big").write_text(file(*(node(f"N{n}") for n in range(600))), encoding="utf-8")
    status, output = run("show", "--mermaid", tmp_path / "big")
    assert (status, "at most 500 edges" in output) == (1, True)


@pytest.mark.parametrize(
    "plan",
    [
        "  X pick\n  _ write\n    X read",
        "\n_ pick\n_ write",
        "  - pick",
        "\n- [ ] pick",
        "```mermaid\ngraph TD\nGoal --> pick\n```",
    ],
)
def test_a_plan_under_a_goal_is_sent_to_import_which_makes_it_a_graph(run, tmp_path, capsys, plan):
    (path := tmp_path / "a.mikado.md").write_text(f"[ ] Goal: Export\n{plan}\n", "utf-8")
    assert "mikado-bot import" in run("validate", "--no-git", path)[1]
    path.write_text(path.read_text("utf-8"), "utf-16")
    assert main(["import", str(path)]) == 0
    path.write_text(capsys.readouterr().out, "utf-8")
    status, said = run("validate", "--no-git", path)
    assert (status, "warning" in said, "0 nodes" in said) == (0, False, False)


def test_import_tells_a_refusal_from_a_missing_file(run, tmp_path):
    (tmp_path / "plan").write_text("graph TD\nA --> B\n")
    assert [run("import", tmp_path / name)[0] for name in ("plan", "gone")] == [1, 2]
