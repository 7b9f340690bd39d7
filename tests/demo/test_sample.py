import re

import pytest

from tests.demo import terminal


@pytest.mark.parametrize(
    ("level", "variables", "pauses"),
    [
        ("1", {}, 0),
        # No engine listens there, so this is a machine on which no sandbox works.
        pytest.param(
            "2",
            {"MIKADO_SANDBOX": "container", "DOCKER_HOST": "unix://{tmp}/absent.sock"},
            3,
            marks=pytest.mark.slow,
        ),
        pytest.param("3", {"MIKADO_SANDBOX": "none"}, 0, marks=pytest.mark.exhaustive),
    ],
)
def test_the_sample_goes_from_start_to_goal(tmp_path, level, variables, pauses):
    variables = {name: value.format(tmp=tmp_path) for name, value in variables.items()}
    status, output = terminal.run(tmp_path, "--level", level, **variables)
    assert status == 0, output
    assert ("built without a sandbox" in output) == bool(variables)
    assert re.findall(r"gate (\d): the", output) == ["1", "2", "2", "2", "3"]
    assert output.count("a leaf to review") == pauses
    graph, log = output.rpartition("The graph ─")[2].split("git log --reverse")
    assert (graph.count("[x]"), graph.count("[ ]")) == (5, 0)
    assert len(re.findall(r"[0-9a-f]{7} (?!mikado-graph:|Start)\w", log)) >= 4
    assert "revert:" not in log
    assert list(tmp_path.iterdir()) == []


@pytest.mark.slow
def test_a_team_merges_the_sample_leaf_by_leaf(tmp_path):
    status, output = terminal.run(tmp_path, "--team")
    assert status == 0, output
    assert len(re.findall(r"a reviewer merges #\d", output)) == 6
    assert "#2 is closed" in output and "(4/4)" in " ".join(output.split())
