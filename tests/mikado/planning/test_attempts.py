"""Whole plans for attempts in every language, from the real logs of their builds."""

import pytest

from tests.mikado.planning.samples import ATTEMPTS, attempted, described, titles


@pytest.mark.parametrize("name", ATTEMPTS)
def test_an_attempt_gets_its_plan(tmp_path, name):
    workshop, attempt = attempted(tmp_path, name)

    planned = workshop.plan(attempt["log"])

    assert described(planned) == attempt["plan"]
    for node in planned.nodes:
        recognised = [other for other in planned.nodes if node.matches("Reworded", other.error)]
        assert recognised == [node]


@pytest.mark.parametrize("options", [["-U0"], ["--no-renames"], ["--no-prefix", "-U10"]])
@pytest.mark.parametrize("name", ["py-mixed", "ts-move-folder", "java-move-class", "go-move-file"])
def test_the_plan_does_not_depend_on_how_the_diff_is_written(tmp_path, name, options):
    workshop, attempt = attempted(tmp_path, name)
    usual = workshop.plan(attempt["log"])

    assert sorted(titles(workshop.plan(attempt["log"], workshop.diff(*options)))) == sorted(
        titles(usual)
    )
